"""The SPARQL 1.1 Protocol: queries and updates."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from urllib.parse import parse_qs, quote

from fastapi import APIRouter, HTTPException, Request, Response

from computekg.errors import QueryError, UpdateRefusedError
from computekg.service.http.bodies import query_body
from computekg.service.http.negotiation import (
    FORM,
    GRAPH_TYPES,
    RESULT_TYPES,
    SPARQL_UPDATE,
    accept_header,
    best_type,
    named_type,
)
from computekg.service.http.responses import NO_STORE
from computekg.service.http.state import base_url, session_of
from computekg.service.sparql.descriptions import service_description
from computekg.service.writes.writing import WriteParameters, writing
from computekg.sparql.query import NOT_A_QUERY, Query

Parameters = dict[str, list[str]]

_DIRECT = "application/sparql-query"
_FORMAT_PARAMETERS = ("format", "output", "results")
# A form's blank field, and rdflib's name for the endpoint's own default graph.
_NO_GRAPH = ("", "urn:x-rdflib:default")
_MOST_PARAMETERS = 1000
_LONGEST_HINT = 1500
"""Proxies refuse a reply whose headers pass 4 KB."""
_ALL_TYPES = (*RESULT_TYPES, *GRAPH_TYPES)

_TEXT = {"type": "string", "examples": ["SELECT ?name { ?c a ckg:Cluster ; rdfs:label ?name } LIMIT 10"]}
_IRIS = {"type": "array", "items": {"type": "string", "format": "iri"}}
_OPTIONS = [
    {"name": "default-graph-uri", "in": "query", "schema": _IRIS, "description": "Replaces FROM."},
    {"name": "named-graph-uri", "in": "query", "schema": _IRIS, "description": "Replaces FROM NAMED."},
    {"name": "format", "in": "query", "schema": {"type": "string"}, "description": "Such as `csv`; replaces Accept."},
]
_UPDATE_OPTIONS = [
    {"name": "using-graph-uri", "in": "query", "schema": _IRIS, "description": "An update's USING."},
    {"name": "using-named-graph-uri", "in": "query", "schema": _IRIS, "description": "An update's USING NAMED."},
    {"name": "dry_run", "in": "query", "schema": {"type": "boolean"}, "description": "An update commits nothing."},
]
_BODIES = {
    FORM: {"schema": {"type": "object", "properties": {"query": _TEXT}, "required": ["query"]}},
    _DIRECT: {"schema": {"type": "string"}},
    SPARQL_UPDATE: {"schema": {"type": "string"}},
}
_RESULTS: dict[int | str, dict[str, Any]] = {200: {"content": {media_type: {} for media_type in _ALL_TYPES}}}

router = APIRouter(tags=["sparql"], default_response_class=Response, responses=_RESULTS)


@router.get(
    "/sparql",
    summary="Run a SPARQL query; without one, describe the service",
    openapi_extra={"parameters": [{"name": "query", "in": "query", "schema": _TEXT}, *_OPTIONS]},
)
async def get_sparql(request: Request) -> Response:
    parameters = _parameters(request.scope["query_string"])
    if parameters.keys() <= {*_FORMAT_PARAMETERS}:
        return await service_description(request)
    return await _respond(request, parameters)


@router.post(
    "/sparql",
    summary="Run a SPARQL query, or with the write token an update",
    openapi_extra={"parameters": [*_OPTIONS, *_UPDATE_OPTIONS], "requestBody": {"required": True, "content": _BODIES}},
)
async def post_sparql(request: Request) -> Response:
    parameters = _parameters(request.scope["query_string"])
    content_type = request.headers.get("content-type", "")
    if content_type.lower().startswith(SPARQL_UPDATE):
        return await _update(request, parameters, content_type)
    for name, values in _posted(content_type, await request.body()).items():
        parameters.setdefault(name, []).extend(values)
    return await (_update if "update" in parameters else _respond)(request, parameters)


async def _update(request: Request, parameters: Parameters, unread_body_type: str | None = None) -> Response:
    """Clients add parameters of their own, so only what looks like a misspelt `dry_run` is refused."""
    given = {name: values[-1] for name, values in parameters.items() if name.lower().startswith("dry")}
    async with writing(request, WriteParameters.parse(given)) as write:
        texts = parameters.get("update", [])
        if unread_body_type:
            texts += _posted(unread_body_type, await query_body(request, write.job.limits)).get("update", [])
        if len(texts) != 1 or "query" in parameters:
            raise QueryError("A request must hold exactly one update, and no query beside it.")
        update = Query(
            texts[0].removeprefix("\ufeff"),
            base_iri=f"{base_url(request)}/sparql",
            default_graphs=_graphs(parameters, "using-graph-uri"),
            named_graphs=_graphs(parameters, "using-named-graph-uri"),
        )
        return await write.commit(partial(write.job.update, update))


def _graphs(parameters: Parameters, name: str) -> tuple[str, ...]:
    return tuple(graph for graph in parameters.get(name, ()) if graph not in _NO_GRAPH)


async def _respond(request: Request, parameters: Parameters) -> Response:
    query = Query(
        _query_text(parameters),
        _format(request, parameters, RESULT_TYPES),
        _format(request, parameters, GRAPH_TYPES),
        f"{base_url(request)}/sparql",
        _graphs(parameters, "default-graph-uri"),
        _graphs(parameters, "named-graph-uri"),
    )
    result = await session_of(request).run_async(query)
    headers = {} if result.repeatable else dict(NO_STORE)
    if result.hints:
        headers["Computekg-Hint"] = quote(" ".join(result.hints), safe=" :?/#,'()")[:_LONGEST_HINT]
    return Response(result.body, 200, headers, result.media_type)


def _query_text(parameters: Parameters) -> str:
    if "update" in parameters:
        raise UpdateRefusedError(NOT_A_QUERY)
    texts = parameters.get("query", [])
    if len(texts) != 1:
        raise QueryError(f"A request must hold exactly one query, and this one holds {len(texts) or 'none'}.")
    return texts[0].removeprefix("\ufeff")


def _format(request: Request, parameters: Parameters, offered: Sequence[str]) -> str | None:
    """A format parameter wins if it suits this kind of result. Clients send such parameters blindly, so else Accept."""
    for name in _FORMAT_PARAMETERS:
        for value in parameters.get(name, ()):
            if chosen := named_type(value, offered):
                return chosen
    return best_type(accept_header(request), offered)


def _posted(content_type: str, body: bytes) -> Parameters:
    media_type, *options = (part.strip() for part in content_type.lower().split(";"))
    charset = next((option[8:].strip('"') for option in options if option.startswith("charset=")), "utf-8")
    if media_type == FORM or not (body or media_type):
        return _parameters(body, charset)
    if media_type == _DIRECT:
        return {"query": [_decoded(body, charset)]}
    if media_type == SPARQL_UPDATE:
        return {"update": [_decoded(body, charset)]}
    raise HTTPException(415, f"A query is posted as {_DIRECT} or {FORM}, not as '{media_type}'.")


def _parameters(encoded: bytes, charset: str = "utf-8") -> Parameters:
    """Latin-1 carries the bytes through unchanged, so that escaped and raw ones are decoded together, and strictly."""
    try:
        raw = parse_qs(
            encoded.decode("latin-1"), keep_blank_values=True, encoding="latin-1", max_num_fields=_MOST_PARAMETERS
        )
    except ValueError:
        raise QueryError(f"The request has more than {_MOST_PARAMETERS} parameters.") from None
    return {name: [_decoded(value.encode("latin-1"), charset) for value in values] for name, values in raw.items()}


def _decoded(text: bytes, charset: str) -> str:
    # Python also has codecs that are no character sets, and some of those are slow enough to stall the service.
    if charset not in ("utf-8", "utf8", "us-ascii", "iso-8859-1", "windows-1252"):
        raise HTTPException(415, f"Send the query in UTF-8, not '{charset}'.")
    try:
        return text.decode(charset)
    except UnicodeDecodeError as error:
        raise QueryError(f"The request is not valid {charset.upper()} at byte {error.start + 1} of a value.") from None
