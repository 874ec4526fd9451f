"""The stated links along which an evaluation carried a loss."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from computekg.analysis.index.arrays import Ints, ints, is_among
from computekg.analysis.index.spread import Horizons, Spread
from computekg.analysis.index.wires import Trail, Wires, doubt_of
from computekg.reasoner.loss.evaluation import Blend, blend_of, of_blend
from computekg.reasoner.loss.holders import Holders, Portion
from computekg.reasoner.loss.links import Path


class _Capacity(NamedTuple):
    holders: Ints
    doubts: Ints
    """Of the way down to each holder."""
    blends: Mapping[Blend, Sequence[Path]]
    """The best way to each of its models."""


class Contents:
    """Where a loss can enter a whole: at a holder of its capacity, or at a model of its chips."""

    def __init__(self, holders: Holders, whole: int, portions: Sequence[Portion]) -> None:
        self.whole, self._holders = whole, holders
        ways = holders.ways_down(whole)
        self.every = self._capacity(ways, portions)
        counted = [portion for portion in portions if any(portion.shares)]
        self.counted = self.every if len(counted) == len(portions) else self._capacity(ways, counted)

    def _capacity(self, ways: Mapping[int, Path], portions: Iterable[Portion]) -> _Capacity:
        doubts: dict[int, int] = {}
        best: dict[Blend, dict[int, tuple[int, Path]]] = {}
        for holder, models, _ in portions:
            doubts[holder] = doubt_of(ways[holder])
            to_models = best.setdefault(blend_of(models), {}) if models else {}
            for link in models:
                doubt = doubt_of(way := self._holders.way_to_model(ways, holder, link))
                if link.object not in to_models or doubt < to_models[link.object][0]:
                    to_models[link.object] = doubt, way
        blends = {blend: [way for _, way in to_models.values()] for blend, to_models in best.items()}
        return _Capacity(ints(doubts), ints(doubts.values()), blends)

    def way_down(self, holder: int) -> Path:
        return tuple(link.turned() for link in reversed(self._holders.way_up(holder, self.whole)))


class Paths:
    def __init__(self, wires: Wires, seeds: Sequence[int], horizons: Horizons, sourced: bool) -> None:
        self._wires, self._seeds, self._sourced = wires, ints(seeds), sourced
        self._outage, self._supply = horizons

    @cached_property
    def _stopped(self) -> Trail:
        return self._certain(self._outage)

    @cached_property
    def _lost(self) -> Trail:
        return self._stopped if self._supply is self._outage else self._certain(self._supply)

    @cached_property
    def _exposed(self) -> Trail:
        return Trail(self._wires, self._seeds, self._supply.gates, self._supply.exposed, self._sourced)

    def _certain(self, spread: Spread) -> Trail:
        gates = spread.gates[spread.is_lost]
        return Trail(self._wires, self._seeds, gates, np.ones(len(gates)), self._sourced)

    def of(self, contents: Contents) -> Path | None:
        """The path of its gravest loss: what stops, else what is lost, else what is most at risk. None if unharmed."""
        for capacity in (contents.counted, contents.every):
            if (models := self._hit(capacity, self._outage, only_lost=True)) is not None:
                return _best(contents, capacity, models, self._stopped)
            if (models := self._hit(capacity, self._supply, only_lost=True)) is not None:
                return _best(contents, capacity, models, self._lost)
            if (models := self._hit(capacity, self._supply, only_lost=False)) is not None:
                return _best(contents, capacity, models, self._exposed)
        return None

    def is_certain(self, contents: Contents) -> bool:
        """Whether some share of its capacity is lost, in either horizon."""
        return self._hit(contents.counted, self._supply, only_lost=True) is not None

    def _hit(self, capacity: _Capacity, spread: Spread, only_lost: bool) -> list[Path] | None:
        """The ways to the models through which it is hit. None if it is hit neither by those nor at a holder."""
        ways = [
            way
            for blend, to_models in capacity.blends.items()
            if of_blend(blend, spread.loss, self._sourced)[0 if only_lost else 1]
            for way in to_models
            if not (self._sourced and way[-1].is_model_labelled)
        ]
        if ways or is_among(capacity.holders, spread.gates[spread.is_lost] if only_lost else spread.gates).any():
            return ways
        return None


def _best(contents: Contents, capacity: _Capacity, to_models: Sequence[Path], trail: Trail) -> Path:
    ways: list[Path] = [(), *to_models]
    gates = np.concatenate([[contents.whole, *(way[-1].object for way in to_models)], capacity.holders])
    place = trail.best(gates, np.concatenate([ints(map(doubt_of, ways)), capacity.doubts]))
    gate = gates.item(place)
    return (*(ways[place] if place < len(ways) else contents.way_down(gate)), *trail.path(gate))
