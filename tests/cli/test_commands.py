import csv
import io
import json

import httpx
import pyoxigraph as ox
import pytest

from tests.commands import computekg
from tests.ingest.building import CLUSTERS, HARDWARE, written
from tests.serving import serving

pytestmark = pytest.mark.slow

AWKWARD = "=1+1 [bold]x[/bold] :smile:"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    files = {"clusters.csv": CLUSTERS, "hardware.csv": HARDWARE, "mine.csv": f"name,gpu_count\n{AWKWARD},8\n"}
    computekg(folder / "store", "init", "--empty")
    computekg(folder / "store", "ingest", *(written(folder, name, text) for name, text in files.items()))
    return folder / "store"


@pytest.fixture(scope="module")
def url(store):
    with serving(store) as address:
        yield address


ANSWERS = [
    (["search", "ospray"], "search?q=ospray", "cluster-osprey-phase-2"),
    (["show", "Acme Z2+"], "entities/accelerator-acme-z2-plus", "200 GB"),
    (["list", "facilities", "--country", "FR", "--min-gpu-count", "1"], "facilities?country=FR&min_gpu_count=1", "400"),
    (["list", "accelerators", "--sort", "-tdp_w"], "accelerators?sort=-tdp_w", "1,100"),
    (["sources"], "sources", "CC BY 4.0"),
    (["totals", "--by", "country"], "totals?by=country", "France"),
    (
        ["series", "--step", "year", "--from", "2024", "--to", "2025"],
        "series?step=year&from=2024&to=2025",
        "2024-12-31",
    ),
    (["deps", "Osprey Phase 2"], "dependencies/cluster-osprey-phase-2", "── fabricatedBy Fabco  [epoch-hardware]"),
    (["impact", "fabco"], "impact/fabco", "└── runsOn Acme Z1 PCIe"),
    (
        ["why", "Osprey Phase 2", "dependsOn", "fabco"],
        "why?subject=Osprey Phase 2&relation=dependsOn&object=fabco",
        "row 3",
    ),
    (["chokepoints"], "chokepoints", "Fabco"),
    (["compare", "Acme Z2", "Acme Z2+"], "compare?id=Acme Z2&id=Acme Z2%2B", "1,100 (×1.10)"),
    (["timeline", "Osprey Phase 2"], "timeline/cluster-osprey-phase-2", "2024-05-01"),
    (
        ["estimate", "scaling", "--days", "100", "--serial-days", "5", "--machines", "10"],
        "estimate/scaling?days=100&serial_days=5&machines=10",
        "14.5",
    ),
]


@pytest.mark.parametrize(("command", "route", "shown"), ANSWERS, ids=[" ".join(each[0][:2]) for each in ANSWERS])
def test_a_command_gives_the_rest_answer_and_a_readable_table(store, url, command, route, shown):
    assert (
        json.loads(computekg(store, *command, "--format", "json").stdout) == httpx.get(f"{url}/api/v1/{route}").json()
    )
    assert shown in computekg(store, *command).stdout


def test_a_users_text_stays_text_in_tables_and_in_csv(store):
    assert AWKWARD in computekg(store, "list", "facilities").stdout
    for command in (["list", "facilities"], ["query", "SELECT ?name { ?c a ckg:Cluster ; rdfs:label ?name }"]):
        rows = csv.DictReader(io.StringIO(computekg(store, *command, "--format", "csv").stdout))
        assert "'" + AWKWARD in [row["name"] for row in rows]


def test_query_takes_text_a_file_standard_input_or_a_stored_name(store, tmp_path):
    text = "SELECT ?c { ?c ckg:isCurrent true ; infra:dependsOn id:fabco }"
    results = json.loads(computekg(store, "query", written(tmp_path, "q.rq", text), "--format", "json").stdout)
    assert [row["c"]["value"] for row in results["results"]["bindings"]] == [
        "https://w3id.org/computekg/id/cluster-osprey-phase-2"
    ]
    assert computekg(store, "query", "-", stdin="ASK { id:fabco a ckg:Organization }").stdout == "true\n"
    assert "Osprey Phase 2" in computekg(store, "query", "facilities-depending-on", "--param", "target=Fabco").stdout
    described = computekg(store, "query", "DESCRIBE id:fabco").stdout
    assert ox.Literal("Fabco") in [quad.object for quad in ox.parse(described, ox.RdfFormat.TURTLE)]


