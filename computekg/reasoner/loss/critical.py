"""The entities whose loss alone costs a facility or a service something for certain."""

import math
from collections.abc import Iterable, Iterator

from computekg.rdf.terms import INFRA
from computekg.reasoner.infer.inference import RunawayError
from computekg.reasoner.loss.evaluation import lost_from, seeds_of
from computekg.reasoner.loss.network import Network


def critical_dependencies(
    network: Network, wholes: Iterable[int], most: float = math.inf
) -> Iterator[tuple[int, set[int]]]:
    """What stops in an outage cannot be built again either, so the horizon of supply answers for both.

    It stops once it has found over `most` dependencies, as inference would.
    """
    entities = network.facts.size
    causes: dict[int, list[int]] = {}
    for target in {gate for gate in network.consumers if gate < entities} | network.as_target.keys():
        for gate in lost_from(network, seeds_of(network, [target]), sourced=False):
            if gate < entities:
                causes.setdefault(gate, []).append(target)
                most -= gate != target
        if most < 0:
            raise RunawayError(INFRA.dependsOn)
    by_models: dict[frozenset[int], set[int]] = {frozenset(): set()}
    for whole in wholes:
        found: set[int] = set()
        portions = [portion for portion in network.holders.portions(whole) if any(portion.shares)]
        for holder in {portion.holder for portion in portions}:
            found.update((holder, *causes.get(holder, ())))
        for models in {frozenset(link.object for link in portion.models) for portion in portions}:
            if models not in by_models:
                by_models[models] = set.intersection(*({model, *causes.get(model, ())} for model in models))
            found |= by_models[models]
        yield whole, found - {whole}
