"""The program that a query worker runs: jobs come pickled on standard input, and outcomes leave on standard output."""

import io
import pickle
import signal
import sys

import pyoxigraph as ox

from computekg.errors import ComputekgError, QueryError, StoreError
from computekg.limits import MB, Limits
from computekg.rdf.terms import PREFIXES
from computekg.sparql import confinement as confinement
from computekg.sparql import vetting
from computekg.sparql.query import Job, Outcome, Overrun, Query, QueryResult, UnsuitableFormatError

_BLOAT = 256 * MB
_NOT_IN_XML = bytes(set(range(32)) - set(b"\t\n\r"))
_LONGEST_TIMER = 1e8


class _ResultTooLargeError(Exception):
    pass


class _CappedBuffer(io.BytesIO):
    def __init__(self, cap: float) -> None:
        super().__init__()
        self._cap = cap

    def write(self, chunk: bytes) -> int:  # type: ignore[override]
        if self.tell() + len(chunk) > self._cap:
            raise _ResultTooLargeError
        return super().write(chunk)


class Evaluator:
    """Answers jobs one at a time, and keeps the last snapshot open."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._opened: tuple[str, str] | None = None
        self._store = ox.Store()
        self._take_idle_memory()

    def answer(self, job: Job) -> Outcome:
        result: QueryResult | Overrun | ComputekgError
        try:
            result = self._run(job)
        except ComputekgError as error:
            result = error
        except _ResultTooLargeError:
            result = Overrun("result_size_mb")
        except MemoryError:
            result = Overrun("query_memory_mb")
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
            self._open(job.directory, job.snapshot)
            results = self._evaluate(query)
            body = self._serialize(results, query.format_for(form))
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
            self._take_idle_memory()
        self._opened = directory, snapshot

    def _take_idle_memory(self) -> None:
        """The memory limit is for the query, on top of the interpreter and the open database."""
        self._idle_memory = confinement.memory_in_use()
        confinement.cap_memory(self._idle_memory + int(self._limits.query_memory_mb * MB))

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

    def _serialize(self, results: ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples, media_type: str) -> bytes:
        buffer = _CappedBuffer(self._limits.result_size_mb * MB)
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


def _next_job() -> Job | None:
    try:
        job: Job = pickle.load(sys.stdin.buffer)
    except EOFError:
        return None
    return job


def _send(message: Outcome | None) -> None:
    pickle.dump(message, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.buffer.flush()


def main(lifeline: int) -> None:
    confinement.die_with_parent(lifeline)
    confinement.forbid_core_dumps()
    confinement.forbid_sockets()
    limits: Limits = pickle.load(sys.stdin.buffer)
    evaluator = Evaluator(limits)
    _send(None)
    while job := _next_job():
        # The parent enforces the time limit. The alarm ends a worker whose parent is gone or suspended.
        signal.setitimer(signal.ITIMER_REAL, min(limits.query_timeout + 5, _LONGEST_TIMER))
        _send(evaluator.answer(job))
        signal.setitimer(signal.ITIMER_REAL, 0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
