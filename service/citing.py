"""`at=TAG` in a request, and the address to cite in its reply."""

import re
from urllib.parse import quote, unquote_plus

from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from computekg.errors import ParameterError
from computekg.service.http.bodies import query_body
from computekg.service.http.state import base_url, path_prefix, settings_of
from computekg.store.tags import Tag

_AT = re.compile(rb"(?:^|&)at=([^&]*)")
_FORM = "application/x-www-form-urlencoded"
_KEPT_IN_A_QUERY = "%&=+,:/;@!$'()*~"
_LONGEST_ADDRESS = 2000


def take_tag_name(scope: Scope, form: bytes) -> str | None:
    """Takes `at` out of the query string, so that no route need know of it. An empty one counts as not given."""
    query = scope["query_string"]
    if not (given := _AT.findall(query) + _AT.findall(form)):
        return None
    scope["query_string"] = _AT.sub(b"", query).removeprefix(b"&")
    names = {unquote_plus(name.decode(errors="replace")) for name in given if name}
    if len(names) > 1:
        raise ParameterError("at", "this parameter can be given only once")
    return next(iter(names), None)


async def peek_at_form(scope: Scope, receive: Receive) -> tuple[bytes, Receive]:
    """SPARQL clients that POST a form put every parameter in it."""
    content_type = Headers(scope=scope).get("content-type", "").lower()
    if not (scope["path"].endswith(("/sparql", "/query")) and content_type.startswith(_FORM)):
        return b"", receive
    request = Request(scope, receive)
    form = await query_body(request, settings_of(request).limits)
    unread: list[Message] = [{"type": "http.request", "body": form}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return form, again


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
