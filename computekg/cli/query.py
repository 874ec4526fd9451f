"""The `query` command."""

import sys
from typing import Annotated

import typer

from computekg.cli.options import (
    At,
    QueryFolders,
    QueryMemory,
    QueryText,
    QueryTimeout,
    ResultSize,
    TableFormat,
    graph_of,
)
from computekg.cli.terminal import emit, say, show, show_table
from computekg.errors import ParameterError
from computekg.wording import counted


def query(
    ctx: typer.Context,
    text: Annotated[
        str, typer.Argument(help="SPARQL, a file, a stored query's name, or - for standard input.", metavar="QUERY")
    ],
    form: TableFormat = "table",
    param: Annotated[
        list[str] | None, typer.Option(help="A stored query's parameter. Repeat it for more.", metavar="K=V")
    ] = None,
    endpoint: Annotated[str | None, typer.Option(help="Ask this SPARQL server instead.", metavar="URL")] = None,
    queries: QueryFolders = None,
    at: At = None,
    query_timeout: QueryTimeout = None,
    query_text_mb: QueryText = None,
    query_memory_mb: QueryMemory = None,
    result_size_mb: ResultSize = None,
) -> None:
    """Run a SPARQL query. The prefixes infra:, ckg:, id: and the usual ones are predeclared."""
    answer = (
        graph_of(ctx)
        ._read_at(at)
        .query(
            _standard_input() if text == "-" else text,
            _arguments(param or []),
            endpoint=endpoint,
            queries=queries or (),
            query_timeout=query_timeout,
            query_text_mb=query_text_mb,
            query_memory_mb=query_memory_mb,
            result_size_mb=result_size_mb,
        )
    )
    if form == "json" or answer.form in ("construct", "describe"):
        emit(answer.document)
    elif answer.boolean is not None:
        show("true" if answer.boolean else "false")
    elif form == "csv":
        from computekg.analysis.flat import to_csv

        emit(to_csv(answer.columns, [list(row.values()) for row in answer.rows]))
    else:
        show_table(answer.columns, [list(row.values()) for row in answer.rows], separators=False)
        say(" ".join(filter(None, (f"{counted(len(answer.rows), 'row')}.", answer.note))))
    for hint in answer.hints:
        say(f"hint: {hint}")


def _standard_input() -> str:
    from computekg.ingest.readers.encoding import decode

    return decode(sys.stdin.buffer.read(), "Standard input")[0]


def _arguments(pairs: list[str]) -> dict[str, list[str]]:
    arguments: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise ParameterError("--param", f"'{pair}' is not of the form name=value")
        arguments.setdefault(name, []).append(value)
    return arguments
