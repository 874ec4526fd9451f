"""Several entities side by side."""

from collections.abc import Iterator, Sequence

from fastapi import Response
from markupsafe import Markup

from computekg.analysis.answers.compare import Compared, compare
from computekg.service.explorer import forms
from computekg.service.explorer.answers import answer
from computekg.service.explorer.caveats import is_labelled
from computekg.service.explorer.charts import Bar, bar_chart
from computekg.service.explorer.columns import CHIPS, COUNTRY, OWNERS, TableColumn, declared
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.rendering import render
from computekg.service.explorer.wording import FIELDS, measure_unit, sentence, spaced

_MOST_CHARTS = 6
_DESCRIPTIVE = (
    TableColumn("kind", "Kind", "kind"),
    TableColumn("vendor", "Vendor"),
    TableColumn("foundries", "Foundry", "words"),
    TableColumn("developers", "Developer", "names"),
    COUNTRY,
    OWNERS,
    TableColumn("users", "User", "names"),
    CHIPS,
    *declared("status", "operational_since", "release_date"),
)


def compare_page(visit: PageRequest) -> Response:
    chosen = visit.given.get("id", [])
    # One alone is the start of a comparison, as an entity's page links to it, and no mistake.
    asked = answer(visit, compare, wait=visit.given.keys() <= {"id"} and len(chosen) < 2)
    items = asked.reply.items if asked.reply else []
    measures = list(_measures(items))
    boxes = forms.Control("id", "Compare", "A name", suggests="", boxes=min(20, max(3, len(chosen) + 1)))
    of_chips = all(item.kind == "accelerator" for item in items)
    return render(
        visit,
        "compare",
        asked.status,
        answer=asked,
        form=forms.form(asked, [boxes]),
        rows=[
            column for column in (*_DESCRIPTIVE, *measures) if any(column.of(item) not in (None, []) for item in items)
        ],
        charts=list(_charts(visit, items, measures))[:_MOST_CHARTS],
        links=asked.links("compare-accelerators" if of_chips else None, id="accelerator"),
    )


def _measures(items: Sequence[Compared]) -> Iterator[TableColumn]:
    titles = {name: field.title for item in items for name, field in type(item).model_fields.items()}
    for name in items[0].ratios if items else ():
        plain = TableColumn(name, titles.get(name) or sentence(spaced(name)), "number", _unit(name))
        yield declared(name)[0] if name in FIELDS else plain


def _unit(name: str) -> str:
    return "USD" if name.startswith("usd_per_") else measure_unit(name.removeprefix("projected_"))


def _charts(
    visit: PageRequest, items: Sequence[Compared], measures: Sequence[TableColumn]
) -> Iterator[tuple[TableColumn, Markup]]:
    """Stated measures come before derived ones."""
    for measure in sorted(measures, key=lambda measure: measure.field not in FIELDS):
        bars = [Bar(item.name, measure.of(item), _caveat(visit, item, measure)) for item in items]
        if sum(bar.value is not None for bar in bars) > 1:
            yield measure, bar_chart(bars, measure)


def _caveat(visit: PageRequest, item: Compared, measure: TableColumn) -> str:
    if is_labelled(visit, item, measure.field):
        return "labelled"
    return "projected" if getattr(item, "status", None) == "planned" or measure.field.startswith("projected_") else ""
