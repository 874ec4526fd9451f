"""The SPARQL editor. Its queries run in the pool, under the endpoint's own limits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from io import BytesIO
from itertools import islice
from typing import NamedTuple
from urllib.parse import parse_qs

import pyoxigraph as ox
from fastapi import Request, Response

from computekg.analysis.parameters import Page
from computekg.errors import ComputekgError, NotFoundError
from computekg.queries.stored import StoredQuery
from computekg.rdf.literals import NUMBER_TYPES
from computekg.rdf.terms import PREFIXES
from computekg.rdf.triples import Literal, Term, from_oxigraph
from computekg.service.explorer.page_request import Link, PageRequest
from computekg.service.explorer.rendering import render
from computekg.service.http.problems import Problem, problem_of
from computekg.service.http.responses import NO_STORE
from computekg.service.http.state import session_of
from computekg.service.http.work import bounded
from computekg.session import Session
from computekg.sparql.query import N_TRIPLES, TSV, Query, QueryResult, gives_graph

_ROWS_ON_A_PAGE = 100
_LONGEST_IN_AN_ADDRESS = 8000
_PLACE = re.compile(r"at line ([0-9]+), column ([0-9]+)")
_STARTER = """SELECT ?cluster ?accelerators ?power_mw WHERE {
  ?cluster a ckg:Cluster ; ckg:isCurrent true ; infra:hasGPUCount ?accelerators .
  OPTIONAL { ?cluster infra:hasPowerCapacityMW ?power_mw }
}
ORDER BY DESC(?accelerators)
LIMIT 20"""


@dataclass
class Results:
    columns: Sequence[str]
    rows: Sequence[Sequence[Term | None]]
    total: int
    page: Page

    @cached_property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers alone."""
        known = ([term for term in column if term is not None] for column in zip(*self.rows, strict=True))
        flags = [bool(terms) and all(_is_number(term) for term in terms) for terms in known]
        return flags or [False] * len(self.columns)


class Fault(NamedTuple):
    """Where in the text a problem is. Both count from 1."""

    line: int
    column: int


class Editor:
    def __init__(self, queries: Mapping[str, StoredQuery]) -> None:
        self._queries = queries

    async def respond(self, request: Request) -> Response:
        """A query too long for an address is posted."""
        visit = PageRequest(request)
        sent = parse_qs((await request.body() or request.scope["query_string"]).decode(errors="replace"))
        text = sent.get("query", [""])[0].replace("\r\n", "\n")
        try:
            page = Page.parse({"limit": _ROWS_ON_A_PAGE, "offset": sent.get("offset", [None])[0]})
            text = text if text.strip() else await bounded(request, self._example_text, visit, session_of(request))
            if not text:
                return self._page(visit, _STARTER)
            result = await session_of(request).run_async(Query(text, TSV, N_TRIPLES, f"{visit.base_url}/sparql"))
        except ComputekgError as error:
            return self._page(visit, text, problem=problem_of(error))
        response = await bounded(request, self._answered, visit, text, result, page)
        response.headers.update({} if result.repeatable else NO_STORE)
        return response

    def _example_text(self, visit: PageRequest, session: Session) -> str:
        """The chosen stored query, filled in with the address's other parameters or else with its own examples."""
        if not (name := visit.value("example")):
            return ""
        if name not in self._queries:
            raise NotFoundError(
                f"No stored query is called '{name:.100}'.", get_close_matches(name[:100], self._queries)
            )
        query = self._queries[name]
        if arguments := _arguments(visit):
            lines = session.bind(query, arguments).splitlines()
            return "\n".join(line for line in lines if not line.startswith("#+")).strip()
        return session.example(query)

    def _answered(self, visit: PageRequest, text: str, result: QueryResult, page: Page) -> Response:
        links = query_links(visit, text, gives_graph(result.form))
        return self._page(visit, text, results=_results(result, page), links=links, hints=result.hints)

    def _page(
        self,
        visit: PageRequest,
        text: str,
        *,
        problem: Problem | None = None,
        results: Results | None = None,
        links: Sequence[Link] = (),
        hints: Sequence[str] = (),
    ) -> Response:
        place = _PLACE.search(problem.detail) if problem else None
        return render(
            visit,
            "editor",
            problem.status if problem else 200,
            text=text,
            problem=problem,
            fault=Fault(int(place[1]), int(place[2])) if place else None,
            results=results,
            links=links,
            hints=hints,
            examples=self._queries.values(),
            example=self._queries.get(visit.value("example")),
            arguments=_arguments(visit),
            prefixes=PREFIXES,
            longest=_LONGEST_IN_AN_ADDRESS,
            credits=visit.index.sources.credits(visit.index.sources.by_name),
        )


def query_links(visit: PageRequest, text: str, is_graph: bool = False) -> list[Link]:
    forms = {"Turtle": "turtle", "JSON-LD": "jsonld"} if is_graph else {"JSON": "json", "CSV": "csv"}
    links = [Link(label, visit.href("/sparql", query=text, format=form)) for label, form in forms.items()]
    return links if len(text) <= _LONGEST_IN_AN_ADDRESS else []


def _arguments(visit: PageRequest) -> dict[str, list[str]]:
    return {name: values for name, values in visit.given.items() if name not in ("example", "offset")}


def _results(result: QueryResult, page: Page) -> Results:
    """Both formats have a row on each line, so only those on the page are parsed, however many there are."""
    if result.form == "ask":
        return Results(["answer"], [[Literal(result.body.decode().strip())]], 1, page)
    lines, total = BytesIO(result.body), result.body.count(b"\n")
    header = b"" if gives_graph(result.form) else next(lines)
    start = min(page.offset, total)
    shown = b"".join(islice(lines, start, start + page.limit))
    if gives_graph(result.form):
        quads = ox.parse(shown, ox.RdfFormat.N_TRIPLES, lenient=True)
        rows = [[_term(term) for term in quad.triple] for quad in quads]
        return Results(["subject", "predicate", "object"], rows, total, page)
    solutions = ox.parse_query_results(header + shown, ox.QueryResultsFormat.TSV)
    assert isinstance(solutions, ox.QuerySolutions)
    columns = [variable.value for variable in solutions.variables]
    return Results(columns, [[_term(row[name]) for name in columns] for row in solutions], total - 1, page)


def _is_number(term: Term) -> bool:
    return isinstance(term, Literal) and term.datatype in NUMBER_TYPES


def _term(term: object) -> Term | None:
    if isinstance(term, ox.Triple):
        return Literal(f"<<( {term} )>>")
    return None if term is None else from_oxigraph(term)
