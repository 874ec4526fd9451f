"""Running services, one for each store that these tests ask."""

from contextlib import contextmanager

import httpx
import pytest

import computekg
from tests.serving import serving

ODD_NAMES = """name,gpu_count,power_mw,country,accelerator,owner,operational_since
"=HYPERLINK(""http://example.org"")",64,0.1,Namibia,B200,-Minus Ltd,2024-03-01
North/South 50% #1?,128,0.25,Germany,H100,Birch,2025-01-15
Twin,8,,Germany,,,
"""


class Api(httpx.Client):
    def ask(self, route, **params):
        response = self.get(route, params=params)
        assert response.status_code == 200, response.text
        return response.json()


@contextmanager
def _api(store):
    with serving(store) as url, Api(base_url=f"{url}/api/v1", timeout=60) as client:
        client.url = url
        yield client


@pytest.fixture(scope="module")
def real(real_store):
    with _api(real_store) as client:
        yield client


@pytest.fixture(scope="module")
def full(full_store):
    with _api(full_store) as client:
        yield client


@pytest.fixture(scope="session")
def own(tmp_path_factory):
    """The starter catalogue, and a user's files with awkward names."""
    folder = tmp_path_factory.mktemp("own")
    (folder / "odd.csv").write_text(ODD_NAMES)
    (folder / "sites.csv").write_text("name,kind,power_mw\nTwin,site,4\n")
    with computekg.open(folder / "store") as graph:
        graph.ingest(folder / "odd.csv", folder / "sites.csv")
    with _api(folder / "store") as client:
        yield client


@pytest.fixture(scope="module")
def estate(shared_store, data):
    """The starter catalogue, and an invented estate whose right answers are known."""
    with _api(shared_store("loss-estate-store", data.parent / "cases" / "estate", empty=False)) as client:
        yield client
