"""Puts a page's parameters to the question that REST answers, and links the page to that answer."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar, cast
from urllib.parse import urlencode

from computekg.analysis.flat import columns_of
from computekg.analysis.index.read_index import Index
from computekg.analysis.parameters import MAX_LIMIT
from computekg.analysis.questions import QUESTIONS, Question
from computekg.analysis.replies import Reply
from computekg.errors import ComputekgError
from computekg.service.explorer.page_request import Link, PageRequest
from computekg.service.http.problems import Problem, problem_of
from computekg.service.rest.query_string import read_query
from computekg.service.rest.routes import PREFIX

PAGE_SIZE = 50
_PRESENTATION = frozenset({"sort", "limit", "offset"})

R = TypeVar("R", bound=Reply)


@dataclass(frozen=True)
class Answer(Generic[R]):
    """It has a reply, or a problem, or neither while a form waits to be filled in."""

    visit: PageRequest
    question: Question
    given: Mapping[str, Any] = field(default_factory=dict)
    """The visit's parameters over the page's defaults."""
    reply: R | None = None
    problem: Problem | None = None
    unknown_order: str | None = None
    """An order that was asked for and dropped, as no row has a value for it."""

    @property
    def status(self) -> int:
        return self.problem.status if self.problem else 200

    @property
    def params(self) -> Any:
        return self.question.parameters.parse(self.given)

    def links(self, stored_query: str | None = None, **its_names: str) -> list[Link]:
        """To its JSON and CSV, and to a stored query if that takes every filter that is given.

        `its_names` maps our parameters to the query's, or to nothing where the query has that choice built in.
        """
        if self.reply is None:
            return []
        links = data_links(self.visit, self.question, self.given, getattr(self.reply, "total", None))
        if stored_query and self.given.keys() - _PRESENTATION <= its_names.keys():
            arguments = {theirs: getattr(self.params, ours) for ours, theirs in its_names.items() if theirs}
            links.append(Link("SPARQL", self.visit.href("/query", {"example": stored_query, **arguments})))
        return links


def answer(
    visit: PageRequest,
    function: Callable[[Index, Any], R],
    *,
    wait: bool = False,
    of_page: Collection[str] = (),
    **defaults: object,
) -> Answer[R]:
    """With `wait`, nothing is asked yet. The parameters in `of_page` are the page's own, and not the question's."""
    question = QUESTIONS[function.__name__]
    if wait:
        return Answer(visit, question)
    given = {name: value for name, value in defaults.items() if value is not None}
    try:
        asked = {name: values for name, values in visit.given.items() if name not in of_page}
        given |= read_query(question, urlencode(asked, doseq=True).encode(), {})[0]
        reply = ask(visit, function, **given)
        if "sort" in visit.given and given["sort"] != defaults.get("sort") and _orders_nothing(reply, given):
            # It came along from another kind, such as Rmax from HPC systems to sites.
            order = visit.given.pop("sort")[0]
            return replace(answer(visit, function, wait=False, of_page=of_page, **defaults), unknown_order=order)
        return Answer(visit, question, given, reply)
    except ComputekgError as error:
        return Answer(visit, question, given, problem=problem_of(error))


def _orders_nothing(reply: Reply, given: Mapping[str, Any]) -> bool:
    """Unknown values come last, so the first row of all tells."""
    rows = getattr(reply, "items", None)
    if not rows or given.get("offset", "0") != "0":
        return False
    shape: type = type(rows[0])
    read = columns_of(shape).get(given["sort"].removeprefix("-").replace(".", "_"))
    return read is not None and read(rows[0]) is None


def ask(visit: PageRequest, function: Callable[[Index, Any], R], /, **given: object) -> R:
    return cast(R, visit.session.ask(QUESTIONS[function.__name__], given))


def data_links(visit: PageRequest, question: Question, given: Mapping[str, object], total: int | None) -> list[Link]:
    """The JSON is of the rows on the page, and the CSV of all the rows."""
    rest, route = dict(given), question.route
    if "{id}" in route:
        route = route.replace("{id}", str(rest.pop("id")))
    whole = {} if total is None else {"offset": None, "limit": MAX_LIMIT}
    label = f"CSV (first {MAX_LIMIT:,})" if (total or 0) > MAX_LIMIT else "CSV"
    return [
        Link("JSON", visit.href(f"{PREFIX}/{route}", rest)),
        Link(label, visit.href(f"{PREFIX}/{route}", rest | whole, format="csv")),
    ]
