"""What the loss of a supplier, a chip, an input or a country's suppliers does to each facility."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from computekg.analysis.index.arrays import Floats, Links, Mask, mask_of
from computekg.analysis.index.directory import Directory
from computekg.analysis.index.links import DependencyGraph, LinksOf, Path, StatedLinks, by_subject, objects_of
from computekg.analysis.index.observations import Holdings
from computekg.analysis.index.reach import Dependents, Reach
from computekg.analysis.index.relations import Relations
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.rdf.terms import CKG, INFRA, SUPPLIER_ROLES
from computekg.rdf.walks import reachable


@dataclass(frozen=True)
class Exposure:
    """Masks are over the facilities of all kinds."""

    dependents: Dependents
    roles: Sequence[str]
    affected: Mask
    other_suppliers: Mask
    every_chip: Mask
    """Those all of whose chips stop: the path does not start at a chip, or it starts at each of them."""
    as_whole: Mask
    accelerators: Sequence[int]
    chips: WeakKeyDictionary[Holdings, Floats] = field(default_factory=WeakKeyDictionary)
    """Each facility's exposed chips, kept once they are worked out."""


class Supply:
    """The supply chain under one standard of evidence."""

    def __init__(self, directory: Directory, stated: StatedLinks, relations: Relations, sourced: bool) -> None:
        self._directory = directory
        self._stated = stated
        self._relations = relations
        self._sourced = sourced
        self._facilities = [node for kind in FACILITY_KINDS for node in directory.of_kind(kind)]
        self.graph = DependencyGraph(stated, relations, sourced)
        self._made_of = objects_of(self._by_subject(INFRA.hasPart, CKG.runsOn, CKG.variantOf))
        self.exposure = lru_cache(maxsize=128)(self._exposure)
        self._known = lru_cache(maxsize=None)(self._suppliers_known)

    @cached_property
    def reach(self) -> Reach:
        return Reach(self._directory, self.graph, self._facilities, self._relations)

    def _by_subject(self, *predicates: str) -> LinksOf:
        return by_subject(self._stated.of(*predicates, sourced=self._sourced))

    def _by_object(self, predicate: str) -> LinksOf:
        """The links turned round, so that they leave their objects."""
        return by_subject(link.turned() for link in self._stated.of(predicate, sourced=self._sourced))

    @cached_property
    def sources(self) -> set[str]:
        """Those that state any of the links."""
        return {link.source for links in self.graph.leaving.values() for link in links}

    @cached_property
    def holders(self) -> dict[str, set[int]]:
        """The organisations in each supplier role."""
        return {role: set(self._by_object(role)) for role in SUPPLIER_ROLES}

    @cached_property
    def _residents(self) -> LinksOf:
        return self._by_object(CKG.basedIn)

    @cached_property
    def _types(self) -> LinksOf:
        return self._by_object(CKG.isTypeOf)

    @cached_property
    def _next_steps(self) -> LinksOf:
        return self._by_subject(CKG.goesInto, CKG.isTypeOf)

    @cached_property
    def _families(self) -> dict[int, list[int]]:
        return objects_of(self._by_subject(CKG.variantOf))

    def lost_with(self, target: int) -> dict[int, Path]:
        """What goes with the target, and the way from each to it.

        That is a country's suppliers, or an input's own types and all that lies downstream of it.
        """
        return _ways_back(target, self._residents) | self.downstream(target) | _ways_back(target, self._types)

    def downstream(self, target: int) -> dict[int, Path]:
        return {node: path for node, path in _ways_back(target, self._next_steps).items() if path}

    def made_of(self, whole: int) -> set[int]:
        """Something itself, its parts, its accelerators and their families."""
        return set(reachable([whole], self._made_of))

    def affected(self, target: int) -> Mask:
        return self.reach.facilities(self.reach.dependents(self.lost_with(target)))

    def _exposure(self, target: int) -> Exposure:
        dependents = self.reach.dependents(self.lost_with(target))
        affected = self.reach.facilities(dependents)
        roles = [role for role, holders in self.holders.items() if not holders.isdisjoint(dependents.lost)]
        others = ~affected if roles else np.zeros_like(affected)
        for role in roles:
            others &= self._known(role, self._directory.kinds[target] == "country")
        hit = {*dependents.lost, *dependents.core}
        accelerators = [node for node in self._all_models if node in hit]
        as_whole = self.reach.facilities(dependents, as_whole=True)
        return Exposure(
            dependents, roles, affected, others, as_whole | self._only(accelerators), as_whole, accelerators
        )

    def exposure_with(self, target: int, dated: Mask, held: Links) -> Exposure:
        """The exposure if the `dated` facilities hold these accelerators, and not their present ones."""
        now, size = self.exposure(target), len(self._facilities)
        with_country = self._directory.kinds[target] == "country"
        by_chips = mask_of(held.reversed.of_all(now.accelerators), size)
        affected = np.where(dated, now.as_whole | by_chips, now.affected)
        others = ~affected if now.roles else np.zeros_like(affected)
        for role in now.roles:
            known = self._known(role, with_country)
            if role != CKG.energyFrom:
                known = np.where(dated, _all_among(held, self._known_models(role, with_country), size), known)
            others &= known
        every_chip = np.where(dated, now.as_whole | _all_among(held, now.accelerators, size), now.every_chip)
        return replace(now, affected=affected, other_suppliers=others, every_chip=every_chip, chips=WeakKeyDictionary())

    def _gathered(self, predicate: str, *through: str) -> Links:
        """From each facility to the objects of a property, its own and those of what `through` leads to."""
        stated, leading = self._by_subject(predicate), objects_of(self._by_subject(*through))
        found = {}
        for node in self._facilities:
            holders = reachable([node], leading)
            found[node] = list({link.object for holder in holders for link in stated.get(holder, ())})
        return Links.among(self._facilities, found)

    @cached_property
    def _accelerators(self) -> Links:
        return self._gathered(CKG.runsOn, INFRA.hasPart)

    @cached_property
    def _all_models(self) -> list[int]:
        return sorted({*self._directory.of_kind("accelerator"), *self._accelerators.reversed.distinct_keys})

    @cached_property
    def _energy(self) -> Links:
        return self._gathered(CKG.energyFrom, INFRA.hasPart, CKG.hostedAt)

    def _only(self, accelerators: Sequence[int]) -> Mask:
        """The facilities that have accelerators, and none but these."""
        return _all_among(self._accelerators, accelerators, len(self._facilities))

    def _suppliers_known(self, role: str, with_country: bool) -> Mask:
        """Whose suppliers in a role are known, and if asked, their home countries too."""
        if role == CKG.energyFrom:
            known = [node for node in self._energy.reversed.distinct_keys if self._are_known({node}, with_country)]
            return _all_among(self._energy, known, len(self._facilities))
        return self._only(self._known_models(role, with_country))

    def _known_models(self, role: str, with_country: bool) -> list[int]:
        return [node for node, suppliers in self.suppliers(role).items() if self._are_known(suppliers, with_country)]

    def _are_known(self, suppliers: set[int], with_country: bool) -> bool:
        return bool(suppliers) and (not with_country or suppliers <= self._located)

    @cached_property
    def _located(self) -> set[int]:
        return {link.object for links in self._residents.values() for link in links}

    def suppliers(self, role: str) -> dict[int, set[int]]:
        """Each accelerator's suppliers in a role, with those of its family."""
        stated = self._by_subject(role)
        found = {}
        for node in self._all_models:
            kin = reachable([node], self._families)
            found[node] = {link.object for member in kin for link in stated.get(member, ())}
        return found

    def warm(self) -> None:
        for role in SUPPLIER_ROLES:
            self._known(role, False)
        _ = self.reach, self.sources, self.holders, self._types, self._next_steps, self._located


def _all_among(links: Links, wanted: Sequence[int], size: int) -> Mask:
    others = set(links.reversed.distinct_keys).difference(wanted)
    return mask_of(links.reversed.of_all(wanted), size) & ~mask_of(links.reversed.of_all(others), size)


def _ways_back(start: int, leaving: LinksOf) -> dict[int, Path]:
    """The start and all that the links lead to from it, each with a shortest path back."""
    paths: dict[int, Path] = {start: ()}
    waiting = deque(paths)
    while waiting:
        for link in leaving.get(node := waiting.popleft(), ()):
            if link.object not in paths:
                paths[link.object] = (link.turned(), *paths[node])
                waiting.append(link.object)
    return paths
