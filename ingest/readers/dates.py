"""Dates in digits or words, to the day, the month or the year."""

import re
from datetime import date, datetime, timedelta
from typing import Any, ClassVar

from dateutil import parser

from computekg.ingest.readers.grid import CellError
from computekg.ingest.readers.options import DateOrder
from computekg.rdf.literals import PartialDate

Readings = dict[DateOrder, PartialDate]
"""The date under each order of day and month that the text allows."""

_TIME = re.compile(
    r"(?:T|,? (?:at )?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)? ?(?:Z|UTC|GMT)?(?:[-+]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4})(?:(?:[-/. ]|\. |年)(\d\d?)(?:(?:[-/. ]|\. |月)(\d\d?)[.日]?|月)?|年)?", re.ASCII)
_COMPACT = re.compile(r"((?:19|20)\d\d)([01]\d)([0-3]\d)", re.ASCII)
_MONTH_YEAR = re.compile(r"(\d\d?)[-/.](\d{4})", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)", re.ASCII)
_SERIAL = re.compile(r"([2-6]\d{4})(?:[.,]\d+)?", re.ASCII)
_SHORT_MONTH_YEAR = re.compile(r"([^\W\d]+)(?:-| ?')(\d\d)")
_QUARTERS = (
    re.compile(r"(?:Q|quarter )(?P<quarter>[1-4])(?:[-/,'’ ]{1,2}| of )?(?:CY ?)?(?P<year>\d{4}|\d\d)", re.IGNORECASE),
    re.compile(
        r"(?P<quarter>[1-4])(?:Q|(?:st|nd|rd|th) quarter(?: of)?)[-/,'’ ]{0,2}(?P<year>\d{4}|\d\d)", re.IGNORECASE
    ),
    re.compile(r"(?:CY ?)?(?P<year>\d{4}|\d\d)[-/,. ]{0,2}Q(?P<quarter>[1-4])", re.IGNORECASE),
)
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_NOT_A_DATE = "is not a date; write it as 2025-03-15, 2025-03 or 2025"


class _Words(parser.parserinfo):
    """Months in English, German, French, Spanish, Italian, Portuguese and Dutch."""

    JUMP: ClassVar = [*parser.parserinfo.JUMP, "de", "del", "er", "the"]  # type: ignore[misc]
    MONTHS: ClassVar[list[Any]] = [  # type: ignore[misc]
        tuple(names.split())
        for names in (
            "jan january januar janvier janv enero ene gennaio janeiro januari",
            "feb february februar février févr febrero febbraio fevereiro februari",
            "mar march märz mär mrz mars marzo março maart",
            "apr april avril avr abril abr aprile",
            "may mai mayo maggio maio mei",
            "jun june juni juin junio giugno junho",
            "jul july juli juillet juil julio luglio julho",
            "aug august août agosto augustus",
            "sep sept september septembre septiembre settembre setembro",
            "oct october oktober okt octobre octubre ottobre outubro",
            "nov november novembre noviembre novembro",
            "dec december dezember dez décembre déc diciembre dic dicembre dezembro",
        )
    ]

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified else _full_year(year)


_WORDS = _Words()


def parse_date(text: str) -> Readings:
    if len(text) > 60:
        raise CellError(_NOT_A_DATE)
    text = _TIME.sub("", text).translate(str.maketrans("–‑", "--"))
    if match := _YEAR_LAST.fullmatch(text):
        return _either_order(int(match[1]), int(match[3]), _full_year(int(match[4])))
    try:
        found = _in_one_order(text)
    except (ValueError, OverflowError, ArithmeticError):
        raise CellError(_NOT_A_DATE) from None
    if not 1900 <= found.day.year <= 2200:
        raise CellError(_NOT_A_DATE)
    return {"dmy": found, "mdy": found}


def quarter_start(text: str) -> PartialDate | None:
    """The first month of a quarter such as `Q3 2025`, `3Q25` or `2025-Q3`."""
    match = next(filter(None, (form.fullmatch(text) for form in _QUARTERS)), None)
    return match and PartialDate(date(_full_year(int(match["year"])), 3 * int(match["quarter"]) - 2, 1), "month")


def is_dotted(text: str) -> bool:
    """Whether it is written like 03.04.2025, which every country that uses dots reads day first."""
    match = _YEAR_LAST.fullmatch(_TIME.sub("", text))
    return match is not None and match[2] == "."


def may_start_with_year(text: str) -> bool:
    """Whether it is written like 25-03-15, where even the year's place is in doubt."""
    return re.fullmatch(r"\d\d-(0\d|1[0-2])-([0-2]\d|3[01])", _TIME.sub("", text)) is not None


def _full_year(year: int) -> int:
    return year if year >= 100 else year + (2000 if year < 50 else 1900)


def _either_order(first: int, second: int, year: int) -> Readings:
    orders: dict[DateOrder, tuple[int, int]] = {"dmy": (second, first), "mdy": (first, second)}
    readings = {}
    for order, (month, day) in orders.items():
        try:
            readings[order] = PartialDate(date(year, month, day))
        except ValueError:
            continue
    if not readings or not 1900 <= year <= 2200:
        raise CellError(_NOT_A_DATE)
    return readings


def _in_one_order(text: str) -> PartialDate:
    if re.fullmatch(r"\d{4}[.,]0", text):
        text = text[:4]
    if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        year, month, day = match.groups()
        precision = "day" if day else "month" if month else "year"
        return PartialDate(date(int(year), int(month or 1), int(day or 1)), precision)
    if quarter := quarter_start(text):
        return quarter
    if match := _MONTH_YEAR.fullmatch(text):
        return PartialDate(date(int(match[2]), int(match[1]), 1), "month")
    if match := _SERIAL.fullmatch(text):
        return PartialDate(_SPREADSHEET_DAY_ZERO + timedelta(int(match[1])))
    if match := _SHORT_MONTH_YEAR.fullmatch(text):
        text = f"{match[1]} {_full_year(int(match[2]))}"
    return _in_words(text)


def _in_words(text: str) -> PartialDate:
    if sum(_WORDS.month(word) is not None for word in re.findall(r"[^\W\d]+", text)) != 1:
        raise ValueError(text)
    # dateutil fills what is missing from its default, so two defaults show what the text itself says.
    one, other = (
        parser.parse(text, _WORDS, default=default, ignoretz=True)
        for default in (datetime(2000, 1, 1), datetime(2004, 1, 2))
    )
    if one.year != other.year or one.time() != datetime.min.time():
        raise ValueError(text)
    numbers = len(re.findall(r"\d+", text))
    return PartialDate(one.date()) if numbers > 1 else PartialDate(one.date().replace(day=1), "month")
