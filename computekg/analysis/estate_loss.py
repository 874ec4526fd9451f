"""A loss as an operator sees it: the services that stop, and the figures among their own facilities."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from computekg.analysis.index.arrays import Ints, Mask
from computekg.analysis.index.exposure import Exposure
from computekg.analysis.index.losses import losses
from computekg.analysis.index.read_index import Index
from computekg.analysis.index.scenario import Scenario
from computekg.analysis.loss_figures import Horizon, weighed
from computekg.analysis.replies import Named, Shape
from computekg.analysis.selection import users_own
from computekg.ontology.kinds import ESTATE_KINDS, FACILITY_KINDS

_MOST_NAMED = 10


class SomeServices(Shape):
    count: int
    first: list[Named] = Field(description=f"At most {_MOST_NAMED}; `kind=service` lists them all")


class ServiceLoss(Shape):
    """In an outage, among all current services, whatever the filters are."""

    lost: SomeServices
    at_risk: SomeServices


class OwnLoss(Shape):
    """Among the facilities that the user's files speak of, and any others that are affected."""

    count: int
    other_suppliers: int
    unknown: int
    outage: Horizon
    supply: Horizon


def service_loss(index: Index, scenario: Scenario) -> ServiceLoss | None:
    table, known = index.all_tables["service"], losses(index)
    if not table.size:
        return None
    exposure = known.exposure(scenario, known.capacity("service"))
    positions = np.flatnonzero(exposure.affected & table.present.current)
    lost, at_risk = exposure.shares(positions)[:2] > 0

    def some(chosen: Ints) -> SomeServices:
        first = [index.directory.named(table.nodes[position]) for position in chosen[:_MOST_NAMED].tolist()]
        return SomeServices(count=len(chosen), first=first)

    return ServiceLoss(lost=some(positions[lost]), at_risk=some(positions[at_risk & ~lost]))


def own_loss(index: Index, targets: Sequence[int], exposure: Exposure, counted: Mask) -> OwnLoss | None:
    """Public data names no PDU or switch, so it is all `unknown` when one is lost, and drowns the estate's figures."""
    kind, kinds, designs = exposure.capacity.table.kind, index.directory.kinds, losses(index).network.facts.designs
    if kind not in FACILITY_KINDS or any(kinds[target] not in ESTATE_KINDS or target in designs for target in targets):
        return None
    mine = counted & users_own(index, kind)
    own = mine | (counted & exposure.affected)
    if not mine.any() or np.array_equal(own, counted):
        return None
    figures = weighed(index, exposure, own)
    return OwnLoss(
        count=int(np.count_nonzero(own)),
        other_suppliers=figures.tallies["other_suppliers"].count,
        unknown=figures.tallies["unknown"].count,
        outage=figures.outage,
        supply=figures.supply,
    )
