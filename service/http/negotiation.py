"""Content negotiation by RFC 9110, section 12."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.request import parse_http_list

from fastapi import HTTPException, Request
from mimeparse import MimeTypeParseException, parse_media_range

from computekg.sparql.query import (
    CSV,
    JSON_LD,
    N_QUADS,
    N_TRIPLES,
    RDF_XML,
    RESULTS_JSON,
    RESULTS_XML,
    TRIG,
    TSV,
    TURTLE,
)

HTML = "text/html"
FORM = "application/x-www-form-urlencoded"
SPARQL_UPDATE = "application/sparql-update"
RESULT_TYPES = (RESULTS_JSON, RESULTS_XML, CSV, TSV)
GRAPH_TYPES = (TURTLE, JSON_LD, RDF_XML, N_TRIPLES, N_QUADS, TRIG)

_LONGEST_KEPT = 1000
_OTHER_TYPES = {
    RESULTS_JSON: ("application/json",),
    RESULTS_XML: ("application/xml", "text/xml"),
    CSV: ("application/sparql-results+csv",),
    TSV: ("text/tsv", "application/sparql-results+tsv"),
    TURTLE: ("application/x-turtle", "application/turtle", "text/n3", "text/rdf+n3"),
    JSON_LD: ("application/json", "application/x-json+ld"),
    RDF_XML: ("application/xml", "text/xml"),
    N_TRIPLES: ("text/plain",),
    HTML: ("application/xhtml+xml",),
}
_SHORT_NAMES = {
    RESULTS_JSON: ("json", "srj"),
    RESULTS_XML: ("xml", "srx"),
    CSV: ("csv",),
    TSV: ("tsv",),
    TURTLE: ("turtle", "ttl", "n3"),
    JSON_LD: ("json-ld", "jsonld", "json"),
    RDF_XML: ("rdfxml", "rdf+xml", "rdf", "xml", "owl"),
    N_TRIPLES: ("ntriples", "n-triples", "nt"),
    N_QUADS: ("nquads", "n-quads", "nq"),
    TRIG: ("trig",),
    HTML: ("html",),
}


class _Preference(NamedTuple):
    weight: float
    specificity: int
    earliness: int


def negotiate(request: Request, offered: Sequence[str]) -> str:
    """The offered media type that the request names by `format=`, or else by `Accept`. Raises 406 if none fits."""
    named = request.query_params.get("format")
    chosen = named_type(named, offered) if named else best_type(accept_header(request), offered)
    if chosen is None:
        raise HTTPException(406, f"None of the formats asked for is available. Choose from: {', '.join(offered)}.")
    return chosen


def accept_header(request: Request) -> str:
    return ",".join(request.headers.getlist("accept"))


def best_type(accept: str, offered: Sequence[str]) -> str | None:
    """The offer with the greatest weight; among equals, the most exactly named, the first named, the first offered."""
    choose = _best_type if len(accept) <= _LONGEST_KEPT else _best_type.__wrapped__
    return choose(accept, tuple(offered))


@lru_cache(maxsize=128)
def _best_type(accept: str, offered: tuple[str, ...]) -> str | None:
    ranges: dict[str, tuple[float, int]] = {}
    for position, (name, weight) in enumerate(_weighted(accept)):
        ranges.setdefault(name, (weight, -position))
    preferences = {offer: _preference(offer, ranges or {"*/*": (1, 0)}) for offer in offered}
    acceptable = [offer for offer in offered if preferences[offer].weight > 0]
    return max(acceptable, key=preferences.__getitem__, default=None)


def named_type(name: str, offered: Sequence[str]) -> str | None:
    """The offer that a `format=` parameter means, by a short name or a media type."""
    # An unescaped plus sign in a URL arrives as a space.
    name = name.partition(";")[0].strip().lower().replace(" ", "+")
    for offer in offered:
        if name in (offer, *_SHORT_NAMES.get(offer, ()), *_OTHER_TYPES.get(offer, ())):
            return offer
    return None


@lru_cache(maxsize=32)
def accepts_gzip(accept_encoding: bytes) -> bool:
    weights = dict(_weighted(accept_encoding.decode("latin-1"), "coding/"))
    return weights.get("gzip", weights.get("x-gzip", weights.get("*", 0))) > 0


def _preference(offer: str, ranges: Mapping[str, tuple[float, int]]) -> _Preference:
    """The most specific range that covers an offer decides its weight."""
    tiers = (("*/*",), (offer.partition("/")[0] + "/*",), _OTHER_TYPES.get(offer, ()), (offer,))
    for specificity in reversed(range(len(tiers))):
        if found := [ranges[name] for name in tiers[specificity] if name in ranges]:
            weight, earliness = max(found)
            return _Preference(weight, specificity, earliness)
    return _Preference(0, 0, 0)


def _weighted(header: str, before: str = "") -> Iterator[tuple[str, float]]:
    for member in parse_http_list(header.lower()):
        with suppress(MimeTypeParseException):
            kind, subtype, parameters = parse_media_range(before + member)
            yield f"{kind}/{subtype}".removeprefix(before), float(parameters["q"])
