"""Fetching from a stand-in for NetBox on this machine, which serves a real one's replies in pages."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

import computekg
from computekg.errors import InputError, LimitError
from computekg.ingest.inventories.netbox.download import TOKEN_VARIABLE, download_netbox
from computekg.limits import Limits
from computekg.rdf.terms import CKG
from tests.ingest.inventories.estates import REST, Estate, read

PAGE = 7


@pytest.fixture
def netbox(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            table, offset = url.path.split("/")[-2], int(parse_qs(url.query).get("offset", ["0"])[0])
            results = server.lists.get(table, [])
            # Behind a proxy that hides its scheme and port, NetBox names the wrong server.
            following = f"http://127.0.0.1:1{url.path}?offset={offset + PAGE}" if offset + PAGE < len(results) else None
            page = {"count": len(results) + server.unserved, "next": following, "results": results[offset:][:PAGE]}
            fault = server.faults[table].pop() if server.faults.get(table) else 200
            is_allowed = self.headers["Authorization"] in ("Token 0123abcd", "Bearer nbt_key.secret")
            body = fault if isinstance(fault, bytes) else json.dumps(page).encode()
            self.send_response(403 if not is_allowed else fault if isinstance(fault, int) else 200)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv(TOKEN_VARIABLE, "nbt_key.secret")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.faults, server.unserved = f"http://127.0.0.1:{server.server_port}/", {}, 0
        replies = {
            path.name.partition(".")[0]: json.loads(gzip.decompress(path.read_bytes())) for path in REST.iterdir()
        }
        server.lists = {table: reply["results"] for table, reply in replies.items()}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def download(netbox, folder, progress=lambda *_: None, **limits):
    return download_netbox(folder, netbox.url, progress, Limits(**limits), pause=0)[0]


@pytest.mark.parametrize("token", ["0123abcd\n", "nbt_key.secret"])
def test_all_pages_arrive_with_progress_despite_passing_faults(netbox, tmp_path, monkeypatch, token):
    monkeypatch.setenv(TOKEN_VARIABLE, token)
    netbox.faults["devices"] = [503, 200, 429]
    steps = []
    fetched = Estate(read(*download(netbox, tmp_path, lambda *step: steps.append(step))))
    assert fetched.links(CKG.poweredBy) == Estate(read(REST)).links(CKG.poweredBy)
    assert [done for what, done, total in steps if (what, total) == ("Fetching NetBox's devices", 17)] == [7, 14, 17]


@pytest.mark.parametrize(
    ("fault", "cause"), [(500, "answered 500"), (403, TOKEN_VARIABLE), (404, "--base-url"), (b"<html>", "login page")]
)
def test_a_lasting_fault_is_named_without_the_token(netbox, tmp_path, fault, cause):
    netbox.faults["racks"] = [fault] * 3
    with pytest.raises(InputError, match=f"dcim/racks/: .*{cause}") as error:
        download(netbox, tmp_path)
    assert "secret" not in str(error.value)


def test_a_list_that_is_incomplete_or_too_large_is_refused(netbox, tmp_path):
    with pytest.raises(LimitError, match="devices"):
        download(netbox, tmp_path, input_size_mb=0.02)
    netbox.unserved = 1
    with pytest.raises(InputError, match="2 of 3"):
        download(netbox, tmp_path)


def test_a_second_fetch_replaces_the_first_even_with_an_empty_list(netbox, tmp_path):
    feeds = "SELECT (COUNT(*) AS ?n) { ?pdu a ckg:PDU ; ckg:poweredBy ?feed }"
    with computekg.open(tmp_path / "store") as graph:
        graph.init(empty=True)
        tables = graph.fetch("netbox", base_url=netbox.url).tables
        assert {(table.source, table.edition_basis) for table in tables} == {("netbox", "day of the fetch")}
        assert [row["n"] for row in graph.query(feeds).rows] == [5]
        assert graph.fetch("netbox", base_url=netbox.url).commit is None
        netbox.lists |= {"cables": [], "power-ports": []}
        graph.fetch("netbox", base_url=netbox.url)
        assert [row["n"] for row in graph.query(feeds).rows] == [0]
