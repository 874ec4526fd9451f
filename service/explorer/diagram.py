"""Lays out a neighbourhood from left to right. `templates/diagram.html` draws it."""

import textwrap
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from computekg.analysis.neighbourhood import Hop, Neighbourhood, Stop
from computekg.wording import counted

BOX_WIDTH = 144
BOX_HEIGHT = 48
_COLUMN = BOX_WIDTH + 52
_ROW = BOX_HEIGHT + 6
_MARGIN = 4
_LINE = 18


class Box(NamedTuple):
    stop: Stop
    x: float
    y: float

    @property
    def name(self) -> str:
        return self.stop.entity.name if self.stop.entity else counted(self.stop.size, self.stop.kind)

    @property
    def lines(self) -> list[str]:
        """The name on one line or two. Phases and variants differ at the end, so a cut keeps that."""
        name = " ".join(self.name.split())
        first = next(iter(textwrap.wrap(name, _LINE)), "")
        rest = name.removeprefix(first).strip()
        if len(rest) > _LINE:
            ending = rest[-_LINE:]
            rest = "…" + (ending.partition(" ")[2] or ending[1:])
        return [first, rest] if rest else [first]


class Arrow(NamedTuple):
    hop: Hop
    path: str


class Diagram(NamedTuple):
    width: float
    height: float
    boxes: Sequence[Box]
    arrows: Sequence[Arrow]
    box_width: int = BOX_WIDTH
    box_height: int = BOX_HEIGHT


def diagram(around: Neighbourhood) -> Diagram | None:
    """None if nothing is linked to the subject."""
    if not around.hops:
        return None
    across = _heights(around)
    top, first = min(across.values()), min(stop.layer for stop in around.stops)
    boxes = [
        Box(stop, _MARGIN + (stop.layer - first) * _COLUMN, _MARGIN + across[place] - top)
        for place, stop in enumerate(around.stops)
    ]
    return Diagram(
        max(box.x for box in boxes) + BOX_WIDTH + _MARGIN,
        max(box.y for box in boxes) + BOX_HEIGHT + _MARGIN,
        boxes,
        [Arrow(hop, _curve(boxes[hop.start], boxes[hop.end])) for hop in around.hops],
    )


def _heights(around: Neighbourhood) -> dict[int, float]:
    """Each layer, outward from the subject, is sorted by its neighbours' mean height, so that few arrows cross."""
    heights: dict[int, float] = {}
    for layer in sorted({stop.layer for stop in around.stops}, key=abs):
        near: dict[int, list[float]] = {place: [] for place, stop in enumerate(around.stops) if stop.layer == layer}
        for hop in around.hops:
            for place, other in ((hop.start, hop.end), (hop.end, hop.start)):
                if place in near and other in heights:
                    near[place].append(heights[other])
        order = sorted(near, key=lambda place: fmean(near[place] or [0]))
        heights |= {place: (row - len(order) / 2) * _ROW for row, place in enumerate(order)}
    return heights


def _curve(start: Box, end: Box) -> str:
    left, right = start.x + BOX_WIDTH, end.x - 6
    middle, high, low = (left + right) / 2, start.y + BOX_HEIGHT / 2, end.y + BOX_HEIGHT / 2
    return f"M{left:g} {high:g}C{middle:g} {high:g} {middle:g} {low:g} {right:g} {low:g}h6"
