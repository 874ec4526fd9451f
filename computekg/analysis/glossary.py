"""The classes and properties of a snapshot, users' own among them: their trees, definitions, axioms and uses."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.words import words_of
from computekg.errors import NotFoundError
from computekg.rdf.literals import float_of, text_of
from computekg.rdf.terms import INFRA, OWL, RDFS, SKOS, compact, local_name
from computekg.rdf.triples import Term
from computekg.reasoner.owl.expressions import Not, Role, conjuncts
from computekg.reasoner.owl.rules import Axiom

CLASS = "class"
TYPES = {
    OWL.Class: CLASS,
    OWL.ObjectProperty: "object property",
    OWL.DatatypeProperty: "data property",
    OWL.AnnotationProperty: "annotation property",
}
_DEEPEST = 12
_SORTED_AMONG = 5000
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class Entry(NamedTuple):
    iri: str
    name: str
    """With its prefix, or else the whole IRI."""
    label: str
    type: str
    definition: str | None
    instances: int = 0
    """In the resolved graph, or failing that in the named graphs, where findings are."""


class Branch(NamedTuple):
    entry: Entry
    below: Sequence["Branch"]


class Sentence(NamedTuple):
    """An axiom in words, in which the terms that it speaks of stand as their entries."""

    parts: Sequence[str | Entry]


class ClassAxioms(NamedTuple):
    constraints: Sequence[tuple[Entry, Sequence[Sentence]]]
    """What is checked of each member, under the class that requires it: its own first, then the inherited."""
    others: Sequence[Sentence]


class Uses(NamedTuple):
    rows: Sequence[tuple[Term | None, ...]]
    query: str
    """For all of them."""
    in_named_graphs: bool


@kept
def _terms(index: Index) -> list[tuple[Entry, str]]:
    """Each with the words by which it is found."""
    entries = sorted(_declared(index), key=lambda entry: (entry.label.casefold(), entry.iri))
    names = ((entry, f"{entry.label} {entry.name} {_HUMP.sub(' ', local_name(entry.iri))}") for entry in entries)
    return [(entry, " " + " ".join(words_of(text))) for entry, text in names]


def _declared(index: Index) -> Iterator[Entry]:
    select = index.snapshot.select

    def texts(declared: str, predicate: str) -> dict[str, str]:
        rows = select(f"SELECT ?t ?text {{ ?t a <{declared}> . ?t <{predicate}> ?text }}")
        return dict(sorted(((text_of(term), text_of(text)) for term, text in rows), reverse=True))

    for declared, word in TYPES.items():
        labels, definitions, comments = (texts(declared, p) for p in (RDFS.label, SKOS.definition, RDFS.comment))
        for iri in {text_of(term) for (term,) in select(f"SELECT ?t {{ ?t a <{declared}> FILTER(isIRI(?t)) }}")}:
            label, definition = labels.get(iri) or local_name(iri), definitions.get(iri) or comments.get(iri)
            yield Entry(iri, compact(iri).strip("<>"), label, word, definition)


def terms_like(index: Index, text: str) -> list[Entry]:
    """Those in whose label or name each word of the text begins a word; the closest first."""
    words = words_of(compact(text.strip().strip("<>")) if "://" in text else text)
    found = _terms(index) if words else []
    for start in (f" {word}" for word in words):
        found = [pair for pair in found if start in pair[1]]
    found = sorted(found, key=lambda pair: (words_of(pair[0].label) != words, pair[0].type != CLASS, len(pair[1])))
    return [entry for entry, _ in found]


class Glossary:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._axioms = index.relations.axioms
        resolved = self._counts("SELECT ?c (COUNT(*) AS ?n) { ?s a ?c } GROUP BY ?c")
        self.entries = {entry.iri: entry._replace(instances=resolved.get(entry.iri, 0)) for entry, _ in _terms(index)}
        empty = " ".join(f"<{iri}>" for iri, own in self.entries.items() if own.type == CLASS and not own.instances)
        elsewhere = f"VALUES ?c {{ {empty} }} GRAPH ?g {{ ?s a ?c }}"
        for iri, count in self._counts(f"SELECT ?c (COUNT(DISTINCT ?s) AS ?n) {{ {elsewhere} }} GROUP BY ?c").items():
            self.entries[iri] = self.entries[iri]._replace(instances=count)
        self._children: dict[str, list[Entry]] = {}
        for entry in self.entries.values():
            for parent in self.parents(entry):
                self._children.setdefault(parent.iri, []).append(entry)

    def _counts(self, query: str) -> dict[str, int]:
        rows = self._index.snapshot.select(query)
        return {text_of(of_class): round(float_of(count) or 0) for of_class, count in rows if of_class}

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

    def axioms(self, entry: Entry) -> ClassAxioms:
        """A property has no constraints of its own here: all that speaks of it is among the others."""
        rules, above = self._axioms.rules, self._axioms.superclasses(entry.iri) & self.entries.keys()
        required: dict[str, set[Axiom]] = {}
        for scope, axiom in ((rule.scope, rule.axiom) for kind in (rules.constraints, rules.keys) for rule in kind):
            for holder in above.intersection(part for part in conjuncts(scope) if isinstance(part, str)):
                required.setdefault(holder, set()).add(axiom)
        # Disjointness is compiled for one of its two classes, and binds both.
        for scope, requirement, axiom in rules.constraints:
            if isinstance(scope, str) and isinstance(requirement, Not) and requirement.operand in above:
                required.setdefault(str(requirement.operand), set()).add(axiom)
        nearest_first = sorted(required, key=lambda iri: (iri != entry.iri, -len(self._axioms.superclasses(iri)), iri))
        others = {axiom for axiom in rules.stated if entry.iri in axiom.about}.difference(*required.values())
        return ClassAxioms(
            [(self.entries[iri], self._sentences(required[iri])) for iri in nearest_first], self._sentences(others)
        )

    def _sentences(self, axioms: Iterable[Axiom]) -> list[Sentence]:
        return [self._sentence(axiom) for axiom in sorted(axioms, key=lambda axiom: axiom.words)]

    def _sentence(self, axiom: Axiom) -> Sentence:
        names = [local_name(iri) for iri in axiom.about]
        # Namesakes stay as they are written, since the sentence ends by telling them apart.
        known = {name: self.entries[iri] for iri, name in zip(axiom.about, names, strict=True) if iri in self.entries}
        parts = re.split(r'("[^"]*"|\w+(?:[.-]\w+)*)', axiom.words)
        return Sentence([known[part] if part in known and names.count(part) == 1 else part for part in parts])

    def expectations(self, entry: Entry) -> list[tuple[Entry, list[Entry]]]:
        """By property, the classes expected of compute infrastructure: all if it is such, else those that name it."""
        is_subject = INFRA.ComputeInfrastructure in self._axioms.superclasses(entry.iri)
        fillers: dict[str, list[Entry]] = {}
        for iri, filler in self._axioms.expectations:
            if (is_subject or entry.iri in (iri, filler)) and {iri, filler} <= self.entries.keys():
                fillers.setdefault(iri, []).append(self.entries[filler])
        return [(self.entries[iri], classes) for iri, classes in fillers.items()]

    def uses(self, entry: Entry, most: int) -> Uses:
        """Some of a class's instances or a property's statements, by name: the resolved ones, or else any graph's."""
        directory = self._index.directory

        def names(row: tuple[Term | None, ...]) -> list[str]:
            return [text_of(t) if (n := directory.entity(t)) is None else directory.names[n].casefold() for t in row]

        is_class = entry.type == CLASS
        variables = "?instance" if is_class else "?subject ?value"
        pattern = f"?instance a <{entry.iri}>" if is_class else f"?subject <{entry.iri}> ?value"
        resolved = f"SELECT {variables} WHERE {{ {pattern} }}"
        for query in (resolved, f"SELECT DISTINCT {variables} WHERE {{ GRAPH ?graph {{ {pattern} }} }}"):
            if rows := sorted(self._index.snapshot.select(f"{query} LIMIT {_SORTED_AMONG}"), key=names):
                return Uses(rows[:most], query, query != resolved)
        return Uses([], resolved, False)


def glossary_of(index: Index) -> Glossary:
    """Kept with the index, but not loaded by `warm`: counting instances would hold up each reload for one page."""
    if __name__ not in index.kept:
        index.kept[__name__] = Glossary(index)
    glossary: Glossary = index.kept[__name__]
    return glossary
