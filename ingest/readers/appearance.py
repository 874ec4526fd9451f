"""What a worksheet shows that its bare values do not: errors, units in number formats, merged and hidden cells."""

import operator
import re
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

from computekg.ingest.readers.grid import Formatted, Merge

Position = tuple[int, int]
"""A row and a column, each from 0."""

_TOKEN = re.compile(r'"(?P<text>[^"]*)"|\\(?P<escaped>.)|[_*].|\[(?P<bracket>[^\]]*)\]|(?i:general|e[-+])|(?P<bare>.)')
_CONDITION = re.compile(r"([<>]=?|<>|=) *(-?\d+(?:\.\d+)?)")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
# Windows' locales whose dollar is the US dollar: the United States in two languages, Ecuador, El Salvador, Puerto Rico.
_US_DOLLAR = re.compile(r"|0*(409|540A|300A|440A|500A)|(en|es)-(US|EC|SV|PR)", re.IGNORECASE)
_DECORATION = re.compile(r"\b(approx|about|circa|ca?|est)\b\.?|[-+~≈<>≤≥()*%:.,'’]", re.IGNORECASE)


@dataclass
class Appearance:
    errors: dict[Position, str] = field(default_factory=dict)
    """The cells whose formula failed or was never calculated."""
    formatted: dict[Position, Formatted] = field(default_factory=dict)
    merges: list[Merge] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)
    """As a spreadsheet numbers them."""


@dataclass
class _Section:
    """One of a number format's alternatives, which stand between semicolons."""

    text: str = ""
    digits: str = ""
    condition: tuple[str, Decimal] | None = None

    @property
    def scale(self) -> int:
        """Each comma after the digits divides what is shown by a thousand."""
        return int(1000 ** sum(map(len, re.findall(r"(?<=[0#?]),+(?![0#?,])", self.digits))))


def unit_in(shown: str) -> str:
    """What stands beside a number's digits, less the signs and words that change nothing."""
    return " ".join(_DECORATION.sub(" ", shown).split())


@lru_cache(maxsize=1024)
def shows_unit(number_format: str) -> bool:
    return any(unit_in(section.text) or section.scale > 1 for section in _sections(number_format))


def formatted(value: float, number_format: str) -> Formatted:
    """The number as an Excel format shows it."""
    number, sections = Decimal(repr(value)), _sections(number_format)
    if any(section.condition for section in sections):
        fitting = (s for s in sections if not s.condition or _COMPARISONS[s.condition[0]](number, s.condition[1]))
        section = next(fitting, _Section())
    else:
        section = sections[0]
    return Formatted(number, unit_in(section.text), section.scale)


@lru_cache(maxsize=1024)
def _sections(number_format: str) -> list[_Section]:
    sections = [_Section()]
    for token in _TOKEN.finditer(number_format):
        section, bare, bracket = sections[-1], token["bare"], token["bracket"] or ""
        if bare == ";":
            sections.append(_Section())
        elif bare and bare in "0123456789#?.,/@":
            section.digits += bare
        elif bracket.startswith("$"):
            sign, _, locale = bracket[1:].partition("-")
            section.text += sign if sign != "$" or _US_DOLLAR.fullmatch(locale) else "$ of another country"
        elif (condition := _CONDITION.fullmatch(bracket)) is not None:
            section.condition = condition[1], Decimal(condition[2])
        else:
            section.text += token["text"] or token["escaped"] or bare or ""
    # With conditions, any alternative can apply. Without, the later ones only restyle negatives, zero and text.
    return sections if any(section.condition for section in sections) else sections[:1]
