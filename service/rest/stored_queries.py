"""The stored queries over HTTP: their list, a route for each, and the examples that SPARQL editors read."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from difflib import get_close_matches
from functools import partial
from typing import Annotated, Any, Literal

import pyoxigraph as ox
from fastapi import APIRouter, Request, Response
from pydantic import Field

from computekg.analysis.answers.stored_queries import QueryRows
from computekg.analysis.flat import FlatTable, flat_table, to_csv
from computekg.analysis.paging import page_of
from computekg.analysis.parameters import AnyCase, Page, unknown_parameter
from computekg.analysis.replies import Listing, Shape
from computekg.errors import NotFoundError, ParameterError
from computekg.queries.stored import StoredQuery
from computekg.rdf.terms import PREFIXES, RDF, RDFS, SH, XSD, Namespace
from computekg.rdf.triples import Literal as RdfLiteral
from computekg.rdf.triples import Triple, serialize
from computekg.service.http.negotiation import GRAPH_TYPES, negotiate
from computekg.service.http.responses import NO_STORE
from computekg.service.http.state import base_url, path_prefix, session_of
from computekg.service.http.work import bounded
from computekg.service.rest import stored_query_schemas as schemas
from computekg.session import Session

SCHEMA = Namespace("https://schema.org/")

_ROUTES = "/api/v1/queries"
_EXAMPLES = "/.well-known/sparql-examples"

Handler = Callable[[Request], Awaitable[Response]]


class _Presentation(Page):
    format: Annotated[Literal["json", "csv"], AnyCase] = Field("json", description="`csv` gives the rows alone")


class QueryParameter(Shape):
    name: str = Field(examples=["target"])
    type: str = Field(examples=["entity"])
    description: str
    required: bool
    repeatable: bool = Field(description="Whether it takes several values")
    default: list[str]
    example: list[str]
    choices: list[str]

    def __str__(self) -> str:
        return self.name


class QuerySummary(Shape):
    id: str = Field(examples=["facilities-depending-on"])
    name: str = Field(examples=["facilities-depending-on"])
    question: str
    note: str | None
    url: str = Field(examples=["/api/v1/queries/facilities-depending-on"])
    parameters: list[QueryParameter]
    columns: list[str]
    sparql: str = Field(description="The query's file, in which each `$name` stands for a parameter")


def stored_query_router(queries: Mapping[str, StoredQuery]) -> APIRouter:
    router = APIRouter(tags=["stored queries"])

    def route(path: str, handler: Handler, name: str, **options: Any) -> None:
        router.add_api_route(path, handler, methods=["GET"], name=name, operation_id=name, **options)

    route(
        _ROUTES,
        _lister(queries),
        "list_queries",
        summary="The stored queries",
        response_model=Listing[QuerySummary],
        openapi_extra=schemas.operation(_Presentation),
    )
    for query in queries.values():
        route(
            f"{_ROUTES}/{query.name}",
            _runner(query),
            f"query-{query.name}",
            summary=query.question,
            description=query.note or query.question,
            response_model=QueryRows,
            openapi_extra=schemas.operation(_Presentation, query),
        )
    route(_ROUTES + "/{name}", _refuser(queries), "unknown_query", include_in_schema=False)
    route(
        _EXAMPLES,
        _exemplifier(queries),
        "sparql_examples",
        summary="The stored queries as examples, in SHACL",
        response_class=Response,
        responses={200: {"content": {media_type: {} for media_type in GRAPH_TYPES}}},
    )
    return router


def _lister(queries: Mapping[str, StoredQuery]) -> Handler:
    async def list_queries(request: Request) -> Response:
        presentation, _ = _parameters(request, [])
        items = [_summary(query, path_prefix(request)) for query in queries.values()]
        reply = Listing[QuerySummary](
            **session_of(request).index.stamp(), total=len(items), items=page_of(items, presentation, QuerySummary)
        )
        return _csv(flat_table(reply), "queries", reply.total) if presentation.format == "csv" else _json(reply)

    return list_queries


def _runner(query: StoredQuery) -> Handler:
    async def run_query(request: Request) -> Response:
        presentation, arguments = _parameters(request, [parameter.name for parameter in query.parameters])
        in_thread, base = partial(bounded, request), f"{base_url(request)}/sparql"
        reply, result = await session_of(request).run_stored(query, arguments, presentation, base, in_thread)
        as_csv = presentation.format == "csv"
        response = await bounded(
            request, lambda: _csv(reply.table(), query.name, reply.total) if as_csv else _json(reply)
        )
        response.headers.update({} if result.repeatable else NO_STORE)
        return response

    return run_query


def _refuser(queries: Mapping[str, StoredQuery]) -> Handler:
    async def refuse(request: Request) -> Response:
        name = request.path_params["name"][:100]
        raise NotFoundError(f"No stored query is called '{name}'.", get_close_matches(name, list(queries), cutoff=0.5))

    return refuse


def _exemplifier(queries: Mapping[str, StoredQuery]) -> Handler:
    async def sparql_examples(request: Request) -> Response:
        media_type = negotiate(request, GRAPH_TYPES)
        form = ox.RdfFormat.from_media_type(media_type)
        assert form
        triples = await bounded(request, list, _examples(queries, session_of(request), base_url(request)))
        return Response(serialize(triples, form, PREFIXES | {"schema": SCHEMA.base}), media_type=media_type)

    return sparql_examples


def _parameters(request: Request, own: list[str]) -> tuple[_Presentation, dict[str, list[str]]]:
    """Those that every list takes, and the query's own. An empty value, as a form sends it, counts as not given."""
    given = {name: list(filter(None, request.query_params.getlist(name))) for name in request.query_params}
    usual = _Presentation.names()
    for name, values in given.items():
        if name not in (*own, *usual):
            raise unknown_parameter(name, [*own, *usual])
        if name in usual and len(values) > 1:
            raise ParameterError(name, f"it takes one value, not {len(values)}")
    return _Presentation.parse({name: min(given.pop(name), default=None) for name in usual if name in given}), given


