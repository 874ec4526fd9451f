"""The classes and properties of a snapshot, users' own among them: their trees, definitions, axioms and uses."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from computekg.analysis.index.read_index import Index
from computekg.errors import NotFoundError
from computekg.rdf.literals import float_of, text_of
from computekg.rdf.terms import OWL, RDFS, SKOS, compact, local_name
from computekg.rdf.triples import Term
from computekg.reasoner.owl.axioms import axioms_in_words
from computekg.reasoner.owl.expressions import Role

CLASS = "class"
TYPES = {
    OWL.Class: CLASS,
    OWL.ObjectProperty: "object property",
    OWL.DatatypeProperty: "data property",
    OWL.AnnotationProperty: "annotation property",
}
_DEEPEST = 12
_SORTED_AMONG = 5000


class Entry(NamedTuple):
    iri: str
    name: str
    """With its prefix, or else the whole IRI."""
    label: str
    type: str
    definition: str | None
    instances: int


class Branch(NamedTuple):
    entry: Entry
    below: Sequence["Branch"]


class Glossary:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._axioms = index.relations.axioms
        entries = sorted(self._read(), key=lambda entry: (entry.label.casefold(), entry.iri))
        self.entries = {entry.iri: entry for entry in entries}
        self._children: dict[str, list[Entry]] = {}
        for entry in self.entries.values():
            for parent in self.parents(entry):
                self._children.setdefault(parent.iri, []).append(entry)

    def _read(self) -> Iterator[Entry]:
        select = self._index.snapshot.select
        counted = select("SELECT ?c (COUNT(*) AS ?n) { ?s a ?c } GROUP BY ?c")
        counts = {text_of(of_class): round(float_of(count) or 0) for of_class, count in counted}
        for declared, word in TYPES.items():
            labels, definitions, comments = (
                self._texts(declared, p) for p in (RDFS.label, SKOS.definition, RDFS.comment)
            )
            for iri in {text_of(term) for (term,) in select(f"SELECT ?t {{ ?t a <{declared}> FILTER(isIRI(?t)) }}")}:
                label, definition = labels.get(iri) or local_name(iri), definitions.get(iri) or comments.get(iri)
                yield Entry(iri, compact(iri).strip("<>"), label, word, definition, counts.get(iri, 0))

    def _texts(self, declared: str, predicate: str) -> dict[str, str]:
        rows = self._index.snapshot.select(f"SELECT ?t ?text {{ ?t a <{declared}> . ?t <{predicate}> ?text }}")
        return dict(sorted(((text_of(term), text_of(text)) for term, text in rows), reverse=True))

    def named(self, text: str) -> Entry:
        """By prefixed name, IRI or local name."""
        entries = self.entries.values()
        found = [entry for entry in entries if text in (entry.name, entry.iri)]
        found += [entry for entry in entries if local_name(entry.iri).casefold() == text.casefold()]
        if not found:
            near = get_close_matches(text[:100], [entry.name for entry in entries])
            raise NotFoundError(f"No class or property is called '{text:.200}'.", near)
        return found[0]

    def parents(self, entry: Entry) -> list[Entry]:
        roles = self._axioms.role_parents.get(Role(entry.iri), ())
        above = {*self._axioms.class_parents.get(entry.iri, ()), *(role.iri for role in roles if not role.backwards)}
        return [self.entries[iri] for iri in sorted(above) if iri in self.entries and iri != entry.iri]

    def children(self, entry: Entry) -> list[Entry]:
        return self._children.get(entry.iri, [])

    def tree(self, of_type: str) -> list[Branch]:
        """Every term is in it. One with several parents stands under each, with its own branches the first time."""
        entries = [entry for entry in self.entries.values() if entry.type == of_type]
        grown: set[str] = set()
        # Terms in a cycle, or very deep, are under no root, and become roots themselves.
        rooted_first = sorted(entries, key=lambda entry: bool(self.parents(entry)))
        return [self._branch(entry, grown, 0) for entry in rooted_first if entry.iri not in grown]

    def _branch(self, entry: Entry, grown: set[str], depth: int) -> Branch:
        below = [] if entry.iri in grown or depth == _DEEPEST else self.children(entry)
        grown.add(entry.iri)
        return Branch(entry, [self._branch(child, grown, depth + 1) for child in below])

    def axioms(self, entry: Entry) -> list[str]:
        return axioms_in_words(self._axioms, entry.iri)

    def uses(self, entry: Entry, most: int) -> list[tuple[Term | None, ...]]:
        """Some rows of `uses_query`, by name."""
        directory = self._index.directory

        def names(row: tuple[Term | None, ...]) -> list[str]:
            return [text_of(t) if (n := directory.entity(t)) is None else directory.names[n].casefold() for t in row]

        return sorted(self._index.snapshot.select(f"{uses_query(entry)} LIMIT {_SORTED_AMONG}"), key=names)[:most]


def uses_query(entry: Entry) -> str:
    """For a class's instances, or a property's statements."""
    if entry.type == CLASS:
        return f"SELECT ?instance WHERE {{ ?instance a <{entry.iri}> }}"
    return f"SELECT ?subject ?value WHERE {{ ?subject <{entry.iri}> ?value }}"


def glossary_of(index: Index) -> Glossary:
    """Kept with the index, but not loaded by `warm`: counting instances would hold up each reload for one page."""
    if __name__ not in index.kept:
        index.kept[__name__] = Glossary(index)
    glossary: Glossary = index.kept[__name__]
    return glossary
