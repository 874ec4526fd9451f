"""The built-in checks. OWL 2 DL cannot forbid a cycle, so no axiom could ask for these."""

from collections.abc import Iterator, Mapping, Set

from computekg.rdf.terms import INFRA, SH, local_name
from computekg.rdf.triples import Term, ntriples
from computekg.rdf.walks import components, reachable, way_to
from computekg.reasoner.check.findings import Finding, Severity
from computekg.reasoner.check.shacl_shapes import NO_PART_CYCLE, shape_iri
from computekg.reasoner.check.tracing import Check, Testimony, Tracer
from computekg.reasoner.owl.expressions import Role
from computekg.wording import listed

Edges = Mapping[Term, Set[Term]]


def part_cycles(tracer: Tracer) -> Iterator[Finding]:
    role = Role(INFRA.hasPart)
    check = Check(role, NO_PART_CYCLE.axiom.words, shape_iri(NO_PART_CYCLE), SH.DisjointConstraintComponent)
    # The property is transitive, so whatever is on a cycle is its own part by now.
    edges = {whole: parts for whole, parts in tracer.extent.pairs(role).items() if whole in parts}
    for start, links in _cycles(edges, role, tracer):
        message = f"{tracer.name(start)} contains itself: {_in_words(start, links, role, tracer)}."
        fix = "Remove one of these links, or turn it round if the part and the whole were swapped."
        yield tracer.finding(Severity.CONTRADICTION, check, start, message, fix, links)


def requirement_cycles(tracer: Tracer) -> Iterator[Finding]:
    """Cycles of three or more. Shorter ones break the property's asymmetry, and are found as that."""
    role = Role(INFRA.requires)
    check = Check(role, "Nothing should require itself, however indirectly.")
    pairs = tracer.extent.pairs(role)
    edges = {
        node: {need for need in pairs[node] if need in pairs and node not in pairs[need]}
        for node in pairs.keys() & tracer.extent.values(role.iri)
    }
    for start, links in _cycles(edges, role, tracer):
        message = f"{tracer.name(start)} requires itself by a cycle: {_in_words(start, links, role, tracer)}."
        fix = "Check the direction of each link. If they do need one another, state dependsOn, which allows a cycle."
        yield tracer.finding(Severity.WARNING, check, start, message, fix, links)


def _cycles(edges: Edges, role: Role, tracer: Tracer) -> Iterator[tuple[Term, list[Testimony]]]:
    """One shortest cycle in each tangle, of stated links where those make one."""
    for component in components(edges):
        members = set(component)
        inner = {member: edges[member] & members for member in component}
        stated = {
            member: {end for end in ends if tracer.of_value(member, role, end).origin} for member, ends in inner.items()
        }
        if ring := _ring(stated) or _ring(inner):
            yield (
                ring[0],
                [tracer.of_value(node, role, end) for node, end in zip(ring, [*ring[1:], ring[0]], strict=True)],
            )


def _ring(edges: Edges) -> list[Term]:
    looped = (node for nodes in components(edges) for node in nodes if len(nodes) > 1 or node in edges[node])
    start = min(looped, key=ntriples, default=None)
    if start is None:
        return []
    before = reachable([start], {node: sorted(ends, key=ntriples) for node, ends in edges.items()})
    return way_to(next(node for node in before if start in edges[node]), before)


def _in_words(start: Term, links: list[Testimony], role: Role, tracer: Tracer) -> str:
    starts = [start, *(link.value for link in links)]
    return listed(
        f"{tracer.name(node)} {local_name(role.iri)} {tracer.quote([link])}"
        for node, link in zip(starts, links, strict=False)
    )
