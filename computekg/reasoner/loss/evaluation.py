"""Spreads the loss of some targets through the network. The work is in proportion to what it reaches."""

from collections import deque
from collections.abc import Container, Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from computekg.reasoner.loss.links import Link
from computekg.reasoner.loss.network import Edge, Network

# A cycle through a market approaches its least solution step by step.
_SETTLED = 1e-13
_NOWHERE: frozenset[int] = frozenset()

Blend = tuple[tuple[int, bool], ...]
"""The models of some chips, each with whether it is only model-labelled that they are there."""


class Loss(NamedTuple):
    """In one horizon, by gate."""

    lost: Set[int]
    """Gone even if every alternative takes over."""
    exposed: Mapping[int, float]
    """The share that is gone if none does."""


def blend_of(models: Iterable[Link]) -> Blend:
    return tuple(sorted((link.object, link.is_model_labelled) for link in models))


def of_blend(blend: Blend, loss: Loss, sourced: bool) -> tuple[bool, float]:
    """Whether chips of these models are lost, whichever they are, and how exposed they are at most."""
    models = [model for model, labelled in blend if not (sourced and labelled)]
    is_lost = len(models) == len(blend) > 0 and all(model in loss.lost for model in models)
    return is_lost, max((loss.exposed.get(model, 0) for model in models), default=0)


def seeds_of(network: Network, targets: Iterable[int]) -> list[int]:
    return [network.as_target.get(target, target) for target in targets]


def lost_from(network: Network, seeds: Iterable[int], sourced: bool, closed: Container[int] = _NOWHERE) -> set[int]:
    """The least solution. Nothing passes the `closed` gates, nor with `sourced` a model-labelled link."""
    consumers, thresholds = network.consumers, network.thresholds
    lost, gone = set(seeds), dict[int, int]()
    waiting = list(lost)
    while waiting:
        for _, gate, _, is_model_labelled, _ in consumers.get(waiting.pop(), ()):
            if gate in lost or gate in closed or (sourced and is_model_labelled):
                continue
            if gate in thresholds:
                gone[gate] = gone.get(gate, 0) + 1
                if gone[gate] < thresholds[gate]:
                    continue
            lost.add(gate)
            waiting.append(gate)
    return lost


def exposed_from(
    network: Network,
    starts: Mapping[int, float],
    sourced: bool,
    closed: Container[int] = _NOWHERE,
    ends: Container[int] = _NOWHERE,
) -> dict[int, float]:
    """Exposure reaches the `ends`, but goes on from them only if they are among the starts."""
    consumers, markets = network.consumers, network.markets
    exposed, waiting, queued = dict(starts), deque(sorted(starts)), set(starts)
    while waiting:
        queued.remove(provider := waiting.popleft())
        for _, gate, _, is_model_labelled, _ in consumers.get(provider, ()):
            if gate in closed or (sourced and is_model_labelled):
                continue
            share = min(1.0, sum(_parts(markets[gate], exposed, sourced))) if gate in markets else exposed[provider]
            if share > exposed.get(gate, 0) + _SETTLED:
                exposed[gate] = share
                if gate not in queued and gate not in ends:
                    queued.add(gate)
                    waiting.append(gate)
    return exposed


def _parts(market: Iterable[Edge], exposed: Mapping[int, float], sourced: bool) -> Iterator[float]:
    return (edge.share * exposed.get(edge.provider, 0) for edge in market if not (sourced and edge.is_model_labelled))
