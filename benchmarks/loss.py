"""How the questions of loss grow with an estate. No kept result answers any of them.

python -m benchmarks.loss --nodes 10000 100000
"""

import argparse
import gc
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.estate import CLUSTERS, GPUS_PER_NODE, NODES_PER_RACK, Estate
from benchmarks.meter import run_command
from benchmarks.reads import WrongAnswerError
from benchmarks.serving import COMMAND
from computekg.analysis.index.losses import losses
from computekg.analysis.index.read_index import Index
from computekg.analysis.questions import QUESTIONS
from computekg.collector import without_collection
from computekg.store.local import LocalStore

NODES = (10_000, 100_000)
MOST_GROWTH = 1.2
"""Times the growth of the estate."""


@dataclass(frozen=True)
class Work:
    name: str
    question: str
    cases: Sequence[Mapping[str, object]]
    found: Callable[[Any], object]
    expected: object
    rounds: int = 5


@dataclass(frozen=True)
class LossStage:
    nodes: int
    cpu_ms: Mapping[str, float]


def _works(estate: Estate) -> Iterator[Work]:
    def outage(reply: Any) -> tuple[int, int]:
        return reply.outage.lost.gpu_count, reply.outage.at_risk.gpu_count

    chips, rack = estate.nodes * GPUS_PER_NODE, NODES_PER_RACK * GPUS_PER_NODE
    racks = [number for number in range(estate.racks) if number % CLUSTERS == 1][:5]
    yield Work("impact of a PDU", "impact", [{"id": f"PDU {n}B"} for n in racks], outage, (0, rack))
    wide = [{"id": "Mains B"}, {"id": "Spine A"}, {"id": "Spine B"}]
    yield Work("impact of a feed or a spine, on every node", "impact", wide, outage, (0, chips))
    both = [{"id": "Spine A", "also": ["Spine B"]}]
    yield Work("impact of both spines, which stops every node", "impact", both, outage, (chips, 0))
    weak = range(0, estate.racks, 10)
    points = estate.nodes + 2 * estate.racks + len(weak) + 2 * estate.halls + 1
    measures = [{"type": "component", "limit": 10, "measure": name} for name in ("gpu_count", "it_power_mw", "count")]
    yield Work("single points of failure", "chokepoints", measures, lambda reply: reply.total, points, rounds=1)
    for name, targets in (
        ("a PDU", [f"PDU {n}A" for n in racks]),
        ("a feed or a spine", [case["id"] for case in wide]),
    ):
        cases = [{"subject": "Service 1", "relation": "dependsOn", "object": target} for target in targets]
        yield Work(f"why a service depends on {name}", "why", cases, lambda reply: reply.holds, True)


def measure_loss(nodes: int, folder: Path, seed: int = 0) -> LossStage:
    """The median CPU time of each work's cases, on an index that is loaded. It stops at a wrong answer."""
    estate, store = Estate(nodes, seed), folder / "store"
    run_command(COMMAND, "--store", store, "init", "--empty")
    run_command(COMMAND, "--store", store, "ingest", "--source", "estate", *estate.write(folder / "files"))
    with LocalStore(store).open_snapshot() as snapshot:
        index = Index(snapshot)
        with without_collection():
            losses(index)
        QUESTIONS["impact"].answer(index, QUESTIONS["impact"].parameters.parse({"id": "n0"}))
        return LossStage(estate.nodes, {work.name: median(_times(index, work)) for work in _works(estate)})


def _times(index: Index, work: Work) -> Iterator[float]:
    question = QUESTIONS[work.question]
    for case in [*work.cases] * work.rounds:
        losses(index).scenarios.cache_clear()
        started = time.process_time()
        reply = question.answer(index, question.parameters.parse(case))
        yield 1000 * (time.process_time() - started)
        if work.found(reply) != work.expected:
            raise WrongAnswerError(f"'{work.name}' for {case} gives {work.found(reply)}, not {work.expected}.")


def loss_report(stages: Sequence[LossStage]) -> str:
    lines = [
        f"| CPU, ms | {' | '.join(f'{stage.nodes:,} nodes' for stage in stages)} | Growth | |",
        f"|{' --- |' * (len(stages) + 3)}",
    ]
    for name in stages[0].cpu_ms:
        steps = [(b.cpu_ms[name] / a.cpu_ms[name], MOST_GROWTH * b.nodes / a.nodes) for a, b in pairwise(stages)]
        growth = ", ".join(f"{ratio:.1f}× (at most {bound:.0f}×)" for ratio, bound in steps)
        verdict = "met" if all(ratio <= bound for ratio, bound in steps) else "**missed**"
        lines.append(f"| {name} | {' | '.join(f'{s.cpu_ms[name]:,.1f}' for s in stages)} | {growth} | {verdict} |")
    return "\n".join(["## Loss in an estate with dual feeds", "", *lines])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=NODES)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    gc.set_threshold(50_000)  # As the command and the service have it.
    with tempfile.TemporaryDirectory(prefix="computekg-bench-") as folder:
        sizes = sorted(set(arguments.nodes))
        print(loss_report([measure_loss(nodes, Path(folder) / str(nodes), arguments.seed) for nodes in sizes]))


if __name__ == "__main__":
    main()
