"""What readers need of a store, whether it is embedded or another SPARQL server."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol

from computekg.rdf.triples import Row, Triple

Dataset = Mapping[str | None, Iterable[Triple]]
"""The triples of each graph, by the graph's IRI; None is the default graph."""


class Snapshot(Protocol):
    """One state of the graph, which never changes and stays readable until it is closed."""

    @property
    def id(self) -> str: ...

    def select(self, query: str) -> Iterator[Row]:
        """The rows of one of our own SELECT queries, to be read on the calling thread.

        Prefixes are predeclared. Strangers' queries never come here: they go to a worker.
        """

    def close(self) -> None: ...


class Backend(Protocol):
    def current_id(self) -> str:
        """The id of the newest snapshot; cheap enough to ask often."""

    def open_snapshot(self) -> Snapshot:
        """The newest snapshot."""
