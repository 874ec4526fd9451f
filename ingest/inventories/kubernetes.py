"""Kubernetes' nodes, as `kubectl get nodes` gives them in JSON or YAML."""

from collections.abc import Iterator, Sequence

from computekg.errors import InputError
from computekg.ingest.inventories.documents import at, has, list_at, text_at, whole_number
from computekg.ingest.inventories.entries import KUBERNETES_NODES, Gpus, Listing, Machine, NotReadError
from computekg.ingest.inventories.machines import listed_once
from computekg.ingest.inventories.slices import sliced_model
from computekg.ingest.readers.grid import quoted

EXPORT_NODES = "Export the nodes with `kubectl get nodes -o json`"

_ZONES = ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone")
_MODELS = (
    *("nvidia.com/gpu.product", "amd.com/gpu.product-name", "beta.amd.com/gpu.product-name", "gpu.nvidia.com/model"),
    *("gpu.nvidia.com/class", "cloud.google.com/gke-accelerator", "cloud.google.com/gke-tpu-accelerator"),
    *("karpenter.k8s.aws/instance-gpu-name", "eks.amazonaws.com/instance-gpu-name", "k8s.amazonaws.com/accelerator"),
)
_PHYSICAL_COUNTS = (
    *("nvidia.com/gpu.count", "gpu.nvidia.com/count"),
    *("karpenter.k8s.aws/instance-gpu-count", "eks.amazonaws.com/instance-gpu-count"),
)
_WHOLE_DEVICES = (
    *("nvidia.com/gpu", "alpha.kubernetes.io/nvidia-gpu", "amd.com/gpu", "habana.ai/gaudi", "google.com/tpu"),
    *("aws.amazon.com/neuron", "huawei.com/Ascend910", "huawei.com/Ascend310"),
)
_SHARES = ("nvidia.com/", "amd.com/", "aliyun.com/gpu", "volcano.sh/vgpu", "volcano.sh/gpu", "gpu.intel.com/")
_NOT_GPUS = ("nvidia.com/hostdev", "nvidia.com/mlnx", "nvidia.com/rdma", "nvidia.com/sriov", "nvidia.com/bf")
_SHARING_LABELS = ("cloud.google.com/gke-gpu-sharing-strategy", "cloud.google.com/gke-gpu-partition-size")
_SHARING_ANNOTATIONS = ("hami.io/node-nvidia-register", "4pd.io/node-nvidia-register")
_PRESENT = ("nvidia.com/gpu.present", "feature.node.kubernetes.io/amd-gpu")


def is_object(document: object) -> bool:
    return any(has(each, "apiVersion", "kind") or _is_bare_node(each) for each in [*_members(document)[:1], document])


def read_objects(documents: Sequence[object], file: str) -> Listing:
    objects = [pair for document in documents for pair in _objects(document)]
    others = ", ".join(sorted({quoted(kind) for kind, _ in objects if kind != "Node"})[:5])
    nodes = [node for kind, node in objects if kind == "Node"]
    if others and not nodes:
        raise NotReadError(f"{file}: this is Kubernetes' {others}, which computekg does not read. {EXPORT_NODES}")
    if any(text_at(document, "metadata", "continue") for document in documents[-1:]):
        raise InputError(f"{file}: this is only the first page of Kubernetes' nodes. {EXPORT_NODES}")
    listing = listed_once(KUBERNETES_NODES, [_machine(node, row, file) for row, node in enumerate(nodes, 1)], file)
    return listing._replace(notes=[*listing.notes, f"{file}: skipped {others}."]) if others else listing


def _members(document: object) -> list[object]:
    return document if isinstance(document, list) else list_at(document, "items")


def _is_bare_node(value: object) -> bool:
    return has(value, "metadata") and any(has(at(value, "status"), key) for key in ("nodeInfo", "allocatable"))


def _objects(document: object) -> Iterator[tuple[str, object]]:
    """Each with its kind, which the API leaves out of a list's items."""
    kind = text_at(document, "kind")
    is_list = isinstance(document, list) or has(document, "items")
    for each in _members(document) if is_list else [document]:
        yield text_at(each, "kind") or kind.removesuffix("List") or ("Node" if _is_bare_node(each) else "object"), each


def _machine(node: object, row: int, file: str) -> Machine:
    if not (name := text_at(node, "metadata", "name")):
        raise InputError(f"{file}, node {row}: it has no metadata.name")
    return Machine(row, name, _status(node), _gpus(node), _label(node, *_ZONES))


def _label(node: object, *keys: str) -> str:
    return next(filter(None, (text_at(node, "metadata", "labels", key) for key in keys)), "")


def _status(node: object) -> str | None:
    conditions = list_at(node, "status", "conditions")
    ready = [text_at(each, "status").lower() == "true" for each in conditions if text_at(each, "type") == "Ready"]
    if not all(ready) or text_at(node, "spec", "unschedulable").lower() == "true":
        return "offline"
    return "operational" if ready else None


def _gpus(node: object) -> Gpus:
    product = _label(node, *_MODELS)
    model = product.removesuffix("-SHARED")
    # Under the MIG strategy `single`, even the label gpu.count counts slices.
    if (whole := sliced_model(model)) is not None:
        return _uncounted(whole, f"Kubernetes lists slices ({quoted(product)}), which are not GPUs")
    if _label(node, "nvidia.com/vgpu.present") == "true":
        return _uncounted(model, "Kubernetes lists virtual GPUs")
    if count := whole_number(_label(node, *_PHYSICAL_COUNTS)):
        return Gpus(count, {model: count} if model else {})
    offered = at(node, "status", "capacity") or at(node, "status", "allocatable")
    resources = {str(key): text_at(offered, key) for key in offered} if isinstance(offered, dict) else {}
    count = sum(whole_number(resources.pop(key, "")) or 0 for key in _WHOLE_DEVICES)
    shares = [key for key, number in resources.items() if key.startswith(_SHARES) and number != "0"]
    if model != product or _is_shared(node) or (not count and any(not key.startswith(_NOT_GPUS) for key in shares)):
        return _uncounted(model, "Kubernetes offers shares of its GPUs, and it lacks the label nvidia.com/gpu.count")
    if any(key.startswith("nvidia.com/mig-") for key in shares):
        return _uncounted(model, "Kubernetes offers MIG slices, and it lacks the label nvidia.com/gpu.count")
    if not count and (model or _label(node, *_PRESENT) == "true"):
        return _uncounted(model, "its labels show GPUs, but Kubernetes offers none")
    return Gpus(count, {model: count} if model else {})


def _is_shared(node: object) -> bool:
    partition = _label(node, "amd.com/compute-memory-partition", "amd.com/compute-partitioning-mode")
    return bool(
        (whole_number(_label(node, "nvidia.com/gpu.replicas")) or 0) > 1
        or _label(node, *_SHARING_LABELS)
        or (partition and not partition.lower().startswith("spx"))
        or any(at(node, "metadata", "annotations", key) for key in _SHARING_ANNOTATIONS)
    )


def _uncounted(model: str, doubt: str) -> Gpus:
    return Gpus(None, {model: None} if model else {}, doubt)
