"""The `mcp` command."""

import typer

from computekg.cli.options import QueryMemory, QueryTimeout, graph_of


def mcp(ctx: typer.Context, query_timeout: QueryTimeout = None, query_memory_mb: QueryMemory = None) -> None:
    """Serve the questions and SPARQL to an MCP client on standard input and output, read only."""
    graph_of(ctx).mcp(query_timeout=query_timeout, query_memory_mb=query_memory_mb)
