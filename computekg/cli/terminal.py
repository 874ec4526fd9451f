"""Writing to the terminal: results on standard output, all else on standard error, and users' text as plain text."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from computekg.json_text import json_text
from computekg.wording import figure

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.progress import Progress, TaskID

# Escape sequences and direction overrides in a name could redraw the screen.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPE_WIDTH = 100_000
_GAP = 3

Branches = dict[str, "Branches"]


def plain(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text))


class ProgressBar:
    """A `Progress` that draws on standard error if that is a terminal, and vanishes when anything is printed."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._task: tuple[str, TaskID] | None = None

    def __call__(self, step: str, done: int, total: int | None) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None:
            from rich import progress

            columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
            clocks = (progress.TaskProgressColumn(), progress.TimeElapsedColumn())
            self._bar = progress.Progress(*columns, *clocks, console=_console(stderr=True), transient=True)
            self._bar.start()
        if self._task is None or self._task[0] != step:
            if self._task is not None:
                self._bar.remove_task(self._task[1])
            self._task = step, self._bar.add_task(plain(step), total=total)
        self._bar.update(self._task[1], completed=done, total=total)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.stop()
        self._bar = self._task = None


progress_bar = ProgressBar()


def say(message: str) -> None:
    progress_bar.clear()
    print(plain(message), file=sys.stderr)


def show(*lines: str) -> None:
    progress_bar.clear()
    for line in lines:
        print(plain(line))


def emit(document: str | bytes) -> None:
    """A machine-readable result, in UTF-8 whatever the locale."""
    progress_bar.clear()
    body = document.encode() if isinstance(document, str) else document
    sys.stdout.flush()
    sys.stdout.buffer.write(body if body.endswith(b"\n") else body + b"\n")


def emit_json(value: object) -> None:
    emit(json_text(value))


def written(cell: object) -> str:
    """A value for people: separators, four to six digits, and a dash for unknown."""
    if cell is None:
        return "–"
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, int):
        return f"{cell:,}"
    if isinstance(cell, float):
        return figure(cell, 6 if abs(cell) >= 10 else 4)
    return plain(cell)


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]], separators: bool = True) -> None:
    """A number in a query's result may be a year, so there `separators` is off."""
    from rich import box
    from rich.table import Table

    rows = list(rows)
    texts = [[written(cell) if separators or type(cell) is not int else str(cell) for cell in row] for row in rows]
    headers = [plain(column).replace("_", " ") if sys.stdout.isatty() else plain(column) for column in columns]
    widths = _widths([headers, *texts], _console().width)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, width in enumerate(widths):
        is_number = any(type(row[place]) in (int, float) for row in rows)
        table.add_column(headers[place], justify="right" if is_number else "left", overflow="fold", width=width)
    for row in texts:
        table.add_row(*row[: len(widths)])
    _render(table)
    if hidden := columns[len(widths) :]:
        say(f"No room for {', '.join(hidden)}: widen the window, or use --format csv.")


def _widths(lines: list[list[str]], room: int) -> list[int]:
    """The widths of as many columns as fit without breaking a number or a word."""
    from rich.cells import cell_len

    columns = list(zip(*lines, strict=True))
    whole = [max(map(cell_len, column)) for column in columns]
    words = [max((cell_len(word) for cell in column for word in cell.split()), default=1) for column in columns]
    widths = [min(width, room // 2) for width in words]
    while len(widths) > 1 and sum(widths) + _GAP * (len(widths) - 1) > room:
        widths.pop()
    spare = room - sum(widths) - _GAP * (len(widths) - 1)
    # Names come first, and gain most from the room that is left.
    for place in range(len(widths)):
        gained = min(spare, max(whole[place] - widths[place], 0))
        widths[place] += gained
        spare -= gained
    return widths


def show_tree(root: str, branches: Branches) -> None:
    from rich.tree import Tree

    tree = Tree(plain(root))
    growing = [(tree, branches)]
    while growing:
        node, below = growing.pop()
        growing += [(node.add(plain(label)), further) for label, further in below.items()]
    _render(tree)


def _render(renderable: "RenderableType") -> None:
    console = _console()
    with console.capture() as capture:
        console.print(renderable)
    progress_bar.clear()
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def _console(stderr: bool = False) -> "Console":
    from rich.console import Console

    # In a pipe nothing is wrapped, so that grep finds whole names.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)
