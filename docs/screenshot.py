"""Makes the README's picture of a what-if on the example estate: `python -m docs.screenshot [FILE]`."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, BrowserContext, sync_playwright

import computekg
from benchmarks.serving import running_service

_SHOWN = "/impact?id=UPS+East"
_ESTATE = Path(__file__).parents[1] / "examples/estate"
_QUIET = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one on PATH, which calls nobody of its own accord."""
    path = shutil.which("chromium")
    if path is None:
        raise SystemExit("There is no chromium on PATH.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=_QUIET) as browser:
        yield browser


def confined(browser: Browser, url: str, **options: Any) -> BrowserContext:
    """A window in which every request is aborted unless it is for an address under `url`."""
    context = browser.new_context(**options)
    context.route(re.compile(f"^(?!{re.escape(url)}/)"), lambda route: route.abort())
    return context


def take_screenshot(browser: Browser, url: str, output: Path) -> None:
    """Of a service that holds the example estate."""
    with confined(browser, url, viewport={"width": 1280, "height": 1030}) as window:
        page = window.new_page()
        response = page.goto(url + _SHOWN)
        if response is None or not response.ok:
            raise SystemExit(f"There is no page at {_SHOWN}.")
        page.screenshot(path=output)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with computekg.open(store := Path(folder) / "store") as graph:
            graph.init()
            graph.ingest(_ESTATE, source="estate")
        with running_service(store) as service, chromium() as opened:
            picture = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("explorer.png")
            take_screenshot(opened, service.url, picture)
