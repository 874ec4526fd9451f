"""Tells the individuals in plain RDF from its classes, properties and axioms."""

from collections.abc import Iterable, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from computekg.ingest.statements import NAME, PART, ROW, name_iri
from computekg.ontology.documents import ontology_triples
from computekg.ontology.kinds import ANY_KIND, KINDS, PART_CLASSES
from computekg.rdf.literals import TRUE
from computekg.rdf.terms import CKG, ID, INFRA, OWL, RDF, RDFS, SH, SKOS, XSD, local_name
from computekg.rdf.triples import Graph, Literal, Term, Triple, is_blank
from computekg.reasoner.owl.axioms import read_axioms

_LANGUAGE = (OWL.base, RDF.base, RDFS.base, XSD.base, SH.base)
_NOT_AXIOMS = frozenset({RDF.type, RDFS.label, RDFS.comment, RDFS.seeAlso, OWL.sameAs, OWL.differentFrom})
_REIFICATION = frozenset({RDF.subject, RDF.predicate, RDF.object})
_PLAIN_TYPES = frozenset({OWL.NamedIndividual, OWL.Thing})
_KIND_OF_CLASS = {of_class: kind for kind, of_class in KINDS.items()} | {
    INFRA.ComputeInfrastructure: "cluster",
    INFRA.TraditionalHPC: "hpc_system",
    CKG.Facility: "cluster",
}


class Individual(NamedTuple):
    node: str
    kind: str | None
    """None where the file gives it neither a class nor a role that implies one."""
    label: str | None
    other_labels: list[str]
    is_described: bool
    """Whether the file gives it a class or a label, and does more than mention it."""

    @property
    def name(self) -> str:
        return self.label or ("Unnamed" if is_blank(self.node) else local_name(self.node))


def is_axiom(triple: Triple) -> bool:
    _, predicate, value = triple
    if predicate == RDF.type:
        return isinstance(value, str) and value.startswith(_LANGUAGE) and value not in _PLAIN_TYPES
    return _is_axiom_predicate(predicate)


def axioms_among(statements: Sequence[Triple]) -> list[Triple]:
    """Few predicates can make one, and looking at each of them once is quick."""
    telling = {RDF.type, *filter(_is_axiom_predicate, set(map(itemgetter(1), statements)))}
    return [statement for statement in statements if statement[1] in telling and is_axiom(statement)]


@cache
def _is_axiom_predicate(predicate: str) -> bool:
    return predicate.startswith(_LANGUAGE) and predicate not in _NOT_AXIOMS and predicate not in _REIFICATION


class Vocabulary:
    """The ontology with users' own axioms."""

    def __init__(self, users_axioms: Iterable[Triple]) -> None:
        self.graph = Graph(ontology_triples())
        self.graph.update(users_axioms)
        self.axioms = read_axioms(self.graph)
        self.terms = {triple[0] for triple in self.graph if is_axiom(triple)}
        self.qualified = {predicate: str(min(of)) for predicate, of in self.graph.pairs(CKG.qualifies).items()}
        """Each property that stands or falls with another, such as a date's precision."""
        self.single = {*self.axioms.functional, *self.graph.subjects(CKG.statedAsWhole, TRUE), *self.qualified}
        """The properties whose values all come from one source."""
        self._classes = set(self.graph.subjects(RDF.type, OWL.Class))
        self._annotations = set(self.graph.subjects(RDF.type, OWL.AnnotationProperty))

    def individuals(self, statements: Iterable[Triple]) -> list[Individual]:
        """The things that the statements are about, apart from rows and names, which say what they are."""
        graph = Graph(triple for triple in statements if not triple[0].startswith(ROW))
        implied = self._implied_classes(graph)
        found = []
        for node in sorted(implied):
            stated = {of_class for of_class in graph.objects(node, RDF.type) if isinstance(of_class, str)}
            label, *others = _labels(graph, node) or [""]
            is_ours = node.startswith((ROW, NAME, PART)) or node in self.terms
            kind = self.kind_of(stated) or self.kind_of(implied[node])
            if is_ours or (stated | implied[node]) & PART_CLASSES or (is_blank(node) and not kind and not label):
                continue
            others += sorted(_texts(graph.objects(node, SKOS.altLabel)))
            found.append(Individual(node, kind, label or None, others, bool(label or stated - _PLAIN_TYPES)))
        return found

    def as_thing(self, predicate: str, value: Term) -> Term:
        """In `ex:mine infra:dependsOn infra:TSMC` the class stands for the thing that it is named after."""
        if isinstance(value, str) and value in self._classes and self._relates(predicate):
            return name_iri(ANY_KIND, self.graph.text(value, RDFS.label) or local_name(value))
        return value

    def sole_members(self, statements: Iterable[Triple]) -> list[tuple[str, str]]:
        """Whatever is an `infra:TSMC` is TSMC. Gives each such individual with the one that it is."""
        members = {of_class: str(min(of)) for of_class, of in self.graph.pairs(CKG.soleMember).items()}
        return [(s, members[o]) for s, p, o in statements if p == RDF.type and isinstance(o, str) and o in members]

    def kind_of(self, classes: Iterable[str]) -> str | None:
        above = {superclass for of_class in classes for superclass in self.axioms.superclasses(of_class)}
        kind = next((kind for of_class, kind in _KIND_OF_CLASS.items() if of_class in above), None)
        return None if kind == ANY_KIND else kind

    def _relates(self, predicate: str) -> bool:
        """Whether the predicate's values are individuals, and not, say, web pages."""
        return (
            (predicate, RDF.type, OWL.ObjectProperty) in self.graph
            or len(self.axioms.superproperties(predicate)) > 1
            or predicate == OWL.sameAs
        ) and predicate not in self._annotations

    def _implied_classes(self, graph: Graph) -> dict[str, set[str]]:
        """Each individual, with the classes that domains and ranges give it."""
        implied: dict[str, set[str]] = {}
        for predicate, pairs in graph.by_predicate.items():
            if _is_axiom_predicate(predicate) or predicate in _REIFICATION:
                continue
            annotates = predicate in self._annotations or predicate in (RDFS.label, RDFS.comment, RDFS.seeAlso)
            domain, range_ = self._bounds(predicate, RDFS.domain), self._bounds(predicate, RDFS.range)
            relates = self._relates(predicate)
            for subject, values in pairs.items():
                if not annotates or subject.startswith(ID.base):
                    implied.setdefault(subject, set()).update(domain)
                for value in values:
                    if isinstance(value, str) and (relates or value.startswith(ID.base)):
                        implied.setdefault(value, set()).update(range_)
        return implied

    def _bounds(self, predicate: str, side: str) -> set[str]:
        bounds = (self.graph.objects(above, side) for above in self.axioms.superproperties(predicate))
        return {bound for of_property in bounds for bound in of_property if isinstance(bound, str)}


def _labels(graph: Graph, node: str) -> list[str]:
    """The best label first: one with no language, then an English one."""
    labels = graph.objects(node, RDFS.label) | graph.objects(node, SKOS.prefLabel)
    literals = [label for label in labels if isinstance(label, Literal)]
    return _texts(sorted(literals, key=lambda label: (bool(label.language), label.language[:2] != "en", label)))


def _texts(terms: Iterable[object]) -> list[str]:
    return [text for term in terms if isinstance(term, Literal) and (text := " ".join(term.text.split()))]
