"""`at=TAG` in a request, and the address to cite in its reply."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote_plus

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.routing import BaseRoute
from starlette.types import Message, Scope, Send

from computekg.errors import ParameterError
from computekg.service.http.state import base_url, path_prefix
from computekg.store.tags import Tag

_AT = re.compile(rb"(?:^|&)at=([^&]*)")
_KEPT_IN_A_QUERY = "%&=+,:/;@!$'()*~"
_LONGEST_ADDRESS = 2000


class TagParameter:
    """`at` names a tag, except on a route that declares its own `at`, as a user's stored query may."""

    def __init__(self, routes: Iterable[BaseRoute]) -> None:
        self._own = {route.path for route in routes if isinstance(route, APIRoute) and declares_at(route.openapi_extra)}

    def take(self, scope: Scope, form: bytes) -> str | None:
        """Takes it out of the query string, so that no route need know of it. An empty one counts as not given."""
        query = scope["query_string"]
        given = _AT.findall(query) + _AT.findall(form)
        if not given or scope["path"].removeprefix(scope["root_path"]) in self._own:
            return None
        scope["query_string"] = _AT.sub(b"", query).removeprefix(b"&")
        names = {unquote_plus(name.decode(errors="replace")) for name in given if name}
        if len(names) > 1:
            raise ParameterError("at", "this parameter can be given only once")
        return next(iter(names), None)


def declares_at(operation: Mapping[str, Any] | None) -> bool:
    """Whether an OpenAPI operation has a parameter of that name."""
    return any(each["name"] == "at" for each in (operation or {}).get("parameters", ()))


def address_to_cite(scope: Scope, tag: Tag) -> str:
    request = Request(scope)
    path = quote(scope["path"].removeprefix(path_prefix(request)), safe="/:")
    query = "&".join(filter(None, (quote(scope["query_string"], safe=_KEPT_IN_A_QUERY), f"at={tag.name}")))
    return f"{base_url(request)}{path}?{query}"


def citing(scope: Scope, tag: Tag, send: Send) -> Send:
    """The citation goes in headers, so that a body is the same before its snapshot is tagged and after."""
    headers = [(b"computekg-tag", tag.name.encode()), (b"computekg-fingerprint", tag.fingerprint.encode())]
    # Proxies refuse long headers, and a POST has no address that repeats it.
    if scope["method"] != "POST" and len(address := address_to_cite(scope, tag)) < _LONGEST_ADDRESS:
        headers.append((b"link", f'<{address}>; rel="cite-as"'.encode()))
    if tag.note:
        headers.append((b"computekg-note", tag.note.encode()))

    async def send_with_citation(message: Message) -> None:
        # What may not be kept, such as a write's reply or a query with RAND(), cannot be asked for again.
        if message.get("status") in (200, 304) and (b"cache-control", b"no-store") not in message["headers"]:
            message = {**message, "headers": [*message["headers"], *headers]}
        await send(message)

    return send_with_citation
