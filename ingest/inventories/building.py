"""The record's inventories as rows and links, and the nodes that have left them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from computekg.ingest.build.provenance import Provenance
from computekg.ingest.identity.registry import Registry
from computekg.ingest.inventories.entries import (
    NETBOX,
    NODE_TABLES,
    Gone,
    Item,
    Machine,
    entries_of,
    is_inventory,
    statements_of,
)
from computekg.ingest.inventories.machines import write_clusters
from computekg.ingest.inventories.netbox.writing import write_netbox
from computekg.ontology.kinds import ANY_KIND
from computekg.reasoner.check.findings import Finding, Severity
from computekg.store.record import Record, Table

_DEVICES = NETBOX + "devices"
# A cluster that scales itself loses nodes every day.
_MOST_REMEMBERED = 2000


def with_inventories(record: Record) -> list[Table]:
    inventories = sorted(filter(is_inventory, record), key=lambda table: (table.source.name, table.file, table.sha256))
    written = {id(table): writer for table, writer in chain(write_clusters(inventories), write_netbox(inventories))}
    return [replace(t, statements=written[id(t)].statements) if id(t) in written else t for t in record]


def remembering_gone(arriving: Sequence[Table], held: Sequence[Table]) -> list[Table]:
    """The new edition of one table, with the nodes that earlier editions had and it lacks."""
    first, *others = arriving
    if first.name not in (*NODE_TABLES, _DEVICES):
        return list(arriving)
    present = set(_names(arriving))
    earlier = chain(_names(held), (gone.name for table in held for gone in entries_of(table, Gone)))
    gone = [Gone(name) for name in dict.fromkeys(earlier) if name not in present][:_MOST_REMEMBERED]
    return [replace(first, statements=[*first.statements, *statements_of(gone)]), *others]


def gone_but_named(record: Record, registry: Registry, provenance: Provenance) -> Iterator[Finding]:
    for table in filter(is_inventory, record):
        if not (gone := entries_of(table, Gone)):
            continue
        # A node that another cluster lists has moved there, or is a namesake.
        alike = NODE_TABLES if table.name in NODE_TABLES else (table.name,)
        listed = set(_names([other for other in record if other.name in alike]))
        for name in (entry.name for entry in gone if entry.name not in listed):
            for entity in registry.matches("component", name) or registry.matches(ANY_KIND, name):
                if entity.kind in ("component", ANY_KIND):
                    sources = ", ".join(sorted({source.name for source in provenance.sources_naming(entity.iri)}))
                    yield provenance.finding(
                        Severity.WARNING,
                        entity.iri,
                        f"'{name}' is gone from {table.source.name} ({table.file}), but is still named in {sources}.",
                        fix="If it is retired, take it out there too; if not, see why the export lacks it.",
                    )


def _names(tables: Sequence[Table]) -> Iterator[str]:
    for table in tables:
        yield from (machine.name for machine in entries_of(table, Machine))
        yield from filter(None, (item.ref.name for item in entries_of(table, Item)))
