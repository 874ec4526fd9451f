"""What has been published in another store."""

from computekg.rdf.literals import number_of
from computekg.rdf.triples import Row
from computekg.store.remote.endpoint import Budget
from computekg.store.remote.publication import PART, RULES, SEALED, STANDS_FOR, Publication
from computekg.store.remote.results import Solutions
from computekg.store.remote.rewriting import as_written
from computekg.store.remote.server import Server


class PublishedSnapshots:
    def __init__(self, server: Server, seconds: float) -> None:
        self._server = server
        self._seconds = seconds

    def turns(self, stage: str) -> dict[Publication, int]:
        """The publications that have reached a stage (BEGUN or SEALED) with their turn, the latest first."""
        rows = self._select(f"SELECT ?publication ?turn {{ GRAPH ?graph {{ ?publication <{stage}> ?turn }} }}")
        turns: dict[Publication, int] = {}
        for number, iri in sorted(((int(number_of(turn) or 0), str(iri)) for iri, turn in rows), reverse=True):
            turns.setdefault(Publication.named(iri), number)
        return turns

    def current(self) -> Publication | None:
        return next(iter(self.turns(SEALED)), None)

    def is_sealed(self, publication: Publication) -> bool:
        text = f"ASK {{ GRAPH <{publication.seal}> {{ ?publication <{SEALED}> ?turn }} }}"
        return self._server.ask(text, Budget(self._seconds))

    def has_rules(self, publication: Publication, version: str) -> bool:
        text = f"ASK {{ GRAPH <{publication.manifest}> {{ ?publication <{RULES}> <{RULES}:{version}> }} }}"
        return self._server.ask(text, Budget(self._seconds))

    def named_graphs(self, publication: Publication) -> list[str]:
        """By the names that the snapshot has for them."""
        rows = self._select(f"SELECT ?name {{ GRAPH <{publication.manifest}> {{ ?copy <{STANDS_FOR}> ?name }} }}")
        return sorted(str(name) for (name,) in rows)

    def parts(self, publication: Publication) -> list[str]:
        """The store's graphs that hold the snapshot's. Only a name of the publication's own is believed."""
        rows = self._select(f"SELECT ?part {{ GRAPH <{publication.manifest}> {{ ?publication <{PART}> ?part }} }}")
        return sorted(str(part) for (part,) in rows if str(part).startswith(publication.iri + ":"))

    def size(self, graph: str) -> int:
        rows = self._select(f"SELECT (COUNT(*) AS ?triples) {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}")
        return int(number_of(rows[0][0]) or 0) if rows else 0

    def _select(self, text: str) -> list[Row]:
        answer = self._server.answer(as_written(text, None), Budget(self._seconds), paged=True)
        assert isinstance(answer, Solutions)
        return answer.rows
