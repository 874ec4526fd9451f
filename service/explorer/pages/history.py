"""The tags, and what changed between two of them."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from fastapi import Request, Response
from pydantic import Field

from computekg.analysis.parameters import Page, Parameters
from computekg.difference import difference
from computekg.errors import ComputekgError
from computekg.service.explorer import forms
from computekg.service.explorer.answers import PAGE_SIZE
from computekg.service.explorer.columns import CAPACITY, declared
from computekg.service.explorer.forms import Control, Form
from computekg.service.explorer.page_request import Link, PageRequest
from computekg.service.explorer.rendering import problem_page, render
from computekg.service.explorer.wording import shortened
from computekg.service.http.work import bounded
from computekg.service.rest.history import NOT_KEPT, ends_of_diff
from computekg.service.rest.routes import PREFIX
from computekg.session import Session
from computekg.store.layout import commit_number
from computekg.store.local import LocalStore


class _DiffParameters(Parameters):
    a: str = ""
    b: str = ""
    limit: int = Field(PAGE_SIZE, ge=0, le=1000)
    offset: int = Page.model_fields["offset"]  # type: ignore[assignment]


def tags_page(visit: PageRequest) -> Response:
    tags = sorted((tag.entry() for tag in _store(visit).tags()), key=lambda tag: (tag.commit, tag.time), reverse=True)
    links = [Link("JSON", visit.href(f"{PREFIX}/tags", at=None))]
    return _not_kept(render(visit, "tags", tags=tags, form=_ends_form(visit), links=links))


async def diff_page(request: Request) -> Response:
    visit = PageRequest(request)
    try:
        params = _DiffParameters.parse({name: visit.value(name) for name in visit.given})
        async with ends_of_diff(request, params.a, params.b) as ends:
            return _not_kept(await bounded(request, _diff, visit, params, ends))
    except ComputekgError as error:
        return _not_kept(await asyncio.to_thread(problem_page, visit, error))


def _diff(visit: PageRequest, params: _DiffParameters, ends: Sequence[Session | None]) -> Response:
    found, points = difference(*ends), (params.a, params.b or (visit.tag.name if visit.tag else ""))
    numbers = [commit_number(end) if end else 0 for end in (found.before, found.after)]
    return render(
        visit,
        "diff",
        diff=found.reply(params.offset, params.limit),
        params=params,
        ends=[
            given if given and not given.isdecimal() else f"commit {number}" if number else "the empty graph"
            for given, number in zip(points, numbers, strict=True)
        ],
        counts=Counter(item.change for item in found.items),
        measures=[*CAPACITY, *declared("it_power_mw")],
        form=_ends_form(visit),
        links=[Link("JSON", visit.href(f"{PREFIX}/diff", params.model_dump(exclude={"a", "b"} - visit.given.keys())))],
    )


def _store(visit: PageRequest) -> LocalStore:
    store: LocalStore = visit.request.app.state.sessions.local_store()
    return store


def _ends_form(visit: PageRequest) -> Form:
    store = _store(visit)
    points = {tag.name: tag.name for tag in store.tags()}
    points |= {str(one.number): f"Commit {one.number}: {shortened(one.message, 40)}" for one in store.log()}
    controls = [
        Control("a", "From", choices={"": "The commit before", **points}),
        Control("b", "To", choices={"": visit.tag.name if visit.tag else "The newest", **points}),
    ]
    return forms.with_boxes(controls, visit.given, None)


def _not_kept(response: Response) -> Response:
    response.headers.update(NOT_KEPT)
    return response
