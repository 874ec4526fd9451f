"""What stops, and what cannot be replaced, if suppliers, chips, components or countries are lost."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from computekg.analysis.answers.facilities import ranked
from computekg.analysis.estate_loss import OwnLoss, ServiceLoss, own_loss, service_loss
from computekg.analysis.index.arrays import Mask, ints
from computekg.analysis.index.exposure import SHARES, Exposure
from computekg.analysis.index.losses import losses
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.scenario import Scenario
from computekg.analysis.index.stock import stock_sources
from computekg.analysis.loss_figures import INCOMPLETE, Horizon, capacity_of, loss_coverage, weighed
from computekg.analysis.paging import sort_field
from computekg.analysis.parameters import AnyCase, Evidence, FacilityFilters, LastDay, Name, Names, entity_name
from computekg.analysis.replies import LATER, Coverage, Entity, Facility, Listing, Named, Step, Tally
from computekg.analysis.selection import Criteria, Selection, lost_nodes
from computekg.analysis.world_loss import WorldLoss, world_loss
from computekg.errors import ParameterError
from computekg.ontology.kinds import ESTATE_KINDS, FACILITY_KINDS
from computekg.rdf.terms import local_name
from computekg.rdf.walks import reachable
from computekg.reasoner.loss.links import by_subject, objects_of

Verdict = Literal["affected", "other_suppliers", "unknown"]
_MOST_KEPT_ITEMS = 1000


class ImpactParameters(FacilityFilters):
    kind: Annotated[Literal["cluster", "site", "hpc_system", "component", "service"], AnyCase] = Field(  # type: ignore[assignment]
        "cluster", description="What the figures and the items are of. The kinds overlap, so no answer mixes them."
    )
    id: Name = entity_name("What is lost", "tsmc")
    also: Names = Field((), max_length=1000, description="More that is lost at the same time", examples=[["samsung"]])
    since: LastDay | None = Field(
        None,
        description="Only the capacity added after this day, up to `as_of` or the present",
        examples=["2025-12-31"],
    )
    evidence: Evidence = "any"
    verdict: Annotated[Verdict, AnyCase] = Field("affected", description="Which facilities are the items")


class Affected(Tally):
    chips_exposed: int | None = Field(description="Their chips that the loss reaches at all; one may hold others too")
    model_labelled: int = Field(description="How many are affected only by way of a model-labelled link")


class Exposed(Facility):
    verdict: Verdict
    path: list[Step] = Field(description="The links that carry its gravest loss to a target; empty unless affected")
    outage_lost: Annotated[float, LATER] = Field(description="The share of it that stops, from 0 to 1")
    outage_at_risk: Annotated[float, LATER] = Field(description="The share that stops too if no alternative takes over")
    supply_lost: Annotated[float, LATER] = Field(description="The share that could not be built again")
    supply_at_risk: Annotated[float, LATER] = Field(
        description="The share that could be built again only if an alternative takes over"
    )


class Impact(Listing[Exposed]):
    target: Entity
    also: list[Entity] = Field(description="The other targets")
    outage: Horizon = Field(description="What stops now")
    supply: Horizon = Field(description="What could not be built again")
    world: WorldLoss | None = Field(description="`supply` over the world's stock; null unless that is loaded")
    own: OwnLoss | None = Field(
        description="The figures among your own facilities, where parts of an estate are lost and others count too"
    )
    services: ServiceLoss | None = Field(description="The services that stop; null if the graph has none")
    notes: list[str]
    roles: list[str] = Field(description="The supplier roles that the targets hold", examples=[["fabricatedBy"]])
    downstream: list[Named] = Field(description="For an input, its broader types and the steps that follow from it")
    evidence: str
    since: str | None
    verdict: Verdict
    affected: Affected = Field(description="The whole of each facility that has anything exposed: an upper bound")
    other_suppliers: Tally
    unknown: Tally
    coverage: Coverage = Field(description="Its other kinds are tallies of the affected")


def impact(index: Index, params: ImpactParameters) -> Impact:
    _check_days(params)
    targets = list(dict.fromkeys(node for name in (params.id, *params.also) for node in lost_nodes(index, name)))
    known, criteria = losses(index), Criteria(index, params)
    scenario = known.scenario(tuple(sorted(targets)), params.evidence)
    selection, capacity = capacity_of(index, criteria.select(), params.as_of, params.since)
    exposure = known.exposure(scenario, capacity)
    whole = known.exposure(scenario, known.capacity(params.kind)) if params.kind in known.own else None
    verdicts, tallies, outage, supply, chips, labelled = weighed(index, exposure, selection.counted.mask, whole)
    positions = _page(selection, whole or exposure, verdicts[params.verdict], params)
    first, *others = (Entity(**index.directory.identity(target)) for target in targets)
    world = world_loss(index, scenario, params.as_of)
    is_local = all(index.directory.kinds[target] in ESTATE_KINDS for target in targets)
    return Impact(
        **index.stamp(params.kind, sources=(*known.sources, *(stock_sources(index) if world else ()))),
        total=tallies[params.verdict].count,
        items=[_item(index, selection, whole or exposure, position, params) for position in positions],
        target=first,
        also=others,
        outage=outage,
        supply=supply,
        world=world,
        own=own_loss(index, targets, exposure, selection.counted.mask),
        services=service_loss(index, scenario),
        notes=[INCOMPLETE, *_notes(index, scenario), *([world.note] if world and not is_local else [])],
        roles=[local_name(role) for role in scenario.held_roles],
        downstream=[index.directory.named(n) for n in reachable(targets, _next_steps(index)) if n not in targets],
        evidence=params.evidence,
        since=params.since.isoformat() if params.since else None,
        verdict=params.verdict,
        affected=Affected(**vars(tallies["affected"]), chips_exposed=chips, model_labelled=labelled),
        other_suppliers=tallies["other_suppliers"],
        unknown=tallies["unknown"],
        coverage=loss_coverage(criteria, selection, _remark(params), scenario, params.since),
    )


def _check_days(params: ImpactParameters) -> None:
    if params.since and params.kind not in FACILITY_KINDS:
        raise ParameterError("since", f"it is for facilities, as a {params.kind} has no history")
    if params.since and params.as_of and params.since > params.as_of:
        raise ParameterError("since", f"it must not be later than as_of, {params.as_of}")


def _page(selection: Selection, exposure: Exposure, chosen: Mask, params: ImpactParameters) -> list[int]:
    """Facilities come largest first, and components and services worst hit first."""
    name, descending = sort_field(params.sort or "id", ("id", "name", *selection.state.columns, *SHARES))
    if name not in SHARES and (params.sort or params.kind in FACILITY_KINDS):
        return ranked(selection, chosen, params, "-h100_equivalents")
    positions = np.flatnonzero(chosen)
    shares = exposure.shares(positions)
    keys = -shares[::-1] if name not in SHARES else [shares[SHARES.index(name)] * (-1 if descending else 1)]
    page: list[int] = positions[np.lexsort(keys)][params.offset : params.offset + params.limit].tolist()
    return page


def _item(index: Index, selection: Selection, exposure: Exposure, position: int, params: ImpactParameters) -> Exposed:
    """The largest facilities head most answers, so their items are kept."""
    item: Exposed | None = exposure.items.get((params.as_of, position))
    if item is None:
        path = None
        if params.verdict == "affected":
            path = exposure.paths.of(losses(index).contents_in(exposure.capacity, position))
        item = Exposed(
            **vars(selection.table.facility(selection.state, position)),
            verdict=params.verdict,
            path=[index.links.step(link) for link in path or ()],
            **dict(zip(SHARES, exposure.shares(ints([position]))[:, 0].tolist(), strict=True)),
        )
        if len(exposure.items) < _MOST_KEPT_ITEMS:
            exposure.items[params.as_of, position] = item
    return item


def _remark(params: ImpactParameters) -> str:
    dated = "The chips are those of that day, but the links to their suppliers are today's." if params.as_of else ""
    return f"{dated} Only the capacity added after {params.since} is counted.".lstrip() if params.since else dated


@kept
def _next_steps(index: Index) -> dict[int, list[int]]:
    facts = losses(index).network.facts
    return objects_of(by_subject((*facts.next_steps, *facts.broader)))


class _Served:
    """By firm, the inputs through which its loss gives no figure."""

    def __init__(self, index: Index) -> None:
        network = losses(index).network
        self.needed = {edge.provider for edges in network.consumers.values() for edge in edges if edge.path}
        self.without_share: dict[int, list[int]] = {}
        self.not_needed: dict[int, list[int]] = {}
        for node, market in sorted(network.facts.markets.items()):
            sole = {link.object for needs in network.facts.needs.values() for link in needs.get(node, ())}
            for firm in {link.object for link in market.unshared} - sole:
                self.without_share.setdefault(firm, []).append(node)
            for firm in {one.link.object for one in market.firms} | sole if node not in self.needed else ():
                self.not_needed.setdefault(firm, []).append(node)


_served = kept(_Served)


def _why_harmless(index: Index, target: int) -> str | None:
    """Without this, a missing link would read as proof that the target can go."""
    network, kind, name = losses(index).network, index.directory.kinds[target], index.directory.names[target]
    facts = network.facts
    holds_any = kind in FACILITY_KINDS or target in facts.models or target in facts.stocks or target in facts.draws
    if holds_any and target not in facts.removed:
        return None
    if target in network.consumers or _served(index).without_share.get(target):
        return None
    if target in network.as_target and len(network.consumers[network.as_target[target]]) > 1:
        return None
    if status := facts.statuses.get(target):
        return f"{name} is {status}, so nothing counts on it."
    return f"Nothing is stated to need {name}." + (
        " A facility does not need its owner or its users." if kind == "organization" else ""
    )


def _notes(index: Index, scenario: Scenario) -> Iterator[str]:
    served, names = _served(index), index.directory.names

    def listed(nodes: Iterable[int]) -> str:
        return "; ".join(sorted({names[node] for node in nodes}))

    for target in scenario.targets:
        if reason := _why_harmless(index, target):
            yield reason
        if inputs := served.without_share.get(target):
            yield f"No market share of {names[target]} is known for these, so they add no figure: {listed(inputs)}."
        if inputs := served.not_needed.get(target):
            yield f"{names[target]} also provides these, which nothing is stated to need: {listed(inputs)}."
    firms = scenario.standing_for.difference(scenario.targets)
    if inputs := [node for firm in firms for node in served.without_share.get(firm, ()) if node in served.needed]:
        yield f"Firms based there provide these with no known market share of their own: {listed(inputs)}."
