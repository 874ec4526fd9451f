"""What the user can say about how files are read."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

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
