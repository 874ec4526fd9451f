"""How a table's rows are written into the record, under the source's own keys and raw names.

These IRIs are part of the store format. Identity turns them into `id:` IRIs at each build.

    row/KIND/NAME[/KEY]    a row; used as a value, a row that the same source must hold
    row/KIND/NAME//PLACE   a row that is not its namesakes in other places
    row/…#PART             something that belongs to a row: a chip count, an observation
    name/KIND/NAME         whatever has this name; the kind `entity` stands for any kind
    name/KIND/NAME//*      what a user's files describe under this name, of any kind; failing that, as above
"""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import quote, unquote

from computekg.ontology.fields import Field, FieldType
from computekg.ontology.kinds import COMPONENT_TYPES, KINDS
from computekg.rdf.literals import PartialDate, clean, literal, precision_property
from computekg.rdf.terms import BASE, CKG, INFRA, RDF, RDFS
from computekg.rdf.triples import Literal, Term, Triple, ntriples

ROW = BASE + "row/"
NAME = BASE + "name/"
PART = BASE + "part/"
"""Where a row's parts go once the row is identified."""

Value = str | bool | int | float | Decimal | date | PartialDate
Remarks = Sequence[tuple[str, Literal]]
"""A row's source links and note."""

ANY_PLACE = "*"


class Mention(NamedTuple):
    kind: str
    name: str
    key: str = ""
    is_row: bool = False
    part: str = ""
    place: str = ""


def row_iri(kind: str, name: str, key: str = "", place: str = "") -> str:
    return f"{ROW}{entity_kind(kind)}/{_quoted(name)}/{_quoted(key)}/{_quoted(place)}".rstrip("/")


def entity_kind(word: str) -> str:
    """A rack or a PDU is of the kind `component`."""
    return "component" if word in COMPONENT_TYPES else word


@lru_cache(maxsize=65536)
def name_iri(kind: str, name: str) -> str:
    return f"{NAME}{kind}/{_quoted(name)}"


def own_name_iri(kind: str, name: str) -> str:
    return f"{name_iri(kind, name)}//{ANY_PLACE}"


def is_own_name(iri: str) -> bool:
    return iri.startswith(NAME) and "//" in iri.removeprefix(NAME)


@lru_cache(maxsize=4096)
def mention_of(iri: str) -> Mention | None:
    """What a row's or a name's IRI says; None for any other IRI."""
    is_row = iri.startswith(ROW)
    if not is_row and not iri.startswith(NAME):
        return None
    path, _, part = iri.removeprefix(ROW if is_row else NAME).partition("#")
    # Most names have no other escape than the space, and `unquote` is slow.
    kind, name, key, place, *_ = *map(unquote, path.replace("%20", " ").split("/")), "", "", ""
    return Mention(kind, name, key, is_row, part, place) if kind in KINDS and name else None


@lru_cache(maxsize=4096)
def _quoted(text: str) -> str:
    return quote(" ".join(clean(text).split()), safe="")


