"""Which statements of a graph are axioms, and which of those the reasoner leaves alone."""

from collections.abc import Iterator

from computekg.rdf.terms import OWL, RDF, RDFS, SH
from computekg.rdf.triples import Graph, Term, Triple, is_blank
from computekg.reasoner.owl.parser import CONSTRUCTORS, EXPRESSION_PREDICATES, FACETS
from computekg.reasoner.owl.wording import term_name

CLASS_TYPES = (OWL.Class, RDFS.Class)
TOP_PROPERTIES = (OWL.topObjectProperty, OWL.topDataProperty)

_SWRL_RULE = "http://www.w3.org/2003/11/swrl#Imp"
_UNSUPPORTED = {
    OWL.sameAs: "distinct IRIs are distinct things here, unless an alias joins them",
    OWL.ReflexiveProperty: "reflexive properties are not supported",
    _SWRL_RULE: "SWRL rules are not supported",
    **dict.fromkeys((SH.TripleRule, SH.SPARQLRule), "inferences come from OWL axioms, not from SHACL rules"),
}
_AXIOM_PREDICATES = (
    *(RDFS.subClassOf, OWL.equivalentClass, OWL.disjointWith, OWL.disjointUnionOf, OWL.hasKey),
    *(RDFS.subPropertyOf, OWL.equivalentProperty, OWL.inverseOf, OWL.propertyChainAxiom, OWL.propertyDisjointWith),
    *(RDFS.domain, RDFS.range, OWL.sameAs, OWL.differentFrom, *CONSTRUCTORS),
)
AXIOM_TYPES = (
    *(*CLASS_TYPES, RDFS.Datatype, OWL.Nothing, OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty),
    *(OWL.FunctionalProperty, OWL.InverseFunctionalProperty, OWL.TransitiveProperty, OWL.SymmetricProperty),
    *(OWL.AsymmetricProperty, OWL.IrreflexiveProperty, OWL.ReflexiveProperty),
    *(OWL.AllDisjointClasses, OWL.AllDisjointProperties, OWL.AllDifferent, OWL.NegativePropertyAssertion),
    *(_SWRL_RULE, SH.TripleRule, SH.SPARQLRule),
)
SCHEMA_PREDICATES = tuple(
    dict.fromkeys(
        (
            *(*_AXIOM_PREDICATES, *EXPRESSION_PREDICATES, *FACETS, OWL.members, OWL.distinctMembers),
            *(OWL.sourceIndividual, OWL.assertionProperty, OWL.targetIndividual, OWL.targetValue),
        )
    )
)
_WITHOUT_LOGIC = (
    *(OWL.Thing, OWL.NamedIndividual, OWL.Ontology, OWL.Restriction, OWL.DataRange, OWL.Axiom, OWL.Annotation),
    *(OWL.DeprecatedClass, OWL.DeprecatedProperty, OWL.OntologyProperty, OWL.deprecated, OWL.imports),
    *(OWL.versionIRI, OWL.versionInfo, OWL.priorVersion, OWL.backwardCompatibleWith, OWL.incompatibleWith),
    *(OWL.annotatedSource, OWL.annotatedProperty, OWL.annotatedTarget),
    *(RDFS.label, RDFS.comment, RDFS.seeAlso, RDFS.isDefinedBy, RDFS.member, RDFS.Resource, RDFS.Container),
    RDFS.ContainerMembershipProperty,
)
_KNOWN = frozenset((*AXIOM_TYPES, *SCHEMA_PREDICATES, *_WITHOUT_LOGIC))
_SKETCH_DEPTH = 3


def axiom_statements(graph: Graph) -> Iterator[Triple]:
    """The statement at the root of each axiom and declaration, misspelt ones too."""
    for predicate in (*_AXIOM_PREDICATES, *filter(_is_unknown, graph.by_predicate)):
        for subject, values in graph.pairs(predicate).items():
            yield from ((subject, predicate, value) for value in values)
    typed = graph.pairs(RDF.type)
    used: set[Term] = set().union(*typed.values())
    wanted = {kind for kind in used if kind in AXIOM_TYPES or is_blank(kind) or _is_unknown(kind)}
    for subject, kinds in typed.items():
        if not wanted.isdisjoint(kinds):
            yield from ((subject, RDF.type, kind) for kind in kinds & wanted)


def unsupported(statement: Triple) -> str | None:
    """Why no statement of this form is handled, if that is so."""
    subject, predicate, value = statement
    keyword = str(value) if predicate == RDF.type else predicate
    if predicate == OWL.sameAs and subject == value:
        return None
    if _is_unknown(keyword):
        return f"{term_name(keyword)} is misspelt, or a part of OWL that is not supported"
    return _UNSUPPORTED.get(keyword)


def sketch(graph: Graph, statement: Triple) -> str:
    """The statement much as Turtle would show it, for an axiom that cannot be put in words."""

    def show(term: Term, depth: int) -> str:
        if not isinstance(term, str) or not is_blank(term):
            return "()" if term == RDF.nil else term_name(term)
        if depth == _SKETCH_DEPTH:
            return "…"
        if (first := graph.value(term, RDF.first)) is not None:
            return f"({show(first, depth + 1)}{'' if graph.value(term, RDF.rest) == RDF.nil else ' …'})"
        details = (
            f"{term_name(predicate)} {show(value, depth + 1)}"
            for predicate in SCHEMA_PREDICATES
            if predicate != statement[1] and (value := graph.value(term, predicate)) is not None
        )
        return f"[{'; '.join(details)}]"

    subject, predicate, value = statement
    return f"{show(subject, 0)} {'a' if predicate == RDF.type else term_name(predicate)} {show(value, 0)}"


def _is_unknown(term: Term) -> bool:
    return isinstance(term, str) and term.startswith((OWL.base, RDFS.base)) and term not in _KNOWN
