"""Estimates follow their formulas, state their assumptions and refuse what is unknown."""

import math

import pytest

from computekg.errors import ParameterError
from tests.analysis.graphs import Asker, Sheet


@pytest.fixture(scope="module")
def graph():
    own = Sheet()
    own.add("accelerator", "Kestrel", bf16_tflops=1000, tdp_w=500)
    own.add("accelerator", "Lark", bf16_tflops=3000, fp8_tflops=6000)
    own.add("cluster", "Mixed", gpu_count=250, power_mw=2, chips={"Kestrel": 100, "Lark": 100})
    own.add("cluster", "Blank")
    return Asker(own)


def test_scaling_is_limited_by_the_serial_part(graph):
    reply = graph.estimate_scaling(days=40, serial_days=10, machines=3)
    assert (reply.days, reply.speedup, reply.efficiency, reply.max_speedup) == (20, 2, pytest.approx(2 / 3), 4)


def test_the_checkpoint_interval_is_the_one_that_wastes_least(graph):
    reply = graph.estimate_failures(facility="Mixed", mtbf_hours=2500, checkpoint_minutes=30)

    def goodput(interval):
        return interval / (10 * math.expm1((interval + 0.5) / 10))

    best = max((n / 100 for n in range(1, 1000)), key=goodput)
    assert (reply.hours_between_failures, reply.young_interval_hours) == (10, pytest.approx(math.sqrt(10)))
    assert reply.checkpoint_interval_hours == pytest.approx(best, abs=0.01)
    assert reply.goodput == pytest.approx(goodput(best), rel=1e-4)


def test_goodput_stays_between_nothing_and_everything(graph):
    assert graph.estimate_failures(machines=10**12, checkpoint_minutes=1e9).goodput == 0
    assert graph.estimate_failures(machines=1, checkpoint_minutes=0).goodput == 1


def test_training_on_a_facility_sums_its_kinds_of_chip_and_uses_its_power(graph):
    reply = graph.estimate_training(facility="Mixed", flop=4e17 * 86400, utilization=0.5)
    assert (reply.days, reply.energy_mwh, reply.power_basis) == (2, 96, "facility")
    assert any("other 50 accelerators" in assumption for assumption in reply.assumptions)


def test_training_on_bare_chips_uses_their_tdp_or_leaves_the_energy_unknown(graph):
    assert graph.estimate_training(accelerator="Kestrel", count=10, flop=3.6e19, utilization=1).energy_mwh == 0.005
    assert graph.estimate_training(accelerator="Lark", count=10, flop=1e20).energy_mwh is None


@pytest.mark.parametrize(
    ("question", "given", "message"),
    [
        ("scaling", {"days": 1, "serial_days": 2, "machines": 4}, "serial_days: 2 is more"),
        ("failures", {}, "give either machines or facility"),
        ("failures", {"facility": "Blank"}, "Blank has no known count of accelerators"),
        ("training", {"flop": 1e20, "facility": "Blank"}, "the accelerator of Blank is unknown"),
        (
            "training",
            {"flop": 1e20, "facility": "Mixed", "precision": "FP8"},
            "Kestrel has no known dense FP8",
        ),
        ("training", {"flop": 1e20, "accelerator": "Lark"}, "count: give count"),
        ("training", {"flop": "inf", "accelerator": "Lark", "count": 1}, "flop: should be a finite number"),
    ],
)
def test_what_is_unknown_or_impossible_is_refused_by_name(graph, question, given, message):
    with pytest.raises(ParameterError, match=message):
        getattr(graph, f"estimate_{question}")(**given)
