"""What a route can ask for: the request's session, the settings and the service's address."""

import re
from typing import Annotated

from fastapi import Depends, Request

from computekg.service.settings import Settings
from computekg.session import Session
from computekg.store.tags import Tag

SESSION_KEY = "computekg.session"
TAG_KEY = "computekg.tag"
_HOST = re.compile(r"([\w.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]+)?", re.ASCII)


def session_of(request: Request) -> Session:
    """As `CurrentSession`, without the cost of a dependency."""
    session: Session = request.scope[SESSION_KEY]
    return session


def tag_of(request: Request) -> Tag | None:
    """The one that `at` names."""
    tag: Tag | None = request.scope.get(TAG_KEY)
    return tag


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


async def current_session(request: Request) -> Session:
    return session_of(request)


CurrentSession = Annotated[Session, Depends(current_session)]
