"""Traces what the checks see back to the statements of a source, and words it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from computekg.rdf.terms import RDF, local_name
from computekg.rdf.triples import Literal, Term, Triple
from computekg.reasoner.check.findings import Finding, Origin, Severity, StatementOrigins
from computekg.reasoner.infer.extent import Extent
from computekg.reasoner.owl.datatypes import identity
from computekg.reasoner.owl.expressions import AtLeast, Role
from computekg.reasoner.owl.wording import role_name, term_name
from computekg.wording import listed


class Testimony(NamedTuple):
    """A value or a class of some node, with the statement that gives it."""

    value: Term
    statement: Triple
    origin: Origin | None
    via: str | None = None
    """In words, the property by which it was stated, if that is another."""


class Check(NamedTuple):
    """What all findings of one check have in common."""

    role: Role | None
    axiom: str
    shape: str | None = None
    component: str | None = None


def place(origin: Origin | None) -> str:
    if origin is None:
        return "derived"
    return origin.source if origin.row is None else f"{origin.source}, row {origin.row}"


class Tracer:
    def __init__(self, extent: Extent, evidence: StatementOrigins) -> None:
        self.extent = extent
        self.evidence = evidence

    def of_value(self, node: Term, role: Role, value: Term) -> Testimony:
        for subrole in self.extent.axioms.subroles(role):
            for statement in self._statements(node, subrole, value):
                if origin := self.evidence.origin(statement):
                    return Testimony(value, statement, origin, None if subrole == role else f"as {role_name(subrole)}")
        subject, end = (value, node) if role.backwards else (node, value)
        return Testimony(value, (str(subject), role.iri, end), None)

    def of_class(self, node: str, cls: str) -> Testimony:
        """The stated type that makes the node a member, or else the statement whose domain or range does."""
        classes = self.extent.axioms.subclasses(cls)
        for stated in sorted(classes & self.extent.graph.objects(node, RDF.type)):
            if origin := self.evidence.origin(statement := (node, RDF.type, stated)):
                return Testimony(cls, statement, origin, None if stated == cls else f"as {local_name(stated)}")
        for condition, conclusion, _ in self.extent.axioms.rules.class_rules:
            if conclusion in classes and isinstance(condition, AtLeast) and condition.filler is None:
                role = condition.role
                if others := self.extent.pairs(role).get(node):
                    other = min(others, key=str)
                    name = local_name(role.iri)
                    via = f"being the {name} of" if role.backwards else f"having {name}"
                    return self.of_value(node, role, other)._replace(value=cls, via=f"by {via} {self.name(other)}")
        return Testimony(cls, (node, RDF.type, cls), None)

    def name(self, term: Term) -> str:
        return term_name(term) if isinstance(term, Literal) else self.evidence.name(term)

    def cite(self, testimony: Testimony) -> str:
        """`(my-sites, row 3)`"""
        return f"({testimony.via}; {place(testimony.origin)})" if testimony.via else f"({place(testimony.origin)})"

    def quote(self, testimonies: Iterable[Testimony]) -> str:
        """The values, each with where it is stated."""
        return listed(f"{self.name(testimony.value)} {self.cite(testimony)}" for testimony in testimonies)

    def finding(
        self,
        severity: Severity,
        check: Check,
        node: Term,
        message: str,
        fix: str,
        testimonies: Sequence[Testimony] = (),
    ) -> Finding:
        """A gap belongs to the entity's own row; any other finding, to the first row that shows it."""
        if isinstance(node, Literal):
            node = testimonies[0].statement[0]
        stated = next((testimony.origin for testimony in testimonies if testimony.origin), None)
        origin = (
            (self.evidence.home(node) or stated) if severity is Severity.GAP else stated or self.evidence.home(node)
        )
        return Finding(
            severity,
            message,
            entity=self.evidence.id(node),
            iri=node,
            name=self.evidence.name(node),
            property=local_name(check.role.iri) if check.role else None,
            property_iri=check.role.iri if check.role else None,
            values=tuple(self._plain(testimony.value) for testimony in testimonies),
            source=origin.source if origin else None,
            row=origin.row if origin else None,
            axiom=check.axiom,
            fix=fix,
            shape=check.shape,
            component=check.component,
            backwards=bool(check.role and check.role.backwards),
            term=testimonies[0].value if check.role and len(testimonies) == 1 else None,
        )

    def _plain(self, term: Term) -> str:
        return term.text if isinstance(term, Literal) else self.evidence.id(term) or self.evidence.name(term)

    def _statements(self, node: Term, role: Role, value: Term) -> list[Triple]:
        subject, end = (value, node) if role.backwards else (node, value)
        if isinstance(subject, Literal):
            return []
        stated = self.extent.graph.objects(subject, role.iri)
        if end in stated:
            return [(subject, role.iri, end)]
        if isinstance(end, str):
            return []
        return [(subject, role.iri, spelling) for spelling in stated if identity(spelling) == identity(end)]
