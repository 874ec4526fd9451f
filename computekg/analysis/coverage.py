"""What a figure covers: the kind of facility, how recent it is, what it leaves out, and the other kinds' figures."""

from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np

from computekg.analysis.index.arrays import Mask
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.stock import quarter_on, vendors_lacking
from computekg.analysis.parameters import FacilityFilters
from computekg.analysis.replies import SUMMED, Coverage, Tally, World
from computekg.analysis.selection import Criteria, Selection
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.ontology.tenants import ROLES
from computekg.store.record import Tier
from computekg.wording import brief, counted, percent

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
    first: date | None = None,
    remark: str = "",
) -> Coverage:
    """`other_kinds` is for a question that narrows their tallies as it does its own.

    `day` stands in for `as_of`, and `first` is where a series starts.
    """
    index, kind, day = criteria.index, selection.table.kind, day or criteria.filters.as_of
    remarks = [_caution(criteria, selection, day), remark]
    if day:
        remarks += [*_relistings(criteria, selection, first or day), passed_over(index, kind, selection.listed)]
    return coverage_of_kind(
        index,
        kind,
        *remarks,
        day=day,
        projected=is_projected(selection),
        excluded=selection.counted.excluded if excluded is None else excluded,
        other_kinds=other_kinds
        or {other: criteria.select(other, day).tally() for other in FACILITY_KINDS if other != kind},
    )


def coverage_of_kind(
    index: Index,
    kind: str,
    *remarks: str,
    day: date | None = None,
    projected: bool = False,
    excluded: Mapping[str, int] | None = None,
    other_kinds: dict[str, Tally] | None = None,
) -> Coverage:
    history, world = index.histories[kind], world_on(index, kind, day)
    notes = (_scope(kind, history.data_through), _sample(index, kind, world), *remarks)
    return Coverage(
        kind=kind,
        data_through=history.data_through,
        as_of=day.isoformat() if day else None,
        projected=projected,
        projections_through=history.projections_through,
        note=" ".join(filter(None, notes)),
        excluded=dict(excluded or {}),
        world=world,
        other_kinds=other_kinds or {},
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


def _sample(index: Index, kind: str, world: World | None) -> str:
    if world is None or not world.share:
        return ""
    quarter = quarter_on(index, date.fromisoformat(world.date))
    lacking = [index.directory.names[vendor] for vendor in vendors_lacking(index, quarter)] if quarter else []
    return (
        f"On {world.date}, all the loaded {PLURALS[kind]} held {percent(world.share)} of the world's "
        f"{brief(world.h100_equivalents)} H100 equivalents."
    ) + (f" That stock lacks the chips of {', '.join(lacking)}, so the share may be too high." if lacking else "")


def _relistings(criteria: Criteria, selection: Selection, day: date) -> Iterator[str]:
    """Two tables of one source can name different firms, which in a series looks like a handover."""
    filters, table = criteria.filters, selection.table
    for role in ROLES:
        if getattr(filters, role) or getattr(filters, "by", None) == role:
            chosen, relisted = criteria.ever(table), criteria.index.histories[table.kind].tenants[role].relisted
            if days := [switch for at, switch in relisted.items() if chosen[at] and day.toordinal() < switch]:
                yield (
                    f"Before {date.fromordinal(max(days))}, {role}s come from the source's dated chip counts, and from "
                    f"then on from its list of {PLURALS[table.kind]}. The two differ for "
                    f"{counted(len(days), table.kind)}, so a jump on that day need not be a real change."
                )


def passed_over(index: Index, kind: str, chosen: Mask) -> str:
    """Says so if a dated answer about these facilities lacks a user's correction."""
    corrected = [index.directory.names[index.tables[kind].nodes[at]] for at in _corrected(index)[kind] if chosen[at]]
    if not corrected:
        return ""
    which = corrected[0] + (f" and {len(corrected) - 1:,} more" if corrected[1:] else "")
    return f"Dated figures follow the source's timeline, so they lack your correction of {which}."


@kept
def _corrected(index: Index) -> dict[str, list[int]]:
    """By kind, the positions at which a user's present figure differs from the last that was observed."""
    sources, found = index.sources, dict[str, list[int]]()
    own = {node for each in sources.by_name.values() if each.tier == Tier.USER for node in sources.subjects[each.name]}
    for kind, history in index.histories.items():
        table = index.tables[kind]
        dated = [at for at in np.flatnonzero(history.has_dated_chips).tolist() if table.nodes[at] in own]
        found[kind] = []
        if dated and history.data_through:
            now, then = (
                np.column_stack([state.columns[name].values[dated] for name in SUMMED])
                for state in (table.present, history.on(date.fromisoformat(history.data_through)))
            )
            found[kind] = np.array(dated)[~(np.isclose(now, then) | np.isnan(now)).all(1)].tolist()
    return found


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
