"""Numbers, charts and diagrams, for any values."""

from itertools import combinations, pairwise
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from computekg.analysis.neighbourhood import Hop, Neighbourhood, Stop
from computekg.analysis.replies import Named
from computekg.service.explorer import wording
from computekg.service.explorer.charts import Bar, bar_chart, time_chart
from computekg.service.explorer.columns import declared
from computekg.service.explorer.diagram import BOX_HEIGHT, BOX_WIDTH, Box, diagram
from computekg.wording import brief, figure, percent

(POWER,) = declared("power_mw")
AMOUNTS = st.floats(0, 1e300)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (figure(1250034.4), "1,250,034"),
        (figure(25142.400000000001, 6), "25,142.4"),
        (figure(0.04321), "0.0432"),
        (figure(0), "0"),
        (figure(None), "unknown"),
        (figure(3.8e25), "3.8 × 10²⁵"),
        (brief(999_999), "1M"),
        (wording.with_unit(5e11, "USD"), "$500B"),
        (wording.with_unit(None, "MW"), "unknown"),
        (percent(0.9999), ">99.9%"),
        (percent(0.0001), "<0.1%"),
        (wording.day("2025-07-02"), "2 Jul 2025"),
        (wording.day("2025-07"), "Jul 2025"),
        (wording.day("2025"), "2025"),
    ],
)
def test_values_read_as_an_analyst_writes_them(written, expected):
    assert written == expected


@given(st.floats(1e-5, 9e14))
def test_a_figure_is_within_half_a_percent(value):
    assert float(figure(value).replace(",", "")) == pytest.approx(value, rel=0.005)


@given(st.dictionaries(st.dates(), st.tuples(AMOUNTS, st.booleans()), min_size=2, max_size=8), st.booleans())
def test_a_time_chart_keeps_its_points_in_frame_in_order_and_marked(readings, stepped):
    rows = [
        SimpleNamespace(date=day.isoformat(), power_mw=value, projected=projected, missing={})
        for day, (value, projected) in sorted(readings.items())
    ]
    dots = list(ElementTree.fromstring(time_chart(rows, POWER, stepped=stepped).svg).iter("circle"))
    assert [dot.get("class") == "projected" for dot in dots] == [row.projected for row in rows]
    across, down = ([float(dot.get(name)) for dot in dots] for name in ("cx", "cy"))
    assert across == sorted(across)
    assert 0 <= across[0] <= across[-1] <= 480
    assert all(-1e-6 <= y <= 190 for y in down)
    by_value = [y for _, y in sorted(zip((row.power_mw for row in rows), down, strict=True))]
    assert all(lower >= higher - 1e-6 for lower, higher in pairwise(by_value))


@given(st.lists(st.floats(1e-9, 1e30) | st.none(), max_size=5))
def test_bars_are_in_proportion_and_unknown_is_not_zero(values):
    bars = [Bar("<same> & name", value) for value in (1.0, *values)]
    svg = ElementTree.fromstring(bar_chart(bars, POWER))
    widths = [float(box.get("width")) for box in svg.iter("rect")]
    assert [width / widths[0] for width in widths] == pytest.approx([bar.value or 0 for bar in bars])
    texts = [text.text for text in svg.iter("text")]
    assert (texts.count("unknown"), texts.count("<same> & name")) == (values.count(None), len(bars))


@st.composite
def neighbourhoods(draw):
    around = Neighbourhood([Stop(0, "site", None, 1, ())])
    for _ in range(draw(st.integers(0, 4))):
        around.hops.append(Hop(len(around.stops), 0, (), False))
        around.stops.append(Stop(-1, "site", None, 1, ()))
    before = [0]
    for layer, size in enumerate(draw(st.lists(st.integers(1, 7), min_size=1, max_size=5)), 1):
        places = list(range(len(around.stops), len(around.stops) + size))
        for place in places:
            around.stops.append(Stop(layer, "site", None, 1, ()))
            around.hops += [
                Hop(start, place, (), False) for start in draw(st.sets(st.sampled_from(before), min_size=1))
            ]
        before = places
    return around


@given(neighbourhoods())
def test_boxes_never_overlap_and_arrows_run_left_to_right(around):
    drawn = diagram(around)
    for one, other in combinations(drawn.boxes, 2):
        assert abs(one.x - other.x) >= BOX_WIDTH or abs(one.y - other.y) >= BOX_HEIGHT
    assert all(drawn.boxes[hop.start].x < drawn.boxes[hop.end].x for hop in around.hops)
    assert all(0 <= box.y <= drawn.height - BOX_HEIGHT for box in drawn.boxes)


def test_arrows_that_need_not_cross_do_not():
    around = Neighbourhood([Stop(layer, "site", None, 1, ()) for layer in (0, 1, 1, 2, 2)])
    around.hops += [Hop(start, end, (), False) for start, end in ((0, 1), (0, 2), (1, 4), (2, 3))]
    boxes = diagram(around).boxes
    assert (boxes[1].y, boxes[2].y) == (boxes[4].y, boxes[3].y)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("TSMC", ["TSMC"]),
        ("EUV lithography tools", ["EUV lithography", "tools"]),
        ("University of Bristol Isambard-AI", ["University of", "…Isambard-AI"]),
        ("x" * 50, ["x" * 18, "…" + "x" * 17]),
    ],
)
def test_a_long_name_in_a_box_keeps_its_start_and_its_end(name, lines):
    assert Box(Stop(0, "site", Named(id="a", name=name, kind="site"), 1, ()), 0, 0).lines == lines
