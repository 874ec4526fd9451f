"""Which estimates of the world's stock count, made to add up alike by vendor and by chip."""

from collections.abc import Iterator
from decimal import Decimal

from computekg.ingest.build.provenance import Provenance
from computekg.rdf.literals import literal, number_of
from computekg.rdf.terms import CKG, RDF
from computekg.rdf.triples import Graph, Term, Triple

_HOLDER = (CKG.observedOn, CKG.stockOwner, CKG.ownerGroup)
_AMOUNTS = (CKG.stockH100Equivalents, CKG.stockChips)
_RANGE = (CKG.stockLow, CKG.stockHigh)


def stock_in_use(graph: Graph, provenance: Provenance) -> Iterator[Triple]:
    """Every source's stock is the whole world's, so only the best one's counts, and only in complete quarters."""
    graph.by_predicate.pop(CKG.countsInStockOn, None)
    stated = next((claims.graph for claims in provenance.claims if claims.graph.pairs(CKG.hasStock)), Graph())
    incomplete = {stated.value(node, CKG.observedOn) for node in stated.subjects(CKG.isIncomplete, literal(True))}
    for vendor, estimates in stated.pairs(CKG.hasStock).items():
        holdings: dict[tuple[Term | None, ...], list[str]] = {}
        for node in sorted(map(str, estimates)):
            holdings.setdefault(tuple(stated.value(node, predicate) for predicate in _HOLDER), []).append(node)
        for (day, *_), nodes in holdings.items():
            if day is not None and day not in incomplete:
                added = list(_counterpart(stated, vendor, nodes))
                yield from added
                yield from ((node, CKG.countsInStockOn, day) for node in {*nodes, *(added[0][:1] if added else ())})


def _counterpart(stated: Graph, vendor: str, nodes: list[str]) -> Iterator[Triple]:
    """What a total has beyond its chips is of no known model. Without a total, the chips' sum stands in for it."""
    totals = [node for node in nodes if CKG.VendorStock in stated.objects(node, RDF.type)]
    chips = [node for node in nodes if node not in totals]
    amounts: dict[str, Decimal] = {}
    for predicate in (*_AMOUNTS, *(() if totals and chips else _RANGE)):
        values = [[number_of(stated.value(node, predicate)) for node in group] for group in (totals, chips)]
        if None not in (*values[0], *values[1]):
            whole, listed = (sum(filter(None, group), Decimal(0)) for group in values)
            amounts[predicate] = max(whole - listed, Decimal(0)) if totals else listed
    if totals and not any(amounts.values()):
        return
    node = f"{totals[0]}-rest" if totals else f"{chips[0]}-sum"
    yield node, RDF.type, CKG.ChipStock if totals else CKG.VendorStock
    yield from ((node, RDF.type, CKG.StockEstimate), (vendor, CKG.hasStock, node))
    yield from ((node, predicate, value) for predicate in _HOLDER for value in stated.objects(nodes[0], predicate))
    yield from ((node, p, literal(int(n) if p == CKG.stockChips else float(n))) for p, n in amounts.items())
