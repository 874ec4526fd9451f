"""What our HTTP clients share."""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from socksio import SOCKSError

from computekg.errors import ParameterError


class WebClient(httpx.Client):
    """It uses the environment's proxies, and their faults are reported like any other."""

    def __init__(self, **options: Any) -> None:
        try:
            super().__init__(**options)
        except (ValueError, httpx.InvalidURL):
            # The address is left out, since it may hold a password.
            cause = "a proxy's address must start with http://, https://, socks5:// or socks5h://"
            raise ParameterError("ALL_PROXY, HTTP_PROXY or HTTPS_PROXY", cause) from None

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        try:
            return super().send(request, **options)
        except SOCKSError as error:
            raise httpx.ProxyError(f"the SOCKS proxy failed ({error})") from None


def retry_after(response: httpx.Response) -> float | None:
    """The seconds that the server asks us to wait, which it gives as a number or as a date."""
    given: str = response.headers.get("Retry-After", "").strip()
    if given.isascii() and given.isdecimal():
        return float(given)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(given)
        return max((moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0)
    return None
