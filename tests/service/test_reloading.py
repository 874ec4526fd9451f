"""A running server follows the store."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from benchmarks.serving import running_service
from computekg.analysis.index.read_index import Index
from computekg.limits import Limits
from computekg.service import reloading
from computekg.sparql.pool import QueryPool
from computekg.store.layout import Layout
from computekg.store.local import LocalStore
from tests.service.graphs import EDITION, RUNAWAY, commit_graph, eventually, metric, problem, values

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = tmp_path_factory.mktemp("changing-store")
    commit_graph(store)
    return store


@pytest.fixture(scope="module")
def service(store):
    with running_service(store, "--workers", 2, "--query-timeout", 600) as service:
        yield service


@pytest.fixture
def client(service):
    with httpx.Client(base_url=service.url, timeout=60) as client:
        yield client


def edition(client):
    reply = client.get("/sparql", params={"query": EDITION})
    return values(reply)[0], reply.headers["computekg-snapshot"]


def test_the_request_after_a_commit_sees_it(client, store):
    for name in ("second", "third"):
        etag = client.get("/sparql", params={"query": EDITION}).headers["etag"]
        committed = commit_graph(store, name)
        assert edition(client) == (name, committed)
        assert client.get("/sparql", params={"query": EDITION}, headers={"if-none-match": etag}).status_code == 200


def test_an_idle_server_follows_too(client, store):
    committed = commit_graph(store, "unasked")
    eventually(lambda: client.get("/healthz").json()["snapshot"] == committed)


def test_a_snapshot_lasts_as_long_as_its_last_request_and_no_longer(client, store, service):
    _, old = edition(client)
    server = psutil.Process(service.process.pid)
    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(client.get, "/sparql", params={"query": RUNAWAY})
        eventually(lambda: metric(client, "computekg_queries_running"))
        for name in ("newer", "newest"):
            committed = commit_graph(store, name)
            assert edition(client) == (name, committed)
        assert old in Layout(store).snapshot_ids()
        for worker in server.children():
            worker.kill()
        problem(running.result(), 503)
        assert running.result().headers["computekg-snapshot"] == old
    eventually(lambda: not any(old in file.path for file in server.open_files()))
    eventually(lambda: commit_graph(store, "last") and old not in Layout(store).snapshot_ids())


def test_a_commit_that_cannot_be_loaded_leaves_the_old_one_serving(client, store, service):
    before = edition(client)
    Layout(store).move_pointer("999-0123456789ab")
    assert edition(client) == before
    assert client.get("/healthz").json() == {"status": "ok", "snapshot": before[1], "stale": True}
    assert metric(client, "computekg_reloads_failed_total") == 1
    assert f"Still serving snapshot {before[1]}" in service.log.read_text()

    Layout(store).move_pointer(before[1])
    committed = commit_graph(store, "mended")
    assert edition(client) == ("mended", committed)
    assert client.get("/healthz").json()["stale"] is False


def test_a_large_snapshot_is_served_only_once_its_index_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr(reloading, "SMALL_SNAPSHOT", 0)
    old = commit_graph(tmp_path)
    sessions = reloading.Sessions(LocalStore(tmp_path), QueryPool(Limits(), 1))
    may_fill, fill = threading.Event(), Index.warm
    monkeypatch.setattr(Index, "warm", lambda index: may_fill.wait(30) and fill(index))

    async def follow_a_commit():
        new = commit_graph(tmp_path, "large")
        await sessions.catch_up()
        assert (sessions.current.snapshot.id, sessions.current.index.is_warm) == (old, True)
        may_fill.set()
        await asyncio.to_thread(eventually, lambda: sessions.current.snapshot.id == new)
        assert sessions.current.index.is_warm
        sessions.close()

    asyncio.run(follow_a_commit())
