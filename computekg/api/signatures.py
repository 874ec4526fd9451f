"""The question methods' types, for type checkers. `python -m tests.api.signatures` writes this file."""

from typing import TYPE_CHECKING, Any, Literal, overload

if TYPE_CHECKING:
    from computekg.analysis.answers.accelerators import Accelerators
    from computekg.analysis.answers.buildouts import Buildouts
    from computekg.analysis.answers.checks import Checks
    from computekg.analysis.answers.chokepoints import Chokepoints
    from computekg.analysis.answers.compare import Compare
    from computekg.analysis.answers.dependencies import Dependencies
    from computekg.analysis.answers.entities import EntityReply
    from computekg.analysis.answers.estate import Components, Services
    from computekg.analysis.answers.estimates import Failures, Scaling
    from computekg.analysis.answers.facilities import Facilities
    from computekg.analysis.answers.impact import Impact
    from computekg.analysis.answers.inputs import Inputs
    from computekg.analysis.answers.models import Models
    from computekg.analysis.answers.organizations import Organizations
    from computekg.analysis.answers.search import Matches
    from computekg.analysis.answers.series import Series
    from computekg.analysis.answers.sources import SourceList
    from computekg.analysis.answers.stock import Stock
    from computekg.analysis.answers.timeline import Timeline
    from computekg.analysis.answers.totals import Totals
    from computekg.analysis.answers.training import Training
    from computekg.analysis.answers.why import Why
    from computekg.store.tags import TagList


class Signatures:
    if TYPE_CHECKING:

        def search(self, q: str, **parameters: Any) -> Matches:
            """Find entities by name or alias."""

        def show(self, id: str, **parameters: Any) -> EntityReply:
            """One entity, with each fact's source and the values that lost."""

        @overload
        def list(self, what: Literal["facilities"] = ..., **parameters: Any) -> Facilities:
            """Clusters, sites or HPC systems."""

        @overload
        def list(self, what: Literal["accelerators"], **parameters: Any) -> Accelerators:
            """Accelerators, with measures per watt and per dollar."""

        @overload
        def list(self, what: Literal["buildouts"], **parameters: Any) -> Buildouts:
            """Buildouts: pledged, built and projected."""

        @overload
        def list(self, what: Literal["organizations"], **parameters: Any) -> Organizations:
            """Owners, users and suppliers."""

        @overload
        def list(self, what: Literal["models"], **parameters: Any) -> Models:
            """Trained models and their hardware."""

        @overload
        def list(self, what: Literal["inputs"], **parameters: Any) -> Inputs:
            """Chip-making tools and materials, with their providers' market shares."""

        @overload
        def list(self, what: Literal["components"], **parameters: Any) -> Components:
            """The halls, racks, nodes, power, cooling and switches of your estate."""

        @overload
        def list(self, what: Literal["services"], **parameters: Any) -> Services:
            """The services that run on your estate."""

        @overload
        def list(self, what: Literal["sources"], **parameters: Any) -> SourceList:
            """The sources, with editions, licences and credits."""

        @overload
        def list(self, what: Literal["checks"], **parameters: Any) -> Checks:
            """Gaps, disagreements and warnings."""

        @overload
        def list(self, what: Literal["tags"], **parameters: Any) -> TagList:
            """The tags, which `at` answers from."""

        @overload
        def list(self, what: str, **parameters: Any) -> Any:
            """List facilities, accelerators, buildouts and more, with filters."""

        def list(self, *arguments: Any, **parameters: Any) -> Any:
            """List facilities, accelerators, buildouts and more, with filters."""

        def sources(self, **parameters: Any) -> SourceList:
            """The sources, with editions, licences and credits."""

        def totals(self, **parameters: Any) -> Totals:
            """Sums over facilities of one kind, whole or by group."""

        def series(self, **parameters: Any) -> Series:
            """Totals at the end of each month, quarter or year."""

        def stock(self, **parameters: Any) -> Stock:
            """The world's stock of accelerators, by owner, vendor or model, with its range."""

        def deps(self, id: str, **parameters: Any) -> Dependencies:
            """All that something depends on, with a path to each."""

        def impact(self, id: str, *also: str, **parameters: Any) -> Impact:
            """What stops, and what cannot be replaced, if these are lost."""

        def why(self, subject: str, relation: str, object: str, **parameters: Any) -> Why:
            """The facts and axioms behind a statement."""

        def chokepoints(self, **parameters: Any) -> Chokepoints:
            """Suppliers, inputs or components, by what the loss of each would cost."""

        def compare(self, *id: str, **parameters: Any) -> Compare:
            """Accelerators, facilities, buildouts or models side by side."""

        def timeline(self, id: str, **parameters: Any) -> Timeline:
            """How a facility or a buildout has grown, and is projected to."""

        @overload
        def estimate(self, what: Literal["scaling"] = ..., **parameters: Any) -> Scaling:
            """A job's time on many machines, by Amdahl's law."""

        @overload
        def estimate(self, what: Literal["failures"], **parameters: Any) -> Failures:
            """Time between failures, checkpoints and goodput."""

        @overload
        def estimate(self, what: Literal["training"], **parameters: Any) -> Training:
            """A training run's days and energy."""

        @overload
        def estimate(self, what: str, **parameters: Any) -> Any:
            """Estimate scaling, failures or a training run."""

        def estimate(self, *arguments: Any, **parameters: Any) -> Any:
            """Estimate scaling, failures or a training run."""
