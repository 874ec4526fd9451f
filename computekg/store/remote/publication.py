"""How published snapshots are laid out in another store. See docs/scaling-out.md.

All our graphs there are named `urn:computekg:SNAPSHOT:…`. A publication's manifest is written first and
dropped last, so that whatever an interrupted publish leaves can be found. Its seal is one triple, written
last and dropped first: a reader that sees the seal after a query knows that the query saw everything.
"""

from dataclasses import dataclass
from urllib.parse import quote

from computekg.rdf.terms import BASE
from computekg.rdf.triples import Term

URN = "urn:computekg:"
BLANK = URN + "blank:"
"""A blank node's label does not hold from one request to the next, so it travels as an IRI."""

BEGUN = URN + "begun"
SEALED = URN + "sealed"
RULES = URN + "rules"
PART = URN + "part"
STANDS_FOR = URN + "standsFor"


@dataclass(frozen=True)
class Publication:
    snapshot_id: str

    @classmethod
    def named(cls, iri: Term | None) -> "Publication":
        return cls(str(iri).removeprefix(URN))

    @property
    def iri(self) -> str:
        return URN + self.snapshot_id

    @property
    def manifest(self) -> str:
        return self.iri + ":catalogue"

    @property
    def seal(self) -> str:
        return self.iri + ":seal"

    @property
    def nothing(self) -> str:
        """A graph that is never written."""
        return self.iri + ":nothing"

    def graph(self, name: str | None) -> str:
        """Where the snapshot's graph of this name, or its default graph, is kept."""
        if name is None:
            return self.iri + ":default"
        if name.startswith(BASE):
            return f"{self.iri}:/{quote(name.removeprefix(BASE))}"
        return f"{self.iri}:other/{quote(name, safe='')}"


def to_published(term: Term) -> Term:
    return BLANK + term[2:] if isinstance(term, str) and term.startswith("_:") else term


def from_published(term: Term) -> Term:
    return "_:" + term.removeprefix(BLANK) if isinstance(term, str) and term.startswith(BLANK) else term
