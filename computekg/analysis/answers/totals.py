"""Sums over facilities, whole and by group."""

from typing import Annotated

import numpy as np
from pydantic import Field

from computekg.analysis.coverage import coverage_of
from computekg.analysis.flat import columns_of
from computekg.analysis.grouping import GroupedFilters, Groups, group, remark_on
from computekg.analysis.index.arrays import Ints, mask_of
from computekg.analysis.index.read_index import Index
from computekg.analysis.paging import page_of, sort_field
from computekg.analysis.parameters import Page
from computekg.analysis.replies import LATER, WHOLE, Coverage, GroupLabel, Listing, Tally
from computekg.analysis.selection import Criteria, Selection, with_subsidiaries
from computekg.wording import counted, figure


class Group(Tally, GroupLabel):
    low: Annotated[Tally | None, LATER] = Field(
        None, description="By owner or user: the facilities of which it is the only one, with confidence"
    )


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
        total, overlap, remark = 1, False, _remark_on_users(criteria, selection)
    else:
        groups = group(index, selection, params.by, params.confidence)
        is_partition = not groups.overlap and groups.membership.parts is None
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


def _remark_on_users(criteria: Criteria, selection: Selection) -> str:
    if not criteria.filters.user:
        return ""
    users = with_subsidiaries(criteria.index, "user", criteria.filters.user)
    sole = mask_of(selection.state.tenants["user"].sole.reversed.of_all(users), selection.table.size)
    low = selection.state.sums.tally(selection.counted.mask & sole)
    if low.count == np.count_nonzero(selection.counted.mask):
        return ""
    return (
        "A shared facility counts whole, and so does one whose user is in doubt. Without those, the total is "
        f"{counted(low.count, selection.table.kind)} with {figure(low.h100_equivalents)} H100 equivalents."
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
    elif name.startswith("low_"):
        values = groups.low.known(name.removeprefix("low_")) if groups.low else np.zeros(len(tallies.counts))
    else:
        values = tallies.known(name)
    return occupied[np.argsort(-values[occupied] if descending else values[occupied], kind="stable")]
