"""Fixtures that every test folder shares."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import computekg
from tests import needs
from tests.service.graphs import commit_graph

PUBLISHED = ("epoch", "epoch-chip-owners", "top500", "eto")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever of our modules are imported, so its examples would vary with the
# tests that ran before. It has no setting for that.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    return needs.real_data()


@pytest.fixture(scope="session")
def shared_store(tmp_path_factory):
    """Builds a store once for the whole run, however many processes pytest uses. Tests must not write to it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def built(name, *paths, empty):
        store, done = root / name, root / f"{name}.done"
        with FileLock(root / f"{name}.lock"):
            if not done.exists():
                graph = computekg.open(store)
                graph.init(empty=empty)
                if paths:
                    graph.ingest(*paths, edition="2026-08-07")
                done.touch()
        return store

    return built


@pytest.fixture(scope="session")
def catalogue_store(shared_store):
    return shared_store("catalogue-store", empty=False)


@pytest.fixture(scope="session")
def epoch_store(shared_store, data):
    return shared_store("epoch-store", data / "epoch/gpu_clusters.csv", data / "epoch/ml_hardware.csv", empty=True)


@pytest.fixture(scope="session")
def real_store(shared_store, data):
    return shared_store("real-store", *(data / folder for folder in PUBLISHED), empty=True)


@pytest.fixture(scope="session")
def full_store(shared_store, data):
    return shared_store("full-store", *(data / folder for folder in PUBLISHED), empty=False)


@pytest.fixture(scope="session")
def small_store(tmp_path_factory):
    store = tmp_path_factory.mktemp("small-store")
    commit_graph(store)
    return store


@pytest.fixture
def bystander():
    """A loopback server that must never be called: `.url`, and `.calls` for the paths that were."""
    calls = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            calls.append(self.path)
            self.send_error(404)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.url, server.calls = f"http://127.0.0.1:{server.server_port}/", calls
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
