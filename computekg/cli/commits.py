"""The commands that change a store, or look into its history."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from computekg.cli.findings import described, headline
from computekg.cli.options import (
    DryRun,
    Encoding,
    InferredRatio,
    QueryMemory,
    QueryText,
    QueryTimeout,
    ResultSize,
    TextOrJson,
    graph_of,
    limit,
)
from computekg.cli.terminal import emit_json, say, show, show_table
from computekg.limits import Limits
from computekg.wording import counted

if TYPE_CHECKING:
    from computekg.api.commits import LogEntry
    from computekg.ingest.changes import EntityChange
    from computekg.ingest.commit import Summary

_MOST_CHANGES = 10
_MOST_FINDINGS = 5
_MOST_VALUES = 3

Force = Annotated[bool, typer.Option("--force", help="Replace a newer edition, or read the same file afresh.")]


def init(
    ctx: typer.Context,
    empty: Annotated[bool, typer.Option("--empty", help="Leave out the starter catalogue's facts.")] = False,
) -> None:
    """Create the store, by default with the starter catalogue in it."""
    graph = graph_of(ctx)
    summary = graph.init(empty=empty)
    if summary.commit is None:
        say("\n".join(summary.notes))
        return
    show(f"Store: {graph.directory}")
    _report(summary)


def ingest(
    ctx: typer.Context,
    paths: Annotated[list[Path], typer.Argument(help="Files, folders or zips.", metavar="PATH...")],
    source: Annotated[
        str | None, typer.Option(help="The source's name for your own files.", show_default="the file's name")
    ] = None,
    facility: Annotated[
        str | None, typer.Option(help="The cluster of Slurm's or Kubernetes' nodes.", show_default="the source's name")
    ] = None,
    edition: Annotated[
        str | None, typer.Option(help="The day that the data describes.", metavar="DATE", show_default="from the data")
    ] = None,
    dry_run: DryRun = False,
    strict: Annotated[bool, typer.Option("--strict", help="Refuse gaps on the entities in these files.")] = False,
    force: Force = False,
    date_order: Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read 03/04/2025.")] = None,
    decimal: Annotated[Literal["point", "comma"] | None, typer.Option(help="The decimal mark, as in 1.024.")] = None,
    encoding: Encoding = None,
    form: TextOrJson = "text",
    input_size_mb: Annotated[float | None, limit("Size of one file, unpacked.", Limits.input_size_mb, "MB")] = None,
    input_memory_mb: Annotated[float | None, limit("Memory for reading.", Limits.input_memory_mb, "MB")] = None,
    input_timeout: Annotated[float | None, limit("Time for reading.", Limits.input_timeout, "SECONDS")] = None,
    inferred_ratio: InferredRatio = None,
) -> None:
    """Add tables, inventories or RDF in one commit. Each file is recognised by its content."""
    summary = graph_of(ctx).ingest(
        *paths,
        source=source,
        facility=facility,
        edition=edition,
        dry_run=dry_run,
        strict=strict,
        force=force,
        date_order=date_order,
        decimal=decimal,
        encoding=encoding,
        input_size_mb=input_size_mb,
        input_memory_mb=input_memory_mb,
        input_timeout=input_timeout,
        inferred_ratio=inferred_ratio,
    )
    if form == "json":
        emit_json(summary)
    else:
        _report(summary, dry_run)


def fetch(
    ctx: typer.Context,
    publisher: Annotated[Literal["epoch", "netbox"], typer.Argument(help="What to download.")],
    base_url: Annotated[str | None, typer.Option(help="Your NetBox, or a mirror of Epoch.", metavar="URL")] = None,
    source: Annotated[str | None, typer.Option(help="The source's name for a NetBox.", show_default="netbox")] = None,
    dry_run: DryRun = False,
    force: Force = False,
) -> None:
    """Download Epoch AI's current files, or your estate from NetBox, and ingest them.

    NetBox's token goes in COMPUTEKG_NETBOX_TOKEN.
    """
    summary = graph_of(ctx).fetch(publisher, base_url=base_url, source=source, dry_run=dry_run, force=force)
    _report(summary, dry_run)
    if summary.failed:
        say(f"Not updated: {', '.join(summary.failed)}. The notes say why.")
        raise typer.Exit(1)


def update(
    ctx: typer.Context,
    text: Annotated[str, typer.Argument(help="A SPARQL update, a file, or - for standard input.", metavar="UPDATE")],
    dry_run: DryRun = False,
    if_match: Annotated[
        str | None, typer.Option(help="Refuse unless this snapshot is still the current one.", metavar="SNAPSHOT")
    ] = None,
    encoding: Encoding = None,
    form: TextOrJson = "text",
    query_timeout: QueryTimeout = None,
    query_text_mb: QueryText = None,
    query_memory_mb: QueryMemory = None,
    result_size_mb: ResultSize = None,
    inferred_ratio: InferredRatio = None,
) -> None:
    """Change the graph by a SPARQL update, in one checked commit."""
    summary = graph_of(ctx).update(
        sys.stdin.buffer.read() if text == "-" else text,
        dry_run=dry_run,
        if_match=if_match,
        encoding=encoding,
        query_timeout=query_timeout,
        query_text_mb=query_text_mb,
        query_memory_mb=query_memory_mb,
        result_size_mb=result_size_mb,
        inferred_ratio=inferred_ratio,
    )
    if form == "json":
        emit_json(summary)
    else:
        _report(summary, dry_run)


def remove(
    ctx: typer.Context, source: Annotated[str, typer.Argument(help="A name from `sources`.")], dry_run: DryRun = False
) -> None:
    """Take out a source, and all that followed from it."""
    _report(graph_of(ctx).remove(source, dry_run=dry_run), dry_run)


def rollback(
    ctx: typer.Context,
    steps: Annotated[int, typer.Argument(help="How many commits to undo.", metavar="[N]", min=1)] = 1,
    to: Annotated[str | None, typer.Option(help="Return to this commit of `log`, or tag.", metavar="COMMIT")] = None,
    dry_run: DryRun = False,
) -> None:
    """Undo the last commits by making a new one, so that nothing is lost."""
    _report(graph_of(ctx).rollback(steps, to=to, dry_run=dry_run), dry_run)


def log(ctx: typer.Context, form: TextOrJson = "text") -> None:
    """List the commits, newest first."""
    entries = graph_of(ctx).log()
    if form == "json":
        emit_json({"items": entries, "total": len(entries)})
    else:
        rows = ((entry.commit, f"{entry.time:%Y-%m-%d %H:%M:%S %Z}", _titled(entry)) for entry in entries)
        show_table(("commit", "time", "message"), rows)


def _titled(entry: "LogEntry") -> str:
    return entry.message + (f" (tagged {', '.join(entry.tags)})" if entry.tags else "")


def verify(
    ctx: typer.Context, repair: Annotated[bool, typer.Option("--repair", help="Rebuild from the record.")] = False
) -> None:
    """Look for damage to the store's files."""
    verdict = graph_of(ctx).verify(repair=repair)
    show(*verdict.repairs, *verdict.damage)
    if verdict.damage:
        say("The store is damaged." + ("" if repair else " `computekg verify --repair` rebuilds it from the record."))
        raise typer.Exit(1)
    show("The store is whole.")


