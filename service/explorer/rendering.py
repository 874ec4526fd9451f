"""From a template to a reply, under a policy that lets a page load nothing but our own files."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING

from fastapi import Request
from fastapi.responses import HTMLResponse, Response

from computekg.errors import ComputekgError
from computekg.service.explorer import caveats, wording
from computekg.service.explorer.near_misses import near_misses, used_by_owner
from computekg.service.explorer.page_request import PageRequest
from computekg.service.http.problems import problem_of
from computekg.service.http.work import bounded
from computekg.wording import brief, counted, figure, kind_name, listed, percent

if TYPE_CHECKING:
    from jinja2 import Environment
    from jinja2.runtime import Context

Page = Callable[[PageRequest], Response]

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # A private graph's addresses hold its names and queries.
    "Referrer-Policy": "same-origin",
}
_FILTERS = (
    *(figure, brief, wording.in_column, wording.with_unit, percent, wording.day),
    *(kind_name, counted, listed, wording.spaced, wording.sentence, wording.shortened),
    *(wording.measure_label, wording.measure_unit, wording.role_word),
)


@cache
def _environment() -> "Environment":
    import jinja2  # On first use, so that the service starts sooner.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("computekg.service.explorer"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update({function.__name__: function for function in _FILTERS})
    environment.filters["plain"] = jinja2.pass_context(_plain)
    environment.globals.update(find_near_misses=near_misses, used_by_owner=used_by_owner)
    environment.globals.update(is_labelled=caveats.is_labelled, is_projected=caveats.is_projected)
    environment.globals.update(labelled_in_total=caveats.labelled_in_total)
    environment.tests["web_address"] = wording.is_web_address
    return environment


def _plain(context: "Context", text: str) -> str:
    return wording.in_plain_words(text, context["visit"].labels)


def render(visit: PageRequest, template: str, status: int = 200, /, **context: object) -> Response:
    html = _environment().get_template(f"{template}.html").render(visit=visit, **context)
    return HTMLResponse(html, status, _HEADERS)


def problem_page(visit: PageRequest, error: ComputekgError, folder: str = "") -> Response:
    """`folder` is where the names that it suggests have their pages."""
    problem = problem_of(error)
    return render(visit, "problem", problem.status, problem=problem, folder=folder)


def endpoint(page: Page) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        visit = PageRequest(request)
        try:
            return await bounded(request, page, visit)
        except ComputekgError as error:
            return await asyncio.to_thread(problem_page, visit, error)

    return respond
