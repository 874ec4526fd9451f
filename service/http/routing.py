"""Finds a request's route by its path, where FastAPI would try every route in turn."""

from collections import defaultdict

from starlette.exceptions import HTTPException
from starlette.routing import BaseRoute, Match, Route, Router
from starlette.types import Receive, Scope, Send


class RouteTable:
    """What the table cannot match (mounts, nested routers, redirects, mistakes) is left to the router."""

    def __init__(self, router: Router) -> None:
        self._router = router
        self._by_stem: dict[str, list[BaseRoute]] = defaultdict(list)
        for route in router.routes:
            if isinstance(route, Route):
                fixed, brace, _ = route.path.partition("{")
                self._by_stem[_folder(fixed) if brace else fixed].append(route)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["router"] = self._router
        stem = path = scope["path"].removeprefix(scope["root_path"])
        while stem:
            for route in self._by_stem.get(stem, ()):
                match, matched = route.matches(scope)
                if match is Match.FULL:
                    scope.update(matched, route=route)
                    return await route.handle(scope, receive, send)
            stem = _folder(stem[:-1])
        try:
            await self._router(scope, receive, send)
        except HTTPException as error:
            raise self._reworded(error, scope, path) from None

    def _reworded(self, error: HTTPException, scope: Scope, path: str) -> HTTPException:
        if error.status_code == 404 and error.detail == "Not Found":
            return HTTPException(
                404, f"Nothing is served at {path[:200]}. See {scope['root_path']}/docs for the routes."
            )
        if error.status_code == 405:
            routes = [route for route in self._router.routes if isinstance(route, Route)]
            methods = {m for route in routes if route.path_regex.match(path) for m in route.methods or ()}
            allowed = ", ".join(sorted({"GET", "HEAD", "OPTIONS", *methods}))
            return HTTPException(405, f"This address takes {allowed}, not {scope['method']}.", {"Allow": allowed})
        return error


def _folder(path: str) -> str:
    return path[: path.rfind("/") + 1]
