"""A scheduler's nodes and switches, as parts of its cluster."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from computekg.errors import InputError
from computekg.ingest.inventories.entries import (
    NODE_TABLES,
    SLURM_TOPOLOGY,
    Cluster,
    Gone,
    Listing,
    Machine,
    Switch,
    entries_of,
)
from computekg.ingest.readers.grid import quoted
from computekg.ingest.statements import TableWriter
from computekg.rdf.terms import CKG, INFRA, SKOS
from computekg.store.record import Table

_QUALIFIED = re.compile(r"([a-z][\w-]*)(?:\.[\w-]+)*\.[a-z][\w-]*", re.IGNORECASE)


def listed_once(table: str, machines: Sequence[Machine], file: str) -> Listing:
    """An empty export is a failed one, and must not empty the cluster."""
    if not machines:
        raise InputError(f"{file}: the export lists no nodes")
    first: dict[str, Machine] = {}
    for machine in machines:
        earlier = first.setdefault(machine.name, machine)
        if replace(machine, row=earlier.row) != earlier:
            raise InputError(f"{file}: {quoted(machine.name)} is listed twice, differently; is this two exports?")
    return Listing(table, list(first.values()))


def short_names(names: Iterable[str]) -> dict[str, str]:
    """For `gpu01.example.net`, the `gpu01` by which another system may know it, unless that fits several."""
    shortened = {name: found[1] if (found := _QUALIFIED.fullmatch(name)) else name for name in names}
    uses = Counter(short.casefold() for short in shortened.values())
    return {name: short for name, short in shortened.items() if short != name and uses[short.casefold()] == 1}


def write_clusters(tables: Sequence[Table]) -> Iterable[tuple[Table, TableWriter]]:
    members: dict[str, set[str]] = {}
    gone: set[str] = set()
    for table in tables:
        if table.name in NODE_TABLES:
            cluster, machines = _given_cluster(table) or table.source.name, entries_of(table, Machine)
            members.setdefault(cluster, set()).update(machine.name for machine in machines)
            gone.update(entry.name for entry in entries_of(table, Gone))
            yield table, _write_machines(machines, cluster)
    for table in tables:
        if table.name == SLURM_TOPOLOGY:
            switches = entries_of(table, Switch)
            cluster = _given_cluster(table) or _cluster_of(switches, members) or table.source.name
            yield table, _write_switches(switches, cluster, members.get(cluster), gone)


def _given_cluster(table: Table) -> str | None:
    return next((cluster.name for cluster in entries_of(table, Cluster)), None)


def _cluster_of(switches: Sequence[Switch], members: dict[str, set[str]]) -> str | None:
    """The one cluster that has most of the topology's nodes."""
    nodes = {node for switch in switches for node in switch.nodes}
    shared = {cluster: len(nodes & names) for cluster, names in members.items()}
    best = [cluster for cluster, count in shared.items() if count and count == max(shared.values())]
    return best[0] if len(best) == 1 else None


def _write_machines(machines: Sequence[Machine], cluster: str) -> TableWriter:
    writer = TableWriter()
    whole = writer.row("cluster", cluster, None).iri
    short = short_names(machine.name for machine in machines)
    for machine in machines:
        node = writer.row("node", machine.name, machine.row, place=cluster)
        node.part_of(whole)
        node.add(SKOS.altLabel, short.get(machine.name))
        node.add(CKG.status, machine.status)
        node.add(CKG.location, machine.zone or None)
        node.add(INFRA.hasGPUCount, machine.gpus.count)
        for model, count in machine.gpus.by_model.items():
            if count is None:
                node.link(CKG.runsOn, "accelerator", model)
            else:
                node.chips(model, count)
        if machine.gpus.doubt:
            node.warn(f"{machine.name}: its number of GPUs is unknown, since {machine.gpus.doubt}.")
    return writer


def _write_switches(switches: Sequence[Switch], cluster: str, members: set[str] | None, gone: set[str]) -> TableWriter:
    """`members` are the cluster's nodes, if an export lists them."""
    writer = TableWriter()
    whole = writer.row("cluster", cluster, None).iri
    described = {switch.name for switch in switches}
    uppers = [writer.row("switch", switch.name, switch.row, place=cluster) for switch in switches]
    for switch, upper in zip(switches, uppers, strict=True):
        upper.part_of(whole)
        for name in switch.switches:
            lower = writer.row("switch", name, switch.row, place=cluster)
            if name != switch.name:
                lower.state(CKG.connectedTo, upper.iri)
            if name not in described:
                lower.part_of(whole)
        for name in switch.nodes:
            node = writer.row("node", name, switch.row, place=cluster)
            node.state(CKG.connectedTo, upper.iri)
            if members is None or name in members:
                node.part_of(whole)
            elif name not in gone:
                node.warn(f"The topology names {name}, but the export of {cluster}'s nodes does not.")
    return writer
