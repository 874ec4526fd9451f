import dataclasses

import pytest
import typer

import computekg
from computekg.cli.main import app
from computekg.errors import ParameterError
from tests.api import signatures
from tests.ingest.building import written


def test_the_public_methods_are_the_commands(catalogue_store):
    graph = computekg.open(catalogue_store)
    public = {name for name in dir(graph) if not name.startswith("_")}
    assert public == {*typer.main.get_command(app).list_commands(None), "close", "directory"}
    assert computekg.__all__ == ["open"]


def test_an_open_graph_sees_another_writers_commit(tmp_path):
    with computekg.open(tmp_path / "store") as reader:
        reader.init(empty=True)
        assert reader.totals().sum.count == 0
        summary = computekg.open(tmp_path / "store").ingest(written(tmp_path, "a.csv", "name,gpu_count\nLab,8\n"))
        assert dataclasses.is_dataclass(summary) and summary.commit == 2
        assert reader.totals().sum.gpu_count == 8


def test_query_rows_hold_python_values(catalogue_store):
    with computekg.open(catalogue_store) as graph:
        answer = graph.query("SELECT ?a ?gb { BIND(id:accelerator-nvidia-b200 AS ?a) ?a ckg:memoryGB ?gb }")
    assert answer.rows == [{"a": "accelerator-nvidia-b200", "gb": 192}]


def test_an_unknown_parameter_is_named(catalogue_store):
    with computekg.open(catalogue_store) as graph, pytest.raises(ParameterError, match=r"contry.*country"):
        graph.totals(contry="GB")


def test_replies_and_query_results_give_data_frames(tmp_path):
    with computekg.open(tmp_path / "store") as graph:
        graph.init(empty=True)
        graph.ingest(written(tmp_path, "a.csv", "name,gpu_count,country\n=Lab,8,Namibia\nShed,,\n"))
        frame = graph.list("facilities").to_pandas().set_index("name")
        assert (frame["gpu_count"].dtype, frame["gpu_count"].isna().tolist()) == ("Int64", [False, True])
        assert frame.loc["=Lab", "country"] == "NA" and set(frame["snapshot"]) == {graph.totals().snapshot}
        assert graph.totals().to_pandas()["gpu_count"].tolist() == [8]
        assert graph.query("SELECT ?n { ?c infra:hasGPUCount ?n }").to_pandas()["n"].tolist() == [8]
        assert list(graph.query("SELECT ?c { ?c a ckg:Site }").to_pandas().columns) == ["c"]
        assert graph.query("ASK { ?c a ckg:Site }").to_pandas()["boolean"].tolist() == [False]
        triples = graph.query("CONSTRUCT WHERE { ?c infra:hasGPUCount ?n }").to_pandas()
        assert triples[["subject", "object"]].to_numpy().tolist() == [["cluster-lab", 8]]
        assert {"=Lab", "Shed"} <= set(graph.diff().to_pandas().query("change == 'added'")["name"])


def test_the_methods_types_follow_the_table_of_questions():
    assert signatures.FILE.read_text(encoding="utf-8") == signatures.source(), "Run: python -m tests.api.signatures"


def test_a_dashboard_s_list_works_in_filters_of_words(tmp_path):
    labs = 'name,gpus,sector,status\nA,1,public,operational\nB,1,private,planned\nC,1,"x, y",offline\n'
    with computekg.open(tmp_path / "store") as graph:
        graph.init(empty=True)
        graph.ingest(written(tmp_path, "labs.csv", labs), written(tmp_path, "more.csv", "name,gpus\nD,1\n"))
        for given, names in (
            ({"sector": "{public,private}"}, "AB"),
            ({"sector": "x, y"}, "C"),
            ({"status": "planned,offline"}, "BC"),
            ({"source": "{labs,more}"}, "ABCD"),
        ):
            assert "".join(item.name for item in graph.list("facilities", current="any", **given).items) == names
