"""What the sources say of an entity, as an entity's reply shows it."""

from collections.abc import Sequence
from functools import cache
from operator import itemgetter
from typing import Annotated

from pydantic import Field

from computekg.analysis.index.ledger import Claim
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.remarks import ANY_SOURCE, Remark, Remarks, groups_in_words, remark_of, remarks
from computekg.analysis.index.sources import Source
from computekg.analysis.index.values import type_of, typed
from computekg.analysis.replies import LATER, Shape
from computekg.ontology.fields import FIELDS_BY_PROPERTY
from computekg.rdf.literals import precision_property, text_of
from computekg.rdf.terms import CKG, RDFS, SKOS, compact, local_name
from computekg.rdf.triples import Literal

_NOTES = (RDFS.comment, SKOS.note, SKOS.definition, SKOS.scopeNote, CKG.rowNote)
_PLACES = (CKG.statedIn, CKG.row, CKG.sourceLink)
_NOT_FACTS = frozenset({*_NOTES, *_PLACES})
_PRECISION = precision_property("")
_NO_REMARK = Remark()


class Fact(Shape):
    property: str = Field(description="The property's local name", examples=["memoryGB"])
    field: str | None = Field(description="The REST field that it fills", examples=["memory_gb"])
    label: str = Field(examples=["Memory"])
    value: bool | int | float | str = Field(description="In the field's unit; for a link, a name", examples=[180])
    value_id: str | None = Field(description="For a link, the id of the entity; for a count of chips, their model's")
    unit: str | None = Field(examples=["GB"])
    source: str = Field(examples=["epoch-hardware"])
    edition: str | None
    confidence: str | None = Field(description="The source's own word")
    model_labelled: bool
    preferred: bool = Field(description="False for a value that lost to another source's")
    overruled_by: Annotated[str | None, LATER] = Field(description="The user's source that replaces or retracts it")
    source_url: Annotated[str | None, LATER] = Field(description="Of the user's row that states or overrules it")
    note: Annotated[str | None, LATER] = Field(description="That row's note, or what a sum is made of")
    parts_counted: Annotated[int | None, LATER] = Field(description="For a sum over parts, how many it adds up")
    parts_lacking: Annotated[int | None, LATER] = Field(description="How many parts state no value")


class Note(Shape):
    text: str
    source: str


class Record(Shape):
    """Where a source has the entity."""

    source: str
    edition: str | None
    files: list[str]
    rows: list[int] = Field(description="Counting the header")
    links: list[str] = Field(description="The documents that the source cites, as it wrote them")


