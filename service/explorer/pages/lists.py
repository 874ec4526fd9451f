"""The tables that can be filtered, sorted and paged."""

from collections.abc import Sequence
from typing import Any

from fastapi import Response

from computekg.analysis.answers.accelerators import accelerators
from computekg.analysis.answers.buildouts import buildouts
from computekg.analysis.answers.facilities import Facilities, facilities
from computekg.analysis.answers.inputs import inputs
from computekg.analysis.answers.models import models
from computekg.analysis.answers.organizations import organizations
from computekg.analysis.answers.search import search
from computekg.analysis.answers.totals import Totals, totals
from computekg.ontology.fields import ACCELERATOR_FIELDS
from computekg.ontology.kinds import STATUSES
from computekg.service.explorer import forms
from computekg.service.explorer.answers import PAGE_SIZE, Answer, answer, ask
from computekg.service.explorer.columns import (
    CAPACITY,
    CHIPS,
    COUNT,
    COUNTRY,
    NAME,
    OWNERS,
    TableColumn,
    columns_for,
    declared,
    leading_measure,
)
from computekg.service.explorer.forms import Control
from computekg.service.explorer.page_request import Link, PageRequest
from computekg.service.explorer.rendering import render
from computekg.service.explorer.wording import FIELDS

USERS = TableColumn("users", "User", "names", sortable=False)
_MEASURES_BY_KIND = {
    "cluster": CAPACITY,
    "site": declared("h100_equivalents", "power_mw", "it_power_mw", "capital_cost_usd"),
    "hpc_system": declared("rmax_tflops", "rank", "power_mw", "cores"),
}


def list_page(
    asked: Answer[Any],
    title: str,
    lead: str,
    controls: Sequence[Control],
    columns: Sequence[TableColumn],
    *,
    links: Sequence[Link] | None = None,
    comparable: bool = False,
    template: str = "list",
    **context: object,
) -> Response:
    return render(
        asked.visit,
        template,
        asked.status,
        answer=asked,
        title=title,
        lead=lead,
        form=forms.form(asked, controls),
        columns=_with_order(asked, columns),
        links=asked.links() if links is None else links,
        comparable=comparable,
        **context,
    )


def _with_order(asked: Answer[Any], columns: Sequence[TableColumn]) -> Sequence[TableColumn]:
    """A table shows the field that it is sorted by."""
    name = asked.visit.value("sort").removeprefix("-")
    if asked.reply is None or name not in FIELDS or any(column.field == name for column in columns):
        return columns
    return [columns[0], *declared(name), *columns[1:]]


def facility_filters(visit: PageRequest) -> list[Control]:
    """With a choice of source once the user has one of their own."""
    source = [forms.source(visit)] if visit.own_sources else []
    return [forms.KIND, *source, forms.country(visit), forms.OWNER, forms.USER, forms.ACCELERATOR, forms.AS_OF]


def facility_measures(visit: PageRequest) -> list[TableColumn]:
    """The first is what its kind is ranked by: the usual one, unless most facilities lack it and have another."""
    kind = next((kind for kind in _MEASURES_BY_KIND if kind == visit.value("kind").lower()), "cluster")
    measures = _MEASURES_BY_KIND[kind]
    if kind == "hpc_system":
        return measures
    whole = ask(visit, totals, kind=kind).sum
    if (leading := leading_measure(whole)) == COUNT:
        leading = min((*measures, *CAPACITY), key=lambda measure: getattr(whole.missing, measure.field))
    return [leading, *(measure for measure in measures if measure != leading)][: len(measures)]


def facilities_page(visit: PageRequest) -> Response:
    visit.open_on_leading_kind()
    measures = facility_measures(visit)
    # Most of what is planned or retired is not current, and a status asks for it all the same.
    by_status = any(status.lower() != "operational" for status in visit.given.get("status", ()))
    current = "any" if by_status and "in_total" not in visit.given else None
    asked = answer(visit, facilities, limit=PAGE_SIZE, sort=f"-{measures[0].field}", current=current)
    records = {"": "All of this status", "true": "Current"} if current else {"": "Current"}
    controls = [
        *facility_filters(visit),
        forms.choice("status", "Status", STATUSES),
        Control("current", "Records", choices={**records, "any": "All", "false": "Not current"}),
        Control("min_power_mw", "Power from (MW)", "Any"),
    ]
    total = _total_of(asked)
    # The stored query lists only the facilities that a total counts.
    are_all_counted = total and asked.reply and total.sum.count == asked.reply.total
    has_users = asked.reply and any(row.users and row.users != row.owners for row in asked.reply.items)
    parties = [OWNERS, USERS] if has_users and (asked.params.user or asked.params.kind == "site") else [OWNERS]
    return list_page(
        asked,
        "Facilities",
        "A cluster is one machine, a site a data centre or campus, and an HPC system a scientific supercomputer.",
        controls,
        [NAME, *measures, TableColumn("operational_since", "Since", "date"), COUNTRY, *parties, CHIPS],
        links=asked.links("largest-facilities" if are_all_counted else None, kind="kind", country="country"),
        comparable=True,
        template="facilities",
        total=total,
    )


