"""Each source's statements once their subjects are identified."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, product
from operator import itemgetter, not_
from urllib.parse import quote

from computekg.ingest.build.roles import with_fitting_roles
from computekg.ingest.build.values import normalised, partial_date
from computekg.ingest.identity.individuals import is_axiom
from computekg.ingest.identity.mentions import Mentions
from computekg.ingest.identity.registry import Entity
from computekg.ingest.statements import PART, ROW
from computekg.rdf.literals import FALSE, PartialDate, literal, precision_property
from computekg.rdf.terms import CKG, INFRA, OWL, RDF, XSD, source_graph
from computekg.rdf.triples import Graph, Literal, Term, Triple, is_blank
from computekg.reasoner.owl.axioms import Axioms
from computekg.store.record import EditionBasis, Source, Tier

_REMARKS = (CKG.rowNote, CKG.sourceLink)


def table_iri(source: Source, index: int) -> str:
    return f"{source_graph(source.name)}/table/{index + 1}"


def _reified(graph: Graph, nodes: Iterable[str] | None = None) -> Iterator[tuple[str, Triple]]:
    """Each remark on a statement, with that statement."""
    for node in graph.pairs(RDF.subject) if nodes is None else nodes:
        parts = (graph.objects(node, part) for part in (RDF.subject, RDF.predicate, RDF.object))
        yield from ((node, (str(subject), str(predicate), value)) for subject, predicate, value in product(*parts))


def _normalised(statement: Triple, axioms: Axioms) -> Triple:
    subject, predicate, value = statement
    if isinstance(value, str) or (datatype := axioms.datatype_of(predicate)) is None:
        return statement
    day = partial_date(value) if datatype == XSD.dateTime else None
    return subject, predicate, literal(day.day) if day else normalised(value, datatype)


class Claims:
    """All that one source states, whether or not it wins."""

    def __init__(self, mentions: Mentions, entity_of: dict[str, Entity], axioms: Axioms) -> None:
        self.source = mentions.source
        self.tables = mentions.tables
        self.graph = Graph()
        self.owners: dict[str, str] = {}
        """Each allocation, observation or provision, with the IRI of the entity that it belongs to."""
        self.edited: set[Triple] = set()
        """What was stated or retracted by editing the graph itself, and not in a table."""
        self._entity_of = entity_of
        self._iris: dict[Term, str] = {node: entity.iri for node, entity in entity_of.items()}
        self._named = set(self._iris.values())
        for statements in mentions.statements:
            self._adopt_parts(statements)
        for index, statements in enumerate(mentions.statements):
            self._add(statements, index)
        self._normalise(axioms)
        self._link_chips()
        self._link_members()
        self.edited = {_normalised(statement, axioms) for statement in self.edited}
        retractions = self.graph.subjects(CKG.holds, FALSE)
        self.retracted = sorted(
            {_normalised(statement, axioms) for _, statement in _reified(self.graph, retractions)}, key=str
        )

    def iri_of(self, node: str) -> str:
        """What a node of the source's statements became."""
        return self._iris.get(node, node)

    def named(self) -> set[str]:
        """The entities that it mentions, and their parts."""
        return self._named | self.owners.keys()

    def describes(self, node: str) -> bool:
        return bool(self.graph.objects(self.owners.get(node, node), CKG.statedIn))

    def speaks_of(self, node: str) -> bool:
        """Whether the source states anything of the node, and does more than refer to it."""
        return any(node in pairs for pairs in self.graph.by_predicate.values())

    def row_of(self, statement: Triple) -> int | None:
        if statement in self.edited:
            return self._cited_rows.get(statement)
        return self._cited_rows.get(statement) or self.first_row(statement[0])

    def remarks_on(self, statement: Triple) -> list[tuple[str, Literal]]:
        """The source links and the note of the row that makes or retracts the statement."""
        nodes = self._citations.get(statement) or [self.owners.get(statement[0], statement[0])]
        found = {(aspect, value) for node in nodes for aspect in _REMARKS for value in self.graph.objects(node, aspect)}
        return sorted((aspect, value) for aspect, value in found if isinstance(value, Literal))

    def first_row(self, node: str) -> int | None:
        """The node's own row or, failing that, the first row that names it."""
        return self._own_row(node) or self._naming_rows.get(node)

    def _own_row(self, node: str) -> int | None:
        return self._rows.get(node if node in self._rows else self.owners.get(node, node))

    @cached_property
    def _rows(self) -> dict[str, int | None]:
        """The first row of each node that states any."""
        rows: dict[str, int | None] = dict.fromkeys(self.graph.pairs(CKG.row))
        for node, values in self.graph.pairs(CKG.row).items():
            for value in values:
                if isinstance(value, Literal) and value.text.isdecimal():
                    number, least = int(value.text), rows[node]
                    rows[node] = number if least is None or number < least else least
        return rows

    @cached_property
    def _cited_rows(self) -> dict[Triple, int]:
        """The statements that stand in another row than their subject's."""
        rows = ((statement, self._own_row(node)) for statement, nodes in self._citations.items() for node in nodes)
        return {statement: row for statement, row in rows if row}

    @cached_property
    def _citations(self) -> dict[Triple, list[str]]:
        nodes: dict[Triple, list[str]] = {}
        for node, statement in _reified(self.graph):
            nodes.setdefault(statement, []).append(node)
        return nodes

    @cached_property
    def _naming_rows(self) -> dict[Term, int]:
        rowless = self._named - self.graph.pairs(CKG.row).keys()
        rows: dict[Term, int] = {}
        for predicate, pairs in self.graph.by_predicate.items():
            for subject in compress(pairs, map(not_, map(rowless.isdisjoint, pairs.values()))):
                for value in pairs[subject] & rowless:
                    if row := self._cited_rows.get((subject, predicate, value)) or self._own_row(subject):
                        rows[value] = min(row, rows.get(value, row))
        return rows

    def _adopt_parts(self, statements: Sequence[Triple]) -> None:
        source = quote(self.source.name, safe="")
        for subject, predicate, value in statements:
            if isinstance(value, Literal) or value in self._iris:
                continue
            if value.startswith(ROW):
                row, _, part = value.partition("#")
            elif is_blank(value) and predicate != RDF.type and not is_axiom((subject, predicate, value)):
                row, part = subject, value.partition("-")[2]
            else:
                continue
            if owner := self._entity_of.get(row):
                iri = self._iris[value] = f"{PART}{owner.id}/{source}/{part}"
                self.owners[iri] = owner.iri

    def _add(self, statements: Sequence[Triple], index: int) -> None:
        table = table_iri(self.source, index)
        iri, add, same_as = self._iris.get, self.graph.add, OWL.sameAs
        is_users = self.source.tier is Tier.USER
        self.graph.update(
            (iri(node, node), predicate, iri(value, value) if isinstance(value, str) else value)
            for node, predicate, value in (with_fitting_roles(statements, self._entity_of) if is_users else statements)
            if predicate != same_as
        )
        if self.tables[index].edition_basis is EditionBasis.EDIT:
            edits = Graph((iri(s, s), p, iri(o, o) if isinstance(o, str) else o) for s, p, o in statements)
            self.edited.update(edits, (statement for _, statement in _reified(edits)))
        for node in set(map(itemgetter(0), statements)):
            if (entity := self._entity_of.get(node)) and self.source in entity.rows:
                add(entity.iri, CKG.statedIn, table)

    def _normalise(self, axioms: Axioms) -> None:
        for predicate, pairs in list(self.graph.by_predicate.items()):
            datatype = axioms.datatype_of(predicate)
            if datatype is None:
                continue
            spelled = {value for values in pairs.values() for value in values if isinstance(value, Literal)}
            if datatype == XSD.dateTime:
                self._normalise_dates(predicate, spelled)
                continue
            proper: dict[Term, Term] = {old: new for old in spelled if (new := normalised(old, datatype)) != old}
            if proper:
                for subject, values in pairs.items():
                    pairs[subject] = {proper.get(value, value) for value in values}

    def _normalise_dates(self, predicate: str, spelled: set[Literal]) -> None:
        dates: dict[Term, PartialDate] = {value: day for value in spelled if (day := partial_date(value))}
        for subject, values in self.graph.by_predicate[predicate].items():
            for value in values & dates.keys() if dates else ():
                day = dates[value]
                values.remove(value)
                values.add(literal(day.day))
                if day.precision != "day":
                    self.graph.add(subject, precision_property(predicate), literal(day.precision))

    def _link_chips(self) -> None:
        """Whatever holds so many of a chip runs on it."""
        for facility, allocations in self.graph.pairs(CKG.hasChips).items():
            for allocation in allocations:
                for chip in self.graph.objects(str(allocation), CKG.acceleratorModel):
                    self.graph.add(facility, CKG.runsOn, chip)

    def _link_members(self) -> None:
        """Whatever has a redundancy group is linked to each of its members."""
        for consumer, groups in self.graph.pairs(CKG.hasRedundancyGroup).items():
            for group in map(str, groups):
                role = self.graph.value(group, CKG.groupRole)
                for member in self.graph.objects(group, CKG.member):
                    self.graph.add(consumer, role if isinstance(role, str) else INFRA.dependsOn, member)
