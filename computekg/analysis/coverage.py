"""What a figure covers: the kind of facility, how recent it is, what it leaves out, and the other kinds' figures."""

from collections.abc import Mapping
from datetime import date

from computekg.analysis.index.arrays import Mask
from computekg.analysis.replies import Coverage
from computekg.analysis.selection import Criteria, Selection
from computekg.ontology.kinds import FACILITY_KINDS

PLURALS = {"cluster": "clusters", "site": "sites", "hpc_system": "HPC systems"}


def is_projected(selection: Selection) -> bool:
    projected = selection.state.projected
    return projected is not None and bool((projected & selection.counted.mask).any())


def coverage_of(
    criteria: Criteria,
    selection: Selection,
    *,
    excluded: Mapping[str, int] | None = None,
    within: Mask | None = None,
    day: date | None = None,
    remark: str = "",
) -> Coverage:
    """`within` narrows the other kinds' tallies as the question narrowed its own; `day` stands in for `as_of`."""
    kind, day = selection.table.kind, day or criteria.filters.as_of
    history = criteria.index.histories[kind]
    return Coverage(
        kind=kind,
        data_through=history.data_through,
        as_of=day.isoformat() if day else None,
        projected=is_projected(selection),
        projections_through=history.projections_through,
        note=" ".join(filter(None, (_scope(kind, history.data_through), _caution(criteria, selection, day), remark))),
        excluded=dict(selection.counted.excluded if excluded is None else excluded),
        other_kinds={other: criteria.select(other, day).tally(within) for other in FACILITY_KINDS if other != kind},
    )


def _scope(kind: str, data_through: str | None) -> str:
    dated = f", with data through {data_through}" if data_through else ""
    return (
        f"Covers the {PLURALS[kind]} in the loaded sources{dated}: a sample, not a census. "
        "Clusters, sites and HPC systems overlap, so their totals cannot be added."
    )


def _caution(criteria: Criteria, selection: Selection, day: date | None) -> str:
    if selection.not_current:
        return f"None is current, but {selection.not_current} that are not would match: ask with current=any."
    history = criteria.index.histories[selection.table.kind]
    if day is None or not (is_projected(selection) or day.isoformat() > (history.data_through or "9999")):
        return ""
    last = history.projections_through
    if last is None:
        return "The sources project nothing, so later dates repeat their last known state."
    return f"Values after a source's edition are projections, and those end on {last}."