class Node:
    """Writes statements about one subject. A value of None writes nothing."""

    def __init__(self, iri: str, statements: list[Triple], cited_row: int | None = None, remarks: Remarks = ()) -> None:
        self.iri = iri
        self._citation = [(CKG.row, literal(cited_row)), *remarks] if cited_row else []
        self._statements = statements

    def state(self, predicate: str, term: Term, confidence: str | None = None) -> None:
        self._statements.append((self.iri, predicate, term))
        if confidence:
            self._qualify(predicate, term, [(CKG.confidence, Literal(confidence))])
        if self._citation:
            self._qualify(predicate, term, self._citation)

    def retract(self, predicate: str, term: Term) -> None:
        """That the statement does not hold, whichever source makes it."""
        self._qualify(predicate, term, [(CKG.holds, literal(False)), *self._citation])

    def add(self, predicate: str, value: Value | None, confidence: str | None = None) -> None:
        if isinstance(value, PartialDate):
            if value.precision != "day":
                self.state(precision_property(predicate), literal(value.precision))
            value = value.day
        if value is not None:
            self.state(predicate, literal(value), confidence)

    def set(self, field: Field, value: Value | None, confidence: str | None = None) -> None:
        """Like `add`, with a number in the field's own datatype."""
        if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
            if field.type is FieldType.DECIMAL:
                value = as_decimal(value)
            elif field.type is FieldType.MEASURE:
                value = float(value)
        self.add(field.property, value, confidence)

    def link(self, predicate: str, kind: str, name: str | None, confidence: str | None = None) -> None:
        if name and name.strip():
            self.state(predicate, name_iri(kind, name), confidence)

    def part(self, predicate: str, of_class: str, name: str) -> "Node":
        """A node that belongs to this one; `name` tells it from the others."""
        part = Node(f"{self.iri}{'-' if '#' in self.iri else '#'}{_quoted(name)}", self._statements)
        self.state(predicate, part.iri)
        part.state(RDF.type, of_class)
        return part

    def chips(self, accelerator: str | None, count: int | None, confidence: str | None = None) -> None:
        """That this facility runs on so many of a named accelerator."""
        if accelerator and accelerator.strip():
            self.link(CKG.runsOn, "accelerator", accelerator, confidence)
            allocation = self.part(CKG.hasChips, CKG.ChipAllocation, f"chips-{accelerator}")
            allocation.link(CKG.acceleratorModel, "accelerator", accelerator)
            allocation.add(CKG.chipCount, count, confidence)

    def part_of(self, whole: str) -> None:
        self._statements.append((whole, INFRA.hasPart, self.iri))

    def group(self, role: str, members: Sequence[str], needed: int) -> None:
        """That so many of these providers must work."""
        # Named by its content, so that the same group in two rows or two files of a source is one group.
        group = "_:g" + sha256(" ".join((self.iri, role, *sorted(members))).encode()).hexdigest()[:12]
        self.state(CKG.hasRedundancyGroup, group)
        described = (RDF.type, CKG.RedundancyGroup), (CKG.groupRole, role), (CKG.needed, literal(needed))
        self._statements += ((group, predicate, value) for predicate, value in described)
        for member in members:
            self._statements.append((group, CKG.member, member))
            self.state(role, member)

    def warn(self, message: str) -> None:
        """A doubt about this row, which `check` reports for as long as the table is loaded."""
        self.add(CKG.warning, message)

    def _qualify(self, predicate: str, term: Term, remarks: Remarks) -> None:
        node = f"_:c{len(self._statements)}"
        self._statements += qualified(node, (self.iri, predicate, term), *remarks[0])
        self._statements += ((node, aspect, value) for aspect, value in remarks[1:])


class TableWriter:
    def __init__(self, statements: Iterable[Triple] = ()) -> None:
        self.statements: list[Triple] = list(statements)
        self._rows: set[tuple[str, str, str, str]] = set()

    def row(
        self, kind: str, name: str, number: int | None, key: str = "", place: str = "", remarks: Remarks = ()
    ) -> Node:
        """A row that stands for one thing. `kind` may be a type of component, such as `rack`.

        Give a `key` where the name does not tell the source's rows apart. It ends the id, and rows of one kind
        that share it are one entity in any source. A `place` is any text that keeps the row from its namesakes in
        this source; the build then compares their sites and other places to see whether they are one thing.
        """
        node = self.node(row_iri(kind, name, key, place))
        node.state(RDF.type, COMPONENT_TYPES.get(kind) or KINDS[kind])
        node.add(RDFS.label, " ".join(name.split()))
        node.add(CKG.row, number)
        if (kind, name.casefold(), key, place) in self._rows:
            return self.node(node.iri, number, remarks)
        self._rows.add((kind, name.casefold(), key, place))
        for aspect, value in remarks:
            node.state(aspect, value)
        return node

    def node(self, iri: str, cited_row: int | None = None, remarks: Remarks = ()) -> Node:
        """More statements about a row or a name. They cite their row if it is not the subject's first."""
        return Node(iri, self.statements, cited_row, remarks)

    def alias(self, alias: str, same_as: str, kind: str, number: int | None = None) -> None:
        node = self.node(name_iri(kind, alias))
        node.add(CKG.row, number)
        node.link(CKG.aliasOf, kind, same_as)


def qualified(node: str, statement: Triple, aspect: str, value: Literal) -> list[Triple]:
    """A statement's confidence or row, by standard reification."""
    subject, predicate, term = statement
    return [
        (node, RDF.subject, subject),
        (node, RDF.predicate, predicate),
        (node, RDF.object, term),
        (node, aspect, value),
    ]


def remarked(statement: Triple, remarks: Iterable[tuple[str, Term]]) -> list[Triple]:
    """What the build says of a statement, on a node that has the same label in every build."""
    node = "_:on" + sha256(" ".join(map(ntriples, statement)).encode()).hexdigest()[:16]
    named = zip((RDF.subject, RDF.predicate, RDF.object), statement, strict=True)
    return [(node, aspect, value) for aspect, value in (*named, *remarks)]


def as_decimal(number: int | float | Decimal) -> Decimal:
    """To twelve significant digits, which drops the noise in 352.35200000000003."""
    return Decimal(f"{number:.12g}")
