"""What a run measured, and how that compares with the targets."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.client import Timing
from benchmarks.commits import Commits
from benchmarks.questions import LARGEST_LAST, LOOKUP, QUESTIONS, RANKINGS_AND_GROUPINGS, SELECTIVE_LAST
from benchmarks.reads import ASKED, Engine, Reads
from benchmarks.rivals import OXIGRAPH_IN_MEMORY, OXIGRAPH_ON_DISK
from benchmarks.startup import Startup
from benchmarks.write_latency import WriteLatency
from benchmarks.writes import Checks, Writes

IN_MEMORY_SIZE = 20_000
"""The size for which the targets of SPARQL's wordings are set, and the least for those of commits."""
_SLOW_QUERY_MS = 50


@dataclass(frozen=True)
class Stage:
    size: int
    writes: Writes
    reads: Reads


@dataclass
class Results:
    stages: list[Stage] = field(default_factory=list)
    """Smallest first. The last has every peer."""
    checks: Checks | None = None
    commits: dict[int, Commits] = field(default_factory=dict)
    write_latencies: dict[int, WriteLatency] = field(default_factory=dict)
    """By size."""
    startup: Startup | None = None


class Target(NamedTuple):
    work: str
    measured: float
    unit: str
    bound: float
    at_least: bool = False

    @property
    def is_met(self) -> bool:
        return self.measured >= self.bound if self.at_least else self.measured <= self.bound


class Lead(NamedTuple):
    rival: str
    ratio: float


def timings(engine: Engine) -> dict[str, Timing]:
    return {name: outcome for name, outcome in engine.outcomes.items() if isinstance(outcome, Timing)}


def lead(reads: Reads, question: str) -> Lead:
    """How many times more CPU the cheapest peer spends on the question."""
    answered = ((timings(engine).get(question), name) for name, engine in reads.rivals.items())
    cpu_ms, rival = min((timing.cpu_ms, name) for timing, name in answered if timing)
    return Lead(rival, cpu_ms / timings(reads.rest)[question].cpu_ms)


def targets(results: Results) -> Iterator[Target]:
    largest = results.stages[-1]
    yield from _of_reads(largest.reads)
    for stage in results.stages:
        if stage.size == IN_MEMORY_SIZE:
            yield from _of_wordings(stage)
        if stage.size >= IN_MEMORY_SIZE:
            yield from _of_commits(stage, results.commits[stage.size])
    ingest, bare_load = largest.writes.ingest, largest.writes.bare_load
    yield Target("Ingest against Oxigraph's bare load, time", ingest.seconds / bare_load.seconds, "×", 3)
    yield Target("Ingest against Oxigraph's bare load, CPU", ingest.cpu_seconds / bare_load.cpu_seconds, "×", 3)
    if checks := results.checks:
        ratio = checks.pyshacl_cpu_seconds / checks.cpu_seconds
        yield Target(f"Checks faster than pySHACL, at {checks.size:,}", ratio, "×", 10, at_least=True)
    for smaller, larger in pairwise(results.stages):
        yield from _of_growth(smaller, larger)
    yield Target("Memory of the server and its workers", largest.reads.rest.peak_mb or 0, " MB", 2000)
    if startup := results.startup:
        yield Target("Real data: from start to the server's first answer", startup.ready_seconds, " s", 2)
        yield Target("Real data: `computekg show`", startup.show_seconds, " s", 1)


def _of_reads(reads: Reads) -> Iterator[Target]:
    leads = {question.name: lead(reads, question.name).ratio for question in QUESTIONS}
    least = min(leads, key=leads.__getitem__)
    yield Target("REST cheaper than the best peer, geometric mean", geometric_mean(leads.values()), "×", 50, True)
    yield Target(f"REST cheaper than the best peer, least ({least})", leads[least], "×", 15, True)
    if empty := reads.empty_route:
        yield Target("Lookup against an empty route", timings(reads.rest)[LOOKUP.name].cpu_ms / empty.cpu_ms, "×", 2)
        for name, timing in reads.repeated.items():
            yield Target(f"Repeated {name} against an empty route", timing.cpu_ms / empty.cpu_ms, "×", 1)
    slow = {name: timing for name, timing in timings(reads.sparql).items() if timing.cpu_ms > _SLOW_QUERY_MS}
    for rival in (OXIGRAPH_ON_DISK, OXIGRAPH_IN_MEMORY):
        theirs = timings(reads.rivals[rival.name])
        if ratios := [slow[name].cpu_ms / theirs[name].cpu_ms for name in slow.keys() & theirs.keys()]:
            yield Target(f"SPARQL over {_SLOW_QUERY_MS} ms against {rival.name}, worst", max(ratios), "×", 1.2)


def _of_wordings(stage: Stage) -> Iterator[Target]:
    reads, at = stage.reads, f"At {stage.size:,}"
    ours, theirs = timings(reads.sparql), timings(reads.rivals[OXIGRAPH_ON_DISK.name])
    rankings = (QUESTIONS[0], QUESTIONS[2], *RANKINGS_AND_GROUPINGS, *LARGEST_LAST)
    for questions, bound in ((rankings, 3), (SELECTIVE_LAST, 20)):
        for name in (question.name for question in questions if question.name in ours.keys() & theirs.keys()):
            ratio = theirs[name].cpu_ms / ours[name].cpu_ms
            yield Target(f"{at}, SPARQL cheaper than {OXIGRAPH_ON_DISK.name}: {name}", ratio, "×", bound, True)
    if reads.first_query and reads.load_seconds:
        share = reads.first_query.latencies_ms[0] / (10 * reads.load_seconds)
        yield Target(f"{at}, a worker's first query against its load into memory", share, "%", 10)


def _of_commits(stage: Stage, commits: Commits) -> Iterator[Target]:
    share = commits.one_row.cpu_seconds / stage.writes.ingest.cpu_seconds
    yield Target(f"At {stage.size:,}, a one-row commit against the first load", share, "×", 1 / 3)
    sooner = commits.first_start_cpu_seconds / commits.restart_cpu_seconds
    yield Target(f"At {stage.size:,}, a restart cheaper than the first start", sooner, "×", 3, at_least=True)


def _of_growth(smaller: Stage, larger: Stage) -> Iterator[Target]:
    def costs(stage: Stage) -> dict[str, float]:
        return {
            "ingest time": stage.writes.ingest.seconds,
            "ingest memory": stage.writes.ingest.peak_mb,
            "time to fill the index": stage.reads.ready_seconds,
            "server memory": stage.reads.rest.peak_mb or 0,
            **{f"CPU of {question.name}": timings(stage.reads.rest)[question.name].cpu_ms for question in ASKED},
        }

    growth = {name: cost / costs(smaller)[name] for name, cost in costs(larger).items()}
    worst = max(growth, key=growth.__getitem__)
    work = f"From {smaller.size:,} to {larger.size:,}, the cost that grows most ({worst})"
    yield Target(work, growth[worst], "×", 1.2 * larger.size / smaller.size)
