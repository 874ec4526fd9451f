"""The time from a write over HTTP to the first REST answer that shows it, and what lookups take meanwhile."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import httpx

from benchmarks.client import Server, Timing
from benchmarks.reads import WrongAnswerError, await_idle
from benchmarks.serving import running_service

_UPDATE = """DELETE WHERE {{ id:cluster-written infra:hasGPUCount ?before }} ;
INSERT DATA {{ id:cluster-written a ckg:Cluster ; rdfs:label "Written" ; infra:hasGPUCount {} }}"""
_SECONDS_BETWEEN_LOOKUPS = 0.02


@dataclass(frozen=True)
class WriteLatency:
    seconds: float
    """The median, from sending a one-row update to having its REST answer."""
    lookups: Timing
    """During the writes. Only their latencies are measured."""


def measure_write_latency(store: Path, writes: int) -> WriteLatency:
    """This changes the store."""
    token, seconds, latencies = secrets.token_hex(), list[float](), list[float]()
    with (
        running_service(store, "--cache-mb", 0, env={"COMPUTEKG_WRITE_TOKEN": token}) as service,
        httpx.Client(base_url=service.url, auth=("", token), timeout=3600, trust_env=False) as client,
        ThreadPoolExecutor(1) as writer,
    ):
        await_idle(Server(service.url, service.process.pid))
        known = client.get("/api/v1/facilities?limit=1").json()["items"][0]["id"]
        for gpus in range(1, writes + 1):
            writing = writer.submit(_write_and_read, client, gpus)
            while not writing.done():
                latencies.append(
                    1000 * client.get(f"/api/v1/entities/{known}").raise_for_status().elapsed.total_seconds()
                )
                time.sleep(_SECONDS_BETWEEN_LOOKUPS)
            seconds.append(writing.result())
    return WriteLatency(median(seconds), Timing(0, latencies))


def _write_and_read(client: httpx.Client, gpus: int) -> float:
    started = time.perf_counter()
    client.post("/sparql", data={"update": _UPDATE.format(gpus)}).raise_for_status()
    if (shown := client.get("/api/v1/entities/cluster-written").json().get("gpu_count")) != gpus:
        raise WrongAnswerError(f"A write of {gpus} GPUs was acknowledged, and REST then gave {shown}.")
    return time.perf_counter() - started
