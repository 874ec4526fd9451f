"""The figures of a loss that `impact` and `chokepoints` share."""

from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np
from pydantic import Field

from computekg.analysis.coverage import coverage_of
from computekg.analysis.index.arrays import Mask
from computekg.analysis.index.capacity import Capacity
from computekg.analysis.index.exposure import Exposure
from computekg.analysis.index.losses import losses
from computekg.analysis.index.read_index import Index
from computekg.analysis.index.scenario import Scenario
from computekg.analysis.replies import Coverage, Shape, Tally
from computekg.analysis.selection import UNDATED, Criteria, Selection
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.reasoner.loss.holders import MEASURES

INCOMPLETE = "Supplier lists are incomplete, so 'lost' means that no other supplier is known."


class Amounts(Shape):
    """A figure is null if none of the facilities concerned has it."""

    gpu_count: int | None = Field(examples=[4096])
    h100_equivalents: float | None
    power_mw: float | None
    it_power_mw: float | None


class Horizon(Shape):
    """The first three do not overlap."""

    lost: Amounts = Field(description="Gone even if every alternative takes over")
    at_risk: Amounts = Field(description="Gone too if none does")
    unknown: Amounts = Field(description="Not exposed, but its supplier is not known in a role that the loss touches")
    total: Amounts = Field(description="All that passes the filters")


class Weighed(NamedTuple):
    verdicts: dict[str, Mask]
    tallies: dict[str, Tally]
    outage: Horizon
    supply: Horizon
    chips_exposed: int | None
    model_labelled: int


def amounts_of(figures: list[float | None]) -> Amounts:
    """In the order of MEASURES."""
    count, equivalents, power, it_power = (None if figure is None else round(figure, 6) for figure in figures)
    return Amounts(
        gpu_count=None if count is None else round(count),
        h100_equivalents=equivalents,
        power_mw=power,
        it_power_mw=it_power,
    )


_NOTHING = amounts_of([0.0] * len(MEASURES))


def capacity_of(index: Index, selection: Selection, day: date | None, since: date | None) -> tuple[Selection, Capacity]:
    """The capacity that a loss is a share of, and the selection narrowed to the facilities that have any of it."""
    known, kind = losses(index), selection.table.kind
    capacity = known.own.get(kind) or known.capacity(kind, day, since)
    if since is None or capacity.added is None:
        return selection, capacity
    undated = index.histories[kind].on(since).undated
    lacking = selection.listed & (False if undated is None else undated)
    dropped = selection.dropped | ({UNDATED: int(np.count_nonzero(lacking))} if lacking.any() else {})
    listed = selection.listed & capacity.added & ~lacking
    return replace(selection, listed=listed, dropped=dropped), capacity


def weighed(index: Index, exposure: Exposure, counted: Mask, whole: Exposure | None = None) -> Weighed:
    """`whole` gives the verdicts, where `exposure` leaves out what components hold through their parts."""
    known, sums, judged = losses(index), exposure.capacity.sums, whole or exposure
    verdicts = {name: counted & mask for name, mask in exposure.verdicts.items()}
    tallies = {name: sums.tally(mask) for name, mask in verdicts.items()}
    total = amounts_of([_sum_of(list(tallies.values()), name) for name in MEASURES])
    figures = {
        name: amounts_of(figure.among(counted, tallies)) if figure else _NOTHING
        for name, figure in exposure.figures.items()
    }
    outage, supply = (
        Horizon(
            lost=figures[f"{h}_lost"], at_risk=figures[f"{h}_at_risk"], unknown=figures[f"{h}_unknown"], total=total
        )
        for h in ("outage", "supply")
    )
    if whole:
        verdicts = {name: counted & mask for name, mask in whole.verdicts.items()}
        tallies = {name: sums.tally(mask) for name, mask in verdicts.items()}
    sourced = known.exposure(known.scenario(judged.targets, "sourced"), judged.capacity)
    labelled = 0 if sourced is judged else int(np.count_nonzero(verdicts["affected"] & ~sourced.affected))
    return Weighed(verdicts, tallies, outage, supply, figures["reached"].gpu_count, labelled)


def loss_coverage(
    criteria: Criteria, selection: Selection, remark: str, scenario: Scenario | None = None, since: date | None = None
) -> Coverage:
    """With a scenario, the other kinds' tallies are of the facilities that it affects."""
    index, day, kind = criteria.index, criteria.filters.as_of, selection.table.kind
    others = {}
    for other in (other for other in FACILITY_KINDS if other != kind):
        chosen, capacity = capacity_of(index, criteria.select(other), day, since)
        counted = chosen.counted.mask
        if scenario and chosen.table.size:
            counted = counted & losses(index).exposure(scenario, capacity).affected
        others[other] = capacity.sums.tally(counted)
    if kind in FACILITY_KINDS:
        return coverage_of(criteria, selection, other_kinds=others, remark=remark)
    return Coverage(
        kind=kind,
        data_through=None,
        as_of=day.isoformat() if day else None,
        projected=False,
        projections_through=None,
        note=f"Covers the {kind}s in the loaded sources, as they are now. Each adds to a sum only what it holds and "
        "draws beyond its parts. They overlap with facilities, so those totals cannot be added.",
        excluded=dict(selection.counted.excluded),
        world=None,
        other_kinds=others,
    )


def _sum_of(tallies: list[Tally], measure: str) -> float | None:
    stated = [figure for tally in tallies if tally.count and (figure := getattr(tally, measure)) is not None]
    return sum(stated) if stated or not any(tally.count for tally in tallies) else None
