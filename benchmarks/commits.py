"""A one-row commit against the first load, and a restart with the saved read index against one without."""

import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.client import Server
from benchmarks.meter import Usage, cpu_seconds, run_command
from benchmarks.reads import await_idle
from benchmarks.serving import COMMAND, running_service

_SECONDS_TO_SAVE = 3600


@dataclass(frozen=True)
class Commits:
    one_row: Usage
    first_start_cpu_seconds: float
    """Of the server's own process, until it has filled and saved its index."""
    restart_cpu_seconds: float


def measure_commits(store: Path) -> Commits:
    """This changes the store."""
    row = store.with_name("annexe.csv")
    row.write_text("name,gpu_count,country\nBenchmark Annexe,4,France\n")
    one_row = run_command(COMMAND, "--store", store, "ingest", row)
    return Commits(one_row, _start(store), _start(store))


def _start(store: Path) -> float:
    with running_service(store, "--graph-memory-mb", 0) as service:
        deadline = time.monotonic() + _SECONDS_TO_SAVE
        while not any(store.glob("snapshots/*/index-????????????")):
            if time.monotonic() > deadline or "not saved" in service.log.read_text():
                raise RuntimeError(f"The server saved no index:\n{service.log.read_text()}")
            time.sleep(0.05)
        await_idle(Server(service.url, service.process.pid))
        return cpu_seconds([service.process.pid])
