"""A user's GPU count against the chips by type and the H100 equivalents, which may come from another source."""

from collections.abc import Iterator
from decimal import Decimal

from computekg.ingest.build.provenance import Provenance
from computekg.rdf.literals import number_of
from computekg.rdf.terms import CKG, INFRA
from computekg.rdf.triples import Graph, Term
from computekg.reasoner.check.findings import Finding, Origin, Severity
from computekg.store.record import Tier

_CHIPS = (INFRA.hasGPUCount, CKG.runsOn, CKG.hasChips)


def uneven_chip_sums(graph: Graph, provenance: Provenance) -> Iterator[Finding]:
    for claims in provenance.claims:
        if claims.source.tier is not Tier.USER:
            continue
        for facility, stated in claims.graph.pairs(INFRA.hasGPUCount).items():
            counts = [
                number_of(graph.value(str(chips), CKG.chipCount)) for chips in graph.objects(facility, CKG.hasChips)
            ]
            if not counts or None in counts or len(stated) > 1 or stated != graph.objects(facility, INFRA.hasGPUCount):
                continue
            total, listed = number_of(next(iter(stated))), sum(filter(None, counts))
            if total is not None and total != listed:
                yield provenance.finding(
                    Severity.WARNING,
                    facility,
                    f"{provenance.name(facility)}: its accelerators add up to {listed:,}, and its GPU count is "
                    f"{total:,}. Totals by accelerator use the former.",
                    origin=Origin(claims.source.name, claims.first_row(facility)),
                    fix="List its accelerators in one cell, as in '512 x H100; 64 x B200'.",
                )


def stale_equivalents(graph: Graph, provenance: Provenance) -> Iterator[Finding]:
    """H100 equivalents that a source worked out from chips which a user has since corrected."""
    authors = [(place, c) for place, c in enumerate(provenance.claims) if c.graph.pairs(CKG.h100Equivalents)]
    for place, claims in enumerate(provenance.claims):
        if claims.source.tier is not Tier.USER:
            continue
        stated = {facility for predicate in _CHIPS for facility in claims.graph.pairs(predicate)}
        stated |= {subject for subject, predicate, _ in claims.retracted if predicate in _CHIPS}
        for facility in stated & graph.pairs(CKG.h100Equivalents).keys():
            statement = facility, CKG.h100Equivalents, graph.value(facility, CKG.h100Equivalents) or ""
            if statement in claims.graph:
                continue
            rank, author = next(((n, other) for n, other in authors if statement in other.graph), (place, claims))
            if rank > place and _chips_differ(author.graph, graph, facility):
                yield provenance.finding(
                    Severity.WARNING,
                    facility,
                    f"{provenance.name(facility)}: {claims.source.name} corrects its chips, so its "
                    f"{number_of(statement[2]) or 0:,.0f} H100 equivalents from {author.source.name} no longer match.",
                    origin=Origin(claims.source.name, claims.first_row(facility)),
                    predicate=CKG.h100Equivalents,
                    fix="State h100_equivalents in the same row.",
                )


def _chips_differ(before: Graph, now: Graph, facility: str) -> bool:
    def by_family(graph: Graph) -> dict[Term | None, Decimal]:
        counts: dict[Term | None, Decimal] = {}
        for part in map(str, graph.objects(facility, CKG.hasChips)):
            model = str(graph.value(part, CKG.acceleratorModel))
            family = now.value(model, CKG.variantOf) or model
            counts[family] = counts.get(family, 0) + (number_of(graph.value(part, CKG.chipCount)) or Decimal(0))
        return counts

    count = before.objects(facility, INFRA.hasGPUCount)
    is_recounted = bool(count) and count != now.objects(facility, INFRA.hasGPUCount)
    return is_recounted or (bool(by_family(before)) and by_family(before) != by_family(now))
