"""The SPARQL editor. Its queries run in the pool, under the endpoint's own limits."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple
from urllib.parse import parse_qs

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from computekg.analysis.parameters import Page
from computekg.errors import ComputekgError, NotFoundError, ParameterError
from computekg.queries.parameters import Parameter, ParameterType
from computekg.queries.stored import StoredQuery
from computekg.rdf.terms import PREFIXES
from computekg.service.explorer import forms
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.query_results import DOWNLOADS, as_file, page_of_results
from computekg.service.explorer.rendering import render
from computekg.service.explorer.wording import sentence, spaced
from computekg.service.http.problems import Problem, problem_of
from computekg.service.http.responses import NO_STORE
from computekg.service.http.work import bounded
from computekg.sparql.query import N_TRIPLES, TSV, Query, QueryResult, gives_graph

_ROWS_ON_A_PAGE = 100
_LONGEST_ADDRESS = 8000
_PLACE = re.compile(r"at line ([0-9]+), column ([0-9]+)")
_OWN_FIELDS = ("query", "example", "offset", "download", "shown")
_HINTS = {ParameterType.DATE: "YYYY-MM-DD", ParameterType.ENTITY: "A name"}
_STARTER = """SELECT ?cluster ?accelerators ?power_mw WHERE {
  ?cluster a ckg:Cluster ; ckg:isCurrent true ; infra:hasGPUCount ?accelerators .
  OPTIONAL { ?cluster infra:hasPowerCapacityMW ?power_mw }
}
ORDER BY DESC(?accelerators)
LIMIT 20"""


class Fault(NamedTuple):
    """Where in the text a problem is. Both count from 1."""

    line: int
    column: int


@dataclass
class Draft:
    """What the editor holds."""

    text: str
    arguments: dict[str, list[str]]
    """By the names of their boxes."""
    example: StoredQuery | None = None
    """The stored query that the text is, with these arguments. An edited text is none."""
    offset: str | None = None


class Editor:
    def __init__(self, queries: Mapping[str, StoredQuery]) -> None:
        self._queries = queries

    async def respond(self, request: Request) -> Response:
        """The form is posted, so a text of any length arrives, and leads to an address if one can hold it."""
        visit = PageRequest(request)
        sent = visit.given | parse_qs((await request.body() or request.scope["query_string"]).decode(errors="replace"))
        own = {name: sent.pop(name, [""])[0] for name in _OWN_FIELDS}
        arguments = {name: typed for name, values in sent.items() if (typed := [v for v in values if v.strip()])}
        arguments.pop("at", None)
        draft = Draft(own["query"].replace("\r\n", "\n"), arguments)
        if own["shown"] in ("", _digest(draft.text)) and not own["download"]:
            draft.offset = own["offset"] or None
        try:
            await bounded(request, self._fill_in, visit, draft, own["example"].strip())
            page = Page.parse({"limit": _ROWS_ON_A_PAGE, "offset": draft.offset})
            if not draft.text.strip():
                return self._page(visit, Draft(_STARTER, {}))
            if own["download"]:
                return await _download(visit, draft, own["download"])
            if own["shown"] and len(address := _address(visit, draft)) <= _LONGEST_ADDRESS:
                return RedirectResponse(address, 303)
            result = await visit.session.run_async(Query(draft.text, TSV, N_TRIPLES, f"{visit.base_url}/sparql"))
        except ComputekgError as error:
            return await bounded(request, self._page, visit, draft, problem_of(error))
        response = await bounded(request, self._page, visit, draft, None, result, page)
        response.headers.update({} if result.repeatable else NO_STORE)
        return response

    def _fill_in(self, visit: PageRequest, draft: Draft, name: str) -> None:
        """With the chosen stored query, unless the box holds another text."""
        if not name:
            return
        if name not in self._queries:
            raise NotFoundError(
                f"No stored query is called '{name:.100}'.", get_close_matches(name[:100], self._queries)
            )
        query = draft.example = self._queries[name]
        if draft.arguments:
            arguments = {box.removeprefix("$"): values for box, values in draft.arguments.items()}
            lines = visit.session.bind(query, arguments).split("\n")
            text = "\n".join(line for line in lines if not line.startswith("#+")).strip()
        else:
            text = visit.session.example(query)
        if draft.text.strip() in ("", text):
            draft.text = text
        else:
            draft.example, draft.arguments = None, {}

    def _page(
        self,
        visit: PageRequest,
        draft: Draft,
        problem: Problem | None = None,
        result: QueryResult | None = None,
        page: Page | None = None,
    ) -> Response:
        place = _PLACE.search(problem.detail) if problem else None
        is_graph = result is not None and gives_graph(result.form)
        return render(
            visit,
            "editor",
            problem.status if problem else 200,
            draft=draft,
            digest=_digest(draft.text),
            form=_form(visit, draft.example, draft.arguments, problem) if draft.example else None,
            absent=_absent(visit, draft.example) if draft.example and not draft.arguments else [],
            problem=problem,
            fault=Fault(int(place[1]), int(place[2])) if place else None,
            results=page_of_results(result, page) if result and page else None,
            hints=result.hints if result else (),
            downloads={name: (own.graph if is_graph else own.table).label for name, own in DOWNLOADS.items()},
            examples=self._queries.values(),
            prefixes=PREFIXES,
            credits=visit.index.sources.credits(visit.index.sources.by_name),
        )


def _digest(text: str) -> str:
    """Tells whether the text in the box is still the one whose rows are being paged."""
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:16]


def _address(visit: PageRequest, draft: Draft) -> str:
    asked = {"example": draft.example.name, **draft.arguments} if draft.example else {"query": draft.text}
    return visit.href("/query", asked, offset=None if draft.offset == "0" else draft.offset)


async def _download(visit: PageRequest, draft: Draft, name: str) -> Response:
    if name not in DOWNLOADS:
        raise ParameterError("download", f"should be {' or '.join(DOWNLOADS)} (got '{name:.80}')")
    table, graph = DOWNLOADS[name]
    result = await visit.session.run_async(
        Query(draft.text, table.media_type, graph.media_type, f"{visit.base_url}/sparql")
    )
    stem = draft.example.name if draft.example else "query"
    response = await bounded(visit.request, as_file, result, graph if gives_graph(result.form) else table, stem)
    response.headers.update({} if result.repeatable else NO_STORE)
    return response


def _form(
    visit: PageRequest, query: StoredQuery, arguments: Mapping[str, Sequence[str]], problem: Problem | None
) -> forms.Form:
    """The boxes show every value that is in force, defaults among them."""
    defaults = {each.name: each.default for each in query.parameters} if arguments else query.examples()
    values, controls = {}, []
    for each in query.parameters:
        own = arguments.get(_box(each)) or defaults.get(each.name, ())
        values[_box(each)] = [_name_of(visit, each, value) for value in own]
        controls.append(_control(each, len(own) + 1 if each.is_list else 1))
    return forms.with_boxes(controls, values, problem)._replace(fixed=[("example", query.name)])


def _box(parameter: Parameter) -> str:
    """A name that the page itself uses is written as in the query."""
    return f"${parameter.name}" if parameter.name in (*_OWN_FIELDS, "at") else parameter.name


def _control(parameter: Parameter, boxes: int) -> forms.Control:
    label = parameter.description or sentence(spaced(parameter.name))
    choices = ("true", "false") if parameter.type is ParameterType.BOOLEAN else parameter.choices
    if choices:
        offered = {value: forms.KIND_LABELS.get(value, value) for value in choices}
        unset = {"": "Any"} if parameter.optional or parameter.is_list else {}
        return forms.Control(_box(parameter), label, choices=unset | offered, boxes=boxes)
    kind = parameter.kinds[0] if len(parameter.kinds) == 1 else ""
    hint = "Any" if parameter.optional and parameter.type is not ParameterType.DATE else _HINTS.get(parameter.type, "")
    suggests = kind if parameter.type is ParameterType.ENTITY else None
    return forms.Control(_box(parameter), label, hint, suggests=suggests, boxes=boxes)


def _name_of(visit: PageRequest, parameter: Parameter, value: str) -> str:
    """An entity's name for its id, where the name alone leads back to it."""
    directory = visit.index.directory
    found = directory.matches(value, parameter.kinds) if parameter.type is ParameterType.ENTITY else []
    is_plain = len(found) == 1 and directory.matches(directory.names[found[0]], parameter.kinds) == found
    return directory.names[found[0]] if is_plain else value


def _absent(visit: PageRequest, query: StoredQuery) -> list[str]:
    """The entities that the example names and this graph lacks."""
    named = (query.examples().get(each.name, ()) for each in query.parameters if each.type is ParameterType.ENTITY)
    return [name for names in named for name in names if not visit.named(name)]
