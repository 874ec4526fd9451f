"""The soak test's clients, and how each reply is judged.

In edition N of the inventory every cluster has N GPUs, so a reply that mixes two snapshots shows two numbers.
"""

import asyncio
import json
import random
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import httpx

CLUSTERS = 500
CHAIN = 150
"""Services that each depend on the next, so that some REST answers are slow."""
SEND_TIMEOUT = 6
WRITE_TOKEN = secrets.token_hex()
WRITTEN = "SELECT ?mark { <urn:soak> <urn:wrote> ?mark }"

_GPUS = "?c a ckg:Cluster ; infra:hasGPUCount ?gpus"
_CROSS_PRODUCT = "{ ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"


class WrongReplyError(Exception):
    pass


@dataclass
class Ledger:
    seconds: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    refused: Counter[str] = field(default_factory=Counter)
    wrong: list[str] = field(default_factory=list)
    edition_of_snapshot: dict[str, int] = field(default_factory=dict)
    acknowledged: set[str] = field(default_factory=set)
    """The mark of each write that got a 2xx."""

    def expect_one_edition(self, reply: httpx.Response, editions: list[float]) -> None:
        snapshot = reply.headers["computekg-snapshot"]
        known = self.edition_of_snapshot.setdefault(snapshot, int(editions[0]))
        _expect(set(editions) == {known}, f"snapshot {snapshot} is edition {known}, but gave {sorted(set(editions))}")


class PageRequest(NamedTuple):
    http: httpx.AsyncClient
    ledger: Ledger
    chance: random.Random

    async def rest(self, path: str, **parameters: int) -> tuple[httpx.Response, Any]:
        reply = await self.http.get(f"/api/v1/{path}", params=parameters)
        _expect(reply.status_code == 200, reply.text)
        body = reply.json()
        _expect(body["snapshot"] == reply.headers["computekg-snapshot"], "the body and header name two snapshots")
        return reply, body

    async def sparql(self, query: str, timeout: float = 120) -> httpx.Response | None:
        """None for one of the refusals that any query may get: a full queue, a lost worker, or time running out."""
        reply = await self.http.post("/sparql", data={"query": query}, timeout=timeout)
        if reply.status_code != 503:
            return reply
        limit = reply.json().get("limit")
        _expect(limit or "retry-after" in reply.headers, reply.text)
        self.ledger.refused[limit or "lost worker"] += 1
        return None


async def rest_list(visit: PageRequest) -> None:
    limit = visit.chance.randint(20, 200)
    reply, body = await visit.rest("facilities", limit=limit, offset=visit.chance.randrange(CLUSTERS - limit))
    _expect((body["total"], len(body["items"])) == (CLUSTERS, limit), "the list is cut")
    visit.ledger.expect_one_edition(reply, [item["gpu_count"] for item in body["items"]])


async def rest_totals(visit: PageRequest) -> None:
    reply, body = await visit.rest("totals")
    visit.ledger.expect_one_edition(reply, [body["sum"]["gpu_count"] / CLUSTERS])


async def rest_lookup(visit: PageRequest) -> None:
    reply, body = await visit.rest(f"entities/Soak {visit.chance.randrange(CLUSTERS)}")
    visit.ledger.expect_one_edition(reply, [body["gpu_count"]])


async def health(visit: PageRequest) -> None:
    reply = await visit.http.get("/healthz")
    _expect(reply.status_code == 200 and not reply.json()["stale"], reply.text)


async def sparql_fresh(visit: PageRequest) -> None:
    await _gpu_counts(visit, f"SELECT ?gpus {{ {_GPUS} }} # {visit.chance.random()}")


async def sparql_repeated(visit: PageRequest) -> None:
    await _gpu_counts(visit, f"SELECT ?gpus {{ {_GPUS} }}")


async def malformed(visit: PageRequest) -> None:
    query = visit.chance.choice(["SELECT * { ?s ?p }", "ASK " + "{" * 50_000])
    reply = await visit.sparql(query)
    _expect(reply is None or reply.status_code == 400, "a malformed query was not refused with 400")


async def runaway(visit: PageRequest) -> None:
    wanted, order = visit.chance.choice([("(COUNT(*) AS ?n)", ""), ("*", ""), ("*", "ORDER BY ?c ?f ?i")])
    _expect(await visit.sparql(f"SELECT {wanted} {_CROSS_PRODUCT} {order}") is None, "a runaway query was answered")


async def impatient(visit: PageRequest) -> None:
    try:
        reply = await visit.sparql(f"SELECT (COUNT(*) AS ?n) {_CROSS_PRODUCT}", timeout=0.5)
    except httpx.TimeoutException:
        return
    _expect(reply is None, "a runaway query was answered")


