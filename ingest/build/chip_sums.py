"""A user's GPU count against the chips listed by type, which may come from another row or another source."""

from collections.abc import Iterator

from computekg.ingest.build.provenance import Provenance
from computekg.rdf.literals import number_of
from computekg.rdf.terms import CKG, INFRA
from computekg.rdf.triples import Graph
from computekg.reasoner.check.findings import Finding, Origin, Severity
from computekg.store.record import Tier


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
