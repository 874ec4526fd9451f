"""The starter catalogue and the built-in aliases, read from the files beside this module."""

import csv
import hashlib
from datetime import date
from pathlib import Path
from typing import NamedTuple

import pyoxigraph as ox

from computekg.rdf.triples import triples_of
from computekg.store.record import EditionBasis, Source, Table, Tier

_HERE = Path(__file__).parent

EDITION = date(2026, 5, 16)
"""The day that the catalogue describes: the last revision of its main source."""

SOURCED = Source(
    "catalogue",
    Tier.CATALOGUE,
    title="Starter catalogue",
    credit="computekg, from the Compute Infrastructure ontology's description, four articles on compute clusters "
    "and the documents that its entries link",
)
MODEL_LABELLED = Source(
    "catalogue-model-labelled",
    Tier.MODEL_LABELLED,
    title="Starter catalogue: model-labelled facts",
    credit="computekg, from a language model's own knowledge, with no document behind it",
)
_FOLDERS = {SOURCED: "from-sources", MODEL_LABELLED: "model-labelled"}


class Alias(NamedTuple):
    alias: str
    same_as: str
    """The canonical spelling, which gives the entity its id."""
    kind: str


def catalogue_tables() -> list[Table]:
    """One table for each Turtle file."""
    return [
        _table(source, path) for source, folder in _FOLDERS.items() for path in sorted((_HERE / folder).glob("*.ttl"))
    ]


def built_in_aliases() -> list[Alias]:
    """Model-labelled spellings of the same thing. They apply with or without the catalogue's facts."""
    with (_HERE / "aliases.csv").open(encoding="utf-8", newline="") as file:
        return [Alias(**row) for row in csv.DictReader(file)]


def _table(source: Source, path: Path) -> Table:
    content = path.read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    # The digest keeps one file's blank nodes apart from another's.
    statements = triples_of(ox.parse(content, ox.RdfFormat.TURTLE), blank_prefix=f"c{digest[:8]}n")
    return Table(source, path.stem, path.name, digest, EDITION, EditionBasis.BUILT_IN, list(statements))
