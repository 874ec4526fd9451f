"""Each extra does its job where it is installed. CI runs this from a wheel with all of them."""

import asyncio
import sys

import pytest

from computekg.extras import has_extra
from tests.commands import computekg
from tests.ingest.building import written

pytestmark = pytest.mark.slow

MANCHESTER = """Prefix: ckg: <https://w3id.org/computekg/ontology#>
Prefix: ex: <http://example.org/>
Ontology: <http://example.org/mine>
Class: ckg:Cluster
Individual: ex:Lab
    Types: ckg:Cluster
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extras")
    shapes = "ex:Owned sh:targetClass ckg:Cluster ; sh:property [ sh:path ckg:ownedBy ; sh:minCount 1 ] ."
    computekg(folder / "store", "init", "--empty")
    computekg(folder / "store", "ingest", written(folder, "lab.omn", MANCHESTER), written(folder, "shapes.ttl", shapes))
    return folder / "store"


def test_a_shape_applies_to_a_file_in_manchester_syntax(store):
    assert "Lab (lab) breaks the shape Owned" in computekg(store, "check", "--all").stdout


def test_an_mcp_client_gets_an_answer(store):
    from mcp import Client, StdioServerParameters

    async def search():
        arguments = ["-P", "-m", "computekg", "--store", str(store), "mcp"]
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            return await client.call_tool("search", {"q": "Lab"})

    assert '"name":"Lab"' in asyncio.run(search()).content[0].text


def test_hermit_runs_with_no_java_on_the_path_only_with_the_extra(store):
    settings, status = {"PATH": "", "JAVA_HOME": ""}, 0 if has_extra("java") else 1
    done = computekg(store, "check", "--reasoner", "hermit", env=settings, status=status)
    assert ("HermiT finds the graph consistent" if status == 0 else "'.[java]'") in done.stdout + done.stderr
