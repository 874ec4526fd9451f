"""The commands that hand the graph on."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from computekg.cli.options import At, graph_of
from computekg.cli.terminal import say, show
from computekg.wording import counted


def export(
    ctx: typer.Context,
    form: Annotated[
        Literal["turtle", "rdfxml", "jsonld", "ntriples", "nquads"] | None,
        typer.Option("--format", help="nquads is the whole record.", show_default="by the extension, or turtle"),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write to this file.", metavar="FILE", dir_okay=False)
    ] = None,
    expectations: Annotated[
        bool, typer.Option("--expectations", help="Add the class-level expectations, which a reasoner would apply.")
    ] = False,
    at: At = None,
) -> None:
    """Write the ontology and the resolved graph, or a backup that `ingest` restores."""
    graph_of(ctx)._read_at(at).export(output or sys.stdout.buffer, format=form, expectations=expectations)
    if output:
        say(f"Wrote {output}")


def publish(
    ctx: typer.Context,
    to: Annotated[str, typer.Option(help="The SPARQL store's address.", metavar="URL")],
    user: Annotated[str | None, typer.Option(help="For basic or digest login. Or COMPUTEKG_ENDPOINT_USER.")] = None,
    password: Annotated[str | None, typer.Option(help="Or COMPUTEKG_ENDPOINT_PASSWORD.")] = None,
    token: Annotated[str | None, typer.Option(help="A bearer token. Or COMPUTEKG_ENDPOINT_TOKEN.")] = None,
    store_url: Annotated[str | None, typer.Option(help="Its Graph Store address, if unusual.", metavar="URL")] = None,
    update_url: Annotated[str | None, typer.Option(help="Its Update address, if unusual.", metavar="URL")] = None,
    batch_size: Annotated[int | None, typer.Option(help="Triples in one request.", min=1)] = None,
    at: At = None,
) -> None:
    """Copy the current snapshot to an external SPARQL store, for `serve --endpoint`."""
    done = (
        graph_of(ctx)
        ._read_at(at)
        .publish(
            to,
            user=user,
            password=password,
            token=token,
            store_url=store_url,
            update_url=update_url,
            batch_size=batch_size,
        )
    )
    size = f"{counted(done.triples, 'triple')} in {counted(done.graphs, 'graph')}"
    verb = "was already published" if done.unchanged else "is published"
    show(f"Snapshot {done.snapshot} {verb} at {done.endpoint}: {size}.", f"Its default graph is <{done.default_graph}>")
    show(*(f"note: {note}" for note in done.notes))
