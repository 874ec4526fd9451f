"""The commands that name snapshots and compare them."""

from dataclasses import astuple, fields
from typing import TYPE_CHECKING, Annotated

import typer

from computekg.cli.commits import change_lines
from computekg.cli.options import TableFormat, TextOrJson, graph_of
from computekg.cli.terminal import emit, emit_json, say, show, show_table, written
from computekg.store.tags import TagEntry
from computekg.wording import counted, kind_name

if TYPE_CHECKING:
    from computekg.analysis.movement import Amounts, TotalChange

_MEASURES = {"h100_equivalents": "H100 equivalents", "power_mw": "MW", "it_power_mw": "MW of IT", "gpu_count": "GPUs"}
_POINT = "A tag, or a commit of `log`."


def tag(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(help="Letters, digits, dots, hyphens and underscores, as in 2026-q3.")],
    commit: Annotated[str | None, typer.Argument(help=_POINT, show_default="the newest")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete the tag, and let its snapshot go.")] = False,
    form: TextOrJson = "text",
) -> None:
    """Name a snapshot, and keep it so that its answers can be cited."""
    entry = graph_of(ctx).tag(name, commit, delete=delete)
    if form == "json":
        emit_json(entry or {"deleted": name})
    elif entry is None:
        show(f"Deleted the tag {name}.")
    else:
        show(f"Tagged commit {entry.commit} as {name}. Ask it with `--at {name}`, or `at={name}` on a server.")
        show(f"Fingerprint of its record: {entry.fingerprint}")


def list_tags(ctx: typer.Context, form: TableFormat = "table") -> None:
    """The tags, which `--at TAG` answers from."""
    entries = graph_of(ctx).list("tags").items
    if form == "json":
        emit_json({"items": entries, "total": len(entries)})
    elif form == "csv":
        from computekg.analysis.flat import to_csv

        emit(to_csv([field.name for field in fields(TagEntry)], [[*map(str, astuple(entry))] for entry in entries]))
    else:
        rows = ((e.name, e.commit, f"{e.time:%Y-%m-%d}", e.fingerprint[:16], e.message) for e in entries)
        show_table(("name", "commit", "tagged", "fingerprint", "message"), rows)


def diff(
    ctx: typer.Context,
    a: Annotated[str | None, typer.Argument(help=_POINT, show_default="the one before B")] = None,
    b: Annotated[str | None, typer.Argument(help=_POINT, show_default="the newest")] = None,
    form: TextOrJson = "text",
) -> None:
    """Show how totals, entities and fields differ between two tags or commits; alone, the last commit's edits."""
    found = graph_of(ctx).diff(a, b)
    if form == "json":
        emit(found.reply().model_dump_json(indent=2))
        return
    # Alone, it gives the details of the summary that the last commit printed.
    if a and found.totals:
        show(*(line for total in found.totals for line in _total_lines(total, found.totals)), "")
    show(*(line for item in found.items for line in change_lines(item, None)))
    say(f"{counted(len(found.items), 'entity')} with differences.")


def _total_lines(total: "TotalChange", every: list["TotalChange"]) -> list[str]:
    heading = f"{kind_name(total.kind, 2)[:1].upper()}{kind_name(total.kind, 2)[1:]}, {total.when}:"
    now = next((other for other in every if (other.kind, other.when) == (total.kind, "now")), total)
    if not total.moved or (now is not total and (now.before, now.after) == (total.before, total.after)):
        return [f"{heading} {'the same as now' if total.moved else 'no change'}"]
    lines = [f"{heading} {total.before.count:,} → {total.after.count:,}"]
    for name, label in _MEASURES.items():
        before, after, change = (getattr(side, name) for side in (total.before, total.after, total.change))
        if before != after:
            lines.append(
                f"  {label}: {written(before)} → {written(after)}" + (f" ({_signed(change)})" if change else "")
            )
    lines.append(f"  Moved by {counted(total.moved, total.kind)}{', most by' * (total.moved > len(total.movers))}:")
    lines += [f"    {mover.name} ({mover.change}){_amounts(mover)}" for mover in total.movers]
    return lines


def _amounts(amounts: "Amounts") -> str:
    parts = [f"{_signed(change)} {label}" for name, label in _MEASURES.items() if (change := getattr(amounts, name))]
    return f": {', '.join(parts)}" if parts else ""


def _signed(change: float) -> str:
    return ("+" if change > 0 else "-") + written(abs(change))
