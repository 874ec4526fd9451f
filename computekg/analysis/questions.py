"""Every question. REST's routes, the commands and the Python methods all follow from this table.

Commands must start quickly, so an answer's module is imported when its question is first asked.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, get_type_hints

if TYPE_CHECKING:
    from computekg.analysis.answers.entities import EntityParameters
    from computekg.analysis.answers.impact import ImpactParameters
    from computekg.analysis.index.read_index import Index
    from computekg.analysis.parameters import Page, Parameters
    from computekg.analysis.replies import Reply

_QUICK_PAGE = 200
_QUICK_EDGES = 50_000


def _short_page(index: Index, params: Page) -> bool:
    return params.limit <= _QUICK_PAGE


def _short_unsorted_page(index: Index, params: Page) -> bool:
    return params.sort is None and _short_page(index, params)


def _small_loss(index: Index, params: ImpactParameters) -> bool:
    """A loss can spread through a whole estate, and a day's capacity may have to be worked out first."""
    from computekg.analysis.index.losses import losses

    return _short_page(index, params) and not (params.as_of or params.since) and losses(index).edges <= _QUICK_EDGES


def _claims_at_hand(index: Index, params: EntityParameters) -> bool:
    return index.has_ledger(index.node(params.id))


@dataclass(frozen=True)
class Question:
    function: str
    """As `module.function` in `answers/`. Its annotations declare the parameters and the reply."""
    route: str
    """Under /api/v1. `{id}` is the parameter of that name."""
    usage: str
    """The command and its positional parameters, as `deps ID`, with `|` between alternatives. Methods take the same."""
    summary: str
    is_quick: Callable[[Index, Any], bool] = lambda index, params: False
    """Whether a warm index of any size answers these parameters in a few milliseconds, and without the store."""
    columns: str = ""
    """Those of the terminal's table, unless `cli/replies.py` shows the reply in a way of its own."""

    @cached_property
    def name(self) -> str:
        return self.function.partition(".")[2]

    @property
    def arguments(self) -> list[str]:
        return [word.lower().rstrip(".") for word in self.usage.split() if word.isupper()]

    @property
    def takes_more(self) -> bool:
        """Whether the last positional parameter takes all the remaining arguments."""
        return self.usage.endswith("...")

    @cached_property
    def answer(self) -> Callable[[Index, Any], Reply]:
        return getattr(self._module, self.name)  # type: ignore[no-any-return]

    @cached_property
    def parameters(self) -> type[Parameters]:
        return get_type_hints(self.answer)["params"]  # type: ignore[no-any-return]

    @property
    def replies(self) -> Sequence[type[Reply]]:
        """The subclasses in its module's `REPLIES`, if it has any, and the declared reply."""
        return [*getattr(self._module, "REPLIES", {}).values(), get_type_hints(self.answer)["return"]]

    @property
    def _module(self) -> ModuleType:
        return import_module(f"computekg.analysis.answers.{self.function.partition('.')[0]}")


_CAPACITY = "gpu_count power_mw it_power_mw h100_equivalents"
# fmt: off
_ALL = (
    Question("search.search", "search", "search Q",
             "Find entities by name or alias", _short_unsorted_page, "id name kind summary"),
    Question("entities.entity", "entities/{id}", "show ID",
             "One entity, with each fact's source and the values that lost", _claims_at_hand),
    Question("facilities.facilities", "facilities", "list facilities",
             "Clusters, sites or HPC systems", _short_page,
             f"name status country owners users {_CAPACITY} rank rmax_tflops operational_since"),
    Question("accelerators.accelerators", "accelerators", "list accelerators",
             "Accelerators, with measures per watt and per dollar",
             columns="name memory_gb tdp_w bf16_tflops fp8_tflops fp8_tflops_per_watt release_date"),
    Question("buildouts.buildouts", "buildouts", "list buildouts",
             "Buildouts: pledged, built and projected",
             columns=f"name site_count {_CAPACITY} projected_power_mw target_power_mw pledged"),
    Question("organizations.organizations", "organizations", "list organizations",
             "Owners, users and suppliers", columns="id name country roles"),
    Question("models.models", "models", "list models",
             "Trained models and their hardware", columns="name developers release_date training_flop accelerators"),
    Question("inputs.inputs", "inputs", "list inputs",
             "Chip-making tools and materials, with their providers' market shares",
             columns="name type top_provider top_share_percent year"),
    Question("estate.components", "components", "list components",
             "The halls, racks, nodes, power, cooling and switches of your estate",
             columns="name type status part_of gpu_count it_power_mw load_mw power_limit_mw"),
    Question("estate.services", "services", "list services",
             "The services that run on your estate", columns="name status owners depends_on"),
    Question("sources.sources", "sources", "list sources | sources",
             "The sources, with editions, licences and credits",
             columns="name tier edition data_through licence credit"),
    Question("totals.totals", "totals", "totals",
             "Sums over facilities of one kind, whole or by group", _short_page),
    Question("series.series", "series", "series",
             "Totals at the end of each month, quarter or year",
             columns=f"date projected name count {_CAPACITY} low high missing_power_mw missing_h100_equivalents"),
    Question("stock.stock", "stock", "stock",
             "The world's stock of accelerators, by owner, vendor or model, with its range"),
    Question("dependencies.dependencies", "dependencies/{id}", "deps ID",
             "All that something depends on, with a path to each"),
    Question("impact.impact", "impact/{id}", "impact ID ALSO...",
             "What stops, and what cannot be replaced, if these are lost", _small_loss),
    Question("why.why", "why", "why SUBJECT RELATION OBJECT",
             "The facts and axioms behind a statement"),
    Question("chokepoints.chokepoints", "chokepoints", "chokepoints",
             "Suppliers, inputs or components, by what the loss of each would cost"),
    Question("compare.compare", "compare", "compare ID...",
             "Accelerators, facilities, buildouts or models side by side"),
    Question("timeline.timeline", "timeline/{id}", "timeline ID",
             "How a facility or a buildout has grown, and is projected to",
             columns=f"date projected name {_CAPACITY} capital_cost_usd"),
    Question("estimates.estimate_scaling", "estimate/scaling", "estimate scaling",
             "A job's time on many machines, by Amdahl's law"),
    Question("estimates.estimate_failures", "estimate/failures", "estimate failures",
             "Time between failures, checkpoints and goodput"),
    Question("training.estimate_training", "estimate/training", "estimate training",
             "A training run's days and energy"),
    Question("checks.checks", "checks", "list checks",
             "Gaps, disagreements and warnings", columns="severity source row message"),
)
# fmt: on

QUESTIONS = {question.name: question for question in _ALL}

GROUPS = {
    "list": "List facilities, accelerators, buildouts and more, with filters",
    "estimate": "Estimate scaling, failures or a training run",
}

COMMANDS: dict[str, dict[str, Question]] = {}
"""Each command's questions, by the word that follows it. That word is empty unless the command is a group."""
for _question in _ALL:
    for _usage in _question.usage.split("|"):
        _command, *_what = (word for word in _usage.split() if not word.isupper())
        COMMANDS.setdefault(_command, {})["".join(_what)] = _question
