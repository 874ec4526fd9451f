"""A query's result as the editor gives it: a page of rows, or a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import islice
from typing import NamedTuple

import pyoxigraph as ox
from fastapi import Response

from computekg.analysis.flat import to_csv
from computekg.analysis.parameters import Page
from computekg.rdf.literals import NUMBER_TYPES, text_of
from computekg.rdf.triples import Literal, Term, from_oxigraph
from computekg.sparql.query import JSON_LD, RESULTS_JSON, TSV, TURTLE, QueryResult, gives_graph


class FileFormat(NamedTuple):
    label: str
    extension: str
    media_type: str
    """That which the query is asked for."""


class Download(NamedTuple):
    """A button serves either form of query, since the text in the box may have changed."""

    table: FileFormat
    graph: FileFormat


DOWNLOADS = {
    "csv": Download(FileFormat("CSV", "csv", TSV), FileFormat("Turtle", "ttl", TURTLE)),
    "json": Download(FileFormat("JSON", "json", RESULTS_JSON), FileFormat("JSON-LD", "jsonld", JSON_LD)),
}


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


def as_file(result: QueryResult, form: FileFormat, stem: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{stem}.{form.extension}"'}
    if form.extension != "csv":
        return Response(result.body, 200, headers, result.media_type)
    # The endpoint's own CSV keeps a text such as =1+1 as it is, which a spreadsheet would run.
    whole = page_of_results(result, Page().unpaged())
    rows = ([None if term is None else text_of(term) for term in row] for row in whole.rows)
    return Response(to_csv(whole.columns, rows), 200, headers, "text/csv")


def page_of_results(result: QueryResult, page: Page) -> Results:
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
