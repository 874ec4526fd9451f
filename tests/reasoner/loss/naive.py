"""The rules of loss, applied to a random world as plainly as can be."""

from functools import cached_property

from tests.reasoner.loss.worlds import ALTERNATIVES, MAKERS, SITE_ROLES


class Naive:
    """Every entity's `lost` and `exposed`, by going over all the rules until nothing changes."""

    def __init__(self, world, targets, horizon, sourced=False):
        self.world, self.targets, self.is_supply, self.sourced = world, set(targets), horizon == "supply", sourced
        self.gone = self._closed(self.targets, lambda name: (world[name].broader, world[name].family), backwards=True)
        onward = [step for name in self.gone for step in (world[name].broader, world[name].next_step)]
        self.endangered = self._closed(onward, lambda name: (world[name].broader, world[name].next_step))
        self.own = dict.fromkeys(world, (0.0, 0.0))
        while True:
            before = dict(self.own)
            for name in world:
                self.own[name] = self._own(name)
            if all(
                abs(old - new) < 1e-10 for name in world for old, new in zip(before[name], self.own[name], strict=True)
            ):
                break

    def _closed(self, names, following, backwards=False):
        found = set(names) - {None}
        while True:
            if backwards:
                more = {name for name in self.world if found.intersection(following(name))}
            else:
                more = {step for name in found for step in following(name) if step}
            if more <= found:
                return found
            found |= more

    def _own(self, name):
        thing = self.world[name]
        if name in self.gone or thing.home in self.targets:
            return 1.0, 1.0
        numbers = [(0.0, float(name in self.endangered))]
        numbers += [self.own[whole] for whole in self._wholes(name)]
        numbers += self._of_needs(name)
        numbers += [self._of_design(design, () if thing.is_design else self._counted(name)) for design in thing.designs]
        if self.is_supply and thing.market:
            firms = {firm: percent for firm, percent in thing.market.items() if self.world[firm].kind != "country"}
            by_firms = sum(percent / 100 * self.own[firm][1] for firm, percent in firms.items())
            by_countries = sum(
                percent / 100 for one, percent in thing.market.items() if one in self.targets and one not in firms
            )
            lost = min(self.own[firm][0] for firm in firms) if sum(firms.values()) == 100 else 0.0
            numbers.append((lost, max(by_firms, by_countries)))
        return _worst(numbers)

    def _wholes(self, name):
        thing = self.world[name]
        return [whole for whole in (*thing.wholes, thing.host) if whole and not self.world[whole].status]

    def _of_needs(self, name):
        for role, providers, needed in self._needs(name):
            if self.is_supply or not (role in MAKERS or self.world[name].kind == "accelerator"):
                live = [
                    (0.0, 0.0) if is_dropped else self.provider(one)
                    for one, is_dropped in providers
                    if not self.world[one].status
                ]
                if live:
                    yield sorted(lost for lost, _ in live)[min(needed, len(live)) - 1], max(e for _, e in live)

    def _of_design(self, design, counted):
        """Chips that its whole counts are judged as chips, and not again here."""
        if self.world[design].kind == "accelerator":
            return (0.0, 0.0) if design in counted else self.own[design]
        within = (self._of_design(part, counted) for part in self.world[design].designs)
        return _worst([(float(design in self.targets),) * 2, *self._of_needs(design), *within])

    def _counted(self, whole):
        """A family and its variant name the same chips."""
        held = {model for _, model, *_ in self.chips(whole) if model}
        families = {self.world[model].family for model in held}
        return held | families | {name for name, thing in self.world.items() if thing.family in held}

    def _needs(self, name):
        thing = self.world[name]
        grouped = thing.group[:2] if thing.group else (None, ())
        if thing.group:
            yield thing.group[0], [(member, False) for member in thing.group[1]], thing.group[2]
        for role, others in thing.needs.items():
            providers = [
                (other, self.sourced and (role, other) in thing.labelled)
                for other in others
                if not (role == grouped[0] and other in grouped[1])
            ]
            yield from [(role, providers, 1)] if role in ALTERNATIVES else [(role, [one], 1) for one in providers]
        for need in self._needs(thing.family) if thing.family else ():
            if need[0] not in ALTERNATIVES or not thing.needs.get(need[0]):
                yield need

    def parts(self, whole):
        inside = [
            name
            for name, thing in self.world.items()
            if whole in (*thing.wholes, thing.host) and thing.status not in ("planned", "decommissioned")
        ]
        return set(inside).union(*map(self.parts, inside))

    def chips(self, whole):
        """Each lot's holder, model and count, with its two numbers."""
        return [
            (holder, model, count, tuple(map(max, self.own[holder], self.own.get(model, (0.0, 0.0)))))
            for holder in sorted({whole, *self.parts(whole)})
            for model, count in self.world[holder].chips.items()
        ]

    def provider(self, name):
        inner = [numbers for *_, numbers in self.chips(name)] or [self.provider(part) for part in self.parts(name)]
        if not inner:
            return self.own[name]
        lost, exposed = self.own[name]
        return max(lost, min(one for one, _ in inner)), max(exposed, *(one for _, one in inner))

    def shares(self, whole, measure="gpu_count"):
        """The lost and the exposed share of a facility or a service."""
        lots = self._weighed(whole, measure)
        return tuple(sum(share * numbers[place] for share, *_, numbers in lots) for place in (0, 1))

    def _weighed(self, whole, measure):
        """Each lot's share, holder, model and numbers. A whole with no count is its own single holder."""
        lots = self.chips(whole) or [(whole, None, 1, self.own[whole])]

        def weight(holder, model, count):
            if measure == "h100_equivalents" and all(lot[1] for lot in lots):
                return count * self.world[model].throughput
            thing = self.world[holder]
            return count * thing.draw / sum(thing.chips.values()) if measure == "it_power_mw" and thing.draw else count

        total = sum(weight(*lot[:3]) for lot in lots)
        return [(weight(*lot[:3]) / total, *lot[:2], lot[3]) for lot in lots]

    def is_affected(self, whole):
        holders = (self.own[name][1] for name in (whole, *self.parts(whole)))
        return any(holders) or any(numbers[1] for *_, numbers in self.chips(whole))

    def unknown(self, whole, measure):
        """The share that is not exposed, and whose supplier is not known in a role that a target holds or supplies."""
        lots = self._weighed(whole, measure)
        return sum(share * (1 - numbers[1]) for share, holder, model, numbers in lots if self._in_doubt(holder, model))

    def _in_doubt(self, holder, model):
        roles, any_model = self._touched
        if model is None and any_model:
            return True
        if model and any(self.world[target].family == model for target in self.targets) and model not in self.targets:
            return True
        return not all(
            self._is_known(role, [model] if role in MAKERS else self._around(holder, role)) for role in roles
        )

    def _around(self, holder, role):
        """Those whose suppliers in the role are the holder's too. Its energy comes by way of its feeds."""

        def following(name):
            feeds = self.world[name].needs.get("poweredBy", ()) if role == "energyFrom" else ()
            return *self._wholes(name), *(feed for feed in feeds if not self.world[feed].status)

        return self._closed([holder], following)

    @cached_property
    def _touched(self):
        """The roles in which a supplier is exposed, and whether a model is. Sourced evidence makes nothing safe."""
        own = Naive(self.world, self.targets, "supply" if self.is_supply else "outage").own
        roles = {
            role
            for name in self.world
            for role, providers, _ in self._needs(name)
            if any(own[one][1] and not self.world[one].status for one, _ in providers)
        }
        any_model = any(own[name][1] for name, thing in self.world.items() if thing.kind == "accelerator")
        return roles.intersection((*SITE_ROLES, *MAKERS) if self.is_supply else SITE_ROLES), any_model

    def _is_known(self, role, consumers):
        """If a country is lost, a firm that is based nowhere known might be based there."""
        suppliers = [
            self.world[one]
            for name in filter(None, consumers)
            for own_role, providers, _ in self._needs(name)
            for one, is_dropped in providers
            if own_role == role and not is_dropped and not self.world[one].status
        ]
        with_country = any(self.world[target].kind == "country" for target in self.targets)
        return bool(suppliers) and not any(with_country and s.kind == "organization" and not s.home for s in suppliers)


def _worst(numbers):
    return max(lost for lost, _ in numbers), max(exposed for _, exposed in numbers)
