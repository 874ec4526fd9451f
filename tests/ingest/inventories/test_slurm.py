"""Slurm's nodes and topology."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from computekg.errors import InputError
from computekg.ingest.inventories.entries import Machine, entries_of
from computekg.ingest.inventories.host_ranges import HostRanges
from computekg.rdf.terms import CKG, INFRA
from tests.ingest.building import tables
from tests.ingest.inventories.estates import SLURM, Estate, read, refusal


def node(folder, gres="(null)", state="IDLE"):
    text = f"NodeName=n1 CPUTot=8 Gres={gres} State={state} Reason=was State=DOWN with Gres=gpu:1\n"
    (table,) = tables(folder, {"nodes.txt": text})
    return entries_of(table, Machine)[0]


@pytest.mark.parametrize("file", ["nodes.txt", "sinfo.json", "slurmrestd-v0.0.36.json"])
def test_each_form_gives_the_same_gpus(file):
    (table,) = read(SLURM / file)
    assert {machine.name: machine.gpus.by_model for machine in entries_of(table, Machine)} == {
        "cpu01": {},
        "gpu01": {"nvidia_h100_80gb_hbm3": 8},
        "gpu02": {"h100": 8},
        "gpu03": {"nvidia_a100_80gb_pcie": 4},
        "gpu04": {"nvidia_a100_80gb_pcie": 4},
    }


@pytest.mark.parametrize("file", ["nodes.txt", "sinfo.json", "slurmrestd-v0.0.36.json"])
def test_a_drained_node_is_offline_in_each_form(file):
    (table,) = read(SLURM / file)
    assert [machine.name for machine in entries_of(table, Machine) if machine.status == "offline"] == ["gpu04"]


def test_a_newer_sinfo_lists_a_node_once_for_each_partition(tmp_path):
    def group(partition, nodes, *state):
        gres = {"total": "gpu:a100:4(S:0-1)", "used": "gpu:a100:1(IDX:0)"}
        return {"partition": {"name": partition}, "nodes": {"nodes": nodes}, "node": {"state": state}, "gres": gres}

    groups = [group("a", ["g1", "g2"], "MIXED"), group("b", ["g1"], "MIXED"), group("b", ["g3"], "IDLE", "DRAIN")]
    (table,) = tables(tmp_path, {"sinfo.json": json.dumps({"sinfo": groups})})
    found = [(machine.name, machine.status, machine.gpus.count) for machine in entries_of(table, Machine)]
    assert found == [("g1", "operational", 4), ("g2", "operational", 4), ("g3", "offline", 4)]


@pytest.mark.parametrize(
    ("gres", "count", "models"),
    [
        ("gpu:4(S:0,1)", 4, {}),
        ("gpu", 1, {}),
        ("gpu:2080:4,gpu:v100:2(S:0),mps:400,lscratch:800G", 6, {"2080": 4, "v100": 2}),
        ("gpu:a100:no_consume:2", 2, {"a100": 2}),
        ("gpu:a100-80g:4,gpu:a100_40gb:1,gpu:a10g:1", 6, {"a100-80g": 4, "a100_40gb": 1, "a10g": 1}),
        ("gpu:1g.10gb:21", None, {}),
        ("gpu:a100:1,gpu:a100_3g.20gb:2", None, {"a100": None}),
        ("gpu:nvidia_h100_80gb_hbm3_1g.10gb:7", None, {"nvidia_h100_80gb_hbm3": None}),
        ("gpu:grid_a100d-40c:1", None, {"a100": None}),
        ("gpu:rtx_2080_8g:2", 2, {"rtx_2080_8g": 2}),
    ],
)
def test_only_whole_gpus_are_counted(tmp_path, gres, count, models):
    gpus = node(tmp_path, gres).gpus
    assert (gpus.count, gpus.by_model, bool(gpus.doubt)) == (count, models, count is None)


@pytest.mark.parametrize(
    ("status", "states"),
    [
        ("operational", ["MIXED+PLANNED", "IDLE+POWERED_DOWN", "ALLOCATED+CLOUD", "IDLE+RESERVED"]),
        ("offline", ["DOWN*", "IDLE*", "MIXED+DRAIN", "IDLE+NOT_RESPONDING", "DOWN+INVALID_REG", "MAINT"]),
        ("planned", ["FUTURE", "IDLE+CLOUD+POWERED_DOWN"]),
        (None, ["UNKNOWN"]),
    ],
)
def test_states(tmp_path, status, states):
    assert {node(tmp_path, state=state).status for state in states} == {status}


@pytest.mark.parametrize("file", ["topology.conf", "show-topology.txt"])
def test_a_topology_joins_the_cluster_that_has_its_nodes(file):
    built = Estate(read(SLURM / "nodes.txt", SLURM / file))
    assert built.ids("cluster") == ["cluster-nodes"]
    assert built.links(CKG.connectedTo) == {
        **{name: ["leaf1"] for name in ("cpu01", "gpu01", "gpu02")},
        **{name: ["leaf2"] for name in ("gpu03", "gpu04")},
        **{name: ["spine1"] for name in ("leaf1", "leaf2")},
    }


def test_namesakes_in_two_clusters_are_two_nodes():
    record = [table for name in "ab" for table in read(SLURM / "nodes.txt", source=name, facility=name)]
    built = Estate(record)
    assert len(built.typed(CKG.Node)) == 10
    assert built.values("cluster-b", INFRA.hasGPUCount) == ["24"]


@given(st.integers(0, 120), st.integers(0, 120), st.integers(1, 4))
def test_a_range_keeps_its_padding_and_may_outgrow_it(first, length, width):
    hosts = f"r1n[{first:0{width}}-{first + length:0{width}}]-ib,login"
    expected = [f"r1n{number:0{width}}-ib" for number in range(first, first + length + 1)]
    assert sorted(HostRanges().expand(hosts, "")) == sorted([*expected, "login"])


@pytest.mark.parametrize("hosts", ["n[1-999999999]", "a[1-999]b[1-999]", "n[1-", "n[3-1]", "@all", "n[1-4]!n2"])
def test_a_list_of_hosts_that_is_vast_or_malformed_is_refused(hosts):
    with pytest.raises(InputError, match="line 3"):
        HostRanges().expand(hosts, "line 3")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ClusterName=a\nNodeName=n[1-4] Gres=gpu:4 State=UNKNOWN\n", "Slurm's configuration"),
        ("NodeName=n1 CPUs=4 Gres=gpu:4 State=UNKNOWN\n", "Slurm's configuration"),
        ("NodeName=n1 Name=gpu File=/dev/nvidia0\n", "gres.conf"),
        ("BlockName=b1 Nodes=n[1-18]\n", "block topology"),
        ("NODELIST,STATE,GRES\nn1,down,gpu:4\n", "sinfo"),
        ('{"meta": {"slurm": {}}, "partitions": [{"name": "gpu", "state": "UP"}]}', "list of 'partitions'"),
        ('{"meta": {"Slurm": {}}, "errors": [{"error": "Unable to contact"}], "nodes": []}', "Unable to contact"),
        ('{"meta": {"slurm": {}}, "errors": [], "nodes": []}', "lists no nodes"),
        ("NodeName=n1 CPUTot=8\n State=IDLE\n\nNodeName=n2 CPUTot=8\n", "line 4: the node lacks"),
        ("NodeName=n1 CPUTot=8 State=IDLE\nNodeName=n1 CPUTot=8 State=DOWN\n", "listed twice"),
        ('SwitchName="s1 Nodes=n1"\n', "line 1"),
        ("SwitchName=s1 Nodes=n1\nSwitchNam=s2 Nodes=n2\n", "line 2"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, text, cause):
    assert cause in refusal(tmp_path, "export.txt", text)


def test_real_exports(data):
    folder = data / "inventories"
    built = Estate(read(folder / "slurm-nodes.json"))
    assert len(built.typed(CKG.Node)) == 8
    assert [name for name, status in built.links(CKG.status).items() if status == ["offline"]] == ["cn1", "cn2"]
    assert built.values("cluster-slurm-nodes", INFRA.hasGPUCount) == ["16"]
    assert built.links(CKG.runsOn) == {name: ["accelerator-nvidia-h100"] for name in ("gpu1", "gpu2")}
    built = Estate(read(folder / "slurm-nodes.txt", folder / "topology.conf"))
    assert built.values("cluster-slurm-nodes", INFRA.hasGPUCount) == ["24"]
    assert len(built.typed(CKG.Node)) == 5 + 10
    assert [name for name, up in built.links(CKG.connectedTo).items() if up == ["s4"]] == ["s0", "s1", "s2", "s3"]
