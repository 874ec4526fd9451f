"""A tag answers the same through every front end, whatever happens to the store afterwards."""

import json
import re
import shutil
from html import unescape

import httpx
import pytest

import computekg
from computekg.errors import InputError, NotFoundError, ParameterError
from computekg.store import writer
from computekg.store.layout import names_in
from tests.commands import computekg as run
from tests.ingest import building
from tests.ingest.building import written
from tests.service.graphs import problem, values
from tests.serving import serving
from tests.store.invented import other_rules

pytestmark = pytest.mark.slow

CLUSTERS = building.CLUSTERS.replace("2030-01-01,20,,,", "2030-01-01,20,,,True")
LATER = CLUSTERS.replace("400,400,200", "500,500,260").replace("9000,9000,20000", "9000,9000,15000")
GPUS = "SELECT ?n { id:cluster-osprey-phase-2 infra:hasGPUCount ?n }"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The tags `first` and `second`, with `first` gone from the history; and what `first` answered at the time."""
    folder = tmp_path_factory.mktemp("tags")
    with computekg.open(folder / "store") as graph, pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "KEPT_COMMITS", 2)
        graph.init(empty=True)
        graph.ingest(written(folder, "clusters.csv", CLUSTERS), edition="2025-06-01")
        totals = graph.totals()
        graph.tag("first")
        graph.ingest(written(folder, "clusters.csv", LATER), edition="2025-07-01")
        graph.ingest(written(folder, "own.csv", "name,gpu_count\nAnnexe,4\n"))
        graph.tag("second", 3)
    return folder / "store", totals


@pytest.fixture
def graph(made, tmp_path):
    with computekg.open(shutil.copytree(made[0], tmp_path / "store")) as opened:
        yield opened


@pytest.fixture(scope="module")
def client(made):
    with serving(made[0]) as url, httpx.Client(base_url=url, timeout=60) as opened:
        yield opened


def test_python_and_the_commands_answer_from_it(made, graph):
    assert [entry.commit for entry in graph.log()] == [4, 3]
    assert graph.totals(at="first") == computekg.open(graph.directory, at="first").totals() == made[1] != graph.totals()
    assert computekg.open(graph.directory, at="second").query(GPUS).rows == [{"n": 500}]
    for words in (("--at", "first", "totals"), ("totals", "--at", "first")):
        assert json.loads(run(graph.directory, *words, "--format", "json").stdout) == made[1].model_dump(mode="json")
    assert [(tag.name, tag.commit) for tag in graph.list("tags").items] == [("second", 3), ("first", 2)]


def test_a_server_answers_from_it_and_gives_the_address_to_cite(made, client):
    for _ in range(2):  # The second comes from the cache.
        reply = client.get("/api/v1/totals?at=first&kind=cluster")
        assert reply.json() == made[1].model_dump(mode="json")
        assert reply.links["cite-as"]["url"] == f"{client.base_url}/api/v1/totals?kind=cluster&at=first"
    assert reply.headers["computekg-fingerprint"] == client.get("/api/v1/tags").json()["items"][1]["fingerprint"]
    assert "link" not in client.get("/api/v1/totals").headers
    assert values(client.get("/sparql", params={"query": GPUS, "at": "first"})) == ["400"]
    assert values(client.post("/sparql", data={"query": GPUS, "at": "first"})) == ["400"]
    assert values(client.post("/sparql", data={"query": GPUS})) == ["500"]
    assert problem(client.get("/api/v1/totals?at=frist"), 404)["suggestions"] == ["first"]
    page = client.get("/facilities?at=frist", headers={"Accept": "text/html"})
    assert (page.status_code, "<html" in page.text, "There is no tag" in page.text) == (404, True, True)
    problem(client.get("/api/v1/totals?at=../first"), 404)
    problem(client.get("/api/v1/totals?at=first&at=second"), 422)


@pytest.mark.parametrize("path", ["/", "/facilities", "/id/cluster-osprey-phase-2", "/query", "/impact?id=Birdworks"])
def test_every_link_and_form_of_a_page_stays_at_the_tag(client, path):
    page = client.get(httpx.URL(path).copy_add_param("at", "first"), headers={"Accept": "text/html"}).text
    links = [unescape(link) for link in re.findall(r'<a [^>]*href="(/[^"]*)"', page) if not link.startswith("/docs")]
    assert [link for link in links if "at=first" not in link] == [path]  # The way back to the present.
    assert page.count("<form") == page.count('name="at" value="first"')


def test_diff_leads_with_the_totals_and_what_moved_them(graph, client):
    found = graph.diff("first", "second")
    now, projected = found.totals
    assert (now.kind, now.when, now.before.gpu_count, now.after.gpu_count) == ("cluster", "now", 400, 500)
    assert [(mover.name, mover.h100_equivalents) for mover in now.movers] == [("Osprey Phase 2", 60)]
    assert projected.change.h100_equivalents == 60 - 5000
    assert {mover.name: mover.h100_equivalents for mover in projected.movers} == {"Heron": -5000, "Osprey Phase 2": 60}
    assert client.get("/api/v1/diff?a=first&b=second").json() == found.reply().model_dump(mode="json")
    (joined,) = client.get("/api/v1/diff").json()["totals"][0]["movers"]
    assert (joined["name"], joined["change"], joined["gpu_count"], joined["power_mw"]) == ("Annexe", "joined", 4, None)
    assert run(graph.directory, "diff", "first", "second").stdout.startswith("Clusters, now: 1 → 1\n  H100 equiv")


@pytest.mark.parametrize("query", ["a=first&b=second", "a=first&at=second"])
def test_the_page_of_a_diff_takes_a_tag_that_has_left_the_history(client, query):
    page = client.get(f"/diff?{query}", headers={"Accept": "text/html"})
    assert (page.status_code, "From first to second" in page.text, "Osprey Phase 2" in page.text) == (200, True, True)


def test_diff_takes_no_unknown_sum_for_zero(graph, tmp_path):
    graph.ingest(written(tmp_path, "own.csv", "name,kind,power_mw,country\nMoor,site,5,FR\n"))
    graph.ingest(written(tmp_path, "own.csv", "name,kind,gpu_count,country\nMoor,site,8,FR\n"))
    (sites,) = (total for total in graph.diff().totals if (total.kind, total.when) == ("site", "now"))
    assert (sites.before.power_mw, sites.after.power_mw, sites.change.power_mw) == (5, None, None)


def test_a_name_never_moves_and_a_deleted_tag_frees_its_snapshot(graph):
    for name in ("first", "FIRST", "12", "a/b", "..", ""):
        with pytest.raises(ParameterError):
            graph.tag(name)
    with pytest.raises(ParameterError, match="reading only"):
        computekg.open(graph.directory, at="first").remove("own")
    graph.tag("first", delete=True)
    assert [name[0] for name in names_in(graph.directory / "snapshots")] == ["3", "4"]
    with pytest.raises(NotFoundError):
        graph.totals(at="first")


@pytest.mark.parametrize("pattern", ["snapshots/2-*/oxigraph/*.sst", "tags/first/tag.json", "current.json"])
def test_it_outlasts_damage_and_repair(made, graph, pattern):
    next(graph.directory.glob(pattern)).write_bytes(b"garbled")
    assert graph.verify().damage
    assert graph.verify(repair=True).damage == []
    assert graph.totals(at="first") == made[1]


def test_a_tag_whose_record_is_lost_is_set_aside_with_its_snapshot(graph):
    shutil.rmtree(graph.directory / "tables")
    shutil.rmtree(graph.directory / "tags/first/tables")
    verdict = graph.verify(repair=True)
    assert ("The tag first was damaged and is lost" in verdict.repairs[0], verdict.damage) == (True, [])
    assert list(graph.directory.glob("salvage/tags/first-*/2-*/oxigraph/*.sst"))
    assert graph.query(GPUS, at="second").rows == [{"n": 500}]


def test_it_comes_back_from_a_backup_with_its_fingerprint(made, graph, tmp_path):
    graph.export(backup := tmp_path / "backup.nq")
    with computekg.open(tmp_path / "new") as new:
        new.init(empty=True)
        new.ingest(backup)
        assert (new.list("tags").items, new.totals(at="first")) == (graph.list("tags").items, made[1])
        assert new.tag("now").fingerprint == graph.tag("now").fingerprint != new.list("tags").items[1].fingerprint
        backup.write_text(backup.read_text().replace('"400"', '"401"'))
        with pytest.raises(InputError, match="the tag first does not have the record"):
            new.ingest(backup)


def test_a_rollback_returns_to_it(made, graph):
    assert run(graph.directory, "rollback", "--to", "second").returncode == 0
    assert (graph.log()[0].rolled_back_to, graph.query(GPUS).rows) == (3, [{"n": 500}])


def test_the_number_of_a_restored_tag_is_not_taken_for_a_commit_of_this_store(made, graph, tmp_path):
    graph.export(backup := tmp_path / "backup.nq")
    with computekg.open(tmp_path / "new") as new:
        new.init(empty=True)
        new.ingest(backup)
        with pytest.raises(NotFoundError, match="Name both ends"):
            new.diff(b="first")
        new.rollback(to="first")
        assert (new.log()[0].message, new.log()[0].rolled_back_to) == ("Roll back to the tag first", None)
        assert new.tag("again").fingerprint == graph.list("tags").items[1].fingerprint
        new.tag("first", delete=True)
        assert (new.totals().sum, new.verify().damage) == (made[1].sum, [])


def test_another_release_rebuilds_it_says_so_and_leaves_the_cited_snapshot(made, graph):
    (cited,) = graph.directory.glob("snapshots/2-*")
    with other_rules():
        assert graph.totals(at="first") == made[1]
        assert [tag.same_rules for tag in graph.list("tags").items] == [False, False]
        graph.remove("own")
    assert cited.is_dir()
