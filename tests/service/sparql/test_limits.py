"""Limits, lost workers and lost clients, through a real server."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from benchmarks.serving import running_service
from tests.service.graphs import COUNT, GREEDY, HUGE, ITEMS, RUNAWAY, eventually, metric, problem, values
from tests.serving import serving

pytestmark = pytest.mark.slow

DIRECT = {"content-type": "application/sparql-query"}


@pytest.fixture(scope="module")
def service(small_store):
    flags = ["--workers", 1, "--waiting-queries", 1, "--query-text-mb", 0.01, "--result-size-mb", 1, "--cache-mb", 0]
    environment = {"COMPUTEKG_QUERY_MEMORY_MB": "64", "COMPUTEKG_QUERY_TIMEOUT": "600"}
    with running_service(small_store, *flags, env=environment) as service:
        yield service


@pytest.fixture
def client(service):
    with httpx.Client(base_url=service.url, timeout=60) as client:
        yield client
        assert values(client.get("/sparql", params={"query": COUNT})) == [str(ITEMS)]
        assert len(workers_of(service)) == 1
        assert "Traceback" not in service.log.read_text()


def workers_of(service):
    return psutil.Process(service.process.pid).children()


def post(client, query, **options):
    return client.post("/sparql", content=query, headers=DIRECT, **options)


@pytest.mark.parametrize(
    ("query", "status", "limit", "words"),
    [
        ("ASK {}" + " " * 20_000, 413, "query_text_mb", "query text limit of 0.01 MB"),
        ("ASK {}" + " " * 500_000, 413, "query_text_mb", "--query-text-mb"),
        (HUGE, 503, "result_size_mb", "result size limit of 1 MB"),
        (GREEDY, 503, "query_memory_mb", "query memory limit of 64 MB"),
    ],
    ids=["text", "body", "result", "memory"],
)
def test_a_refusal_names_its_limit(client, query, status, limit, words):
    refusal = problem(post(client, query), status)
    assert refusal["limit"] == limit
    assert words in refusal["detail"]


def test_a_body_of_undeclared_length_is_refused_too(client):
    problem(post(client, (b" " * 10_000 for _ in range(50))), 413)


def test_time_runs_out_and_the_work_stops(small_store):
    with serving(small_store, "--query-timeout", 0.3) as url, httpx.Client(base_url=url, timeout=60) as client:
        assert problem(post(client, RUNAWAY), 503)["limit"] == "query_timeout"
        assert metric(client, "computekg_queries_running") == 0
        assert metric(client, "computekg_workers_replaced_total") == 1


def test_while_every_worker_is_busy_rest_answers_and_a_full_queue_says_when_to_retry(client, service):
    with ThreadPoolExecutor(2) as threads:
        running = threads.submit(post, client, RUNAWAY)
        eventually(lambda: metric(client, "computekg_queries_running"))
        waiting = threads.submit(post, client, COUNT)
        eventually(lambda: metric(client, "computekg_queries_waiting"))

        refused = post(client, COUNT)
        assert problem(refused, 503)["limit"] == "waiting_queries"
        assert int(refused.headers["retry-after"]) > 0
        assert client.get("/healthz").status_code == 200
        assert client.get("/api/v1/entities/acme").json()["name"] == "Acmé"

        os.kill(workers_of(service)[0].pid, signal.SIGKILL)
        problem(running.result(), 503)
        assert "retry-after" in running.result().headers
        assert values(waiting.result()) == [str(ITEMS)]


def test_a_worker_that_died_while_idle_costs_no_query(client, service):
    [worker] = workers_of(service)
    worker.kill()
    eventually(lambda: worker.status() == psutil.STATUS_ZOMBIE and worker.num_threads() == 1)
    assert values(post(client, COUNT)) == [str(ITEMS)]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_worker_is_stopped_when_its_client_leaves(client, service, method):
    [worker] = workers_of(service)
    with pytest.raises(httpx.ReadTimeout):
        client.request(method, "/sparql", params={"query": RUNAWAY}, timeout=0.3)
    eventually(lambda: not worker.is_running())
