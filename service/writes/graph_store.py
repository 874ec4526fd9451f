"""The SPARQL 1.1 Graph Store Protocol, with graphs named by `?graph=` or `?default`."""

from functools import partial
from typing import Annotated, Any

import pyoxigraph as ox
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi import Query as InQuery
from pydantic import BaseModel, Field

from computekg.errors import NotFoundError, QueryError, UpdateRefusedError
from computekg.rdf.terms import PREFIXES, compact
from computekg.service.http.negotiation import GRAPH_TYPES, named_type, negotiate
from computekg.service.http.state import session_of
from computekg.service.writes.writing import WriteParameters, writing
from computekg.sparql.query import Query


class GraphName(BaseModel):
    graph: str | None = Field(None, description="The graph's IRI", examples=["source:lab"])
    default: str | None = Field(None, description="In place of `graph`, with no value: the default graph")


class GraphWrite(GraphName, WriteParameters):
    pass


Reading = Annotated[GraphName, InQuery()]
Writing = Annotated[GraphWrite, InQuery()]

_RDF: dict[str, Any] = {media_type: {"schema": {"type": "string"}} for media_type in GRAPH_TYPES}
_BODY = {"requestBody": {"content": _RDF}}
_CREATED: dict[int | str, dict[str, Any]] = {201: {"description": "The graph is new."}}

router = APIRouter(tags=["writes"])


@router.get("/store", summary="One graph", response_class=Response, responses={200: {"content": _RDF}})
async def get_graph(request: Request, given: Reading) -> Response:
    iri, session, media_type = _named(request, given.graph), session_of(request), negotiate(request, GRAPH_TYPES)
    dataset = (iri,) if iri else ()
    found = await session.run_async(Query("SELECT ?s { ?s ?p ?o } LIMIT 1", "text/csv", default_graphs=dataset))
    if iri and len(found.body.splitlines()) < 2:
        raise NotFoundError(f"There is no graph {compact(iri):.200}.")
    result = await session.run_async(Query("CONSTRUCT WHERE { ?s ?p ?o }", None, media_type, default_graphs=dataset))
    return Response(result.body, 200, {"ETag": f'"{session.snapshot.id}"'}, result.media_type)


@router.put("/store", summary="Replace a source of your own", openapi_extra=_BODY, responses=_CREATED)
async def put_graph(request: Request, given: Writing) -> Response:
    async with writing(request, given) as write:
        iri, file = _one_source(request, given.graph), await write.body_as_file(_file_name(request))
        return await write.commit(partial(write.job.replace_graph, iri, file), 201)


@router.post("/store", summary="Add to a source of your own", openapi_extra=_BODY, responses=_CREATED)
async def post_graph(request: Request, given: Writing) -> Response:
    async with writing(request, given) as write:
        iri, file = _named(request, given.graph), await write.body_as_file(_file_name(request))
        return await write.commit(partial(write.job.add_to_graph, iri, file), 201 if iri else 200)


@router.delete("/store", summary="Remove a source of your own")
async def delete_graph(request: Request, given: Writing) -> Response:
    async with writing(request, given) as write:
        return await write.commit(partial(write.job.drop_graph, _one_source(request, given.graph)))


def _named(request: Request, graph: str | None) -> str | None:
    """The graph's IRI, or None for the default graph."""
    if len(request.query_params.getlist("graph")) + ("default" in request.query_params) != 1:
        raise QueryError("Name one graph, by ?graph=IRI or by ?default.")
    if graph is None:
        return None
    prefix, _, local = graph.partition(":")
    try:
        return ox.NamedNode(PREFIXES[prefix] + local if prefix in PREFIXES else graph).value
    except ValueError as error:
        raise QueryError(f"The graph name '{graph:.200}' is not an absolute IRI: {error}.") from None


def _one_source(request: Request, graph: str | None) -> str:
    if (iri := _named(request, graph)) is None:
        raise UpdateRefusedError("The default graph is built from every source. Name one of yours: ?graph=source:NAME.")
    return iri


def _file_name(request: Request) -> str:
    """The reader goes by the content, and by the extension where that does not tell."""
    declared = request.headers.get("content-type", "text/turtle")
    if not (form := ox.RdfFormat.from_media_type(named_type(declared, GRAPH_TYPES) or "")):
        raise HTTPException(415, f"Send the graph as one of {', '.join(GRAPH_TYPES)}, not as '{declared:.100}'.")
    return f"graph.{form.file_extension}"
