"""Every need as a network of gates, through which a loss spreads.

An entity's number is also the gate of its own loss. Further gates stand for a set of alternatives, a market, or a
whole as someone's provider. A gate is lost when `thresholds` of its inputs are, by default one, and is as exposed
as its most exposed input.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from computekg.ontology.kinds import ABSENT_STATUSES
from computekg.rdf.terms import CKG, INFRA
from computekg.rdf.walks import reachable
from computekg.reasoner.loss.facts import ALTERNATIVE_ROLES, MAKER_ROLES, Facts, Group, Market
from computekg.reasoner.loss.holders import Holders, Lot
from computekg.reasoner.loss.links import Link, Path, by_subject, is_model_labelled, objects_of, one_to_each

NEVER = sys.maxsize
"""The threshold of a gate that can be exposed but not lost."""


class Edge(NamedTuple):
    provider: int
    consumer: int
    path: Path
    """The stated links that it stands for, from the consumer's side."""
    is_model_labelled: bool
    share: float = 0
    """In a market."""


class Network:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.holders = Holders(facts)
        self.size = facts.size
        self.consumers: dict[int, list[Edge]] = {}
        self.thresholds: dict[int, int] = {}
        self.supply_only: set[int] = set()
        self.markets: dict[int, list[Edge]] = {}
        """The gates whose exposure is a sum over market shares, with their inputs."""
        self.as_target: dict[int, int] = {}
        """For those that stand for others when they are named as lost: countries, families, inputs and designs."""
        self.as_provider: dict[int, int] = {}
        """For the wholes that something needs."""
        self.suppliers: dict[str, dict[int, list[Path]]] = {role: {} for role in facts.needs if role != INFRA.dependsOn}
        """By role and consumer, the way to each supplier in service. A variant has those that it inherits."""
        self.unmet: list[Group] = []
        """The needs that were dropped, as none of their providers is in service."""
        _Wiring(self).wire()

    @cached_property
    def providers(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for provider, edges in self.consumers.items():
            for edge in edges:
                found.setdefault(edge.consumer, []).append(provider)
        return found


class _Wiring:
    def __init__(self, network: Network) -> None:
        self._network, self._facts = network, network.facts
        self._supply_gates: dict[int, int] = {}
        self._design_gates: dict[tuple[int, frozenset[int]], int] = {}
        self._waiting: list[tuple[int, int, frozenset[int]]] = []
        self._within: dict[int, set[int]] = {}
        self._counted: dict[int, set[int]] = {}

    def wire(self) -> None:
        facts = self._facts
        self._wire_targets()
        for whole, part, link in facts.enclosures():
            self._join(whole, part, (link if link.subject == part else link.turned(),))
        stating = {*facts.parts, *facts.groups, *facts.markets, *facts.designs}.union(*facts.needs.values())
        self._waiting += [(node, node, frozenset()) for node in sorted(stating, reverse=True)]
        while self._waiting:
            self._wire_needs(*self._waiting.pop())

    def _gate(self, threshold: int = 1) -> int:
        gate, self._network.size = self._network.size, self._network.size + 1
        if threshold != 1:
            self._network.thresholds[gate] = threshold
        return gate

    def _join(self, provider: int, consumer: int, path: Path = (), share: float = 0) -> Edge:
        edge = Edge(provider, consumer, path, is_model_labelled(path), share)
        self._network.consumers.setdefault(provider, []).append(edge)
        return edge

    def _in_supply(self, consumer: int) -> int:
        """The gate for those of its needs that do not count in an outage."""
        if consumer not in self._supply_gates:
            gate = self._supply_gates[consumer] = self._gate()
            self._network.supply_only.add(gate)
            self._join(gate, consumer)
        return self._supply_gates[consumer]

    def _named(self, node: int) -> int:
        if node not in self._network.as_target:
            gate = self._network.as_target[node] = self._gate()
            self._join(gate, node)
        return self._network.as_target[node]

    def _wire_targets(self) -> None:
        facts = self._facts
        for link in facts.homes:
            self._join(self._named(link.object), link.subject, (link,))
        for link in (*facts.broader, *(link for links in facts.families.values() for link in links)):
            self._join(self._named(link.object), self._named(link.subject), (link,))
        onward = (*facts.broader, *facts.next_steps)
        at_risk = {node: self._gate(NEVER) for node in dict.fromkeys(link.object for link in onward)}
        for node, gate in at_risk.items():
            self._join(gate, node)
        for link in onward:
            self._join(self._named(link.subject), at_risk[link.object], (link.turned(),))
            if link.subject in at_risk:
                self._join(at_risk[link.subject], at_risk[link.object], (link.turned(),))

    def _wire_needs(self, node: int, gate: int, counted: frozenset[int]) -> None:
        """`counted` are the models that a facility counts as its chips, and that a design in it must leave out."""
        facts, is_model = self._facts, node in self._facts.models
        for way, (role, members, needed) in self._needs_of(node):
            live = [link for link in members if link.object not in facts.statuses]
            if gate == node and not live and not way:
                self._network.unmet.append(Group(role, members, needed))
            if not live or (len(live) == 1 and live[0].object in counted):
                continue
            paths = [self._best_way(way, link, role) for link in live]
            if gate == node and role in self._network.suppliers:
                self._network.suppliers[role].setdefault(node, []).extend(paths)
            consumer = self._in_supply(gate) if is_model or role in MAKER_ROLES else gate
            if (threshold := len(live) - min(needed, len(live)) + 1) > 1:
                consumer = self._join(self._gate(threshold), consumer).provider
            for path in paths:
                other = path[-1].object
                self._join(other if role == CKG.hostedAt else self._provider(other, node, counted), consumer, path)
        if node in facts.markets:
            self._wire_market(facts.markets[node], gate)

    def _needs_of(self, node: int) -> Iterator[tuple[Path, Group]]:
        """Its own needs, and those that it takes from its family, after the way there."""
        facts = self._facts
        if node not in facts.families:
            yield from (((), need) for need in self._stated_needs(node))
            return
        ways: dict[int, Path] = {}
        filled: dict[int, set[str]] = {}
        for member, variant in reachable([node], self._family_of).items():
            links = (link for link in facts.families.get(variant, ()) if link.object == member)
            ways[member] = () if member == node else (*ways[variant], next(links))
            taken = filled.get(variant, set())
            needs = [need for need in self._stated_needs(member) if need.role not in taken]
            filled[member] = taken | {need.role for need in needs if need.role in ALTERNATIVE_ROLES}
            yield from ((ways[member], need) for need in needs)

    def _stated_needs(self, node: int) -> Iterator[Group]:
        facts = self._facts
        yield from facts.groups.get(node, ())
        for role, stated in facts.needs.items():
            if not (links := stated.get(node)):
                continue
            if role in ALTERNATIVE_ROLES:
                yield Group(role, one_to_each(links), 1)
            else:
                yield from (Group(role, [link], 1) for link in one_to_each(links))
        for link in facts.parts.get(node, ()):
            is_there = facts.statuses.get(link.object) not in ABSENT_STATUSES
            is_counted = link.object in facts.models and node not in facts.designs and link.object in self._chips(node)
            if is_there and not is_counted and (node in facts.designs or link.object in facts.designs):
                yield Group(INFRA.dependsOn, [link], 1)
        if node in facts.designs and node in facts.stocks:
            yield from (Group(INFRA.dependsOn, [chips.link], 1) for chips in facts.stocks[node].chips)

    def _best_way(self, way: Path, link: Link, role: str) -> Path:
        """Where a source states of the family what is only model-labelled for the variant, that is the evidence."""
        if link.is_model_labelled:
            for to_family in self._facts.families.get(link.subject, ()):
                for same in self._facts.needs.get(role, {}).get(to_family.object, ()):
                    if same.object == link.object and not is_model_labelled((to_family, same)):
                        return (*way, to_family, same)
        return (*way, link)

    def _wire_market(self, market: Market, gate: int) -> None:
        for shares, is_firms in ((market.firms, True), (market.countries, False)):
            if shares:
                summed = self._gate(len(shares) if is_firms and market.is_whole else NEVER)
                self._join(summed, self._in_supply(gate))
                self._network.markets[summed] = [
                    self._join(
                        self._whole(link.object) if is_firms else self._named(link.object), summed, (link,), share
                    )
                    for link, share in shares
                ]

    def _provider(self, node: int, consumer: int, counted: frozenset[int]) -> int:
        facts = self._facts
        if node not in facts.designs:
            return self._whole(node)
        if node in facts.models:
            return node
        left_out = frozenset(self._models_in(node) & (counted if consumer in facts.designs else self._chips(consumer)))
        if not left_out:
            return node
        if (node, left_out) not in self._design_gates:
            gate = self._design_gates[node, left_out] = self._gate()
            self._join(self._named(node), gate)
            self._waiting.append((node, gate, left_out))
        return self._design_gates[node, left_out]

    def _whole(self, node: int) -> int:
        """Lost if it is lost itself or all its accelerators are; without any, if all its parts are."""
        network = self._network
        if node not in self._facts.installed and node not in self._facts.stocks:
            return node
        if node not in network.as_provider:
            lots, ways = network.holders.lots(node), network.holders.ways_down(node)
            inner = [self._lot(lot, ways) for lot in lots] or [(p, ways[p]) for p in network.holders.innermost(node)]
            gate = network.as_provider[node] = self._gate() if inner else node
            if inner:
                self._join(node, gate)
                every = self._join(self._gate(len(inner)), gate).provider
                for provider, path in inner:
                    self._join(provider, every, path)
        return network.as_provider[node]

    def _lot(self, lot: Lot, ways: dict[int, Path]) -> tuple[int, Path]:
        if not lot.models:
            return lot.holder, ways[lot.holder]
        gate = self._gate()
        self._join(lot.holder, gate, ways[lot.holder])
        every = self._join(self._gate(len(lot.models)), gate).provider if len(lot.models) > 1 else gate
        for link in lot.models:
            self._join(link.object, every, self._network.holders.way_to_model(ways, lot.holder, link))
        return gate, ()

    def _models_in(self, design: int) -> set[int]:
        if design not in self._within:
            self._within[design] = reachable([design], self._design_needs).keys() & self._facts.models
        return self._within[design]

    def _chips(self, whole: int) -> set[int]:
        """The models that it, its parts or the wholes around it hold, with their families and variants."""
        if whole not in self._counted:
            holders = (*reachable([whole], self._wholes_of), *self._network.holders.parts(whole))
            stocks = (self._facts.stocks[holder] for holder in holders if holder in self._facts.stocks)
            held = {chips.link.object for stock in stocks for chips in stock.chips}
            self._counted[whole] = {*reachable(held, self._family_of), *reachable(held, self._variants_of)}
        return self._counted[whole]

    @cached_property
    def _design_needs(self) -> dict[int, list[int]]:
        facts = self._facts
        return {
            design: [
                link.object
                for need in self._stated_needs(design)
                for link in need.members
                if link.object in facts.designs
            ]
            for design in facts.designs - facts.models
        }

    @cached_property
    def _family_of(self) -> dict[int, list[int]]:
        return objects_of(self._facts.families)

    @cached_property
    def _variants_of(self) -> dict[int, list[int]]:
        return _backwards(self._facts.families.values())

    @cached_property
    def _wholes_of(self) -> dict[int, list[int]]:
        return _backwards(self._facts.parts.values())


def _backwards(links: Iterable[Sequence[Link]]) -> dict[int, list[int]]:
    return objects_of(by_subject(link.turned() for own in links for link in own))
