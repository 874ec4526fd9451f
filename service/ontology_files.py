"""The ontology, from its files since the store rewrites literals, and the SHACL shapes compiled from it."""

from weakref import WeakKeyDictionary

import pyoxigraph as ox
from fastapi import APIRouter, Request, Response

from computekg.ontology.documents import ontology_document
from computekg.service.http.negotiation import GRAPH_TYPES, negotiate
from computekg.service.http.state import CurrentSession
from computekg.service.http.work import bounded
from computekg.session import Session
from computekg.sparql.query import RDF_XML, TURTLE

_shapes: WeakKeyDictionary[Session, bytes] = WeakKeyDictionary()

router = APIRouter(tags=["ontology"], default_response_class=Response)


@router.get(
    "/ontology",
    summary="The whole ontology, in the format that Accept or format= names",
    responses={200: {"content": {media_type: {} for media_type in GRAPH_TYPES}}},
)
def ontology(request: Request) -> Response:
    return _document(negotiate(request, GRAPH_TYPES))


@router.get("/ontology.ttl", summary="The whole ontology, in Turtle", responses={200: {"content": {TURTLE: {}}}})
def ontology_turtle() -> Response:
    return _document(TURTLE)


@router.get("/ontology.owl", summary="The whole ontology, in RDF/XML", responses={200: {"content": {RDF_XML: {}}}})
def ontology_rdf_xml() -> Response:
    return _document(RDF_XML)


@router.get("/ontology/shapes.ttl", summary="The checks, as SHACL shapes", responses={200: {"content": {TURTLE: {}}}})
async def shapes(request: Request, session: CurrentSession) -> Response:
    from computekg.reasoner.check.shacl import shapes_document  # Slow to import, and seldom needed.

    if session not in _shapes:
        _shapes[session] = await bounded(request, shapes_document, session.snapshot)
    return Response(_shapes[session], media_type=TURTLE)


def _document(media_type: str) -> Response:
    form = ox.RdfFormat.from_media_type(media_type)
    assert form
    return Response(ontology_document(form), media_type=media_type)
