"""What is hit if a supplier, a chip, a utility, a tool or a country's suppliers are lost."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from computekg.analysis.answers.facilities import ranked
from computekg.analysis.coverage import coverage_of
from computekg.analysis.exposure import exposure_on, path_through_chips
from computekg.analysis.index.arrays import Floats, Mask, mask_of
from computekg.analysis.index.facility_table import FacilityTable, State
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.supply import Exposure
from computekg.analysis.parameters import AnyCase, Evidence, FacilityFilters, Name, entity_name
from computekg.analysis.replies import Coverage, Entity, Facility, Listing, Named, Step, Tally
from computekg.analysis.selection import Criteria, Selection
from computekg.rdf.terms import local_name

Verdict = Literal["affected", "other_suppliers", "unknown"]


class ImpactParameters(FacilityFilters):
    id: Name = entity_name("What is lost", "tsmc")
    evidence: Evidence = "any"
    verdict: Annotated[Verdict, AnyCase] = Field("affected", description="Which facilities are the items")


class Affected(Tally):
    chips_exposed: int | None = Field(description="Their chips that depend on the target; one may hold others too")
    model_labelled: int = Field(description="How many are affected only by way of a model-labelled link")


class Exposed(Facility):
    verdict: Verdict
    path: list[Step] = Field(description="A shortest path to the target; empty unless affected")


class Impact(Listing[Exposed]):
    target: Entity
    roles: list[str] = Field(description="The supplier roles that the target holds", examples=[["fabricatedBy"]])
    downstream: list[Named] = Field(description="For an input, the steps of chip-making that follow from it")
    evidence: str
    verdict: Verdict
    affected: Affected
    other_suppliers: Tally
    unknown: Tally
    coverage: Coverage = Field(description="Its other kinds are tallies of the affected")


def impact(index: Index, params: ImpactParameters) -> Impact:
    target, supply = index.node(params.id), index.supply(params.evidence)
    criteria = Criteria(index, params)
    selection, exposure = criteria.select(), exposure_on(index, supply, target, params.as_of)
    table, state, counted = selection.table, selection.state, selection.counted.mask
    affected, others = counted & exposure.affected[table.span], counted & exposure.other_suppliers[table.span]
    verdicts = {"affected": affected, "other_suppliers": others, "unknown": counted ^ (affected | others)}
    items = []
    for position in ranked(selection, verdicts[params.verdict], params, "-h100_equivalents"):
        steps = []
        if params.verdict == "affected":
            dated = map(index.links.step, path_through_chips(index, exposure, table, state, position))
            steps = list(dated) or _steps(index)(params.evidence, table.nodes[position], target)
        items.append(Exposed(**vars(table.facility(state, position)), verdict=params.verdict, path=steps))
    return Impact(
        **index.stamp(params.kind, sources=supply.sources),
        total=int(np.count_nonzero(verdicts[params.verdict])),
        items=items,
        target=Entity(**index.directory.identity(target)),
        roles=[local_name(role) for role in exposure.roles],
        downstream=[index.directory.named(node) for node in supply.downstream(target)],
        evidence=params.evidence,
        verdict=params.verdict,
        affected=_affected(
            selection, exposure, affected, exposure_on(index, index.supply("sourced"), target, params.as_of)
        ),
        other_suppliers=state.sums.tally(others),
        unknown=state.sums.tally(verdicts["unknown"]),
        coverage=coverage_of(criteria, selection, within=exposure.affected, remark=_remark(params)),
    )


@kept
def _steps(index: Index) -> Callable[[str, int, int], list[Step]]:
    """The largest facilities head most answers, so their paths are kept."""

    @lru_cache(maxsize=10_000)
    def steps(evidence: str, facility: int, target: int) -> list[Step]:
        supply = index.supply(evidence)
        return [index.links.step(link) for link in supply.reach.path(facility, supply.exposure(target).dependents)]

    return steps


def _remark(params: ImpactParameters) -> str:
    return "The chips are those of that day, but the links to their suppliers are today's." if params.as_of else ""


def _affected(selection: Selection, exposure: Exposure, affected: Mask, sourced: Exposure) -> Affected:
    members = affected.nonzero()[0]
    chips = _exposed_in_each(selection.table, selection.state, exposure).take(members)
    return Affected(
        **selection.state.sums.record(affected, members),
        chips_exposed=None if len(chips) and np.isnan(chips).all() else round(float(np.fmax(chips, 0).sum())),
        model_labelled=int(np.count_nonzero(affected & ~sourced.affected[selection.table.span])),
    )


def _exposed_in_each(table: FacilityTable, state: State, exposure: Exposure) -> Floats:
    """The chips of the exposed kinds; or all of them, where the whole depends on the target or no kind is spared."""
    if state.holdings not in exposure.chips:
        holdings, totals = state.holdings, state.columns["gpu_count"].values
        hit = np.isin(holdings.links.values, exposure.accelerators) & ~np.isnan(holdings.counts)
        positions = holdings.links.keys[hit]
        by_kind = np.bincount(positions, holdings.counts[hit], table.size)
        otherwise = np.where(exposure.every_chip[table.span], totals, np.nan)
        is_counted = mask_of(positions, table.size) & ~(exposure.as_whole[table.span] & ~np.isnan(totals))
        exposure.chips[state.holdings] = np.where(is_counted, by_kind, otherwise)
    return exposure.chips[state.holdings]
