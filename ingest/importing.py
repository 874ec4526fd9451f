"""One plain file into tables of statements."""

import hashlib
from dataclasses import dataclass, field
from datetime import date
from enum import Enum, auto
from pathlib import PurePosixPath

from computekg.errors import InputError
from computekg.ingest.inventories.entries import NETBOX, Cluster, Listing, NotReadError, statements_of
from computekg.ingest.inventories.netbox.exports import export_merit, read_export
from computekg.ingest.inventories.recognition import read_inventory
from computekg.ingest.readers.delimited import read_delimited
from computekg.ingest.readers.encoding import decode, text_in
from computekg.ingest.readers.files import HEAD_BYTES, InputFile
from computekg.ingest.readers.grid import Grid, quoted
from computekg.ingest.readers.json_rows import is_json, read_json
from computekg.ingest.readers.options import ReadOptions
from computekg.ingest.readers.problems import Problem
from computekg.ingest.readers.rdf.reading import is_rdf, read_rdf
from computekg.ingest.readers.sheets import Sheet, read_sheet
from computekg.ingest.readers.workbooks import read_workbook
from computekg.ingest.recognition import LOOKED_FOR, Recognition, merit, recognise
from computekg.ingest.sources.data_set import Edition
from computekg.ingest.sources.other_tables import OtherTableError
from computekg.ingest.sources.registry import RECOGNISED
from computekg.ingest.statements import TableWriter
from computekg.rdf.triples import Triple
from computekg.store.record import EditionBasis, Record, Source, Table

RESERVED_SOURCES = frozenset({*RECOGNISED, "catalogue", "catalogue-model-labelled"})

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".xlsm", ".xlsb", ".ods", ".jsonl", ".ndjson")


class Contents(Enum):
    DATA_SET = auto()
    OWN_TABLE = auto()
    LOOSE_TABLE = auto()  # read as the user's own, though many of its columns are not
    RDF = auto()
    OTHER = auto()


@dataclass
class Imported:
    tables: list[Table] = field(default_factory=list)
    exports: list[Table] = field(default_factory=list)
    restored: Record | None = None
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    holds: Contents = Contents.OTHER
    imports: list[str] = field(default_factory=list)
    """The IRIs in its `owl:imports`."""


def holds_rdf(file: InputFile) -> bool:
    return not file.is_workbook and is_rdf(file.name, _head(file, 8 * HEAD_BYTES))


def import_file(file: InputFile, options: ReadOptions) -> Imported:
    """Raises an InputError if the file cannot be opened as what it is; bad cells come back as problems."""
    importing = _Importing(file, options)
    try:
        if holds_rdf(file):
            importing.add_rdf()
        else:
            importing.add_tables()
    except OSError as error:
        raise InputError(f"{file.shown}: {error.strerror or error}") from None
    except NotReadError as error:
        if file.named:
            raise
        importing.result.notes.append(f"Skipped {error}.")
    return importing.result


def _head(file: InputFile, length: int) -> bytes:
    with file.path.open("rb") as stream:
        return stream.read(length)


