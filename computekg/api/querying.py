"""The method that runs SPARQL."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from computekg.api.handle import Handle, PathName
from computekg.errors import NotFoundError, ParameterError
from computekg.limits import Limits
from computekg.sparql.query import Form, Query, QueryResult, gives_graph

if TYPE_CHECKING:
    from computekg.analysis.flat import Cell
    from computekg.queries.stored import StoredQuery

Arguments = Mapping[str, Sequence[str]]

# Every query has a space or a bracket, and few names of files do.
_NO_QUERY = re.compile(r"[^\s{<]*|[^\n{<]*\.(rq|sparql)")
_PARAMETER_HEADER = re.compile(r"^#\+\s*\[?parameters", re.MULTILINE)


@dataclass(frozen=True)
class QueryAnswer:
    form: Form
    document: str = field(repr=False)
    """SPARQL results JSON, or for CONSTRUCT and DESCRIBE, Turtle."""
    columns: list[str] = field(default_factory=list)
    rows: list[dict[str, "Cell"]] = field(default_factory=list)
    """Numbers and booleans as Python's, and `id:` IRIs as ids."""
    boolean: bool | None = None
    """The answer to ASK."""
    note: str | None = None
    """What a reader of a stored query's rows must know."""
    hints: tuple[str, ...] = ()
    """Likely mistakes in the query, such as a term that the graph does not have."""

    def to_pandas(self) -> Any:
        """The rows, the triples or the one boolean as a data frame."""
        from computekg.analysis.flat import FlatTable

        if self.form == "ask":
            return FlatTable(["boolean"], [[self.boolean]]).to_pandas()
        if gives_graph(self.form):
            return FlatTable(*_triple_rows(self.document)).to_pandas()
        return FlatTable(self.columns, [list(row.values()) for row in self.rows]).to_pandas()


class Querying(Handle):
    def query(
        self,
        query: PathName,
        params: Mapping[str, object] | None = None,
        *,
        endpoint: str | None = None,
        queries: Sequence[PathName] = (),
        at: str | int | None = None,
        **limits: float | None,
    ) -> QueryAnswer:
        """Runs SPARQL text, a file or a stored query, in a worker process under the limits, such as `query_timeout`."""
        if at is not None:
            return self._read_at(at).query(query, params, endpoint=endpoint, queries=queries, at=None, **limits)
        if endpoint and self._at is not None:
            raise ParameterError("at", "another server has none of this store's tags; leave out one of the two")
        if unknown := limits.keys() - Limits.__dataclass_fields__.keys():
            raise ParameterError(min(unknown), "there is no such limit; a stored query's parameters go in `params`")
        arguments = {name: _texts(value) for name, value in (params or {}).items()}
        found = _look_up(query, queries)
        if isinstance(found, str):
            if arguments:
                raise ParameterError("--param", "only a stored query, or a file with such a header, takes parameters")
            text, note = found, None
        else:
            text, note = self._session().bind(found, arguments), found.note or None
        return _answer(self._run(text, endpoint, Limits.from_environment(**limits)), note)

    def _run(self, text: str, endpoint: str | None, limits: Limits) -> QueryResult:
        if endpoint:
            from computekg.store.remote.store import query_endpoint

            return query_endpoint(endpoint, Query(text), limits)
        return self._session().run(Query(text), limits)


def stored_queries(folders: Sequence[PathName]) -> dict[str, "StoredQuery"]:
    """The built-in queries, and those in these folders or else in `COMPUTEKG_QUERIES`."""
    from computekg.queries.stored import load_queries

    folders = folders or list(filter(None, os.environ.get("COMPUTEKG_QUERIES", "").split(os.pathsep)))
    return load_queries(*map(Path, folders))


def _look_up(query: PathName, folders: Sequence[PathName]) -> "str | StoredQuery":
    text = os.fspath(query)
    if os.path.isfile(text):  # noqa: PTH113  (`Path.is_file` fails on a query too long to be a name.)
        return _read_file(Path(text))
    if isinstance(query, str) and not _NO_QUERY.fullmatch(text):
        return text
    stored = stored_queries(folders)
    if text not in stored:
        message = f"'{text}' is no file, no SPARQL and no stored query; `computekg list queries` names those."
        raise NotFoundError(message, get_close_matches(text, stored))
    return stored[text]


def _read_file(path: Path) -> "str | StoredQuery":
    from computekg.ingest.readers.encoding import decode
    from computekg.queries.stored import parse_query

    text, _ = decode(path.read_bytes(), str(path))
    return parse_query(path.stem, text, str(path)) if _PARAMETER_HEADER.search(text) else text


def _texts(value: object) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(each).lower() if isinstance(each, bool) else str(each) for each in values if each is not None]


def _triple_rows(turtle: str) -> tuple[list[str], list[list["Cell"]]]:
    """With the cells that a SELECT of the same triples would have."""
    import pyoxigraph as ox

    from computekg.analysis.answers.stored_queries import solution_rows

    graph = ox.Store()
    graph.load(turtle, ox.RdfFormat.TURTLE)
    solutions = graph.query("SELECT ?subject ?predicate ?object { ?subject ?predicate ?object }")
    assert isinstance(solutions, ox.QuerySolutions)
    columns, rows = solution_rows(solutions.serialize(format=ox.QueryResultsFormat.JSON) or b"")
    return columns, [list(row.values()) for row in rows]


def _answer(result: QueryResult, note: str | None) -> QueryAnswer:
    from computekg.analysis.answers.stored_queries import solution_rows

    document = result.body.decode()
    if gives_graph(result.form):
        return QueryAnswer(result.form, document, hints=result.hints)
    if result.form == "ask":
        return QueryAnswer(result.form, document, boolean=json.loads(document)["boolean"], hints=result.hints)
    return QueryAnswer(result.form, document, *solution_rows(result.body), note=note, hints=result.hints)
