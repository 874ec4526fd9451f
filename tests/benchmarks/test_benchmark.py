"""The benchmark at its smallest size, for its answers and not for its figures."""

import sys
from dataclasses import replace

import pytest

from benchmarks import reads
from benchmarks.client import Server, Timing
from benchmarks.generator import World
from benchmarks.peers import program
from benchmarks.questions import QUESTIONS, same_rows
from benchmarks.reads import ASKED, Examination, WrongAnswerError
from benchmarks.report import report
from benchmarks.results import IN_MEMORY_SIZE, Results, Stage, Target, targets
from benchmarks.rivals import RIVALS
from benchmarks.run import SIZES, run
from benchmarks.serving import running_service
from tests import needs

pytestmark = pytest.mark.slow

SIZE = min(SIZES)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("benchmark")


@pytest.fixture(scope="module")
def results(folder):
    needs.require(sys.platform == "linux" and program("virtuoso-t"), "Linux and Virtuoso (virtuoso-opensource-7-bin)")
    return run([SIZE], 0, folder)


def test_every_peer_gives_our_answer_to_every_question(results):
    (stage,) = results.stages
    assert list(stage.reads.rivals) == [rival.name for rival in RIVALS]
    for engine in (stage.reads.sparql, *stage.reads.rivals.values()):
        assert {name for name, outcome in engine.outcomes.items() if isinstance(outcome, Timing)} == {
            question.name for question in ASKED
        }


def test_pyshacl_finds_the_values_that_the_generator_left_out(results):
    facilities = World(SIZE).facilities
    rows = [row for row in facilities if row.kind in ("cluster", "site")]
    blanks = sum([row.gpu_count, row.power_mw, row.interconnect].count(None) for row in rows)
    # No site states a count, and one that hosts counted machines takes their sum.
    summed = {row.hosted_at for row in facilities if row.hosted_at and row.gpu_count and row.status == "operational"}
    assert results.checks.findings == blanks - len(summed)


def test_an_engine_with_another_answer_is_not_timed(results, folder, monkeypatch):
    wrong = replace(QUESTIONS[0], sparql=QUESTIONS[0].sparql.replace("DESC", "ASC"))
    monkeypatch.setattr(reads, "ASKED", [wrong])
    exam = Examination(World(SIZE), 0)
    with running_service(folder / str(SIZE) / "store") as service:
        server = Server(f"{service.url}/sparql", service.process.pid)
        exam.learn_answers(server, wrong)
        with pytest.raises(WrongAnswerError, match="'rank' for"):
            exam.time_sparql({"the engine": server})


def test_the_report_judges_each_target_and_shows_a_peer_that_gave_no_answer(results):
    (stage,) = results.stages
    stuck = reads.Engine({question.name: "no answer in 30 s" for question in ASKED})
    larger = Stage(IN_MEMORY_SIZE, stage.writes, replace(stage.reads, rivals={**stage.reads.rivals, "Stuck": stuck}))
    both = Results([stage, larger], results.checks, {larger.size: results.commits[SIZE]})
    (growth,) = (target for target in targets(both) if target.work.startswith("From"))
    assert (growth.measured, growth.bound) == (1, 24)
    text = report(both)
    assert text.count("| met |") + text.count("| **missed** |") == len(list(targets(both)))
    assert "| no answer in 30 s |" in text
    assert "| At 20,000, SPARQL cheaper than Oxigraph on disk: count, country last |" in text
    assert "| At 20,000, a one-row commit against the first load |" in text


def test_a_target_is_met_on_its_own_side_of_the_bound():
    assert [Target("", value, "", 50, at_least=True).is_met for value in (49, 50)] == [False, True]
    assert [Target("", value, "", 2).is_met for value in (2, 2.1)] == [True, False]


def test_rows_differ_by_order_length_or_value():
    ours = [("a", 1.5), ("b", None)]
    assert same_rows(ours, [("a", 1.5 + 1e-12), ("b", 0.0)])
    assert not any(same_rows(ours, theirs) for theirs in (ours[::-1], ours[:1], [("a", 1.501), ours[1]]))


def test_no_request_comes_twice():
    world = World(SIZE)
    asked = [question.rest_target(case) for question in ASKED for cases in question.rounds(world) for case in cases]
    assert len(set(asked)) == len(asked)


def test_a_seed_decides_the_world():
    world = World(SIZE, seed=1)
    assert world.facilities == World(SIZE, seed=1).facilities != World(SIZE, seed=2).facilities
    assert sum(row.kind != "component" for row in world.facilities) == SIZE
    assert {row.kind for row in world.facilities} == {"cluster", "site", "hpc_system", "component"}
