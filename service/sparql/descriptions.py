"""What the service says of itself in RDF: the SPARQL service description, and VoID statistics."""

from collections.abc import Iterable, Iterator

import pyoxigraph as ox
from fastapi import APIRouter, Request, Response

from computekg.rdf.terms import CKG, DCTERMS, ID, INFRA, PREFIXES, RDF, VOID, XSD, Namespace
from computekg.rdf.triples import Literal, Term, Triple, from_oxigraph, serialize
from computekg.service.http.negotiation import GRAPH_TYPES, RESULT_TYPES, negotiate
from computekg.service.http.state import base_url, session_of, settings_of
from computekg.sparql.query import Query

SD = Namespace("http://www.w3.org/ns/sparql-service-description#")
FORMATS = Namespace("http://www.w3.org/ns/formats/")

_GRAPHS = "SELECT DISTINCT ?g { GRAPH ?g {} } ORDER BY ?g"
_CLASSES = "SELECT ?class (COUNT(*) AS ?n) { ?s a ?class FILTER isIRI(?class) } GROUP BY ?class ORDER BY ?class"
_PROPERTIES = "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p ORDER BY ?p"
_ENTITIES = "SELECT (COUNT(*) AS ?n) { ?s ckg:id ?id }"
_SOURCES = """SELECT ?source ?p ?value {
  ?source a ckg:Source ; ?p ?value FILTER (?p IN (rdfs:label, dcterms:title, dcterms:rights, dcterms:license))
} ORDER BY ?source ?p"""

router = APIRouter(tags=["sparql"], default_response_class=Response)


async def service_description(request: Request) -> Response:
    media_type = negotiate(request, GRAPH_TYPES)
    base = base_url(request)
    triples = list(_service(base))
    if settings_of(request).write_token:
        triples.append((f"{base}/sparql", SD.supportedLanguage, SD.SPARQL11Update))
    for number, (name,) in enumerate(await _rows(request, _GRAPHS)):
        graph = f"_:graph{number}"
        triples += [(_dataset(base), SD.namedGraph, graph), (graph, RDF.type, SD.NamedGraph), (graph, SD.name, name)]
    return _document(triples, media_type)


@router.get(
    "/.well-known/void",
    summary="Statistics of the data set, in VoID",
    responses={200: {"content": {media_type: {} for media_type in GRAPH_TYPES}}},
)
async def void(request: Request) -> Response:
    media_type = negotiate(request, GRAPH_TYPES)
    base = base_url(request)
    dataset = _dataset(base)
    classes, properties = await _rows(request, _CLASSES), await _rows(request, _PROPERTIES)
    [(entities,)] = await _rows(request, _ENTITIES)
    sources = await _rows(request, _SOURCES)
    facts: list[tuple[str, Term]] = [
        (RDF.type, VOID.Dataset),
        (DCTERMS.title, Literal("computekg: the world's AI compute")),
        (DCTERMS.identifier, Literal(session_of(request).snapshot.id)),
        (VOID.sparqlEndpoint, f"{base}/sparql"),
        (VOID.uriSpace, Literal(ID.base)),
        (VOID.vocabulary, INFRA.base),
        (VOID.vocabulary, CKG.base),
        (VOID.triples, _integer(sum(int(count.text) for _, count in properties if isinstance(count, Literal)))),
        (VOID.entities, entities),
        (VOID.classes, _integer(len(classes))),
        (VOID.properties, _integer(len(properties))),
        *((DCTERMS.source, source) for source in dict.fromkeys(row[0] for row in sources)),
    ]
    triples = [
        *((dataset, predicate, value) for predicate, value in facts),
        *_partitions(dataset, "class", VOID.entities, classes),
        *_partitions(dataset, "property", VOID.triples, properties),
        *((str(source), str(predicate), value) for source, predicate, value in sources),
    ]
    return _document(triples, media_type)


def _service(base: str) -> Iterator[Triple]:
    endpoint = f"{base}/sparql"
    yield endpoint, RDF.type, SD.Service
    yield endpoint, SD.endpoint, endpoint
    yield endpoint, SD.supportedLanguage, SD.SPARQL11Query
    for media_type in (*RESULT_TYPES, *GRAPH_TYPES):
        form = ox.RdfFormat if media_type in GRAPH_TYPES else ox.QueryResultsFormat
        if known := form.from_media_type(media_type):
            yield endpoint, SD.resultFormat, known.iri
    yield endpoint, SD.defaultDataset, _dataset(base)
    yield _dataset(base), RDF.type, SD.Dataset
    yield _dataset(base), SD.defaultGraph, "_:default"
    yield "_:default", RDF.type, SD.Graph


def _partitions(dataset: str, by: str, measure: str, counts: list[tuple[Term, ...]]) -> Iterator[Triple]:
    for number, (member, count) in enumerate(counts):
        partition = f"_:{by}{number}"
        yield dataset, VOID[f"{by}Partition"], partition
        yield partition, VOID[by], member
        yield partition, measure, count


async def _rows(request: Request, text: str) -> list[tuple[Term, ...]]:
    """Anyone can ask for these counts, and they scan the graph, so they too run in a worker."""
    result = await session_of(request).run_async(Query(text))
    solutions = ox.parse_query_results(result.body, ox.QueryResultsFormat.JSON)
    assert isinstance(solutions, ox.QuerySolutions)
    return [tuple(map(from_oxigraph, solution)) for solution in solutions]


def _dataset(base: str) -> str:
    return f"{base}/.well-known/void#dataset"


def _integer(number: int) -> Literal:
    return Literal(str(number), XSD.integer)


def _document(triples: Iterable[Triple], media_type: str) -> Response:
    form = ox.RdfFormat.from_media_type(media_type)
    assert form
    body = serialize(triples, form, PREFIXES | {"sd": SD.base, "formats": FORMATS.base})
    return Response(body, media_type=media_type)
