"""Warnings about names that matched nothing, matched too much, or nearly matched."""

from collections.abc import Iterator

from rapidfuzz import fuzz, process

from computekg.ingest.build.provenance import Provenance
from computekg.ingest.identity.identify import Identities
from computekg.ingest.identity.registry import Entity, Registry
from computekg.ontology.kinds import ANY_KIND, FACILITY_KINDS, KINDS
from computekg.rdf.names import match_key
from computekg.rdf.terms import ID
from computekg.reasoner.check.findings import Finding, Severity
from computekg.store.record import Tier

_NEAR = 70
_VERY_NEAR = 92
# A suggestion scans every name of its kind, so a file with very many unmatched names gets them for the first only.
_MOST_SUGGESTED = 1000
_FIX = "If it is another spelling, ingest an alias table with the columns alias and same_as."


def unmatched_names(identities: Identities, provenance: Provenance) -> Iterator[Finding]:
    entities = identities.registry.entities
    related = {*identities.families, *identities.families.values()}
    unmatched = [entity for entity in entities if _is_unmatched(entity, identities, provenance, related)]
    lost = set(unmatched)
    known = [entity for entity in entities if entity not in lost]
    names = _names_by_kind(known, {entity.kind for entity in unmatched})
    for entity in entities:
        if entity.rivals:
            rivals = [rival.id for rival in entity.rivals]
            cause = f"fits {len(rivals)} entities ({', '.join(rivals[:5])}), so it stands apart."
            placed = min((name for name in entity.rivals[0].names if "/" in name), key=len, default=None)
            fix = "Write the id instead, or ingest an alias table that gives it."
            yield _warning(entity, cause, provenance, f"Put its place first, as in {placed}." if placed else fix)
    for number, entity in enumerate(unmatched):
        if namesakes := _namesakes(entity, identities.registry):
            yield _namesake_warning(entity, namesakes, provenance)
            continue
        near = _near(entity, names, _NEAR) if number < _MOST_SUGGESTED else []
        cause = f"matches no known {entity.kind.replace('_', ' ')}, so it is a new one."
        cause += f" Near names: {'; '.join(near)}." if near else ""
        cause += " If it is several names, separate them with ';'." if "," in entity.name else ""
        yield _warning(entity, cause, provenance, _FIX)
    own = [entity for entity in known if entity.is_users_own][:_MOST_SUGGESTED]
    shared = _names_by_kind([entity for entity in known if not entity.is_users_own], {entity.kind for entity in own})
    for entity in own:
        if namesakes := _namesakes(entity, identities.registry):
            yield _namesake_warning(entity, namesakes, provenance)
        elif entity.kind != ANY_KIND and (near := _near(entity, shared, _VERY_NEAR)):
            yield _warning(entity, f"is new, but is spelled much like: {'; '.join(near)}.", provenance, _FIX)


def _is_unmatched(entity: Entity, identities: Identities, provenance: Provenance, related: set[Entity]) -> bool:
    """No source describes it, and that matters: it is a chip of unknown make, or only a user's file names it."""
    if entity.rows or entity.rivals or entity.kind == "country":
        return False
    if entity.kind == "accelerator":
        family = identities.families.get(entity, entity)
        described = family.rows or any(v.rows for v, of in identities.families.items() if of is family)
        return not (entity in related and described)
    if identities.registry.built_in.meaning(entity.kind, entity.name):
        return False
    return all(source.tier is Tier.USER for source in provenance.sources_naming(entity.iri))


def _namesakes(entity: Entity, registry: Registry) -> list[str]:
    """Others with just this name that the user may have meant: a facility of another kind, or any for a bare IRI."""
    if entity.kind in ("accelerator", "organization") and not entity.rows:
        # The relation made it one, as when a service runs on a node or has energy from a PDU.
        return [other.id for other in registry.matches("component", entity.name) if other.is_users_own]
    is_bare = not entity.iri.startswith(ID.base) and entity.kind == ANY_KIND
    kinds = KINDS if is_bare else FACILITY_KINDS if entity.kind in FACILITY_KINDS else ()
    found = (other for kind in kinds if kind != entity.kind for other in registry.matches(kind, entity.name))
    return [other.id for other in found if not other.is_users_own]


def _names_by_kind(entities: list[Entity], kinds: set[str]) -> dict[str, dict[str, str]]:
    """For each of these kinds, its entities' names with the keys by which they are compared."""
    return {
        kind: {entity.name: match_key(kind, entity.name) for entity in entities if kind in (entity.kind, ANY_KIND)}
        for kind in kinds
    }


def _near(entity: Entity, names: dict[str, dict[str, str]], cutoff: int) -> list[str]:
    keys = names.get(entity.kind, {})
    key = match_key(entity.kind, entity.name)
    return [name for _, _, name in process.extract(key, keys, scorer=fuzz.ratio, score_cutoff=cutoff, limit=3)]


def _namesake_warning(entity: Entity, namesakes: list[str], provenance: Provenance) -> Finding:
    cause = f"is a new {entity.kind.replace('_', ' ')}, and stands apart from its namesake {', '.join(namesakes[:3])}."
    fix = f"If you mean that one, give its kind in a table's kind column, or write id:{namesakes[0]} in RDF."
    if namesakes[0].startswith("component-") and not entity.rows:
        fix = "If you mean that one, link to it with depends_on or powered_by."
    return _warning(entity, cause, provenance, fix)


def _warning(entity: Entity, cause: str, provenance: Provenance, fix: str) -> Finding:
    return provenance.finding(Severity.WARNING, entity.iri, f"'{entity.name}' {cause}", fix=fix)
