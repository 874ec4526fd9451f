"""Charts as inline SVG. leather chooses the scales and draws; the style sheet gives the colours, light or dark."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple
from xml.etree import ElementTree

from markupsafe import Markup

from computekg.analysis.index.values import first_day
from computekg.service.explorer.columns import TableColumn
from computekg.service.explorer.wording import day, in_column, shortened, with_unit
from computekg.wording import UNKNOWN, brief

MOST_LINES = 6
_INK = "currentColor"
_LETTER_WIDTH = 8
_MOST_YEAR_LABELS = 7


class Reading(NamedTuple):
    date: str
    value: float
    projected: bool = False
    lacking: int = 0
    """For a sum, how many of its members have no value."""


class TimeChart(NamedTuple):
    svg: Markup
    measure: TableColumn
    readings: Sequence[Reading]
    left_out: Mapping[str, int] | None = None


class Line(NamedTuple):
    name: str | None
    """None for the group of the unknown."""
    readings: Sequence[Reading]


class LineChart(NamedTuple):
    svg: Markup
    narrow_svg: Markup
    """The same for a phone, where the wide one would shrink past reading."""
    measure: TableColumn
    lines: Sequence[Line]
    """The style sheet colours them by their place."""


class Bar(NamedTuple):
    label: str
    value: float | None
    caveat: str = ""
    """`labelled` or `projected`, which the style sheet draws with dashes."""


class _Frame(NamedTuple):
    """The plot's size, and the room around it."""

    width: int
    height: int
    left: int
    right: int
    top: int = 12
    bottom: int = 30


class _ValueAxis:
    """From zero. leather's ticks fail on very large numbers, so it is given multiples of a power of ten."""

    def __init__(self, largest: float) -> None:
        import leather

        self._unit = 10.0 ** math.floor(math.log10(largest)) if largest > 1e-300 else 1.0
        self.scale = leather.Linear(0, max(1, self.reduced(largest)))
        self.axis = leather.Axis(tick_formatter=lambda tick, *_: brief(float(tick) * self._unit, 1000))

    def reduced(self, value: float) -> float:
        return max(value, 0) / self._unit


def time_chart(
    rows: Sequence[Any], measure: TableColumn, *, stepped: bool = False, width: int = 480
) -> TimeChart | None:
    """Of dated rows, with projections dashed. None unless the measure is known on two dates."""
    readings = readings_of(rows, measure)
    svg = _plotted([Line(measure.label, readings)], measure, width, stepped=stepped, filled=True)
    return TimeChart(svg, measure, readings) if svg else None


def line_chart(lines: Sequence[Line], measure: TableColumn) -> LineChart | None:
    """A line for each group that has a value."""
    drawn = [line for line in lines if line.readings][:MOST_LINES]
    wide, narrow = _plotted(drawn, measure, 900), _plotted(drawn, measure, 380)
    return LineChart(wide, narrow, measure, drawn) if wide and narrow else None


def readings_of(rows: Iterable[Any], measure: TableColumn) -> list[Reading]:
    return [
        Reading(row.date, measure.of(row), row.projected, dict(row.missing).get(measure.field, 0))
        for row in rows
        if measure.of(row) is not None
    ]


def _plotted(
    lines: Sequence[Line], measure: TableColumn, width: int, *, stepped: bool = False, filled: bool = False
) -> Markup | None:
    import leather  # On first use, so that the service starts sooner.

    years = {reading.date: _years(first_day(reading.date)) for line in lines for reading in line.readings}
    if len(years) < 2:
        return None
    frame = _Frame(width, 190 if filled else 240, 52, 20)
    values = _ValueAxis(max(reading.value for line in lines for reading in line.readings))
    along, time_axis = _time_axis(min(years.values()), max(years.values()))
    scale = leather.Linear(0, 1)

    def drawn(shape: Any, data: Sequence[tuple[float, float]], css: str) -> ElementTree.Element:
        group: ElementTree.Element = shape.to_svg(*frame[:2], scale, values.scale, leather.Series(data), None)
        group.set("class", css)
        return group

    parts = [values.axis.to_svg(*frame[:2], values.scale, "left"), time_axis.to_svg(*frame[:2], scale, "bottom")]
    labels = []
    for place, (name, readings) in enumerate(lines):
        parts.append(group := ElementTree.Element("g", {"class": f"series-{place if name else UNKNOWN}"}))
        points = [(along(years[reading.date]), values.reduced(reading.value)) for reading in readings]
        for css, run in _runs(points, readings):
            line = list(_steps(run)) if stepped else run
            if filled:
                group.append(drawn(leather.Line(_INK), [(line[0][0], 0), *line, (line[-1][0], 0)], f"area {css}"))
            group.append(drawn(leather.Line(_INK), line, f"line {css}"))
        group.append(dots := drawn(leather.Dots(_INK), points, "dots"))
        for dot, reading in zip(dots, readings, strict=True):
            dot.set("class", _style(reading))
            ElementTree.SubElement(dot, "title").text = f"{name or UNKNOWN}: {_in_words(reading, measure)}"
        labels.append(f"{name or UNKNOWN} from {_in_words(readings[0], measure)} to {_in_words(readings[-1], measure)}")
    return _svg(frame, parts, "; ".join(labels))


