"""`/id/{id}` and `/source/{name}`: the address of an entity or a source, for people and for programs."""

import asyncio
import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Annotated
from urllib.parse import quote

import pyoxigraph as ox
from fastapi import Path, Request, Response
from fastapi.responses import RedirectResponse

from computekg.analysis.description import description, statements_of
from computekg.errors import ComputekgError, NotFoundError
from computekg.rdf.terms import PREFIXES, source_graph
from computekg.rdf.triples import Triple, serialize
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.pages.entity import entity_page
from computekg.service.explorer.rendering import problem_page
from computekg.service.http.negotiation import GRAPH_TYPES, HTML, accept_header, best_type, negotiate
from computekg.service.http.problems import PROBLEM_JSON
from computekg.service.http.work import bounded

ENTITY_TYPES = (HTML, *GRAPH_TYPES)


async def resolve_entity(
    request: Request, id: Annotated[str, Path(description="An id, an exact name or an alias", examples=["tsmc"])]
) -> Response:
    return await _resolved(request, _entity, id)


async def resolve_source(
    request: Request, name: Annotated[str, Path(description="A source's name", examples=["catalogue"])]
) -> Response:
    return await _resolved(request, _source, name)


async def _resolved(request: Request, respond: Callable[[PageRequest, str, str], Response], name: str) -> Response:
    visit, media_type = PageRequest(request), negotiate(request, ENTITY_TYPES)
    try:
        return await bounded(request, respond, visit, name, media_type)
    except ComputekgError as error:
        if media_type == HTML and best_type(accept_header(request), (PROBLEM_JSON, HTML)) == HTML:
            return await asyncio.to_thread(problem_page, visit, error, "/id/")
        raise


def _entity(visit: PageRequest, name: str, media_type: str) -> Response:
    node = visit.index.node(name)
    entity_id = visit.index.directory.ids[node]
    if name != entity_id:
        # Not permanent: a rollback or a changed alias can part what was merged.
        return RedirectResponse(visit.href(f"/id/{entity_id}", visit.given), 302)
    if media_type == HTML:
        return entity_page(visit, node)
    return _rdf(description(visit.index, node), media_type)


def _source(visit: PageRequest, path: str, media_type: str) -> Response:
    """The address of one of a source's tables gives the whole source."""
    known = visit.index.sources.by_name
    name = path if path in known else re.sub(r"/table/[0-9]+$", "", path)
    if name not in known:
        raise NotFoundError(f"No source is called '{name:.100}'.", get_close_matches(name[:100], known))
    if media_type == HTML:
        return RedirectResponse(f"{visit.href('/sources')}#source-{quote(name, safe='')}", 303)
    return _rdf(statements_of(visit.index, source_graph(name)), media_type)


def _rdf(triples: Iterable[Triple], media_type: str) -> Response:
    form = ox.RdfFormat.from_media_type(media_type)
    assert form
    return Response(serialize(triples, form, PREFIXES), media_type=media_type)
