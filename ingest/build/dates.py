"""Where a source's data ends, and the values that a blank in a timeline leaves standing."""

from collections.abc import Iterator
from datetime import date

from computekg.rdf.literals import PartialDate, date_of, precision_property, truth_of
from computekg.rdf.terms import CKG
from computekg.rdf.triples import Graph, Term, Triple

_MEASURES = (CKG.observedPowerMW, CKG.observedITPowerMW, CKG.observedH100Equivalents, CKG.observedCapitalCostUSD)


def carried_forward(graph: Graph) -> Iterator[Triple]:
    for observations in graph.pairs(CKG.hasObservation).values():
        standing: dict[str, Term] = {}
        for _, node in sorted((graph.text(str(node), CKG.observedOn) or "", str(node)) for node in observations):
            standing |= {measure: value for measure in _MEASURES if (value := graph.value(node, measure)) is not None}
            yield from ((node, measure, value) for measure, value in standing.items())


def data_through(stated: Graph, edition: date) -> date | None:
    """The newest date that is no plan and no projection. "2026" in a list of June 2026 reaches to June."""
    unfinished = {stated.value(node, CKG.observedOn) for node in stated.pairs(CKG.isIncomplete)}
    dates = {
        (value, stated.text(node, precision_property(predicate)) or "day")
        for predicate in (CKG.operationalSince, CKG.observedOn, CKG.releaseDate)
        for node, values in stated.pairs(predicate).items()
        if stated.text(node, CKG.status) != "planned" and not truth_of(stated.value(node, CKG.isProjection))
        for value in values - unfinished
    }
    past = (PartialDate(day, precision) for value, precision in dates if (day := date_of(value)) and day <= edition)
    return max((min(partial.last_day, edition) for partial in past), default=None)
