"""A posted form, read ahead of its route: SPARQL clients put every parameter in it, `at` among them."""

import re

from fastapi import Request
from starlette.types import Message, Receive, Scope

from computekg.service.http.bodies import query_chunks
from computekg.service.http.negotiation import FORM
from computekg.service.http.state import settings_of
from computekg.service.writes.writing import permitted_store

_UPDATE_FIELD = re.compile(b"&%s=" % b"".join(b"(?:%c|%%%x)" % (letter, letter) for letter in b"update"))
_LONGEST_SPELLING = len("&%75%70%64%61%74%65=")


async def peek_at_form(scope: Scope, receive: Receive) -> tuple[bytes, Receive]:
    """The form, if one is posted to the endpoint or the editor, and a channel that gives it again.

    Only a field's name tells an update from a query, so the right to write is checked as soon as that name arrives.
    """
    request = Request(scope, receive)
    is_form = request.headers.get("content-type", "").lower().startswith(FORM)
    if not (is_form and scope["path"].endswith(("/sparql", "/query"))):
        return b"", receive
    if _UPDATE_FIELD.search(b"&" + scope["query_string"]):
        permitted_store(request)
    fields = bytearray(b"&")
    async for chunk in query_chunks(request, settings_of(request).limits):
        fields += chunk
        if _UPDATE_FIELD.search(fields[-len(chunk) - _LONGEST_SPELLING :]):
            permitted_store(request)
    form = bytes(fields[1:])
    unread: list[Message] = [{"type": "http.request", "body": form}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return form, again
