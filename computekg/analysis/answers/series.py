"""What is in service at the end of each month, quarter or year."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from computekg.analysis.answers.stock import Holdings, StockPoint
from computekg.analysis.answers.totals import Group
from computekg.analysis.coverage import coverage_of, is_projected
from computekg.analysis.flat import columns_of
from computekg.analysis.grouping import GroupedFilters, group, remark_on
from computekg.analysis.index.read_index import Index
from computekg.analysis.index.stock import quarter_on, stock_sources
from computekg.analysis.paging import page_of_rows
from computekg.analysis.parameters import AnyCase, FirstDay, LastDay, Names, any_of
from computekg.analysis.periods import Step, period_end, period_ends
from computekg.analysis.replies import WHOLE, Coverage, Listing, Shape
from computekg.analysis.selection import Criteria
from computekg.errors import ParameterError

_OF_STOCK = ("kind", "by", "step", "from_", "to", "as_of", "owner", "vendor", "limit", "offset", "sort")
_MOST_DATES = 1200
_MOST_POINTS = 100_000


class SeriesParameters(GroupedFilters):
    kind: Annotated[Literal["cluster", "site", "hpc_system", "stock"], AnyCase] = Field(  # type: ignore[assignment]
        "cluster", description="A kind of facility, or the world's stock. They overlap, so no answer mixes them."
    )
    vendor: Names = any_of("For the stock: a chip designer's id or name", "NVIDIA")
    step: Step = Field("year", description="The time between dates")
    from_: FirstDay | None = Field(
        None, alias="from", description="The first period; by default, the first with data", examples=["2022"]
    )
    to: LastDay | None = Field(
        None,
        description="The last date; by default `as_of`, or the end of the last period with data",
        examples=["2025"],
    )


class Dated(Shape):
    date: str = Field(examples=["2024-12-31"])
    projected: bool = Field(description="Whether the date is later than what the sources observed")


class Point(Group, Dated):
    pass


class Series(Listing[Point]):
    by: str | None
    step: str
    groups_overlap: bool
    coverage: Coverage = Field(description="At the last date")


class StockSeries(Series):
    items: list[StockPoint]  # type: ignore[assignment]


REPLIES = {"stock": StockSeries}


def series(index: Index, params: SeriesParameters) -> Series:
    if params.kind == "stock":
        return _of_stock(index, params)
    if params.vendor:
        raise ParameterError("vendor", "it filters kind=stock. For facilities, give accelerator or by=vendor.")
    if not params.status and params.by != "status":  # A building plot is a current site, but is not in service.
        params = params.model_copy(update={"status": ("operational",)})
    criteria = Criteria(index, params)
    days = _days(criteria, params)
    points: list[Point] = []
    overlap, remark = False, ""
    for day in days:
        selection = criteria.select(day=day)
        if params.by is None:
            records = [{**WHOLE, **dict(selection.tally())}]
        else:
            groups = group(index, selection, params.by, params.confidence)
            records = groups.records(groups.occupied)
            overlap, remark = overlap or groups.overlap, remark_on(groups, params.by) or remark
        projected = is_projected(selection)
        points += [Point(date=day.isoformat(), projected=projected, **record) for record in records]
        if len(points) > _MOST_POINTS:
            raise ParameterError("by", f"that gives over {_MOST_POINTS:,} items. Take a longer step or fewer groups.")
    # With nothing dated, any day shows what was left out as undated.
    last = days[-1] if days else date.min
    coverage = coverage_of(criteria, criteria.select(day=last), day=last, first=min(days, default=last), remark=remark)
    return Series(
        **index.stamp(params.kind),
        total=len(points),
        items=page_of_rows(points, params, columns_of(Point)),
        by=params.by,
        step=params.step,
        groups_overlap=overlap,
        coverage=coverage if days else coverage.model_copy(update={"as_of": None}),
    )


def _of_stock(index: Index, params: SeriesParameters) -> StockSeries:
    for name, field in SeriesParameters.model_fields.items():
        if name not in _OF_STOCK and getattr(params, name) != field.default:
            raise ParameterError(name, "the stock has no such filter; it takes owner and vendor")
    if params.by not in (None, "owner", "vendor", "accelerator"):
        raise ParameterError("by", "the stock is known by owner, vendor or accelerator")
    holdings, last = Holdings(index, params.owner, params.vendor), params.to or params.as_of
    points, newest = holdings.series(params.by, params.step, params.from_, last), quarter_on(index, None)
    return StockSeries(
        **index.stamp(sources=stock_sources(index)),
        total=len(points),
        items=page_of_rows(points, params, columns_of(StockPoint)),
        by=params.by,
        step=params.step,
        groups_overlap=False,
        coverage=Coverage(
            kind="stock",
            data_through=newest.day.isoformat() if newest else None,
            as_of=points[-1].date if points else None,
            projected=False,
            projections_through=None,
            note=" ".join(holdings.notes(quarter_on(index, last), params.by, points)),
            excluded={},
            other_kinds={},
        ),
    )


def _days(criteria: Criteria, params: SeriesParameters) -> list[date]:
    last = params.to or params.as_of
    if params.from_ and last and last < params.from_:
        raise ParameterError("to", f"{last} is before from, {params.from_}")
    table = criteria.index.tables[params.kind]
    changes = criteria.index.histories[params.kind].changes(criteria.ever(table) & table.left_out.unknown)
    known = [day for day in (*changes[:1], *changes[-1:], params.from_, last) if day]
    if not known:
        return []
    last = last or period_end(max(known), params.step)
    days = list(period_ends(params.from_ or min(known), last, params.step))
    if len(days) > _MOST_DATES:
        raise ParameterError(
            "step", f"that gives {len(days)} dates, and the most is {_MOST_DATES}. Narrow from and to."
        )
    return days
