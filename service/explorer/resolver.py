"""`/id/{id}`: an entity's address, for people and for programs."""

import asyncio
from typing import Annotated

import pyoxigraph as ox
from fastapi import Path, Request, Response
from fastapi.responses import RedirectResponse

from computekg.analysis.description import description
from computekg.errors import ComputekgError
from computekg.rdf.terms import PREFIXES
from computekg.rdf.triples import serialize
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
    visit, media_type = PageRequest(request), negotiate(request, ENTITY_TYPES)
    try:
        return await bounded(request, _entity, visit, id, media_type)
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
    form = ox.RdfFormat.from_media_type(media_type)
    assert form
    return Response(serialize(description(visit.index, node), form, PREFIXES), media_type=media_type)
