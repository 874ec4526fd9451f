"""What runs inside a query worker."""

import io

import pyoxigraph as ox

from computekg import confinement
from computekg.errors import ComputekgError, QueryError, StoreError
from computekg.limits import MB, Limits
from computekg.rdf.terms import PREFIXES
from computekg.sparql import vetting
from computekg.sparql.query import Job, Outcome, Query, QueryResult, UnsuitableFormatError

_BLOAT = 256 * MB
_NOT_IN_XML = bytes(set(range(32)) - set(b"\t\n\r"))


class _CappedBuffer(io.BytesIO):
    def __init__(self, limits: Limits) -> None:
        super().__init__()
        self._limits = limits

    def write(self, chunk: bytes) -> int:  # type: ignore[override]
        if self.tell() + len(chunk) > self._limits.result_size_mb * MB:
            raise self._limits.exceeded("result_size_mb", "The query")
        return super().write(chunk)


class Evaluator:
    """Answers jobs one at a time, and keeps the last snapshot open."""

    def __init__(self) -> None:
        self._opened: tuple[str, str] | None = None
        self._store = ox.Store()
        self._idle_memory = confinement.memory_in_use()

    def answer(self, job: Job) -> Outcome:
        result: QueryResult | ComputekgError
        try:
            if job.directory is not None:
                self._open(job.directory, job.snapshot)
            # The limit is for the query, on top of the interpreter and the open database.
            confinement.cap_memory(self._idle_memory + int(job.limits.query_memory_mb * MB))
            result = self._run(job)
        except ComputekgError as error:
            result = error
        except MemoryError:
            result = job.limits.exceeded("query_memory_mb", "The query")
        except OSError as error:
            result = StoreError(f"The snapshot cannot be read: {error}. Run `computekg verify`.")
        except (RuntimeError, ValueError) as error:
            result = QueryError(f"The query cannot be run: {error}.")
        return Outcome(result, confinement.memory_in_use() - self._idle_memory > _BLOAT)

    def _run(self, job: Job) -> QueryResult:
        query = vetting.mended(job.query)
        form = vetting.form_of(query)
        if job.directory is None:
            vetting.vet_for_other_engines(query)
            body = b""
        else:
            results = self._evaluate(query)
            body = _serialize(results, query.format_for(form), job.limits)
        return QueryResult(form, query.format_for(form), body, vetting.is_repeatable(query.text))

    def _open(self, directory: str, snapshot: str) -> None:
        if self._opened == (directory, snapshot):
            return
        confinement.cap_memory(None)
        self._opened, self._store = None, ox.Store()
        try:
            self._store = ox.Store.read_only(directory)
        except RuntimeError as corruption:
            raise OSError(corruption) from None
        finally:
            self._idle_memory = confinement.memory_in_use()
        self._opened = directory, snapshot

    def _evaluate(self, query: Query) -> ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples:
        replaced = bool(query.default_graphs or query.named_graphs)
        try:
            return self._store.query(
                query.text,
                base_iri=query.base_iri,
                prefixes=PREFIXES,
                default_graph=[*_graph_names(query.default_graphs)] if replaced else None,
                named_graphs=[*_graph_names(query.named_graphs)] if replaced else None,
            )
        except SyntaxError as fault:
            raise vetting.explained(fault, query) from None


EVALUATOR = Evaluator()


def _serialize(
    results: ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples, media_type: str, limits: Limits
) -> bytes:
    buffer = _CappedBuffer(limits)
    if isinstance(results, ox.QueryTriples):
        results.serialize(buffer, ox.RdfFormat.from_media_type(media_type))
    else:
        results.serialize(buffer, ox.QueryResultsFormat.from_media_type(media_type))
    body = buffer.getvalue()
    if media_type.endswith("+xml") and any(control in body for control in _NOT_IN_XML):
        raise UnsuitableFormatError("The result holds a control character, which XML cannot. Ask for JSON.")
    return body


def _graph_names(iris: tuple[str, ...]) -> list[ox.NamedNode]:
    names = []
    for iri in dict.fromkeys(iris):
        try:
            names.append(ox.NamedNode(iri))
        except ValueError as error:
            raise QueryError(f"The graph name '{iri[:200]}' is not an absolute IRI: {error}.") from None
    return names
