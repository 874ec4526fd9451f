"""NetBox's estate as rows and links, each in the table that is its evidence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

from computekg.ingest.inventories.entries import NETBOX
from computekg.ingest.inventories.machines import short_names
from computekg.ingest.inventories.netbox.estate import Estate, Thing
from computekg.ingest.inventories.netbox.wiring import Wiring
from computekg.ingest.inventories.netbox.words import STATUSES
from computekg.ingest.readers.grid import quoted
from computekg.ingest.statements import Node, TableWriter, as_decimal
from computekg.rdf.terms import CKG, INFRA, SKOS
from computekg.store.record import Table

_POWER_PATH = ("pdu", "ups", "generator")


def write_netbox(tables: Sequence[Table]) -> Iterator[tuple[Table, TableWriter]]:
    """Each source is one NetBox, with ids of its own."""
    by_source: dict[str, list[Table]] = {}
    for table in tables:
        if table.name.startswith(NETBOX):
            by_source.setdefault(table.source.name, []).append(table)
    for own in by_source.values():
        writers = {id(table): TableWriter() for table in own}
        estate = Estate(own)
        wiring = Wiring(estate, own)
        _write_wiring(wiring, _write_things(estate.things, writers), writers)
        yield from ((table, writers[id(table)]) for table in own)


def _write_things(things: Sequence[Thing], writers: dict[int, TableWriter]) -> dict[Thing, Node]:
    marks = _marks(things)
    short = short_names(thing.name for thing in things if thing.of == "devices")
    in_use = {whole for thing in things if thing.of == "devices" and _is_active(thing) for whole in thing.wholes()}
    nodes = {}
    for thing in things:
        place = "/".join(filter(None, (thing.site, marks.get(thing))))
        node = nodes[thing] = writers[id(thing.table)].row(thing.kind, thing.name, thing.item.row, place=place)
        node.add(CKG.inventoryId, marks.get(thing))
        node.add(SKOS.altLabel, short.get(thing.name) if thing.of == "devices" else None)
        node.add(CKG.powerLimitMW, _megawatts(thing.item.limit_w))
        node.add(CKG.status, _status(thing, thing in in_use))
        for warning in dict.fromkeys(thing.warnings):
            node.warn(f"{thing.name}: {warning}")
    for thing, node in nodes.items():
        if thing.whole:
            node.part_of(nodes[thing.whole].iri)
    return nodes


def _marks(things: Sequence[Thing]) -> dict[Thing, str]:
    """What keeps namesakes at one site apart, such as a rack and the patch panel that is named after it."""

    def key(thing: Thing) -> tuple[bool, str, str]:
        return thing.of == "sites", thing.name.casefold(), thing.site.casefold()

    uses, met = Counter(map(key, things)), Counter[tuple[bool, str, str]]()
    marks = {}
    for thing in things:
        if uses[key(thing)] > 1 and thing.of != "sites":
            met[key(thing)] += 1
            marks[thing] = f"{thing.of.removesuffix('s')} {thing.item.ref.id or f'no. {met[key(thing)]}'}"
    return marks


def _is_active(thing: Thing) -> bool:
    return thing.item.status.lower() == "active"


def _status(thing: Thing, holds_active_devices: bool) -> str | None:
    stated = thing.item.status
    status = STATUSES.get(stated.lower())
    if stated.lower() not in STATUSES:
        thing.warnings.append(f"NetBox's status {quoted(stated)} is not known, so it counts as in service.")
    elif status == "decommissioned" and holds_active_devices:
        thing.warnings.append(f"it is {stated.lower()}, but holds active devices, so it counts as in service.")
        return None
    return status


def _write_wiring(wiring: Wiring, nodes: dict[Thing, Node], writers: dict[int, TableWriter]) -> None:
    for (consumer, role, provider), (table, row) in wiring.needs.items():
        writers[id(table)].node(nodes[consumer].iri, row).state(role, nodes[provider].iri)
    for device, ports in wiring.ports.items():
        links = [link for link, _ in ports.values()]
        table, row = next(iter(ports.values()))[1]
        node = writers[id(table)].node(nodes[device].iri, row)
        # What a PDU takes in is its consumers' draw, which must not count twice.
        if device.kind in _POWER_PATH:
            node.add(CKG.powerLimitMW, _megawatts(sum(link.maximum_w or 0 for link in links)))
        else:
            node.add(INFRA.hasPowerCapacityMW, _megawatts(sum(link.allocated_w or 0 for link in links)))


def _megawatts(watts: float | None) -> Decimal | None:
    return as_decimal(watts / 1e6) if watts else None
