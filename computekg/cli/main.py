"""The `computekg` command: its list of commands, and how errors become exit statuses."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from computekg.analysis.questions import COMMANDS
from computekg.api import KnowledgeGraph
from computekg.cli import commits, exporting, history
from computekg.cli.check import check
from computekg.cli.mcp import mcp
from computekg.cli.options import At
from computekg.cli.query import query
from computekg.cli.serve import serve
from computekg.cli.terminal import progress_bar, say, show
from computekg.errors import ComputekgError, ParameterError


class _Commands(TyperGroup):
    """Makes an answering command only when it is called for, since that imports its answer."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [*super().list_commands(ctx), *COMMANDS]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return super().get_command(ctx, cmd_name)
        from computekg.cli.questions import answer_command

        return answer_command(cmd_name)


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_PANELS = {
    "Load": (commits.init, commits.ingest, commits.fetch, commits.update, commits.remove),
    "Ask": (query, check),
    "Share": (serve, mcp, exporting.export, exporting.publish),
    "History": (commits.log, history.tag, history.diff, commits.rollback, commits.verify),
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        show(f"computekg {version('computekg')}")
        raise typer.Exit


@app.callback()
def _open_store(
    ctx: typer.Context,
    store: Annotated[
        Path | None,
        typer.Option(help="The store's folder.", metavar="DIR", show_default="COMPUTEKG_STORE, or your data folder"),
    ] = None,
    at: At = None,
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Load, check, query and serve a graph of AI clusters, data centres, chips and their suppliers."""
    ctx.obj = ctx.with_resource(KnowledgeGraph(store, progress_bar, say))._read_at(at)


def main() -> None:
    # Imports and the index make lasting objects, which the collector would otherwise walk over and over.
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="computekg")
    except ComputekgError as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, ParameterError) else 1)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes) else ""
        say(f"error: {place}{error.strerror or error}")
        sys.exit(1)
    finally:
        progress_bar.clear()
        gc.freeze()  # Spares the walk over a whole graph with which Python would end.
