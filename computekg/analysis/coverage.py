"""What a figure covers: the kind of facility, how recent it is, what it leaves out, and the other kinds' figures."""

from collections.abc import Mapping
from datetime import date

from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.stock import quarter_on
from computekg.analysis.parameters import FacilityFilters
from computekg.analysis.replies import Coverage, Tally, World
from computekg.analysis.selection import Criteria, Selection
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.ontology.tenants import ROLES
from computekg.wording import brief, percent

PLURALS = {"cluster": "clusters", "site": "sites", "hpc_system": "HPC systems"}


def is_projected(selection: Selection) -> bool:
    projected = selection.state.projected
    return projected is not None and bool((projected & selection.counted.mask).any())


def coverage_of(
    criteria: Criteria,
    selection: Selection,
    *,
    excluded: Mapping[str, int] | None = None,
    other_kinds: dict[str, Tally] | None = None,
    day: date | None = None,
    remark: str = "",
) -> Coverage:
    """`other_kinds` is for a question that narrows their tallies as it does its own; `day` stands in for `as_of`."""
    kind, day = selection.table.kind, day or criteria.filters.as_of
    history = criteria.index.histories[kind]
    world = world_on(criteria.index, kind, day)
    notes = (_scope(kind, history.data_through), _sample(kind, world), _caution(criteria, selection, day), remark)
    return Coverage(
        kind=kind,
        data_through=history.data_through,
        as_of=day.isoformat() if day else None,
        projected=is_projected(selection),
        projections_through=history.projections_through,
        note=" ".join(filter(None, notes)),
        excluded=dict(selection.counted.excluded if excluded is None else excluded),
        world=world,
        other_kinds=other_kinds
        or {other: criteria.select(other, day).tally() for other in FACILITY_KINDS if other != kind},
    )


def world_on(index: Index, kind: str, day: date | None) -> World | None:
    quarter = quarter_on(index, day)
    if quarter is None:
        return None
    known = _worlds(index)
    if (kind, quarter.day) not in known:
        held = Criteria(index, FacilityFilters()).select(kind, quarter.day).tally().h100_equivalents
        stock = sum(estimate.h100_equivalents for estimate in quarter.by_vendor)
        share = held / stock if held is not None and stock else None
        known[kind, quarter.day] = World(date=quarter.day.isoformat(), h100_equivalents=stock, share=share)
    return known[kind, quarter.day]


@kept
def _worlds(index: Index) -> dict[tuple[str, date], World]:
    return {}


def _sample(kind: str, world: World | None) -> str:
    if world is None or not world.share:
        return ""
    return (
        f"On {world.date}, all these {PLURALS[kind]} held {percent(world.share)} of the world's "
        f"{brief(world.h100_equivalents)} H100 equivalents."
    )


def _scope(kind: str, data_through: str | None) -> str:
    dated = f", with data through {data_through}" if data_through else ""
    return (
        f"Covers the {PLURALS[kind]} in the loaded sources{dated}: a sample, not a census. "
        "Clusters, sites and HPC systems overlap, so their totals cannot be added."
    )


def _caution(criteria: Criteria, selection: Selection, day: date | None) -> str:
    if selection.not_current:
        return f"None is current, but {selection.not_current:,} that are not would match: ask with current=any."
    filters, history = criteria.filters, criteria.index.histories[selection.table.kind]
    if filters.owner and not (filters.user or selection.listed.any()):
        as_user = Criteria(criteria.index, filters.model_copy(update={"owner": (), "user": filters.owner}))
        if used := int(as_user.select(selection.table.kind, day).listed.sum()):
            return f"None has this owner, but it is the user of {used:,}: ask by user instead."
    if filters.confidence and not (filters.owner or filters.user or getattr(filters, "by", None) in ROLES):
        return "confidence changes nothing here: it applies to a filter or a grouping by owner or user."
    if day is None or not (is_projected(selection) or day.isoformat() > (history.data_through or "9999")):
        return ""
    last = history.projections_through
    if last is None:
        return "The sources project nothing, so later dates repeat their last known state."
    return f"Values after a source's edition are projections, and those end on {last}."
