"""Holds each "why?" link against the path beside it. Run as a module with a server's address, it crawls them all."""

import re
import sys
from html import unescape
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlencode, urlsplit

import httpx

from tests.service.explorer.pages import reported, with_progress

# An HTML parser would take longer over these pages than the service takes to make them.
_PATH = re.compile(r'<span class="path">((?:\s*<span class="step.*)+)\s*<a class="why" href="([^"]*)"')
_HREF = re.compile(r'href="([^"]*)"')
SETTINGS = (
    {"kind": "site"},
    {"kind": "cluster"},
    {"kind": "hpc_system"},
    {"kind": "site", "evidence": "sourced"},
    {"kind": "cluster", "evidence": "sourced"},
    {"kind": "site", "as_of": "2025-06"},
    {"kind": "site", "as_of": "2028", "since": "2026-08-07"},
    {"kind": "site", "also": "Samsung"},
    {"kind": "site", "also": ["Micron", "SK Hynix"]},
)


class Shown(NamedTuple):
    query: str
    stops: tuple[str, ...]
    model_labelled: bool


def paths_on(client, address):
    response = client.get(address, headers={"accept": "text/html"})
    response.raise_for_status()
    paths = _PATH.findall(response.text)
    assert len(paths) == response.text.count(">why?<"), address
    for steps, href in paths:
        query = urlsplit(unescape(href)).query
        stops = (unquote(urlsplit(unescape(stop)).path.rpartition("/")[2]) for stop in _HREF.findall(steps))
        yield Shown(query, (parse_qs(query)["subject"][0], *stops), 'class="step labelled"' in steps)


def fault(client, shown):
    """None if `why` holds, by the links of the path and no others."""
    reply = client.get(f"/api/v1/why?{shown.query}").json()
    links = {frozenset((fact["subject"], fact["object"])) for fact in reply.get("facts", ())}
    if not reply.get("holds") or links != set(map(frozenset, pairwise(shown.stops))):
        return shown, reply.get("summary"), links
    return (
        (shown, "marked differently")
        if any(f["model_labelled"] for f in reply["facts"]) != shown.model_labelled
        else None
    )


def pages_with_paths(client):
    """The what-ifs, the entities' pages and their dependencies, as three lists of addresses."""

    def ids(route, **given):
        return [
            item["id"] for item in client.get(f"/api/v1/{route}", params={"limit": 10_000, **given}).json()["items"]
        ]

    chips = ids("accelerators")
    targets = [*ids("chokepoints"), "Taiwan", "China", "Netherlands", "South Korea", "United States", "Japan"]
    facilities = [
        one for kind in ("site", "cluster", "hpc_system") for one in ids("facilities", kind=kind, current="any")
    ]
    subjects = [*facilities, *chips, *ids("buildouts")]
    asked = [{"id": one, **setting} for one in targets for setting in SETTINGS]
    asked += [{"id": one, **setting} for one in chips for setting in SETTINGS[:3]]
    return (
        [f"/impact?{urlencode(one | {'limit': 1000}, doseq=True)}" for one in asked],
        [f"/id/{one}" for one in subjects],
        [
            f"/dependencies?id={one}&evidence={evidence}&limit=1000"
            for one in subjects
            for evidence in ("any", "sourced")
        ],
    )


if __name__ == "__main__":
    with httpx.Client(base_url=sys.argv[1], timeout=60) as opened:
        addresses = [address for listed in pages_with_paths(opened) for address in listed]
        every = {shown for address in with_progress(addresses, "pages") for shown in paths_on(opened, address)}
        wrong = reported(fault(opened, shown) for shown in with_progress(sorted(every), "links"))
    print(f"{wrong:,} of {len(every):,} links on {len(addresses):,} pages differ.")
    sys.exit(bool(wrong))
