"""Calls the busiest endpoints without FastAPI's routing, which would add a fifth to a ranking's cost."""

from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from computekg.service.rest.routes import PREFIX


class DirectRoutes:
    """Middleware for routes whose endpoints take only the request, and whose only path parameter is a closing `id`."""

    def __init__(self, app: ASGIApp, *routers: APIRouter) -> None:
        self._app = app
        routes = (route for router in routers for route in router.routes if isinstance(route, APIRoute))
        self._routes = {(method, each.path.partition("{")[0]): each for each in routes for method in each.methods or ()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method, path = scope["method"], scope["path"].removeprefix(scope["root_path"])
        stem = path if (method, path) in self._routes else path[: path.find("/", len(PREFIX) + 1) + 1]
        if not (route := self._routes.get((method, stem))):
            await self._app(scope, receive, send)
            return
        scope.update(route=route, path_params={"id": path[len(stem) :]} if stem.endswith("/") else {})
        response = await route.endpoint(Request(scope, receive))
        await response(scope, receive, send)
