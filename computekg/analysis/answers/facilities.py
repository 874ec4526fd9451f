"""Lists and rankings of facilities."""

from dataclasses import replace
from typing import get_args

import numpy as np
from pydantic import Field

from computekg.analysis.coverage import coverage_of
from computekg.analysis.grouping import By, group
from computekg.analysis.index.arrays import Mask, first_in_order, mask_of
from computekg.analysis.index.read_index import Index
from computekg.analysis.paging import sort_field
from computekg.analysis.parameters import FacilityFilters, Name, Page
from computekg.analysis.replies import Coverage, Facility, Listing
from computekg.analysis.selection import Criteria, Selection, country_codes
from computekg.errors import ParameterError
from computekg.ontology.kinds import FACILITY_KINDS

_GROUPINGS = get_args(get_args(By)[0])
_KINDS_OF_KEY = {**dict.fromkeys(("owner", "user", "vendor"), "organization"), "accelerator": "accelerator"}


class FacilityParameters(FacilityFilters):
    in_total: Name | None = Field(
        None,
        description="Only those that `totals` counts under the same filters: `all`, or one of its groups as `BY:KEY`. "
        "An empty key is the group of the unknown.",
        examples=["all"],
    )


class Facilities(Listing[Facility]):
    coverage: Coverage


def facilities(index: Index, params: FacilityParameters) -> Facilities:
    criteria = Criteria(index, params)
    selection, others = criteria.select(), None
    if params.in_total:
        selections = {kind: _in_total(index, criteria.select(kind), params) for kind in FACILITY_KINDS}
        selection = selections.pop(params.kind)
        others = {kind: other.tally() for kind, other in selections.items()}
    table, state = selection.table, selection.state
    return Facilities(
        **index.stamp(params.kind),
        total=int(np.count_nonzero(selection.listed)),
        items=[table.facility(state, position) for position in ranked(selection, selection.listed, params)],
        coverage=coverage_of(criteria, selection, excluded=selection.dropped, other_kinds=others),
    )


def _in_total(index: Index, selection: Selection, params: FacilityParameters) -> Selection:
    """A filter covers a family's variants and a parent's subsidiaries, and a group of a total does not."""
    by, colon, key = (part.strip() for part in str(params.in_total).partition(":"))
    by, counted = by.lower(), selection.counted.mask
    if by == "all" and not colon:
        return replace(selection, listed=counted)
    if by not in _GROUPINGS or not colon:
        cause = f"should be all, or BY:KEY such as country:GB, where BY is one of {', '.join(_GROUPINGS)}"
        raise ParameterError("in_total", f"{cause} (got {params.in_total!r:.80})")
    membership = group(index, selection, by, params.confidence).membership
    wanted = _keys(index, by, key) if key else {None}
    chosen = [place for place, own in enumerate([*map(str.casefold, membership.keys), None]) if own in wanted]
    members = membership.positions[np.isin(membership.groups, chosen)]
    return replace(selection, listed=counted & mask_of(members, selection.table.size))


def _keys(index: Index, by: str, key: str) -> set[str]:
    if by in _KINDS_OF_KEY:
        # A total's key is an id, of whatever kind its source made the owner or the chip.
        kinds = () if key in map(index.directory.ids.__getitem__, index.directory.matches(key)) else [_KINDS_OF_KEY[by]]
        return {index.directory.ids[node].casefold() for node in index.filter_nodes("in_total", [key], *kinds)}
    return {own.casefold() for own in (country_codes(index, [key]) if by == "country" else [key])}


def ranked(selection: Selection, chosen: Mask, page: Page, default: str = "id") -> list[int]:
    """The positions on one page of the chosen facilities."""
    name, descending = sort_field(page.sort or default, ("id", "name", *selection.state.columns))
    if not page.limit:
        return []
    order = selection.table.order(selection.state, name, descending)
    positions: list[int] = first_in_order(order, chosen, page.offset + page.limit)[page.offset :].tolist()
    return positions