class _Facts:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._order = {predicate: place for place, predicate in enumerate(FIELDS_BY_PROPERTY)}
        self._precedence = {name: source.precedence for name, source in index.sources.by_name.items()}
        self._users = set(index.sources.users)
        # Most claims, such as a status or an owner, are the same for many entities.
        self._placed = cache(self._place)
        self._of: dict[int, list[Fact]] = {}

    def of(self, node: int) -> list[Fact]:
        facts = self._of.get(node)
        if facts is None:
            claims = self._index.ledger(node).claims.get(node, [])
            facts = self._of[node] = self._in_order(claims, remarks(self._index).get(node, {}))
        return facts

    def _in_order(self, claims: Sequence[Claim], said: Remarks) -> list[Fact]:
        of_rows = self._remarks_of_rows(claims)

        def remark(claim: Claim) -> Remark:
            keys = ((claim.predicate, claim.value, source) for source in (ANY_SOURCE, claim.source))
            own = next((said[key] for key in keys if key in said), None) if said else None
            return own or of_rows.get(claim.source, _NO_REMARK)

        precisions = {(c.predicate, c.source): text_of(c.value) for c in claims if c.predicate.endswith(_PRECISION)}
        placed = [
            self._placed(claim, precisions.get((claim.predicate + _PRECISION, claim.source), "day"), remark(claim))
            for claim in claims
            if claim.predicate not in _NOT_FACTS and (claim.predicate, claim.source) not in precisions
        ]
        return [fact for _, fact in sorted(placed, key=itemgetter(0))]

    def _remarks_of_rows(self, claims: Sequence[Claim]) -> dict[str, Remark]:
        """What a user's row says of itself holds for each of its facts."""
        aspects: dict[str, dict[str, list[str]]] = {}
        for claim in claims:
            if claim.predicate in (CKG.sourceLink, CKG.rowNote) and claim.source in self._users:
                aspects.setdefault(claim.source, {}).setdefault(claim.predicate, []).append(text_of(claim.value))
        return {source: remark_of(own) for source, own in aspects.items()}

    def _place(self, claim: Claim, precision: str, remark: Remark) -> tuple[tuple[object, ...], Fact]:
        fact = self._fact(claim, precision, remark)
        order = self._order.get(claim.predicate, len(self._order))
        precedence = self._precedence.get(claim.source, len(self._precedence) + 1)
        return (order, fact.property, fact.label, not claim.preferred, precedence, str(fact.value)), fact

    def _fact(self, claim: Claim, precision: str, remark: Remark) -> Fact:
        directory, field = self._index.directory, FIELDS_BY_PROPERTY.get(claim.predicate)
        source = self._index.sources.by_name.get(claim.source)
        name = local_name(claim.predicate)
        label = field.label if field else self._index.relations.labels.get(claim.predicate, name)
        linked = claim.accelerator
        if isinstance(claim.value, Literal):
            value = typed(claim.value, field.type if field else type_of(claim.value), precision)
            value = claim.value.text if value is None else value
        elif claim.predicate == CKG.hasRedundancyGroup:
            value = groups_in_words(self._index).get(claim.value, "no members")
        else:
            linked = directory.entity(claim.value)
            value = compact(claim.value).strip("<>") if linked is None else directory.names[linked]
        return Fact(
            property=name,
            field=field.name if field else None,
            label=label if claim.accelerator is None else f"{directory.names[claim.accelerator]} chips",
            value=value,
            value_id=None if linked is None else directory.ids[linked],
            unit=field.unit or None if field else None,
            source=claim.source,
            edition=source.edition if source else None,
            confidence=claim.confidence,
            model_labelled=source is not None and source.is_model_labelled,
            preferred=claim.preferred,
            **remark._asdict(),
        )


_facts = kept(_Facts)


@kept
def _all_facts(index: Index) -> None:
    """Where the index holds every entity's claims, it has their facts ready too."""
    for node in range(index.directory.size):
        if index.has_ledger(node):
            _facts(index).of(node)


def facts_of(index: Index, node: int) -> list[Fact]:
    """The declared fields first, and within a property the preferred value first."""
    return _facts(index).of(node)


def notes_of(claims: Sequence[Claim]) -> list[Note]:
    found = sorted((claim.source, text_of(claim.value)) for claim in claims if claim.predicate in _NOTES)
    return [Note(text=text, source=source) for source, text in found]


def records_of(index: Index, claims: Sequence[Claim]) -> list[Record]:
    places: dict[str, list[Claim]] = {}
    for claim in claims:
        if claim.predicate in _PLACES:
            places.setdefault(claim.source, []).append(claim)
    return [_record(source, places[name]) for name, source in index.sources.by_name.items() if name in places]


def _record(source: Source, claims: Sequence[Claim]) -> Record:
    texts: dict[str, list[str]] = {predicate: [] for predicate in _PLACES}
    for claim in claims:
        texts[claim.predicate].append(text_of(claim.value))
    tables, rows, links = texts.values()
    return Record(
        source=source.name,
        edition=source.edition,
        files=sorted({str(table) for table in source.tables if table.iri in tables}),
        rows=sorted([int(row) for row in rows if row.isdecimal()]),
        links=sorted(links),
    )
