"""What a route can ask for: the request's View of the graph, the query pool, the settings and the service's address."""

import re
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from computekg.analysis.index.read_index import Index
from computekg.service.settings import Settings
from computekg.sparql.pool import QueryPool
from computekg.store.backend import Snapshot

VIEW_KEY = "computekg.view"
_HOST = re.compile(r"([\w.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]+)?", re.ASCII)


@dataclass(frozen=True, eq=False)
class View:
    """One snapshot with its read index. A request sees one View from start to end."""

    snapshot: Snapshot
    index: Index


def view_of(request: Request) -> View:
    """As `CurrentView`, without the cost of a dependency."""
    view: View = request.scope[VIEW_KEY]
    return view


def pool_of(request: Request) -> QueryPool:
    pool: QueryPool = request.app.state.pool
    return pool


def settings_of(request: Request) -> Settings:
    settings: Settings = request.app.state.settings
    return settings


def path_prefix(request: Request) -> str:
    """What goes before each of our paths in a link: empty, or like `/kg`."""
    return str(request.scope.get("root_path", ""))


def base_url(request: Request) -> str:
    """The service's address as the client knows it, with the path prefix and no closing slash. It is a valid IRI."""
    host = request.headers.get("host", "")
    return f"{request.scope['scheme']}://{host if _HOST.fullmatch(host) else 'localhost'}{path_prefix(request)}"


async def current_view(request: Request) -> View:
    return view_of(request)


CurrentView = Annotated[View, Depends(current_view)]
