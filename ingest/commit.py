"""Everything that makes a commit: init, ingest, remove and rollback."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from rapidfuzz import process

from computekg.collector import HiddenGarbage, without_collection
from computekg.errors import InputError, NotFoundError, ParameterError, StaleError
from computekg.export.backup import Backup
from computekg.ingest.build.assemble import assemble, build
from computekg.ingest.catalogue.loading import catalogue_tables
from computekg.ingest.changes import Changes, compare, stated_facts
from computekg.ingest.editions import TableOutcome, merge
from computekg.ingest.export_edits import edits_only
from computekg.ingest.growth import build_within
from computekg.ingest.reading import Reading, ReadOptions, read_inputs
from computekg.ingest.upgrading import new_contradictions
from computekg.limits import Limits
from computekg.progress import Progress
from computekg.rdf.triples import Graph
from computekg.reasoner.check.findings import Finding, RefusedError, Severity
from computekg.store.local import LocalStore, Writer
from computekg.store.record import EditionBasis, Record, Table, Tier
from computekg.store.tags import record_fingerprint
from computekg.wording import counted

_BUILT_IN = (Tier.CATALOGUE, Tier.MODEL_LABELLED)
_EARLIER_BUILDS = HiddenGarbage()
_UNPROVEN = (
    "This backup has contradictions. Either it was edited, which its format cannot show, or only this release's rules "
    "find them. `computekg check --severity contradiction` lists them, and `--strict` would refuse it."
)


@dataclass(frozen=True)
class Summary:
    """What a command did to the store, or would do."""

    commit: int | None = None
    """None if nothing was committed."""
    tables: list[TableOutcome] = field(default_factory=list)
    changes: Changes = field(default_factory=lambda: Changes([]))
    findings: list[Finding] = field(default_factory=list)
    """All the findings of the new state."""
    notes: list[str] = field(default_factory=list)
    snapshot: str | None = None
    """The id of the snapshot that is current afterwards."""


class Committer:
    """If `expected` names snapshots, a change is refused unless one of them is still the current one."""

    def __init__(
        self, store: LocalStore, progress: Progress, expected: Sequence[str] = (), limits: Limits | None = None
    ) -> None:
        self._limits = limits or Limits.from_environment()
        self._expected = expected
        self._store = store
        self._progress = progress

    def create(self) -> bool:
        """Makes a store with the catalogue, unless another process has just done so."""
        with self._writing() as writer:
            if self._store.exists():
                return False
            self._commit(writer, (), catalogue_tables(), "Create the store with the starter catalogue")
            return True

    def init(self, empty: bool) -> Summary:
        """On a store that exists this loses nothing: it only brings the catalogue up to this release's."""
        with self._writing() as writer:
            if not self._store.exists():
                message = "Create an empty store" if empty else "Create the store with the starter catalogue"
                return self._commit(writer, (), () if empty else catalogue_tables(), message)
            record = self._store.record()
            held = [table for table in record if table.source.tier in _BUILT_IN]
            if empty and held:
                note = "It keeps its catalogue; `computekg remove` takes out a source."
                return self._unchanged(notes=[f"There is a store at {self._store.directory} already. {note}"])
            if empty or _identity(held) == _identity(catalogue_tables()):
                return self._unchanged(notes=[f"There is a store at {self._store.directory} already."])
            others = [table for table in record if table.source.tier not in _BUILT_IN]
            return self._commit(writer, record, [*others, *catalogue_tables()], "Load the starter catalogue")

    def ingest(self, paths: Sequence[Path], options: ReadOptions, dry_run: bool, strict: bool, force: bool) -> Summary:
        with without_collection():
            reading = read_inputs(paths, options, self._progress)
        with self._writing() as writer:
            record = self._store.record()
            base = record if reading.restored is None else _restorable(record, reading.restored, force)
            edits, notes = self._edits(reading, base)
            merged = merge(base, [*reading.tables, *edits], force)
            notes = [*reading.notes, *notes, *merged.notes]
            # No store has accepted an edited backup, and its tables' checksums are still those of the old files.
            is_edited = base.is_edited if isinstance(base, Backup) else False
            is_new = merged.changes_record or _identity(base) != _identity(record)
            is_new = is_new or (is_edited is not False and record_fingerprint(base) != record_fingerprint(record))
            if not is_new and not strict:
                notes += _restore_tags(None if dry_run else writer, reading.restored)
                return replace(self._unchanged(notes), tables=merged.outcomes)
            names = sorted({table.source for table in merged.outcomes})
            message = f"Ingest {', '.join(names)}" if reading.restored is None else "Restore an export"
            gapless = {*names, *(table.source.name for table in reading.restored or ())} if strict else set()
            committing = writer if is_new and not dry_run else None
            accepted = None if is_edited or (is_edited is None and strict) else base
            summary = self._commit(committing, record, merged.record, message, gapless, accepted)
            if is_edited is None and any(found.severity is Severity.CONTRADICTION for found in summary.findings):
                notes.append(_UNPROVEN)
            notes += _restore_tags(None if dry_run else writer, reading.restored)
            return replace(summary, tables=merged.outcomes, notes=notes)

    def edit(
        self,
        change: Callable[[Record], Record],
        message: str,
        dry_run: bool,
        vet: Callable[[Graph], None] | None = None,
    ) -> Summary:
        """Commits what `change` makes of the record. No other writer comes between its reading and the commit.

        `vet` is given the new default graph, and refuses it by raising.
        """
        with self._writing() as writer:
            record = self._store.record()
            changed = change(record)
            if list(changed) == list(record):
                return self._unchanged([])
            return self._commit(None if dry_run else writer, record, changed, message, vet=vet)

    def remove(self, source: str, dry_run: bool) -> Summary:
        with self._writing() as writer:
            record = self._store.record()
            require_source(record, source)
            kept = [table for table in record if table.source.name != source]
            return self._commit(None if dry_run else writer, record, kept, f"Remove {source}")

    def rollback(self, steps: int, to: int | str | None, dry_run: bool) -> Summary:
        with self._writing() as writer:
            commit = self._store.commit_at(self._steps_back(steps) if to is None else to)
            record = commit.tables
            target = commit.number if self._store.has_in_history(commit) else None
            message = f"Roll back to commit {target}" if target else f"Roll back to the tag {to}"
            committing = None if dry_run else writer
            return self._commit(committing, self._store.record(), record, message, accepted=record, returns_to=target)

    def _steps_back(self, steps: int) -> int:
        """A rollback stands where its target stood, so that a second one goes further back."""
        log = self._store.log()
        returns = {commit.number: commit.rolled_back_to for commit in log if commit.rolled_back_to is not None}
        number = log[0].number
        for done in range(steps):
            while number in returns:
                number = returns[number]
            number -= 1
            if number < log[-1].number:
                raise NotFoundError(f"Cannot go back {steps}: the history reaches back {done} from here.")
        return number

    def _edits(self, reading: Reading, record: Record) -> tuple[list[Table], list[str]]:
        tables, notes = [], []
        for export in reading.exports:
            previous = [old for old in record if (old.source.name, old.name) == (export.source.name, export.name)]
            table, remarks = edits_only(export, previous, self._graph_finder(record))
            notes += remarks
            if table.edition_basis is EditionBasis.TODAY:
                table = replace(table, edition_basis=EditionBasis.EDIT)
            if table.statements or previous:
                tables.append(table)
        return tables, notes

    def _graph_finder(self, current: Record) -> Callable[[str | None], Graph | None]:
        def graph_at(snapshot_id: str | None) -> Graph | None:
            if snapshot_id is None:
                return build(current).graph
            commit = next((commit for commit in self._store.log() if commit.id == snapshot_id), None)
            return build(commit.tables).graph if commit else None

        return graph_at

    def _commit(
        self,
        writer: Writer | None,
        old: Record,
        new: Record,
        message: str,
        gapless: set[str] | None = None,
        accepted: Record | None = None,
        returns_to: int | None = None,
        vet: Callable[[Graph], None] | None = None,
    ) -> Summary:
        """Builds and checks the new record, and commits it if there is a writer.

        The contradictions of `accepted`, by default the old record, are no reason to refuse it.
        """
        limits = self._limits if returns_to is None else None
        built, provenance, graphs = build_within(limits, new, self._store, self._progress)
        if contradictions := new_contradictions(built.findings, old if accepted is None else accepted):
            raise RefusedError(counted(len(contradictions), "contradiction"), contradictions)
        if vet:
            vet(built.graph)
        if gapless:
            ours = [claims for claims in provenance.claims if claims.source.name in gapless]
            gaps = [finding for finding in built.findings if finding.severity is Severity.GAP]
            if gaps := [gap for gap in gaps if any(claims.speaks_of(gap.iri or "") for claims in ours)]:
                raise RefusedError(f"--strict found {counted(len(gaps), 'gap')}", gaps)
        if writer:
            graphs.add(built.dataset)
        previous = self._store.previous(graphs)
        before = previous.graphs if previous else stated_facts(assemble(old, self._progress), graphs.numbering)
        changes = compare(before, graphs)
        commit = writer.commit(new, graphs, message, self._progress, previous, returns_to) if writer else None
        snapshot = commit.id if commit else self._store.current_id()
        return Summary(commit.number if commit else None, changes=changes, findings=built.findings, snapshot=snapshot)

    def _unchanged(self, notes: list[str]) -> Summary:
        return Summary(notes=notes, snapshot=self._store.current_id())

    @contextmanager
    def _writing(self) -> Iterator[Writer]:
        _EARLIER_BUILDS.collect_if_grown()
        with self._store.writer(progress=self._progress) as writer, without_collection():
            if self._expected and (current := self._store.current_id()) not in self._expected:
                raise StaleError(
                    f"The store is at snapshot {current}, which is not the one expected. Nothing was changed."
                )
            yield writer


