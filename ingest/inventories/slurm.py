"""Slurm's nodes: `scontrol show nodes` as text or JSON, `sinfo --json`, and slurmrestd's reply."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from computekg.errors import InputError
from computekg.ingest.inventories.documents import at, has, list_at, text_at, whole_number
from computekg.ingest.inventories.entries import SLURM_NODES, Gpus, Listing, Machine, NotReadError
from computekg.ingest.inventories.host_ranges import HostRanges
from computekg.ingest.inventories.machines import listed_once
from computekg.ingest.inventories.slices import sliced_model
from computekg.ingest.readers.grid import quoted, text_of

EXPORT_NODES = "Export the nodes with `scontrol show nodes`"

_OFFLINE = frozenset(
    {"DOWN", "DRAIN", "DRAINED", "DRAINING", "DRNG", "ERROR", "FAIL", "FAILING", "FAILG", "INVAL", "INVALID_REG"}
    | {"MAINT", "MAINTENANCE", "NOT_RESPONDING", "NO_RESPOND", "REBOOT_ISSUED", "*", "$", "^"}
)
_POWERED_DOWN = frozenset({"POWERED_DOWN", "POWER_DOWN", "POWER_SAVE", "POWER", "~"})
_UNKNOWN = frozenset({"UNKNOWN", "UNK", "INVALID"})
_FIELD = re.compile(r"(?<!\S)(NodeName|State|Gres)=(\S*)")
# Free text runs to the end of its line, and may hold anything.
_FREE_TEXT = re.compile(r"(?<!\S)(Reason|Comment|Extra)=.*")
_FRAME = ("meta", "errors", "warnings", "last_update", "last_backfill")


def read_text(text: str, file: str) -> Listing:
    records: list[tuple[int, dict[str, str]]] = []
    for number, line in enumerate(text.splitlines(), 1):
        for key, value in _FIELD.findall(_FREE_TEXT.sub("", text_of(line))):
            if key == "NodeName":
                records.append((number, {}))
            if records:
                records[-1][1].setdefault(key, value)
    machines = []
    for number, fields in records:
        where = f"{file}, line {number}"
        if not fields["NodeName"] or "State" not in fields:
            raise InputError(f"{where}: the node lacks its name or its State=; is the file cut short or filtered?")
        gpus = _gpus(fields.get("Gres", ""), where)
        machines.append(Machine(number, fields["NodeName"], _status([fields["State"]]), gpus))
    return listed_once(SLURM_NODES, machines, file)


def is_reply(document: object) -> bool:
    if has(at(document, "meta"), "slurm") or has(at(document, "meta"), "Slurm"):
        return True
    return any(_is_node(each) or has(each, "nodes", "node", "partition") for each in _listed(document)[:1])


def read_replies(documents: Sequence[object], file: str) -> Listing:
    for document in documents:
        if errors := list_at(document, "errors"):
            cause = text_at(errors[0], "description") or text_at(errors[0], "error")
            raise InputError(f"{file}: Slurm's reply reports an error ({quoted(cause)}); export the nodes again")
        if isinstance(document, dict) and not _is_node(document) and not document.keys() & {"nodes", "sinfo"}:
            what = quoted(next((str(key) for key in document if key not in _FRAME), "nothing"))
            raise NotReadError(f"{file}: this is Slurm's list of {what}, which computekg does not read. {EXPORT_NODES}")
    listed = [each for document in documents for each in _listed(document)]
    return listed_once(SLURM_NODES, list(_machines(listed, file)), file)


def _listed(document: object) -> list[object]:
    if isinstance(document, list) or _is_node(document):
        return list_at(document)
    return list_at(document, "sinfo") or list_at(document, "nodes")


def _is_node(value: object) -> bool:
    return has(value, "name", "state") and any(has(value, key) for key in ("gres", "tres", "real_memory"))


def _machines(listed: Sequence[object], file: str) -> Iterator[Machine]:
    ranges = HostRanges()
    for number, each in enumerate(listed, 1):
        where = f"{file}, entry {number}"
        if has(each, "nodes"):  # From 23.02, sinfo groups like nodes, once for each partition.
            hosts = ",".join(map(text_at, list_at(each, "nodes", "nodes")))
            names, states = ranges.expand(hosts, where), list_at(each, "node", "state")
            gres = text_at(each, "gres", "total") or text_at(each, "gres")
        elif name := text_at(each, "name"):
            names, states, gres = [name], list_at(each, "state") + list_at(each, "state_flags"), text_at(each, "gres")
            # API version 0.0.36 leaves out the flags, but only a node that is out of service has a reason.
            if isinstance(at(each, "state"), str) and not has(each, "state_flags") and text_at(each, "reason"):
                states.append("DRAIN")
        else:
            raise InputError(f"{where}: the node has no name")
        status, gpus = _status(map(text_at, states)), _gpus(gres, where)
        yield from (Machine(number, name, status, gpus) for name in names)


def _status(states: Iterable[str]) -> str | None:
    words = set(re.findall(r"[A-Z_]+|[*$^~]", " ".join(states).upper()))
    if "FUTURE" in words or ("CLOUD" in words and words & _POWERED_DOWN):
        return "planned"
    if words & _OFFLINE:
        return "offline"
    return None if not words or words & _UNKNOWN else "operational"


def _gpus(gres: str, where: str) -> Gpus:
    """From a list such as `gpu:h100:8(S:0-1),shard:64`, in which shards and MPS are shares of the same GPUs."""
    counts: Counter[str] = Counter()
    slices: dict[str, str] = {}
    for resource in re.sub(r"\([^()]*\)", "", gres).split(","):
        name, *rest = re.sub("^gres[:/]|:no_consume", "", resource.strip()).split(":")
        if name.lower() != "gpu":
            continue
        has_count = len(rest) > 1 or (bool(rest) and rest[0].isdecimal())
        if (count := whole_number(rest.pop()) if has_count else 1) is None:
            raise InputError(f"{where}: {quoted(resource)} does not end in a number of GPUs")
        model = rest[0] if rest else ""
        if count and (whole := sliced_model(model)) is not None:
            slices[model] = whole
        elif count:
            counts[model] += count
    if slices:
        doubt = f"Slurm lists slices ({quoted(min(slices))}), which are not GPUs"
        return Gpus(None, dict.fromkeys(filter(None, [*counts, *slices.values()])), doubt)
    return Gpus(counts.total(), {model: count for model, count in counts.items() if model})
