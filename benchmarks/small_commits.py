"""Queries and disk use over a thousand small commits, against a fresh load of the same graph.

python -m benchmarks.small_commits
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import count, cycle, permutations
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import numpy as np
import pyoxigraph as ox

import computekg
from benchmarks.generator import World
from benchmarks.questions import QUESTIONS, WORDINGS
from benchmarks.reads import WrongAnswerError
from computekg.limits import MB
from computekg.progress import silent
from computekg.rdf.terms import CKG, PREFIXES, RDF
from computekg.sparql.database import Database
from computekg.store.loading import Previous, build_snapshot
from computekg.store.local import LocalStore
from computekg.store.numbered import NumberedDataset, Numbering
from computekg.store.snapshots import DATABASE, NUMBERED

_BY_SOURCE = "SELECT ?g (COUNT(*) AS ?n) { ?f a ckg:Cluster GRAPH ?g { ?f rdfs:label ?name } } GROUP BY ?g ORDER BY ?g"
_ANNEXES = 20
_ANY_BUDGET = 100_000 * MB

Writes = Callable[[Path, World], Iterator[object]]
"""Each step makes one commit."""


class Ratios(NamedTuple):
    """The queries' CPU time against a fresh load's, as geometric means."""

    aged: float
    control: float
    """Of a second fresh load, so it differs from 1 by noise alone."""


@dataclass(frozen=True)
class Checkpoint:
    commits: int
    logged_quads: int
    """The changes that are in the write-ahead log, and not yet in the table files."""
    from_disk: Ratios
    from_memory: Ratios
    record_mb: float
    manifests_mb: float
    snapshots_mb: float
    fresh_mb: float
    commit_cpu_ms: float


def users_writes(store: Path, world: World) -> Iterator[object]:
    """In turn: a file of one row, a corrected value, a new cluster, and the removal of an earlier one."""
    row = store.with_name("annexe.csv")
    counted = cycle(row.name for row in world.facilities if row.gpu_count and not row.accelerator)
    with computekg.open(store) as graph:
        for turn in count():
            row.write_text(f"name,gpu_count,country\nAnnexe {turn},{turn + 1},France\n")
            yield graph.ingest(row, source=f"annexe-{turn % _ANNEXES}")
            had = f'?f rdfs:label "{next(counted)}" ; infra:hasGPUCount ?n BIND(?n + 8 AS ?more)'
            yield graph.update(
                f"DELETE {{ ?f infra:hasGPUCount ?n }} INSERT {{ ?f infra:hasGPUCount ?more }} WHERE {{ {had} }}"
            )
            shed = f'id:cluster-shed-{turn} a ckg:Cluster ; rdfs:label "Shed {turn}" ; infra:hasGPUCount 4'
            yield graph.update(f"INSERT DATA {{ {shed} }}")
            yield graph.update(f"DELETE DATA {{ {shed} }}")


def snapshot_writes(store: Path, world: World) -> Iterator[object]:
    """Without the build, which a larger graph makes too dear: each moves one cluster's statements to a new IRI."""
    local = LocalStore(store)
    folder, record = store / "snapshots" / local.current_id(), local.record()
    graphs = NumberedDataset.read(folder / NUMBERED, Numbering())
    clusters = sorted(node for node, _, of_class in graphs[None].only(RDF.type) if of_class == CKG.Cluster)
    while True:
        cluster = clusters.pop(0)
        clusters.append(f"{cluster}x")
        moved = NumberedDataset(graphs.numbering)
        moved.add({name: [(clusters[-1], p, o) for _, p, o in graphs[name].about([cluster])] for name in graphs})
        for name, graph in graphs.items():
            own = moved[name].by_predicate
            for predicate, pairs in (graph - graph.about([cluster])).by_predicate.items():
                own[predicate] = np.sort(np.concatenate((pairs, own.get(predicate, pairs[:0]))))
        with local.writer() as writer:
            commit = writer.commit(record, moved, "Move a cluster", previous=Previous(folder, graphs))
        folder, graphs = store / "snapshots" / commit.id, moved
        yield commit


