"""What the data centres' three tables tell together: the day of their edition, and each site's state on it."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from computekg.ingest.sources.references import repointed
from computekg.ingest.statements import Node, TableWriter, mention_of, row_iri
from computekg.rdf.literals import date_of, literal, number_of
from computekg.rdf.terms import CKG, INFRA, RDF, SKOS
from computekg.rdf.triples import Graph, Term, Triple
from computekg.store.record import EditionBasis, Record, Table

_PRESENT_OF = {
    CKG.observedPowerMW: INFRA.hasPowerCapacityMW,
    CKG.observedITPowerMW: CKG.itPowerMW,
    CKG.observedH100Equivalents: CKG.h100Equivalents,
    CKG.observedCapitalCostUSD: CKG.capitalCostUSD,
}
_POWERS = (CKG.observedPowerMW, CKG.observedITPowerMW)
_SIZES = (INFRA.hasPowerCapacityMW, CKG.itPowerMW)
# A few sites' current columns can lag their timelines, and a spreadsheet rounds to three digits.
_LEAST_AGREEMENT = 0.8
_TOLERANCE = 0.005


class Span(NamedTuple):
    first: date
    last: date


class Timelines:
    """Each site's observed values in order of date. A blank leaves the value before it standing."""

    def __init__(self, graph: Graph) -> None:
        self._series: dict[tuple[str, str], list[tuple[date, Term]]] = {}
        for site, observations in graph.pairs(CKG.hasObservation).items():
            for day, observation in _in_order(graph, observations):
                for measure in _PRESENT_OF:
                    if (value := graph.value(observation, measure)) is not None:
                        self._series.setdefault((site, measure), []).append((day, value))

    def has(self, site: str, measure: str) -> bool:
        return (site, measure) in self._series

    def value_on(self, site: str, measure: str, day: date) -> Term:
        """Before its first observation, a site has nothing."""
        series = self._series[site, measure]
        passed = bisect_right(series, day, key=lambda point: point[0])
        return series[passed - 1][1] if passed else literal(Decimal(0) if measure in _POWERS else 0.0)

    def first_powered(self, site: str) -> date | None:
        points = (point for measure in _POWERS for point in self._series.get((site, measure), ()))
        return min((day for day, value in points if number_of(value)), default=None)

    def days_matching(self, stated: Mapping[str, Mapping[str, Decimal]], latest: date) -> list[Span]:
        """The spans, up to `latest`, in which most of the `stated` values (by measure and site) are the timeline's."""
        changes: dict[date, int] = {}
        compared = agreeing = 0
        for (site, measure), series in self._series.items():
            if (now := stated.get(measure, {}).get(site)) is None:
                continue
            agreed = not now
            compared, agreeing = compared + 1, agreeing + agreed
            for day, value in series:
                agrees = math.isclose(number_of(value) or 0, now, rel_tol=_TOLERANCE)
                changes[day], agreed = changes.get(day, 0) + agrees - agreed, agrees
        days = sorted(day for day in changes if day <= latest)
        scores = {}
        for day, following in zip(days, [*days[1:], latest + timedelta(1)], strict=False):
            agreeing += changes[day]
            scores[Span(day, following - timedelta(1))] = agreeing
        best = max(scores.values(), default=0)
        return [span for span, score in scores.items() if score == best and best >= compared * _LEAST_AGREEMENT]


def dated_by_timeline(tables: dict[str, Table], today: date) -> dict[str, Table]:
    """Dates the tables by the latest past day on which the timeline agrees with the sites' current columns."""
    if "timeline" not in tables or "sites" not in tables:
        return {}
    sites, timeline = Graph(tables["sites"].statements), tables["timeline"]
    stated = {
        measure: {site: number_of(sites.value(site, present)) or Decimal(0) for site in sites.pairs(present)}
        for measure, present in _PRESENT_OF.items()
        if measure not in _POWERS
    }
    timelines = Timelines(Graph(repointed(timeline.statements, _by_handle(sites))))
    spans = timelines.days_matching(stated, today)
    if not spans:
        return {}

    def matches(table: Table) -> bool:
        return any(span.first <= table.edition <= span.last for span in spans)

    # A day already settled stays, so that a later ingest does not move it towards a later today.
    settled = [
        t.edition for t in (timeline, tables["sites"]) if t.edition_basis is not EditionBasis.TODAY and matches(t)
    ]
    day = min(settled, default=spans[-1].last)
    movable = (EditionBasis.TODAY, EditionBasis.TIMELINE)
    return {
        name: replace(table, edition=day, edition_basis=EditionBasis.TIMELINE)
        for name, table in tables.items()
        # A zip that was packed again later has timestamps that the data belie.
        if table.edition_basis in movable or (table.edition_basis is EditionBasis.ZIP and not matches(table))
    }


