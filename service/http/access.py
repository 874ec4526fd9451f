"""The front door: the path prefix, CORS and the token."""

import base64
import binascii
import hmac

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from computekg.service.http.problems import problem_response
from computekg.service.settings import Settings

# Any origin may read, but never with the browser's own credentials: a page must be given the token to use it.
_ON_EVERY_REPLY = (
    (b"access-control-allow-origin", b"*"),
    (b"access-control-expose-headers", b"ETag, Retry-After, Content-Disposition, X-Total-Count, Computekg-Snapshot, *"),
    (b"x-content-type-options", b"nosniff"),
)
_METHODS = "GET, HEAD, POST, OPTIONS"
_USUAL_HEADERS = b"Accept, Authorization, Content-Type, If-None-Match"


class Access:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._prefix = settings.path_prefix
        self._token = settings.token.encode() if settings.token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cors(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_ON_EVERY_REPLY]
            await send(message)

        scope["root_path"] = self._prefix
        if self._prefix:
            scope["path"] = self._prefixed(scope["path"])
        if scope["method"] == "OPTIONS":
            await _preflight(scope)(scope, receive, send_with_cors)
        elif self._token and scope["path"] != f"{self._prefix}/healthz" and not _holds(scope, self._token):
            await _challenge()(scope, receive, send_with_cors)
        else:
            await self._app(scope, receive, send_with_cors)

    def _prefixed(self, path: str) -> str:
        """Some proxies take the prefix off and some pass it on."""
        if path == self._prefix:
            return f"{path}/"
        return path if path.startswith(f"{self._prefix}/") else self._prefix + path


def _preflight(scope: Scope) -> Response:
    asked = [value for name, value in scope["headers"] if name == b"access-control-request-headers" and value]
    headers = {
        "Allow": _METHODS,
        "Access-Control-Allow-Methods": _METHODS,
        "Access-Control-Allow-Headers": b", ".join([_USUAL_HEADERS, *asked]).decode("latin-1"),
        "Access-Control-Max-Age": "86400",
    }
    return Response(status_code=204, headers=headers)


def _holds(scope: Scope, token: bytes) -> bool:
    """Whether the request has the token, as a bearer token or as the password of any user name."""
    authorization: bytes = next((value for name, value in scope["headers"] if name == b"authorization"), b"")
    scheme, _, credentials = authorization.partition(b" ")
    if scheme.lower() == b"basic":
        try:
            credentials = base64.b64decode(credentials).partition(b":")[2]
        except binascii.Error:
            return False
    elif scheme.lower() != b"bearer":
        return False
    return hmac.compare_digest(credentials.strip(), token)


def _challenge() -> Response:
    detail = "This graph is private. Send its token as `Authorization: Bearer TOKEN`, or as a Basic password."
    response = problem_response(HTTPException(401, detail))
    response.headers.append("WWW-Authenticate", 'Bearer realm="computekg"')
    response.headers.append("WWW-Authenticate", 'Basic realm="computekg"')
    return response
