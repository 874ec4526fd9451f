"""What the loss of each supplier or component alone would cost, without a pass over all capacity for each."""

from collections.abc import Iterator, Mapping, Set
from functools import cached_property
from typing import NamedTuple

import numpy as np

from computekg.analysis.index.arrays import Mask, ints
from computekg.analysis.index.capacity import Capacity
from computekg.analysis.replies import SUMMED
from computekg.rdf.walks import reachable
from computekg.reasoner.loss.evaluation import Loss, exposed_from, lost_from, of_blend, seeds_of
from computekg.reasoner.loss.holders import MEASURES
from computekg.reasoner.loss.network import Network


class Cost(NamedTuple):
    """In the horizon of supply."""

    lost: float
    at_risk: float


class _Row(NamedTuple):
    blend: int
    amount: float
    has_share: bool


class Ranking:
    """The counted facilities' capacity in one measure, by holder and by blend of chips."""

    def __init__(self, network: Network, capacity: Capacity, counted: Mask, measure: str, sourced: bool) -> None:
        self._network, self._capacity, self._sourced = network, capacity, sourced
        rows = np.flatnonzero(counted[capacity.positions])
        amounts = capacity.shares[MEASURES.index(measure) if measure in MEASURES else 0][rows]
        if measure != "count":
            amounts *= np.nan_to_num(capacity.sums.columns[SUMMED.index(measure)].values)[capacity.positions[rows]]
        blends, holders, has_share = (
            capacity.blend_numbers[rows],
            capacity.holders[rows],
            capacity.shares.sum(0)[rows] > 0,
        )
        by_blend = np.bincount(blends, amounts, len(capacity.blends)).tolist()
        self.by_blend: dict[int, float] = {blend: by_blend[blend] for blend in np.unique(blends).tolist()}
        self._sharing = set(np.unique(blends[has_share]).tolist())
        self._by_holder: dict[int, list[_Row]] = {}
        needy = np.isin(holders, ints(network.providers))
        for holder, *row in zip(
            *(column[needy].tolist() for column in (holders, blends, amounts, has_share)), strict=True
        ):
            self._by_holder.setdefault(holder, []).append(_Row(*row))
        models = {model for blend in self.by_blend for model, _ in capacity.blends[blend]}
        self.needed = reachable([*self._by_holder, *models], network.providers).keys()
        """The gates from which a loss can reach this capacity."""
        self._closed = {gate for gate in network.providers if gate not in self.needed}
        self._beyond: dict[frozenset[int], tuple[Mapping[int, float], float]] = {}

    def cost(self, target: int) -> Cost | None:
        """None if it affects none of the facilities."""
        lost = self._lost(target)
        loss = Loss(lost, exposed_from(self._network, dict.fromkeys(lost, 1.0), self._sourced, self._closed))
        if self._by_holder.keys().isdisjoint(loss.exposed) and not self._blends(loss, 1):
            return None
        return _cost(self._lost_amount(lost), self._amount(loss.exposed, self._blends(loss, 1)))

    def certain_cost(self, component: int) -> Cost | None:
        """None unless it costs one of the facilities something for certain."""
        lost = self._lost(component)
        by_holder = any(row.has_share for gate in lost for row in self._by_holder.get(gate, ()))
        if not by_holder and self._sharing.isdisjoint(self._blends(Loss(lost, {}), 0)):
            return None
        near = exposed_from(self._network, dict.fromkeys(lost, 1.0), self._sourced, self._closed, self._wholes)
        if any(gate in self._capacity.blends_with or gate in self._network.markets for gate in near):
            return self.cost(component)
        far, amount = self._beyond_wholes(frozenset(self._wholes.intersection(near) - lost))
        blends = self._blends(Loss(lost, far), 1) if far else {}
        amount += sum(
            row.amount * (1 - max(far.get(gate, 0), blends.get(row.blend, 0)))
            for gate in near
            for row in self._by_holder.get(gate, ())
        )
        return _cost(self._lost_amount(lost), amount)

    @cached_property
    def _wholes(self) -> set[int]:
        return {gate for whole, gate in self._network.as_provider.items() if gate != whole}

    def _beyond_wholes(self, wholes: frozenset[int]) -> tuple[Mapping[int, float], float]:
        """Each node of a cluster exposes all that needs the cluster, so that is worked out once for them all."""
        if wholes not in self._beyond:
            exposed = exposed_from(self._network, dict.fromkeys(wholes, 1.0), self._sourced, self._closed)
            self._beyond[wholes] = exposed, self._amount(exposed, self._blends(Loss(set(), exposed), 1))
        return self._beyond[wholes]

    def _lost(self, target: int) -> set[int]:
        return lost_from(self._network, seeds_of(self._network, [target]), self._sourced, self._closed)

    def _lost_amount(self, lost: Set[int]) -> float:
        return self._amount(dict.fromkeys(lost, 1.0), self._blends(Loss(lost, {}), 0))

    def _blends(self, loss: Loss, number: int) -> dict[int, float]:
        """Those of the counted blends that have a number: 0 is for `lost`, and 1 for `exposed`."""
        capacity, gates = self._capacity, loss[number]
        models: Iterator[int] = (
            filter(gates.__contains__, capacity.blends_with)
            if len(capacity.blends_with) < len(gates)
            else filter(capacity.blends_with.__contains__, gates)
        )
        blends = {blend for model in models for blend in capacity.blends_with[model] if blend in self.by_blend}
        numbers = ((blend, of_blend(capacity.blends[blend], loss, self._sourced)[number]) for blend in blends)
        return {blend: float(share) for blend, share in numbers if share}

    def _amount(self, holders: Mapping[int, float], blends: Mapping[int, float]) -> float:
        """Chips take the larger of their holder's and their model's number."""
        return sum(self.by_blend[blend] * share for blend, share in blends.items()) + sum(
            row.amount * max(0.0, share - blends.get(row.blend, 0))
            for gate, share in holders.items()
            for row in self._by_holder.get(gate, ())
        )


def _cost(lost: float, exposed: float) -> Cost:
    return Cost(round(lost, 6), round(exposed - lost, 6))
