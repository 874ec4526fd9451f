"""How far the loss of some targets spreads, as arrays: one feed can expose a whole estate."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from computekg.analysis.index.arrays import Floats, Ints, Mask, ints, is_among, mask_of
from computekg.analysis.index.wires import Wires
from computekg.reasoner.loss.evaluation import Loss, exposed_from, lost_from


class Spread:
    """In one horizon. The `gates` are those that it reaches, in order, and the other arrays follow them."""

    def __init__(self, wires: Wires, seeds: Sequence[int], sourced: bool, in_outage: bool) -> None:
        network = wires.network
        closed = network.supply_only if in_outage else ()
        lost = lost_from(network, seeds, sourced, closed)
        lost_gates = np.sort(ints(lost))
        wholly = wires.reached_short_of_markets(lost_gates, sourced, in_outage)
        # Only a market makes a share less than the whole.
        sellers = wholly[wires.is_seller[wholly]].tolist()
        onward = exposed_from(network, dict.fromkeys(sellers, 1.0), sourced, closed)
        by_gate = np.zeros(network.size)
        by_gate[ints(onward)], by_gate[wholly] = list(onward.values()), 1

        self.gates: Ints = np.flatnonzero(by_gate > 0)
        self.exposed: Floats = by_gate[self.gates]
        self.is_lost: Mask = mask_of(self.gates.searchsorted(lost_gates), len(self.gates))
        self.loss = Loss(lost, _ByGate(self.gates, self.exposed))

    def among(self, gates: Ints) -> Ints:
        """Those of them that it reaches."""
        return gates[is_among(gates, self.gates)]


class Horizons(NamedTuple):
    outage: Spread
    supply: Spread
    """The same object as `outage` if they agree."""


def evaluate(wires: Wires, seeds: Sequence[int], sourced: bool) -> Horizons:
    """With `sourced`, a model-labelled link carries no loss, though it still counts as an alternative."""
    outage = Spread(wires, seeds, sourced, in_outage=True)
    differ = wires.is_before_supply_only[outage.gates].any()
    return Horizons(outage, Spread(wires, seeds, sourced, in_outage=False) if differ else outage)


class _ByGate(Mapping[int, float]):
    """A dictionary of them all would cost more than finding them did."""

    def __init__(self, gates: Ints, shares: Floats) -> None:
        self._gates, self._shares = gates, shares

    def __getitem__(self, gate: int) -> float:
        place = bisect_left(self._gates.data, gate)
        if place == len(self._gates) or self._gates.item(place) != gate:
            raise KeyError(gate)
        return self._shares.item(place)

    def __iter__(self) -> Iterator[int]:
        return map(int, self._gates)

    def __len__(self) -> int:
        return len(self._gates)
