"""A loss of supply over the world's whole stock of accelerators."""

from collections.abc import Sequence
from datetime import date

from pydantic import Field

from computekg.analysis.index.losses import losses
from computekg.analysis.index.read_index import Index
from computekg.analysis.index.scenario import Doubt, Scenario
from computekg.analysis.index.stock import Quarter, quarter_on
from computekg.analysis.loss_figures import Amounts, Horizon, amounts_of
from computekg.rdf.terms import CKG
from computekg.wording import brief, percent


class WorldLoss(Horizon):
    """What could not be built again of the whole stock, whatever the facility filters are. It has no power."""

    date: str = Field(description="The end of the last complete quarter by the day asked", examples=["2025-12-31"])
    model_labelled: Amounts = Field(description="The part of lost and at_risk that rests on model-labelled links")
    known_foundry: Amounts = Field(description="The part of the total whose foundry is known, by any evidence")
    known_foundry_model_labelled: Amounts = Field(description="The part of that which rests on model-labelled links")

    @property
    def note(self) -> str:
        def share(part: Amounts) -> str:
            return percent((part.h100_equivalents or 0) / whole if (whole := self.total.h100_equivalents) else None)

        return (
            f"Of the world's {brief(self.total.h100_equivalents)} H100 equivalents on {self.date}, {share(self.lost)} "
            f"could not be built again, {share(self.at_risk)} is at risk and {share(self.unknown)} is unknown; "
            f"{share(self.model_labelled)} of the stock is lost or at risk only by model-labelled links. "
            f"The foundry is known for {share(self.known_foundry)} of the stock, and for "
            f"{share(self.known_foundry_model_labelled)} only by such links."
        )


def world_loss(index: Index, scenario: Scenario, day: date | None) -> WorldLoss | None:
    quarter = quarter_on(index, day)
    if quarter is None:
        return None
    known: WorldLoss | None = scenario.exposures.get(quarter.day)
    if known is None:
        known = scenario.exposures[quarter.day] = _weighed(index, scenario, quarter)
    return known


def _weighed(index: Index, scenario: Scenario, quarter: Quarter) -> WorldLoss:
    estimates, known = quarter.by_chip, losses(index)

    def amounts(shares: Sequence[float]) -> Amounts:
        parts = [(share, estimate) for share, estimate in zip(shares, estimates, strict=True) if share > 0]
        chips = [None if estimate.chips is None else share * estimate.chips for share, estimate in parts]
        equivalents = sum(share * estimate.h100_equivalents for share, estimate in parts)
        return amounts_of([None if None in chips else sum(filter(None, chips)), equivalents, None, None])

    asked, sourced = (
        [each.supply_of_chips(estimate.models, estimate.vendor) for estimate in estimates]
        for each in (scenario, known.scenario(scenario.targets, "sourced"))
    )
    by_any, by_source = (
        [bool(estimate.models) and made.issuperset(estimate.models) for estimate in estimates]
        for made in (known.roles.known(CKG.fabricatedBy, Doubt((), False, False, only)) for only in (False, True))
    )
    return WorldLoss(
        lost=amounts([shares.lost for shares in asked]),
        at_risk=amounts([shares.at_risk for shares in asked]),
        unknown=amounts([shares.unknown for shares in asked]),
        total=amounts([1] * len(estimates)),
        date=quarter.day.isoformat(),
        model_labelled=amounts([a.lost + a.at_risk - s.lost - s.at_risk for a, s in zip(asked, sourced, strict=True)]),
        known_foundry=amounts(by_any),
        known_foundry_model_labelled=amounts([one - other for one, other in zip(by_any, by_source, strict=True)]),
    )
