"""Months, quarters and years."""

import calendar
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Literal

from computekg.analysis.parameters import AnyCase

Step = Annotated[Literal["month", "quarter", "year"], AnyCase]
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


def period_end(day: date, step: str) -> date:
    month = -(-day.month // _MONTHS[step]) * _MONTHS[step]
    return date(day.year, month, calendar.monthrange(day.year, month)[1])


def period_ends(first: date, last: date, step: str) -> Iterator[date]:
    day = period_end(first, step)
    while day < last:
        yield day
        day = period_end(date.fromordinal(day.toordinal() + 1), step)
    yield last
