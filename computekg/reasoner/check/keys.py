"""`owl:hasKey`: two members of a class never share a value of each of its key properties."""

from collections.abc import Iterator
from itertools import product

from computekg.rdf.triples import Term, is_blank, ntriples
from computekg.reasoner.check.findings import Finding, Severity
from computekg.reasoner.check.tracing import Check, Tracer
from computekg.reasoner.owl.datatypes import identity
from computekg.reasoner.owl.rules import Key
from computekg.reasoner.owl.wording import role_name
from computekg.wording import listed


def shared_keys(tracer: Tracer) -> Iterator[Finding]:
    for key in tracer.extent.axioms.rules.keys:
        first_with: dict[tuple[object, ...], str] = {}
        # OWL applies a key to named individuals only.
        members = (node for node in tracer.extent.instances(key.scope) if isinstance(node, str) and not is_blank(node))
        for node in sorted(members):
            held = (sorted(tracer.extent.pairs(role).get(node, ()), key=ntriples) for role in key.roles)
            shared = {first_with.setdefault(tuple(map(identity, values)), node): values for values in product(*held)}
            yield from (_clash(tracer, key, node, other, shared[other]) for other in shared if other != node)


def _clash(tracer: Tracer, key: Key, node: str, other: str, values: tuple[Term, ...]) -> Finding:
    own = [tracer.of_value(node, role, value) for role, value in zip(key.roles, values, strict=True)]
    theirs = tracer.of_value(other, key.roles[0], values[0])
    same = listed(f"{role_name(role)} {tracer.name(value)}" for role, value in zip(key.roles, values, strict=True))
    message = (
        f"{tracer.name(node)} {tracer.cite(own[0])} and {tracer.name(other)} {tracer.cite(theirs)}"
        f" have the same key: {same}."
    )
    fix = "Correct the value of one of them or, if they are one thing, join them with an alias."
    return tracer.finding(Severity.CONTRADICTION, Check(key.roles[0], key.axiom.words), node, message, fix, own)
