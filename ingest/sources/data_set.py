"""What a module of this folder declares. The registry finds every `DATA_SETS` here by itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.sheets import Sheet
from computekg.ingest.statements import TableWriter
from computekg.store.record import EditionBasis, Record, Source, Table, Tier


class Edition(NamedTuple):
    day: date
    basis: EditionBasis


@dataclass(frozen=True)
class Importer:
    layout: Layout
    write: Callable[[Sheet, TableWriter], Edition | None]
    """Returns the edition if the table shows it."""
    usual_file: str = ""
    """Part of a file name that picks this table from a download that holds others with the same columns."""
    table_of: Callable[[Sheet], str] | None = None
    """Where several tables share the layout and only their rows tell them apart: which one this is."""


@dataclass(frozen=True)
class DataSet:
    source: Source
    importers: Sequence[Importer]
    date: Callable[[dict[str, Table], date], dict[str, Table]] | None = None
    """Given its tables by name, and today: the tables whose editions only several together can tell."""
    complete: Callable[[dict[str, Table], Record], dict[str, Table]] | None = None
    """Given its tables by name, and the whole record: the tables with what follows from several."""


def from_epoch(name: str, title: str, page: str) -> Source:
    url = f"https://epoch.ai/data/{page}"
    return Source(name, Tier.PUBLIC, title, f"Epoch AI, '{title}'. Published online at epoch.ai.", "CC BY 4.0", url)
