"""The methods that give REST's answers. Keyword arguments are the route's parameters, and results its replies."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

from computekg.api.handle import Handle
from computekg.errors import ParameterError

if TYPE_CHECKING:
    from computekg.analysis.answers.accelerators import Accelerators
    from computekg.analysis.answers.buildouts import Buildouts
    from computekg.analysis.answers.chokepoints import Chokepoints
    from computekg.analysis.answers.compare import Compare
    from computekg.analysis.answers.dependencies import Dependencies
    from computekg.analysis.answers.entities import EntityReply
    from computekg.analysis.answers.estimates import Failures, Scaling
    from computekg.analysis.answers.facilities import Facilities
    from computekg.analysis.answers.impact import Impact
    from computekg.analysis.answers.search import Matches
    from computekg.analysis.answers.series import Series
    from computekg.analysis.answers.sources import SourceList
    from computekg.analysis.answers.timeline import Timeline
    from computekg.analysis.answers.totals import Totals
    from computekg.analysis.answers.training import Training
    from computekg.analysis.answers.why import Why
    from computekg.analysis.replies import Listing

LISTS = ("facilities", "accelerators", "buildouts", "organizations", "models", "inputs", "sources", "checks")
ESTIMATES = ("scaling", "failures", "training")


# A question's reply type is in its row of the table of questions, where a type checker cannot follow it.
# mypy: disable-error-code="no-any-return"
class Answers(Handle):
    def search(self, q: str, **parameters: Any) -> Matches:
        """Entities by name or alias, forgiving slips and accents."""
        return self._ask("search", {"q": q, **parameters})

    def show(self, id: str) -> EntityReply:
        """One entity, with each fact's source and the values that lost."""
        return self._ask("entity", {"id": id})

    @overload
    def list(self, what: Literal["facilities"] = ..., **parameters: Any) -> Facilities: ...

    @overload
    def list(self, what: Literal["accelerators"], **parameters: Any) -> Accelerators: ...

    @overload
    def list(self, what: Literal["buildouts"], **parameters: Any) -> Buildouts: ...

    @overload
    def list(self, what: str, **parameters: Any) -> Listing[Any]: ...

    def list(self, what: str = "facilities", **parameters: Any) -> Listing[Any]:
        """A page of one of REST's lists."""
        return self._ask(_one_of(what, LISTS), parameters)

    def sources(self, **parameters: Any) -> SourceList:
        """The sources, with editions, licences and credits."""
        return self._ask("sources", parameters)

    def totals(self, **parameters: Any) -> Totals:
        """Sums over facilities of one kind, whole or `by` group."""
        return self._ask("totals", parameters)

    def series(self, **parameters: Any) -> Series:
        """Totals over time. The parameter `from` is spelled `from_`."""
        return self._ask("series", parameters)

    def deps(self, id: str, **parameters: Any) -> Dependencies:
        """All that something depends on, with a path to each."""
        return self._ask("dependencies", {"id": id, **parameters})

    def why(self, subject: str, relation: str, object: str) -> Why:
        """The facts and axioms behind a statement."""
        return self._ask("why", {"subject": subject, "relation": relation, "object": object})

    def impact(self, id: str, **parameters: Any) -> Impact:
        """What is hit if a supplier, a chip, an input or a country's suppliers are lost."""
        return self._ask("impact", {"id": id, **parameters})

    def chokepoints(self, **parameters: Any) -> Chokepoints:
        """Suppliers and inputs, by the capacity that depends on them."""
        return self._ask("chokepoints", parameters)

    def compare(self, *ids: str, **parameters: Any) -> Compare:
        """Two to twenty things side by side, with ratios to the first."""
        return self._ask("compare", {"id": ids, **parameters})

    def timeline(self, id: str, **parameters: Any) -> Timeline:
        """How a facility or a buildout has grown, and is projected to."""
        return self._ask("timeline", {"id": id, **parameters})

    @overload
    def estimate(self, what: Literal["scaling"], **parameters: Any) -> Scaling: ...

    @overload
    def estimate(self, what: Literal["failures"], **parameters: Any) -> Failures: ...

    @overload
    def estimate(self, what: Literal["training"], **parameters: Any) -> Training: ...

    def estimate(self, what: str, **parameters: Any) -> Scaling | Failures | Training:
        """One of the three estimates, with its assumptions."""
        return self._ask(f"estimate_{_one_of(what, ESTIMATES)}", parameters)

    def _ask(self, question: str, given: Mapping[str, object]) -> Any:
        from computekg.analysis.questions import QUESTIONS

        return self._session().ask(QUESTIONS[question], given)


def _one_of(what: str, allowed: tuple[str, ...]) -> str:
    if what not in allowed:
        raise ParameterError("what", f"'{what}' is none of {', '.join(allowed)}")
    return what