def require_source(record: Record, source: str) -> None:
    names = sorted({table.source.name for table in record})
    if source not in names:
        near = [name for name, _, _ in process.extract(source, names, limit=3, score_cutoff=60)]
        raise NotFoundError(f"There is no source '{source}'. The store has: {', '.join(names) or 'none'}.", near)


def _restorable(record: Record, restored: Record, force: bool) -> Record:
    """A restore replaces the whole record, so that the answers are the export's."""
    coming = _identity(restored)
    own = [table for table in record if table.source.tier not in _BUILT_IN]
    if (at_risk := sorted({table.source.name for table in own if not _identity([table]) <= coming})) and not force:
        raise InputError(
            f"Restoring this export would replace the store's own tables of {', '.join(at_risk)}. "
            "Restore it into a new store, or pass --force; `computekg rollback` can undo that."
        )
    return restored


def _restore_tags(writer: Writer | None, restored: Record | None) -> list[str]:
    """A tag that the store has already stays as it is."""
    notes = []
    for tag in restored.tags if writer and isinstance(restored, Backup) else ():
        try:
            if writer and writer.restore(tag):
                notes.append(f"Restored the tag {tag.name}.")
        except ParameterError as error:
            notes.append(f"The tag {tag.name} was not restored: {error.cause}.")
    return notes


def _identity(record: Record) -> set[tuple[str, str, str, str]]:
    return {(table.source.name, table.name, table.sha256, table.edition.isoformat()) for table in record}
