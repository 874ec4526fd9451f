"""Units, dates and names as a page writes them."""

import calendar
import re
from collections.abc import Mapping

from computekg.analysis.wording import field_words
from computekg.ontology import fields
from computekg.rdf.terms import local_name
from computekg.wording import UNKNOWN, brief, figure

FIELDS = {field.name: field for field in fields.FIELDS_BY_PROPERTY.values()}

_DATE = re.compile(r"([0-9]{4})-(0[1-9]|1[0-2])(?:-([0-9]{2}))?")
_CODE_WORD = re.compile(r"""(?<!\w)'[^'\s][^']*'(?!\w)|(?<![\w:/.#-])[a-z][a-z0-9]*[A-Z_]\w*(?![\w/-]|\.\w)""")
_VERBAL = re.compile(r"^(is|has|requires) | (by|on|in|of|to|at|as|from|with|since|into)$")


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
    return field_words(name) if name in FIELDS else "number"


def measure_unit(name: str) -> str:
    return FIELDS[name].unit if name in FIELDS else ""


def spaced(name: str) -> str:
    """`fabricatedBy` or `other_suppliers` as words."""
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z]|$)", lambda letter: " " + letter[0].lower(), name).replace("_", " ")
    return f"{words[1:]} (reversed)" if words.startswith("^") else words


def in_plain_words(text: str, properties: Mapping[str, str]) -> str:
    """A sentence with labels for `hasPowerCapacityMW` or `fp4_tflops`. What it quotes is a user's, and stays.

    `properties` has the label of each, by IRI.
    """

    def label(word: re.Match[str]) -> str:
        if word[0] in FIELDS:
            return field_words(word[0])
        alike = (iri for iri in properties if iri.endswith(word[0]))
        found = next((properties[iri] for iri in alike if local_name(iri) == word[0]), "")
        return f"“{found}”" if _VERBAL.search(found) else found or word[0]

    return _CODE_WORD.sub(label, text.replace("ask with current=any", "choose all records"))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since phases and variants differ at the end."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1].rstrip()}…{text[-tail:].lstrip()}"


def is_web_address(text: str | None) -> bool:
    return bool(re.fullmatch(r"https?://[^\s/?#]+\S*", text or "", re.IGNORECASE))