def _report(summary: "Summary", dry_run: bool = False) -> None:
    for table in summary.tables:
        is_known = table.edition_basis != "today"
        edition = f"edition {table.edition} ({table.edition_basis})" if is_known else "edition unknown (see --edition)"
        show(f"{table.file}: {table.source} {table.table}, {edition}, {table.outcome}")
    show(*(f"note: {note}" for note in summary.notes))
    if summary.commit is None and not summary.findings and not summary.changes.items:
        show("Dry run: nothing would change." if dry_run else "Nothing changed.")
        return
    counts = summary.changes.counts()
    for change in ("added", "changed", "removed"):
        kinds = [counted(count, kind) for (how, kind), count in counts.most_common() if how == change]
        show(f"{change.capitalize()}: {', '.join(kinds) or 'nothing'}")
        items = [item for item in summary.changes.items if item.change == change]
        if change != "added" or len(items) <= _MOST_CHANGES:
            show(*(f"  {line}" for item in items[:_MOST_CHANGES] for line in change_lines(item, _MOST_VALUES)))
    show(f"Findings in the whole graph: {headline(summary.findings)}")
    ingested = {None, *(table.source for table in summary.tables)}
    changed = {item.id for item in summary.changes.items if item.change == "changed"}
    ours = [found for found in summary.findings if found.source in ingested or found.entity in changed]
    show(*(f"  {line}" for line in described(ours, _MOST_FINDINGS)))
    if summary.commit is None:
        show("Dry run: nothing was committed." if dry_run else "Nothing changed.")
    else:
        show(f"Made commit {summary.commit}. `computekg diff` and `computekg check` give the details.")


def change_lines(item: "EntityChange", most: int | None) -> list[str]:
    def listed(values: tuple[str, ...]) -> str:
        return "; ".join(values[:most]) + ("; …" if len(values) > len(values[:most]) else "") or "(none)"

    sign = {"added": "+", "changed": "~", "removed": "-"}[item.change]
    heading = f"{sign} {item.name} ({item.id})" + (f", merged into {item.merged_into}" if item.merged_into else "")
    fields = [f"    {field.field}: {listed(field.before)} → {listed(field.after)}" for field in item.fields]
    return [heading, *fields[:most], *(["    …"] if len(fields) > len(fields[:most]) else [])]
