"""After any sequence of writes, the snapshot and its saved index equal a full rebuild from the record."""

from contextlib import suppress
from random import Random

import pytest

import computekg
from computekg.analysis.index.read_index import Index
from computekg.analysis.index.saving import saved_index
from computekg.errors import ComputekgError
from computekg.ingest.build.assemble import build
from computekg.store.local import LocalStore
from tests.analysis.answering import every_answer
from tests.ingest.building import CLUSTERS, HARDWARE, written
from tests.store.invented import contents, store_of

pytestmark = pytest.mark.slow

NAMES = ["Osprey Phase 2", "Heron", "Lab", "Shed"]
IDS = ["cluster-osprey-phase-2", "cluster-lab", "fabco"]


def write_at_random(graph, folder, random):
    one, other = random.sample(NAMES, 2)
    amount, source = random.choice(["", "8", "8.0", "12.5"]), random.choice(["mine", "yours"])
    tables = [
        f"name,power_mw,owner,accelerator\n{one},{amount},Birdworks,Acme Z2\n{other},3,,Acme Z1 PCIe\n",
        f"from,relation,to\n{one},{random.choice(['depends on', 'part of', 'powered by'])},{other}\n",
        f"alias,same_as\n{one},{other}\n",
    ]
    updates = [
        f"INSERT {{ ?c ckg:itPowerMW {amount or 1} }} WHERE {{ ?c rdfs:label '{one}' }}",
        "DELETE WHERE { id:cluster-osprey-phase-2 infra:hasPowerCapacityMW ?mw }",
    ]
    random.choice(
        [
            *[lambda: graph.ingest(written(folder, "own.csv", random.choice(tables)), source=source)] * 3,
            *[lambda: graph.update(random.choice(updates))] * 2,
            lambda: graph.remove(random.choice([source, "epoch-hardware"])),
            graph.rollback,
        ]
    )()


@pytest.mark.parametrize("seed", [1])
def test_the_snapshot_and_its_saved_index_equal_a_full_rebuild(tmp_path, seed):
    random, store = Random(seed), LocalStore(tmp_path / "store")
    with computekg.open(store.directory) as graph:
        graph.init(empty=True)
        graph.ingest(written(tmp_path, "clusters.csv", CLUSTERS), written(tmp_path, "chips.csv", HARDWARE))
        for step in range(8):
            before = store.current_id()
            while store.current_id() == before:
                with suppress(ComputekgError):  # A refusal must leave no trace either.
                    write_at_random(graph, tmp_path, random)
            rebuilt = store_of(tmp_path / str(step), build(store.record()).dataset)
            assert contents(store) == contents(rebuilt)
            graph._session().fill_index()
            with store.open_snapshot() as ours, rebuilt.open_snapshot() as theirs:
                assert every_answer(saved_index(ours), IDS) == every_answer(Index(theirs), IDS)
