"""Mixed clients against a server that this starts, with runaway queries, slow readers, writers and killed workers.

Run it as `python -m benchmarks.soak [--seconds 300]`. It prints its figures, and ends with status 1 on any fault.
"""

import argparse
import asyncio
import random
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import httpx
import psutil

import computekg
from benchmarks.serving import COMMAND, Service, running_service
from benchmarks.soak_clients import (
    CHAIN,
    CLUSTERS,
    ROLES,
    SEND_TIMEOUT,
    WRITE_TOKEN,
    WRITTEN,
    Ledger,
    PageRequest,
    keep_visiting,
)
from computekg.limits import MB

_FLAGS = ("--workers", 2, "--query-timeout", 5, "--query-memory-mb", 256, "--result-size-mb", 32)
# A small cache is full early, so that what grows later is a leak.
_SENDING = ("--cache-mb", 8, "--send-timeout", SEND_TIMEOUT, "--pending-mb", 32)
_SECONDS_BETWEEN_INGESTS = 1.5
_SECONDS_BETWEEN_KILLS = 5
_GROWTH_ALLOWED = 1.15


@dataclass
class Soak:
    store: Path
    ledger: Ledger = field(default_factory=Ledger)
    editions: int = 0
    kills: int = 0
    samples: dict[str, list[float]] = field(default_factory=dict)

    def ingest(self) -> None:
        self.editions += 1
        inventory = self.store.with_name("inventory.csv")
        rows = (f"Soak {n},{self.editions},{1 + n % 40},Owner {n % 25}\n" for n in range(CLUSTERS))
        inventory.write_text("name,gpu_count,power_mw,owner\n" + "".join(rows))
        self.command("ingest", str(inventory))

    def ingest_chain(self) -> None:
        names, links = self.store.with_name("services.csv"), self.store.with_name("links.csv")
        names.write_text("name,kind\n" + "".join(f"Link {n},service\n" for n in range(CHAIN + 1)))
        links.write_text("from,relation,to\n" + "".join(f"Link {n},depends on,Link {n + 1}\n" for n in range(CHAIN)))
        self.command("ingest", str(names), str(links))

    def check_writes(self) -> None:
        """In the store as the stopped server left it."""
        with computekg.open(self.store) as graph:
            kept = {row["mark"] for row in graph.query(WRITTEN).rows}
        self.ledger.wrong += [f"the acknowledged write {mark} is lost" for mark in self.ledger.acknowledged - kept]
        self.ledger.wrong += [] if self.ledger.acknowledged else ["no write was acknowledged"]

    def command(self, *arguments: str) -> None:
        ended = subprocess.run([COMMAND, "--store", self.store, *arguments], capture_output=True, timeout=120)
        if ended.returncode:
            self.ledger.wrong.append(f"{arguments[0]}: {ended.stderr.decode()}")

    async def run(self, service: Service, seconds: float) -> None:
        until = time.monotonic() + seconds
        server = psutil.Process(service.process.pid)
        roles = [role for role in ROLES for _ in range(role.clients)]
        async with AsyncExitStack() as clients, asyncio.TaskGroup() as tasks:
            for seed, role in enumerate(roles):
                # Loading certificates, which plain HTTP has no use for, would take seconds.
                client = httpx.AsyncClient(base_url=service.url, timeout=60, verify=False, trust_env=False)
                visit = PageRequest(await clients.enter_async_context(client), self.ledger, random.Random(seed))
                tasks.create_task(keep_visiting(role, visit, until))
            tasks.create_task(self._keep_ingesting(until))
            tasks.create_task(self._keep_killing(server, until))
            tasks.create_task(self._keep_sampling(server, until))

    async def _keep_ingesting(self, until: float) -> None:
        while time.monotonic() < until:
            await asyncio.to_thread(self.ingest)
            await asyncio.sleep(_SECONDS_BETWEEN_INGESTS)

    async def _keep_killing(self, server: psutil.Process, until: float) -> None:
        chance = random.Random(0)
        while time.monotonic() + _SECONDS_BETWEEN_KILLS < until:
            await asyncio.sleep(_SECONDS_BETWEEN_KILLS)
            with suppress(psutil.NoSuchProcess, IndexError):
                chance.choice(server.children()).kill()
                self.kills += 1

    async def _keep_sampling(self, server: psutil.Process, until: float) -> None:
        while time.monotonic() < until:
            # The least-loaded worker shows what stays; the other may be in the middle of a runaway query.
            readings = {
                "server memory, MB": _megabytes(server),
                "lighter worker's memory, MB": min(filter(None, map(_megabytes, server.children())), default=0),
                "writer's memory, MB": max(map(_megabytes, filter(_is_writer, server.children())), default=0),
                "store on disk, MB": _size(self.store) / MB,
                "server's open files": server.num_fds(),
            }
            for name, reading in readings.items():
                self.samples.setdefault(name, []).append(reading)
            await asyncio.sleep(0.5)

    def faults(self) -> list[str]:
        growing = [name for name, series in self.samples.items() if _still_grows(series)]
        unseen = [] if len(self.ledger.edition_of_snapshot) > 1 else ["no client saw a second snapshot"]
        return [*self.ledger.wrong, *(f"{name} has not levelled off" for name in growing), *unseen]

    def report(self) -> str:
        lines = ["| Client | Requests | Median, ms | 99th percentile, ms |", "|---|---|---|---|"]
        for name, seconds in sorted(self.ledger.seconds.items()):
            slow = sorted(seconds)[len(seconds) * 99 // 100]
            lines.append(f"| {name} | {len(seconds):,} | {median(seconds) * 1000:.0f} | {slow * 1000:.0f} |")
        lines += ["", "| Median of | First third | Second third | Last third |", "|---|---|---|---|"]
        for name, series in self.samples.items():
            lines.append(f"| {name} | " + " | ".join(f"{level:.1f}" for level in _thirds(series)) + " |")
        refusals = ", ".join(f"{count} {cause}" for cause, count in self.ledger.refused.most_common())
        seen = len(self.ledger.edition_of_snapshot)
        summary = (
            f"{self.editions} ingests, {len(self.ledger.acknowledged)} acknowledged writes, "
            f"{seen} snapshots seen by clients, {self.kills} workers killed. "
            f"503s: {refusals or 'none'}. Wrong replies: {len(self.ledger.wrong)}."
        )
        return "\n".join([*lines, "", summary])


def _megabytes(process: psutil.Process) -> float:
    try:
        return process.memory_info().rss / MB
    except psutil.NoSuchProcess:
        return 0


def _is_writer(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return any("writes" in word for word in process.cmdline())
    return False


def _size(folder: Path) -> int:
    """A commit may be removing files meanwhile, or putting a file where its draft folder was."""
    total = 0
    with suppress(FileNotFoundError, NotADirectoryError):
        for path in folder.iterdir():
            with suppress(FileNotFoundError, NotADirectoryError):
                total += _size(path) if path.is_dir() else path.stat().st_size
    return total


def _thirds(series: list[float]) -> list[float]:
    return [median(series[len(series) * part // 3 : len(series) * (part + 1) // 3]) for part in range(3)]


def _still_grows(series: list[float]) -> bool:
    *earlier, last = _thirds(series)
    return last > _GROWTH_ALLOWED * max(earlier)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=300, help="how long the clients run (at least 10)")
    seconds = max(parser.parse_args().seconds, 10)
    with tempfile.TemporaryDirectory() as folder:
        soak = Soak(Path(folder) / "store")
        soak.command("init", "--empty")
        soak.ingest()
        soak.ingest_chain()
        with running_service(soak.store, *_FLAGS, *_SENDING, env={"COMPUTEKG_WRITE_TOKEN": WRITE_TOKEN}) as service:
            asyncio.run(soak.run(service, seconds))
            if "Traceback" in (log := service.log.read_text(errors="replace")):
                soak.ledger.wrong.append("the server logged " + log[log.index("Traceback") :][:3000])
        soak.check_writes()
    print(soak.report())
    faults = soak.faults()
    for fault in faults[:20]:
        print("FAULT:", fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
