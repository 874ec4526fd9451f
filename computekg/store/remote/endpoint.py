"""HTTP to another SPARQL server: its address, credentials, deadlines, and failures in words."""

import math
import os
import re
import time
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field

import httpx

from computekg.errors import BackendError, BackendTimeoutError, ParameterError
from computekg.sparql.query import RESULTS_JSON
from computekg.web import WebClient, retry_after

_CONNECT_SECONDS = 5.0
_FIRST_PAUSE = 0.1
# As Fuseki, Neptune and GraphDB word it.
_OUT_OF_TIME = re.compile("timed out|TimeLimitExceeded|took too long")
_WRITE_ADDRESS = re.compile(
    r"/(store|update|data|statements|rdf-graphs/service|gsp|sparql-auth|sparql-graph-crud(-auth)?)$"
)


@dataclass(frozen=True)
class Credentials:
    """A bearer token, or a user and password for whichever of basic and digest the server asks for."""

    user: str | None = None
    password: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)

    @classmethod
    def from_environment(
        cls, user: str | None = None, password: str | None = None, token: str | None = None
    ) -> "Credentials":
        """What is given, and for the rest COMPUTEKG_ENDPOINT_USER, _PASSWORD and _TOKEN."""
        return cls(
            user or os.environ.get("COMPUTEKG_ENDPOINT_USER"),
            password or os.environ.get("COMPUTEKG_ENDPOINT_PASSWORD"),
            token or os.environ.get("COMPUTEKG_ENDPOINT_TOKEN"),
        )


