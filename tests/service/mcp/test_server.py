"""The official MCP client against the real server process."""

import asyncio
import json
import sys

import psutil
import pytest
from mcp import Client, StdioServerParameters

import computekg
from computekg.analysis.questions import QUESTIONS
from computekg.service.mcp.shortening import MOST_CHARACTERS, shortened
from tests.ingest.building import written

pytestmark = pytest.mark.slow


def talk(store, conversation, *flags):
    arguments = ["-P", "-m", "computekg", "--store", str(store), "mcp", *flags]

    async def run():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            await conversation(client)

    asyncio.run(run())


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert len(result.content[0].text) <= MOST_CHARACTERS
    return json.loads(result.content[0].text)


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def test_which_uk_clusters_depend_on_tsmc_and_why(full_store):
    with computekg.open(full_store) as graph:
        expected = graph.impact("tsmc", country="GB")

    async def conversation(client):
        hit = await ask(client, "impact", id="TSMC", country=["UK"])
        assert [item["name"] for item in hit["items"]] == [item.name for item in expected.items]
        assert any("Isambard" in item["name"] for item in hit["items"])
        assert all(item["path"][-1]["to"] == "tsmc" for item in hit["items"])
        assert hit["coverage"]["kind"] == "cluster" and hit["coverage"]["data_through"]
        assert "epoch-clusters" in {credit["source"] for credit in hit["credits"]}
        proof = await ask(client, "why", subject=hit["items"][0]["id"], relation="dependsOn", object="TSMC")
        assert proof["holds"] and "fabricatedBy" in json.dumps(proof["facts"])

        many = await ask(client, "facilities", limit=10_000)
        assert many["total"] > 400 and many["shortened"]["items"].startswith(f"the first {len(many['items'])} of")
        assert many["coverage"] and many["credits"]
        assert (await ask(client, "entity", id="TSMC"))["name"] == "TSMC"
        assert len((await ask(client, "facilities", limit=None))["items"]) == 10
        years = await ask(client, "series")
        assert len(years["items"]) == years["total"] > 10

    talk(full_store, conversation)


def test_it_offers_each_question_sparql_and_the_ontology_and_only_reads(tmp_path):
    graph = computekg.open(tmp_path / "store")
    graph.init(empty=True)

    async def conversation(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools.keys() == {*QUESTIONS, "sparql", "tags", "diff"}
        assert all(tool.annotations.read_only_hint for tool in tools.values())
        assert tools["why"].input_schema["required"] == ["subject", "relation", "object"]
        (resource,) = (await client.list_resources()).resources
        assert "ckg:Cluster" in (await client.read_resource(resource.uri)).contents[0].text

        graph.ingest(written(tmp_path, "lab.csv", "name,gpu_count\nLab,8\n"))
        assert (await ask(client, "sparql", query="SELECT ?n { ?c infra:hasGPUCount ?n }"))["rows"] == [{"n": 8}]
        assert (await ask(client, "sparql", query="ASK { ?c a ckg:Site }"))["boolean"] is False
        assert "update" in (await refusal(client, "sparql", query="DELETE WHERE { ?s ?p ?o }")).lower()
        assert "line 1" in await refusal(client, "sparql", query=str(tmp_path / "lab.csv"))
        assert "Did you mean country" in await refusal(client, "totals", contry="GB")
        runaway = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"
        assert "--query-timeout" in await refusal(client, "sparql", query=runaway)
        assert (await ask(client, "totals"))["sum"]["gpu_count"] == 8

    talk(tmp_path / "store", conversation, "--query-timeout", "2")


def test_it_answers_from_tags_and_a_cancelled_query_stops(tmp_path):
    store = tmp_path / "store"
    with computekg.open(store) as graph:
        graph.init(empty=True)
        graph.ingest(written(tmp_path, "lab.csv", "name,gpu_count\nLab,8\n"))
        graph.tag("march")
        graph.ingest(written(tmp_path, "shed.csv", "name,gpu_count\nShed,4\n"))

    async def conversation(client):
        counts = "SELECT ?n { ?c infra:hasGPUCount ?n }"
        await ask(client, "sparql", query=counts)
        (server,) = (child for child in psutil.Process().children() if str(store) in child.cmdline())
        (worker,) = server.children()
        runaway = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(client.call_tool("sparql", {"query": runaway}), 1)
        assert len((await ask(client, "sparql", query=counts))["rows"]) == 2
        worker.wait(30)

        assert [(tag["name"], tag["commit"]) for tag in (await ask(client, "tags"))["items"]] == [("march", 2)]
        for at, count in (("march", 8), (None, 12), (2, 8)):
            assert (await ask(client, "totals", at=at))["sum"]["gpu_count"] == count
        assert "no tag 'may'" in await refusal(client, "totals", at="may")
        changed = await ask(client, "diff", a="march")
        assert [(item["change"], item["name"]) for item in changed["items"]] == [("added", "Shed")]
        assert changed["totals"][0]["change"]["gpu_count"] == 4
        assert (await ask(client, "sparql", query=counts, at="march"))["rows"] == [{"n": 8}]
        assert "hasGPUCount" in (await ask(client, "sparql", query=counts.replace("GPU", "Gpu")))["hints"][0]

    talk(store, conversation, "--query-timeout", "600")


def test_a_diff_is_under_the_time_limit(catalogue_store):
    async def conversation(client):
        assert "--query-timeout" in await refusal(client, "diff")

    talk(catalogue_store, conversation, "--query-timeout", "0.001")


def test_a_long_reply_loses_items_but_no_link_of_a_path():
    path = [{"to": f"step-{number}"} for number in range(100)]
    reply = json.loads(shortened({"items": [{"id": "a", "kind": "site", "iri": "x", "n": None, "path": path}] * 50}))
    assert reply["items"] == [{"id": "a", "kind": "site", "path": path}] * 6
    assert reply["shortened"] == {"items": "the first 6 of 50"}