def test_a_hint_goes_to_standard_error(store):
    done = computekg(store, "query", "ASK { id:Fabco ?p ?o }")
    assert (done.stdout, done.stderr) == ("false\n", "hint: id:Fabco is not in the graph. Did you mean id:fabco?\n")


def test_query_can_ask_another_server_and_then_makes_no_store(url, tmp_path):
    done = computekg(tmp_path / "none", "query", "ASK { id:fabco ?p ?o }", "--endpoint", url + "/sparql")
    assert done.stdout == "true\n"
    assert not (tmp_path / "none").exists()


def test_check_writes_a_shacl_report_of_one_source(store):
    report = ox.parse(computekg(store, "check", "--format", "shacl", "--source", "mine").stdout, ox.RdfFormat.TURTLE)
    paths = [quad.object.value.partition("#")[2] for quad in report if quad.predicate.value.endswith("resultPath")]
    assert sorted(paths) == ["hasPowerCapacityMW", "interconnectType"]


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        (["ingest", "no-such-file.csv"], 1, "no-such-file.csv"),
        (["ingest", "x.csv", "--edition", "soon"], 2, "'soon' is not a date"),
        (["show", "Osprey Phase 3"], 1, "Did you mean: Osprey Phase"),
        (["totals", "--by", "colour"], 2, "by: should be"),
        (["query", "SELECT ?x {\n ?x ?y }"], 1, "2"),
        (["query", "capacity-by-contry"], 1, "Did you mean: capacity-by-country"),
        (["query", "DROP ALL"], 1, "computekg update"),
        (["export", "--output", "/no/such/folder/out.ttl"], 1, "/no/such/folder/out.ttl: No such file"),
        (["remove", "nothing"], 1, "no source 'nothing'"),
        (["frobnicate"], 2, "No such command"),
    ],
)
def test_a_mistake_gets_a_message_and_its_status(store, command, status, message):
    done = computekg(store, *command, status=status)
    assert message in done.stderr
    assert done.stdout == ""


def test_a_command_that_finds_no_store_makes_one_and_says_so(tmp_path):
    done = computekg(None, "show", "tsmc", "--format", "json", env={"COMPUTEKG_STORE": str(tmp_path / "new")})
    assert json.loads(done.stdout)["name"] == "TSMC"
    assert f"Created a store with the starter catalogue at {tmp_path / 'new'}" in done.stderr


def test_history_and_repair_by_command(tmp_path):
    store = tmp_path / "store"
    computekg(store, "init", "--empty")
    computekg(store, "ingest", written(tmp_path, "mine.csv", "name,power_mw\nLab,1\n"))
    summary = computekg(store, "ingest", written(tmp_path, "mine.csv", "name,power_mw\nLab,2\n")).stdout
    assert "Changed: 1 cluster" in summary
    assert computekg(store, "diff").stdout == "~ Lab (cluster-lab)\n    power_mw: 1 → 2\n"
    assert "power_mw: 2 → 1" in computekg(store, "rollback").stdout
    assert [entry["commit"] for entry in json.loads(computekg(store, "log", "--format", "json").stdout)["items"]] == [
        4,
        3,
        2,
        1,
    ]

    for table in store.glob("snapshots/**/*.sst"):
        table.unlink()
    assert "is missing" in computekg(store, "verify", status=1).stdout
    computekg(store, "verify", "--repair")
    assert json.loads(computekg(store, "show", "Lab", "--format", "json").stdout)["power_mw"] == 1


def test_an_update_is_read_as_any_text_file_is(store, tmp_path):
    def added(*arguments, **options):
        summary = json.loads(computekg(store, "update", *arguments, "--dry-run", "--format", "json", **options).stdout)
        return summary["changes"]["items"][0]["name"], summary["notes"]

    text = 'INSERT DATA { id:cluster-new a ckg:Cluster ; rdfs:label "Plzeň" }'
    assert added("-", stdin=text, env={"PYTHONIOENCODING": "ascii:surrogateescape"}) == ("Plzeň", [])
    (file := tmp_path / "new.ru").write_text(text, "cp1250")
    assert "read as Windows-1252, which gives 'Plzeò'" in added(file)[1][0]
    assert added(file, "--encoding", "cp1250") == ("Plzeň", [])
    assert "line 1, column 62" in computekg(store, "update", text.replace("ň", "\udcf2"), status=1).stderr
