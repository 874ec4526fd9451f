"""Warnings about axioms that take the ontology outside OWL 2 DL, where HermiT and Protégé's reasoners stop."""

from collections import defaultdict
from collections.abc import Iterator

from computekg.rdf.literals import number_of
from computekg.rdf.terms import OWL, RDF, RDFS, XSD, compact, local_name
from computekg.rdf.triples import Graph, is_blank
from computekg.rdf.walks import reachable
from computekg.reasoner.check.findings import Finding, Severity
from computekg.reasoner.owl.signature import (
    BUILT_IN_ANNOTATIONS,
    CARDINALITIES,
    CLASS_LINKS,
    OWL_DATATYPES,
    PROPERTY_LINKS,
    Signature,
    is_reserved,
)

_KIND_WORDS = {
    OWL.ObjectProperty: "an object property",
    OWL.DatatypeProperty: "a data property",
    OWL.AnnotationProperty: "an annotation property",
}
_ONLY_IF_SIMPLE = {
    OWL.FunctionalProperty: "be functional",
    OWL.InverseFunctionalProperty: "be inverse functional",
    OWL.AsymmetricProperty: "be asymmetric",
    OWL.IrreflexiveProperty: "be irreflexive",
}
_CONSTRAINTS = (*CARDINALITIES, OWL.someValuesFrom, OWL.allValuesFrom, OWL.hasValue, OWL.hasSelf)
_USABLE_IN_AXIOMS = OWL_DATATYPES | {
    *(OWL.Thing, OWL.Nothing, OWL.topObjectProperty, OWL.bottomObjectProperty),
    *(OWL.topDataProperty, OWL.bottomDataProperty),
    XSD.date,  # Exports map it to xsd:dateTime.
}


def outside_dl(graph: Graph) -> list[Finding]:
    signature = Signature(graph)
    checks = (_two_kinds, _mixed_links, _composite_misuse, _irregular_chains, _reserved_terms, _broken_restrictions)
    return sorted({finding for check in checks for finding in check(signature)}, key=lambda finding: finding.message)


def _warning(term: str, fault: str, fix: str) -> Finding:
    return Finding(
        Severity.WARNING,
        f"Outside OWL 2 DL: {compact(term)} {fault}. HermiT and Protégé's reasoners may refuse the export.",
        iri=term,
        name=compact(term),
        property=local_name(term),
        property_iri=term,
        axiom="The ontology and users' axioms together must be OWL 2 DL.",
        fix=fix,
    )


def _two_kinds(signature: Signature) -> Iterator[Finding]:
    for term, kinds in signature.evidence.items():
        if len(kinds) > 1:
            words = " and as ".join(words for kind, words in _KIND_WORDS.items() if kind in kinds)
            yield _warning(term, f"is used as {words}", "Use a separate property for each.")
    for term in signature.typed(OWL.Class) & signature.typed(RDFS.Datatype):
        if not is_blank(term):
            yield _warning(term, "is both a class and a datatype", "Use a separate name for each.")
    logical = signature.typed(OWL.FunctionalProperty) | {term for _, term in signature.links(OWL.onProperty)}
    for term in logical & (signature.typed(OWL.AnnotationProperty) | BUILT_IN_ANNOTATIONS):
        yield _warning(term, "is an annotation property, which no axiom can constrain", "Use a data property.")


def _mixed_links(signature: Signature) -> Iterator[Finding]:
    kinds = signature.properties | dict.fromkeys(BUILT_IN_ANNOTATIONS, OWL.AnnotationProperty)
    for term, other in signature.links(*PROPERTY_LINKS):
        if term in kinds and other in kinds and kinds[term] != kinds[other]:
            fault = f"is {_KIND_WORDS[kinds[term]]}, but is linked to {compact(other)}, {_KIND_WORDS[kinds[other]]}"
            yield _warning(term, fault, "Link properties of one kind only.")


def _composite_misuse(signature: Signature) -> Iterator[Finding]:
    """A property that can follow from several steps may not be counted or forbidden."""
    above = _hierarchy(signature)
    stepped = signature.typed(OWL.TransitiveProperty) | signature.graph.pairs(OWL.propertyChainAxiom).keys()
    composite = set(reachable(stepped, above))
    for term, use in _uses_that_need_simple(signature):
        if term in composite:
            fault = f"is transitive or follows from a chain or from a transitive property, so it cannot {use}"
            yield _warning(_named(signature, term), fault, "State the constraint on a subproperty for the direct link.")


