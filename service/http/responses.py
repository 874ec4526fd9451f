"""What every reply gets, whatever its route: problems, caching, an ETag, gzip, HEAD and the name of its snapshot."""

import asyncio
import hashlib
import zlib

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from computekg.errors import LimitError
from computekg.service.http.bodies import query_body
from computekg.service.http.cache import CachedResponse, Header, ReplyCache, RequestKey
from computekg.service.http.departure import UntilClientLeaves
from computekg.service.http.negotiation import SPARQL_UPDATE, accepts_gzip
from computekg.service.http.problems import problem_response
from computekg.service.http.state import SESSION_KEY, TAG_KEY
from computekg.service.settings import Settings

NO_STORE = {"Cache-Control": "no-store"}
"""The header by which a route keeps its reply out of every cache."""

_DECIDING_HEADERS = frozenset([b"host", b"accept", b"content-type"])
_VALIDATING_HEADERS = frozenset([b"etag", b"cache-control", b"vary", b"computekg-snapshot"])
_WORTH_COMPRESSING = 1024
_WORTH_A_THREAD = 128 * 1024


class Replies:
    """A reply is a function of the snapshot and the request, so the same request is answered from the cache."""

    def __init__(self, app: ASGIApp, settings: Settings, cache: ReplyCache) -> None:
        self._app = app
        self._cache = cache
        self._limits = settings.limits
        self._cache_control = b"private, no-cache" if settings.token else b"no-cache"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method, snapshot = scope["method"], scope[SESSION_KEY].snapshot.id
        deciding: list[bytes] = []
        accept_encoding = known_tags = b""
        for name, value in scope["headers"]:
            if name in _DECIDING_HEADERS:
                deciding += name, value
            elif name == b"accept-encoding":
                accept_encoding += value + b","
            elif name == b"if-none-match":
                known_tags += value + b","
        compress = accepts_gzip(accept_encoding)
        reply: CachedResponse | None
        try:
            if _is_write(scope):
                reply = await self._finish(await self._ask(scope, receive), snapshot, compress)
            else:
                body = await query_body(Request(scope, receive), self._limits) if method == "POST" else b""
                key = _key(scope, body, compress, deciding)
                reply = self._cache.get(snapshot, key)
                if reply is None:
                    reply = await self._finish(await self._answer(scope, receive, body), snapshot, compress)
                    if reply.etag:
                        self._cache.put(snapshot, key, reply)
        except ClientDisconnect:
            return
        except (LimitError, HTTPException) as error:
            reply = await self._finish(_reply_of(problem_response(error), scope), snapshot, compress)
        scope["route"] = reply.route
        if known_tags and method != "POST" and reply.etag and _is_known(reply.etag, known_tags):
            reply = CachedResponse(304, [h for h in reply.headers if h[0] in _VALIDATING_HEADERS], b"", None, None)
        await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
        await send({"type": "http.response.body", "body": b"" if method == "HEAD" else reply.body})

    async def _answer(self, scope: Scope, receive: Receive, body: bytes) -> CachedResponse:
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await asyncio.Future[Message]()

        with UntilClientLeaves(receive):
            return await self._ask({**scope, "method": "GET"} if scope["method"] == "HEAD" else scope, replay)

    async def _ask(self, scope: Scope, receive: Receive) -> CachedResponse:
        """The route's whole reply. Nothing is sent before it is complete, so a failure never looks like a result."""
        sent: list[Message] = []

        async def collect(message: Message) -> None:
            sent.append(message)

        try:
            await self._app(scope, receive, collect)
        except ClientDisconnect:
            raise
        except Exception as error:
            return _reply_of(problem_response(error), scope)
        content = b"".join([message.get("body", b"") for message in sent[1:]])
        return CachedResponse(sent[0]["status"], sent[0].get("headers", []), content, None, scope.get("route"))

    async def _finish(self, reply: CachedResponse, snapshot: str, compress: bool) -> CachedResponse:
        if len(reply.body) > _WORTH_A_THREAD:
            return await asyncio.to_thread(self._finished, reply, snapshot, compress)
        return self._finished(reply, snapshot, compress)

    def _finished(self, reply: CachedResponse, snapshot: str, compress: bool) -> CachedResponse:
        """The reply as it is sent. It has an ETag if it may be kept."""
        given = dict(reply.headers)
        headers: list[Header] = [h for h in reply.headers if h[0] not in (b"content-length", b"etag")]
        headers.append((b"vary", b"Accept, Accept-Encoding"))
        if b"computekg-snapshot" not in given:
            headers.append((b"computekg-snapshot", snapshot.encode()))
        body, etag = reply.body, None
        if reply.status == 200 and given.get(b"cache-control") != b"no-store":
            # Weak, since the plain and the compressed body share it. A graph's is its snapshot, for If-Match.
            etag = b'W/"%s"' % hashlib.sha1(body, usedforsecurity=False).hexdigest()[:24].encode()
            etag = given[b"etag"] if given.get(b"etag") == b'"%s"' % snapshot.encode() else etag
            headers.append((b"etag", etag))
        if b"cache-control" not in given:
            headers.append((b"cache-control", self._cache_control if etag else b"no-store"))
        if compress and reply.status == 200 and len(body) >= _WORTH_COMPRESSING and b"content-encoding" not in given:
            body = zlib.compress(body, 1, wbits=31)
            headers.append((b"content-encoding", b"gzip"))
        if reply.status not in (204, 304):
            headers.append((b"content-length", b"%d" % len(body)))
        return CachedResponse(reply.status, headers, body, etag, reply.route)


def _is_write(scope: Scope) -> bool:
    """A write's route reads the body, once it has checked the token. An update in a form looks like a query."""
    if scope["method"] != "POST":
        return scope["method"] not in ("GET", "HEAD")
    is_update = Headers(scope=scope).get("content-type", "").lower().startswith(SPARQL_UPDATE)
    return is_update or not scope["path"].endswith(("/sparql", "/query"))


def _key(scope: Scope, body: bytes, compress: bool, deciding: list[bytes]) -> RequestKey:
    method = "GET" if scope["method"] == "HEAD" else scope["method"]
    at = tag.name if (tag := scope.get(TAG_KEY)) else ""
    target = f"{method} {compress} {at} {scope['scheme']} {scope['path']}".encode(errors="backslashreplace")
    return (target, scope["query_string"], body, *deciding)


def _reply_of(response: Response, scope: Scope) -> CachedResponse:
    return CachedResponse(response.status_code, response.raw_headers, bytes(response.body), None, scope.get("route"))


def _is_known(etag: bytes, known_tags: bytes) -> bool:
    known = {tag.strip().removeprefix(b"W/") for tag in known_tags.split(b",")}
    return b"*" in known or etag.removeprefix(b"W/") in known