def _json(reply: Shape) -> Response:
    return Response(reply.model_dump_json(), media_type="application/json")


def _csv(table: FlatTable, name: str, total: int) -> Response:
    headers = {"Content-Disposition": f'inline; filename="{name}.csv"', "X-Total-Count": str(total)}
    return Response(to_csv(*table), 200, headers, "text/csv")


def _summary(query: StoredQuery, prefix: str) -> QuerySummary:
    parameters = [
        QueryParameter(
            name=parameter.name,
            type=parameter.type,
            description=parameter.description,
            required=parameter.required,
            repeatable=parameter.is_list,
            default=list(parameter.default),
            example=list(parameter.example),
            choices=list(parameter.choices),
        )
        for parameter in query.parameters
    ]
    return QuerySummary(
        id=query.name,
        name=query.name,
        question=query.question,
        note=query.note or None,
        url=f"{prefix}{_ROUTES}/{query.name}",
        parameters=parameters,
        columns=list(query.template.columns),
        sparql=query.text,
    )


def _examples(queries: Mapping[str, StoredQuery], session: Session, base: str) -> Iterator[Triple]:
    """In the vocabulary of SIB's sparql-examples."""
    declarations = f"{base}{_EXAMPLES}#prefixes"
    for prefix, namespace in PREFIXES.items():
        yield declarations, SH.declare, f"_:{prefix}"
        yield f"_:{prefix}", SH.prefix, RdfLiteral(prefix)
        yield f"_:{prefix}", SH.namespace, RdfLiteral(namespace, XSD.anyURI)
    for query in queries.values():
        example = f"{base}{_ROUTES}/{query.name}"
        yield example, RDF.type, SH.SPARQLExecutable
        yield example, RDF.type, SH.SPARQLSelectExecutable
        yield example, RDFS.label, RdfLiteral(query.name)
        yield example, RDFS.comment, RdfLiteral(query.question, RDF.langString, "en")
        yield example, SH.prefixes, declarations
        yield example, SH.select, RdfLiteral(session.example(query))
        yield example, SCHEMA.target, f"{base}/sparql"
