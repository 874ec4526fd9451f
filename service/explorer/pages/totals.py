"""Sums over facilities: by group, and over time."""

from collections.abc import Mapping

from fastapi import Response

from computekg.analysis.answers.series import series
from computekg.analysis.answers.totals import Totals, totals
from computekg.analysis.parameters import MAX_LIMIT
from computekg.analysis.questions import QUESTIONS
from computekg.errors import ParameterError
from computekg.service.explorer import forms
from computekg.service.explorer.answers import PAGE_SIZE, answer, ask, data_links
from computekg.service.explorer.charts import TimeChart, time_chart
from computekg.service.explorer.columns import CAPACITY, COUNT, declared, leading_measure
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.pages.lists import facility_filters
from computekg.service.explorer.rendering import render
from computekg.service.explorer.wording import sentence

_YEARS_BACK = 4
_STORED_QUERIES = {"country": "capacity-by-country", "owner": "capacity-by-owner", "user": "capacity-by-user"}


def totals_page(visit: PageRequest) -> Response:
    asked = answer(visit, totals, limit=PAGE_SIZE, by="country")
    by = forms.Control("by", "Group by", choices={key: sentence(key) for key in forms.options(totals, "by")})
    reply = asked.reply
    over_time = growth_question(reply, asked.given) if reply else {}
    return render(
        visit,
        "totals",
        asked.status,
        answer=asked,
        form=forms.form(asked, [by, *facility_filters(visit)]),
        columns=[COUNT, *CAPACITY, *declared("it_power_mw", "capital_cost_usd")],
        measure=leading_measure(reply.sum) if reply else None,
        links=asked.links(_STORED_QUERIES.get(reply.by or "") if reply else None, kind="kind", by=""),
        chart=growth(visit, reply, over_time, 900) if reply else None,
        chart_links=data_links(visit, QUESTIONS["series"], over_time, None),
    )


def growth_question(whole: Totals, given: Mapping[str, object]) -> dict[str, object]:
    """The series of a total's last few years, and of its projections."""
    filters = {name: value for name, value in given.items() if name not in ("by", "sort", "offset")}
    newest = min(filter(None, (whole.coverage.as_of, whole.coverage.data_through)), default=None)
    first = f"{max(1, int(newest[:4]) - _YEARS_BACK):04}" if newest else None
    return filters | {"step": "quarter", "from": first, "limit": MAX_LIMIT}


def growth(visit: PageRequest, whole: Totals, question: Mapping[str, object], width: int = 480) -> TimeChart | None:
    if not whole.sum.count:
        return None
    try:
        points = ask(visit, series, **question)
    except ParameterError:  # A date centuries ahead makes too many quarters, and the totals stand without a chart.
        return None
    chart = time_chart(points.items, leading_measure(whole.sum), width=width)
    return chart._replace(left_out=points.coverage.excluded) if chart else None
