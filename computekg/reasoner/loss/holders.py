"""Who holds the accelerators and draws the power within a whole, and each holder's share of its capacity."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from computekg.rdf.walks import components, reachable, way_to
from computekg.reasoner.loss.equivalents import equivalent_shares
from computekg.reasoner.loss.facts import Facts, Stock
from computekg.reasoner.loss.links import Link, Path, one_to_each

MEASURES = ("gpu_count", "h100_equivalents", "power_mw", "it_power_mw")
_NO_STOCK = Stock(None)
_ALL, _NONE = (1.0,) * len(MEASURES), (0.0,) * len(MEASURES)


class Lot(NamedTuple):
    """Some accelerators of one holder."""

    holder: int
    models: tuple[Link, ...]
    """Empty if their model is not known. Several, if it is not known how many there are of each."""
    number: float | None


class Portion(NamedTuple):
    holder: int
    models: tuple[Link, ...]
    shares: tuple[float, ...]
    """Of the whole's capacity in each of MEASURES."""


class Holders:
    """Accelerators are held by the innermost entity that states them. A whole holds what it has beyond its parts."""

    def __init__(self, facts: Facts) -> None:
        self._facts, self._links = facts, facts.installed
        self._lots: dict[int, list[Lot]] = {}
        self._draws: dict[int, float] = {}
        for group in components(self._links):  # Parts come before their wholes.
            for whole in group:
                self._settle(whole)

    def _settle(self, whole: int) -> None:
        stock, draw = self._facts.stocks.get(whole), self._facts.draws.get(whole)
        parts = self.parts(whole) if stock or draw else []
        if draw is not None:
            self._draws[whole] = max(0.0, round(draw - sum(self.own_draw(part) or 0 for part in parts), 9))
        if stock:
            held = {part: self.own_lots(part) for part in parts}
            self._lots[whole], models = self._beyond(whole, stock, [lot for lots in held.values() for lot in lots])
            for part, lots in held.items() if models else ():
                self._lots[part] = [lot._replace(models=lot.models or models) for lot in lots]

    def _beyond(self, whole: int, stock: Stock, held: Sequence[Lot]) -> tuple[list[Lot], tuple[Link, ...]]:
        """What a whole states beyond its parts' lots; and the models that it names for those that name none."""
        placed: dict[int, float] = {}  # By family, since a whole's H100 are its nodes' H100 SXM.
        for lot in held:
            if len(lot.models) == 1:
                placed[self._facts.family_of(lot.models[0])] = placed.get(self._facts.family_of(lot.models[0]), 0) + (
                    lot.number or 0
                )
        uncounted = tuple(link for link, number in stock.chips if number is None)
        unplaced = tuple(link for link in uncounted if self._facts.family_of(link) not in placed)
        counted = []
        for link, number in stock.chips:
            below = min(number or 0, placed.get(self._facts.family_of(link), 0)) if placed else 0
            if below:
                placed[self._facts.family_of(link)] -= below
            if number and number > below:
                counted.append(Lot(whole, (link,), number - below))
        spare = (*(lot.models[0] for lot in counted), *unplaced)
        total = stock.total
        if total is None and not uncounted:
            total = sum(number or 0 for _, number in stock.chips)
        if total is None:
            is_taken = any(not lot.models for lot in held)
            return [Lot(whole, spare, None)] if spare and not is_taken else [], spare or uncounted
        room, listed = total - sum(lot.number or 0 for lot in held), sum(lot.number or 0 for lot in counted)
        if held and listed > room:
            return [lot._replace(number=(lot.number or 0) * room / listed) for lot in counted if room > 0], spare
        if room > listed:
            counted.append(Lot(whole, unplaced or uncounted, room - listed))
        elif unplaced and not held:
            counted.append(
                Lot(whole, unplaced, None)
            )  # A model that is named is there, though no count is left for it.
        return counted, unplaced or uncounted

    def own_lots(self, holder: int) -> list[Lot]:
        if holder in self._lots:
            return self._lots[holder]
        stock = None if holder in self._links else self._facts.stocks.get(holder)
        return self._beyond(holder, stock, ())[0] if stock else []

    def own_draw(self, holder: int) -> float | None:
        return self._draws.get(holder) if holder in self._links else self._facts.draws.get(holder)

    def parts(self, whole: int) -> list[int]:
        """Its distinct installed parts, at any depth, the nearest first."""
        return list(reachable([whole], self._links))[1:] if whole in self._links else []

    def innermost(self, whole: int) -> list[int]:
        return [part for part in self.parts(whole) if part not in self._links]

    def ways_down(self, whole: int) -> dict[int, Path]:
        """The links from a whole to itself and to each installed part."""
        ways: dict[int, Path] = {}
        for part, above in reachable([whole], self._links).items():
            ways[part] = () if part == whole else (*ways[above], self._links[above][part])
        return ways

    def way_up(self, part: int, whole: int) -> Path:
        """The links from a part to a whole around it. It has few wholes, where a whole can have very many parts."""
        way = way_to(whole, reachable([part], self._wholes)) if part != whole else []
        return tuple(self._links[above][below].turned() for below, above in pairwise(way))

    @cached_property
    def _wholes(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for whole, parts in self._links.items():
            for part in parts:
                found.setdefault(part, []).append(whole)
        return found

    def way_to_model(self, ways: Mapping[int, Path], holder: int, link: Link) -> Path:
        """From the start of `ways` to a model of the holder's chips, which a whole around the holder may name."""
        if link.subject in ways:
            return (*ways[link.subject], link)
        return (*ways[holder], *self.way_up(holder, link.subject), link)

    def lots(self, whole: int, stock: Stock | None = None) -> list[Lot]:
        """All the accelerators within a whole. `stock` stands in for what the whole states itself."""
        held = [lot for part in self.parts(whole) for lot in self.own_lots(part)]
        return [*(self.own_lots(whole) if stock is None else self._beyond(whole, stock, held)[0]), *held]

    def portions(self, whole: int, stock: Stock | None = None) -> list[Portion]:
        """The shares add up to 1 in each measure. The whole and every part are among the holders, if only with 0."""
        lots, parts = self.lots(whole, stock), self.parts(whole)
        if not parts and len(lots) <= 1:
            return [Portion(whole, lots[0].models if lots else (), _ALL)]
        if any(lot.number for lot in lots) or (not lots and self._has_count(whole, parts)):
            portions = self._by_holder(whole, parts, lots)
        else:
            models = tuple(one_to_each(link for lot in lots for link in lot.models))
            portions = [Portion(whole, models, _ALL), *(Portion(lot.holder, lot.models, _NONE) for lot in lots)]
        placed = {portion.holder for portion in portions}
        return portions + [Portion(part, (), _NONE) for part in (whole, *parts) if part not in placed]

    def _has_count(self, whole: int, parts: Sequence[int]) -> bool:
        return any(self._facts.stocks.get(node, _NO_STOCK).total is not None for node in (whole, *parts))

    def _by_holder(self, whole: int, parts: Sequence[int], lots: list[Lot]) -> list[Portion]:
        throughputs = self._facts.throughputs
        stated = self._part_draws(parts, lots)
        holding = {lot.holder for lot in lots}
        lots = lots + [Lot(holder, (), 0) for holder in dict.fromkeys((whole, *stated)) if holder not in holding]
        numbers = [lot.number or 0 for lot in lots]
        it_power, power = _power_by_lot(whole, lots, stated, self._facts.it_powers.get(whole))
        speeds = [throughputs.get(lot.models[0].object) if len(lot.models) == 1 else None for lot in lots]
        by_count, by_speed = (numbers, equivalent_shares(numbers, speeds)) if any(numbers) else (it_power, it_power)
        columns = [_as_shares(weights) for weights in (by_count, by_speed, power, it_power)]
        return [
            Portion(lot.holder, lot.models, shares)
            for lot, shares in zip(lots, zip(*columns, strict=True), strict=True)
        ]

    def _part_draws(self, parts: Sequence[int], lots: Sequence[Lot]) -> dict[int, float]:
        """What each part draws. The draw of a rack beyond its parts' goes to those of its chips that state none."""
        draws = {part: draw for part in parts if (draw := self.own_draw(part))}
        chips: dict[int, float] = {}
        for lot in lots:
            chips[lot.holder] = chips.get(lot.holder, 0) + (lot.number or 0)
        for part in reversed([part for part in draws if part in self._links]):
            lacking = [inner for inner in self.parts(part) if chips.get(inner) and inner not in draws]
            if lacking:
                lacking += [part] if chips.get(part) else []
                each = draws.pop(part) / sum(chips[holder] for holder in lacking)
                draws.update((holder, each * chips[holder]) for holder in lacking)
        return draws


def _power_by_lot(
    whole: int, lots: Sequence[Lot], draws: Mapping[int, float], total: float | None
) -> tuple[list[float], list[float]]:
    """Weights for IT power and for facility power: each holder's draw, else by count."""
    chips: dict[int, float] = {}
    for lot in lots:
        chips[lot.holder] = chips.get(lot.holder, 0) + (lot.number or 0)
    lacking = sum(number for holder, number in chips.items() if holder not in draws)
    drawn, counted = sum(draws.values()), sum(chips.values())
    rest = max(0.0, round((total or 0) - drawn, 9)) if drawn else 1.0

    def weights(per_chip: float) -> list[float]:
        own = {holder: draws.get(holder, per_chip * number) for holder, number in chips.items()}
        if not lacking:
            own[whole] += rest
        return [
            own[lot.holder] * (lot.number or 0) / chips[lot.holder] if chips[lot.holder] else own[lot.holder]
            for lot in lots
        ]

    it_power = weights(rest / lacking if lacking else 0)
    if rest or not lacking:
        return it_power, it_power
    # The IT power is then a sum over the holders that state a draw, but facility power covers the others too.
    return it_power, weights(drawn / (counted - lacking or lacking))


def _as_shares(weights: Sequence[float]) -> list[float]:
    total = sum(weights)
    return [weight / total for weight in weights]
