"""Links in a user's table whose property depends on what the other end turns out to be."""

from collections.abc import Collection, Mapping, Sequence

from computekg.ingest.identity.registry import Entity
from computekg.ingest.statements import is_own_name
from computekg.ontology.kinds import ESTATE_KINDS
from computekg.rdf.terms import CKG, INFRA, RDF, SUPPLIER_ROLES
from computekg.rdf.triples import Term, Triple

_TOWARDS_EQUIPMENT = {
    **dict.fromkeys((CKG.runsOn, CKG.trainedOn, CKG.suppliedBy, CKG.codesignedBy, *SUPPLIER_ROLES), INFRA.dependsOn),
    CKG.energyFrom: CKG.poweredBy,
}
_POWER = (CKG.energyFrom, CKG.poweredBy)
# A remark on a statement and a redundancy group each name a property and its other end.
_NAMED_ROLES = {RDF.object: RDF.predicate, CKG.member: CKG.groupRole}
_CHANGEABLE = frozenset({*_TOWARDS_EQUIPMENT, *_POWER, *_NAMED_ROLES.values()})


def with_fitting_roles(statements: Sequence[Triple], entity_of: Mapping[str, Entity]) -> list[Triple]:
    """To run on a node is to depend on it, and to be powered by a utility is to have energy from it."""
    kinds = {node: entity.kind for node, entity in entity_of.items() if is_own_name(node)}
    listed: dict[tuple[str, str], set[str]] = {}
    for s, p, o in statements:
        if (p in _NAMED_ROLES and o in kinds) or (p in _POWER and o in entity_of):
            listed.setdefault((s, _NAMED_ROLES.get(p, p)), set()).add(entity_of[str(o)].kind)

    def fitted(subject: str, predicate: str, value: Term) -> Triple:
        if isinstance(value, str) and value in kinds:
            return subject, _role(predicate, listed.get((subject, predicate)) or (kinds[value],)), value
        if isinstance(value, str) and (subject, predicate) in listed and predicate not in _POWER:
            return subject, predicate, _role(value, listed[subject, predicate])
        return subject, predicate, value

    return [fitted(*statement) if statement[1] in _CHANGEABLE else statement for statement in statements]


def _role(predicate: str, kinds: Collection[str]) -> str:
    """A utility and a generator in one list are alternatives, so they must stay in one role."""
    if any(kind in ESTATE_KINDS for kind in kinds):
        return _TOWARDS_EQUIPMENT.get(predicate, predicate)
    return CKG.energyFrom if predicate == CKG.poweredBy and "organization" in kinds else predicate
