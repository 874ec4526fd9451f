"""Servers that the service's tests share."""

import httpx
import pytest

from tests.serving import serving


@pytest.fixture(scope="session")
def small_url(small_store):
    with serving(small_store) as url:
        yield url


@pytest.fixture(scope="session")
def small(small_url):
    """A client of the small graph's service that sends no Accept header of its own."""
    with httpx.Client(base_url=small_url, timeout=60) as client:
        del client.headers["accept"]
        yield client
