"""The axioms of the ontology and of users' own RDF, compiled, with the hierarchies that they make."""

from collections import defaultdict
from functools import cache, cached_property

from computekg.ontology.documents import ontology_triples
from computekg.rdf.terms import CKG, INFRA, OWL, RDFS, XSD
from computekg.rdf.triples import Graph, Literal
from computekg.rdf.walks import reachable
from computekg.reasoner.owl.axiom_statements import AXIOM_TYPES, SCHEMA_PREDICATES
from computekg.reasoner.owl.compiler import compile_axioms
from computekg.reasoner.owl.datatypes import INTEGER_BOUNDS
from computekg.reasoner.owl.expressions import ANY_LITERAL, AtLeast, AtMost, DataRange, Not, OneOf, Only, Role
from computekg.reasoner.owl.parser import CONSTRUCTORS
from computekg.reasoner.owl.rules import Axiom, Expectation, PathRule, Rules
from computekg.store.backend import Snapshot


class Axioms:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.expectations = sorted(set(rules.expectations))
        self.class_parents: dict[str, dict[str, Axiom]] = defaultdict(dict)
        self.role_parents: dict[Role, dict[Role, Axiom]] = defaultdict(dict)
        self._class_children: dict[str, list[str]] = defaultdict(list)
        self._role_children: dict[Role, list[Role]] = defaultdict(list)
        self._subroles: dict[Role, tuple[Role, ...]] = {}
        for condition, conclusion, axiom in rules.class_rules:
            if isinstance(condition, str):
                self.class_parents[condition][conclusion] = axiom
                self._class_children[conclusion].append(condition)
        for rule in rules.path_rules:
            if len(rule.path) == 1:
                for parent in (Role(rule.conclusion), Role(rule.conclusion, backwards=True)):
                    (child,) = rule.path_for(parent)
                    self.role_parents[child][parent] = rule.axiom
                    self._role_children[parent].append(child)

    def superclasses(self, cls: str) -> set[str]:
        """Reflexive and transitive, like the other walks here."""
        return set(reachable([cls], self.class_parents))

    def subclasses(self, cls: str) -> set[str]:
        return set(reachable([cls], self._class_children))

    def superproperties(self, iri: str) -> set[str]:
        return {role.iri for role in reachable([Role(iri)], self.role_parents) if not role.backwards}

    def subproperties(self, iri: str) -> set[str]:
        return {role.iri for role in self.subroles(Role(iri)) if not role.backwards}

    def subroles(self, role: Role) -> tuple[Role, ...]:
        """The roles that imply this one, inverses among them, nearest first."""
        if role not in self._subroles:
            self._subroles[role] = tuple(reachable([role], self._role_children))
        return self._subroles[role]

    @cached_property
    def own_chains(self) -> list[PathRule]:
        """Users' property chains: those other than transitivity and the two by which dependence passes to a whole."""
        built_in = [(INFRA.dependsOn, (Role(to), Role(INFRA.dependsOn))) for to in (INFRA.hasPart, CKG.countsFacility)]
        return [
            rule
            for rule in self.rules.path_rules
            if len(rule.path) > 1
            and rule.path != (Role(rule.conclusion),) * 2
            and (rule.conclusion, rule.path) not in built_in
        ]

    @cached_property
    def single_valued(self) -> set[Role]:
        return {
            role
            for scope, requirement, _ in self.rules.constraints
            if isinstance(scope, AtLeast) and scope == AtLeast(scope.role) and requirement == AtMost(scope.role, 1)
            for role in self.subroles(scope.role)
        }

    @cached_property
    def functional(self) -> set[str]:
        """The properties of which nothing has two values."""
        return {role.iri for role in self.single_valued if not role.backwards}

    def disjoint_from(self, cls: str) -> set[str]:
        """The classes that are declared to share no member with this one or with one above it."""
        return {other for above in self.superclasses(cls) for other in self._disjoint.get(above, ())}

    def datatype_of(self, iri: str) -> str | None:
        """The base datatype of the property's range; of several, a whole number's before any other."""
        found = [datatype for above in sorted(self.superproperties(iri)) for datatype in self._datatypes.get(above, ())]
        return min(found, key=lambda datatype: (datatype not in INTEGER_BOUNDS, datatype != XSD.decimal), default=None)

    @cached_property
    def _disjoint(self) -> dict[str, set[str]]:
        pairs: dict[str, set[str]] = defaultdict(set)
        for constraint in self.rules.constraints:
            match constraint.scope, constraint.requirement:
                case str(one), Not(str(other)):
                    pairs[one].add(other)
                    pairs[other].add(one)
        return pairs

    @cached_property
    def _datatypes(self) -> dict[str, list[str]]:
        datatypes: dict[str, list[str]] = defaultdict(list)
        for scope, requirement, _ in self.rules.constraints:
            if isinstance(requirement, Only) and scope == AtLeast(requirement.role):
                match requirement.filler:
                    case DataRange(datatype) if requirement.filler != ANY_LITERAL:
                        datatypes[requirement.role.iri].append(datatype)
                    case OneOf((Literal(_, datatype), *_)):
                        datatypes[requirement.role.iri].append(datatype)
        return datatypes


def read_axioms(graph: Graph) -> Axioms:
    """The graph holds the ontology and the asserted data, users' axioms among it."""
    return Axioms(compile_axioms(graph, _published_expectations()))


def axioms_of(snapshot: Snapshot) -> Axioms:
    """The axioms in a snapshot. They come in one query, since a blank node's label holds for one reply only."""
    # A snapshot's sameAs links are the trail of merged IRIs: many, and no axioms.
    patterns = [f"{{ ?s <{iri}> ?o BIND(<{iri}> AS ?p) }}" for iri in SCHEMA_PREDICATES if iri != OWL.sameAs]
    patterns += [f"{{ ?s a <{kind}> BIND(rdf:type AS ?p) BIND(<{kind}> AS ?o) }}" for kind in AXIOM_TYPES]
    patterns += [f"{{ ?o <{made}> ?x . ?s a ?o FILTER(isBlank(?o)) BIND(rdf:type AS ?p) }}" for made in CONSTRUCTORS]
    rows = snapshot.select(
        f"SELECT ?s ?p ?o {{ {{ {' UNION '.join(patterns)} }}"
        " FILTER NOT EXISTS { GRAPH graph:inferred { ?s ?p ?o } } }"
    )
    return read_axioms(Graph((str(s), str(p), o) for s, p, o in rows if o is not None))


@cache
def _published_expectations() -> frozenset[Expectation]:
    return _existentials(Graph(ontology_triples())) - _existentials(Graph(ontology_triples(expectations=False)))


def _existentials(graph: Graph) -> frozenset[Expectation]:
    restrictions = map(str, graph.objects(INFRA.ComputeInfrastructure, RDFS.subClassOf))
    pairs = ((graph.text(node, OWL.onProperty), graph.text(node, OWL.someValuesFrom)) for node in restrictions)
    return frozenset(Expectation(iri, filler) for iri, filler in pairs if iri and filler)
