"""The world's stock of accelerators at the end of each complete quarter."""

from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from computekg.analysis.index.read_index import Index, kept
from computekg.rdf.literals import date_of, float_of, text_of
from computekg.rdf.terms import CKG, RDF
from computekg.rdf.triples import Graph


class StockEstimate(NamedTuple):
    owner: int | str
    """An organisation, or the name of a group of owners."""
    vendor: int
    models: tuple[int, ...]
    """None if the model is unknown; several if the source does not tell them apart."""
    h100_equivalents: float
    chips: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Quarter:
    """Each of its two lists adds up to the whole stock."""

    day: date
    by_vendor: list[StockEstimate] = field(default_factory=list)
    by_chip: list[StockEstimate] = field(default_factory=list)


@kept
def quarters(index: Index) -> list[Quarter]:
    """In order of date."""
    rows = index.snapshot.select("SELECT ?s ?p ?o { ?s ckg:countsInStockOn ?day . ?s ?p ?o }")
    graph = Graph((text_of(s), text_of(p), o) for s, p, o in rows if o is not None)
    node_of, found = index.directory.node, dict[date, Quarter]()
    for vendor, term in sorted(index.directory.statements(CKG.hasStock), key=str):
        part = text_of(term)
        day, median = date_of(graph.value(part, CKG.countsInStockOn)), graph.value(part, CKG.stockH100Equivalents)
        if day is None or median is None:
            continue
        firm = graph.text(part, CKG.stockOwner)
        estimate = StockEstimate(
            node_of(firm) if firm else graph.text(part, CKG.ownerGroup) or "Other",
            vendor,
            tuple(sorted(node_of(text_of(model)) for model in graph.objects(part, CKG.stockModel))),
            float_of(median) or 0.0,
            *(float_of(graph.value(part, measure)) for measure in (CKG.stockChips, CKG.stockLow, CKG.stockHigh)),
        )
        quarter = found.setdefault(day, Quarter(day))
        (quarter.by_vendor if CKG.VendorStock in graph.objects(part, RDF.type) else quarter.by_chip).append(estimate)
    return [found[day] for day in sorted(found)]


def quarter_on(index: Index, day: date | None) -> Quarter | None:
    """The last complete quarter on or before the day."""
    known = quarters(index)
    passed = bisect_right(known, day or date.max, key=lambda quarter: quarter.day)
    return known[passed - 1] if passed else None


def vendors_lacking(index: Index, quarter: Quarter) -> list[int]:
    """Those that have an estimate in another quarter and none in this one."""
    ever = {estimate.vendor for other in quarters(index) for estimate in other.by_vendor}
    lacking = ever.difference(estimate.vendor for estimate in quarter.by_vendor)
    return sorted(lacking, key=index.directory.names.__getitem__)


@kept
def stock_sources(index: Index) -> list[str]:
    """The source whose estimates count, if there is one."""
    query = "SELECT DISTINCT ?g { ?s ckg:countsInStockOn ?day . GRAPH ?g { ?s ckg:row ?row } }"
    graphs = {text_of(graph) for (graph,) in index.snapshot.select(query)} if quarters(index) else set()
    return [source.name for source in index.sources.by_name.values() if source.iri in graphs]