def _total_of(asked: Answer[Facilities]) -> Totals | None:
    if asked.reply is None or asked.params.in_total:
        return None
    return ask(asked.visit, totals, **{**asked.given, "sort": None, "offset": None})


def accelerators_page(visit: PageRequest) -> Response:
    controls = [
        Control("vendor", "Vendor", "Any", suggests="organization"),
        Control("foundry", "Foundry", "Any", suggests="organization"),
        Control("family", "Family", "Any", suggests="accelerator"),
        *forms.RELEASED,
        Control("min_memory_gb", "Memory from (GB)", "Any"),
    ]
    # It follows from the throughputs, and the table has no room for it unless it is sorted by it.
    shown = [field for field in ACCELERATOR_FIELDS if field.name != "total_processing_performance"]
    efficiency = TableColumn("bf16_tflops_per_watt", "BF16 per watt", "number", "TFLOPS/W")
    return list_page(
        answer(visit, accelerators, limit=PAGE_SIZE, sort="-bf16_tflops"),
        "Accelerators",
        "GPUs, TPUs and other AI chips. Throughputs are dense peaks, without sparsity.",
        controls,
        [NAME, TableColumn("vendor", "Vendor"), *columns_for(shown), efficiency],
        comparable=True,
    )


def buildouts_page(visit: PageRequest) -> Response:
    columns = [
        NAME,
        TableColumn("countries", "Countries", "countries"),
        TableColumn("pledged", "Pledged", sortable=False),
        *declared("target_power_mw"),
        TableColumn("site_count", "Summed over", "members"),
        TableColumn("power_mw", "Power built", "number", "MW"),
        TableColumn("h100_equivalents", "H100 equivalents built", "number"),
        TableColumn("data_through", "Data through", "date"),
        TableColumn("projected_power_mw", "Power projected", "number", "MW"),
        TableColumn("projected_date", "Projected for", "date"),
    ]
    return list_page(
        answer(visit, buildouts, limit=PAGE_SIZE, sort="-power_mw"),
        "Buildouts",
        "What was pledged, beside what is built and what is projected. Past a buildout's newest data, "
        "what is built by a date is a projection too.",
        [forms.country(visit), forms.OWNER, forms.source(visit), forms.AS_OF],
        columns,
        comparable=True,
    )


def models_page(visit: PageRequest) -> Response:
    makers = [TableColumn("developers", "Developer", "names"), TableColumn("accelerators", "Trained on", "names")]
    return list_page(
        answer(visit, models, limit=PAGE_SIZE, sort="-training_flop"),
        "Models",
        "Trained models, with the compute and the hardware that they took.",
        [Control("developer", "Developer", "Any", suggests="organization"), forms.ACCELERATOR, *forms.RELEASED],
        [NAME, *makers, *declared("training_flop", "hardware_count", "training_hours", "release_date")],
        comparable=True,
    )


def organizations_page(visit: PageRequest) -> Response:
    return list_page(
        answer(visit, organizations, limit=PAGE_SIZE, sort="name"),
        "Organisations",
        "Owners, users, developers and suppliers.",
        [forms.choice("role", "Role", forms.options(organizations, "role")), forms.country(visit), forms.source(visit)],
        [NAME, TableColumn("country", "Based in", "country"), TableColumn("roles", "Roles", "roles")],
    )


def inputs_page(visit: PageRequest) -> Response:
    columns = [
        NAME,
        TableColumn("type", "Type"),
        TableColumn("top_provider", "Largest named provider"),
        TableColumn("top_share_percent", "Its market share", "number", "%"),
        TableColumn("year", "Year"),
        TableColumn("goes_into", "Goes into", "words"),
    ]
    return list_page(
        answer(visit, inputs, limit=PAGE_SIZE, sort="-top_share_percent"),
        "Chip-making inputs",
        "Tools, materials and processes, and the firms that provide them.",
        [
            Control("provider", "Provider", "Any", suggests=""),
            Control("min_top_share_percent", "Share from (%)", "Any"),
        ],
        columns,
    )


def search_page(visit: PageRequest) -> Response:
    return list_page(
        answer(visit, search, wait=not visit.given, limit=PAGE_SIZE),
        "Search",
        "By name or alias: the exact, the current and the large first. Slips, accents and one extra word are forgiven.",
        [Control("q", "Name", "Isambard, H100, TSMC…", suggests=""), forms.ANY_KIND],
        [NAME, TableColumn("kind", "Kind", "kind"), TableColumn("summary", "About", "remark", sortable=False)],
        template="search",
    )
