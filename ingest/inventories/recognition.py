"""Whether a text is one of Slurm's, Kubernetes' or NetBox's, and the refusal of those that hold no estate."""

import re
from collections.abc import Sequence
from itertools import islice

from computekg.errors import InputError
from computekg.ingest.inventories import kubernetes, slurm
from computekg.ingest.inventories.documents import yaml_documents
from computekg.ingest.inventories.entries import Listing, NotReadError
from computekg.ingest.inventories.netbox import replies
from computekg.ingest.inventories.slurm_topology import read_topology
from computekg.ingest.readers.json_rows import is_json, json_documents

_HEAD_CHARACTERS = 200_000
_FIRST_LINES = 4
# A user's own JSON is not parsed twice unless it has one of these words.
_JSON_SIGNS = re.compile(
    r'"(apiVersion|nodeInfo|allocatable|[sS]lurm|sinfo|gres|tres|real_memory|results|device_type|u_height|power_panel)"'
    r"|/api\\?/"
)
_YAML_SIGNS = re.compile(r"^(- |  )?apiVersion: |^ +(!!str )?[sS]lurm:|^ +(!!str )?gres: ", re.MULTILINE)
_YAML_START = re.compile(r"%YAML|---|(- )?(!!str )?\w+:( |$)")
_SCONTROL = re.compile(r"(?<!\S)(CPUTot|CPUAlloc|CfgTRES|NodeHostName=\S+ Version|ActiveFeatures)=")
_CONFIGURATION = re.compile(
    r"(?<!\S)(CPUs|Procs|PartitionName|ClusterName|SlurmctldHost|ControlMachine|GresTypes|File)=|NodeName=\S*[\[,]",
    re.IGNORECASE,
)
_TREE_ONLY = "Only a tree of switches in topology.conf is read, or the output of `scontrol show topology` for one"
_NOT_READ = (
    (r"BlockName=|BlockSizes=", "Slurm's block topology", _TREE_ONLY),
    (r"- topology: ", "Slurm's topology.yaml", _TREE_ONLY),
    (r"AutoDetect=|(NodeName=\S+ )?.*\bName=(gpu|mps|shard)\b", "Slurm's gres.conf", slurm.EXPORT_NODES),
    (r"PartitionName=\S+$|PartitionName=.* AllowGroups=.* TotalCPUs=", "Slurm's partitions", slurm.EXPORT_NODES),
    (r"(JobId|ReservationName)=", "Slurm's jobs or reservations", slurm.EXPORT_NODES),
    (
        r"(ClusterName|ControlMachine|Slurm(ctld|d|User)\w*|NodeName|PartitionName|GresTypes|Auth(Type|Info)"
        r"|AccountingStorage\w+|MpiDefault|ProctrackType|SelectType|SchedulerType) ?=|Configuration data as of",
        "Slurm's configuration",
        slurm.EXPORT_NODES,
    ),
)
# The headers of these commands' tables, which are in capitals whatever the separator.
_TABLES = (
    ({"NODELIST", "STATE"}, "the table of Slurm's sinfo", slurm.EXPORT_NODES),
    ({"NODELIST", "GRES"}, "the table of Slurm's sinfo", slurm.EXPORT_NODES),
    ({"HOSTNAMES", "STATE"}, "the table of Slurm's sinfo", slurm.EXPORT_NODES),
    ({"HOSTNAMES", "GRES"}, "the table of Slurm's sinfo", slurm.EXPORT_NODES),
    ({"PARTITION", "AVAIL"}, "the table of Slurm's sinfo", slurm.EXPORT_NODES),
    ({"JOBID", "PARTITION"}, "the table of Slurm's squeue", slurm.EXPORT_NODES),
    ({"JobID", "JobName"}, "the table of Slurm's sacct", slurm.EXPORT_NODES),
    ({"NAME", "STATUS", "AGE"}, "the table of kubectl, Kubernetes' client", kubernetes.EXPORT_NODES),
)


def read_inventory(text: str, file: str) -> Sequence[Listing] | None:
    """None if the text is none of theirs. NetBox's CSV exports are recognised later, as tables."""
    if is_json(text):
        return _of_documents(json_documents(text, file), file) if _JSON_SIGNS.search(text) else None
    head = text[:_HEAD_CHARACTERS]
    lines = (line.strip() for line in head.splitlines())
    # More than one, since a saved terminal session starts with the command.
    first = list(islice((line for line in lines if line and not line.startswith("#")), _FIRST_LINES))
    if any(re.match(r"SwitchName ?=", line, re.IGNORECASE) for line in first):
        return [read_topology(re.sub(r"\A.*scontrol show topo.*", "", text), file)]
    if any(line.startswith("NodeName=") for line in first) and _is_scontrol(head):
        return [slurm.read_text(text, file)]
    _refuse_by_name(first, head, file)
    if first and _YAML_START.match(first[0]) and _YAML_SIGNS.search(text):
        return _of_documents(_yaml(text, file), file)
    return None


def _yaml(text: str, file: str) -> list[object]:
    """A chart's template in a folder is not valid YAML, and is no reason to refuse the folder."""
    try:
        return yaml_documents(text, file)
    except InputError as error:
        if re.search(r"kind: (Node|List)| gres: ", text):
            raise
        raise NotReadError(str(error)) from None


def _is_scontrol(head: str) -> bool:
    """`slurm.conf` has lines that start alike, but says what nodes should be and not what they are."""
    return bool(_SCONTROL.search(head)) or ("State=" in head and not _CONFIGURATION.search(head))


def _refuse_by_name(first: Sequence[str], head: str, file: str) -> None:
    settings = [line[:1000] for line in first if re.match(r"\w+ ?=|- |Configuration ", line)]
    found = [(what, advice) for start, what, advice in _NOT_READ if any(re.match(start, line) for line in settings)]
    for line in first[:2]:
        words = set(re.findall(r"\w+", line))
        found += [(what, advice) for signs, what, advice in _TABLES if signs <= words and not _is_users_own(line)]
    if any(line.startswith("Name: ") for line in first) and re.search(r"^(Roles|CreationTimestamp): ", head, re.M):
        found.append(("the output of `kubectl describe`, of Kubernetes", kubernetes.EXPORT_NODES))
    if found:
        raise NotReadError(f"{file}: this is {found[0][0]}, which computekg does not read. {found[0][1]}")


def _is_users_own(header: str) -> bool:
    """A user's table can be in capitals too, but has a column of ours that these commands never print."""
    ours = r"GPU[ _]COUNT|(^|[,;\t|])\W?(GPUS|ACCELERATOR|COUNTRY|(IT[ _])?POWER[ _(]+[KM]W)\b"
    return re.search(ours, header) is not None


def _of_documents(documents: Sequence[object], file: str) -> Sequence[Listing] | None:
    if not documents:
        return None
    if kubernetes.is_object(documents[0]):
        return [kubernetes.read_objects(documents, file)]
    if slurm.is_reply(documents[0]):
        return [slurm.read_replies(documents, file)]
    return replies.read_replies(documents, file)
