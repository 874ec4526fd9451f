"""A user's table of facilities."""

from collections import Counter
from functools import cache

from computekg.ingest.readers.columns import (
    Column,
    amount,
    choice,
    count,
    name,
    occasional,
    of_field,
    parsed,
    required,
    text,
)
from computekg.ingest.readers.grid import CellError
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.problems import spans
from computekg.ingest.readers.sheets import Row, Sheet
from computekg.ingest.sources.cells import state_power
from computekg.ingest.sources.chip_cells import chips_column
from computekg.ingest.sources.name_lists import own_names
from computekg.ingest.sources.own_remarks import REMARKS, remarks_of
from computekg.ingest.statements import Node, TableWriter, Value, entity_kind, name_iri, own_name_iri
from computekg.ontology.fields import FACILITY_FIELDS, Field
from computekg.ontology.kinds import ANY_KIND, COMPONENT_TYPES
from computekg.rdf.countries import find_country, near_countries
from computekg.rdf.names import folded
from computekg.rdf.terms import CKG, INFRA

_STATUSES = {
    "operational": (
        *("operating", "existing", "active", "live", "online", "running"),
        *("in service", "in operation", "in use", "production", "in production"),
    ),
    "planned": ("planning", "proposed", "announced", "ordered", "under construction", "construction", "building"),
    "decommissioned": ("retired", "closed", "shut down", "dismantled"),
    "offline": ("down", "failed", "faulty", "out of service", "maintenance", "in maintenance", "off", "powered off"),
    "paused": ("on hold", "suspended", "delayed", "postponed", "stalled", "halted"),
    "cancelled": ("canceled", "abandoned", "withdrawn", "scrapped", "shelved"),
}
_KINDS = {
    "cluster": ("GPU cluster", "AI cluster", "machine", "pod"),
    "site": ("data centre", "data center", "DC", "campus"),
    "hpc_system": ("HPC", "supercomputer"),
    "hall": ("data hall", "room"),
    "row": ("rack row",),
    "rack": ("cabinet",),
    "node": ("server", "host", "compute node"),
    "switch": ("network switch", "router"),
    "pdu": ("power distribution unit", "rack PDU"),
    "ups": ("uninterruptible power supply",),
    "feed": ("power feed", "mains", "power panel"),
    "generator": ("genset",),
    "cdu": ("coolant distribution unit", "cooling distribution unit"),
    "component": (),
    "service": ("application", "app", "workload"),
}


def known_country(cell: str) -> str:
    if find_country(cell) is None:
        near = near_countries(cell)
        raise CellError(
            "is not a country's name or ISO code" + (f"; did you mean {' or '.join(near)}?" if near else "")
        )
    return cell


def _column(field: Field) -> Column[Value]:
    if field.property == CKG.status:
        return choice(_STATUSES, field.name, *field.headers)
    if field.property in (CKG.sector, CKG.certainty):
        return parsed(str.lower, field.name, *field.headers)
    # A user's own "Rank" is no place in the TOP500.
    return count(field.label) if field.property == CKG.rank else of_field(field)


NAME = required(
    name(
        *("name", "facility name", "facility", "cluster name", "cluster", "system name", "system", "machine"),
        *("site name", "site", "data center name", "data centre name", "data center", "data centre"),
    )
)
KIND = choice(_KINDS, "kind", "facility kind")
COUNTRY = parsed(known_country, "country", "country code", "country name", "nation", "land", "pays", "país")
LOCATION = text("location", "address", "city")
ACCELERATORS = chips_column(
    *("accelerator", "accelerator type", "accelerator model", "GPU type", "GPU model", "chip type", "chip model"),
    *("GPU", "chip", "hardware"),
)
HOSTS = own_names("hosted_at", "hosted in", "hosted", "host site", "site", "data center", "data centre", "campus")
WHOLES = own_names("part_of", "parent", "belongs to")
ID = occasional(text("id", "inventory id", "asset id"))
POWER_LIMIT = amount("MW", "power_limit")
NEEDS = {
    (INFRA.dependsOn, ANY_KIND): own_names("depends_on", "dependencies", "dependency", "suppliers", "supplier"),
    (CKG.poweredBy, "component"): own_names("powered_by", "fed by"),
    (CKG.cooledBy, "component"): own_names("cooled_by"),
    (CKG.connectedTo, "component"): own_names("connected_to"),
}
RUNS_ON = own_names("runs_on")
ENERGY = own_names("energy_from", "energy supplier", "energy companies", "utility")
LINKS = {
    (CKG.ownedBy, "organization"): own_names("owner", "owners", "owned by", "operator"),
    (CKG.usedBy, "organization"): own_names("user", "users", "used by", "tenant", "tenants", "customer", "customers"),
    (CKG.inBuildout, "buildout"): own_names("buildout", "buildouts", "project"),
}
FIELDS = {field: _column(field) for field in FACILITY_FIELDS}
GPU_COUNT = next(column for field, column in FIELDS.items() if field.property == INFRA.hasGPUCount)

LAYOUT = Layout(
    "facilities",
    (
        *(NAME, KIND, ID, COUNTRY, LOCATION, ACCELERATORS, HOSTS, WHOLES, POWER_LIMIT, RUNS_ON, ENERGY),
        *(*NEEDS.values(), *LINKS.values(), *FIELDS.values(), *REMARKS),
    ),
)


