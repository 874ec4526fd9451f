"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from computekg.api import KnowledgeGraph
from computekg.limits import Limits


def graph_of(ctx: typer.Context) -> KnowledgeGraph:
    graph: KnowledgeGraph = ctx.obj
    return graph


def limit(about: str, default: float, unit: str) -> Any:
    return typer.Option(help=about, metavar=unit, min=0, show_default=f"{default:g}", rich_help_panel="Limits")


At = Annotated[str | None, typer.Option(help="Answer from this tag, or this commit of `log`.", metavar="TAG")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change, and commit nothing.")]
Encoding = Annotated[str | None, typer.Option(help="The text encoding, such as cp1250.")]
TextOrJson = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print it.")]
TableFormat = Annotated[Literal["table", "csv", "json"], typer.Option("--format", help="How to print it.")]
QueryFolders = Annotated[
    list[Path] | None,
    typer.Option("--queries", help="A folder of your own stored queries.", metavar="DIR", exists=True, file_okay=False),
]
InferredRatio = Annotated[float | None, limit("Inferred statements for each stated one.", Limits.inferred_ratio, "N")]
QueryTimeout = Annotated[float | None, limit("Time for a query.", Limits.query_timeout, "SECONDS")]
QueryText = Annotated[float | None, limit("Size of a query's text.", Limits.query_text_mb, "MB")]
QueryMemory = Annotated[float | None, limit("Memory for a query.", Limits.query_memory_mb, "MB")]
ResultSize = Annotated[float | None, limit("Size of a result.", Limits.result_size_mb, "MB")]
