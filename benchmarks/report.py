"""A run's results as Markdown."""

import os
import platform
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks.client import Timing
from benchmarks.meter import Usage
from benchmarks.reads import ASKED, Engine, Outcome, Reads
from benchmarks.results import Results, Stage, lead, targets, timings

_PACKAGES = ("pyoxigraph", "oxigraph", "rdflib-endpoint", "pyshacl", "fastapi")


def report(results: Results) -> str:
    largest = results.stages[-1]
    sections = {
        f"Targets, at {largest.size:,} facilities unless stated": _targets(results),
        **{f"CPU per request at {one.size:,}, ms": _cpu(one.reads) for one in results.stages if one.reads.rivals},
        "Latency, ms: p50 / p99 (requests)": _latencies(largest.reads),
        "Repeated requests": _repeats(largest.reads),
        "Size": _sizes(results.stages),
        "A one-row commit, and a restart: CPU seconds": _commits(results),
        "From a write to its first REST answer": _write_latencies(results),
        "Checks and real data": "\n".join(_others(results)),
    }
    return "\n\n".join([_machine(), *(f"## {title}\n\n{text}" for title, text in sections.items())])


def _machine() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{os.cpu_count()} cores of {processor[0]}, {memory:.0f} GiB; Python {platform.python_version()}, {packages}."
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _targets(results: Results) -> str:
    rows = (
        (
            target.work,
            _figure(target.measured) + target.unit,
            f"{'at least' if target.at_least else 'at most'} {_figure(target.bound)}{target.unit}",
            "met" if target.is_met else "**missed**",
        )
        for target in targets(results)
    )
    return _table(("Work", "Measured", "Target", ""), rows)


def _engines(reads: Reads) -> dict[str, Engine]:
    return {"REST": reads.rest, "`/sparql`": reads.sparql, **reads.rivals}


def _cpu(reads: Reads) -> str:
    def cell(outcome: Outcome) -> str:
        return _figure(outcome.cpu_ms) if isinstance(outcome, Timing) else outcome

    def row(name: str) -> list[str]:
        best = lead(reads, name)
        cells = [cell(engine.outcomes[name]) for engine in engines.values()]
        return [name, *cells, f"{_figure(best.ratio)}×", cell(reads.first.outcomes[name])]

    engines = _engines(reads)
    memory = ["peak memory, MB", *(_figure(engine.peak_mb) for engine in engines.values()), "", ""]
    header = ("", *engines, "Best peer ÷ REST", "REST, first five")
    return _table(header, [*(row(question.name) for question in ASKED), memory])


def _latency(outcome: Outcome) -> str:
    if not isinstance(outcome, Timing):
        return outcome
    return f"{_figure(outcome.percentile(0.5))} / {_figure(outcome.percentile(0.99))} ({len(outcome.latencies_ms):,})"


def _latencies(reads: Reads) -> str:
    engines = _engines(reads)
    rows = ([one.name, *(_latency(engine.outcomes[one.name]) for engine in engines.values())] for one in ASKED)
    return _table(("", *engines), rows)


def _repeats(reads: Reads) -> str:
    named = {"An empty FastAPI route": reads.empty_route, **reads.repeated}
    rows = ((name, _figure(timing.cpu_ms), _latency(timing)) for name, timing in named.items() if timing)
    return _table(("", "CPU, ms", "p50 / p99, ms (requests)"), rows)


def _usage(usage: Usage) -> str:
    return f"{_figure(usage.seconds)} s, {_figure(usage.cpu_seconds)} s of CPU, {_figure(usage.peak_mb)} MB"


def _sizes(stages: Sequence[Stage]) -> str:
    def column(stage: Stage) -> dict[str, str]:
        return {
            "Triples in the default graph": f"{stage.writes.triples:,}",
            "Quads stored": f"{stage.writes.quads:,}",
            "Ingest": _usage(stage.writes.ingest),
            "Oxigraph's bare load": _usage(stage.writes.bare_load),
            "From start to a full index": f"{_figure(stage.reads.ready_seconds)} s",
            "Server and workers": f"{_figure(stage.reads.rest.peak_mb)} MB",
            **{f"REST {name}": f"{_figure(timing.cpu_ms)} ms" for name, timing in timings(stage.reads.rest).items()},
        }

    columns = [column(stage) for stage in stages]
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    return _table(("Facilities", *(f"{stage.size:,}" for stage in stages)), rows)


def _commits(results: Results) -> str:
    rows = []
    for stage in results.stages:
        if own := results.commits.get(stage.size):
            load, row = stage.writes.ingest.cpu_seconds, own.one_row.cpu_seconds
            first, again = own.first_start_cpu_seconds, own.restart_cpu_seconds
            rows.append([f"{stage.size:,}", *map(_figure, (load, row, row / load, first, again, first / again))])
    header = ("Facilities", "First load", "One row", "Its share", "First start", "Restart", "Times sooner")
    return _table(header, rows)


def _write_latencies(results: Results) -> str:
    rows = (
        (
            f"{stage.size:,}",
            _figure(write.seconds),
            f"{write.seconds / stage.writes.ingest.seconds:.0%}",
            _latency(write.lookups),
        )
        for stage in results.stages
        if (write := results.write_latencies.get(stage.size))
    )
    return _table(("Facilities", "Seconds", "Of the first load", "Lookups meanwhile, ms: p50 / p99 (requests)"), rows)


def _others(results: Results) -> Iterator[str]:
    if checks := results.checks:
        yield (
            f"- At {checks.size:,} facilities the checks take {_figure(checks.cpu_seconds)} s of CPU and pySHACL "
            f"{_figure(checks.pyshacl_cpu_seconds)} s, for the same {checks.findings:,} findings."
        )
    if results.startup:
        yield f"- Ingest of the real data takes {_usage(results.startup.ingest)}."
    else:
        yield "- The real data was not measured: name its files or folders with `--data`."
