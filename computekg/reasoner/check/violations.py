"""Puts each way of breaking a constraint into words."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from computekg.rdf.terms import local_name
from computekg.rdf.triples import Literal, Term, Triple, ntriples
from computekg.reasoner.check.conflicts import Conflicts
from computekg.reasoner.check.findings import Finding, Severity
from computekg.reasoner.check.shacl_shapes import component_of, shape_iri
from computekg.reasoner.check.tracing import Check, Testimony, Tracer, place
from computekg.reasoner.owl.datatypes import distinct, is_in
from computekg.reasoner.owl.expressions import (
    THING,
    AtLeast,
    AtMost,
    DataRange,
    Expression,
    HasSelf,
    Not,
    Only,
    Role,
    parts,
    role_of,
)
from computekg.reasoner.owl.rules import Constraint
from computekg.reasoner.owl.wording import clause, noun, role_name, term_name, with_article
from computekg.wording import listed


class Breach(NamedTuple):
    """A contradiction. Two of one kind in the same statements are one mistake."""

    finding: Finding
    kind: str
    testimonies: tuple[Testimony, ...]

    def mistake(self) -> tuple[str, frozenset[Triple] | Finding]:
        return self.kind, frozenset(testimony.statement for testimony in self.testimonies) or self.finding


WRONG_VALUE = "value"
WRONG_LINK = "link"


class Breaches:
    """The findings of one constraint."""

    def __init__(self, constraint: Constraint, tracer: Tracer) -> None:
        self._scope, self._requirement, axiom = constraint
        self._tracer = tracer
        self._extent = tracer.extent
        roles = {role for role in map(role_of, parts(self._requirement)) if role}
        self.role = role_of(self._requirement) or (roles.pop() if len(roles) == 1 else None)
        self._check = Check(self.role, axiom.words, shape_iri(constraint), component_of(constraint))
        self._property = role_name(self.role) if self.role else ""
        self._gap_fix = self._how_to_fill()
        self._conflicts = Conflicts(constraint, tracer.extent)

    def contradictions(self, node: Term) -> Iterator[Breach]:
        match self._requirement:
            case Only(role, filler) | AtLeast(role, 1, filler) if filler is not None:
                for value in distinct(self._extent.refuted(filler, self._extent.pairs(role)[node])):
                    yield self._wrong_value(node, self._tracer.of_value(node, role, value), filler)
            case AtMost(role, count, filler):
                yield self._too_many(node, role, count, filler)
            case Not(HasSelf(role)):
                loop = self._tracer.of_value(node, role, node)
                message = f"{self._tracer.name(node)} has itself as {self._property} {self._tracer.cite(loop)}."
                yield self._breach(WRONG_LINK, node, message, "Remove the link, or correct one of its ends.", [loop])
            case Not(str(excluded)) if isinstance(self._scope, str) and isinstance(node, str):
                yield self._in_both(node, self._scope, excluded)
            case _:
                found = self._all_values(node)
                message = f"{self._located(node)} breaks a rule{self._with(found)}. {self._check.axiom}"
                yield self._breach(self._check.axiom, node, message, "Correct the entity, or the axiom.", found)

    def gap(self, node: Term) -> Finding:
        found = self._all_values(node)
        who = self._located(node)
        match self._requirement:
            case AtLeast(_, 1, None) | AtLeast(_, 1, DataRange()) if not found:
                message = f"{who} has no {self._property}."
            case AtLeast(role, 1, filler):
                only = f", only {self._tracer.quote(found)}" if found else ""
                message = f"{who} {clause(AtMost(role, 0, filler))}{only}."
            case AtLeast(role, count, filler):
                values = f" It has {self._tracer.quote(found)}." if found else " It has none."
                message = f"{who} needs at least {count} {self._property}{self._that(filler)}.{values}"
            case Only(_, filler):
                unfit = self._extent.failing(filler, {testimony.value for testimony in found})
                found = [testimony for testimony in found if testimony.value in unfit]
                values = self._tracer.quote(found)
                message = f"{who} has {self._property} {values}, which nothing shows to be {noun(filler)}."
            case _:
                message = f"Nothing shows that {who} {clause(self._requirement)}."
        fix = self._conflicts.fix_for(node) or self._gap_fix
        return self._tracer.finding(Severity.GAP, self._check, node, message, fix, found)

    def _how_to_fill(self) -> str:
        match self._requirement:
            case AtLeast(_, count, filler):
                wanted = f"a value of {self._property}" if count == 1 else f"{count} values of {self._property}"
                return f"State {wanted}{self._that(filler)} for this entity, in its file or in one of your own."
            case Only(_, filler):
                return f"State that the value {clause(filler)}, or give another value of {self._property}."
        return f"Add the facts that show that this entity {clause(self._requirement)}."

    def _wrong_value(self, node: Term, stated: Testimony, filler: Expression) -> Breach:
        fault = f"not {noun(filler)}"
        value = stated.value
        if isinstance(value, Literal):
            if filler == THING or (isinstance(filler, DataRange) and not is_in(value, DataRange(filler.datatype))):
                fault = f"{with_article(local_name(value.datatype))}, {fault}"
        elif isinstance(filler, str):
            classes = self._extent.axioms.disjoint_from(filler)
            own = sorted(cls for cls in classes if value in self._extent.members.get(cls, ()))
            fault = f"{listed(map(noun, own))}, and so {fault}"
        message = f"{self._tracer.name(node)} has {self._property} {self._tracer.quote([stated])}, which is {fault}."
        fix = f"Give a value of {self._property} that {clause(filler)}, or leave it out if it is unknown."
        return self._breach(WRONG_VALUE, node, message, fix, [stated])

    def _too_many(self, node: Term, role: Role, count: int, filler: Expression | None) -> Breach:
        values = self._extent.pairs(role)[node]
        found = self._testimonies(node, role, values if filler is None else self._extent.meeting(filler, values))
        who, quoted = self._tracer.name(node), self._tracer.quote(found)
        allowed = "none is" if count == 0 else f"at most {count} {'is' if count == 1 else 'are'}"
        if role.backwards:
            message = f"{who} is the {local_name(role.iri)} of {quoted}, where {allowed} allowed{self._that(filler)}."
        else:
            number = "a value" if len(found) == 1 else f"{len(found)} values"
            message = f"{who} has {number} of {self._property}{self._that(filler)}, where {allowed} allowed: {quoted}."
        fix = f"Keep at most {count} of these statements." if count else "Remove these statements."
        return self._breach("count", node, message, fix, found)

    def _in_both(self, node: str, *classes: str) -> Breach:
        found = [self._tracer.of_class(node, cls) for cls in classes]
        both = listed(f"{noun(str(testimony.value))} {self._tracer.cite(testimony)}" for testimony in found)
        message = f"{self._tracer.name(node)} is both {both}, and nothing can be both."
        fix = "Remove one of these statements; if two things are meant, give them different names."
        breach = self._breach("class", node, message, fix, found)
        return breach._replace(finding=replace(breach.finding, values=tuple(map(term_name, classes))))

    def _breach(self, kind: str, node: Term, message: str, fix: str, found: list[Testimony]) -> Breach:
        fix = self._conflicts.fix_for(node) or fix
        finding = self._tracer.finding(Severity.CONTRADICTION, self._check, node, message, fix, found)
        return Breach(finding, kind, tuple(found))

    def _all_values(self, node: Term) -> list[Testimony]:
        values = self._extent.pairs(self.role).get(node) if self.role else None
        return self._testimonies(node, self.role, values) if self.role and values else []

    def _testimonies(self, node: Term, role: Role, values: Iterable[Term]) -> list[Testimony]:
        found = [self._tracer.of_value(node, role, value) for value in distinct(values)]
        return sorted(found, key=lambda one: (one.origin.row or 0 if one.origin else 0, ntriples(one.value)))

    def _located(self, node: Term) -> str:
        home = self._tracer.evidence.home(node) if isinstance(node, str) else None
        return f"{self._tracer.name(node)} ({place(home)})" if home else self._tracer.name(node)

    def _with(self, found: list[Testimony]) -> str:
        return f" with {self._property} {self._tracer.quote(found)}" if found else ""

    @staticmethod
    def _that(filler: Expression | None) -> str:
        return "" if filler is None else f" that {clause(filler)}"
