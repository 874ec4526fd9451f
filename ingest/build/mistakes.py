"""Links in an estate that are consistent, and so load, but are hardly what their author meant."""

from collections.abc import Iterator

from computekg.ingest.build.parts import Parts
from computekg.ontology.kinds import ABSENT_STATUSES, COMPONENT_TYPES, ESTATE_KINDS
from computekg.rdf.terms import CKG, INFRA
from computekg.reasoner.check.findings import Finding, Severity

_WORDS = {**COMPONENT_TYPES, "service": CKG.Service}
_POWER = ("pdu", "ups", "feed", "generator")
_ROOMS = ("hall", "row", "rack")
_CANNOT_SERVE = {
    CKG.poweredBy: ("powered by", ("node", "switch", "cdu", "service")),
    CKG.cooledBy: ("cooled by", (*_POWER, "node", "switch", "service")),
    CKG.connectedTo: ("connected to", (*_POWER, "cdu")),
}
_OUTERMOST_FIRST = (*_ROOMS, "node")
_DIRECTION = "A link leads from what needs something to what provides it. Check its direction and its relation."


def mistakes(parts: Parts) -> Iterator[Finding]:
    """Judged before inference, which would make the node that a service runs on an accelerator."""
    provenance = parts.provenance
    name = provenance.name

    def word(node: str) -> str:
        return next((word for word, of_class in _WORDS.items() if parts.is_a(node, of_class)), "")

    def warning(subject: str, predicate: str, value: str, message: str, fix: str) -> Finding:
        origin = provenance.origin((subject, predicate, value))
        return provenance.finding(Severity.WARNING, subject, message, origin=origin, predicate=predicate, fix=fix)

    for subject, value in parts.links(CKG.runsOn):
        if (entity := provenance.entities.get(value)) and entity.kind in ESTATE_KINDS and entity.is_users_own:
            message = f"{name(subject)} runs on {name(value)}, which makes that {entity.kind} a model of accelerator."
            yield warning(subject, CKG.runsOn, value, message, "ckg:runsOn names a chip. Use infra:dependsOn.")
    for predicate, (verb, unfit) in _CANNOT_SERVE.items():
        links = list(parts.links(predicate))
        words = {provider: word(provider) for provider in {provider for _, provider in links}}
        for subject, value in links:
            if subject == value or words[value] in unfit:
                what = "itself" if subject == value else f"{name(value)}, which is a {words[value]}"
                yield warning(subject, predicate, value, f"{name(subject)} is {verb} {what}.", _DIRECTION)
    levels = {whole: word(whole) for whole in parts.containers}
    for whole, part in parts.links(INFRA.hasPart):
        outer = levels.get(whole, "")
        for larger in _OUTERMOST_FIRST[: _OUTERMOST_FIRST.index(outer)] if outer in _OUTERMOST_FIRST else ():
            if parts.is_a(part, _WORDS[larger]):
                message = f"The {larger} {name(part)} is part of the {outer} {name(whole)}."
                yield warning(whole, INFRA.hasPart, part, message, "part_of names the larger thing.")
    for subject, group in parts.links(CKG.hasRedundancyGroup):
        if parts.graph.value(group, CKG.groupRole) == CKG.hostedAt and parts.kind(subject) != "service":
            message = f"{name(subject)} is lost with any of its hosts. Only a service's hosts stand in for one another."
            yield provenance.finding(Severity.WARNING, subject, message, fix="Place each of its parts at its own host.")
    yield from _misplaced(parts)


def _misplaced(parts: Parts) -> Iterator[Finding]:
    """Parts that a loss does not reach, though their rows suggest that it would."""
    provenance, name = parts.provenance, parts.provenance.name
    left: dict[str, list[str]] = {}
    for part, whole in parts.placed:
        if parts.status(whole) in ABSENT_STATUSES and parts.kind(whole) == "component" and parts.is_installed(part):
            left.setdefault(whole, []).append(name(part))
        is_service_in_cluster = parts.kind(part) == "service" and parts.kind(whole) == "cluster"
        if is_service_in_cluster and whole in parts.containers and not parts.graph.objects(part, INFRA.dependsOn):
            message = f"{name(part)} is only placed in {name(whole)}, so losing that cluster's nodes does not stop it."
            yield provenance.finding(Severity.WARNING, part, message, fix="Name the cluster in depends_on.")
    for whole, inside in left.items():
        others = f" and {len(inside) - 1:,} more" if len(inside) > 1 else ""
        message = (
            f"{name(whole)} is {parts.status(whole)}, but still holds {inside[0]}{others}. "
            "No sum and no loss passes through it."
        )
        yield provenance.finding(
            Severity.WARNING, whole, message, fix="Correct its status, or move or retire its parts."
        )
