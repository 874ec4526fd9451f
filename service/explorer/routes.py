"""The explorer's addresses."""

from collections.abc import Mapping
from difflib import get_close_matches

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

from computekg.errors import NotFoundError
from computekg.queries.stored import StoredQuery
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.pages import (
    compare,
    estate,
    estimates,
    history,
    home,
    impact,
    lists,
    quality,
    stock,
    supply,
    terms,
    totals,
)
from computekg.service.explorer.pages.editor import Editor
from computekg.service.explorer.rendering import Page, endpoint, problem_page
from computekg.service.explorer.resolver import ENTITY_TYPES, resolve_entity, resolve_source

PAGES: Mapping[str, Page] = {
    "/": home.home_page,
    "/search": lists.search_page,
    "/stock": stock.stock_page,
    "/facilities": lists.facilities_page,
    "/totals": totals.totals_page,
    "/accelerators": lists.accelerators_page,
    "/buildouts": lists.buildouts_page,
    "/models": lists.models_page,
    "/organizations": lists.organizations_page,
    "/inputs": lists.inputs_page,
    "/components": estate.components_page,
    "/services": estate.services_page,
    "/impact": impact.impact_page,
    "/chokepoints": supply.chokepoints_page,
    "/dependencies": supply.dependencies_page,
    "/why": supply.why_page,
    "/compare": compare.compare_page,
    "/estimate": estimates.training_page,
    "/estimate/failures": estimates.failures_page,
    "/estimate/scaling": estimates.scaling_page,
    "/terms": terms.trees_page,
    "/terms/{name:path}": terms.term_page,
    "/quality": quality.quality_page,
    "/sources": quality.sources_page,
    "/tags": history.tags_page,
}


def unknown_tag_page(request: Request, error: NotFoundError) -> Response:
    """Without suggestions, which the page would link to as entities."""
    return problem_page(PageRequest(request), NotFoundError(str(error)))


def unknown_address_page(request: Request) -> Response:
    """For a browser that asks for what no route serves."""
    visit = PageRequest(request)
    near = get_close_matches(
        visit.path[:100], [path for path in (*PAGES, "/diff", "/query", "/docs") if "{" not in path]
    )
    return problem_page(visit, NotFoundError(f"There is no page at {visit.path:.200}.", near), "/")


def explorer_router(queries: Mapping[str, StoredQuery]) -> APIRouter:
    router = APIRouter(default_response_class=Response)
    for path, page in PAGES.items():
        router.add_api_route(path, endpoint(page), name=page.__name__, include_in_schema=False)
    router.add_api_route("/diff", history.diff_page, include_in_schema=False)
    router.add_api_route("/query", Editor(queries).respond, methods=["GET", "POST"], include_in_schema=False)
    router.add_api_route(
        "/id/{id:path}",
        resolve_entity,
        summary="An entity as a page, or as RDF in the format that Accept or format= names",
        tags=["ontology"],
        responses={
            200: {"content": {media_type: {} for media_type in ENTITY_TYPES}},
            302: {"description": "A name, an alias or a former id leads to the entity's own address."},
        },
    )
    router.add_api_route(
        "/source/{name:path}",
        resolve_source,
        summary="A source's edition, licence and tables, as RDF",
        tags=["ontology"],
        responses={
            200: {"content": {media_type: {} for media_type in ENTITY_TYPES[1:]}},
            303: {"description": "A browser is led to the page of sources."},
        },
    )
    router.mount("/static", StaticFiles(packages=[("computekg.service.explorer", "static")]))
    return router
