"""One service over the catalogue and an invented estate, behind a path prefix, and one browser."""

import shutil

import httpx
import pytest

from docs.screenshot import chromium, confined
from tests import needs
from tests.service.explorer.pages import ADDITIONS, ESTATE, Reader
from tests.serving import serving


@pytest.fixture(scope="session")
def site(shared_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("estate")
    (folder / "estate.csv").write_text(ESTATE, encoding="utf-8")
    (folder / "additions.ttl").write_text(ADDITIONS, encoding="utf-8")
    with serving(shared_store("explorer-store", folder, empty=False), "--path-prefix", "/kg") as url:
        yield url


@pytest.fixture(scope="session")
def client(site):
    with httpx.Client(base_url=site, timeout=60, follow_redirects=True) as client:
        yield client


@pytest.fixture(scope="session")
def read(client):
    return Reader(client)


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright is open, its event loop keeps other tests from starting their own."""
    needs.require(shutil.which("chromium"), "chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def tabs(browser, site):
    """Gives one tab for each set of options, since a new one costs more than most tests do. The pages keep no state."""
    faults, opened = [], {}

    def note_console(message):
        if message.type == "error" and "status of 400" not in message.text:
            faults.append(message.text)

    def tab(**options):
        if (key := repr({"java_script_enabled": True} | options)) not in opened:
            page = opened[key] = confined(browser, site, **options).new_page()
            page.on("pageerror", faults.append)
            page.on("console", note_console)
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.on("request", lambda request: request.url.startswith((site, "data:")) or faults.append(request.url))
        return opened[key]

    return tab, faults


@pytest.fixture
def open_page(tabs, site):
    """Opens pages. Afterwards none may have had a script error, a dialog, a refused load or a request elsewhere."""
    tab, faults = tabs
    faults.clear()

    def opened(path, **options):
        page = tab(**options)
        page.goto(site + path)
        return page

    yield opened
    assert faults == []
