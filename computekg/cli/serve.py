"""The `serve` command."""

from pathlib import Path
from typing import Annotated

import typer

from computekg.cli.options import InferredRatio, graph_of, limit
from computekg.limits import Limits


def serve(
    ctx: typer.Context,
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[
        int | None, typer.Option(help="The port; 0 takes a free one.", min=0, max=65535, show_default="8000")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="How many SPARQL queries run at once.", min=1, show_default="2 to 4, by cores")
    ] = None,
    token: Annotated[
        str | None, typer.Option(help="Require this bearer token. COMPUTEKG_TOKEN keeps it out of the process list.")
    ] = None,
    write_token: Annotated[
        str | None, typer.Option(help="Allow writes with this token. COMPUTEKG_WRITE_TOKEN keeps it private too.")
    ] = None,
    allowed_origins: Annotated[
        list[str] | None,
        typer.Option(help="The web pages that may use the service, or none.", metavar="ORIGIN,...", show_default="*"),
    ] = None,
    allowed_hosts: Annotated[
        list[str] | None,
        typer.Option(help="The names to answer to, beside localhost.", metavar="NAME,...", show_default="*"),
    ] = None,
    path_prefix: Annotated[
        str | None, typer.Option("--path-prefix", "--root-path", help="The path that a proxy serves us under: /kg.")
    ] = None,
    queries: Annotated[
        list[Path] | None,
        typer.Option(help="A folder of your own stored queries.", metavar="DIR", exists=True, file_okay=False),
    ] = None,
    endpoint: Annotated[
        str | None, typer.Option(help="Serve what `publish` put in this external SPARQL store.", metavar="URL")
    ] = None,
    cache_mb: Annotated[
        float | None, typer.Option(help="Memory for repeated replies.", metavar="MB", min=0, show_default="64")
    ] = None,
    request_log: Annotated[
        bool | None, typer.Option("--request-log/--no-request-log", help="Log each request.", show_default="on")
    ] = None,
    query_timeout: Annotated[
        float | None, limit("Time for a query, a REST answer or a page.", Limits.query_timeout, "SECONDS")
    ] = None,
    query_text_mb: Annotated[float | None, limit("Size of a query's text.", Limits.query_text_mb, "MB")] = None,
    query_memory_mb: Annotated[float | None, limit("Memory for a query.", Limits.query_memory_mb, "MB")] = None,
    graph_memory_mb: Annotated[
        float | None, limit("Memory for all workers' copies of the graph.", Limits.graph_memory_mb, "MB")
    ] = None,
    result_size_mb: Annotated[float | None, limit("Size of a result.", Limits.result_size_mb, "MB")] = None,
    waiting_queries: Annotated[int | None, limit("Queries that may wait.", Limits.waiting_queries, "N")] = None,
    waiting_writes: Annotated[int | None, limit("Writes that may wait.", Limits.waiting_writes, "N")] = None,
    send_timeout: Annotated[
        float | None, limit("Time that a transfer may stall.", Limits.send_timeout, "SECONDS")
    ] = None,
    pending_mb: Annotated[
        float | None, limit("Size of all replies that wait to be sent.", Limits.pending_mb, "MB")
    ] = None,
    inferred_ratio: InferredRatio = None,
) -> None:
    """Serve SPARQL, REST and the explorer over HTTP. Each option is also a COMPUTEKG_ variable."""
    graph_of(ctx).serve(**{name: None if value == () else value for name, value in ctx.params.items()})
