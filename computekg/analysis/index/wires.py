"""The network's edges as arrays, for the searches that can reach a whole estate."""

import numpy as np

from computekg.analysis.index.arrays import Floats, Ints, distinct, ints, is_among, mask_of, spans
from computekg.reasoner.loss.links import Path
from computekg.reasoner.loss.network import Network

# Any chain of sourced links is better evidence than one with a model-labelled link.
_MODEL_LABELLED = 1 << 30
# Short of that, a market is best explained by the firm that takes most of it away, however long that firm's chain is.
_WHOLE_MARKET = 1 << 20
_NONE = np.iinfo(np.intp).max
_SAME = 1e-9


def doubt_of(path: Path) -> int:
    """The path with the least is the best evidence."""
    return sum(_MODEL_LABELLED if link.is_model_labelled else 1 for link in path)


class Wires:
    """An edge's number is its place in the order of providers."""

    def __init__(self, network: Network) -> None:
        self.network = network
        edges = [edge for provider in sorted(network.consumers) for edge in network.consumers[provider]]
        self.providers = ints(edge.provider for edge in edges)
        self.consumers = ints(edge.consumer for edge in edges)
        self.doubts = ints(doubt_of(edge.path) if edge.is_model_labelled else len(edge.path) for edge in edges)
        self.firsts = self.providers.searchsorted(np.arange(network.size + 1))
        self.is_market = mask_of(ints(network.markets), network.size)
        self._sales = np.flatnonzero(self.is_market[self.consumers])
        self._market_shares = np.array([edges[edge].share for edge in self._sales.tolist()], np.float64)
        self.is_seller = mask_of(self.providers[self._sales], network.size)
        self._is_supply_only = mask_of(ints(network.supply_only), network.size)
        self.is_before_supply_only = mask_of(self.providers[self._is_supply_only[self.consumers]], network.size)

    def leaving(self, gates: Ints, sourced: bool) -> Ints:
        """The edges that carry their loss on."""
        edges = spans(self.firsts[gates], self.firsts[gates + 1])
        return edges[self.doubts[edges] < _MODEL_LABELLED] if sourced else edges

    def reached_short_of_markets(self, starts: Ints, sourced: bool, in_outage: bool) -> Ints:
        """The starts, and the gates that need one of them by some way that passes no market."""
        is_barred = self.is_market | self._is_supply_only if in_outage else self.is_market.copy()
        steps = [starts]
        while len(step := steps[-1]):
            is_barred[step] = True
            ends = self.consumers[self.leaving(step, sourced)]
            steps.append(distinct(ends[~is_barred[ends]]))
        return np.concatenate(steps)

    def doubts_of_sales(self, edges: Ints, exposed: Floats) -> Ints:
        """For edges into markets: how much of the market's exposure is owed to its other sellers."""
        own = self._market_shares[self._sales.searchsorted(edges)] * exposed[self.providers[edges]]
        return (np.maximum(exposed[self.consumers[edges]] - own, 0) * _WHOLE_MARKET).round().astype(np.intp)

    def path(self, edge: int) -> Path:
        provider = self.providers.item(edge)
        return self.network.consumers[provider][edge - self.firsts.item(provider)].path


class Trail:
    """The best evidenced way to a target from each of the gates that its loss reaches."""

    def __init__(self, wires: Wires, seeds: Ints, gates: Ints, shares: Floats, sourced: bool) -> None:
        """The `gates` are in order, and each has its share."""
        size = len(wires.is_market)
        share, doubt, last = np.zeros(size), np.full(size, _NONE), np.empty(size, np.intp)
        share[gates], doubt[seeds], last[seeds] = shares, 0, _NONE
        improved = seeds
        while len(improved):
            edges = wires.leaving(improved, sourced)
            starts, ends = wires.providers[edges], wires.consumers[edges]
            offers, is_sale = doubt[starts] + wires.doubts[edges], wires.is_market[ends]
            if is_sale.any():
                offers[is_sale] += wires.doubts_of_sales(edges[is_sale], share)
            # Only the need that gave the consumer its number explains that number.
            explains = (share[ends] > 0) & (is_sale | (share[starts] >= share[ends] - _SAME))
            better = explains & (offers < doubt[ends])
            edges, ends, offers = edges[better], ends[better], offers[better]
            np.minimum.at(doubt, ends, offers)
            last[ends] = _NONE
            np.minimum.at(last, ends, np.where(offers == doubt[ends], edges, _NONE))
            improved = ends[last[ends] == edges]
        found = doubt[gates] < _NONE
        self._wires, self._gates = wires, gates[found]
        self._shares, self._doubts, self._last = shares[found].round(9), doubt[self._gates], last[self._gates]

    def best(self, gates: Ints, doubts: Ints) -> int:
        """The place of the hardest hit of these gates; among equals, of the best evidenced with these doubts added."""
        places = np.flatnonzero(is_among(gates, self._gates))
        at = self._gates.searchsorted(gates[places])
        shares = self._shares[at]
        return int(places[np.where(shares == shares.max(), doubts[places] + self._doubts[at], _NONE).argmin()])

    def path(self, gate: int) -> Path:
        path: Path = ()
        while (edge := self._last.item(self._gates.searchsorted(gate))) != _NONE:
            path += self._wires.path(edge)
            gate = self._wires.providers.item(edge)
        return path