def _uses_that_need_simple(signature: Signature) -> Iterator[tuple[str, str]]:
    for of_type, use in _ONLY_IF_SIMPLE.items():
        yield from ((term, use) for term in signature.typed(of_type))
    for restriction, term in signature.links(OWL.onProperty):
        if any(signature.graph.objects(restriction, predicate) for predicate in CARDINALITIES):
            yield term, "have a cardinality"
        if signature.graph.objects(restriction, OWL.hasSelf):
            yield term, "be in a self restriction"
    disjoint = {term for link in signature.links(OWL.propertyDisjointWith) for term in link}
    for term in disjoint | signature.listed(OWL.members, OWL.AllDisjointProperties):
        yield term, "be disjoint from another property"


def _irregular_chains(signature: Signature) -> Iterator[Finding]:
    """A chain may hold its own head at one end, and otherwise nothing that follows from the head."""
    chains = [(head, signature.members(steps)) for head, steps in signature.links(OWL.propertyChainAxiom)]
    inner = [(head, _inner_steps(head, steps)) for head, steps in chains]
    leads_to = _hierarchy(signature)
    for head, steps in inner:
        for step in steps:
            leads_to[step].add(head)
    for head, steps in inner:
        for step in reachable([head], leads_to).keys() & steps:
            fault = f"follows from a chain through {compact(_named(signature, step))}, which follows from it in turn"
            yield _warning(_named(signature, head), fault, "Let the chain conclude a new property.")


def _inner_steps(head: str, steps: list[str]) -> list[str]:
    if steps == [head, head]:
        return []
    return steps[1:] if steps[:1] == [head] else steps[:-1] if steps[-1:] == [head] else steps


def _reserved_terms(signature: Signature) -> Iterator[Finding]:
    links = signature.links(*CLASS_LINKS, *PROPERTY_LINKS, OWL.inverseOf, RDFS.domain, RDFS.range)
    used = {term for link in links for term in link} | signature.listed(OWL.propertyChainAxiom)
    fillers = (OWL.onProperty, OWL.someValuesFrom, OWL.allValuesFrom, OWL.onClass, OWL.onDataRange, OWL.onDatatype)
    used.update(term for _, term in signature.links(*fillers))
    for term in filter(is_reserved, used - _USABLE_IN_AXIOMS - BUILT_IN_ANNOTATIONS):
        if term.startswith(XSD.base):
            yield _warning(term, "is no OWL 2 datatype, so exports give xsd:string", "Use a datatype of OWL 2.")
        else:
            yield _warning(term, "is reserved vocabulary, which axioms cannot use", "Use a term of your own.")


def _broken_restrictions(signature: Signature) -> Iterator[Finding]:
    graph = signature.graph
    for node in signature.typed(OWL.Restriction) | graph.pairs(OWL.onProperty).keys():
        on = list(graph.objects(node, OWL.onProperty))
        term = _named(signature, on[0]) if len(on) == 1 and isinstance(on[0], str) else OWL.Restriction
        constraints = [value for predicate in _CONSTRAINTS for value in graph.objects(node, predicate)]
        counts = [number_of(value) for predicate in CARDINALITIES for value in graph.objects(node, predicate)]
        if len(on) != 1 or len(constraints) != 1:
            fault = f"has a restriction with {len(on)} owl:onProperty and {len(constraints)} constraints"
            yield _warning(term, fault, "Give each restriction one property and one constraint.")
        elif any(count is None or count < 0 or count != count.to_integral_value() for count in counts):
            yield _warning(term, "has a cardinality that is not a whole number", "Write it as a number, 0 or more.")
        elif (node, RDF.type, OWL.Restriction) in graph and not is_blank(node):
            yield _warning(node, "is a restriction with an IRI", "Make it owl:equivalentClass to a blank restriction.")


def _hierarchy(signature: Signature) -> defaultdict[str, set[str]]:
    """From each property to those that it gives values to."""
    above: defaultdict[str, set[str]] = defaultdict(set)
    for term, parent in signature.links(RDFS.subPropertyOf):
        above[term].add(parent)
    for one, other in signature.links(OWL.equivalentProperty, OWL.inverseOf):
        above[one].add(other)
        above[other].add(one)
    return above


def _named(signature: Signature, term: str) -> str:
    """The property itself, or the one of which it is the anonymous inverse."""
    return (signature.graph.text(term, OWL.inverseOf) or term) if is_blank(term) else term
