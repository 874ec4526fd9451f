"""What an update asks for in all: the statements to delete and to insert, before any is put into the record."""

from collections import defaultdict
from dataclasses import dataclass, field

from computekg.errors import UpdateRefusedError
from computekg.ingest.importing import RESERVED_SOURCES
from computekg.rdf.literals import clean
from computekg.rdf.terms import compact, source_graph, source_name
from computekg.rdf.triples import Triple
from computekg.store.record import Record, Tier

EDITS = "edits"
"""The source that takes what is written to the default graph."""

RDFLIB_DEFAULT = "urn:x-rdflib:default"


@dataclass
class SourceChange:
    cleared: bool = False
    deleted: set[Triple] = field(default_factory=set)
    inserted: set[Triple] = field(default_factory=set)


class Requested:
    """A later operation overrides an earlier one. Deletions apply to the record first, and insertions after them."""

    def __init__(self, record: Record) -> None:
        self._others = {table.source.name for table in record if table.source.tier is not Tier.USER}
        self.sources: defaultdict[str, SourceChange] = defaultdict(SourceChange)
        """The user's own sources, by name."""
        self.everywhere: set[Triple] = set()
        """To be deleted whichever source states them."""

    def own_source(self, graph: str | None) -> str | None:
        """The name of the user's source that this graph is, or would be."""
        name = source_name(graph or "")
        is_reserved = not name or name in self._others or name.casefold() in RESERVED_SOURCES
        return None if is_reserved or graph != source_graph(" ".join(clean(name or "").split())) else name

    def writable(self, graph: str | None) -> str:
        if graph is None or graph == RDFLIB_DEFAULT:
            return EDITS
        if name := self.own_source(graph):
            return name
        proper = source_graph(" ".join(clean(source_name(graph) or "").split()))
        advice = f"<{proper}>" if self.own_source(proper) else "the default graph, or to source:NAME of your own"
        raise UpdateRefusedError(f"The graph {compact(graph):.200} is not a source of yours. Write to {advice}.")

    def insert(self, statement: Triple, graph: str | None) -> None:
        self.sources[self.writable(graph)].inserted.add(statement)

    def delete(self, statement: Triple, graph: str | None) -> None:
        if name := self.own_source(graph):
            changes = [self.sources[name]]
            self.sources[name].deleted.add(statement)
        else:
            changes = list(self.sources.values())
            self.everywhere.add(statement)
        for change in changes:
            change.inserted.discard(statement)

    def clear(self, graph: str) -> None:
        self.sources[self.writable(graph)] = SourceChange(cleared=True)
