"""Kubernetes' nodes."""

import json

import pytest
import yaml

from computekg.ingest.inventories.entries import Machine, entries_of
from computekg.rdf.terms import CKG, INFRA
from tests.ingest.building import tables
from tests.ingest.inventories.estates import Estate, estate, read, refusal

PRODUCT, COUNT, GPU = "nvidia.com/gpu.product", "nvidia.com/gpu.count", "nvidia.com/gpu"


def node(name="n1", labels=None, capacity=None, ready="True", **spec):
    status = {"capacity": {"cpu": "8", **(capacity or {})}, "conditions": [{"type": "Ready", "status": ready}]}
    metadata = {"name": name, "labels": labels or {}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec, "status": status}


def machines(folder, text):
    (table,) = tables(folder, {"nodes": text})
    return entries_of(table, Machine)


def test_every_form_of_a_list_is_the_same(tmp_path):
    nodes = [node("010"), node("n2", ready="Unknown"), node("n3", unschedulable=True)]
    bare = [{key: each[key] for key in ("metadata", "spec", "status")} for each in nodes]
    forms = [
        json.dumps({"apiVersion": "v1", "kind": "List", "items": nodes}),
        json.dumps({"apiVersion": "v1", "kind": "NodeList", "items": bare}),
        "\n".join(map(json.dumps, nodes)),
        yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": nodes}),
        yaml.safe_dump_all(nodes, explicit_start=True),
    ]
    for text in forms:
        found = [(machine.name, machine.status) for machine in machines(tmp_path, text)]
        assert found == [("010", "operational"), ("n2", "offline"), ("n3", "offline")]


@pytest.mark.parametrize(
    ("labels", "capacity", "count", "model"),
    [
        ({PRODUCT: "Tesla-T4-SHARED", COUNT: "2"}, {GPU: "16"}, 2, "Tesla-T4"),
        ({PRODUCT: "NVIDIA-A30", COUNT: "1"}, {GPU: "0", "nvidia.com/mig-1g.6gb": "4"}, 1, "NVIDIA-A30"),
        ({PRODUCT: "NVIDIA-A100-SXM4-40GB-MIG-1g.5gb", COUNT: "56"}, {GPU: "56"}, None, "NVIDIA-A100-SXM4-40GB"),
        ({PRODUCT: "NVIDIA-A10-4Q", COUNT: "1"}, {GPU: "1"}, None, "NVIDIA-A10"),
        ({"cloud.google.com/gke-accelerator": "nvidia-l4"}, {GPU: "2"}, 2, "nvidia-l4"),
        ({"cloud.google.com/gke-gpu-sharing-strategy": "time-sharing"}, {GPU: "8"}, None, None),
        ({"amd.com/gpu.product-name": "AMD_Instinct_MI300X_OAM"}, {"amd.com/gpu": "8"}, 8, "AMD_Instinct_MI300X_OAM"),
        ({}, {GPU: "4", "nvidia.com/hostdev": "2"}, 4, None),
        ({}, {GPU: "1", "nvidia.com/mig-1g.5gb": "7"}, None, None),
        ({}, {"nvidia.com/gpu.shared": "8"}, None, None),
        ({"nvidia.com/gpu.present": "true"}, {}, None, None),
        ({}, {}, 0, None),
    ],
)
def test_only_physical_gpus_are_counted(tmp_path, labels, capacity, count, model):
    (machine,) = machines(tmp_path, json.dumps(node(labels=labels, capacity=capacity)))
    assert (machine.gpus.count, machine.gpus.by_model) == (count, {model: count} if model else {})


def test_a_node_has_its_zone_and_a_warning_for_an_unknown_count(tmp_path):
    text = json.dumps(node(labels={"topology.kubernetes.io/zone": "north-1a"}, capacity={"nvidia.com/mig-1g.5gb": "7"}))
    built = estate(tmp_path, {"nodes.json": text}, facility="Serving")
    assert built.of("n1", CKG.location) == ["north-1a"]
    assert built.values("cluster-serving", INFRA.hasPart) == ["component-n1"]
    assert any("number of GPUs is unknown" in warning for warning in built.warnings())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"apiVersion": "v1", "kind": "List", "items": [{"kind": "Pod", "name": "a"}]}', "Kubernetes' 'Pod'"),
        ("apiVersion: v1\nkind: List\nitems: []\n", "lists no nodes"),
        ("NAME STATUS ROLES AGE VERSION\nn1 Ready <none> 3d v1.31\n", "kubectl"),
        ("Name:     n1\nRoles:    <none>\n", "kubectl describe"),
        ("apiVersion: v1\nkind: Node\nmetadata: {name: a\n", "line 4: not YAML"),
        ("apiVersion: v1\nkind: Node\nmetadata: " + "[" * 5000, "nest"),
        ("apiVersion: v1\nkind: Node\nmetadata: !!python/object/apply:os.getcwd []\n", "no metadata.name"),
    ],
    ids=lambda value: value[:30],
)
def test_other_files_are_refused_by_name(tmp_path, text, cause):
    assert cause in refusal(tmp_path, "export.yaml", text)


def test_real_exports(data):
    files = [data / "inventories" / name for name in ("kubernetes-t4.yaml", "kubernetes-mig.yaml")]
    built = Estate(read(*files, data / "epoch/ml_hardware.csv"))
    found = [built.values(name, each) for name in built.ids("cluster") for each in (INFRA.hasGPUCount, CKG.runsOn)]
    assert found == [["1"], ["accelerator-nvidia-a100-sxm4-40-gb"], ["2"], ["accelerator-nvidia-tesla-t4"]]
