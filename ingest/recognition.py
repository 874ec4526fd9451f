"""Which importer a table is for, and which of its rows is the header."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from computekg.ingest.readers.grid import Grid, Line, text_of
from computekg.ingest.readers.headers import key_of
from computekg.ingest.readers.layouts import Fit
from computekg.ingest.readers.stacked_headers import joined_headers
from computekg.ingest.sources import own_accelerators, own_aliases, own_facilities, own_relations
from computekg.ingest.sources.data_set import Importer
from computekg.ingest.sources.other_tables import OTHER_TABLES
from computekg.ingest.sources.registry import ALL_DATA_SETS, RECOGNISED
from computekg.store.record import Source

LOOKED_FOR = (
    f"Looked for RDF; for the columns of {', '.join(RECOGNISED)}; for Slurm's, Kubernetes' and NetBox's exports; "
    "and for a header row of facilities (name, gpu_count, power_mw, …), accelerators (name, memory_gb, tdp_w, …), "
    "relations (from, relation, to) or aliases (alias, same_as)"
)

_OWN = [Importer(own.LAYOUT, own.write) for own in (own_facilities, own_accelerators, own_relations, own_aliases)]
_PUBLISHED_TABLES = [
    *((data_set.source, importer) for data_set in ALL_DATA_SETS for importer in data_set.importers),
    *((RECOGNISED[name], importer) for name, importer in OTHER_TABLES.items()),
]
_HEADER_DEPTH = 50
_REMARKS = frozenset({"", "id", "note", "notes", "comment", "comments", "description", "remarks"})
_MOST_COLUMNS = 2000
_PUBLISHED = 1000


class Recognition(NamedTuple):
    merit: int
    importer: Importer
    source: Source | None
    """None for a user's own table."""
    fit: Fit
    header_at: int = 0

    @property
    def is_convincing(self) -> bool:
        """A table that was merely found in a folder or zip must look like ours by more than a name or two."""
        understood = _telling(self.fit)
        return self.source is not None or understood > 3 or understood > max(1, len(self.fit.unused))

    @property
    def is_loose(self) -> bool:
        """Over a quarter of its columns mean nothing to us, as is usual for a table that was made for others."""
        return 3 * len(self.fit.unused) > len(self.fit.places)


def _telling(fit: Fit) -> int:
    """How many of the known columns say what the table is about. Any table can have an id or a note."""
    return sum(not column.occasional for column in fit.places)


def recognise(grid: Grid) -> Recognition | None:
    best = None
    for index, line in enumerate(grid.lines[:_HEADER_DEPTH]):
        found = _as_header(line)
        if found and (best is None or found.merit > best.merit):
            best = found._replace(header_at=index)
        # Past a header of two columns come data, in which an accelerator may well be called "GPU".
        if best and best.merit > 4:
            break
    return best if best is None or best.source else _with_second_row(grid, best)


def _with_second_row(grid: Grid, single: Recognition) -> Recognition:
    """The header joined with the row above or below it, if more of it is understood that way."""
    best = single
    for at in (single.header_at - 1, single.header_at):
        if at < 0 or at + 1 == len(grid.lines) or grid.lines[at].number + 1 != grid.lines[at + 1].number:
            continue
        for importer in _OWN:
            found = _own(joined_headers(grid.lines[at], grid.lines[at + 1], importer.layout) or ())
            # Under the header comes data as a rule, so there a tie is no reason to join.
            if found and found.importer is importer and found.merit >= best.merit + (at == single.header_at):
                best = found._replace(header_at=at, fit=replace(found.fit, header_rows=2))
    is_same = best.importer is single.importer and best.fit.places == single.fit.places
    return single if is_same else best


def merit(grid: Grid) -> int:
    found = recognise(grid)
    return found.merit if found else 0


def _as_header(line: Line) -> Recognition | None:
    headers = [text_of(cell) for cell in line.cells]
    if len(headers) - headers.count("") > _MOST_COLUMNS:
        return None
    published, own = _published(headers), _own(headers)
    # A user's table may borrow a few of a data set's headers, and must not then replace the data set.
    if published and published.fit.layout.columns and own and not own.fit.missing:
        return own if len(own.fit.places) > len(published.fit.places) else published
    return published or own


def _published(headers: Sequence[str]) -> Recognition | None:
    candidates = [
        Recognition(_PUBLISHED + signs, importer, source, importer.layout.fit(headers))
        for source, importer in _PUBLISHED_TABLES
        if (signs := importer.layout.signs_in(headers)) >= importer.layout.signs_needed
    ]
    return max(candidates, key=lambda found: found.merit, default=None)


def _own(headers: Sequence[str]) -> Recognition | None:
    fits = [(importer, importer.layout.fit(headers)) for importer in _OWN]
    # A count of GPUs makes it a table of facilities, however many columns describe their chips.
    if own_facilities.GPU_COUNT in fits[0][1].places:
        fits = fits[:1]
    importer, fit = max(fits, key=lambda pair: (_telling(pair[1]), not pair[1].missing))
    if _telling(fit) > 1 or (_telling(fit) and not fit.missing and _stands_alone(fit)):
        return Recognition(2 * _telling(fit) + (not fit.missing), importer, None, fit)
    return None


def _stands_alone(fit: Fit) -> bool:
    """A column of names makes a table only if nothing beside it hints at another subject."""
    return all(key_of(header) in _REMARKS for header in fit.unused)
