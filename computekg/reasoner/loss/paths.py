"""The stated links along which an evaluation carried a loss."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from computekg.rdf.walks import cheapest
from computekg.reasoner.loss.evaluation import Loss, Outcome, blend_of, of_blend, seeds_of
from computekg.reasoner.loss.holders import Portion
from computekg.reasoner.loss.links import Path
from computekg.reasoner.loss.network import Edge, Network

# Any chain of sourced links is better evidence than one with a model-labelled link.
_MODEL_LABELLED = 1 << 30
_SAME = 1e-9


def _cost(path: Path) -> int:
    return sum(_MODEL_LABELLED if link.is_model_labelled else 1 for link in path)


class _Trail:
    """The best way to a target from each gate that is lost or, if not `only_lost`, that is exposed."""

    def __init__(self, network: Network, seeds: Sequence[int], loss: Loss, only_lost: bool, sourced: bool) -> None:
        self.shares = dict.fromkeys(loss.lost, 1.0) if only_lost else loss.exposed

        def onward(provider: int) -> Iterator[tuple[int, int, Edge]]:
            for edge in network.consumers.get(provider, ()):
                share = self.shares.get(edge.consumer)
                if share is None or (sourced and edge.is_model_labelled):
                    continue
                # Only the need that gave the consumer its number explains that number.
                if edge.consumer in network.markets or self.shares[provider] >= share - _SAME:
                    yield _cost(edge.path), edge.consumer, edge

        self.ways = cheapest(seeds, onward)

    def path(self, gate: int) -> Path:
        edges = []
        while edge := self.ways[gate][1]:
            edges.append(edge)
            gate = edge.provider
        return tuple(link for edge in edges for link in edge.path)


class Paths:
    def __init__(self, network: Network, targets: Sequence[int], outcome: Outcome, sourced: bool) -> None:
        self._network, self._outcome, self._sourced = network, outcome, sourced
        self._seeds = seeds_of(network, targets)

    @cached_property
    def _stopped(self) -> _Trail:
        return _Trail(self._network, self._seeds, self._outcome.outage, True, self._sourced)

    @cached_property
    def _lost(self) -> _Trail:
        return _Trail(self._network, self._seeds, self._outcome.supply, True, self._sourced)

    @cached_property
    def _exposed(self) -> _Trail:
        return _Trail(self._network, self._seeds, self._outcome.supply, False, self._sourced)

    def of(self, whole: int, portions: Sequence[Portion]) -> Path | None:
        """The path of its gravest loss: what stops, else what is lost, else what is most at risk. None if unharmed."""
        if len(portions) > 1:
            portions = [portion for portion in portions if self._is_exposed(portion)]
        counted = [portion for portion in portions if any(portion.shares)]
        for chosen in (counted, portions):
            if lost := [portion for portion in chosen if self._is_lost(portion, self._outcome.outage)]:
                return self._best(whole, lost, self._stopped)
            if lost := [portion for portion in chosen if self._is_lost(portion, self._outcome.supply)]:
                return self._best(whole, lost, self._lost)
            if exposed := [portion for portion in chosen if self._is_exposed(portion)]:
                return self._best(whole, exposed, self._exposed)
        return None

    def is_certain(self, portions: Sequence[Portion]) -> bool:
        """Whether some share of this capacity is lost, in either horizon."""
        return any(any(portion.shares) and self._is_lost(portion, self._outcome.supply) for portion in portions)

    def _is_lost(self, portion: Portion, loss: Loss) -> bool:
        return portion.holder in loss.lost or of_blend(blend_of(portion.models), loss, self._sourced)[0]

    def _is_exposed(self, portion: Portion) -> bool:
        supply = self._outcome.supply
        return portion.holder in supply.exposed or of_blend(blend_of(portion.models), supply, self._sourced)[1] > 0

    def _best(self, whole: int, portions: Sequence[Portion], trail: _Trail) -> Path:
        ways = self._network.holders.ways_down(whole)
        starts: list[tuple[int, Path]] = [(whole, ())]
        for holder, models, _ in portions:
            starts.append((holder, ways[holder]))
            for link in models:
                if link.object in trail.ways and not (self._sourced and link.is_model_labelled):
                    starts.append((link.object, self._network.holders.way_to_model(ways, holder, link)))
        gate, path = min(
            (start for start in starts if start[0] in trail.ways),
            key=lambda start: (-round(trail.shares[start[0]], 9), _cost(start[1]) + trail.ways[start[0]][0]),
        )
        return (*path, *trail.path(gate))
