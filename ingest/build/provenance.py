"""The way back from anything in the graph to its name, its source and its row."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy

from computekg.ingest.build.claims import Claims, table_iri
from computekg.ingest.build.dates import data_through
from computekg.ingest.build.unnamed import Unnamed
from computekg.ingest.identity.registry import Entity
from computekg.rdf.literals import literal, plain_text
from computekg.rdf.terms import CKG, DCTERMS, RDF, RDFS, XSD, local_name, source_graph
from computekg.rdf.triples import Literal, Term, Triple, is_blank
from computekg.reasoner.check.findings import Finding, Origin, Severity
from computekg.store.record import EditionBasis, Source


class Provenance:
    """The reasoner's `StatementOrigins`. `claims` are in order of precedence."""

    def __init__(self, claims: Sequence[Claims], entities: Iterable[Entity]) -> None:
        self.claims = claims
        self.entities = {entity.iri: entity for entity in entities}
        self._only: Claims | None = None
        self._unnamed = Unnamed(claims)
        self._homes: dict[str, Origin | None] = {}
        self._naming: dict[str, list[Claims]] = {}
        for of_source in claims:
            for node in of_source.named():
                self._naming.setdefault(node, []).append(of_source)
        self._owners = {part: owner for of_source in claims for part, owner in of_source.owners.items()}

    def of(self, claims: Claims) -> "Provenance":
        """The same names, with origins in this source alone."""
        narrowed = copy(self)
        narrowed.claims, narrowed._only, narrowed._homes = [claims], claims, {}
        return narrowed

    def entity(self, node: str) -> Entity | None:
        """The entity that the node is, or that it belongs to."""
        return self.entities.get(self._owners.get(node, node))

    def id(self, node: str) -> str | None:
        return entity.id if (entity := self.entity(node)) else None

    def name(self, node: str) -> str:
        if unnamed := self._unnamed.name(node, self.name):
            return unnamed
        return entity.name if (entity := self.entity(node)) else local_name(node)

    def text(self, term: Term) -> str:
        """A value as a person would write it."""
        if isinstance(term, str):
            return self.name(term)
        return plain_text(term)

    def origin(self, statement: Triple) -> Origin | None:
        for claims in self.claims:
            if statement in claims.graph:
                return Origin(claims.source.name, claims.row_of(statement))
        return None

    def home(self, node: str) -> Origin | None:
        if node not in self._homes:
            self._homes[node] = self._home(node)
        return self._homes[node]

    def _home(self, node: str) -> Origin | None:
        naming = self._claims_naming(node)
        if is_blank(node):
            naming = [claims for claims in self.claims if claims in naming or claims.speaks_of(node)]
        best = next((claims for claims in naming if claims.describes(node)), naming[0] if naming else None)
        return Origin(best.source.name, best.first_row(node)) if best else None

    def sources_naming(self, node: str) -> list[Source]:
        return [claims.source for claims in self._claims_naming(node)]

    def _claims_naming(self, node: str) -> list[Claims]:
        return [claims for claims in self._naming.get(node, ()) if self._only in (None, claims)]

    def finding(
        self,
        severity: Severity,
        node: str,
        message: str,
        *,
        origin: Origin | None = None,
        predicate: str | None = None,
        values: Iterable[str] = (),
        fix: str | None = None,
    ) -> Finding:
        origin = origin or self.home(node)
        return Finding(
            severity,
            message,
            entity=self.id(node),
            iri=entity.iri if (entity := self.entity(node)) else None,
            name=self.name(node),
            property=local_name(predicate) if predicate else None,
            property_iri=predicate,
            values=tuple(values),
            source=origin.source if origin else None,
            row=origin.row if origin else None,
            fix=fix,
        )

    def row_warnings(self) -> Iterator[Finding]:
        """The doubts that importers wrote on rows."""
        for claims in self.claims:
            for node, messages in claims.graph.pairs(CKG.warning).items():
                for message in messages:
                    origin = Origin(claims.source.name, claims.row_of((node, CKG.warning, message)))
                    yield self.finding(Severity.WARNING, node, self.text(message), origin=origin)

    def source_descriptions(self) -> Iterator[Triple]:
        for precedence, claims in enumerate(self.claims, 1):
            source, iri = claims.source, source_graph(claims.source.name)
            yield iri, RDF.type, CKG.Source
            yield iri, CKG.precedence, literal(precedence)
            newest = max(table.edition for table in claims.tables)
            known = [table.edition for table in claims.tables if table.edition_basis is not EditionBasis.TODAY]
            yield (iri, CKG.edition, literal(max(known))) if known else (iri, CKG.loadedOn, literal(newest))
            if through := data_through(claims.graph, newest):
                yield iri, CKG.dataThrough, literal(through)
            texts = {
                RDFS.label: source.name,
                CKG.tier: source.tier.value,
                DCTERMS.title: source.title,
                DCTERMS.rights: source.credit,
                DCTERMS.license: source.licence,
            }
            yield from ((iri, predicate, literal(text)) for predicate, text in texts.items() if text)
            if source.url:
                yield iri, CKG.sourceLink, Literal(source.url, XSD.anyURI)
            for index, table in enumerate(claims.tables):
                node = table_iri(source, index)
                yield iri, CKG.hasTable, node
                yield node, RDF.type, CKG.Table
                yield node, RDFS.label, literal(table.name)
                yield node, CKG.fileName, literal(table.file)
                yield node, CKG.sha256, literal(table.sha256)
                is_dated = table.edition_basis is not EditionBasis.TODAY
                yield node, CKG.edition if is_dated else CKG.loadedOn, literal(table.edition)
                yield node, CKG.editionBasis, literal(table.edition_basis.value)
