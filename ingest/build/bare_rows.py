"""Rows of a user's table that are more likely headings or remarks than facilities."""

from collections.abc import Iterator

from computekg.ingest.build.provenance import Provenance
from computekg.rdf.terms import CKG, RDF, RDFS
from computekg.reasoner.check.findings import Finding, Origin, Severity
from computekg.store.record import Tier

_OF_EVERY_ROW = frozenset({RDF.type, RDFS.label, CKG.row, CKG.statedIn})


def bare_rows(provenance: Provenance) -> Iterator[Finding]:
    """Those with nothing but a name, which no other row or source refers to. A table of names alone is no such case."""
    for claims in provenance.claims:
        if claims.source.tier is not Tier.USER:
            continue
        graph = claims.graph
        rows = {node for node in graph.subjects(RDF.type, CKG.Cluster) if graph.objects(node, CKG.row)}
        facts = [pairs for predicate, pairs in graph.by_predicate.items() if predicate not in _OF_EVERY_ROW]
        bare = rows.difference(*(pairs.keys() for pairs in facts))
        if not bare or len(bare) == len(graph.pairs(CKG.statedIn)):
            continue
        bare = bare.difference(*(values for pairs in facts for values in pairs.values()))
        for node in sorted(bare):
            if len(provenance.sources_naming(node)) == 1:
                yield provenance.finding(
                    Severity.WARNING,
                    node,
                    f"{provenance.name(node)}: its row has nothing but a name, and nothing refers to it. "
                    "It counts as a cluster.",
                    origin=Origin(claims.source.name, claims.first_row(node)),
                    fix="If it is a heading or a remark, remove the row. If it is a facility, fill in another cell.",
                )
