"""An MCP server on standard input and output. It only reads: a tool for each question, SPARQL, and the ontology."""

import asyncio
import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar

import mcp_types as types
import pyoxigraph as ox
from mcp import MCPError
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ConfigDict, Field
from pydantic_core import to_jsonable_python

from computekg.analysis.answers.stored_queries import solution_rows
from computekg.analysis.parameters import MAX_LIMIT, Page, Parameters
from computekg.analysis.questions import QUESTIONS, Question
from computekg.difference import difference
from computekg.errors import ComputekgError, NotFoundError
from computekg.limits import Limits
from computekg.ontology.documents import ONTOLOGY_IRI, ontology_document
from computekg.service.http.work import Work
from computekg.service.mcp.shortening import shortened
from computekg.service.rest.query_string import documented_parameters
from computekg.session import Session
from computekg.sparql.query import N_TRIPLES, TURTLE, Query, QueryResult, gives_graph
from computekg.store.snapshots import LocalSnapshot
from computekg.store.tags import Tag, TagList

Result = TypeVar("Result")

_PAGE = 10
# These begin with the oldest date, so a short page would end years ago.
_OVER_TIME = ("series", "timeline")
_INSTRUCTIONS = """A knowledge graph of AI compute: clusters, sites, HPC systems, chips, and what each depends on.
Name things by id, name or alias; `search` finds them. `impact` lists what depends on something, with a path for each.
A field that is absent is unknown, never zero. Totals are samples of one kind of facility, and the kinds overlap, so
never add them up. Quote a figure with its `coverage` and `credits`, and say when a link is `model_labelled`.
`total` counts all items; `offset` gives the next ones, and `shortened` names the lists that were cut."""
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ONTOLOGY = types.Resource(
    uri=ONTOLOGY_IRI, name="ontology", description="The classes and properties, for writing SPARQL", mime_type=TURTLE
)


class Store(NamedTuple):
    """What the tools read. They make one call at a time."""

    session_at: Callable[[str | None], Session]
    """At a tag, or else the newest. It may close the session that it gave before."""
    tags: Callable[[], list[Tag]]
    ends_of_diff: Callable[[str | None, str | None], AbstractContextManager[list[Session | None]]]


class _At(Parameters):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    at: str | None = Field(None, description="A tag or a commit's number to answer from; by default the newest commit")


class _Sparql(_At):
    query: str = Field(description="A SELECT, ASK, CONSTRUCT or DESCRIBE query")


class _Diff(Parameters):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    a: str | None = Field(None, description="A tag or a commit's number; by default the commit before `b`")
    b: str | None = Field(None, description="A tag or a commit's number; by default the newest commit")
    limit: int = Field(_PAGE, ge=0, le=MAX_LIMIT, description="The most entities to list")
    offset: int = Field(0, ge=0, description="How many entities to skip")


_OTHER_TOOLS: Mapping[str, tuple[type[Parameters], str]] = {
    "sparql": (
        _Sparql,
        "Run a read-only SPARQL query, for what no other tool answers. The prefixes infra:, ckg:, id: and the usual "
        "ones are predeclared, and the default graph holds the inferences. Prefer `totals` for sums, since it counts "
        "no machine twice.",
    ),
    "tags": (Parameters, "The tags, which `at` answers from"),
    "diff": (_Diff, "What changed between two tags or commits: the totals, then the entities"),
}


def serve_mcp(store: Store, limits: Limits) -> None:
    """Runs until the client closes standard input."""
    asyncio.run(_Tools(store, limits).serve())


