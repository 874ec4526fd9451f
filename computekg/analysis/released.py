"""Filters on the release date, for accelerators and models."""

from collections.abc import Sequence
from datetime import date
from typing import TypeVar

from pydantic import Field

from computekg.analysis.index.values import first_day
from computekg.analysis.parameters import FirstDay, LastDay, Parameters
from computekg.analysis.replies import Declared

Row = TypeVar("Row", bound=Declared)


class Released(Parameters):
    released_from: FirstDay | None = Field(None, description="Released on or after this date", examples=["2024"])
    released_to: LastDay | None = Field(None, description="Released on or before this date", examples=["2025-06"])


def released_within(rows: Sequence[Row], period: Released) -> tuple[list[Row], dict[str, int]]:
    """The rows released in the period, and how many were dropped for having no date."""
    if period.released_from is None and period.released_to is None:
        return list(rows), {}
    first, last = period.released_from or date.min, period.released_to or date.max
    dated = [row for row in rows if row.release_date]
    undated = {"release_date unknown": len(rows) - len(dated)} if len(dated) < len(rows) else {}
    return [row for row in dated if first <= first_day(row.release_date) <= last], undated
