"""The front door: the path prefix, the allowed hosts and origins, and the tokens."""

import base64
import binascii
import hmac
import ipaddress
from typing import NamedTuple

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from computekg.service.http.problems import problem_response
from computekg.service.settings import ANY, Settings

# No reply allows the browser's own credentials: a page of another origin must be given the token to use it.
_ON_EVERY_REPLY = (
    (b"access-control-expose-headers", b"ETag, Retry-After, Content-Disposition, X-Total-Count, Computekg-Snapshot, *"),
    (b"x-content-type-options", b"nosniff"),
)
_TO_ANY_ORIGIN = ((b"access-control-allow-origin", b"*"), *_ON_EVERY_REPLY)
_USUAL_HEADERS = b"Accept, Authorization, Content-Type, If-Match, If-None-Match"


class Credentials(NamedTuple):
    secret: bytes
    """A bearer token, or the password of any user name."""
    is_basic: bool = False

    @classmethod
    def of(cls, scope: Scope) -> "Credentials":
        authorization: bytes = next((value for name, value in scope["headers"] if name == b"authorization"), b"")
        scheme, _, given = authorization.partition(b" ")
        if scheme.lower() != b"basic":
            return cls(given.strip() if scheme.lower() == b"bearer" else b"")
        try:
            return cls(base64.b64decode(given).partition(b":")[2].strip(), True)
        except binascii.Error:
            return cls(b"")

    def holds(self, token: str | None) -> bool:
        return token is not None and hmac.compare_digest(self.secret, token.encode())


class Access:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._prefix = settings.path_prefix
        self._methods = "GET, HEAD, POST, OPTIONS" + (", PUT, DELETE" if settings.write_token else "")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        added = _TO_ANY_ORIGIN if ANY in self._settings.allowed_origins else self._cors_headers(scope)

        async def send_with_cors(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            await send(message)

        scope["root_path"] = self._prefix
        if self._prefix:
            scope["path"] = self._prefixed(scope["path"])
        if refusal := self._refusal(scope):
            await problem_response(refusal)(scope, receive, send_with_cors)
        elif scope["method"] == "OPTIONS":
            await self._preflight(scope)(scope, receive, send_with_cors)
        else:
            await self._app(scope, receive, send_with_cors)

    def _refusal(self, scope: Scope) -> HTTPException | None:
        settings = self._settings
        if scope["path"] == f"{self._prefix}/healthz":
            return None
        if ANY not in settings.allowed_hosts and not self._is_allowed_host(
            host := Headers(scope=scope).get("host", "")
        ):
            return HTTPException(403, f"This server does not answer as '{host:.200}'. Add it to --allowed-hosts.")
        if ANY not in settings.allowed_origins:
            origin = Headers(scope=scope).get("origin")
            if origin and origin.lower() not in settings.allowed_origins and not is_from_own_pages(scope):
                return HTTPException(403, f"Pages of {origin:.200} may not use this server. See --allowed-origins.")
        if settings.token and scope["method"] != "OPTIONS":
            credentials = Credentials.of(scope)
            if not (credentials.holds(settings.token) or credentials.holds(settings.write_token)):
                return challenge("This graph is private.")
        return None

    def _is_allowed_host(self, host: str) -> bool:
        """A page can point a name of its own at this server, but not an address or `localhost`."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0].lower().removesuffix(".")
        try:
            return name in ("localhost", *self._settings.allowed_hosts) or bool(ipaddress.ip_address(name))
        except ValueError:
            return False

    def _cors_headers(self, scope: Scope) -> tuple[tuple[bytes, bytes], ...]:
        origin = Headers(scope=scope).get("origin", "")
        allowed = (
            [(b"access-control-allow-origin", origin.encode())]
            if origin.lower() in self._settings.allowed_origins
            else []
        )
        return (*allowed, (b"vary", b"Origin"), *_ON_EVERY_REPLY)

    def _prefixed(self, path: str) -> str:
        """Some proxies take the prefix off and some pass it on."""
        if path == self._prefix:
            return f"{path}/"
        return path if path.startswith(f"{self._prefix}/") else self._prefix + path

    def _preflight(self, scope: Scope) -> Response:
        asked = [value for name, value in scope["headers"] if name == b"access-control-request-headers" and value]
        headers = {
            "Allow": self._methods,
            "Access-Control-Allow-Methods": self._methods,
            "Access-Control-Allow-Headers": b", ".join([_USUAL_HEADERS, *asked]).decode("latin-1"),
            "Access-Control-Max-Age": "86400",
        }
        return Response(status_code=204, headers=headers)


def is_from_own_pages(scope: Scope) -> bool:
    """False if a browser sent the request for a page of another origin. Other programs send neither header."""
    headers = Headers(scope=scope)
    if site := headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    return "origin" not in headers or headers["origin"].partition("://")[2].lower() == headers.get("host", "-").lower()


def challenge(cause: str) -> HTTPException:
    return HTTPException(401, f"{cause} Send its token as `Authorization: Bearer TOKEN`, or as a Basic password.")
