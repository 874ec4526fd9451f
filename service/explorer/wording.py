"""Units, dates and names as a page writes them."""

import calendar
import re
from collections.abc import Mapping

from computekg.analysis.wording import field_words
from computekg.ontology import fields
from computekg.ontology.labels import with_labels
from computekg.rdf.terms import local_name
from computekg.wording import UNKNOWN, brief, figure

FIELDS = {field.name: field for field in fields.FIELDS_BY_PROPERTY.values()}

_DATE = re.compile(r"([0-9]{4})-(0[1-9]|1[0-2])(?:-([0-9]{2}))?")
_WHOLE_DATE = re.compile(r"(?<![\w/'-])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![\w/'-])")
_FIELD_WORDS = {name: field_words(name) for name in FIELDS}
_REVERSED = {"^inBuildout": "includes", "^hostedAt": "hosts"}
_ROLES = {
    **{"designedBy": "designer", "codesignedBy": "co-designer", "fabricatedBy": "foundry", "memoryBy": "memory"},
    **{"packagedBy": "packager", "energyFrom": "energy", "poweredBy": "power", "cooledBy": "cooling"},
    "connectedTo": "network",
}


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
    return _REVERSED.get(name) or (f"{words[1:]} (reversed)" if words.startswith("^") else words)


def role_word(name: str) -> str:
    """`foundry` for `fabricatedBy`."""
    return _ROLES.get(name) or spaced(name)


def labels_by_name(properties: Mapping[str, str]) -> dict[str, str]:
    """Of REST's fields, and of the properties whose labels are given by IRI."""
    return {local_name(iri): label for iri, label in properties.items()} | _FIELD_WORDS


def in_plain_words(text: str, labels: Mapping[str, str]) -> str:
    """A reply's sentence with labels for `hasPowerCapacityMW` or `fp4_tflops`, and dates as the pages write them."""
    text = text.replace("ask with current=any", "choose all records").replace("`impact`", "a what-if")
    return _WHOLE_DATE.sub(lambda date: day(date[0]), with_labels(text, labels))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since phases and variants differ at the end."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1].rstrip()}…{text[-tail:].lstrip()}"


def is_web_address(text: str | None) -> bool:
    return bool(re.fullmatch(r"https?://[^\s/?#]+\S*", text or "", re.IGNORECASE))
