"""Checks a graph against its axioms, taking it as complete and distinct IRIs as distinct things."""

from collections.abc import Iterable, Iterator, Set
from typing import TypeGuard

from computekg.limits import Limits
from computekg.rdf.terms import SH, XSD, local_name
from computekg.rdf.triples import Graph, Literal, Term, is_blank, ntriples
from computekg.reasoner.check.cycles import part_cycles, requirement_cycles
from computekg.reasoner.check.findings import Finding, Severity, StatementOrigins
from computekg.reasoner.check.keys import shared_keys
from computekg.reasoner.check.shacl_shapes import shape_iri
from computekg.reasoner.check.tracing import Check, Tracer, place
from computekg.reasoner.check.users_shapes import shape_findings
from computekg.reasoner.check.violations import WRONG_LINK, WRONG_VALUE, Breach, Breaches
from computekg.reasoner.infer.extent import Extent
from computekg.reasoner.infer.inference import infer
from computekg.reasoner.owl.axioms import Axioms
from computekg.reasoner.owl.datatypes import identity, value_of
from computekg.reasoner.owl.expressions import Role
from computekg.reasoner.owl.rules import Exclusion, Unhandled
from computekg.reasoner.owl.signature import is_reserved
from computekg.reasoner.owl.wording import link


def check(graph: Graph, axioms: Axioms, evidence: StatementOrigins, limits: Limits | None = None) -> list[Finding]:
    """The findings of a graph that already holds its inferences: contradictions, then gaps, then warnings."""
    checker = _Checker(graph, axioms, evidence)
    contradictions = checker.contradictions()
    return [
        *contradictions,
        *checker.gaps(contradictions),
        *shape_findings(checker.tracer, limits),
        *requirement_cycles(checker.tracer),
        *(_not_handled(axiom, evidence) for axiom in axioms.rules.unhandled),
    ]


def check_values(graph: Graph, axioms: Axioms, evidence: StatementOrigins) -> list[Finding]:
    """The contradictions that these statements show by themselves. The graph is left as it is."""
    completed = Graph(graph)
    infer(completed, axioms)
    return _Checker(completed, axioms, evidence).contradictions()