def _years(when: date) -> float:
    return when.year + (when.timetuple().tm_yday - 1) / 366


def _time_axis(earliest: float, latest: float) -> tuple[Callable[[float], float], Any]:
    """How far along the axis a time is, from 0 to 1, and the axis with a tick at the start of some years."""
    import leather

    first, last = math.floor(earliest), math.floor(latest) + 1
    years = range(first, last + 1, math.ceil((last - first + 1) / _MOST_YEAR_LABELS))

    def along(year: float) -> float:
        return (year - first) / (last - first)

    return along, leather.Axis([along(year) for year in years], lambda _, place, __: str(years[place]))


def _runs(
    points: Sequence[tuple[float, float]], readings: Sequence[Reading]
) -> list[tuple[str, list[tuple[float, float]]]]:
    """The stretches of the line. Each is in the style of the readings that it leads to."""
    runs: list[tuple[str, list[tuple[float, float]]]] = []
    for before, point, reading in zip(points, points[1:], readings[1:], strict=False):
        if not runs or runs[-1][0] != _style(reading):
            runs.append((_style(reading), [before]))
        runs[-1][1].append(point)
    return runs


def _steps(points: Sequence[tuple[float, float]]) -> Iterator[tuple[float, float]]:
    level = points[0][1]
    for when, value in points:
        yield from ((when, level), (when, value))
        level = value


def _style(reading: Reading) -> str:
    return "projected" if reading.projected else "observed"


def _in_words(reading: Reading, measure: TableColumn) -> str:
    return f"{with_unit(reading.value, measure.unit)} on {day(reading.date)}{' (projected)' * reading.projected}"


def bar_chart(bars: Sequence[Bar], measure: TableColumn) -> Markup:
    """At least one value must be known."""
    import leather

    labels = [shortened(bar.label, 26) for bar in bars]
    left = 20 + _LETTER_WIDTH * max(map(len, labels))
    frame, values = _Frame(420 - left, 26 * len(bars), left, 70, 4, 4), _ValueAxis(max(b.value or 0 for b in bars))
    places = [str(place) for place in range(len(bars))]
    bands = leather.Ordinal(places[::-1])
    data = [(values.reduced(bar.value or 0), place) for bar, place in zip(bars, places, strict=True)]
    names = leather.Axis(tick_formatter=lambda place, *_: labels[int(place)])
    drawn = leather.Bars(_INK).to_svg(*frame[:2], values.scale, bands, leather.Series(data), None)
    for bar, box in zip(bars, list(drawn), strict=True):
        box.set("class", bar.caveat)
        end, middle = float(box.get("width")) + 6, float(box.get("y")) + float(box.get("height")) / 2
        text = ElementTree.SubElement(drawn, "text", x=f"{end:.1f}", y=f"{middle:.1f}", dy="0.35em")
        text.text = UNKNOWN if bar.value is None else in_column(bar.value, measure.unit)
    label = f"{measure.label}: " + "; ".join(f"{bar.label}, {with_unit(bar.value, measure.unit)}" for bar in bars)
    return _svg(frame, [names.to_svg(*frame[:2], bands, "left"), drawn], label)


def _svg(frame: _Frame, parts: Sequence[ElementTree.Element], label: str) -> Markup:
    size = f"0 0 {frame.left + frame.width + frame.right} {frame.top + frame.height + frame.bottom}"
    svg = ElementTree.Element("svg", {"class": "chart", "viewBox": size, "role": "img", "aria-label": label})
    ElementTree.SubElement(svg, "g", transform=f"translate({frame.left} {frame.top})").extend(parts)
    return Markup(ElementTree.tostring(svg, encoding="unicode"))  # ElementTree has escaped all text.
