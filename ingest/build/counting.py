"""What counts in a total. The read index and the stored queries both read the result from the graph."""

from collections.abc import Iterator

from computekg.ingest.build.provenance import Provenance
from computekg.ingest.identity.registry import Entity
from computekg.ontology.kinds import BUILDOUT_KINDS, FACILITY_KINDS, UNBUILT_STATUSES
from computekg.rdf.literals import date_of, literal, number_of
from computekg.rdf.terms import CKG, INFRA
from computekg.rdf.triples import Graph, Literal, Triple
from computekg.rdf.walks import reachable
from computekg.store.record import Tier

_TRUE = literal(True)
_UNBUILT = (*UNBUILT_STATUSES, "cancelled")
_OVERRULES = ((CKG.status, CKG.isCurrent), (CKG.status, CKG.isCounted), (CKG.supersededBy, CKG.isCurrent))
_SIZES = (INFRA.hasPowerCapacityMW, CKG.itPowerMW, INFRA.hasGPUCount, CKG.h100Equivalents)


def standing(facilities: list[Entity], graph: Graph, provenance: Provenance) -> Iterator[Triple]:
    """Each facility's status, and whether it counts now or ever, where no source has the last word on that."""
    _drop_overruled(graph, provenance)
    surveyed = {facility.kind for facility in facilities if any(s.tier is Tier.PUBLIC for s in facility.rows)}
    for facility in facilities:
        yield from _currency(facility, graph)
        tiers = {source.tier for source in facility.rows}
        # The public data set may hold the same machine under another name.
        if facility.kind in surveyed and tiers and tiers <= {Tier.CATALOGUE, Tier.MODEL_LABELLED}:
            yield facility.iri, CKG.leftOutOfTotals, Literal("known only to the catalogue")


def _drop_overruled(graph: Graph, provenance: Provenance) -> None:
    """A user who changes a facility's status, or gives it a successor, overrules what another source counts."""
    users = [claims for claims in provenance.claims if claims.source.tier is Tier.USER]
    for changed, verdict in _OVERRULES:
        judges = {
            facility: claims for claims in reversed(provenance.claims) for facility in claims.graph.pairs(verdict)
        }
        for facility in {facility for claims in users for facility in judges.keys() & claims.graph.pairs(changed)}:
            judge, held = judges[facility], graph.objects(facility, changed)
            if judge.source.tier is not Tier.USER and judge.graph.objects(facility, changed) != held:
                graph.by_predicate[verdict].pop(facility, None)


def _currency(facility: Entity, graph: Graph) -> Iterator[Triple]:
    iri, is_cluster = facility.iri, facility.kind == "cluster"
    status = graph.text(iri, CKG.status)
    counted, current = graph.value(iri, CKG.isCounted), graph.value(iri, CKG.isCurrent)
    if status is None:
        is_unbuilt = facility.kind == "site" and number_of(graph.value(iri, INFRA.hasPowerCapacityMW)) == 0
        status = "planned" if is_unbuilt else "operational"
        yield iri, CKG.status, Literal(status)
    # A planned site is a building plot, and is current, unless its size is the one that it is to have.
    is_plot = status == "planned" and not is_cluster
    is_target = is_plot and not (counted or current) and any(number_of(graph.value(iri, size)) for size in _SIZES)
    is_superseded = bool(graph.objects(iri, CKG.supersededBy))
    if current is None:
        stands = status == "operational" or (is_plot and not is_target)
        current = literal(stands and not is_superseded and counted in (None, _TRUE))
        yield iri, CKG.isCurrent, current
    if counted is None:
        has_ended = status == "decommissioned" and bool(graph.objects(iri, CKG.decommissionedOn))
        has_served = has_ended or (status == "operational" and (is_superseded or current == _TRUE))
        yield iri, CKG.isCounted, literal(has_served if is_cluster else is_target or current == _TRUE)


def _counts_now(facility: str, graph: Graph) -> bool:
    return graph.value(facility, CKG.isCurrent) == _TRUE and not graph.objects(facility, CKG.leftOutOfTotals)


def counted_in_buildouts(entities: list[Entity], graph: Graph) -> Iterator[Triple]:
    """A buildout's sites that count, or if it has none, its clusters, or else its HPC systems."""
    graph.by_predicate.pop(CKG.countsFacility, None)
    members: dict[str, dict[str, list[str]]] = {}
    for entity in entities:
        for buildout in graph.objects(entity.iri, CKG.inBuildout):
            if entity.kind in FACILITY_KINDS and _counts_now(entity.iri, graph):
                members.setdefault(str(buildout), {}).setdefault(entity.kind, []).append(entity.iri)
    for buildout, by_kind in members.items():
        counted = next(by_kind[kind] for kind in BUILDOUT_KINDS if kind in by_kind)
        yield from ((buildout, CKG.countsFacility, facility) for facility in counted)


def places_in_totals(entities: list[Entity], graph: Graph) -> Iterator[Triple]:
    """Which total each facility is in, until when, and whose figures include it. It needs the inferred parts."""
    for predicate in (CKG.countsAs, CKG.countsUntil, CKG.includedIn):
        graph.by_predicate.pop(predicate, None)
    kinds = {entity.iri: entity.kind for entity in entities if entity.kind in FACILITY_KINDS}
    names = {kind: Literal(kind) for kind in FACILITY_KINDS}
    successors = {iri: [str(later) for later in own] for iri, own in graph.pairs(CKG.supersededBy).items()}
    for iri, kind in kinds.items():
        if _counts_now(iri, graph):
            yield iri, CKG.countsAs, names[kind]
        for part in map(str, graph.objects(iri, INFRA.hasPart)):
            if part != iri and kinds.get(part) == kind:
                yield part, CKG.includedIn, iri
        ends = [date_of(graph.value(iri, CKG.decommissionedOn))]
        for later in reachable([iri], successors) if iri in successors else ():
            if later != iri and kinds.get(later) == kind:
                yield iri, CKG.includedIn, later
                if graph.text(later, CKG.status) not in _UNBUILT or graph.value(later, CKG.isCounted) == _TRUE:
                    ends.append(date_of(graph.value(later, CKG.operationalSince)))
        if end := min(filter(None, ends), default=None):
            yield iri, CKG.countsUntil, literal(end)
