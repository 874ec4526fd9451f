"""Writing to another store by the Graph Store protocol or by SPARQL Update, wherever it keeps them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import httpx

from computekg.rdf.ntriples import write_lines
from computekg.rdf.triples import Triple
from computekg.store.remote.endpoint import Budget, Endpoint, RefusedError, web_address


@dataclass(frozen=True)
class GraphStore:
    endpoint: Endpoint
    url: httpx.URL
    seconds: float
    batch_size = 20_000

    def add(self, graph: str, triples: Sequence[Triple]) -> None:
        # N-Triples is Turtle too, which every server must take.
        headers = {"Content-Type": "text/turtle"}
        self.endpoint.send("POST", self._of(graph), Budget(self.seconds), headers, write_lines(triples).encode())

    def drop(self, graph: str) -> None:
        try:
            self.endpoint.send("DELETE", self._of(graph), Budget(self.seconds))
        except RefusedError as refusal:
            if refusal.status != 404:
                raise

    def _of(self, graph: str) -> httpx.URL:
        return self.url.copy_set_param("graph", graph)


@dataclass(frozen=True)
class Updates:
    endpoint: Endpoint
    url: httpx.URL
    seconds: float
    batch_size = 500
    """Virtuoso compiles an update to SQL, and refuses one of a few thousand triples."""

    def add(self, graph: str, triples: Sequence[Triple]) -> None:
        self._update(f"INSERT DATA {{ GRAPH <{graph}> {{\n{write_lines(triples)}}} }}")

    def drop(self, graph: str) -> None:
        self._update(f"DROP SILENT GRAPH <{graph}>")

    def _update(self, text: str) -> None:
        self.endpoint.send("POST", self.url, Budget(self.seconds), form={"update": text})


Uploads = GraphStore | Updates


def ways_to_write(endpoint: Endpoint, seconds: float, store_url: str | None, update_url: str | None) -> list[Uploads]:
    """The addresses that were given, or else those that the known servers have beside their query address."""
    if store_url or update_url:
        return [
            kind(endpoint, web_address(url).copy_with(userinfo=b""), seconds)
            for kind, url in ((GraphStore, store_url), (Updates, update_url))
            if url
        ]
    query_url = endpoint.query_url(Budget(seconds))
    path = query_url.path.rstrip("/")
    root = re.sub(r"/(query|sparql)$", "", path)
    if endpoint.is_virtuoso:
        stores, updates = [f"{root}/sparql-graph-crud-auth"], [f"{root}/sparql-auth", path]
    elif "/repositories/" in path:  # GraphDB and other RDF4J servers.
        stores, updates = [f"{path}/rdf-graphs/service"], [f"{path}/statements"]
    else:  # Oxigraph, Fuseki and Neptune.
        stores, updates = [f"{root}/store", f"{root}/data", f"{path}/gsp/"], [f"{root}/update", path or "/"]
    ways: list[Uploads] = [GraphStore(endpoint, query_url.copy_with(path=path), seconds) for path in stores]
    ways += [Updates(endpoint, query_url.copy_with(path=path), seconds) for path in updates]
    names_a_way = endpoint.given.path != query_url.path
    return sorted(ways, key=lambda way: not (names_a_way and way.url.path == endpoint.given.path))