def write(sheet: Sheet, writer: TableWriter) -> None:
    remarks = {row: remarks_of(row) for row in sheet.rows} if any(map(sheet.has, REMARKS)) else {}
    nodes = {
        row: writer.row(_kind(row), row.need(NAME), row.number, place=place, remarks=remarks.get(row, ()))
        for row, place in _places(sheet.rows).items()
    }
    neighbours = _Neighbours(nodes)
    rows_of: dict[str, list[Row]] = {}
    for row, node in nodes.items():
        rows_of.setdefault(node.iri, []).append(row)
    if repeated := spans(sorted(row.number for rows in rows_of.values() if len(rows) > 1 for row in rows)):
        sheet.note(f"rows with the same name and kind are one facility: row {repeated}.")
    fields = [(field, column) for field, column in FIELDS.items() if sheet.has(column) and column is not GPU_COUNT]
    links = [(link, names) for link, names in LINKS.items() if sheet.has(names)]
    needs = [*NEEDS.items(), ((INFRA.dependsOn, ANY_KIND), RUNS_ON), ((CKG.hostedAt, "site"), HOSTS)]
    needs = [(link, names) for link, names in needs if sheet.has(names)]
    for row, node in nodes.items():
        for field, column in fields:
            node.set(field, row[column])
        node.link(CKG.country, "country", row[COUNTRY])
        node.add(CKG.location, row[LOCATION])
        node.add(CKG.inventoryId, row[ID])
        state_power(node, CKG.powerLimitMW, row[POWER_LIMIT])
        for (predicate, kind), names in links:
            for other in row[names] or ():
                node.link(predicate, kind, other)
        for supplier in row[ENERGY] or ():
            node.state(CKG.energyFrom, own_name_iri("organization", supplier))
        for (predicate, kind), names in needs:
            for needed in row[names] or ():
                node.state(predicate, neighbours.find(needed, kind, node))
        for whole in row[WHOLES] or ():
            of_whole = writer.node(neighbours.find(whole, ANY_KIND, node), row.number, remarks.get(row, ()))
            of_whole.state(INFRA.hasPart, node.iri)
    for rows in rows_of.values():
        totals = [_write_chips(row, nodes[row]) for row in rows]
        if len(rows) > 1 and _is_one_row_per_chip(rows):
            nodes[rows[0]].add(INFRA.hasGPUCount, None if None in totals else sum(filter(None, totals)))
        else:
            for row, total in zip(rows, totals, strict=True):
                nodes[row].add(INFRA.hasGPUCount, total)


def _kind(row: Row) -> str:
    return row[KIND] or "cluster"


def _places(rows: list[Row]) -> dict[Row, str]:
    """The cells that say where each row is. Namesakes that only leave some of them empty are in one place."""
    namesakes: dict[tuple[str, str], list[Row]] = {}
    cells: dict[Row, list[str]] = {}
    fold = cache(folded)
    for row in rows:
        namesakes.setdefault((_kind(row), fold(row.need(NAME))), []).append(row)
        hosts, wholes = ";".join(sorted(row[HOSTS] or ())), ";".join(sorted(row[WHOLES] or ()))
        cells[row] = [fold(cell or "") for cell in (row[ID], hosts, wholes, row[COUNTRY], row[LOCATION])]
    for alike in (alike for alike in namesakes.values() if len(alike) > 1):
        columns = [set(filter(None, column)) for column in zip(*(cells[row] for row in alike), strict=True)]
        if max(map(len, columns)) <= 1:
            cells |= {row: [min(column, default="") for column in columns] for row in alike}
    # A rack and a hall can both be called A.
    types = Counter(name for kind, name in namesakes if kind in COMPONENT_TYPES)
    return {
        row: "|".join([*own, _kind(row) if types[fold(row.need(NAME))] > 1 else ""]).rstrip("|")
        for row, own in cells.items()
    }


def _is_one_row_per_chip(rows: list[Row]) -> bool:
    chips = [chip for row in rows for chip in _chip_counts(row)]
    return len(chips) == len(set(chips)) and all(map(_chip_counts, rows))


def _chip_counts(row: Row) -> dict[str, int | None]:
    return cell.counts if (cell := row[ACCELERATORS]) else {}


def _write_chips(row: Row, node: Node) -> int | None:
    """Returns the row's number of accelerators."""
    chips, total = _chip_counts(row), row[GPU_COUNT]
    if (cell := row[ACCELERATORS]) and (total is None or len(chips) > 1):
        for doubt in cell.doubts:
            node.warn(doubt)
    for chip, number in chips.items():
        if number is None and len(chips) == 1 and isinstance(total, int):
            number = total
        if number is None:
            node.link(CKG.runsOn, "accelerator", chip)
        else:
            node.chips(chip, number)
    if isinstance(total, int):
        return total
    return sum(filter(None, chips.values())) if chips and None not in chips.values() else None


class _Neighbours:
    """A name in a cell means a row of the same table before it means anything else."""

    def __init__(self, nodes: dict[Row, Node]) -> None:
        self._rows: dict[str, dict[str, set[str]]] = {}
        for row, node in nodes.items():
            by_kind = self._rows.setdefault(row.need(NAME).casefold(), {})
            by_kind.setdefault(entity_kind(_kind(row)), set()).add(node.iri)

    def find(self, other: str, kind: str, asking: Node) -> str:
        rows = {of: iris for of, iris in self._rows.get(other.casefold(), {}).items() if iris != {asking.iri}}
        if len(rows) == 1:
            (kind,) = rows
        elif not rows and other.casefold() in self._rows:
            return name_iri(kind, other)
        found = rows.get(kind, set())
        found = found - {asking.iri} if len(found) == 2 else found
        # Among several rows of that name, the build takes the nearest.
        return next(iter(found)) if len(found) == 1 else own_name_iri(kind, other)
