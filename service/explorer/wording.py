"""Units, dates and names as a page writes them."""

import calendar
import re

from computekg.ontology import fields
from computekg.wording import UNKNOWN, brief, figure

FIELDS = {field.name: field for field in fields.FIELDS_BY_PROPERTY.values()}

_DATE = re.compile(r"([0-9]{4})-(0[1-9]|1[0-2])(?:-([0-9]{2}))?")


def in_column(value: float | None, unit: str = "") -> str:
    """Where a heading gives the unit. Money is estimated too roughly for all its digits to mean anything."""
    if value is not None and unit == "USD":
        return "$" + (brief(value) if value >= 1e6 else figure(value))
    return figure(value)


def with_unit(value: float | None, unit: str | None = "", digits: int = 3) -> str:
    if value is None or unit == "USD":
        return in_column(value, "USD")
    return f"{figure(value, digits)} {unit or ''}".rstrip()


def day(text: str | None) -> str:
    """A whole or partial ISO date, such as 22 Jul 2025."""
    if not (match := _DATE.fullmatch(text or "")):
        return text or UNKNOWN
    return f"{(match[3] or '').lstrip('0')} {calendar.month_abbr[int(match[2])]} {match[1]}".lstrip()


def measure_label(name: str) -> str:
    """What follows "by", for a field that can be summed or for `count`."""
    label = FIELDS[name].label if name in FIELDS else "number"
    return label.lower() if label[1:].islower() and label[1].isalpha() else label


def measure_unit(name: str) -> str:
    return FIELDS[name].unit if name in FIELDS else ""


def spaced(name: str) -> str:
    """`fabricatedBy` or `other_suppliers` as words."""
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z]|$)", lambda letter: " " + letter[0].lower(), name).replace("_", " ")
    return f"{words[1:]} (reversed)" if words.startswith("^") else words


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since phases and variants differ at the end."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1].rstrip()}…{text[-tail:].lstrip()}"


def is_web_address(text: str | None) -> bool:
    return bool(re.fullmatch(r"https?://[^\s/?#]+\S*", text or "", re.IGNORECASE))
