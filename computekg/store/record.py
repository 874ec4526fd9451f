"""The record: each table's statements as its source gave them. Everything else is built from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from computekg.rdf.triples import Triple


class Tier(StrEnum):
    """Who stands behind a source. Where sources disagree, the one listed first here wins."""

    USER = "user"
    PUBLIC = "public"
    CATALOGUE = "catalogue"
    MODEL_LABELLED = "model-labelled"


class EditionBasis(StrEnum):
    """Where an edition's date came from, in words that follow the date in a summary."""

    GIVEN = "given"
    LAST_MODIFIED = "last-modified column"
    ZIP = "zip timestamps"
    LIST_NAME = "list name"
    TIMELINE = "timeline"
    BUILT_IN = "built in"
    EDIT = "day of the edit"
    FETCH = "day of the fetch"
    TODAY = "today"


@dataclass(frozen=True)
class Source:
    name: str
    tier: Tier = Tier.USER
    title: str | None = None
    credit: str | None = None
    licence: str | None = None
    url: str | None = None

    def __hash__(self) -> int:
        """A build looks a source up for every row, and a dataclass would hash all its fields each time."""
        return hash(self.name)


@dataclass(frozen=True)
class Table:
    """One edition of one table. A user's source can hold several files under one table name."""

    source: Source
    name: str
    """What the table holds, such as "timeline" or "facilities"; a new edition replaces its namesakes."""
    file: str
    """The file's name without its folder, and the sheet's after a colon."""
    sha256: str
    """Of the file's bytes."""
    edition: date
    edition_basis: EditionBasis
    statements: Sequence[Triple] = field(repr=False)


Record = Sequence[Table]
