"""Puts the service together: its routes, its middleware and what they share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI
from fastapi.middleware.asyncexitstack import AsyncExitStackMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from computekg.limits import MB
from computekg.queries.stored import load_queries
from computekg.service import ontology_files
from computekg.service.explorer.routes import explorer_router
from computekg.service.http import monitoring
from computekg.service.http.access import Access
from computekg.service.http.cache import ReplyCache
from computekg.service.http.monitoring import Metrics, Observed
from computekg.service.http.request_log import RequestLog
from computekg.service.http.responses import Replies
from computekg.service.http.routing import RouteTable
from computekg.service.reloading import OneSessionPerRequest, Sessions
from computekg.service.rest import openapi
from computekg.service.rest import routes as rest
from computekg.service.rest.stored_queries import stored_query_router
from computekg.service.settings import Settings
from computekg.service.sparql import descriptions, protocol
from computekg.sparql.pool import QueryPool
from computekg.store.backend import Backend


def create_app(backend: Backend, settings: Settings) -> FastAPI:
    """The service over the backend's newest snapshot, which is loaded before this returns."""
    routers = _routers(settings)
    app = _Service(backend, settings)
    for router in routers:
        # `include_router` would nest them, out of the route table's sight.
        app.router.routes += router.routes
    return app


def _routers(settings: Settings) -> list[APIRouter]:
    queries = load_queries(*settings.queries)
    return [
        rest.router,
        stored_query_router(queries),
        protocol.router,
        descriptions.router,
        ontology_files.router,
        monitoring.router,
        openapi.router,
        explorer_router(queries),
    ]


class _Service(FastAPI):
    def __init__(self, backend: Backend, settings: Settings) -> None:
        super().__init__(
            title="computekg",
            summary="A knowledge graph of the world's AI compute",
            version=version("computekg"),
            docs_url=None,
            redoc_url=None,
            lifespan=_running,
            telemetry={"tracing": False, "metrics": False, "logs": False},
        )
        state = self.state
        state.settings = settings
        state.pool = QueryPool(settings.limits, settings.workers)
        state.sessions = Sessions(backend, state.pool)
        state.cache = ReplyCache(settings.cache_mb * MB)
        state.metrics = Metrics(state.sessions, state.pool, state.cache)
        state.log = RequestLog() if settings.request_log else None

    def build_middleware_stack(self) -> ASGIApp:
        """In place of FastAPI's stack, innermost first. `Replies` turns exceptions into problems."""
        state = self.state
        stack: ASGIApp = AsyncExitStackMiddleware(RouteTable(self.router))
        stack = Replies(stack, state.settings, state.cache)
        stack = OneSessionPerRequest(stack, state.sessions)
        stack = Access(stack, state.settings)
        stack = Observed(stack, state.metrics, state.log)

        async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
            await (stack if scope["type"] == "http" else self.router)(scope, receive, send)

        return dispatch

    def openapi(self) -> dict[str, Any]:
        if not self.openapi_schema:
            openapi.declare_problems(super().openapi(), self.state.settings)
        return super().openapi()


@asynccontextmanager
async def _running(app: FastAPI) -> AsyncIterator[None]:
    state = app.state
    state.pool.start()
    if state.log:
        state.log.start()
    following = asyncio.create_task(state.sessions.follow())
    try:
        yield
    finally:
        following.cancel()
        state.pool.close()
        state.sessions.close()
        if state.log:
            state.log.stop()
