"""Statements that several importers make from their cells."""

import re
from collections.abc import Iterable
from decimal import Decimal

from computekg.ingest.readers.columns import day, occasional
from computekg.ingest.readers.grid import quoted
from computekg.ingest.readers.sheets import Sheet
from computekg.ingest.sources.data_set import Edition
from computekg.ingest.sources.name_lists import Named, is_placeholder
from computekg.ingest.statements import Node, as_decimal
from computekg.rdf.countries import find_country
from computekg.rdf.literals import clean
from computekg.rdf.terms import CKG, XSD
from computekg.rdf.triples import Literal
from computekg.store.record import EditionBasis

LAST_MODIFIED = occasional(day("Last modified", "Last modified time", "Last updated"))

_ADDRESS = re.compile(r"https?://(?:[^\s<>\"()\[\],]|,(?!http)|\([^\s()]*\))+")


def last_modified(sheet: Sheet) -> Edition | None:
    days = sheet.values(LAST_MODIFIED)
    return Edition(max(days).day, EditionBasis.LAST_MODIFIED) if days else None


def link_all(node: Node, predicate: str, kind: str, names: Iterable[Named] | None) -> None:
    for name, confidence in names or ():
        node.link(predicate, kind, name, confidence)


def link_country(node: Node, predicate: str, text: str | None) -> None:
    """A published table is not the user's to mend, so a country that we don't know is only a warning."""
    if text and find_country(text):
        node.link(predicate, "country", text)
    elif text and not is_placeholder(text):
        node.warn(f"The country {quoted(text)} is not known, so it was left out.")


def cite(node: Node, *texts: str | None) -> None:
    """Every web address in the cells, which may be prose or Markdown."""
    found = (address.rstrip(".,;") for text in texts for address in _ADDRESS.findall(clean(text or "")))
    for address in dict.fromkeys(found):
        node.state(CKG.sourceLink, Literal(address, XSD.anyURI))


def state_power(node: Node, predicate: str, megawatts: Decimal | None) -> None:
    node.add(predicate, None if megawatts is None else as_decimal(megawatts))


def state_measure(node: Node, predicate: str, number: Decimal | None) -> None:
    node.add(predicate, None if number is None else float(number))


def lowered(text: str | None) -> str | None:
    return text.lower() if text else None
