"""Sums over facilities, whole and by group."""

import numpy as np
from pydantic import Field

from computekg.analysis.coverage import coverage_of
from computekg.analysis.flat import columns_of
from computekg.analysis.grouping import GroupedFilters, Groups, group, remark_on
from computekg.analysis.index.arrays import Ints
from computekg.analysis.index.read_index import Index
from computekg.analysis.paging import page_of, sort_field
from computekg.analysis.parameters import Page
from computekg.analysis.replies import WHOLE, Coverage, GroupLabel, Listing, Tally
from computekg.analysis.selection import Criteria


class Group(Tally, GroupLabel):
    pass


class Totals(Listing[Group]):
    by: str | None
    sum: Tally
    groups_overlap: bool = Field(description="Whether a facility is in several groups, which then add up to more")
    coverage: Coverage


def totals(index: Index, params: GroupedFilters) -> Totals:
    """Without `by`, the one item is the sum itself, so that CSV and dashboards have a row."""
    criteria = Criteria(index, params)
    selection = criteria.select()
    if params.by is None:
        whole = selection.tally()
        items = page_of([Group(**WHOLE, **vars(whole))], params, Group)
        total, overlap, remark = 1, False, ""
    else:
        groups = group(index, selection, params.by)
        is_partition = not groups.overlap and groups.membership.chips is None
        whole = groups.tallies.whole() if is_partition else selection.tally()
        order = _ordered(groups, params)
        items = [Group(**record) for record in groups.records(order[params.offset :][: params.limit])]
        total, overlap, remark = len(order), groups.overlap, remark_on(groups, params.by)
    return Totals(
        **index.stamp(params.kind),
        total=total,
        items=items,
        by=params.by,
        sum=whole,
        groups_overlap=overlap,
        coverage=coverage_of(criteria, selection, remark=remark),
    )


def _ordered(groups: Groups, page: Page) -> Ints:
    """Groups are numbered by key with the unknown last, so a stable sort breaks ties by key."""
    occupied, tallies = groups.occupied, groups.tallies
    if page.sort is None:
        return occupied[np.lexsort((-tallies.counts[occupied], -tallies.known("h100_equivalents")[occupied]))]
    name, descending = sort_field(page.sort, columns_of(Group))
    if name in GroupLabel.model_fields:
        labels = groups.membership.keys if name == "key" else groups.membership.names
        values = np.append(np.unique([label.casefold() for label in labels], return_inverse=True)[1], np.nan)
    else:
        values = tallies.known(name)
    return occupied[np.argsort(-values[occupied] if descending else values[occupied], kind="stable")]
