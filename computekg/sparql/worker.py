"""What runs inside a query worker."""

import io
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pyoxigraph as ox

from computekg import confinement
from computekg.errors import ComputekgError, QueryError, StoreError
from computekg.limits import MB, Limits
from computekg.rdf.terms import PREFIXES
from computekg.sparql import vetting
from computekg.sparql.database import Database
from computekg.sparql.functions import FUNCTIONS
from computekg.sparql.hints import AS_WRITTEN, hints
from computekg.sparql.parser import Syntax, parse
from computekg.sparql.query import Job, Outcome, Query, QueryResult, UnsuitableFormatError
from computekg.sparql.rewriting import rewrite

Results = ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples

_BLOAT = 256 * MB
_LOADER = 32 * MB
"""For the loading thread's stack and buffers."""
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
    """Answers jobs one at a time. It keeps one database open for life."""

    def __init__(self) -> None:
        self._kept: Database | None = None
        self._idle_memory = confinement.memory_in_use()
        self._load_allowance = 0
        """Memory for the copy of the graph, until that is made and can be measured."""

    def answer(self, job: Job) -> Outcome:
        result: QueryResult | ComputekgError
        try:
            with self._database(job) as database:
                result = run(job, database)
        except ComputekgError as error:
            result = error
        except MemoryError:
            result = job.limits.exceeded("query_memory_mb", "The query")
        except (OSError, RuntimeError, ValueError) as error:
            if isinstance(error, OSError) or str(error).startswith("Corruption"):
                result = StoreError(f"The snapshot cannot be read: {error}. Run `computekg verify --repair`.")
            else:
                result = QueryError(f"The query cannot be run: {error}.")
        return Outcome(result, confinement.memory_in_use() - self._idle_memory - self._load_allowance > _BLOAT)

    @contextmanager
    def _database(self, job: Job) -> Iterator[Database | None]:
        """The memory limit is for the query, on top of the interpreter and the open databases."""
        if self._load_allowance and self._kept and not self._kept.is_loading:
            self._idle_memory, self._load_allowance = confinement.memory_in_use(), 0
        if job.directory is None or (job.keep_open and self._kept):
            self._cap(job, self._idle_memory)
            yield None if job.directory is None else self._kept
            return
        confinement.cap_memory(None)
        before, database = confinement.memory_in_use(), Database(job.directory, job.stamp)
        in_use = self._idle_memory + max(confinement.memory_in_use() - before, 0)
        if not job.keep_open:
            self._cap(job, in_use)
            with closing(database):
                yield database
            return
        self._kept, self._idle_memory = database, in_use
        self._cap(job, in_use)
        try:
            yield database
        finally:
            if job.graph_memory:
                self._load_allowance = int(2 * job.graph_memory) + _LOADER
                self._cap(job, in_use)
                database.load_in_background(job.graph_memory)

    def _cap(self, job: Job, in_use: int) -> None:
        confinement.cap_memory(in_use + self._load_allowance + int(job.limits.query_memory_mb * MB))


EVALUATOR = Evaluator()


def run(job: Job, database: Database | None) -> QueryResult:
    query = vetting.mended(job.query)
    form = vetting.form_of(query)
    syntax = parse(query.text, query.base_iri)
    if database is None:
        vetting.vet_for_other_engines(query)
        body, is_as_written = b"", False
    else:
        results = _rewritten(query, syntax, database) if syntax else None
        is_as_written = results is None
        results = _as_written(query, database) if results is None else results
        body = _serialize(results, query.format_for(form), job.limits)
    noted = (*(hints(syntax, database) if syntax else ()), *([AS_WRITTEN] if is_as_written else ()))
    return QueryResult(form, query.format_for(form), body, vetting.is_repeatable(query.text), noted)


def _rewritten(query: Query, syntax: Syntax, database: Database) -> Results | None:
    """None if the query is faulty or too deep. Its own text must then go to the engine, to place the fault."""
    try:
        text, suits_memory = rewrite(syntax, database, query.has_dataset)
        rewritten = query._replace(text=text)
        if syntax.root.edited:
            vetting.check_for_service(rewritten)
        return _query(database.store(suits_memory), rewritten)
    except (SyntaxError, RecursionError):
        return None


def _as_written(query: Query, database: Database) -> Results:
    try:
        return _query(database.store(suits_memory=False), query)
    except SyntaxError as fault:
        raise vetting.explained(fault, query) from None


def _query(store: ox.Store, query: Query) -> Results:
    return store.query(
        query.text,
        base_iri=query.base_iri,
        prefixes=PREFIXES,
        default_graph=[*_graph_names(query.default_graphs)] if query.has_dataset else None,
        named_graphs=[*_graph_names(query.named_graphs)] if query.has_dataset else None,
        custom_functions=FUNCTIONS,
    )


def _serialize(results: Results, media_type: str, limits: Limits) -> bytes:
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
