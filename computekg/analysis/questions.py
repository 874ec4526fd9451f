"""Every question. REST's routes, the commands and the Python API all follow from this table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from computekg.analysis.answers import (
    accelerators,
    buildouts,
    checks,
    chokepoints,
    compare,
    dependencies,
    entities,
    estimates,
    facilities,
    impact,
    inputs,
    models,
    organizations,
    search,
    series,
    sources,
    timeline,
    totals,
    training,
    why,
)
from computekg.analysis.index.read_index import Index
from computekg.analysis.parameters import Page, Parameters
from computekg.analysis.replies import Reply

_QUICK_PAGE = 200


def _never(index: Index, params: Parameters) -> bool:
    return False


def _short_page(index: Index, params: Page) -> bool:
    return params.limit <= _QUICK_PAGE


def _short_unsorted_page(index: Index, params: Page) -> bool:
    return params.sort is None and _short_page(index, params)


def _claims_at_hand(index: Index, params: entities.EntityParameters) -> bool:
    return index.has_ledger(index.node(params.id))


@dataclass(frozen=True)
class Question:
    route: str
    """Under /api/v1. `{id}` is the parameter of that name."""
    answer: Callable[[Index, Any], Reply]
    summary: str
    is_quick: Callable[[Index, Any], bool] = _never
    """Whether a warm index of any size answers these parameters in a few milliseconds, and without the store."""
    variants: Sequence[type[Reply]] = ()
    """The subclasses of its reply that it can give."""

    @property
    def name(self) -> str:
        return self.answer.__name__

    @cached_property
    def parameters(self) -> type[Parameters]:
        declared: type[Parameters] = get_type_hints(self.answer)["params"]
        return declared

    @cached_property
    def reply(self) -> type[Reply]:
        declared: type[Reply] = get_type_hints(self.answer)["return"]
        return declared


_ALL = (
    Question("search", search.search, "Find entities by name or alias", _short_unsorted_page),
    Question(
        "entities/{id}",
        entities.entity,
        "One entity, with each fact's source and the values that lost",
        _claims_at_hand,
        variants=tuple(dict.fromkeys(entities.REPLIES.values())),
    ),
    Question("facilities", facilities.facilities, "Clusters, sites or HPC systems", _short_page),
    Question("accelerators", accelerators.accelerators, "Accelerators, with measures per watt and per dollar"),
    Question("buildouts", buildouts.buildouts, "Buildouts: pledged, built and projected"),
    Question("organizations", organizations.organizations, "Owners, users and suppliers"),
    Question("models", models.models, "Trained models and their hardware"),
    Question("inputs", inputs.inputs, "Chip-making tools and materials, with their providers' market shares"),
    Question("sources", sources.sources, "The sources, with editions, licences and credits"),
    Question("totals", totals.totals, "Sums over facilities of one kind, whole or by group", _short_page),
    Question("series", series.series, "Totals at the end of each month, quarter or year"),
    Question("dependencies/{id}", dependencies.dependencies, "All that something depends on, with a path to each"),
    Question("impact/{id}", impact.impact, "What is hit if a supplier, chip, input or country is lost", _short_page),
    Question("why", why.why, "The facts and axioms behind a statement"),
    Question("chokepoints", chokepoints.chokepoints, "Suppliers and inputs by the capacity that depends on them"),
    Question("compare", compare.compare, "Accelerators, facilities, buildouts or models side by side"),
    Question("timeline/{id}", timeline.timeline, "How a facility or a buildout has grown, and is projected to"),
    Question("estimate/scaling", estimates.estimate_scaling, "A job's time on many machines, by Amdahl's law"),
    Question("estimate/failures", estimates.estimate_failures, "Time between failures, checkpoints and goodput"),
    Question("estimate/training", training.estimate_training, "A training run's days and energy"),
    Question("checks", checks.checks, "Gaps, disagreements and warnings"),
)

QUESTIONS = {question.name: question for question in _ALL}
