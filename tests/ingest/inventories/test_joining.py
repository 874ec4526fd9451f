"""NetBox and Slurm in one graph, and from one day to the next."""

import pytest

import computekg
from computekg.ingest.editions import merge
from computekg.rdf.terms import CKG
from tests.ingest.building import tables
from tests.ingest.inventories.estates import REST, SLURM, Estate, read

pytestmark = pytest.mark.slow

NODES = (SLURM / "nodes.txt").read_text()
WITHOUT_GPU03 = "\n\n".join(node for node in NODES.split("\n\n") if "NodeName=gpu03" not in node)


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    with computekg.open(tmp_path_factory.mktemp("joined") / "store") as opened:
        opened.init(empty=True)
        opened.ingest(SLURM / "nodes.txt", SLURM / "topology.conf", source="slurm", facility="Aire")
        opened.ingest(REST)
        yield opened


@pytest.mark.parametrize(
    ("targets", "lost", "at_risk"),
    [
        (["Leeds/pdu-a"], 8, 8),
        (["pdu-b"], 0, 16),
        (["Leeds/pdu-a", "pdu-b"], 16, 0),
        (["Example PD-24 (3)"], 0, 24),
        (["Oslo/pdu-a"], 0, 0),
        (["oob1"], 0, 0),
    ],
)
def test_netboxs_power_reaches_slurms_gpus(graph, targets, lost, at_risk):
    outage = graph.impact(targets[0], also=targets[1:]).outage
    assert (outage.lost.gpu_count or 0, outage.at_risk.gpu_count or 0) == (lost, at_risk)


def test_the_single_points_of_failure(graph):
    items = graph.chokepoints(type="component", limit=100).items
    lost = {item.id.removeprefix("component-"): item.outage.lost.gpu_count for item in items}
    assert {name: count for name, count in lost.items() if count} == {
        **dict.fromkeys(("hall-a", "row-1", "r02", "spine1"), 24),
        **dict.fromkeys(("r01-leeds", "leaf1"), 16),
        **dict.fromkeys(("panel-a-leeds", "r01-a-leeds", "pdu-a-leeds", "leaf2", "gpu01", "gpu02"), 8),
        **dict.fromkeys(("gpu03", "gpu04"), 4),
    }


def synced(record, folder, text):
    return merge(record, tables(folder, {"nodes.txt": text}), force=False)


@pytest.mark.parametrize(
    "elsewhere",
    ["from,relation,to\nChat,depends on,gpu03\n", "name,kind,powered_by\ngpu03,node,P1\n", None],
    ids=["a link", "a row", "NetBox"],
)
def test_a_node_that_is_gone_but_named_elsewhere_has_a_warning_until_it_returns(tmp_path, elsewhere):
    def gone(record):
        return [warning for warning in Estate(record).warnings() if "is gone from" in warning]

    other = tables(tmp_path, {"own.csv": elsewhere}) if elsewhere else read(REST / "devices.json.gz")
    record = synced(other, tmp_path, NODES).record
    for text in (WITHOUT_GPU03, WITHOUT_GPU03.replace("CPUAlloc=0", "CPUAlloc=4")):
        record = synced(record, tmp_path, text).record
        source = other[0].source.name
        assert gone(record) == [f"'gpu03' is gone from nodes (nodes.txt), but is still named in {source}."]
        assert not synced(record, tmp_path, text).changes_record
    assert gone(synced(record, tmp_path, NODES).record) == []


def test_a_node_that_is_gone_and_named_nowhere_else_just_goes(tmp_path):
    built = Estate(synced(synced([], tmp_path, NODES).record, tmp_path, WITHOUT_GPU03).record)
    assert (built.typed(CKG.Node), built.warnings()) == (["cpu01", "gpu01", "gpu02", "gpu04"], [])


def test_a_node_that_only_the_topology_names_is_in_no_cluster(tmp_path):
    built = Estate([*tables(tmp_path, {"nodes.txt": WITHOUT_GPU03}), *read(SLURM / "topology.conf")])
    assert ["gpu03" in warning for warning in built.warnings()] == [True]
    assert "cluster-nodes" not in built.of("gpu03", CKG.partOf)
