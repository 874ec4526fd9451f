"""A snapshot that `publish` has put in another SPARQL store, read as if it were embedded."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Self, cast

from computekg.errors import BackendError, BackendTimeoutError, OutdatedError, QueryError
from computekg.limits import MB, Limits
from computekg.rdf.triples import Row
from computekg.sparql.pool import QueryPool
from computekg.sparql.query import Form, Query, QueryResult
from computekg.store.remote.endpoint import Budget, Credentials, Endpoint, RefusedError, TooLargeError
from computekg.store.remote.plain import PlainEndpoint
from computekg.store.remote.publication import Publication, from_published
from computekg.store.remote.published import PublishedSnapshots
from computekg.store.remote.results import Answer, Solutions, with_terms, write_answer
from computekg.store.remote.rewriting import HIDDEN, Sendable, as_written, translated
from computekg.store.remote.server import Server
from computekg.store.rules import rules_version

__all__ = ["Credentials", "RemoteSnapshot", "RemoteStore", "query_endpoint"]

_SELECT_SECONDS = 300.0
_SIGN_OF_LIFE_SECONDS = 2.0


class RemoteStore:
    """`timeout` is how long the store may take over a look-up, such as which snapshot is current.

    Without `credentials`, those in the COMPUTEKG_ENDPOINT_ variables are used. Nothing is sent until it is needed.
    """

    def __init__(self, endpoint: str, credentials: Credentials | None = None, timeout: float = 10) -> None:
        self._server = Server(Endpoint(endpoint, credentials))
        self._publications = PublishedSnapshots(self._server, timeout)

    def current_id(self) -> str:
        current = self._publications.current()
        if current is None:
            name = self._server.name
            raise BackendError(f"Nothing is published at {name}. Run `computekg publish --to {name}` first.")
        return current.snapshot_id

    def open_snapshot(self) -> "RemoteSnapshot":
        self._server.forget_cap()
        publication = Publication(self.current_id())
        snapshot = RemoteSnapshot(self._server, self._publications, publication)
        if not self._publications.has_rules(publication, rules_version()):
            # A replica has no record to rebuild from, and would count wrongly without what our rules derive.
            name = self._server.name
            snapshot.outdated = (
                f"The snapshot at {name} was published by another release of computekg, so only SPARQL can be "
                f"answered from it. Run `computekg publish --to {name}` with this release."
            )
        return snapshot

    def close(self) -> None:
        self._server.endpoint.close()


class RemoteSnapshot:
    """It cannot be pinned, but it outlives the next publish. After that a query fails rather than see part of it."""

    def __init__(self, server: Server, publications: PublishedSnapshots, publication: Publication) -> None:
        self.id = publication.snapshot_id
        self.outdated: str | None = None
        """Why the read index cannot be filled from it."""
        self._server = server
        self._publications = publications
        self._publication = publication
        self._graphs = publications.named_graphs(publication)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Nothing is held in the other store."""

    def graphs(self) -> list[str]:
        return list(self._graphs)

    def select(self, query: str) -> Iterator[Row]:
        if self.outdated:
            raise OutdatedError(self.outdated)
        answer = self._answer(self.translator(Query(query))(), Budget(_SELECT_SECONDS), paged=True)
        if not isinstance(answer, Solutions):
            raise ValueError(f"not a SELECT query: {query}")
        return iter(answer.rows)

    def translator(self, query: Query) -> Callable[[], Sendable]:
        """It parses the query, so for an untrusted one a worker calls it."""
        return partial(translated, query, self._publication, self._graphs)

    def run(self, sendable: Sendable, media_type: str, limits: Limits) -> bytes:
        """The result of a query that a worker has vetted and translated. Blocks for up to the time limit."""
        with _limited(self._server, limits) as budget:
            return _written(self._answer(sendable, budget), media_type, limits)

    def _answer(self, sendable: Sendable, budget: Budget, paged: bool = False) -> Answer:
        answer = self._server.answer(sendable, budget, paged)
        if not self._publications.is_sealed(self._publication):
            raise BackendError(f"Snapshot {self.id} is no longer published at {self._server.name}. Try again.")
        return with_terms(_without_hidden_columns(answer), from_published)


def query_endpoint(url: str, query: Query, limits: Limits, credentials: Credentials | None = None) -> QueryResult:
    """Ask any SPARQL server: the snapshot that is published there if there is one, otherwise its own data."""
    if len(query.text.encode(errors="replace")) > limits.query_text_mb * MB:
        raise limits.exceeded("query_text_mb", "The query")
    sendable = as_written(query.text, query.base_iri)
    with closing(PlainEndpoint(url, credentials)) as endpoint:
        server = Server(endpoint)
        publications = PublishedSnapshots(server, max(limits.query_timeout, _SIGN_OF_LIFE_SECONDS))
        if (publication := _published(publications)) is not None:
            with closing(QueryPool(limits, 1)) as pool:
                return pool.run(RemoteSnapshot(server, publications, publication), query)
        form = cast(Form, sendable.query.form.lower())
        media_type = query.format_for(form)
        with _limited(server, limits) as budget:
            body = _written(server.answer(sendable, budget), media_type, limits)
        return QueryResult(form, media_type, body, repeatable=False)


def _published(publications: PublishedSnapshots) -> Publication | None:
    try:
        return publications.current()
    except RefusedError as refusal:
        if refusal.status in (400, 500):  # As from a server that has no named graphs.
            return None
        raise


@contextmanager
def _limited(server: Server, limits: Limits) -> Iterator[Budget]:
    """Tell a query that is at fault from a store that is."""
    budget = Budget(limits.query_timeout, limits.result_size_mb * MB)
    try:
        yield budget
    except TooLargeError:
        raise limits.exceeded("result_size_mb", "The query") from None
    except BackendTimeoutError:
        if budget.seconds_left() > 0:
            raise
        server.ask("ASK {}", Budget(_SIGN_OF_LIFE_SECONDS))
        raise limits.exceeded("query_timeout", "The query") from None
    except RefusedError as refusal:
        if refusal.status == 400:
            raise QueryError(f"The SPARQL store refused the query: {refusal.reason}") from None
        raise


def _written(answer: Answer, media_type: str, limits: Limits) -> bytes:
    try:
        body = write_answer(answer, media_type)
    except (SyntaxError, ValueError) as error:
        raise BackendError(f"The SPARQL store gave a result that is not valid RDF: {error}") from None
    if len(body) > limits.result_size_mb * MB:
        raise limits.exceeded("result_size_mb", "The query")
    return body


def _without_hidden_columns(answer: Answer) -> Answer:
    if not isinstance(answer, Solutions) or not any(name.startswith(HIDDEN) for name in answer.variables):
        return answer
    shown = [at for at, name in enumerate(answer.variables) if not name.startswith(HIDDEN)]
    return Solutions([answer.variables[at] for at in shown], [tuple([row[at] for at in shown]) for row in answer.rows])
