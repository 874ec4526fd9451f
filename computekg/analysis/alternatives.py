"""A chokepoint's market, and the firms that could stand in for it."""

from collections.abc import Container
from typing import NamedTuple

from pydantic import Field

from computekg.analysis.index.capacity import Capacity
from computekg.analysis.index.losses import losses
from computekg.analysis.index.markets import Provider
from computekg.analysis.index.read_index import Index
from computekg.analysis.loss_ranking import Ranking
from computekg.rdf.terms import CKG, INFRA, local_name
from computekg.reasoner.loss.facts import MAKER_ROLES


class Alternative(Provider):
    as_: str = Field(alias="as", description="The role or the market in which it is one", examples=["fabricatedBy"])

    def __str__(self) -> str:
        return f"{super().__str__()} ({self.as_})"


class Standing(NamedTuple):
    market: str | None
    market_leader: str | None
    market_share_percent: float | None
    alternatives: list[Alternative]


class Rivals:
    """In the roles and the markets that some capacity needs."""

    def __init__(self, index: Index, capacity: Capacity, ranking: Ranking) -> None:
        self._directory, self._network = index.directory, losses(index).network
        self._needed: Container[int] = ranking.needed
        self._firms = {
            market: [provider for provider in providers if provider.kind != "country"]
            for market, providers in sorted(index.markets.items())
        }
        self._places: dict[str, list[tuple[int, Provider]]] = {}
        for market in filter(self._needed.__contains__, self._firms):
            for firm in self._firms[market]:
                self._places.setdefault(firm.id, []).append((market, firm))
        # One utility cannot stand in for another in a different place, so only chips' makers have rivals.
        self._makers: dict[str, dict[int, float]] = {}
        self._serving: dict[str, set[int]] = {}
        for role in MAKER_ROLES:
            models = self._network.facts.models
            of = {n: {p[-1].object for p in paths} for n, paths in self._network.suppliers[role].items() if n in models}
            amounts = self._makers[role] = dict.fromkeys(set().union(*of.values()), 0.0)
            self._serving[role] = set()
            for blend, amount in ranking.by_blend.items():
                for maker in set().union(*(of.get(model, ()) for model, _ in capacity.blends[blend])):
                    amounts[maker] += amount
                    self._serving[role].add(maker)

    def is_shared(self, node: int) -> bool:
        """Whether several firms provide an input or a technology, so that it does not fail all at once."""
        facts, kind = self._network.facts, self._directory.kinds[node]
        needs = facts.needs[INFRA.dependsOn].get(node, ())
        if kind not in ("input", "technology") or any(link.relation.iri == CKG.soleProvider for link in needs):
            return False
        market, firms = facts.markets.get(node), self._firms.get(node, [])
        if market and market.firms:
            return len(market.firms) > 1 or not market.is_whole
        if firms or kind == "input":
            return len(firms) != 1
        # A generation of HBM comes from those who provide HBM.
        broader = (link.object for link in needs if link.relation.iri == CKG.generationOf)
        return node not in facts.needs[CKG.designedBy] and any(len(self._firms.get(one, ())) > 1 for one in broader)

    def leading_share(self, node: int) -> float | None:
        market = self._network.facts.markets.get(node)
        return market.firms[0].share if market and market.firms else None

    def standing(self, node: int) -> Standing:
        roles = [role for role in MAKER_ROLES if node in self._serving[role]]
        market, firm = self._market_of(node, is_maker=bool(roles))
        firms = self._firms[market] if market is not None else []
        name = None if market is None else self._directory.names[market]
        if roles:
            rivals = self._in_role(node, max(roles, key=lambda role: self._makers[role][node]))
        else:
            # An input's only provider is no second source.
            others = [other for other in firms if node == market or other is not firm] if len(firms) > 1 else []
            rivals = [Alternative(**dict(other), as_=name) for other in others if name]
        leader = firms[0].name if firms and firms[0].share_percent is not None else None
        return Standing(name, leader, firm.share_percent if firm else None, rivals)

    def _market_of(self, node: int, is_maker: bool) -> tuple[int | None, Provider | None]:
        if node in self._firms:
            return node, next((firm for firm in self._firms[node] if firm.share_percent is not None), None)
        places = self._places.get(self._directory.ids[node], [])
        if is_maker:  # A foundry that also makes some photomasks is not a chokepoint for those.
            places = [place for place in places if place[1].share_percent is not None]
        return max(places, key=lambda place: place[1].share_percent or 0) if places else (None, None)

    def _in_role(self, node: int, role: str) -> list[Alternative]:
        amounts = self._makers[role]
        return [
            Alternative(**dict(self._directory.named(other)), share_percent=None, year=None, as_=local_name(role))
            for other in sorted(amounts.keys() - {node}, key=lambda firm: (-amounts[firm], firm))
        ]
