"""The forms of the three estimates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fastapi import Response

from computekg.analysis.answers.accelerators import THROUGHPUTS
from computekg.analysis.answers.estimates import LLAMA_3_MTBF_HOURS, Estimate, estimate_failures, estimate_scaling
from computekg.analysis.answers.training import Training, estimate_training
from computekg.analysis.index.read_index import Index
from computekg.analysis.wording import field_words
from computekg.service.explorer import forms
from computekg.service.explorer.answers import answer
from computekg.service.explorer.caveats import is_labelled
from computekg.service.explorer.columns import TableColumn
from computekg.service.explorer.forms import Control
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.rendering import render


class Sheet(NamedTuple):
    function: Callable[[Index, Any], Estimate]
    lead: str
    controls: Sequence[Control]
    results: Sequence[TableColumn]
    example: Mapping[str, object]


_FACILITY = Control("facility", "Or on a facility", "A name", suggests="")
_TRAINING = Sheet(
    estimate_training,
    "How long a training run takes on given hardware, and the energy that it uses.",
    [
        Control("flop", "Compute (FLOP)", "3.8e25"),
        Control("accelerator", "Accelerator", "B200", suggests="accelerator"),
        Control("count", "How many", "16,384"),
        _FACILITY,
        Control("utilization", "Utilisation (0 to 1)", "0.4"),
    ],
    [
        TableColumn("days", "Duration", "number", "days"),
        TableColumn("energy_mwh", "Energy", "number", "MWh"),
        TableColumn("power_mw", "Power", "number", "MW"),
        TableColumn("accelerator_hours", "Accelerator time", "number", "h"),
    ],
    {"flop": "3.8e25", "accelerator": "B200", "count": 16384},
)
_FAILURES = Sheet(
    estimate_failures,
    "How often a large job is interrupted, how often to checkpoint, and how much of its time does lasting work.",
    [
        Control("machines", "Machines", "100,000"),
        _FACILITY,
        Control("mtbf_hours", "Each one's MTBF (hours)", f"{LLAMA_3_MTBF_HOURS:,}"),
        Control("checkpoint_minutes", "Minutes per checkpoint", "5"),
    ],
    [
        TableColumn("hours_between_failures", "Between failures", "number", "h"),
        TableColumn("failures_per_day", "Failures", "number", "a day"),
        TableColumn("checkpoint_interval_hours", "Best checkpoint interval", "number", "h"),
        TableColumn("goodput", "Goodput", "share"),
    ],
    {"machines": 100_000},
)
_SCALING = Sheet(
    estimate_scaling,
    "How long a job takes on many machines, by Amdahl's law.",
    [
        Control("days", "Days on one machine", "100"),
        Control("serial_days", "Of which serial", "5"),
        Control("machines", "Machines", "10"),
    ],
    [
        TableColumn("days", "Duration", "number", "days"),
        TableColumn("speedup", "Speedup", "number", "×"),
        TableColumn("efficiency", "Efficiency", "share"),
    ],
    {"days": 100, "serial_days": 5, "machines": 10},
)


def training_page(visit: PageRequest) -> Response:
    precisions = {name: name.upper() for name in forms.options(estimate_training, "precision")}
    return _page(visit, _TRAINING, Control("precision", "Precision", choices=precisions))


def failures_page(visit: PageRequest) -> Response:
    return _page(visit, _FAILURES)


def scaling_page(visit: PageRequest) -> Response:
    return _page(visit, _SCALING)


def _page(visit: PageRequest, sheet: Sheet, *more: Control) -> Response:
    asked = answer(visit, sheet.function, wait=not visit.given)
    form = forms.form(asked, [*sheet.controls, *more])
    labelled = list(_labelled(visit, asked.reply)) if asked.reply else []
    return render(
        visit, "estimate", asked.status, answer=asked, sheet=sheet, form=form, links=asked.links(), labelled=labelled
    )


def _labelled(visit: PageRequest, reply: Estimate) -> Iterator[str]:
    """The model-labelled figures that went into it."""
    facility = getattr(reply, "facility", None)
    used = [(facility, "gpu_count")]
    if isinstance(reply, Training):
        throughput = next(field.name for field in THROUGHPUTS if field.name.startswith(f"{reply.precision}_"))
        of_chips = [throughput, *(["tdp_w"] if reply.power_basis == "tdp" else [])]
        used += [(visit.named(chips.accelerator_id), field) for chips in reply.chips for field in of_chips]
        used += [(facility, "power_mw")] if reply.power_basis == "facility" else []
    return (f"{row.name}'s {field_words(field)}" for row, field in used if row and is_labelled(visit, row, field))
