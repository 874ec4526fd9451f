"""The benchmark of loss checks each answer that it times."""

import pytest

from benchmarks.loss import LossStage, loss_report, measure_loss

pytestmark = pytest.mark.slow


def test_a_small_estate_gives_the_expected_answers_and_growth_is_judged(tmp_path):
    stage = measure_loss(80, tmp_path)
    assert len(stage.cpu_ms) == 6
    for factor, verdict in ((11, "| met |"), (13, "| **missed** |")):
        larger = LossStage(800, {name: factor * cost for name, cost in stage.cpu_ms.items()})
        assert loss_report([stage, larger]).count(verdict) == 6
