"""The whole benchmark: `make bench`. It prints Markdown, and stops if any engine's answer differs from ours."""

import argparse
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.commits import measure_commits
from benchmarks.generator import World
from benchmarks.peers import program
from benchmarks.reads import Examination, WrongAnswerError, measure_reads
from benchmarks.report import report
from benchmarks.results import IN_MEMORY_SIZE, Results, Stage
from benchmarks.rivals import OXIGRAPH_ON_DISK, RDFLIB_ENDPOINT, RIVALS, VIRTUOSO
from benchmarks.startup import measure_startup
from benchmarks.write_latency import measure_write_latency
from benchmarks.writes import measure_checks, measure_writes

SIZES = (1_000, IN_MEMORY_SIZE, 100_000)


def run(
    sizes: Sequence[int], seconds: float, folder: Path, data: Sequence[Path] = (), seed: int = 0, rdflib: bool = True
) -> Results:
    """All the peers run at the largest size, and pySHACL, which would take too long there, at the smallest."""
    results, peers = Results(), [rival for rival in RIVALS if rdflib or rival is not RDFLIB_ENDPOINT]
    if data:
        _say("The real data")
        results.startup = measure_startup(data, folder / "real")
    for size in sorted(set(sizes)):
        _say(f"{size:,} facilities: ingest")
        world, own = World(size, seed), folder / str(size)
        writes, graphs = measure_writes(world, own / "store", own)
        rivals = peers if size == max(sizes) else [OXIGRAPH_ON_DISK, VIRTUOSO] if size == IN_MEMORY_SIZE else []
        reads = measure_reads(own / "store", graphs, Examination(world, seconds), rivals, _say)
        results.stages.append(Stage(size, writes, reads))
        if size == min(sizes):
            _say("pySHACL")
            results.checks = measure_checks(size, own / "store", graphs)
        _say(f"{size:,} facilities: a small commit and a restart")
        results.commits[size] = measure_commits(own / "store")
        _say(f"{size:,} facilities: a write over HTTP")
        results.write_latencies[size] = measure_write_latency(own / "store", writes=3 if seconds else 1)
    return results


def _say(step: str) -> None:
    print(time.strftime("%H:%M:%S"), step, file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, help="numbers of facilities, from 1,000 up")
    parser.add_argument("--seconds", type=float, default=1.5, help="how long each engine is timed on each question")
    parser.add_argument("--data", type=Path, nargs="+", default=(), help="the real data's files or folders")
    parser.add_argument("--no-rdflib", dest="rdflib", action="store_false", help="leave out the slowest peer")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if min(arguments.sizes) < min(SIZES):
        parser.error(f"--sizes: some questions have no answer below {min(SIZES)} facilities")
    if sys.platform != "linux" or not program("virtuoso-t"):
        parser.error("it needs Linux, and Virtuoso (Debian's virtuoso-opensource-7-bin)")
    with tempfile.TemporaryDirectory(prefix="computekg-bench-") as folder:
        try:
            print(report(run(folder=Path(folder), **vars(arguments))))
        except WrongAnswerError as error:
            sys.exit(f"The answers differ. {error}")


if __name__ == "__main__":
    main()
