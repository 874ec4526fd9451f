"""What the ontology, with users' own axioms, says about properties and classes."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple, TypeVar

from computekg.analysis.index.directory import text_of
from computekg.errors import ParameterError
from computekg.rdf.terms import CKG, INFRA, OWL, PREFIXES, RDF, XSD, local_name
from computekg.store.backend import Snapshot

Node = TypeVar("Node", bound=Hashable)


def reached(starts: Iterable[Node], following: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """The starts and all that follows from them. It ends on cycles."""
    seen = set(starts)
    waiting = list(seen)
    while waiting:
        for other in following(waiting.pop()):
            if other not in seen:
                seen.add(other)
                waiting.append(other)
    return seen


class Directed(NamedTuple):
    """A property, read forwards or backwards."""

    property: str
    backwards: bool = False

    def turned(self) -> "Directed":
        return Directed(self.property, not self.backwards)


class Expectation(NamedTuple):
    of_class: str
    relation: str
    filler: str


class Relations:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def _rows(self, variables: str, pattern: str) -> list[tuple[str, ...]]:
        rows = self._snapshot.select(f"SELECT DISTINCT {variables} {{ {pattern} }}")
        return sorted(tuple(map(text_of, row)) for row in rows)

    @cached_property
    def inverses(self) -> dict[str, str]:
        pairs = self._rows("?a ?b", "?a owl:inverseOf ?b")
        return {a: b for pair in pairs for a, b in (pair, pair[::-1]) if not b.startswith("_:")}

    @cached_property
    def _narrower(self) -> dict[Directed, list[Directed]]:
        pairs = [(Directed(a), Directed(b)) for a, b in self._rows("?a ?b", "?a rdfs:subPropertyOf ?b")]
        same = [(Directed(a), Directed(b)) for a, b in self._rows("?a ?b", "?a owl:equivalentProperty ?b")]
        same += [(Directed(a), Directed(b, True)) for a, b in self._rows("?a ?b", "?a owl:inverseOf ?b")]
        same += [(Directed(a), Directed(a, True)) for (a,) in self._rows("?a", "?a a owl:SymmetricProperty")]
        narrower: dict[Directed, list[Directed]] = {}
        for narrow, broad in (*pairs, *same, *((b, a) for a, b in same)):
            narrower.setdefault(broad, []).append(narrow)
            narrower.setdefault(broad.turned(), []).append(narrow.turned())
        return narrower

    def implying(self, predicate: str) -> set[Directed]:
        """The properties whose statements, read in the given direction, are statements of this one too."""
        found = reached([Directed(predicate)], lambda broad: self._narrower.get(broad, ()))
        return {directed for directed in found if not directed.property.startswith("_:")}

    def name(self, directed: Directed) -> str:
        if not directed.backwards:
            return local_name(directed.property)
        inverse = self.inverses.get(directed.property)
        return local_name(inverse) if inverse else "^" + local_name(directed.property)

    def chains(self) -> Iterator[tuple[str, list[str]]]:
        """Users' own property chains, each after the property that it implies."""
        heads = self._rows("?head ?list", "?head owl:propertyChainAxiom ?list")
        # A list is followed in one query, as another server may relabel its blank nodes between two.
        for length in range(2, 7) if len(heads) > 1 else ():
            cells = " ".join(f"?c{n} rdf:first ?p{n} . ?c{n} rdf:rest ?c{n + 1} ." for n in range(length))
            pattern = f"?head owl:propertyChainAxiom ?c0 . {cells} FILTER(?c{length} = <{RDF.nil}>)"
            for head, *chain in self._rows(" ".join(["?head", *(f"?p{n}" for n in range(length))]), pattern):
                is_built_in = (head, chain) == (INFRA.dependsOn, [INFRA.hasPart, INFRA.dependsOn])
                if not is_built_in and not any(step.startswith("_:") for step in chain):
                    yield head, chain

    @cached_property
    def labels(self) -> dict[str, str]:
        """Of every declared property."""
        labels = {}
        for declared in (OWL.AnnotationProperty, OWL.DatatypeProperty, OWL.ObjectProperty):
            rows = self._rows("?p ?label", f"?p a <{declared}> OPTIONAL {{ ?p rdfs:label ?label }}")
            labels.update({iri: label or local_name(iri) for iri, label in rows})
        return labels

    def takes_literals(self, predicate: str) -> bool:
        return (OWL.DatatypeProperty,) in self._rows("?type", f"<{predicate}> a ?type")

    def resolve(self, text: str, parameter: str = "relation") -> str:
        """The property with this IRI, prefixed name, local name or label."""
        known = {**self.labels, RDF.type: "a"}
        if not _named(text, known):  # Users need not declare their properties. Finding those takes a scan.
            known = {iri: "" for (iri,) in self._used} | known
        return _first_named(text, known, parameter, "property")

    @cached_property
    def _used(self) -> list[tuple[str, ...]]:
        return self._rows("?p", "?s ?p ?o")

    def resolve_class(self, text: str, parameter: str) -> str:
        used = {iri: "" for (iri,) in self._rows("?c", "?s a ?c FILTER(isIRI(?c))")}
        declared = self._rows("?c ?label", "?c a owl:Class FILTER(isIRI(?c)) OPTIONAL { ?c rdfs:label ?label }")
        return _first_named(text, used | {row[0]: row[1] for row in declared}, parameter, "class")

    @cached_property
    def expectations(self) -> list[Expectation]:
        """What classes say that their members have some of."""
        pattern = "?r owl:someValuesFrom ?filler . ?r owl:onProperty ?p . ?class rdfs:subClassOf ?r"
        found = (Expectation(*row) for row in self._rows("?class ?p ?filler", pattern))
        return [e for e in found if not e.filler.startswith((XSD.base, "_:")) and not e.of_class.startswith("_:")]


def _squashed(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _named(text: str, labels: Mapping[str, str]) -> list[str]:
    text = text.strip().removeprefix("<").removesuffix(">")
    prefix, colon, local = text.partition(":")
    iri = PREFIXES[prefix] + local if colon and prefix in PREFIXES else text
    if iri in labels:
        return [iri]
    wanted = _squashed(text) or None
    return [iri for iri, label in labels.items() if wanted in (_squashed(local_name(iri)), _squashed(label))]


def _first_named(text: str, labels: Mapping[str, str], parameter: str, what: str) -> str:
    """Our own terms come before others of the same name."""
    if found := _named(text, labels):
        return min(found, key=lambda iri: (not iri.startswith((INFRA.base, CKG.base)), iri))
    near = get_close_matches(text[:100], sorted({local_name(iri) for iri in labels}), n=3)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    raise ParameterError(parameter, f"no {what} is called '{text:.80}'.{hint}")
