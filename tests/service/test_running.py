"""Starting, stopping, settings, the token and the path prefix."""

import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path

import httpx
import psutil
import pytest

from benchmarks.serving import COMMAND, running_service
from computekg.errors import ParameterError
from computekg.limits import Limits
from computekg.service.settings import Settings
from tests.needs import CHECKOUT
from tests.service.graphs import COUNT, ITEMS, SLOW_TO_PARSE, eventually, metric, problem, values

pytestmark = pytest.mark.slow

TOKEN = "s3cret:with-colon"
BEARER = {"authorization": f"Bearer {TOKEN}"}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=["term", "kill"])
def test_no_worker_outlives_the_server(small_store, stop):
    if stop == signal.SIGKILL and sys.platform != "linux":
        pytest.skip("elsewhere a busy worker lives on until its query's time is up")
    with (
        running_service(small_store, "--workers", 2, "--query-timeout", 600) as service,
        httpx.Client(base_url=service.url, timeout=60) as client,
        ThreadPoolExecutor(1) as threads,
    ):
        running = threads.submit(client.get, "/sparql", params={"query": SLOW_TO_PARSE})
        workers = psutil.Process(service.process.pid).children()
        assert len(workers) == 2
        eventually(lambda: max(worker.cpu_times().user for worker in workers) > 0.3)
        service.process.send_signal(stop)
        status = service.process.wait(30)
        eventually(lambda: all(map(has_ended, workers)))
        if stop == signal.SIGTERM:
            assert status == 0
            problem(running.result(), 503)
            assert "Traceback" not in service.log.read_text()


def test_a_taken_port_gets_a_plain_message(small_store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [COMMAND, "--store", small_store, "serve", "--port", str(port)]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert f"Port {port} on 127.0.0.1 is already in use" in ended.stderr
    assert "Traceback" not in ended.stderr


@pytest.fixture(scope="module")
def private_service(small_store):
    with running_service(small_store, "--path-prefix", "kg/", env={"COMPUTEKG_TOKEN": TOKEN}) as service:
        yield service


@pytest.fixture
def private(private_service):
    with httpx.Client(base_url=private_service.url, timeout=60) as client:
        yield client


@pytest.mark.parametrize("path", ["/sparql?query=ASK%7B%7D", "/api/v1/entities/acme", "/metrics", "/ontology", "/docs"])
def test_only_the_token_opens_a_private_graph_even_when_the_reply_is_cached(private, path):
    assert private.get(path, headers=BEARER).status_code == 200
    assert private.get(path, auth=("anyone", TOKEN)).status_code == 200
    for wrong in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Basic a", f"Other {TOKEN}", "Bearer é"):
        refusal = private.get(path, headers={"authorization": wrong.encode()})
        problem(refusal, 401)
    assert [value.split()[0] for value in refusal.headers.get_list("www-authenticate")] == ["Bearer", "Basic"]


def test_health_and_preflights_need_no_token(private):
    assert private.get("/healthz").json()["status"] == "ok"
    assert private.options("/sparql").status_code == 204
    problem(private.get("/api/v1/entities/healthz"), 401)


def test_shared_caches_may_not_keep_a_private_reply(private):
    assert "private" in private.get("/ontology", headers=BEARER).headers["cache-control"]


def test_the_prefix_may_be_passed_on_or_taken_off_and_links_carry_it(private, private_service):
    url = private_service.url
    assert url.endswith("/kg")
    for address in (url, url.removesuffix("/kg")):
        reply = private.get(f"{address}/sparql", params={"query": "SELECT (<a> AS ?iri) {}"}, headers=BEARER)
        assert values(reply) == [f"{url}/a"]
    assert private.get("/openapi.json", headers=BEARER).json()["servers"] == [{"url": "/kg"}]
    links = re.findall(r"""["'](/[^"']+)["']""", private.get("/docs", headers=BEARER).text)
    assert len(links) == 4
    for link in links:
        assert link.startswith("/kg/")
        assert private.get(link.removeprefix("/kg"), headers=BEARER).status_code == 200


def test_requests_are_logged_and_counted_by_route_without_the_token(private, private_service):
    private.headers.update(BEARER)
    series = 'computekg_requests_total{route="/sparql",status="200"}'
    before = metric(private, series)
    for _ in range(2):
        assert values(private.get("/sparql", params={"query": COUNT})) == [str(ITEMS)]
    private.get("/forged%0Aline")
    assert metric(private, series) == before + 2
    assert "forged" not in private.get("/metrics").text
    eventually(lambda: re.search(r"Z 127.0.0.1 GET /kg/forged%0Aline 404 [\d.]+ms\n", private_service.log.read_text()))
    assert TOKEN not in private_service.log.read_text()


def test_a_flag_wins_over_a_variable_which_wins_over_the_default(monkeypatch):
    for name, value in {"PORT": "1", "WORKERS": "7", "QUERIES": "a:b", "REQUEST_LOG": "off"}.items():
        monkeypatch.setenv(f"COMPUTEKG_{name}", value)
    settings = Settings.from_environment(port=0, workers=None, query_timeout=5)
    assert (settings.host, settings.port, settings.workers, settings.request_log) == ("127.0.0.1", 0, 7, False)
    assert (settings.queries, settings.limits.query_timeout) == ((Path("a"), Path("b")), 5)


@pytest.mark.parametrize(
    ("variable", "value", "named"),
    [("PORT", "http", "COMPUTEKG_PORT"), ("TOKEN", "", "--token"), ("PATH_PREFIX", "/a<b>", "--path-prefix")],
)
def test_a_bad_setting_is_named(monkeypatch, variable, value, named):
    monkeypatch.setenv(f"COMPUTEKG_{variable}", value)
    with pytest.raises(ParameterError, match=named):
        Settings.from_environment()


def test_every_setting_limit_and_metric_is_documented(small):
    manual = (CHECKOUT / "docs/running.md").read_text()
    names = {field.name for field in (*fields(Settings), *fields(Limits))} - {"limits"}
    assert [name for name in names if f"--{name.replace('_', '-')}" not in manual] == []
    metrics = re.findall(r"# TYPE (computekg\w+)", small.get("/metrics").text)
    assert metrics
    assert [name for name in metrics if name not in manual] == []
