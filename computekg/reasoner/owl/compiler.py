"""Compiles the axioms in a graph to rules and constraints, and lists those that it cannot."""

from collections.abc import Callable, Iterable, Sequence, Set
from itertools import combinations

from computekg.rdf.terms import INFRA, OWL, RDF, RDFS, local_name
from computekg.rdf.triples import Graph, Term, Triple, is_blank, ntriples
from computekg.reasoner.owl.axiom_statements import CLASS_TYPES, TOP_PROPERTIES, axiom_statements, sketch, unsupported
from computekg.reasoner.owl.expressions import (
    ANY_LITERAL,
    NOTHING,
    THING,
    AtLeast,
    AtMost,
    DataRange,
    Expression,
    HasSelf,
    Not,
    OneOf,
    Only,
    Or,
    Role,
    conjuncts,
    is_lasting,
    terms_in,
)
from computekg.reasoner.owl.parser import CONSTRUCTORS, ExpressionReader, UnsupportedAxiomError
from computekg.reasoner.owl.rules import (
    Axiom,
    ClassRule,
    Constraint,
    Exclusion,
    Expectation,
    Key,
    PathRule,
    Rules,
    Unhandled,
    ValueRule,
)
from computekg.reasoner.owl.signature import BUILT_IN_ANNOTATIONS, is_reserved
from computekg.reasoner.owl.wording import clause, every, link, namesakes, noun, role_name, term_name
from computekg.wording import listed


def compile_axioms(graph: Graph, expected: Set[Expectation]) -> Rules:
    """An existential among `expected` stays an expectation: it is not checked."""
    statements = sorted(axiom_statements(graph), key=lambda triple: (triple[1], triple[0], ntriples(triple[2])))
    rules = Rules(annotations=set(BUILT_IN_ANNOTATIONS))
    for subject, predicate, value in statements:
        if predicate == RDF.type and value == OWL.AnnotationProperty:
            rules.annotations.add(subject)
        elif predicate == RDF.type and value in CLASS_TYPES and not is_blank(subject) and not is_reserved(subject):
            rules.classes.add(subject)
    for statement in statements:
        try:
            _Statement(graph, statement, rules, expected).compile()
        except UnsupportedAxiomError as error:
            rules.unhandled.append(Unhandled(statement, sketch(graph, statement), str(error)))
    return rules