class RefusedError(BackendError):
    """The server answered, but with an error status."""

    def __init__(self, message: str, status: int, reason: str, pause: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        self.pause = pause
        """The seconds after which a busy server may take the request."""


class TooLargeError(BackendError):
    """A reply went past the budget's size."""


class Budget:
    """The time for one piece of work, however many requests it takes, and the size of any one reply."""

    def __init__(self, seconds: float, size: float = math.inf) -> None:
        self.seconds = seconds
        self.size = size
        self._deadline = time.monotonic() + seconds

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()


@dataclass(frozen=True)
class HttpResponse:
    headers: httpx.Headers
    body: bytes

    @property
    def media_type(self) -> str:
        return str(self.headers.get("content-type", "")).partition(";")[0].strip().lower()


class Endpoint:
    """Safe to share between threads. `name` is the address without anything that may be secret."""

    def __init__(
        self, url: str, credentials: Credentials | None = None, on_wait: Callable[[float], None] | None = None
    ) -> None:
        """With `on_wait`, which is told the seconds, a busy server is waited for within each request's budget."""
        self._on_wait = on_wait
        address = web_address(url)
        credentials = credentials or Credentials.from_environment()
        if address.username:
            credentials = Credentials(address.username, address.password or credentials.password)
        if credentials.token and not re.fullmatch(r"[!-~]+", credentials.token):
            raise ParameterError("token", "may hold only printable ASCII, without spaces")
        self.given = address.copy_with(userinfo=b"")
        self.name = str(self.given.copy_with(query=None, fragment=None))
        self.is_virtuoso = False
        self._credentials = credentials
        self._query_url: httpx.URL | None = None
        self._client = WebClient(
            auth=_Challenged(credentials.user, credentials.password or "") if credentials.user else None,
            headers={"Authorization": f"Bearer {credentials.token}"} if credentials.token else None,
        )

    def close(self) -> None:
        self._client.close()

    def query_url(self, budget: Budget) -> httpx.URL:
        """The given address if it answers queries, or else the usual one next to it."""
        if self._query_url is None:
            self._query_url = self._find_query_url(budget)
        return self._query_url

    def _find_query_url(self, budget: Budget) -> httpx.URL:
        root = _WRITE_ADDRESS.sub("", self.given.path.rstrip("/"))
        paths = [self.given.path if root == self.given.path.rstrip("/") else root or "/"]
        refusals = []
        for path in [*paths, f"{root}/query", f"{root}/sparql"]:
            url = self.given.copy_with(path=path)
            try:
                reply = self.send("POST", url, budget, {"Accept": RESULTS_JSON}, form={"query": "ASK {}"})
            except RefusedError as refusal:
                refusals.append(refusal)
                continue
            if b'"boolean"' in reply.body and "json" in reply.media_type:
                self.is_virtuoso = reply.headers.get("server", "").startswith("Virtuoso")
                return url
        for refused in refusals:
            if refused.status in (401, 403) or refused.status >= 500 or refused.status < 400:
                raise refused
        raise BackendError(f"{self.name} does not answer SPARQL queries, nor does /query or /sparql under it.")

    def query(self, text: str, accept: str, budget: Budget) -> HttpResponse:
        url = self.query_url(budget)
        form = {"query": text}
        if self.is_virtuoso:  # Or it would work on after we have hung up.
            form["timeout"] = str(math.ceil(max(budget.seconds_left(), 0) + 1) * 1000)
        reply = self.post(url, form, accept, budget)
        if reply.headers.get("x-sql-state") == "S1TAT":
            raise BackendTimeoutError(
                f"The SPARQL store at {self.name} ran out of time and gave only part of a result."
            )
        return reply

    def post(self, url: httpx.URL, form: dict[str, str], accept: str, budget: Budget) -> HttpResponse:
        return self.send("POST", url, budget, {"Accept": accept}, form=form)

    def send(
        self,
        method: str,
        url: httpx.URL,
        budget: Budget,
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
        form: Mapping[str, str] | None = None,
    ) -> HttpResponse:
        least = _FIRST_PAUSE
        while True:
            try:
                return self._send_once(method, url, budget, headers, content, form)
            except RefusedError as refusal:
                if refusal.pause is None or self._on_wait is None:
                    raise
                if (pause := max(refusal.pause, least)) >= budget.seconds_left():
                    raise BackendError(
                        f"{refusal}. Waiting {pause:.0f} s more would pass the {budget.seconds:g} s for a request."
                    ) from None
            self._on_wait(pause)
            time.sleep(pause)
            least *= 2

    def _send_once(
        self,
        method: str,
        url: httpx.URL,
        budget: Budget,
        headers: Mapping[str, str] | None,
        content: bytes | None,
        form: Mapping[str, str] | None,
    ) -> HttpResponse:
        late = BackendTimeoutError(f"The SPARQL store at {self.name} did not answer within {budget.seconds:g} s.")
        if (left := budget.seconds_left()) <= 0:
            raise late
        timeout = httpx.Timeout(left, connect=min(left, _CONNECT_SECONDS))
        body = bytearray()
        try:
            with self._client.stream(
                method, url, headers=headers, content=content, data=form, timeout=timeout
            ) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if budget.seconds_left() <= 0:
                        raise late
                    if len(body) > budget.size:
                        raise TooLargeError(f"The SPARQL store at {self.name} sent more than {budget.size:g} bytes.")
        except httpx.ConnectTimeout:
            raise BackendTimeoutError(f"The SPARQL store at {self.name} does not take connections.") from None
        except httpx.TimeoutException:
            raise late from None
        except httpx.HTTPError as error:
            raise BackendError(f"The SPARQL store at {self.name} is down or broke off: {error}") from None
        if not response.is_success:
            raise self._refusal(response, bytes(body))
        return HttpResponse(response.headers, bytes(body))

    def _refusal(self, response: httpx.Response, body: bytes) -> BackendError:
        status = response.status_code
        # Virtuoso appends the query, and a page of HTML tells nothing.
        reason = body.decode(errors="replace").partition("\n\nSPARQL query:")[0]
        for secret in filter(None, (self._credentials.password, self._credentials.token)):
            reason = reason.replace(secret, "***")
        if "html" in response.headers.get("content-type", "") or not reason.strip():
            reason = response.reason_phrase
        reason = " ".join(reason.split())[:400]
        if status == 401:
            given = self._credentials.user or self._credentials.token
            reason = "it refused the credentials" if given else "it wants credentials"
            reason += ". Set COMPUTEKG_ENDPOINT_USER and COMPUTEKG_ENDPOINT_PASSWORD, or COMPUTEKG_ENDPOINT_TOKEN."
        if response.has_redirect_location:
            reason = f"it has moved to {response.headers['location'].partition('?')[0]}"
        message = f"The SPARQL store at {self.name} answered {status}: {reason}"
        if status in (408, 504) or (status >= 500 and _OUT_OF_TIME.search(reason)):
            return BackendTimeoutError(message)
        pause = retry_after(response) if status in (429, 503) else None
        return RefusedError(message, status, reason, 0 if pause is None and status == 429 else pause)


def web_address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
        address.host.encode("idna")
    except (httpx.InvalidURL, ValueError):
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host or (address.port or 0) > 65535:
        raise ParameterError("URL", "must be a web address, such as http://localhost:7878/query")
    return address


class _Challenged(httpx.Auth):
    """Sends no password until the server has said how, so one that wants digest never gets it in the clear."""

    def __init__(self, user: str, password: str) -> None:
        self._user, self._password = user, password
        self._scheme: httpx.Auth = httpx.Auth()

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        response = yield next(self._scheme.auth_flow(request))
        if response.status_code != 401:
            return
        challenges = response.headers.get_list("www-authenticate")
        if any(challenge.lower().startswith("digest ") for challenge in challenges):
            digest = httpx.DigestAuth(self._user, self._password)
            flow = digest.auth_flow(request)
            next(flow)
            answered = flow.send(response)
            self._scheme = digest
            yield answered
        else:
            self._scheme = httpx.BasicAuth(self._user, self._password)
            yield next(self._scheme.auth_flow(request))
