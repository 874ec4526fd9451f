"""The world's stock of accelerators, by owner, vendor or model, with its range."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from computekg.analysis.index.read_index import Index
from computekg.analysis.index.stock import Quarter, StockEstimate, quarter_on, quarters, stock_sources, vendors_lacking
from computekg.analysis.paging import page_of
from computekg.analysis.parameters import AnyCase, FirstDay, LastDay, Names, Page, any_of
from computekg.analysis.periods import Step, period_end
from computekg.analysis.replies import WHOLE, GroupLabel, Listing, Shape
from computekg.analysis.selection import with_subsidiaries
from computekg.errors import ParameterError
from computekg.wording import figure

_OVERLAP = "It counts chips delivered, running or not, and includes those in clusters and sites: never add them to it."
_RANGE = (
    "low and high add up the source's 5th and 95th percentiles, so they are an outer range and not percentiles of "
    "the sum."
)


class StockParameters(Page):
    by: Annotated[Literal["owner", "vendor", "accelerator"], AnyCase] | None = Field(
        None, description="What to group by", examples=["owner"]
    )
    owner: Names = any_of("An owner's id or name, or a group such as China or Other", "Google")
    vendor: Names = any_of("A chip designer's id or name", "NVIDIA")
    as_of: LastDay | None = Field(
        None, description="Answer for the last complete quarter on or before this day", examples=["2024-12-31"]
    )
    step: Step | None = Field(None, description="Also give the series up to that quarter, with this time between dates")
    from_: FirstDay | None = Field(None, alias="from", description="Where the series starts", examples=["2024"])


class StockTally(Shape):
    h100_equivalents: float = Field(description="The sum of the source's medians", examples=[5049814.0])
    gpu_count: int | None = Field(description="Null unless every estimate has one", examples=[6960261])
    low: float = Field(description="H100 equivalents: the sum of the 5th percentiles")
    high: float = Field(description="H100 equivalents: the sum of the 95th percentiles")
    without_range: float = Field(description="H100 equivalents with no range, which stand in both ends")


class StockGroup(StockTally, GroupLabel):
    is_group: bool = Field(False, description="Whether the owner stands for many, as China and Other do")


class StockDate(Shape):
    date: str = Field(examples=["2025-12-31"])
    projected: bool = Field(False, description="Always false: the source projects no stock")


class StockPoint(StockGroup, StockDate):
    pass


class Stock(Listing[StockGroup]):
    by: str | None
    date: str | None = Field(description="The end of the quarter; null if none is known", examples=["2025-12-31"])
    as_of: str | None
    sum: StockTally | None = Field(description="Null if no quarter is known")
    series: list[StockPoint] = Field(description="With `step`: the items at each date. CSV then gives these.")
    notes: list[str]


def stock(index: Index, params: StockParameters) -> Stock:
    """Without `by`, the one item is the sum itself, so that CSV and dashboards have a row."""
    quarter, holdings = quarter_on(index, params.as_of), Holdings(index, params.owner, params.vendor)
    groups = holdings.groups(quarter, params.by) if quarter else []
    whole = _tally(holdings.chosen(quarter.by_vendor)) if quarter else None
    points = holdings.series(params.by, params.step, params.from_, params.as_of) if params.step else []
    return Stock(
        **index.stamp(sources=stock_sources(index)),
        total=len(groups),
        items=page_of(groups, params, StockGroup),
        by=params.by,
        date=quarter.day.isoformat() if quarter else None,
        as_of=params.as_of.isoformat() if params.as_of else None,
        sum=whole,
        series=points,
        notes=list(holdings.notes(quarter, params.by, points)),
    )


class Holdings:
    """The estimates that a question's filters choose."""

    def __init__(self, index: Index, owners: Sequence[str] = (), vendors: Sequence[str] = ()) -> None:
        self._index = index
        self._groups = {e.owner for quarter in quarters(index) for e in quarter.by_vendor if isinstance(e.owner, str)}
        self._owners = {owner for name in owners for owner in self._owners_called(name)}
        self._vendors = set(with_subsidiaries(index, "vendor", vendors))

    def _owners_called(self, name: str) -> Sequence[int | str]:
        directory = self._index.directory
        spellings = [name, *(directory.names[country] for country in directory.matches(name, ("country",)))]
        if groups := [group for group in self._groups if _key(group) in map(_key, spellings)]:
            return groups
        try:
            return with_subsidiaries(self._index, "owner", [name])
        except ParameterError as error:
            known = f" The groups of owners are {', '.join(sorted(self._groups))}." if self._groups else ""
            raise ParameterError("owner", error.cause + known) from None

    def chosen(self, estimates: Sequence[StockEstimate]) -> list[StockEstimate]:
        owners, vendors = self._owners, self._vendors
        return [e for e in estimates if (not owners or e.owner in owners) and (not vendors or e.vendor in vendors)]

    def groups(self, quarter: Quarter, by: str | None) -> list[StockGroup]:
        members: dict[tuple[str | None, str | None, bool], list[StockEstimate]] = {}
        for estimate in self.chosen(quarter.by_chip if by == "accelerator" else quarter.by_vendor):
            members.setdefault(self._label(estimate, by), []).append(estimate)
        groups = [
            StockGroup(key=key, name=name, is_group=is_group, **vars(_tally(own)))
            for (key, name, is_group), own in members.items()
        ]
        return sorted(groups, key=lambda group: (-group.h100_equivalents, group.key or ""))

    def _label(self, estimate: StockEstimate, by: str | None) -> tuple[str | None, str | None, bool]:
        if by is None:
            return WHOLE["key"], WHOLE["name"], False
        nodes = estimate.models if by == "accelerator" else (estimate.vendor,)
        if by == "owner":
            if isinstance(estimate.owner, str):
                return _key(estimate.owner), estimate.owner, True
            nodes = (estimate.owner,)
        ids, names = self._index.directory.ids, self._index.directory.names
        return "/".join(ids[node] for node in nodes) or None, " / ".join(names[node] for node in nodes) or None, False

    def series(self, by: str | None, step: str, first: date | None, last: date | None) -> list[StockPoint]:
        """The last quarter of each period, so that a year that is not over has its latest."""
        known = (
            quarter for quarter in quarters(self._index) if (first or date.min) <= quarter.day <= (last or date.max)
        )
        latest = {period_end(quarter.day, step): quarter for quarter in known}
        return [
            StockPoint(date=quarter.day.isoformat(), **vars(group))
            for quarter in latest.values()
            for group in self.groups(quarter, by)
        ]

    def notes(self, quarter: Quarter | None, by: str | None, points: Sequence[StockPoint]) -> Iterator[str]:
        known = quarters(self._index)
        if quarter is None:
            yield (
                f"The stock is unknown before {known[0].day}."
                if known
                else "No stock is loaded. Ingest the cumulative tables of Epoch AI's chip owners, or run `fetch epoch`."
            )
            return
        yield f"The stock on {quarter.day}; the last complete quarter ends on {known[-1].day}. {_OVERLAP}"
        yield from self._gaps(quarter, points[0].date if points else None)
        chosen = self.chosen(quarter.by_vendor)
        if not chosen:
            yield "The source has no estimate for this choice. Owners that it does not name are in its groups."
            return
        unranged = _tally(chosen).without_range
        yield _RANGE + (f" It gives no range for {figure(unranged)} H100 equivalents." if unranged else "")
        asked = [owner for owner in self._owners if isinstance(owner, str)]
        if apart := sorted(g for g in self._groups - self._owners if g.startswith(tuple(asked))):
            yield f"Not included, as the source counts it apart: {', '.join(apart)}."
        if by == "owner":
            yield "An owner is not the user: labs that rent their compute are in their clouds' figures."
        if by == "accelerator":
            yield "The item with no name is of known vendors and no known model. A name with / is several models."

    def _gaps(self, quarter: Quarter, first: str | None) -> Iterator[str]:
        """The source began to follow the vendors in different years. `first` is where a series starts."""
        index, known = self._index, quarters(self._index)
        chosen = {estimate.vendor for other in known for estimate in self.chosen(other.by_vendor)}
        start = quarter_on(index, date.fromisoformat(first)) if first else None
        now, then = (
            [index.directory.names[v] for v in vendors_lacking(index, each) if v in chosen]
            for each in (quarter, start or quarter)
        )
        if now:
            yield f"On that day it lacks the chips of {', '.join(now)}, for which the source has no estimate."
        if joining := [name for name in then if name not in now]:
            yield f"On {first} it lacks the chips of {', '.join(joining)}, so part of the growth is wider coverage."


def _key(group: str) -> str:
    return "-".join("".join(letter if letter.isalnum() else " " for letter in group.casefold()).split())


def _tally(estimates: Sequence[StockEstimate]) -> StockTally:
    chips = [estimate.chips for estimate in estimates]
    return StockTally(
        h100_equivalents=sum(e.h100_equivalents for e in estimates),
        gpu_count=None if None in chips else round(sum(filter(None, chips))),
        low=sum(e.h100_equivalents if e.low is None else e.low for e in estimates),
        high=sum(e.h100_equivalents if e.high is None else e.high for e in estimates),
        without_range=sum(e.h100_equivalents for e in estimates if None in (e.low, e.high)),
    )