class _Statement:
    """One statement that may be an axiom."""

    def __init__(self, graph: Graph, statement: Triple, rules: Rules, expected: Set[Expectation]) -> None:
        self.graph = graph
        self.statement = statement
        self.subject, self.predicate, self.value = statement
        self.read = ExpressionReader(graph)
        self.rules = rules
        self.expected = expected

    def compile(self) -> None:
        if reason := unsupported(self.statement):
            raise UnsupportedAxiomError(reason)
        if self.predicate == RDF.type:
            self._typing()
        elif self.predicate in CONSTRUCTORS:
            if not is_blank(self.subject) and not self.read.is_datatype(self.subject):
                self._equivalent(self.subject, self.read.definition(self.subject))
        else:
            self._about_classes()
            # OWL gives no meaning to the domain, range or parents of an annotation.
            if self.rules.annotations.isdisjoint((self.subject, self.value)):
                self._about_properties()

    def _about_classes(self) -> None:
        subject, value, expression = self.subject, self.value, self.read.expression
        match self.predicate:
            case RDFS.subClassOf:
                self._subclass(expression(subject), expression(value))
            case OWL.equivalentClass if not self.read.is_datatype(subject):
                self._equivalent(expression(subject), expression(value))
            case OWL.disjointWith:
                self._disjoint([expression(subject), expression(value)])
            case OWL.disjointUnionOf:
                operands = tuple(map(expression, self.read.items(value)))
                self._equivalent(expression(subject), Or(operands))
                self._disjoint(operands)
            case OWL.hasKey:
                self._key(expression(subject), [self.read.role(item) for item in self.read.items(value)])
            case OWL.differentFrom:
                self._different([subject, value])

    def _about_properties(self) -> None:
        subject, value, role = self.subject, self.value, self.read.role
        match self.predicate:
            case RDFS.subPropertyOf if value not in TOP_PROPERTIES:
                self._path([role(subject)], role(value))
            case OWL.equivalentProperty:
                self._same_roles(role(subject), role(value))
            case OWL.inverseOf if not is_blank(subject):
                self._same_roles(role(subject), role(value).inverse())
            case OWL.propertyChainAxiom:
                self._path([role(step) for step in self.read.items(value)], role(subject))
            case OWL.propertyDisjointWith:
                self._exclusive([role(subject), role(value)])
            case RDFS.domain:
                own, domain = role(subject), self.read.expression(value)
                self._include(
                    AtLeast(own), domain, self._axiom(f"Whatever has {role_name(own)} {clause(domain)}", own, domain)
                )
            case RDFS.range:
                self._range(role(subject), self.read.expression(value))

    def _typing(self) -> None:
        subject, read = self.subject, self.read
        if characteristic := self._characteristics().get(self.value):
            if not (is_reserved(subject) and self.value in (OWL.ObjectProperty, OWL.DatatypeProperty)):
                characteristic(read.role(subject))
        elif self.value == OWL.AllDisjointClasses:
            self._disjoint([read.expression(member) for member in self._members()])
        elif self.value == OWL.AllDisjointProperties:
            self._exclusive([read.role(member) for member in self._members()])
        elif self.value == OWL.AllDifferent:
            self._different(self._members())
        elif self.value == OWL.NegativePropertyAssertion:
            target = OWL.targetValue if self.graph.objects(subject, OWL.targetValue) else OWL.targetIndividual
            denied = AtMost(read.role(read.one(subject, OWL.assertionProperty)), 0, OneOf((read.one(subject, target),)))
            self._subclass(OneOf((read.one(subject, OWL.sourceIndividual),)), denied)
        elif is_blank(self.value) or self.value == OWL.Nothing:
            self._subclass(OneOf((subject,)), read.expression(self.value))

    def _members(self) -> list[Term]:
        predicate = OWL.distinctMembers if self.graph.objects(self.subject, OWL.distinctMembers) else OWL.members
        return self.read.items(self.read.one(self.subject, predicate))

    def _characteristics(self) -> dict[Term, Callable[[Role], None]]:
        return {
            OWL.ObjectProperty: lambda role: self._declared(role, THING),
            OWL.DatatypeProperty: lambda role: self._declared(role, ANY_LITERAL),
            OWL.FunctionalProperty: lambda role: self._functional(role, "Nothing has more than one {}"),
            OWL.InverseFunctionalProperty: lambda role: self._functional(
                role.inverse(), "No two things share a value of {}"
            ),
            OWL.TransitiveProperty: lambda role: self._path([role, role], role, f"{role_name(role)} is transitive: if"),
            OWL.SymmetricProperty: lambda role: self._path(
                [role], role.inverse(), f"{role_name(role)} is symmetric: if"
            ),
            OWL.AsymmetricProperty: self._asymmetric,
            OWL.IrreflexiveProperty: self._irreflexive,
        }

    def _axiom(self, words: str, *about: Expression | Role) -> Axiom:
        terms = [term for part in about for term in ([part.iri] if isinstance(part, Role) else terms_in(part))]
        axiom = Axiom(f"{words}{namesakes(terms)}.", frozenset(terms))
        self.rules.stated.append(axiom)
        return axiom

    def _subclass(self, narrow: Expression, broad: Expression) -> None:
        match narrow, broad:
            case INFRA.ComputeInfrastructure, AtLeast(Role(iri, False), 1, str(filler)) if (
                iri,
                filler,
            ) in self.expected:
                self.rules.expectations.append(Expectation(iri, filler))
            case _:
                self._include(narrow, broad, self._axiom(f"{every(narrow)} {clause(broad)}", narrow, broad))

    def _equivalent(self, one: Expression, other: Expression) -> None:
        axiom = self._axiom(f"Something {clause(one)} exactly when it {clause(other)}", one, other)
        self._include(one, other, axiom)
        self._include(other, one, axiom)

    def _disjoint(self, classes: Sequence[Expression]) -> None:
        for one, other in combinations(classes, 2):
            axiom = self._axiom(f"Nothing is both {noun(one)} and {noun(other)}", one, other)
            scope, excluded = (one, other) if is_lasting(one) else (other, one)
            self._include(scope, Not(excluded), axiom)

    def _key(self, scope: Expression, roles: Sequence[Role]) -> None:
        if not roles:
            raise UnsupportedAxiomError("its key is empty")
        if not is_lasting(scope) or isinstance(scope, DataRange):
            raise UnsupportedAxiomError(f"facts that may be incomplete cannot show that something {clause(scope)}")
        words = f"{every(scope)} is identified by its {listed(map(role_name, roles))}"
        self.rules.keys.append(Key(scope, tuple(roles), self._axiom(words, scope, *roles)))

    def _different(self, individuals: Iterable[Term]) -> None:
        """Distinct names are distinct things already, so only a repeated name says anything."""
        seen = set()
        for individual in individuals:
            if individual in seen:
                axiom = self._axiom(f"{term_name(individual)} is different from itself")
                self._include(OneOf((individual,)), NOTHING, axiom)
            seen.add(individual)

    def _include(self, narrow: Expression, broad: Expression, axiom: Axiom) -> None:
        """Named classes and stated values follow; all else is required."""
        if not is_lasting(narrow) or isinstance(narrow, DataRange):
            reason = f"facts that may be incomplete cannot show that something {clause(narrow)}"
            self.rules.unhandled.append(Unhandled(self.statement, f"{every(narrow)} {clause(broad)}", reason))
            return
        for part in conjuncts(broad):
            match part:
                case OWL.Thing | AtLeast(_, 0):
                    pass
                case str():
                    self.rules.class_rules.append(ClassRule(narrow, part, axiom))
                case AtLeast(role, 1, OneOf((value,))) if role.iri not in self.rules.annotations:
                    self.rules.value_rules.append(ValueRule(narrow, role, value, axiom))
                case Only(role, filler) if narrow == THING:
                    self._include_values(role, filler, axiom)
                case AtMost(role) if narrow == THING:
                    self.rules.constraints.append(Constraint(AtLeast(role), part, axiom))
                case _:
                    self.rules.constraints.append(Constraint(narrow, part, axiom))

    def _range(self, role: Role, filler: Expression) -> None:
        self._include_values(
            role, filler, self._axiom(f"Every value of {role_name(role)} {clause(filler)}", role, filler)
        )

    def _include_values(self, role: Role, filler: Expression, axiom: Axiom) -> None:
        for part in conjuncts(filler):
            if isinstance(part, str):
                self._include(AtLeast(role.inverse()), part, axiom)
                part = THING
            self.rules.constraints.append(Constraint(AtLeast(role), Only(role, part), axiom))

    def _declared(self, role: Role, filler: Expression) -> None:
        axiom = Axiom(f"Every value of {role_name(role)} {clause(filler)}.")
        self.rules.constraints.append(Constraint(AtLeast(role), Only(role, filler), axiom))

    def _functional(self, role: Role, words: str) -> None:
        self._include(THING, AtMost(role, 1), self._axiom(words.format(local_name(role.iri)), role))

    def _asymmetric(self, role: Role) -> None:
        name = local_name(role.iri)
        axiom = self._axiom(f"{name} is asymmetric: if x {name} y, then never y {name} x", role)
        self.rules.exclusions.append(Exclusion(role.iri, Role(role.iri, backwards=True), axiom))

    def _irreflexive(self, role: Role) -> None:
        name, forwards = local_name(role.iri), Role(role.iri)
        self._include(
            AtLeast(forwards), Not(HasSelf(forwards)), self._axiom(f"{name} is irreflexive: never x {name} x", role)
        )

    def _exclusive(self, roles: Sequence[Role]) -> None:
        for one, other in combinations(roles, 2):
            axiom = self._axiom(f"Never both {link('x', one, 'y')} and {link('x', other, 'y')}", one, other)
            self.rules.exclusions.append(Exclusion(one.iri, other.inverse() if one.backwards else other, axiom))

    def _same_roles(self, one: Role, other: Role) -> None:
        axiom = self._axiom(f"{link('x', one, 'y')} exactly when {link('x', other, 'y')}", one, other)
        self._add_path([one], other, axiom)
        self._add_path([other], one, axiom)

    def _path(self, path: Sequence[Role], conclusion: Role, opening: str = "If") -> None:
        if not path:
            raise UnsupportedAxiomError("its chain is empty")
        if conclusion.iri in self.rules.annotations:
            raise UnsupportedAxiomError(f"{role_name(conclusion)} is an annotation, which cannot be inferred")
        names = list("xyz"[: len(path) + 1]) if len(path) < 3 else [f"x{n}" for n in range(len(path) + 1)]
        links = listed(map(link, names, path, names[1:]))
        words = f"{opening} {links}, then {link(names[0], conclusion, names[-1])}"
        self._add_path(path, conclusion, self._axiom(words, *path, conclusion))

    def _add_path(self, path: Sequence[Role], conclusion: Role, axiom: Axiom) -> None:
        rule = PathRule(tuple(path), conclusion.iri, axiom)
        self.rules.path_rules.append(rule._replace(path=rule.path_for(conclusion)))
