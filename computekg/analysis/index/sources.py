"""The sources of a snapshot, and which entities each one speaks of."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated

from pydantic import Field

from computekg.analysis.index.directory import Directory
from computekg.analysis.index.values import day_text
from computekg.analysis.replies import LATER, Credit, Shape
from computekg.errors import ParameterError
from computekg.rdf.literals import float_of, text_of
from computekg.rdf.terms import CKG, DCTERMS, RDF, RDFS, SOURCES_GRAPH
from computekg.rdf.triples import Graph
from computekg.store.record import Tier

DERIVED = "derived"
"""Stands in the place of a source for what the build worked out, such as a chip's family."""


class SourceTable(Shape):
    name: str
    iri: str
    file: str | None
    sha256: str | None
    edition: str | None
    edition_basis: str | None = Field(description="Where the edition's date came from")

    def __str__(self) -> str:
        return self.file or self.name


class Source(Shape):
    id: str = Field(examples=["epoch-clusters"])
    name: str = Field(examples=["epoch-clusters"])
    iri: str = Field(description="Also the name of the graph that holds its statements")
    title: str | None
    tier: str = Field(examples=["public"])
    precedence: int = Field(description="Where sources disagree, the lowest wins")
    edition: str | None
    credit: str | None
    licence: str | None
    url: str | None
    tables: list[SourceTable]
    data_through: Annotated[str | None, LATER] = Field(description="The newest date in it that is not a projection")
    loaded_on: Annotated[str | None, LATER] = Field(description="Given where the edition is unknown, and so null")

    @property
    def is_model_labelled(self) -> bool:
        return self.tier == Tier.MODEL_LABELLED


class Sources:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        rows = directory.snapshot.select(f"SELECT ?s ?p ?o {{ GRAPH <{SOURCES_GRAPH}> {{ ?s ?p ?o }} }}")
        graph = Graph((text_of(s), text_of(p), o) for s, p, o in rows if o is not None)
        found = (_source(graph, iri) for iri in graph.subjects(RDF.type, CKG.Source))
        self.by_name = {s.name: s for s in sorted(found, key=lambda source: (source.precedence, source.name))}
        """In their order of precedence."""
        self.users = [name for name, source in self.by_name.items() if source.tier == Tier.USER]
        self._credits = {
            s.name: Credit(
                source=s.name, edition=s.edition, credit=s.credit, licence=s.licence, data_through=s.data_through
            )
            for s in self.by_name.values()
        }

    def named(self, name: str) -> Source:
        found = self.by_name.get(name) or next(
            (s for s in self.by_name.values() if s.name.lower() == name.lower()), None
        )
        if found is None:
            known = ", ".join(self.by_name) or "none"
            raise ParameterError("source", f"no source is called '{name:.80}'. The sources are: {known}.")
        return found

    @cached_property
    def subjects(self) -> dict[str, list[int]]:
        """The entities of which each source says something."""
        directory = self._directory
        subjects = {}
        for source in self.by_name.values():
            rows = directory.snapshot.select(f"SELECT DISTINCT ?s {{ GRAPH <{source.iri}> {{ ?s ?p ?o }} }}")
            nodes = (directory.entity(subject) for (subject,) in rows)
            subjects[source.name] = [node for node in nodes if node is not None]
        return subjects

    @cached_property
    def _kinds(self) -> dict[str, set[str]]:
        return {name: {self._directory.kinds[node] for node in nodes} for name, nodes in self.subjects.items()}

    def of_kinds(self, *kinds: str) -> list[str]:
        """The sources that speak of entities of any of these kinds."""
        return [name for name, own in self._kinds.items() if not own.isdisjoint(kinds)]

    def credits(self, names: Iterable[str]) -> list[Credit]:
        wanted = set(names)
        return [credit for name, credit in self._credits.items() if name in wanted]


def _source(graph: Graph, iri: str) -> Source:
    name = graph.text(iri, RDFS.label) or iri
    tables = (_table(graph, text_of(table)) for table in graph.objects(iri, CKG.hasTable))
    return Source(
        id=name,
        name=name,
        iri=iri,
        title=graph.text(iri, DCTERMS.title),
        tier=graph.text(iri, CKG.tier) or Tier.USER,
        precedence=round(float_of(graph.value(iri, CKG.precedence)) or 0),
        edition=day_text(graph.value(iri, CKG.edition)),
        credit=graph.text(iri, DCTERMS.rights),
        licence=graph.text(iri, DCTERMS.license),
        url=graph.text(iri, CKG.sourceLink),
        data_through=day_text(graph.value(iri, CKG.dataThrough)),
        loaded_on=day_text(graph.value(iri, CKG.loadedOn)),
        tables=sorted(tables, key=lambda table: (table.name, table.file or "")),
    )


def _table(graph: Graph, iri: str) -> SourceTable:
    return SourceTable(
        name=graph.text(iri, RDFS.label) or iri,
        iri=iri,
        file=graph.text(iri, CKG.fileName),
        sha256=graph.text(iri, CKG.sha256),
        edition=day_text(graph.value(iri, CKG.edition)),
        edition_basis=graph.text(iri, CKG.editionBasis),
    )
