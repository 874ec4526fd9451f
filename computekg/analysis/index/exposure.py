"""What one scenario does to the capacity of one kind of facility."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from computekg.analysis.index.arrays import Floats, Ints, Mask, ints, mask_of, read_only
from computekg.analysis.index.capacity import Capacity
from computekg.analysis.index.scenario import Doubt, Roles, Scenario
from computekg.analysis.index.spread import Spread
from computekg.analysis.replies import Tally
from computekg.reasoner.loss.evaluation import of_blend
from computekg.reasoner.loss.facts import SITE_ROLES
from computekg.reasoner.loss.holders import MEASURES

SHARES = ("outage_lost", "outage_at_risk", "supply_lost", "supply_at_risk")
_WIDTH = len(MEASURES)
_DIGITS = 12


class Doubtful(NamedTuple):
    """The capacity whose suppliers are not known."""

    rows: Mask
    shares: Floats
    """By measure and facility."""
    facilities: Mask
    """Those whose verdict is in doubt."""


def doubtful(capacity: Capacity, roles: Roles, doubt: Doubt) -> Doubtful:
    rows = np.array([roles.doubts_chips(blend, doubt) for blend in capacity.blends], np.bool_)[capacity.blend_numbers]
    # A verdict goes by the models that a holder names, even if its count is more than theirs.
    is_named = np.array([bool(blend) for blend in capacity.blends], np.bool_)[capacity.blend_numbers]
    deciding = rows & (is_named | ~np.isin(capacity.holders, capacity.holders[is_named]))
    for role in doubt.roles:
        if role in SITE_ROLES:
            lacking = ~np.isin(capacity.holders, ints(roles.known(role, doubt)))
            rows, deciding = rows | lacking, deciding | lacking
    chosen = np.flatnonzero(rows)
    facilities = mask_of(capacity.positions[deciding & (capacity.shares[0] > 0)], capacity.table.size)
    return Doubtful(rows, capacity.by_facility(chosen, np.ones(len(chosen))), facilities)


class _Reached(NamedTuple):
    """The rows that a loss reaches, with their numbers."""

    rows: Ints
    lost: Floats
    exposed: Floats


class Figure:
    """One sum of shares of capacity, for any choice of facilities.

    Most facilities count whole or not at all, just as they do in a verdict's tally, which a reply has anyway. So only
    their differences from that verdict are kept and summed.
    """

    def __init__(self, shares: Floats, amounts: Floats, verdicts: Mapping[str, Mask]) -> None:
        some, whole = shares.max(0, initial=0) > 0, shares.min(0, initial=1) == 1
        differing = {"": some} | {name: np.where(mask, ~whole, some) for name, mask in verdicts.items()}
        self._verdict = min(differing, key=lambda name: np.count_nonzero(differing[name]))
        self._positions = at = np.flatnonzero(differing[self._verdict])
        base = verdicts[self._verdict][at].astype(np.float64) if self._verdict else np.zeros(len(at))
        members, own = some[at] - base, amounts[:, at]
        self._terms = np.vstack([(shares[:, at] - base) * np.nan_to_num(own), members * ~np.isnan(own), members])

    def among(self, chosen: Mask, tallies: Mapping[str, Tally]) -> list[float | None]:
        """In each of MEASURES; None where no facility that it concerns has that figure."""
        terms = self._terms.dot(chosen.take(self._positions)).tolist()
        sums, known, count = terms[:_WIDTH], terms[_WIDTH:-1], terms[-1]
        if tally := tallies.get(self._verdict):
            count += tally.count
            for place, name in enumerate(MEASURES):
                sums[place] += getattr(tally, name) or 0
                known[place] += tally.count - getattr(tally.missing, name)
        return [max(0.0, total) if stated or not count else None for total, stated in zip(sums, known, strict=True)]


class Exposure:
    """Masks are over the capacity's facilities."""

    def __init__(self, scenario: Scenario, capacity: Capacity, doubtful: Sequence[Doubtful]) -> None:
        """`doubtful` is for an outage and for supply."""
        self.capacity, self._doubtful = capacity, doubtful
        # The scenario keeps its exposures, so keeping it here would make a cycle.
        self.targets, self.paths, self._sourced = scenario.targets, scenario.paths, scenario.sourced
        self._holds_roles = bool(scenario.held_roles)
        outage, supply = scenario.horizons
        self._supply = self._reached(supply)
        self._outage = self._supply if outage is supply else self._reached(outage)
        self.affected = read_only(mask_of(capacity.positions[self._supply.rows], capacity.table.size))
        self.items: dict[Any, Any] = {}
        """For an answer to keep the items that it has made."""

    def _reached(self, spread: Spread) -> _Reached:
        capacity, loss = self.capacity, spread.loss
        blend_lost, blend_exposed = np.zeros((2, len(capacity.blends)))
        models = spread.among(ints(capacity.blends_with)).tolist()
        for number in {number for model in models for number in capacity.blends_with[model]}:
            blend_lost[number], blend_exposed[number] = of_blend(capacity.blends[number], loss, self._sourced)
        by_chips = capacity.by_blend.of_all(np.flatnonzero(blend_exposed).tolist())
        by_holder = capacity.by_holder.of_many(spread.gates)
        places = spread.gates.searchsorted(capacity.holders[by_holder])
        own_lost, own_exposed = spread.is_lost[places], spread.exposed[places]
        rows = np.concatenate([by_holder, by_chips[~np.isin(by_chips, by_holder)]])
        lost, exposed = blend_lost[capacity.blend_numbers[rows]], blend_exposed[capacity.blend_numbers[rows]]
        for numbers, own in ((lost, own_lost), (exposed, own_exposed)):
            numbers[: len(own)] = np.maximum(numbers[: len(own)], own)
        return _Reached(rows, lost, exposed)

    @property
    def unknown_shares(self) -> Floats:
        """Of each facility that is not affected, the share whose suppliers are not known."""
        shares: Floats = self._doubtful[1].shares[0].round(9)
        return shares

    @cached_property
    def verdicts(self) -> dict[str, Mask]:
        others = ~(self.affected | self._doubtful[1].facilities) & self._holds_roles
        return {"affected": self.affected, "other_suppliers": others, "unknown": ~(self.affected | others)}

    @cached_property
    def figures(self) -> dict[str, Figure | None]:
        """By names such as `supply_at_risk`; None for one that is nothing everywhere."""
        capacity, figures = self.capacity, dict[str, Figure | None]()

        def add(name: str, shares: Floats | None) -> None:
            is_something = shares is not None and (shares := shares.round(_DIGITS)).any()
            figures[name] = (
                Figure(shares, capacity.amounts, self.verdicts) if shares is not None and is_something else None
            )

        def summed(rows: Ints, factors: Floats) -> Floats | None:
            return capacity.by_facility(rows, factors) if factors.any() else None

        for horizon, reached, doubt in zip(
            ("outage", "supply"), (self._outage, self._supply), self._doubtful, strict=True
        ):
            rows, lost, exposed = reached
            add(f"{horizon}_lost", summed(rows, lost))
            add(f"{horizon}_at_risk", summed(rows, exposed - lost))
            settled = summed(rows, exposed * doubt.rows[rows])
            add(f"{horizon}_unknown", doubt.shares if settled is None else doubt.shares - settled)
        add("reached", summed(self._supply.rows, np.ones(len(self._supply.rows))))
        return figures

    @cached_property
    def _shares(self) -> tuple[Ints, Floats]:
        affected, capacity = np.flatnonzero(self.affected), self.capacity
        shares = [
            np.bincount(capacity.positions[rows], capacity.shares[0][rows] * factors, capacity.table.size)[affected]
            for rows, lost, exposed in (self._outage, self._supply)
            for factors in (lost, exposed - lost)
        ]
        return affected, np.array(shares, np.float64).round(9)

    def shares(self, positions: Ints) -> Floats:
        """Each of SHARES for these facilities. They are shares of the accelerators, where those are counted."""
        affected, shares = self._shares
        found, chosen = np.zeros((len(SHARES), len(positions))), self.affected[positions]
        found[:, chosen] = shares[:, affected.searchsorted(positions[chosen])]
        return found