class _Importing:
    def __init__(self, file: InputFile, options: ReadOptions) -> None:
        self.result = Imported()
        self._file = file
        self._options = options
        self._decoding: list[str] = []
        with file.path.open("rb") as stream:
            self._sha256 = hashlib.file_digest(stream, "sha256").hexdigest()

    def add_rdf(self) -> None:
        rdf = read_rdf(self._file.path, self._file.shown, self._options.limits, self._options.encoding)
        self.result.holds = Contents.RDF
        self.result.notes += rdf.notes
        self.result.restored = rdf.restored
        self.result.imports += rdf.imports
        if rdf.restored is None:
            table = self._table(self._source(None), "graph", "", None, rdf.statements)
            (self.result.exports if rdf.is_export else self.result.tables).append(table)

    def add_tables(self) -> None:
        file, text = self._file, self._text()
        if text and (listings := read_inventory(text, file.shown)):
            for listing in listings:
                self._add_listing(listing, "")
            return
        grids = [grid for grid in self._grids(text) if not self._add_netbox_export(grid)]
        if self.result.tables and not any(grid.lines for grid in grids):
            return
        found = [(grid, recognise(grid)) for grid in grids if grid.lines]
        # A name alone is enough only where the user can have meant nothing else.
        is_meant = file.named and len(found) == 1 and not self.result.tables
        usable = {id(grid): known for grid, known in found if known and (is_meant or known.is_convincing)}
        if not usable and file.named and not self.result.tables:
            raise InputError(f"{file.shown}: {self._what_it_holds()}. {LOOKED_FOR}")
        if not usable and not self.result.tables:
            self.result.notes.append(f"{file.shown}: skipped, not a table that computekg uses.")
            return
        for grid, _ in found:
            if known := usable.get(id(grid)):
                self._add_table(grid, known, grid.sheet if len(found) > 1 else "")
            else:
                self.result.notes.append(f"{file.shown}:{grid.sheet}: skipped, not a table that computekg uses.")

    @property
    def _is_table(self) -> bool:
        """Whether a failure to read the file is an error, and not a reason to skip it."""
        return self._file.named or self._file.name.lower().endswith(_TABLE_SUFFIXES)

    def _text(self) -> str:
        """Empty for a workbook, and for a stray file that is not text."""
        if self._file.is_workbook:
            return ""
        try:
            text, self._decoding = decode(self._file.path.read_bytes(), self._file.shown, self._options.encoding)
        except InputError:
            if self._is_table:
                raise
            return ""
        return text

    def _grids(self, text: str) -> list[Grid]:
        file, notes = self._file, self._decoding
        try:
            if file.is_workbook:
                grids, notes = read_workbook(file.path, file.shown, self._options.limits)
            elif is_json(text):
                grids = read_json(text, file.shown)
            else:
                grid = read_delimited(text, file.shown, lambda head: export_merit(head, file.name) or merit(head))
                grids = [grid] if grid else []
        except InputError:
            if self._is_table or (is_json(text) and file.name.lower().endswith(".json")):
                raise
            return []
        self.result.notes += notes if grids else []
        return grids

    def _add_netbox_export(self, grid: Grid) -> bool:
        if listing := read_export(grid, self._file.name, self._file.shown):
            self._add_listing(listing, grid.sheet)
        return listing is not None

    def _add_listing(self, listing: Listing, tab: str) -> None:
        """NetBox's files are one source, since they refer to each other."""
        entries, facility = list(listing.entries), self._options.facility
        is_netbox = listing.table.startswith(NETBOX)
        if facility and not is_netbox:
            entries.append(Cluster(facility))
        source = Source("netbox") if is_netbox and not self._options.source else self._source(None)
        self.result.holds = Contents.OWN_TABLE
        self.result.notes += [*self._decoding, *listing.notes]
        self.result.tables.append(self._table(source, listing.table, tab, None, statements_of(entries)))

    def _what_it_holds(self) -> str:
        if self._file.is_workbook:
            return "no sheet has a header row that computekg knows"
        head = text_in(_head(self._file, HEAD_BYTES))
        if not (first_line := head.text.strip("\0 \t\r\n").partition("\n")[0]):
            return "the file is empty"
        return f"the file, which starts with {quoted(first_line)}, was not recognised"

    def _add_table(self, grid: Grid, known: Recognition, tab: str) -> None:
        shown, layout = self._file.shown + (f":{tab}" if tab else ""), known.importer.layout
        if self.result.holds is not Contents.DATA_SET:
            own = Contents.LOOSE_TABLE if known.is_loose else Contents.OWN_TABLE
            self.result.holds = Contents.DATA_SET if known.source else own
        if known.fit.missing or known.fit.rivals:
            self.result.problems += _header_problems(shown, known)
            return
        sheet = read_sheet(shown, grid, known.header_at, known.fit, self._options, published=known.source is not None)
        writer = TableWriter()
        try:
            edition = known.importer.write(sheet, writer)
        except OtherTableError as other:
            self.result.notes.append(str(other))
            return
        _remark_on_table(sheet, known)
        self.result.notes += sheet.notes
        self.result.problems += sorted(sheet.problems, key=lambda problem: problem.row or 0)
        if known.source and not edition and self._file.stamped:
            edition = Edition(self._file.stamped, EditionBasis.ZIP)
        source = self._source(known.source)
        name = f"{layout.name}-{table_of(sheet)}" if (table_of := known.importer.table_of) else layout.name
        self.result.tables.append(self._table(source, name, tab, edition, writer.statements))

    def _source(self, recognised: Source | None) -> Source:
        """Only a data set's own tables get its name and its tier."""
        given = self._options.source
        if recognised and (given is None or given.casefold() == recognised.name):
            return recognised
        if given and given.casefold() in RESERVED_SOURCES:
            raise InputError(f"{self._file.shown}: this is not a table of {given}, so give --source another name")
        name = given or PurePosixPath(self._file.name).stem.strip() or self._file.name
        if name.casefold() in RESERVED_SOURCES:
            self.result.notes.append(f"{self._file.shown}: its source is 'my-{name}', since '{name}' is taken.")
            name = f"my-{name}"
        return Source(name)

    def _table(self, source: Source, name: str, tab: str, shown: Edition | None, statements: list[Triple]) -> Table:
        given = self._options.edition
        today = Edition(date.today(), EditionBasis.FETCH if self._options.is_live else EditionBasis.TODAY)
        edition = Edition(given, EditionBasis.GIVEN) if given else shown or today
        file = self._file.name + (f":{tab}" if tab else "")
        return Table(source, name, file, self._sha256, edition.day, edition.basis, statements)


def _header_problems(file: str, known: Recognition) -> list[Problem]:
    name = known.importer.layout.name
    what = f"the {name} table of {known.source.name}" if known.source else f"a table of {name}"
    lacking = [f"this looks like {what}, but it lacks the column '{header}'" for header in known.fit.missing]
    doubled = [
        f"columns {one.position + 1} ({quoted(one.header)}) and {other.position + 1} ({quoted(other.header)}) "
        "mean the same; remove or rename one"
        for one, other in known.fit.rivals
    ]
    return [Problem(file, cause) for cause in lacking + doubled]


def _remark_on_table(sheet: Sheet, known: Recognition) -> None:
    if not sheet.rows and not sheet.problems:
        sheet.refuse("the table has a header and no rows")
    if known.source:
        if known.fit.absent:
            sheet.note(f"no column was found for {', '.join(map(quoted, known.fit.absent))}, so those are unknown.")
        return
    if len(known.fit.places) == 1:
        sheet.note(f"it has only names, which were read as {known.importer.layout.name}.")
    if known.fit.unused:
        sheet.note(f"columns not used: {', '.join(map(quoted, known.fit.unused))}.")