def measure_small_commits(
    writes: Writes, size: int, commits: int, folder: Path, checkpoints: int = 10, rounds: int = 2
) -> Iterator[Checkpoint]:
    world, store = World(size), folder / "store"
    with computekg.open(store) as graph:
        graph.init(empty=True)
        graph.ingest(*world.write(folder / "files"), source="estate")
    queries = [question.query(question.rounds(world)[0][0]) for question in (*QUESTIONS[:6], *WORDINGS)]
    steps, each = writes(store, world), commits // checkpoints
    for done in range(each, commits + 1, each):
        started = time.process_time()
        for _ in range(each):
            next(steps)
        cpu_ms = 1000 * (time.process_time() - started) / each
        fresh = folder / "fresh", folder / "control"
        with LocalStore(store).open_snapshot() as snapshot, ExitStack() as opened:
            logged = sum(file.read_bytes().count(b"\n") for file in snapshot.folder.glob("*.nq"))
            for path in fresh:
                build_snapshot(path, NumberedDataset.read(snapshot.folder / NUMBERED, Numbering()), b"", silent)
            paths = (snapshot.folder, *fresh)
            databases = [opened.enter_context(closing(Database(str(path / DATABASE)))) for path in paths]
            from_disk = _ratios([database.disk for database in databases], [*queries, _BY_SOURCE], rounds)
            from_memory = _ratios([_in_memory(database) for database in databases], queries, rounds)
        record, manifests, snapshots = (_megabytes(store / part) for part in ("tables", "commits", "snapshots"))
        fresh_mb = _megabytes(fresh[0])
        yield Checkpoint(done, logged, from_disk, from_memory, record, manifests, snapshots, fresh_mb, cpu_ms)
        for path in fresh:
            shutil.rmtree(path)


def _in_memory(database: Database) -> ox.Store:
    database.load(_ANY_BUDGET)
    assert database.memory is not None
    return database.memory


def _ratios(databases: Sequence[ox.Store], queries: Sequence[str], rounds: int) -> Ratios:
    """Of the aged database, a fresh load and the control.

    They take turns in every order, so that neither a busy machine nor a place in the turn favours one.
    """
    aged, control = [], []
    for query in queries:
        if len({_timed(database, query)[1] for database in databases}) > 1:  # This also warms the caches.
            raise WrongAnswerError(f"A fresh load gives other rows for {query}")
        orders = [*permutations(range(3))] * rounds
        turns = [{place: _timed(databases[place], query)[0] for place in order} for order in orders]
        aged.append(median(seconds[0] / seconds[1] for seconds in turns))
        control.append(median(seconds[2] / seconds[1] for seconds in turns))
    return Ratios(geometric_mean(aged), geometric_mean(control))


def _timed(database: ox.Store, query: str) -> tuple[float, bytes | None]:
    started = time.process_time()
    solutions = database.query(query, prefixes=PREFIXES)
    assert isinstance(solutions, ox.QuerySolutions)
    rows = solutions.serialize(format=ox.QueryResultsFormat.TSV)
    return time.process_time() - started, rows


def _megabytes(folder: Path) -> float:
    """A file with several links counts once."""
    found = (path.stat() for path in folder.rglob("*") if path.is_file())
    return sum({status.st_ino: status.st_size for status in found}.values()) / MB


def report_lines(title: str, checkpoints: Iterator[Checkpoint]) -> Iterator[str]:
    yield f"\n## {title}\n"
    yield "In brackets is a second fresh load against the first, which shows the noise.\n"
    yield (
        "| Commits | Quads in the log | Queries from disk | From memory | Record, MB | Manifests, MB | Snapshots, MB "
        "| A fresh one, MB | CPU of a commit, ms |"
    )
    yield f"|{' --- |' * 9}"
    for point in checkpoints:
        ratios = (f"{aged:.2f}× ({control:.2f}×)" for aged, control in (point.from_disk, point.from_memory))
        sizes = (point.record_mb, point.manifests_mb, point.snapshots_mb, point.fresh_mb)
        yield (
            f"| {point.commits:,} | {point.logged_quads:,} | {' | '.join(ratios)} "
            f"| {' | '.join(f'{size:.2f}' for size in sizes)} | {point.commit_cpu_ms:,.0f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=1000)
    parser.add_argument("--facilities", type=int, default=200, help="for users' writes; 0 leaves them out")
    parser.add_argument("--larger", type=int, default=5000, help="the same, for the snapshots alone")
    arguments = parser.parse_args()
    runs = ("Users' writes", users_writes, arguments.facilities), ("Snapshots alone", snapshot_writes, arguments.larger)
    for name, writes, size in (run for run in runs if run[2]):
        with tempfile.TemporaryDirectory(prefix="computekg-bench-") as folder:
            checkpoints = measure_small_commits(writes, size, arguments.commits, Path(folder))
            for line in report_lines(f"{name} at {size:,} facilities, against a fresh load", checkpoints):
                print(line, flush=True)


if __name__ == "__main__":
    main()