async def impatient_with_rest(visit: PageRequest) -> None:
    target = visit.chance.choice(
        ["/api/v1/dependencies/Link 0", "/dependencies?id=Link 0", "/facilities", "/api/v1/facilities"]
    )
    # Each is new to the cache.
    address = httpx.URL(target).copy_merge_params({"limit": visit.chance.randint(CLUSTERS, 10_000)})
    with suppress(httpx.TimeoutException):
        reply = await visit.http.get(address, timeout=visit.chance.uniform(0.02, 0.3))
        _expect(reply.status_code == 200 or reply.status_code == 503, f"{address}: {reply.text}")


async def slow_reader(visit: PageRequest) -> None:
    """It never pauses for long, so it must get the whole reply."""
    async with _download(visit) as reply:
        body = bytearray()
        async for piece in reply.aiter_raw(256 * 1024):
            body += piece
            await asyncio.sleep(0.1)
    _expect(reply.status_code == 503 or json.loads(body)["results"]["bindings"], "a download is empty")


async def stalled_reader(visit: PageRequest) -> None:
    async with _download(visit) as reply:
        if reply.status_code == 503:
            return
        await asyncio.sleep(3 * SEND_TIMEOUT)
        with suppress(httpx.RemoteProtocolError, httpx.ReadError):
            await reply.aread()
            raise WrongReplyError("a stalled download was kept open")


async def writer(visit: PageRequest) -> None:
    mark = secrets.token_hex(8)
    statement = f'<urn:soak> <urn:wrote> "{mark}" .'
    target, body, media_type = visit.chance.choice(
        [
            ("/sparql", f"INSERT DATA {{ {statement} }}", "application/sparql-update"),
            ("/sparql", f"INSERT {{ {statement} }} WHERE {{ ?c rdfs:label 'Soak 1' }}", "application/sparql-update"),
            ("/store?graph=source:marks", statement, "text/turtle"),
        ]
    )
    reply = await visit.http.post(target, content=body, headers={"content-type": media_type}, auth=("", WRITE_TOKEN))
    if reply.status_code == 503:
        visit.ledger.refused[reply.json().get("limit", "lost writer")] += 1
        return
    _expect(reply.is_success, reply.text)
    visit.ledger.acknowledged.add(mark)
    if read := await visit.sparql(WRITTEN):
        _expect(mark in read.text, "an acknowledged write was not served at once")


class Role(NamedTuple):
    act: Callable[[PageRequest], Awaitable[None]]
    clients: int
    pause: float
    """Mean seconds between requests."""


ROLES = (
    Role(rest_list, 10, 0.2),
    Role(rest_totals, 6, 0.2),
    Role(rest_lookup, 10, 0.2),
    Role(health, 2, 0.2),
    Role(sparql_fresh, 10, 0.3),
    Role(sparql_repeated, 8, 0.2),
    Role(malformed, 1, 2),
    Role(runaway, 2, 4),
    Role(impatient, 1, 4),
    Role(impatient_with_rest, 4, 0.5),
    Role(slow_reader, 2, 2),
    Role(stalled_reader, 2, 1),
    Role(writer, 2, 1),
)


async def keep_visiting(role: Role, visit: PageRequest, until: float) -> None:
    name = role.act.__name__.replace("_", " ")
    while (began := time.monotonic()) < until:
        try:
            await role.act(visit)
        except (WrongReplyError, httpx.HTTPError, KeyError, ValueError) as fault:
            visit.ledger.wrong.append(f"{name}: {fault!r:.300}")
        visit.ledger.seconds[name].append(time.monotonic() - began)
        await asyncio.sleep(visit.chance.uniform(0, 2 * role.pause))


def _download(visit: PageRequest) -> AbstractAsyncContextManager[httpx.Response]:
    """Some 10 MB, which is more than the sockets' buffers hold."""
    query = f"SELECT * {{ ?a ?b ?c . ?d ?e ?f }} LIMIT 20000 # {visit.chance.random()}"
    return visit.http.stream("POST", "/sparql", data={"query": query}, headers={"accept-encoding": "identity"})


async def _gpu_counts(visit: PageRequest, query: str) -> None:
    if (reply := await visit.sparql(query)) is not None:
        _expect(reply.status_code == 200, reply.text)
        counts = [float(row["gpus"]["value"]) for row in reply.json()["results"]["bindings"]]
        _expect(len(counts) == CLUSTERS, f"{len(counts)} rows came, of {CLUSTERS}")
        visit.ledger.expect_one_edition(reply, counts)


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise WrongReplyError(otherwise)
