"""One set of lost targets: how far the loss spreads, and where it is not known whether it does."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from computekg.analysis.index.arrays import distinct, ints, is_among
from computekg.analysis.index.loss_paths import Paths
from computekg.analysis.index.spread import Horizons, Spread, evaluate
from computekg.analysis.index.wires import Wires
from computekg.rdf.terms import CKG
from computekg.rdf.walks import reachable
from computekg.reasoner.loss.evaluation import Blend, of_blend, seeds_of
from computekg.reasoner.loss.facts import MAKER_ROLES, ROLES, SITE_ROLES
from computekg.reasoner.loss.links import is_model_labelled, objects_of
from computekg.reasoner.loss.network import Network


class Shares(NamedTuple):
    """Of some capacity. They do not overlap."""

    lost: float
    at_risk: float
    unknown: float


class Doubt(NamedTuple):
    """What must be known of some capacity before it counts as safe."""

    roles: tuple[str, ...]
    """Its suppliers in these."""
    models: bool
    """The model of its chips."""
    countries: bool
    """Where those suppliers are based."""
    sourced: bool
    families: frozenset[int] = frozenset()
    """Which variant its chips are, if they are of one of these."""


class Roles:
    """Who supplies in each role, and whose suppliers are known."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.suppliers = {
            role: distinct(ints(path[-1].object for paths in network.suppliers[role].values() for path in paths))
            for role in ROLES
        }
        self.models = ints(network.facts.models)
        self._located = {link.subject for link in network.facts.homes}
        self._known: dict[tuple[str, bool, bool], set[int]] = {}

    def known(self, role: str, doubt: Doubt) -> set[int]:
        """The models, or for a site's role the holders, whose suppliers in it are known."""
        # A PDU or a switch is based nowhere.
        with_country = doubt.countries and (role in MAKER_ROLES or role == CKG.energyFrom)
        key = role, with_country, doubt.sourced
        if key not in self._known:
            stated = {
                node: [path[-1].object for path in paths if not (doubt.sourced and is_model_labelled(path))]
                for node, paths in self._network.suppliers[role].items()
            }
            known = self._covered(role, (node for node, suppliers in stated.items() if suppliers))
            if with_country:
                known -= self._covered(role, (n for n, own in stated.items() if not self._located.issuperset(own)))
            self._known[key] = known
        return self._known[key]

    def _covered(self, role: str, stating: Iterable[int]) -> set[int]:
        """What a hall states holds for all that is in it. A node's feed says nothing of its cluster's other chips."""
        starts = set(stating)
        if role in MAKER_ROLES or not starts:
            return starts
        inward: dict[int, list[int]] = {}
        for whole, part, _ in self._network.facts.enclosures():
            inward.setdefault(whole, []).append(part)
        if role == CKG.energyFrom:  # What a feed powers has the feed's energy supplier.
            for consumer, paths in self._network.suppliers[CKG.poweredBy].items():
                for path in paths:
                    inward.setdefault(path[-1].object, []).append(consumer)
        return set(reachable(starts, inward))

    def doubts_chips(self, blend: Blend, doubt: Doubt) -> bool:
        roles = [role for role in doubt.roles if role in MAKER_ROLES]
        if not blend or (doubt.sourced and any(labelled for _, labelled in blend)):
            return doubt.models or bool(roles)
        models = [model for model, _ in blend]
        is_vague = not doubt.families.isdisjoint(models)
        return is_vague or any(model not in self.known(role, doubt) for role in roles for model in models)


class Scenario:
    def __init__(
        self,
        wires: Wires,
        roles: Roles,
        targets: tuple[int, ...],
        with_country: bool,
        by_any: "Scenario | None" = None,
    ) -> None:
        """Given `by_any`, the same scenario by any evidence, this one follows only the sourced links."""
        self._network, self._roles, self._with_country = wires.network, roles, with_country
        self.targets = targets
        self.sourced = by_any is not None
        seeds = seeds_of(self._network, targets)
        self.horizons = evaluate(wires, seeds, self.sourced)
        self.paths = Paths(wires, seeds, self.horizons, self.sourced)
        self.exposures: dict[object, Any] = {}
        """By capacity, for whoever works them out."""
        # Dropping a model-labelled link makes nothing safe, so the roles in doubt are those by any evidence.
        self._widest: Horizons = by_any.horizons if by_any else self.horizons

    @cached_property
    def standing_for(self) -> set[int]:
        """The targets, and the organisations based in those that are countries."""
        targets = set(self.targets)
        homes = (link for link in self._network.facts.homes if not (self.sourced and link.is_model_labelled))
        return targets | {link.subject for link in homes if link.object in targets} if self._with_country else targets

    @cached_property
    def held_roles(self) -> list[str]:
        named = ints(self.standing_for)
        return [role for role in ROLES if is_among(named, self._roles.suppliers[role]).any()]

    @cached_property
    def doubts(self) -> tuple[Doubt, Doubt]:
        """In an outage and in supply."""
        outage, supply = self._widest
        return self._doubt(outage, SITE_ROLES), self._doubt(supply, ROLES)

    def _doubt(self, spread: Spread, roles: Sequence[str]) -> Doubt:
        reached = tuple(role for role in roles if len(spread.among(self._roles.suppliers[role])))
        models = len(spread.among(self._roles.models)) > 0
        families = (
            reachable(self.targets, objects_of(self._network.facts.families)).keys() - self.targets if models else ()
        )
        return Doubt(reached, models, self._with_country, self.sourced, frozenset(families))

    def supply_of_chips(self, models: Iterable[int] = (), vendor: int | None = None) -> Shares:
        """For chips that no facility holds: of one of these models, or else of no known model by this vendor."""
        supply, doubt = self.horizons.supply.loss, self.doubts[1]
        blend = tuple((model, False) for model in models)
        is_lost, exposed = of_blend(blend, supply, self.sourced)
        if not blend and vendor is not None:
            is_lost, exposed = vendor in supply.lost, supply.exposed.get(vendor, 0)
            is_placed = not doubt.countries or vendor in {link.subject for link in self._network.facts.homes}
            others = tuple(role for role in doubt.roles if role != CKG.designedBy or not is_placed)
            doubt = doubt._replace(roles=others, models=doubt.models and CKG.designedBy not in self.held_roles)
        unknown = 1 - exposed if self._roles.doubts_chips(blend, doubt) else 0
        return Shares(float(is_lost), round(exposed - is_lost, 12), round(unknown, 12))
