"""Runs an update's operations in order, and gathers what they ask for."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple, cast

import pyoxigraph as ox

from computekg.child import Child, ChildStoppedError
from computekg.errors import NotFoundError, QueryError
from computekg.ingest.updates.names import missing_names
from computekg.ingest.updates.requested import RDFLIB_DEFAULT, Requested
from computekg.limits import MB, Limits
from computekg.rdf.terms import SOURCE, compact, source_graph
from computekg.rdf.triples import Term, Triple, is_blank, node_to_oxigraph, to_oxigraph
from computekg.sparql.pool import QueryPool, refusal
from computekg.sparql.query import Query
from computekg.sparql.update import Manage, Modify, Operation, Pattern, Transfer, Variable, operations_of, term_of
from computekg.store.backend import Snapshot
from computekg.store.snapshots import LocalSnapshot, copy_database, open_database

Solution = Mapping[str, Term]
Statement = tuple[Triple, str | None]

NEW_BLANK = "_:new"
_ROOM_FOR_THE_INTERPRETER = 128 * MB


def parse_update(update: Query, limits: Limits) -> list[Operation]:
    if len(update.text.encode(errors="replace")) > limits.query_text_mb * MB:
        raise limits.exceeded("query_text_mb", "The update")
    try:
        with closing(Child("computekg.sparql.update")) as worker:
            memory = _ROOM_FOR_THE_INTERPRETER + limits.query_memory_mb * MB
            return worker.call(partial(operations_of, update), limits.query_timeout, memory)
    except ChildStoppedError as stop:
        raise refusal(stop, limits) from None


class _Draft(NamedTuple):
    """As much of a snapshot as a query worker needs."""

    path: Path


class Evaluation:
    """A later WHERE sees the statements that earlier operations changed, but not yet what follows from them."""

    def __init__(self, snapshot: LocalSnapshot, requested: Requested, limits: Limits, scratch: Path) -> None:
        self._snapshot, self._requested, self._limits, self._scratch = snapshot, requested, limits, scratch
        self._database = open_database(snapshot.path)
        self._pool = QueryPool(limits, 1)
        self._graphs = set(snapshot.graphs())
        self._folder: Path | None = None
        self._draft: _Draft | None = None
        self._unapplied: list[tuple[bool, Statement] | str] = []
        """What the draft lacks: an insertion, a deletion, or the IRI of a cleared graph."""
        self._numbers = count()

    def run(self, operations: Sequence[Operation]) -> None:
        try:
            for operation in operations:
                if isinstance(operation, Manage):
                    self._manage(operation)
                elif isinstance(operation, Transfer):
                    self._transfer(operation)
                else:
                    self._modify(operation, self._solutions(operation.where) if operation.where else [{}])
        finally:
            self._pool.close()
            if self._folder:
                shutil.rmtree(self._folder, ignore_errors=True)

    def _manage(self, operation: Manage) -> None:
        """A source is there for as long as it has statements, so CREATE makes nothing."""
        graph = source_graph(self._requested.writable(operation.graph))
        if operation.verb == "CREATE":
            if graph in self._graphs and not operation.silent:
                raise QueryError(f"The graph {compact(graph)} is there already.")
            self._graphs.add(graph)
        elif graph not in self._graphs and operation.verb == "DROP" and not operation.silent:
            raise NotFoundError(f"There is no graph {compact(graph):.200}.")
        else:
            self._requested.clear(graph)
            self._unapplied.append(graph)
            self._graphs -= {graph} if operation.verb == "DROP" else set()

    def _transfer(self, operation: Transfer) -> None:
        """An origin that is not there leaves the target alone, or a misspelt name would empty it."""
        origin, target = operation.origin, operation.target
        self._requested.writable(target)
        if origin and origin not in self._graphs:
            if operation.silent:
                return
            raise NotFoundError(f"There is no graph {compact(origin):.200}.")
        rows = self._solutions(Query(f"SELECT * {f'FROM <{origin}>' if origin else ''} {{ ?s ?p ?o }}"))
        prefix = f"{NEW_BLANK}{next(self._numbers)}x"
        copies = [{name: prefix + str(t)[2:] if is_blank(t) else t for name, t in row.items()} for row in rows]
        if target and operation.verb != "ADD":
            self._manage(Manage("DROP", target, silent=True))
        if origin and operation.verb == "MOVE":
            names = missing_names(self._snapshot, origin, ((str(r["s"]), str(r["p"]), r["o"]) for r in rows))
            copies += [dict(zip("spo", name, strict=True)) for name in names]
            self._manage(Manage("DROP", origin, silent=True))
        self._modify(Modify(insert=[Pattern(Variable("s"), Variable("p"), Variable("o"), target)]), copies)

    def _modify(self, operation: Modify, solutions: Sequence[Solution]) -> None:
        for statement, graph in self._filled(operation.delete, solutions):
            # A user's own graph may show a statement in other words than it was written in.
            if graph is None or self._requested.own_source(graph) or quad_of(statement, graph) in self._database:
                self._requested.delete(statement, graph)
                self._unapplied.append((False, (statement, graph)))
        for statement, graph in self._filled(operation.insert, solutions):
            self._requested.insert(statement, graph)
            self._graphs.add(source_graph(self._requested.writable(graph)))
            self._unapplied.append((True, (statement, graph)))

    def _solutions(self, where: Query) -> list[Solution]:
        state = cast(Snapshot, self._drafted()) if self._unapplied or self._draft else self._snapshot
        rows = cast(
            ox.QuerySolutions, ox.parse_query_results(self._pool.run(state, where, keep_open=False).body, _JSON)
        )
        names = [variable.value for variable in rows.variables]
        return [{n: term_of(term) for n, term in zip(names, row, strict=True) if term is not None} for row in rows]

    def _filled(self, patterns: Sequence[Pattern], solutions: Sequence[Solution]) -> Iterator[Statement]:
        """As the standard says, a statement with an unbound variable, or a term out of place, is left out."""
        room = self._limits.result_size_mb * MB
        for solution in solutions:
            blank = f"{NEW_BLANK}{next(self._numbers)}x"
            for pattern in patterns:
                s, p, o, graph = (
                    solution.get(slot.name)
                    if isinstance(slot, Variable)
                    else blank + str(slot)[2:]
                    if slot and is_blank(slot)
                    else slot
                    for slot in pattern
                )
                if not (
                    isinstance(s, str) and _is_iri(p) and o is not None and (pattern.graph is None or _is_iri(graph))
                ):
                    continue
                if (room := room - len(s) - len(str(p)) - len(str(o))) < 0:
                    raise self._limits.exceeded("result_size_mb", "The update")
                yield (s, str(p), o), None if graph in (None, RDFLIB_DEFAULT) else str(graph)

    def _drafted(self) -> _Draft:
        """A hard-linked copy with the changes so far. A worker may open it only once its writer has closed it."""
        if self._draft and not self._unapplied:
            return self._draft
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="update-", dir=self._scratch))
            copy_database(self._snapshot.path, self._folder / "database")
        draft = ox.Store(self._folder / "database")
        for change in self._unapplied:
            if isinstance(change, str):
                for quad in list(draft.quads_for_pattern(None, None, None, ox.NamedNode(change))):
                    _withdraw(draft, quad)
            elif change[0]:
                own = source_graph(self._requested.writable(change[1][1]))
                draft.extend([quad_of(change[1][0], None), quad_of(change[1][0], own)])
            elif self._requested.own_source(change[1][1]):
                _withdraw(draft, quad_of(*change[1]))
            else:
                for quad in list(draft.quads_for_pattern(*quad_of(*change[1]).triple, None)):  # type: ignore[call-arg]
                    draft.remove(quad)
        draft.flush()
        self._unapplied.clear()
        self._draft = _Draft(self._folder / "database")
        return self._draft


_JSON = ox.QueryResultsFormat.JSON


def _withdraw(draft: ox.Store, quad: ox.Quad) -> None:
    """Takes it from one source, and from the default graph unless another source states it."""
    if quad in draft:
        draft.remove(quad)
        others = draft.quads_for_pattern(quad.subject, quad.predicate, quad.object, None)
        if not any(getattr(other.graph_name, "value", "").startswith(SOURCE.base) for other in others):
            draft.remove(ox.Quad(quad.subject, quad.predicate, quad.object))


def _is_iri(term: Term | None) -> bool:
    return isinstance(term, str) and not is_blank(term)


def quad_of(statement: Triple, graph: str | None) -> ox.Quad:
    subject, predicate, value = statement
    name = ox.NamedNode(graph) if graph else ox.DefaultGraph()
    return ox.Quad(node_to_oxigraph(subject), ox.NamedNode(predicate), to_oxigraph(value), name)
