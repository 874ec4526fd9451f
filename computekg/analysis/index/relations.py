"""What the ontology, with users' own axioms, says about properties and classes."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import NamedTuple

from computekg.errors import ParameterError
from computekg.rdf.literals import text_of
from computekg.rdf.terms import CKG, INFRA, OWL, PREFIXES, RDF, XSD, local_name
from computekg.reasoner.owl.axioms import Axioms, axioms_of
from computekg.reasoner.owl.expressions import Role
from computekg.store.backend import Snapshot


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
    def axioms(self) -> Axioms:
        return axioms_of(self._snapshot)

    @cached_property
    def inverses(self) -> dict[str, str]:
        pairs = self._rows("?a ?b", "?a owl:inverseOf ?b")
        return {a: b for pair in pairs for a, b in (pair, pair[::-1]) if not b.startswith("_:")}

    def implying(self, predicate: str) -> set[Role]:
        """The properties whose statements, read in the given direction, are statements of this one too."""
        return set(self.axioms.subroles(Role(predicate)))

    def name(self, role: Role) -> str:
        if not role.backwards:
            return local_name(role.iri)
        inverse = self.inverses.get(role.iri)
        return local_name(inverse) if inverse else "^" + local_name(role.iri)

    def chains(self) -> Iterator[tuple[str, tuple[Role, ...]]]:
        """Users' own property chains, each after the property that it implies."""
        return ((rule.conclusion, rule.path) for rule in self.axioms.own_chains)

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


@lru_cache(maxsize=4096)
def _spellings(iri: str, label: str) -> tuple[str, str]:
    return _squashed(local_name(iri)), _squashed(label)


def _named(text: str, labels: Mapping[str, str]) -> list[str]:
    text = text.strip().removeprefix("<").removesuffix(">")
    prefix, colon, local = text.partition(":")
    iri = PREFIXES[prefix] + local if colon and prefix in PREFIXES else text
    if iri in labels:
        return [iri]
    wanted = _squashed(text) or None
    return [iri for iri, label in labels.items() if wanted in _spellings(iri, label)]


def _first_named(text: str, labels: Mapping[str, str], parameter: str, what: str) -> str:
    """Our own terms come before others of the same name."""
    if found := _named(text, labels):
        return min(found, key=lambda iri: (not iri.startswith((INFRA.base, CKG.base)), iri))
    near = get_close_matches(text[:100], sorted({local_name(iri) for iri in labels}), n=3)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    raise ParameterError(parameter, f"no {what} is called '{text:.80}'.{hint}")
