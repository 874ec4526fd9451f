"""The world's stock of accelerators."""

from fastapi import Response

from computekg.analysis.answers.stock import stock
from computekg.service.explorer import forms
from computekg.service.explorer.answers import PAGE_SIZE, answer, ask
from computekg.service.explorer.charts import MOST_LINES, Line, Reading, line_chart
from computekg.service.explorer.columns import CAPACITY, TableColumn, declared
from computekg.service.explorer.forms import Control
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.rendering import render
from computekg.service.explorer.wording import sentence

_COLUMNS = (
    *declared("h100_equivalents"),
    TableColumn("low", "Low end", "number"),
    TableColumn("high", "High end", "number"),
    *declared("gpu_count"),
)


def stock_page(visit: PageRequest) -> Response:
    asked = answer(visit, stock, limit=PAGE_SIZE, by="owner")
    controls = [
        Control("by", "Group by", choices={key: sentence(key) for key in forms.options(stock, "by")}),
        Control("owner", "Owner", "Any", suggests="organization"),
        Control("vendor", "Vendor", "Any", suggests="organization"),
        Control("from", "Chart from", "YYYY-MM"),
        forms.AS_OF,
    ]
    chart, notes = None, []
    if asked.reply:
        top = {"step": "quarter", **asked.given, "sort": None, "offset": None, "limit": MOST_LINES}
        history = ask(visit, stock, **top)
        lines = [
            Line(group.name, [Reading(p.date, p.h100_equivalents) for p in history.series if p.key == group.key])
            for group in history.items
        ]
        chart, notes = line_chart(lines, CAPACITY[0]), history.notes
    return render(
        visit,
        "stock",
        asked.status,
        answer=asked,
        form=forms.form(asked, controls),
        links=asked.links(),
        columns=_COLUMNS,
        chart=chart,
        notes=notes,
    )
