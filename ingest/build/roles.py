"""Links in a user's table whose property depends on what the other end turns out to be."""

from collections.abc import Iterator, Mapping, Sequence

from computekg.ingest.identity.registry import Entity
from computekg.ingest.statements import is_own_name
from computekg.ontology.kinds import ESTATE_KINDS
from computekg.rdf.terms import CKG, INFRA, RDF, SUPPLIER_ROLES
from computekg.rdf.triples import Triple

_TOWARDS_EQUIPMENT = {
    **dict.fromkeys((CKG.runsOn, CKG.trainedOn, CKG.suppliedBy, CKG.codesignedBy, *SUPPLIER_ROLES), INFRA.dependsOn),
    CKG.energyFrom: CKG.poweredBy,
}
# A remark on a statement and a redundancy group each name a property and its other end.
_NAMED_ROLES = {RDF.object: RDF.predicate, CKG.member: CKG.groupRole}


def with_fitting_roles(statements: Sequence[Triple], entity_of: Mapping[str, Entity]) -> Iterator[Triple]:
    """To run on a node is to depend on it, and to be powered by a utility is to have energy from it."""
    kinds = {node: entity.kind for node, entity in entity_of.items() if is_own_name(node)}
    ends = {(s, _NAMED_ROLES[p]): kinds[str(o)] for s, p, o in statements if p in _NAMED_ROLES and o in kinds}
    for subject, predicate, value in statements:
        if isinstance(value, str) and value in kinds:
            yield subject, _role(predicate, kinds[value]), value
        elif isinstance(value, str) and (subject, predicate) in ends:
            yield subject, predicate, _role(value, ends[subject, predicate])
        else:
            yield subject, predicate, value


def _role(predicate: str, kind: str) -> str:
    if kind in ESTATE_KINDS:
        return _TOWARDS_EQUIPMENT.get(predicate, predicate)
    return CKG.energyFrom if (predicate, kind) == (CKG.poweredBy, "organization") else predicate
