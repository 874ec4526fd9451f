"""Suppliers and inputs, ranked by the capacity that depends on them."""

from typing import Annotated, Literal

from pydantic import Field

from computekg.analysis.coverage import coverage_of
from computekg.analysis.exposure import exposure_on
from computekg.analysis.index.arrays import Mask
from computekg.analysis.index.markets import Provider
from computekg.analysis.index.read_index import Index
from computekg.analysis.index.supply import Supply
from computekg.analysis.paging import page_of
from computekg.analysis.parameters import AnyCase, Evidence, FacilityFilters
from computekg.analysis.replies import Coverage, Entity, Listing, Tally
from computekg.analysis.selection import Criteria
from computekg.rdf.terms import CKG, local_name

Measure = Literal["h100_equivalents", "power_mw", "it_power_mw", "gpu_count", "capital_cost_usd", "count"]
_KINDS = ("organization", "input", "technology", "power_deal", "entity")


class ChokepointParameters(FacilityFilters):
    evidence: Evidence = "any"
    measure: Annotated[Measure, AnyCase] | None = Field(
        None,
        description="What the shares are of; by default the first of h100_equivalents, power_mw and gpu_count "
        "that at least half of the facilities have, or else count",
    )


class Alternative(Provider):
    as_: str = Field(alias="as", description="The role or the market in which it is one", examples=["fabricatedBy"])

    def __str__(self) -> str:
        return f"{super().__str__()} ({self.as_})"


class Chokepoint(Entity):
    share: float | None = Field(description="The affected part of the total, from 0 to 1", examples=[0.85])
    affected: Tally
    model_labelled: int = Field(description="How many are affected only by way of a model-labelled link")
    roles: list[str]
    market: str | None = Field(description="The input itself, or that of a firm's inputs in which its share is largest")
    market_leader: str | None
    market_share_percent: float | None = Field(description="The firm's own share, or for an input its leading firm's")
    alternatives: list[Alternative] = Field(description="Other firms in the same chip roles or markets")


class Chokepoints(Listing[Chokepoint]):
    measure: Measure
    sum: Tally = Field(description="All facilities that pass the filters")
    evidence: str
    coverage: Coverage


def chokepoints(index: Index, params: ChokepointParameters) -> Chokepoints:
    criteria = Criteria(index, params)
    selection, supply, sourced = criteria.select(), index.supply(params.evidence), index.supply("sourced")
    whole, span = selection.tally(), selection.table.span
    measure = params.measure or _best_known(whole)
    markets = _Markets(index, supply)
    items = []

    def reached_by(links: Supply, node: int) -> Mask:
        return exposure_on(index, links, node, params.as_of).affected if params.as_of else links.affected(node)

    for node in sorted(node for node in supply.reach.depended_on if index.directory.kinds[node] in _KINDS):
        affected = reached_by(supply, node)
        if (tally := selection.tally(affected)).count:
            labelled = (
                0
                if supply is sourced
                else (selection.counted.mask & (affected & ~reached_by(sourced, node))[span]).sum()
            )
            part, total = getattr(tally, measure), getattr(whole, measure)
            share = part / total if part is not None and total else None
            items.append(markets.chokepoint(node, share, tally, int(labelled)))
    items.sort(key=lambda item: (item.share is None, -(item.share or 0), -item.affected.count))
    return Chokepoints(
        **index.stamp(params.kind, "input", sources=supply.sources),
        total=len(items),
        items=page_of(items, params, Chokepoint),
        measure=measure,
        sum=whole,
        evidence=params.evidence,
        coverage=coverage_of(
            criteria, selection, remark="A share is a lower bound: a facility whose suppliers are unknown adds to none."
        ),
    )


def _best_known(whole: Tally) -> Measure:
    measures: tuple[Measure, ...] = ("h100_equivalents", "power_mw", "gpu_count")
    return next((name for name in measures if 2 * getattr(whole.missing, name) <= whole.count), "count")


class _Markets:
    """The markets that matter here: those for inputs that something depends on."""

    def __init__(self, index: Index, supply: Supply) -> None:
        self._directory = index.directory
        self._holders = supply.holders
        self._chip_makers = {
            role: sorted(set().union(*supply.suppliers(role).values()))
            for role in supply.holders
            if role != CKG.energyFrom  # One utility cannot stand in for another in a different place.
        }
        self._firms = {
            market: [provider for provider in providers if provider.kind != "country"]
            for market, providers in sorted(index.markets.items())
            if market in supply.reach.depended_on
        }

    def chokepoint(self, node: int, share: float | None, affected: Tally, model_labelled: int) -> Chokepoint:
        market, firm = self._market_of(node)
        firms = self._firms[market] if market is not None else []
        name = None if market is None else self._directory.names[market]
        rivals = [Alternative(**dict(other), as_=name) for other in firms if other is not firm and name]
        if len(firms) == 1:  # An input's only provider is no second source.
            rivals = []
        return Chokepoint(
            **self._directory.identity(node),
            share=share,
            affected=affected,
            model_labelled=model_labelled,
            roles=[local_name(role) for role, holders in self._holders.items() if node in holders],
            market=name,
            market_leader=firms[0].name if firms and firms[0].share_percent is not None else None,
            market_share_percent=firm.share_percent if firm else None,
            alternatives=[*self._in_same_roles(node), *rivals],
        )

    def _market_of(self, node: int) -> tuple[int | None, Provider | None]:
        if node in self._firms:
            return node, next((firm for firm in self._firms[node] if firm.share_percent is not None), None)
        own_id = self._directory.ids[node]
        places = [(market, firm) for market, firms in self._firms.items() for firm in firms if firm.id == own_id]
        if any(node in makers for makers in self._chip_makers.values()):
            # A foundry that also makes some photomasks is not a chokepoint for those.
            places = [place for place in places if place[1].share_percent is not None]
        return max(places, key=lambda place: place[1].share_percent or 0) if places else (None, None)

    def _in_same_roles(self, node: int) -> list[Alternative]:
        return [
            Alternative(**dict(self._directory.named(other)), share_percent=None, year=None, as_=local_name(role))
            for role, firms in self._chip_makers.items()
            if node in firms
            for other in firms
            if other != node
        ]
