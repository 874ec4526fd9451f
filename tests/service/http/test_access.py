"""The allowed origins and hosts, and the warning about an open estate."""

import httpx
import pytest

import computekg
from benchmarks.serving import running_service
from computekg.errors import ParameterError
from computekg.service.settings import Settings
from tests.ingest.building import written
from tests.service.graphs import eventually

pytestmark = pytest.mark.slow

DASHBOARD = "https://dash.example.org"


@pytest.fixture(scope="module")
def estate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    with computekg.open(folder / "store") as graph:
        graph.init(empty=True)
        graph.ingest(written(folder, "lab.csv", "name,gpu_count\nLab,8\n"))
    return graph.directory


@pytest.fixture(scope="module")
def guarded(estate):
    flags, hosts = (
        ("--allowed-origins", f"http://a.test,{DASHBOARD}:443/"),
        {"COMPUTEKG_ALLOWED_HOSTS": "KG.example.org"},
    )
    with running_service(estate, *flags, env=hosts) as service, httpx.Client(base_url=service.url) as client:
        yield client
        assert "own sources" not in service.log.read_text()


@pytest.mark.parametrize("method", ["GET", "OPTIONS"])
def test_only_a_listed_origin_is_answered_and_the_cache_does_not_leak_it(guarded, method):
    origins = (DASHBOARD, "http://a.test", f"{DASHBOARD}.other.example", "null")
    replies = [guarded.request(method, "/api/v1/totals", headers={"origin": origin}) for origin in origins]
    assert [reply.headers.get("access-control-allow-origin") for reply in replies] == [*origins[:2], None, None]
    assert [reply.is_success for reply in replies] == [True, True, False, False]
    assert all("Origin" in reply.headers["vary"] for reply in replies)


def test_the_services_own_pages_need_no_listing(guarded):
    own = {"origin": str(guarded.base_url).rstrip("/")}
    assert guarded.post("/query", data={"query": "ASK {}"}, headers=own).status_code == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [("kg.example.org:443", 200), ("localhost:1", 200), ("[::1]:80", 200), ("127.0.0.1.other.example", 403), ("", 403)],
)
def test_only_a_listed_host_is_answered(guarded, host, status):
    assert guarded.get("/api/v1/totals", headers={"host": host}).status_code == status


def test_an_open_server_warns_of_a_users_own_sources(estate):
    with running_service(estate) as service:
        eventually(lambda: "can read your own sources" in service.log.read_text())


@pytest.mark.parametrize(
    "settings",
    [
        {"allowed_origins": "dash.example.org"},
        {"allowed_hosts": ["http://a"]},
        {"write_token": ""},
        {"token": "a", "write_token": "a"},
    ],
)
def test_a_setting_that_would_not_guard_is_refused(settings):
    with pytest.raises(ParameterError, match="--" + list(settings)[-1].replace("_", "-")):
        Settings.from_environment(**settings)
