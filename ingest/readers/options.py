"""What the user can say about how files are read."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from computekg.errors import ParameterError
from computekg.limits import Limits

DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True)
class ReadOptions:
    source: str | None = None
    edition: date | None = None
    limits: Limits = field(default_factory=Limits)
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    data_sets_only: bool = field(default=False, kw_only=True)
    """The files are a publisher's, so nothing in them is the user's own."""
    is_live: bool = field(default=False, kw_only=True)
    """The files are a running system's replies, so their edition is today's."""
    facility: str | None = None
    """The cluster that a scheduler's nodes are parts of."""


def edition_day(edition: date | str | None) -> date | None:
    if not isinstance(edition, str):
        return edition.date() if isinstance(edition, datetime) else edition
    try:
        return date.fromisoformat(f"{edition}-01" if len(edition) == len("2026-06") else edition)
    except ValueError:
        raise ParameterError("--edition", f"'{edition}' is not a date such as 2026-08-07 or 2026-06") from None