def with_present_values(tables: dict[str, Table], _: Record) -> dict[str, Table]:
    """Marks the projections, and gives each listed site its state on the day of the edition."""
    edition = _present_day(tables)
    sites = Graph(tables["sites"].statements if "sites" in tables else ())
    writers = {name: TableWriter(repointed(table.statements, _by_handle(sites))) for name, table in tables.items()}
    present: list[Triple] = []
    for name, derive in (("timeline", _present_measures), ("chips", _present_chips)):
        if writer := writers.get(name):
            graph, recorded = Graph(writer.statements), len(writer.statements)
            derive(graph, [writer.node(site) for site in sites.subjects(RDF.type, CKG.Site)], edition)
            present += writer.statements[recorded:]
            for observation in graph.pairs(CKG.observedOn):
                day = date_of(graph.value(observation, CKG.observedOn))
                writer.node(observation).add(CKG.isProjection, day is not None and day > edition)
    if "sites" in writers:
        counted = Graph(writers["chips"].statements if "chips" in writers else ()).pairs(CKG.hasChipObservation)
        writers["sites"] = _settled_sites(writers["sites"], Graph(present), set(counted))
    return {name: replace(tables[name], statements=writer.statements) for name, writer in writers.items()}


def _present_day(tables: dict[str, Table]) -> date:
    """The timeline's edition; failing that, the newest that is known."""
    known = {name: table.edition for name, table in tables.items() if table.edition_basis is not EditionBasis.TODAY}
    return known.get("timeline") or max(known.values() or [table.edition for table in tables.values()])


def _settled_sites(recorded: TableWriter, present: Graph, counted: set[str]) -> TableWriter:
    """The sites' own current columns give way to what the other tables say."""

    def gives_way(site: str, predicate: str) -> bool:
        if predicate in _SIZES:
            return bool(present.objects(site, INFRA.hasPowerCapacityMW))
        return site in counted if predicate == CKG.runsOn else bool(present.objects(site, predicate))

    # Confidence nodes are numbered by their place, so the new statements here must not have any.
    writer = TableWriter(statement for statement in recorded.statements if not gives_way(*statement[:2]))
    sites = Graph(writer.statements)
    for site in sites.subjects(RDF.type, CKG.Site):
        sizes = [number_of(graph.value(site, size)) for graph in (present, sites) for size in _SIZES]
        is_idle = not any(sizes) and any(size is not None for size in sizes)
        writer.node(site).add(CKG.status, "planned" if is_idle else "operational")
        writer.node(site).add(CKG.isCounted, True)
    return writer


def _present_measures(graph: Graph, sites: list[Node], edition: date) -> None:
    timelines = Timelines(graph)
    for site in sites:
        for measure, present in _PRESENT_OF.items():
            if timelines.has(site.iri, measure):
                site.state(present, timelines.value_on(site.iri, measure, edition))
        if timelines.has(site.iri, CKG.observedPowerMW):
            # Epoch works a site's power out from satellite images, permits and its cooling plant.
            site.add(CKG.powerIsEstimated, True)
        site.add(CKG.operationalSince, timelines.first_powered(site.iri))


def _present_chips(graph: Graph, sites: list[Node], edition: date) -> None:
    """A chip count is the latest row for its type, not the sum of the rows."""
    confidences = {
        graph.value(node, RDF.subject): graph.text(node, CKG.confidence) for node in graph.pairs(CKG.confidence)
    }
    for site in sites:
        latest = {
            mention.name: observation
            for day, observation in _in_order(graph, graph.objects(site.iri, CKG.hasChipObservation))
            if day <= edition and (mention := mention_of(str(graph.value(observation, CKG.acceleratorModel))))
        }
        counts = {chip: number_of(graph.value(observation, CKG.chipCount)) for chip, observation in latest.items()}
        for chip, number in counts.items():
            if number != 0:
                site.chips(chip, None if number is None else int(number), confidences.get(latest[chip]))
        if counts and None not in counts.values():
            site.add(INFRA.hasGPUCount, int(sum(filter(None, counts.values()))))


def _in_order(graph: Graph, observations: Iterable[Term]) -> list[tuple[date, str]]:
    dates = ((date_of(graph.value(str(node), CKG.observedOn)), str(node)) for node in observations)
    return sorted((day, node) for day, node in dates if day)


def _by_handle(sites: Graph) -> dict[str, str]:
    """Early editions gave each site a title, and the other tables call it by its handle."""
    handles = {row_iri("site", sites.text(site, SKOS.altLabel) or ""): site for site in sites.pairs(SKOS.altLabel)}
    return {handle: site for handle, site in handles.items() if not sites.objects(handle, RDF.type)}
