"""The peers, each with its best settings and with computekg's default graph, inferences included."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.peers import (
    HOST,
    START_SECONDS,
    Peer,
    free_ports,
    oxigraph_server,
    running,
    virtuoso_server,
    virtuoso_sql,
)
from computekg.rdf.terms import RDFS

_VIRTUOSO_SETTINGS: dict[str, dict[str, object]] = {
    # The buffers hold the whole graph. A second thread for a query would cost it more CPU.
    "Parameters": {"NumberOfBuffers": 170_000, "MaxDirtyBuffers": 130_000, "ThreadsPerQuery": 1, "MaxQueryMem": "1G"},
    "HTTPServer": {"KeepAliveTimeout": 60},
}


@dataclass(frozen=True)
class Graphs:
    database: Path
    """The snapshot's own Oxigraph directory."""
    default_graph: Path
    """As N-Triples."""


@dataclass(frozen=True)
class Rival:
    name: str
    start: Callable[[Path, Graphs], AbstractContextManager[Peer]]


@contextmanager
def _oxigraph_in_memory(folder: Path, graphs: Graphs) -> Iterator[Peer]:
    with oxigraph_server(folder) as peer, graphs.default_graph.open("rb") as triples:
        httpx.post(
            peer.url.removesuffix("query") + "store?default&no_transaction",
            content=triples,
            headers={"Content-Type": "application/n-triples"},
            timeout=START_SECONDS,
            trust_env=False,
        ).raise_for_status()
        yield peer


def _oxigraph_on_disk(folder: Path, graphs: Graphs) -> AbstractContextManager[Peer]:
    address = f"{HOST}:{free_ports(1)[0]}"
    command = ["oxigraph", "serve-read-only", "--bind", address, "--location", str(graphs.database)]
    return running("Oxigraph", command, f"http://{address}/query", folder)


@contextmanager
def _virtuoso(folder: Path, graphs: Graphs) -> Iterator[Peer]:
    with virtuoso_server(folder, _VIRTUOSO_SETTINGS) as peer:
        (folder / "graph.nt").hardlink_to(graphs.default_graph)
        steps = (
            f"DB.DBA.RDF_OBJ_FT_RULE_ADD(null, '{RDFS.label}', 'names')",
            "ld_dir('.', 'graph.nt', 'urn:benchmark')",
            "rdf_loader_run()",
            "DB.DBA.VT_INC_INDEX_DB_DBA_RDF_OBJ()",
            "checkpoint",
        )
        virtuoso_sql(peer, "; ".join(steps))
        yield peer


def _rdflib_endpoint(folder: Path, graphs: Graphs) -> AbstractContextManager[Peer]:
    (port,) = free_ports(1)
    command = ["rdflib-endpoint", "serve", "--host", HOST, "--port", str(port), str(graphs.default_graph)]
    return running("rdflib-endpoint", command, f"http://{HOST}:{port}/", folder)


def empty_fastapi(folder: Path) -> AbstractContextManager[Peer]:
    (port,) = free_ports(1)
    command = ["uvicorn", "empty_app:app", "--app-dir", str(Path(__file__).parent), "--no-access-log"]
    return running("FastAPI", [*command, "--host", HOST, "--port", str(port)], f"http://{HOST}:{port}/", folder)


OXIGRAPH_IN_MEMORY = Rival("Oxigraph in memory", _oxigraph_in_memory)
OXIGRAPH_ON_DISK = Rival("Oxigraph on disk", _oxigraph_on_disk)
VIRTUOSO = Rival("Virtuoso", _virtuoso)
RDFLIB_ENDPOINT = Rival("rdflib-endpoint", _rdflib_endpoint)
RIVALS = (OXIGRAPH_ON_DISK, OXIGRAPH_IN_MEMORY, VIRTUOSO, RDFLIB_ENDPOINT)
