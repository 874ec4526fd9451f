"""An MCP server on standard input and output. It only reads: a tool for each question, SPARQL, and the ontology."""

import asyncio
import json
from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from typing import Any

import mcp_types as types
import pyoxigraph as ox
from mcp import MCPError
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from computekg.analysis.answers.stored_queries import solution_rows
from computekg.analysis.parameters import Page, Parameters
from computekg.analysis.questions import QUESTIONS, Question
from computekg.errors import ComputekgError, NotFoundError
from computekg.limits import Limits
from computekg.ontology.documents import ONTOLOGY_IRI, ontology_document
from computekg.service.http.work import Work
from computekg.service.mcp.shortening import shortened
from computekg.service.rest.query_string import documented_parameters
from computekg.session import Session
from computekg.sparql.query import N_TRIPLES, TURTLE, Query, gives_graph

_PAGE = 10
_INSTRUCTIONS = """A knowledge graph of AI compute: clusters, sites, HPC systems, chips, and what each depends on.
Name things by id, name or alias; `search` finds them. `impact` lists what depends on something, with a path for each.
A field that is absent is unknown, never zero. Totals are samples of one kind of facility, and the kinds overlap, so
never add them up. Quote a figure with its `coverage` and `credits`, and say when a link is `model_labelled`.
`total` counts all items; `offset` gives the next ones, and `shortened` names the lists that were cut."""
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ONTOLOGY = types.Resource(
    uri=ONTOLOGY_IRI, name="ontology", description="The classes and properties, for writing SPARQL", mime_type=TURTLE
)


class _Sparql(Parameters):
    query: str


_SPARQL = types.Tool(
    name="sparql",
    description="Run a read-only SPARQL query, for what no other tool answers. The prefixes infra:, ckg:, id: and the "
    "usual ones are predeclared, and the default graph holds the inferences. Prefer `totals` for sums, since it counts "
    "no machine twice.",
    input_schema=_Sparql.model_json_schema(),
    annotations=_READ_ONLY,
)


def serve_mcp(newest: Callable[[], Session], limits: Limits) -> None:
    """Runs until the client closes standard input. `newest` may close the session that it gave before."""
    asyncio.run(_Tools(newest, limits).serve())


class _Tools:
    def __init__(self, newest: Callable[[], Session], limits: Limits) -> None:
        self._newest, self._limits = newest, limits
        self._work = Work(limits)
        self._turn = asyncio.Lock()

    async def serve(self) -> None:
        server = Server(
            "computekg",
            version=version("computekg"),
            instructions=_INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_read_resource=self._read_resource,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _list_tools(self, context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[*map(_tool, QUESTIONS.values()), _SPARQL])

    async def _call_tool(self, context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            async with self._turn:
                session = await asyncio.to_thread(self._newest)
                text, failed = await self._answer(session, params.name, params.arguments or {}), False
        except ComputekgError as error:
            text, failed = str(error), True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    async def _answer(self, session: Session, tool: str, given: Mapping[str, object]) -> str:
        if tool in QUESTIONS:
            return await self._work.run(tool, partial(_ask, session, QUESTIONS[tool], given))
        if tool != _SPARQL.name:
            raise NotFoundError(f"There is no tool '{tool:.80}'.")
        return await asyncio.to_thread(_run, session, _Sparql.parse(given).query, self._limits)

    async def _list_resources(self, context: object, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[_ONTOLOGY])

    async def _read_resource(
        self, context: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri != _ONTOLOGY.uri:
            raise MCPError(types.INVALID_PARAMS, f"The only resource is {_ONTOLOGY.uri}.")
        text = ontology_document(ox.RdfFormat.TURTLE).decode()
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, mime_type=TURTLE, text=text)]
        )


def _tool(question: Question) -> types.Tool:
    declared = [each for each in documented_parameters(question) if each["name"] in question.parameters.names()]
    properties = {each["name"]: {**each["schema"], "description": each["description"]} for each in declared}
    if "limit" in properties:
        properties["limit"]["default"] = _PAGE
    required = [each["name"] for each in declared if each["required"]]
    schema = {"type": "object", "properties": properties, "required": required}
    return types.Tool(name=question.name, description=question.summary, input_schema=schema, annotations=_READ_ONLY)


def _ask(session: Session, question: Question, given: Mapping[str, object]) -> str:
    page = {"limit": _PAGE} if issubclass(question.parameters, Page) else {}
    return shortened(session.ask(question, {**page, **given}).model_dump(mode="json"))


def _run(session: Session, text: str, limits: Limits) -> str:
    result = session.run(Query(text, graph_format=N_TRIPLES), limits)
    reply: dict[str, Any]
    if gives_graph(result.form):
        reply = {"triples": result.body.decode().splitlines()}
    elif result.form == "ask":
        reply = {"boolean": json.loads(result.body)["boolean"]}
    else:
        columns, rows = solution_rows(result.body)
        reply = {"columns": columns, "total": len(rows), "rows": rows}
    stamp = session.index.stamp(sources=session.index.sources.by_name)
    return shortened({**reply, **stamp, "credits": [credit.model_dump() for credit in stamp["credits"]]})
