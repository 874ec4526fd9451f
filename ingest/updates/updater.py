"""An update, or a graph sent to the Graph Store, as one checked commit."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from computekg.errors import InputError
from computekg.ingest.commit import Committer, Summary
from computekg.ingest.readers.rdf.reading import spelling_notes
from computekg.ingest.reading import ReadOptions, read_inputs
from computekg.ingest.updates.evaluation import NEW_BLANK, Evaluation, parse_update
from computekg.ingest.updates.leftovers import check_deletions
from computekg.ingest.updates.names import missing_names
from computekg.ingest.updates.recording import Recording, with_statements
from computekg.ingest.updates.requested import EDITS, Requested
from computekg.limits import Limits
from computekg.rdf.terms import CKG, source_name
from computekg.rdf.triples import Graph, Term, is_blank
from computekg.sparql.query import Query
from computekg.sparql.update import Manage, Modify, Operation
from computekg.store.layout import Layout
from computekg.store.local import LocalSnapshot, LocalStore
from computekg.store.record import Record, Source, Table


class Updater:
    def __init__(self, store: LocalStore, committer: Committer, limits: Limits, dry_run: bool) -> None:
        self._store, self._committer, self._limits, self._dry_run = store, committer, limits, dry_run

    def update(self, update: Query) -> Summary:
        operations = parse_update(update, self._limits)
        return self._run(operations, f"Update {_sources_named(operations)}")

    def drop_graph(self, graph: str) -> Summary:
        return self._run([Manage("DROP", graph)], f"Remove {source_name(graph)}")

    def add_to_graph(self, graph: str | None, file: Path) -> Summary:
        table, notes = self._read(graph, file)

        def new(term: Term) -> Term:
            return NEW_BLANK + str(term)[2:] if is_blank(term) else term

        def request(requested: Requested, snapshot: LocalSnapshot) -> None:
            for subject, predicate, value in table.statements if table else ():
                requested.insert((str(new(subject)), predicate, new(value)), graph)

        return replace(self._commit(request, f"Add to {source_name(graph or '') or EDITS}"), notes=notes)

    def replace_graph(self, graph: str, file: Path) -> Summary:
        table, notes = self._read(graph, file)
        name = Requested(self._store.record()).writable(graph)

        def change(record: Record) -> Record:
            held = [old for old in record if old.source.name == name]
            others = [old for old in record if old.source.name != name]
            if table is None:
                return others
            if [old.sha256 for old in held] == [table.sha256]:
                return record
            with self._store.open_snapshot() as snapshot:
                names = missing_names(snapshot, graph, table.statements)
            return [*others, with_statements(table, [*table.statements, *names])]

        return replace(self._committer.edit(change, f"Replace {name}", self._dry_run), notes=notes)

    def _read(self, graph: str | None, file: Path) -> tuple[Table | None, list[str]]:
        name = Requested(self._store.record()).writable(graph)
        if not file.stat().st_size:
            return None, []
        reading = read_inputs([file], ReadOptions(name, limits=self._limits))
        if [(table.source, table.name) for table in reading.tables] != [(Source(name), "graph")] or reading.exports:
            raise InputError("The body is not one plain RDF graph. Send tables and exports to /api/v1/sources/NAME.")
        # A graph that was read from here names its tables, which the build numbers afresh.
        table = reading.tables[0]
        return with_statements(table, [s for s in table.statements if s[1] != CKG.statedIn]), reading.notes

    def _run(self, operations: Sequence[Operation], message: str) -> Summary:
        def request(requested: Requested, snapshot: LocalSnapshot) -> None:
            Evaluation(snapshot, requested, self._limits, Layout(self._store.directory).work).run(operations)

        return self._commit(request, message)

    def _commit(self, request: Callable[[Requested, LocalSnapshot], None], message: str) -> Summary:
        notes: list[str] = []
        recordings: list[Recording] = []

        def change(record: Record) -> Record:
            snapshot, requested = held.enter_context(self._store.open_snapshot()), Requested(record)
            request(requested, snapshot)
            inserted = [statement for source in requested.sources.values() for statement in source.inserted]
            notes.extend(spelling_notes(inserted, "The update"))
            recordings.append(Recording(record, snapshot))
            changed = recordings[0].apply(requested)
            if list(changed) == list(record):
                vet(None)
            return changed

        def vet(graph: Graph | None) -> None:
            notes.extend(check_deletions(recordings[0], graph))
            held.close()  # Or the commit could not prune the old snapshot.

        with ExitStack() as held:
            summary = self._committer.edit(change, message, self._dry_run, vet)
        return replace(summary, notes=[*notes, *summary.notes])


def _sources_named(operations: Sequence[Operation]) -> str:
    graphs: set[object] = set()
    for operation in operations:
        if isinstance(operation, Modify):
            graphs |= {pattern.graph for pattern in (*operation.delete, *operation.insert)}
        elif isinstance(operation, Manage):
            graphs.add(operation.graph)
        else:
            graphs |= {operation.target, *([operation.origin] if operation.verb == "MOVE" else [])}
    names = {source_name(graph) or EDITS if isinstance(graph, str) else EDITS for graph in graphs}
    return ", ".join(sorted(names))
