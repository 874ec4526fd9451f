"""Sums over facilities: by group, and over time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from fastapi import Response

from computekg.analysis.answers.series import Point, SeriesParameters, series
from computekg.analysis.answers.totals import Totals, totals
from computekg.analysis.parameters import MAX_LIMIT
from computekg.analysis.questions import QUESTIONS
from computekg.errors import ParameterError
from computekg.service.explorer import forms
from computekg.service.explorer.answers import PAGE_SIZE, Answer, answer, ask, data_links
from computekg.service.explorer.caveats import labelled_in_totals
from computekg.service.explorer.charts import (
    MOST_LINES,
    Line,
    LineChart,
    Reading,
    TimeChart,
    line_chart,
    readings_of,
    time_chart,
)
from computekg.service.explorer.columns import CAPACITY, COUNT, TableColumn, declared, leading_measure
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.pages.lists import facility_filters
from computekg.service.explorer.rendering import render
from computekg.service.explorer.wording import sentence
from computekg.service.http.problems import problem_of

_YEARS_BACK = 4
_SENTENCES = re.compile(r"(?<=\.) ")
_COLUMNS = (COUNT, *CAPACITY, *declared("it_power_mw", "capital_cost_usd"))
_RANGE = (forms.Control("from", "Chart from", "YYYY-MM"), forms.Control("to", "Chart to", "YYYY-MM"))
_STORED_QUERIES = {"country": "capacity-by-country", "owner": "capacity-by-owner", "user": "capacity-by-user"}


def totals_page(visit: PageRequest) -> Response:
    visit.open_on_leading_kind()
    asking = partial(answer, visit, totals, of_page=[control.name for control in _RANGE], limit=PAGE_SIZE, by="country")
    asked = asking()
    # REST orders by the number of facilities where H100 equivalents are unknown, and the shares would be out of order.
    if asked.reply and (leading := leading_measure(asked.reply.sum)) != CAPACITY[0]:
        asked = asking(sort=f"-{leading.field}")
    by = forms.Control("by", "Group by", choices={key: sentence(key) for key in forms.options(totals, "by")})
    reply, measure, chart, over_time, cautions = asked.reply, COUNT, None, {}, []
    if reply and reply.sum.count:
        ordered_by = (c for c in _COLUMNS if c.field == visit.value("sort").removeprefix("-") and c.of(reply.sum))
        measure = next(ordered_by, leading_measure(reply.sum))
        dates = {control.name: visit.value(control.name) for control in _RANGE if control.name in visit.given}
        over_time = growth_question(reply, asked.given, visit.value("to")) | {"by": reply.by, **dates}
        try:
            history = series(visit.index, SeriesParameters.parse(over_time).unpaged())
            chart = _top_groups(asked, history.items, measure)
            cautions = [one for one in _SENTENCES.split(history.coverage.note) if one not in reply.coverage.note]
        except ParameterError as error:
            # An `as_of` centuries ahead makes too many quarters, and the totals stand without a chart.
            asked = replace(asked, problem=problem_of(error)) if dates else asked
    return render(
        visit,
        "totals",
        asked.status,
        answer=asked,
        form=forms.form(asked, [by, *facility_filters(visit), *_RANGE]),
        columns=_COLUMNS,
        measure=measure,
        links=asked.links(_STORED_QUERIES.get(reply.by or "") if reply else None, kind="kind", by=""),
        labelled=labelled_in_totals(visit, asked.given) if reply else {},
        chart=chart,
        cautions=cautions,
        chart_links=data_links(visit, QUESTIONS["series"], over_time, None),
    )


def _top_groups(asked: Answer[Totals], points: Sequence[Point], measure: TableColumn) -> LineChart | None:
    """The table's largest groups, each from the first date of the chart."""
    top = ask(asked.visit, totals, **{**asked.given, "sort": f"-{measure.field}", "offset": None, "limit": MOST_LINES})
    dates = {point.date: point.projected for point in points}

    def line(name: str | None, own: Sequence[Point]) -> Line:
        present = {point.date for point in own}
        none_yet = [Reading(date, 0, projected) for date, projected in dates.items() if own and date not in present]
        return Line(name, sorted([*readings_of(own, measure), *none_yet]))

    known = (group for group in top.items if measure.of(group) is not None)
    return line_chart([line(group.name, [p for p in points if p.key == group.key]) for group in known], measure)


def growth_question(whole: Totals, given: Mapping[str, object], to: str = "") -> dict[str, object]:
    """The series of a total's last few years, and of its projections."""
    filters = {name: value for name, value in given.items() if name not in ("by", "sort", "offset")}
    newest = min(
        filter(None, (whole.coverage.as_of, whole.coverage.data_through, to[:4] * to[:4].isdecimal())), default=None
    )
    first = f"{max(1, int(newest[:4]) - _YEARS_BACK):04}" if newest else None
    return filters | {"step": "quarter", "from": first, "limit": MAX_LIMIT}


def growth(visit: PageRequest, whole: Totals) -> TimeChart | None:
    """Of all facilities of its kind."""
    try:
        points = ask(visit, series, **growth_question(whole, {"kind": whole.coverage.kind}))
    except ParameterError:  # A plan for centuries ahead makes too many quarters.
        return None
    chart = time_chart(points.items, leading_measure(whole.sum))
    return chart._replace(left_out=points.coverage.excluded) if chart else None
