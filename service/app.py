"""Puts the service together: its routes, its middleware and what they share."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp

from computekg.errors import NotFoundError
from computekg.limits import MB
from computekg.queries.stored import StoredQuery, load_queries
from computekg.service import ontology_files
from computekg.service.citing import TagParameter
from computekg.service.direct import DirectRoutes
from computekg.service.explorer.routes import explorer_router, unknown_address_page, unknown_tag_page
from computekg.service.http import monitoring
from computekg.service.http.access import Access
from computekg.service.http.cache import ReplyCache
from computekg.service.http.delivery import Delivery
from computekg.service.http.monitoring import Metrics, Observed
from computekg.service.http.negotiation import HTML, accept_header, best_type
from computekg.service.http.problems import PROBLEM_JSON, problem_response
from computekg.service.http.request_log import RequestLog
from computekg.service.http.responses import Replies
from computekg.service.http.state import path_prefix
from computekg.service.http.work import Work
from computekg.service.reloading import OneSessionPerRequest, Sessions
from computekg.service.rest import history, openapi
from computekg.service.rest import routes as rest
from computekg.service.rest.stored_queries import stored_query_router
from computekg.service.settings import Settings
from computekg.service.sparql import descriptions, protocol
from computekg.service.writes import graph_store, uploads
from computekg.service.writes.queue import WriteQueue
from computekg.sparql.pool import QueryPool
from computekg.store.backend import Backend
from computekg.store.local import LocalStore


def create_app(backend: Backend, settings: Settings) -> FastAPI:
    """The service over the backend's newest snapshot, which is loaded before this returns."""
    queries = load_queries(*settings.queries)
    routes = [route for router in _routers(queries) for route in router.routes]
    app = FastAPI(
        title="computekg",
        summary="A knowledge graph of the world's AI compute",
        version=version("computekg"),
        docs_url=None,
        redoc_url=None,
        lifespan=_running,
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
    )
    app.router.routes += routes
    state = app.state
    state.settings = settings
    state.pool = QueryPool(settings.limits, settings.workers)
    state.work = Work(settings.limits)
    state.writes = WriteQueue(settings.limits)
    state.directory = backend.directory if isinstance(backend, LocalStore) else None
    state.sessions = Sessions(backend, state.pool)
    state.cache = ReplyCache(settings.cache_mb * MB)
    state.metrics = Metrics(state.sessions, state.pool, state.work, state.cache)
    state.log = RequestLog() if settings.request_log else None
    described = app.openapi
    app.openapi = cache(lambda: openapi.with_problems(described(), settings))  # type: ignore[method-assign]

    def around(rest_of_app: ASGIApp) -> ASGIApp:
        """Innermost first. `Replies` turns exceptions into problems."""
        stack: ASGIApp = Replies(DirectRoutes(rest_of_app, rest.router, protocol.router), settings, state.cache)
        stack = OneSessionPerRequest(stack, state.sessions, _refuse_tag, TagParameter(routes))
        stack = Observed(Access(Delivery(stack, settings.limits), settings), state.metrics, state.log)
        return lambda scope, *channels: (stack if scope["type"] == "http" else rest_of_app)(scope, *channels)

    app.add_middleware(around)
    return app


def _routers(queries: Mapping[str, StoredQuery]) -> list[APIRouter]:
    return [
        protocol.router,
        rest.router,
        history.router,
        stored_query_router(queries),
        graph_store.router,
        uploads.router,
        descriptions.router,
        ontology_files.router,
        monitoring.router,
        openapi.router,
        explorer_router(queries),
    ]


def _wants_page(request: Request) -> bool:
    return request.method == "GET" and best_type(accept_header(request), (PROBLEM_JSON, HTML)) == HTML


async def _refuse_tag(request: Request, error: Exception) -> Response:
    if isinstance(error, NotFoundError) and _wants_page(request):
        return await asyncio.to_thread(unknown_tag_page, request, error)
    return problem_response(error)


async def _refuse(request: Request, error: Exception) -> Response:
    path = request.scope["path"].removeprefix(path_prefix(request))
    if isinstance(error, HTTPException) and error.detail == "Not Found":
        if _wants_page(request):
            return await asyncio.to_thread(unknown_address_page, request)
        error = HTTPException(404, f"Nothing is served at {path:.200}. See {path_prefix(request)}/docs for the routes.")
    elif isinstance(error, HTTPException) and error.status_code == 405:
        routes = [route for route in request.app.routes if isinstance(route, Route) and route.path_regex.match(path)]
        methods = {method for route in routes for method in route.methods or ()} or {"GET"}
        allowed = ", ".join(sorted(methods | {"OPTIONS"} | ({"HEAD"} if "GET" in methods else set())))
        error = HTTPException(405, f"This address takes {allowed}, not {request.method}.", {"Allow": allowed})
    return problem_response(error)


@asynccontextmanager
async def _running(app: FastAPI) -> AsyncIterator[None]:
    state = app.state
    state.pool.start()
    if state.settings.write_token and state.directory:
        state.writes.start()
    if state.log:
        state.log.start()
    following = asyncio.create_task(state.sessions.follow())
    try:
        yield
    finally:
        following.cancel()
        state.pool.close()
        state.writes.close()
        state.sessions.close()
        if state.log:
            state.log.stop()
