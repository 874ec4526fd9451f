"""Lists and rankings of facilities."""

import numpy as np

from computekg.analysis.coverage import coverage_of
from computekg.analysis.index.arrays import Mask, first_in_order
from computekg.analysis.index.read_index import Index
from computekg.analysis.paging import sort_field
from computekg.analysis.parameters import FacilityFilters, Page
from computekg.analysis.replies import Coverage, Facility, Listing
from computekg.analysis.selection import Criteria, Selection


class Facilities(Listing[Facility]):
    coverage: Coverage


def facilities(index: Index, params: FacilityFilters) -> Facilities:
    criteria = Criteria(index, params)
    selection = criteria.select()
    table, state = selection.table, selection.state
    return Facilities(
        **index.stamp(params.kind),
        total=int(np.count_nonzero(selection.listed)),
        items=[table.facility(state, position) for position in ranked(selection, selection.listed, params)],
        coverage=coverage_of(criteria, selection, excluded=selection.dropped),
    )


def ranked(selection: Selection, chosen: Mask, page: Page, default: str = "id") -> list[int]:
    """The positions on one page of the chosen facilities."""
    name, descending = sort_field(page.sort or default, ("id", "name", *selection.state.columns))
    if not page.limit:
        return []
    order = selection.table.order(selection.state, name, descending)
    positions: list[int] = first_in_order(order, chosen, page.offset + page.limit)[page.offset :].tolist()
    return positions
