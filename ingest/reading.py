"""From the paths that a user names to tables of statements, or to one error that names everything wrong."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from computekg.errors import InputError, ParameterError
from computekg.ingest.importing import Contents, Imported, holds_rdf, import_file
from computekg.ingest.owl_imports import CATALOG, follow_imports
from computekg.ingest.readers.confinement import Confinement
from computekg.ingest.readers.encoding import check_encoding
from computekg.ingest.readers.files import InputFile, Unpacker
from computekg.ingest.readers.options import ReadOptions
from computekg.ingest.readers.problems import Problem, refusal
from computekg.ingest.recognition import LOOKED_FOR
from computekg.ingest.sources.registry import ALL_DATA_SETS
from computekg.limits import MB
from computekg.progress import Progress, silent
from computekg.rdf.literals import clean
from computekg.store.record import Record, Table

__all__ = ["ReadOptions", "Reading", "read_inputs"]

# Text that would keep within the limits even at these rates is read without the cost of a child process.
_GREATEST_GROWTH = 1000
_MOST_SECONDS_PER_MB = 50


@dataclass(frozen=True)
class Reading:
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    exports: list[Table] = field(default_factory=list)
    """Our own exports, of which only the edits are the user's."""
    restored: Record | None = None


def read_inputs(paths: Sequence[Path], options: ReadOptions, progress: Progress = silent) -> Reading:
    options = _checked(options)
    with (
        tempfile.TemporaryDirectory(prefix="computekg-") as scratch,
        closing(Confinement(options.limits)) as confinement,
    ):
        unpacker = Unpacker(Path(scratch), options.limits)
        files = [file for path in dict.fromkeys(paths) for file in unpacker.files(Path(path))]
        catalogs = [file for file in files if file.name == CATALOG]
        files = [file for file in files if file.name != CATALOG]
        imports = []
        for done, file in enumerate(files):
            progress(f"Reading {file.name}", done, len(files))
            imports.append((file, _import(file, options, confinement)))
        imports = follow_imports(imports, catalogs, unpacker, lambda file: _import(file, options, confinement))
    imports = _without_strays(imports, options)
    reading = _gathered([_unless_outranked(file, imported, imports) for file, imported in imports], unpacker.notes)
    if not reading.tables and not reading.exports and reading.restored is None:
        where = ", ".join(clean(str(path)) for path in paths)
        looked_for = "" if any(imported.holds is Contents.DATA_SET for _, imported in imports) else f" {LOOKED_FOR}."
        raise InputError("\n  ".join([f"Found nothing to ingest in {where}.{looked_for}", *reading.notes]))
    return reading


def _checked(options: ReadOptions) -> ReadOptions:
    if options.date_order not in (None, "dmy", "mdy"):
        raise ParameterError("--date-order", f"'{options.date_order}' is neither dmy nor mdy")
    if options.decimal not in (None, "point", "comma"):
        raise ParameterError("--decimal", f"'{options.decimal}' is neither point nor comma")
    check_encoding(options.encoding)
    if options.source is None:
        return options
    if not (source := " ".join(clean(options.source).split())):
        raise ParameterError("--source", "the name is empty")
    return replace(options, source=source)


def _import(file: InputFile, options: ReadOptions, confinement: Confinement) -> Imported:
    limits = options.limits
    is_small = file.size / MB <= min(
        limits.input_memory_mb / _GREATEST_GROWTH, limits.input_timeout / _MOST_SECONDS_PER_MB
    )
    try:
        if file.is_workbook or not is_small or holds_rdf(file):
            return confinement.run(partial(import_file, file, options), file.shown)
        return import_file(file, options)
    except InputError as error:
        return Imported(problems=[Problem("", str(error).removesuffix("."))])


def _without_strays(
    imports: Sequence[tuple[InputFile, Imported]], options: ReadOptions
) -> list[tuple[InputFile, Imported]]:
    """A publisher adds tables to its downloads. Read as the user's own, one would outrank the data set beside it."""
    folders = {file.folder for file, imported in imports if not file.named and imported.holds is Contents.DATA_SET}

    def is_stray(file: InputFile, imported: Imported) -> bool:
        if imported.holds is Contents.DATA_SET or not (imported.tables or imported.problems):
            return False
        # People do keep their own tables in a folder with a data set, but hardly in its zip.
        is_doubtful = imported.holds is Contents.LOOSE_TABLE or (file.is_zipped and imported.holds is not Contents.RDF)
        return options.data_sets_only or (is_doubtful and file.folder in folders)

    advice = "" if options.data_sets_only else " If it is your own, name the file itself."
    return [
        (file, Imported(notes=[f"{file.shown}: skipped, no known table of the data set that it came with.{advice}"]))
        if is_stray(file, imported)
        else (file, imported)
        for file, imported in imports
    ]


def _unless_outranked(file: InputFile, imported: Imported, imports: Sequence[tuple[InputFile, Imported]]) -> Imported:
    """Epoch's download of models holds four selections with the same columns, and a source has one such table."""
    for data_set in ALL_DATA_SETS:
        for importer in data_set.importers:
            if file.named or not importer.usual_file or importer.usual_file in file.name.lower():
                continue
            slot = (data_set.source, importer.layout.name)
            holders = [other for other, got in imports if slot in ((table.source, table.name) for table in got.tables)]
            if file in holders and (usual := [o.name for o in holders if importer.usual_file in o.name.lower()]):
                return Imported(notes=[f"{file.shown}: skipped, since {usual[0]} is the table of {slot[0].name}."])
    return imported


def _gathered(imports: Sequence[Imported], notes: Sequence[str]) -> Reading:
    if problems := [problem for imported in imports for problem in imported.problems]:
        raise refusal(problems)
    records = [imported.restored for imported in imports if imported.restored is not None]
    if len(records) > 1:
        raise InputError("Several of these files are exports of a whole store. Restore one of them.")
    return Reading(
        [table for imported in imports for table in imported.tables],
        list(dict.fromkeys([*notes, *(note for imported in imports for note in imported.notes)])),
        [table for imported in imports for table in imported.exports],
        records[0] if records else None,
    )