class _Checker:
    def __init__(self, graph: Graph, axioms: Axioms, evidence: StatementOrigins) -> None:
        self.axioms = axioms
        self.extent = Extent(graph, axioms)
        self.tracer = Tracer(self.extent, evidence)
        self._failures: list[tuple[Breaches, Set[Term], Set[Term]]] = []
        """For each constraint that fails: those that contradict it, and those that lack something."""
        for constraint in {rule[:2]: rule for rule in reversed(axioms.rules.constraints)}.values():
            scope = self.extent.instances(constraint.scope)
            if failing := scope and self.extent.failing(constraint.requirement, scope):
                refuted = self.extent.refuted(constraint.requirement, failing)
                self._failures.insert(0, (Breaches(constraint, self.tracer), refuted, failing - refuted))

    def contradictions(self) -> list[Finding]:
        found = list(self._ill_formed())
        for breaches, refuted, _ in self._failures:
            found.extend(breach for node in _in_order(refuted) for breach in breaches.contradictions(node))
        for exclusion in self.axioms.rules.exclusions:
            found.extend(self._excluded(exclusion))
        return [*_each_mistake_once(found), *shared_keys(self.tracer), *part_cycles(self.tracer)]

    def gaps(self, contradictions: Iterable[Finding]) -> Iterator[Finding]:
        """One for each entity and property, and none where a value is there but wrong."""
        reported: dict[Role, set[Term | None]] = {}
        for finding in contradictions:
            for iri in self.axioms.superproperties(finding.property_iri) if finding.property_iri else ():
                reported.setdefault(Role(iri), set()).add(finding.iri)
        for breaches, _, lacking in self._failures:
            known = reported.setdefault(breaches.role, set()) if breaches.role else set()
            yield from map(breaches.gap, _in_order(node for node in lacking - known if isinstance(node, str)))
            known |= lacking

    def _ill_formed(self) -> Iterator[Breach]:
        """Literals that are no value of their own datatype, whatever the property's range."""
        for iri in sorted(self.extent.graph.by_predicate.keys() - self.axioms.rules.annotations):
            if not is_reserved(iri) and (bad := set(filter(_is_ill_formed, self.extent.values(iri)))):
                pairs = self.extent.pairs(Role(iri))
                for node in _in_order(node for node, values in pairs.items() if not bad.isdisjoint(values)):
                    yield from (self._not_a_value(node, Role(iri), value) for value in sorted(bad & pairs[node]))

    def _not_a_value(self, node: Term, role: Role, value: Literal) -> Breach:
        stated = self.tracer.of_value(node, role, value)
        datatype = local_name(value.datatype)
        rule = Check(role, "Every literal is a finite value of its datatype.", component=SH.DatatypeConstraintComponent)
        message = (
            f"{self.tracer.name(node)} has {local_name(role.iri)} '{value.text}' {self.tracer.cite(stated)},"
            f" which is not a valid {datatype}."
        )
        fix = f"Write the value as a valid {datatype}, or leave it out if it is unknown."
        finding = self.tracer.finding(Severity.CONTRADICTION, rule, node, message, fix, [stated])
        return Breach(finding, WRONG_VALUE, (stated,))

    def _excluded(self, exclusion: Exclusion) -> Iterator[Breach]:
        role, other = Role(exclusion.property), exclusion.other
        rule = Check(role, exclusion.axiom.words, shape_iri(exclusion), SH.DisjointConstraintComponent)
        name, cite = self.tracer.name, self.tracer.cite
        for node, value in sorted(self._joined_by_both(role, other), key=str):
            one, two = self.tracer.of_value(node, role, value), self.tracer.of_value(node, other, value)
            message = f"{link(name(node), role, name(value))} {cite(one)}"
            if node == value and role.iri == other.iri:
                message += f", but {local_name(role.iri)} never joins a thing to itself."
            else:
                message += f" and {link(name(node), other, name(value))} {cite(two)}, but the two cannot both hold."
            fix = "Remove the link that is wrong."
            finding = self.tracer.finding(Severity.CONTRADICTION, rule, node, message, fix, [one])
            yield Breach(finding, WRONG_LINK, (one, two))

    def _joined_by_both(self, role: Role, other: Role) -> Iterator[tuple[Term, Term]]:
        pairs, others = self.extent.pairs(role), self.extent.pairs(Role(other.iri))
        if other.backwards:
            for node in pairs.keys() & self.extent.values(other.iri):
                yield from ((node, value) for value in pairs[node] if node in others.get(value, ()))
        else:
            for node in pairs.keys() & others.keys():
                taken = set(map(identity, others[node]))
                yield from ((node, value) for value in pairs[node] if identity(value) in taken)


def _each_mistake_once(breaches: list[Breach]) -> list[Finding]:
    """A wrong value is reported where it is stated, and not again on all that inherit it."""

    def is_stated(breach: Breach) -> bool:
        return any(testimony.origin for testimony in breach.testimonies)

    stated_wrongly = {breach.finding.term for breach in breaches if breach.kind == WRONG_VALUE and is_stated(breach)}
    first: dict[object, Finding] = {}
    for breach in breaches:
        if breach.kind != WRONG_VALUE or is_stated(breach) or breach.finding.term not in stated_wrongly:
            first.setdefault(breach.mistake(), breach.finding)
    return list(first.values())


def _not_handled(axiom: Unhandled, evidence: StatementOrigins) -> Finding:
    subject = axiom.statement[0]
    origin = evidence.origin(axiom.statement)
    where = f" ({place(origin)})" if origin else ""
    named = not is_blank(subject)
    return Finding(
        Severity.WARNING,
        f"The axiom '{axiom.words}'{where} is not applied: {axiom.reason}.",
        entity=evidence.id(subject) if named else None,
        iri=subject if named else None,
        name=evidence.name(subject) if named else None,
        source=origin.source if origin else None,
        row=origin.row if origin else None,
        axiom=axiom.words,
        fix="Mend or remove the axiom. If it is sound OWL 2 DL, `computekg check --reasoner hermit` tests it.",
    )


def _is_ill_formed(term: Term) -> TypeGuard[Literal]:
    return isinstance(term, Literal) and term.datatype != XSD.string and value_of(term) is None


def _in_order(nodes: Iterable[Term]) -> list[Term]:
    return sorted(nodes, key=ntriples)