class _Tools:
    def __init__(self, store: Store, limits: Limits) -> None:
        self._store, self._limits = store, limits
        self._work = Work(limits)
        self._turn = asyncio.Lock()
        # One thread, since a cancelled call gives up its turn while it may still be opening a snapshot.
        self._store_thread = ThreadPoolExecutor(1, "store")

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
        others = (_tool(name, summary, of.model_json_schema()) for name, (of, summary) in _OTHER_TOOLS.items())
        return types.ListToolsResult(tools=[*map(_question_tool, QUESTIONS.values()), *others])

    async def _call_tool(self, context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        given = {name: value for name, value in (params.arguments or {}).items() if value is not None}
        try:
            async with self._turn:
                text, failed = await self._answer(params.name, given), False
        except ComputekgError as error:
            text, failed = str(error), True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    async def _answer(self, tool: str, given: dict[str, object]) -> str:
        if tool in QUESTIONS:
            session = await self._from_store(self._store.session_at, _At.parse({"at": given.pop("at", None)}).at)
            return await self._work.run(tool, partial(_ask, session, QUESTIONS[tool], given))
        if tool not in _OTHER_TOOLS:
            raise NotFoundError(f"There is no tool '{tool:.80}'.")
        match _OTHER_TOOLS[tool][0].parse(given):
            case _Sparql(query=text, at=at):
                session = await self._from_store(self._store.session_at, at)
                result = await session.run_async(Query(text, graph_format=N_TRIPLES), self._limits)
                return await self._work.run(tool, partial(_query_reply, session, result))
            case _Diff() as asked:
                return await self._diff(asked)
            case _:
                return shortened(to_jsonable_python(TagList.of(await self._from_store(self._store.tags))))

    async def _diff(self, asked: _Diff) -> str:
        held = ExitStack()
        try:
            ends = await self._from_store(held.enter_context, self._store.ends_of_diff(asked.a, asked.b))
            return await self._work.run("diff", partial(_diff_reply, ends, asked))
        finally:
            self._store_thread.submit(held.close)

    async def _from_store(self, call: Callable[..., Result], *arguments: object) -> Result:
        return await asyncio.wrap_future(self._store_thread.submit(call, *arguments))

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


def _tool(name: str, summary: str, schema: Mapping[str, Any]) -> types.Tool:
    own = {"type": "object", "properties": schema["properties"], "required": schema.get("required", [])}
    return types.Tool(name=name, description=summary, input_schema=own, annotations=_READ_ONLY)


def _question_tool(question: Question) -> types.Tool:
    declared = [each for each in documented_parameters(question) if each["name"] in question.parameters.names()]
    properties = {each["name"]: {**each["schema"], "description": each["description"]} for each in declared}
    for name, default in _page(question).items():
        properties[name]["default"] = default
    properties["at"] = {"type": "string", "description": _At.model_fields["at"].description}
    required = [each["name"] for each in declared if each["required"]]
    return _tool(question.name, question.summary, {"properties": properties, "required": required})


def _page(question: Question) -> dict[str, int]:
    return {"limit": _PAGE} if issubclass(question.parameters, Page) and question.name not in _OVER_TIME else {}


def _ask(session: Session, question: Question, given: Mapping[str, object]) -> str:
    reply = session.ask(question, {**_page(question), **given}).model_dump(mode="json")
    return shortened({**reply, "tag_note": _tag_note(session)})


def _diff_reply(ends: list[Session | None], asked: _Diff) -> str:
    return shortened(difference(*ends).reply(asked.offset, asked.limit).model_dump(mode="json"))


def _query_reply(session: Session, result: QueryResult) -> str:
    reply: dict[str, Any]
    if gives_graph(result.form):
        reply = {"triples": result.body.decode().splitlines()}
    elif result.form == "ask":
        reply = {"boolean": json.loads(result.body)["boolean"]}
    else:
        columns, rows = solution_rows(result.body)
        reply = {"columns": columns, "total": len(rows), "rows": rows}
    stamp = to_jsonable_python(session.index.stamp(sources=session.index.sources.by_name))
    return shortened({**reply, "hints": list(result.hints) or None, **stamp, "tag_note": _tag_note(session)})


def _tag_note(session: Session) -> str | None:
    tag = session.snapshot.tag if isinstance(session.snapshot, LocalSnapshot) else None
    return tag.note if tag else None
