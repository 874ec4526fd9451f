"""A stored query's answer: its names looked up in the index, and its solutions as a page of flat rows."""

import json
from collections.abc import Mapping, Sequence
from operator import itemgetter

from pydantic import Field, PrivateAttr

from computekg.analysis.coverage import world_on
from computekg.analysis.flat import Cell, FlatTable
from computekg.analysis.index.read_index import Index
from computekg.analysis.index.values import last_day
from computekg.analysis.paging import page_of_rows
from computekg.analysis.parameters import Page
from computekg.analysis.replies import Reply, Shape, World
from computekg.analysis.selection import country_codes
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.queries.stored import StoredQuery
from computekg.rdf.literals import python_value
from computekg.rdf.terms import ID, XSD
from computekg.rdf.triples import Literal

Arguments = Mapping[str, Sequence[str]]
QueryRow = dict[str, Cell]


class QueryCoverage(Shape):
    """What the rows are about: a sample of one kind of facility, not a census."""

    kind: str = Field(examples=["cluster"])
    data_through: str | None = Field(description="The newest date that is not a projection", examples=["2025-07-22"])
    world: World | None = Field(None, description="Null unless the chip owners' tables are loaded")


class QueryRows(Reply):
    question: str
    note: str | None = Field(description="What a reader of the rows must know")
    coverage: QueryCoverage | None
    columns: list[str]
    total: int = Field(description="How many items there are on all pages together")
    items: list[QueryRow]
    _coverage_after: str | None = PrivateAttr(None)

    def table(self) -> FlatTable:
        """A row that is copied out of its reply still says what it covers."""
        covered = self.coverage.model_dump(exclude={"world"}) | {"snapshot": self.snapshot} if self.coverage else {}
        added = {name: value for name, value in covered.items() if name not in self.columns}
        after, columns = self._coverage_after, list(self.columns)
        place = columns.index(after) + 1 if after and after in columns else len(columns)
        columns[place:place] = added
        return FlatTable(columns, [list(map((row | added).get, columns)) for row in self.items])


def bound_text(index: Index, query: StoredQuery, arguments: Arguments) -> str:
    """The query's SPARQL, with each name looked up among the kinds of entity that its parameter takes."""
    iris: dict[str, Sequence[str]] = {}
    for parameter in query.parameters:
        if parameter.kinds:
            names = arguments.get(parameter.name) or parameter.default
            parameter.check_count(names)
            if parameter.kinds == ("country",):
                iris[parameter.name] = [ID[f"country-{code.lower()}"] for code in sorted(country_codes(index, names))]
            else:
                nodes = index.filter_nodes(parameter.name, names, *parameter.kinds)
                iris[parameter.name] = [index.directory.iris[node] for node in nodes]
    found = {iri for own in iris.values() for iri in own}
    return query.bind({**arguments, **iris}, lambda name: name if name in found else index.resolve(name).iri)


def query_rows(index: Index, query: StoredQuery, arguments: Arguments, results: bytes, page: Page) -> QueryRows:
    """`results` is what the bound text gave, in SPARQL results JSON."""
    columns, rows = solution_rows(results)
    if page.sort and "id" in columns:
        rows.sort(key=lambda row: (row["id"] is None, str(row["id"])))
    reply = QueryRows(
        **index.stamp(sources=index.sources.by_name),
        question=query.question,
        note=query.note or None,
        coverage=_coverage(index, query, arguments),
        columns=columns,
        total=len(rows),
        items=page_of_rows(rows, page, {name: itemgetter(name) for name in columns}),
    )
    reply._coverage_after = query.coverage_after
    return reply


def solution_rows(results: bytes) -> tuple[list[str], list[QueryRow]]:
    """The columns and rows of SPARQL results JSON."""
    document = json.loads(results)
    columns: list[str] = document["head"]["vars"]
    solutions = document["results"]["bindings"]
    return columns, [{name: _cell(solution.get(name)) for name in columns} for solution in solutions]


def _coverage(index: Index, query: StoredQuery, arguments: Arguments) -> QueryCoverage | None:
    chosen = next((arguments.get("kind") or each.default for each in query.parameters if each.name == "kind"), ())
    kind = chosen[0].strip().lower() if len(chosen) == 1 else query.covers
    if kind is None or kind not in FACILITY_KINDS:
        return None
    on = next((each for each in query.parameters if (each.name, each.type) == ("on", "date")), None)
    day = last_day(days[0].strip()) if on and (days := arguments.get("on") or on.default) else None
    return QueryCoverage(kind=kind, data_through=index.histories[kind].data_through, world=world_on(index, kind, day))


def _cell(term: Mapping[str, str] | None) -> Cell:
    """One of our IRIs becomes an id, and a literal the JSON value that it stands for."""
    if term is None:
        return None
    if term["type"] == "uri":
        return term["value"].removeprefix(ID.base)
    value = python_value(Literal(str(term["value"]), term.get("datatype", XSD.string)))
    # Twelve digits drop the noise that summing doubles leaves.
    return float(f"{value:.12g}") if isinstance(value, float) else value
