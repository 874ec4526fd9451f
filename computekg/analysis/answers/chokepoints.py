"""Suppliers, inputs and components, ranked by what the loss of each alone would cost."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from computekg.analysis.alternatives import Alternative, Rivals
from computekg.analysis.answers.estate import type_of_member, types_named
from computekg.analysis.index.capacity import Capacity
from computekg.analysis.index.losses import losses
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.loss_figures import INCOMPLETE, Horizon, capacity_of, loss_coverage, weighed
from computekg.analysis.loss_ranking import Cost, Ranking
from computekg.analysis.paging import page_of, page_of_rows
from computekg.analysis.parameters import AnyCase, Evidence, FacilityFilters, Words, any_of
from computekg.analysis.replies import LATER, Coverage, Entity, Listing, Tally
from computekg.analysis.selection import Criteria, Selection, users_own
from computekg.collector import without_collection
from computekg.errors import ParameterError
from computekg.ontology.kinds import COMPONENT_TYPES
from computekg.rdf.terms import local_name

Measure = Literal["h100_equivalents", "power_mw", "it_power_mw", "gpu_count", "capital_cost_usd", "count"]
_KINDS = {
    "supplier": ("organization", "power_deal", "entity"),
    "input": ("input",),
    "technology": ("technology",),
    "component": ("component",),
    None: ("organization", "power_deal", "entity", "input", "technology"),
}
_MOST_KEPT = 8


class ChokepointParameters(FacilityFilters):
    kind: Annotated[Literal["cluster", "site", "hpc_system", "service"], AnyCase] = Field(  # type: ignore[assignment]
        "cluster", description="What the figures are of. The kinds overlap, so no answer mixes them."
    )
    type: Annotated[Literal["supplier", "input", "technology", "component"], AnyCase] | None = Field(
        None, description="Only these. `component` lists the single points of failure; the default is the other three."
    )
    evidence: Evidence = "any"
    measure: Annotated[Measure, AnyCase] | None = Field(
        None,
        description="What the shares are of; by default the first of h100_equivalents, power_mw and gpu_count "
        "that at least half of the facilities have (for components, of your own), or else count",
    )
    component_type: Words = any_of(f"With `type=component`, one of {', '.join(COMPONENT_TYPES)} or component", "pdu")


class Chokepoint(Entity):
    share: float | None = Field(
        description="The part of the total in facilities that it affects at all: an upper bound", examples=[0.85]
    )
    affected: Tally
    model_labelled: int = Field(description="How many are affected only by way of a model-labelled link")
    roles: list[str]
    market: str | None = Field(description="The input itself, or that of a firm's inputs in which its share is largest")
    market_leader: str | None
    market_share_percent: float | None = Field(description="The firm's own share, or for an input its leading firm's")
    alternatives: list[Alternative] = Field(
        description="The other firms in its main role or market, or an input's providers; the largest first"
    )
    lost_share: Annotated[float | None, LATER] = Field(description="The part of the total that is lost in `supply`")
    at_risk_share: Annotated[float | None, LATER] = Field(description="The part that is at risk in `supply`")
    several_providers: Annotated[bool, LATER] = Field(
        description="Whether several firms provide it, so that it takes the place of its leading firm's share"
    )
    outage: Annotated[Horizon, LATER] = Field(description="What stops now")
    supply: Annotated[Horizon, LATER] = Field(description="What could not be built again")


class Chokepoints(Listing[Chokepoint]):
    type: str | None
    measure: Measure
    sum: Tally = Field(description="All facilities that pass the filters")
    evidence: str
    notes: list[str]
    coverage: Coverage


class _Ranked(NamedTuple):
    costs: Sequence[tuple[int, Cost]]
    rivals: Rivals


def chokepoints(index: Index, params: ChokepointParameters) -> Chokepoints:
    criteria, known = Criteria(index, params), losses(index)
    selection, capacity = capacity_of(index, criteria.select(), params.as_of, None)
    whole = capacity.sums.tally(selection.counted.mask)
    # Components are in users' own facilities, which may lack the figure that the public ones have.
    judged = selection.counted.mask & users_own(index, params.kind) if params.type == "component" else None
    measure = params.measure or _best_known(whole if judged is None else capacity.sums.tally(judged))
    total = getattr(whole, measure)
    costs, rivals = _ranked(index, selection, capacity, params, measure)
    if types := types_named("component_type", params.component_type):
        if params.type != "component":
            raise ParameterError("component_type", "it narrows the single points of failure, so give type=component")
        costs = [pair for pair in costs if type_of_member(index, pair[0]) in types]

    def item(node: int, cost: Cost) -> Chokepoint:
        scenario = known.scenario((node,), params.evidence)
        figures = weighed(index, known.exposure(scenario, capacity), selection.counted.mask)
        part = getattr(figures.tallies["affected"], measure)
        is_known = part is not None and total
        return Chokepoint(
            **index.directory.identity(node),
            **rivals.standing(node)._asdict(),
            share=part / total if is_known else None,
            affected=figures.tallies["affected"],
            model_labelled=figures.model_labelled,
            roles=[local_name(role) for role in scenario.held_roles],
            lost_share=round(cost.lost / total, 6) if is_known else None,
            at_risk_share=round(cost.at_risk / total, 6) if is_known else None,
            several_providers=rivals.is_shared(node),
            outage=figures.outage,
            supply=figures.supply,
        )

    # An estate has as many single points of failure as nodes, so only a page is worked out in full where that can be.
    ids, names = index.directory.ids, index.directory.names
    at_hand = {
        "id": lambda pair: ids[pair[0]],
        "name": lambda pair: names[pair[0]],
        "lost_share": lambda pair: pair[1].lost,
        "at_risk_share": lambda pair: pair[1].at_risk,
    }
    if not params.sort or params.sort.strip().removeprefix("-") in at_hand:
        items = [item(*pair) for pair in page_of_rows(costs, params, at_hand)]
    else:
        page_of([], params, Chokepoint)  # This refuses an unknown field before the work is done.
        items = page_of([item(*pair) for pair in costs], params, Chokepoint)
    return Chokepoints(
        **index.stamp(params.kind, "input", sources=known.sources),
        total=len(costs),
        items=items,
        type=params.type,
        measure=measure,
        sum=whole,
        evidence=params.evidence,
        notes=[INCOMPLETE],
        coverage=loss_coverage(criteria, selection, "A facility whose suppliers are unknown adds to no share."),
    )


def _best_known(whole: Tally) -> Measure:
    measures: tuple[Measure, ...] = ("h100_equivalents", "power_mw", "gpu_count")
    return next((name for name in measures if 2 * getattr(whole.missing, name) <= whole.count), "count")


@kept
def _rankings(index: Index) -> dict[ChokepointParameters, _Ranked]:
    """Those of the latest questions, for their further pages."""
    return {}


def _ranked(
    index: Index, selection: Selection, capacity: Capacity, params: ChokepointParameters, measure: Measure
) -> _Ranked:
    kept_rankings = _rankings(index)
    key = params.model_copy(update={"limit": 0, "offset": 0, "sort": None, "component_type": ()})
    if ranked := kept_rankings.get(key):
        return ranked
    network, kinds = losses(index).network, index.directory.kinds
    with without_collection():
        ranking = Ranking(network, capacity, selection.counted.mask, measure, params.evidence == "sourced")
    rivals = Rivals(index, capacity, ranking)
    entities = (node for node in ranking.needed if node < index.directory.size and node not in network.facts.designs)
    cost_of = ranking.certain_cost if params.type == "component" else ranking.cost
    with without_collection():
        costs = [(node, cost) for node in entities if kinds[node] in _KINDS[params.type] and (cost := cost_of(node))]

    def place(pair: tuple[int, Cost]) -> tuple[bool, float, float, bool, int]:
        node, (lost, at_risk) = pair
        if not rivals.is_shared(node):
            return False, -lost, -at_risk, kinds[node] != "organization", node
        share = rivals.leading_share(node)
        return share is None, 0, -round((lost + at_risk) * (share or 1), 6), True, node

    if len(kept_rankings) >= _MOST_KEPT:
        kept_rankings.clear()
    ranked = kept_rankings[key] = _Ranked(sorted(costs, key=place), rivals)
    return ranked
