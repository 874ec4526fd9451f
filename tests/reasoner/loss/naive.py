"""Random estates with their supply chains, and the rules of loss applied to them as plainly as can be."""

from dataclasses import dataclass, field
from random import Random

from computekg.rdf.terms import CKG, INFRA

MAKERS = ("designedBy", "fabricatedBy", "memoryBy")
ALTERNATIVES = ("fabricatedBy", "memoryBy", "energyFrom", "poweredBy", "cooledBy")
COUNTRIES = ("France", "Japan")


@dataclass
class Thing:
    kind: str
    status: str | None = None
    wholes: list = field(default_factory=list)
    host: str | None = None
    needs: dict = field(default_factory=dict)
    """By role, its providers."""
    labelled: set = field(default_factory=set)
    """The roles and providers of its model-labelled links."""
    group: tuple | None = None
    """A role, its members, and how many are needed."""
    chips: dict = field(default_factory=dict)
    """By model, the count beyond its parts'."""
    draw: float | None = None
    family: str | None = None
    throughput: int | None = None
    home: str | None = None
    market: dict = field(default_factory=dict)
    """Per cent by firm or country."""
    broader: str | None = None
    next_step: str | None = None


def random_world(seed):
    random, world = Random(seed), {}

    def add(kind, word, count):
        names = [f"{word} w{seed}n{number}" for number in range(count)]
        world.update((name, Thing(kind)) for name in names)
        return names

    def some(names, most):
        return random.sample(names, min(len(names), random.randint(0, most)))

    firms, inputs, chips = add("organization", "Firm", 5), add("input", "Tool", 4), add("accelerator", "Chip", 4)
    (site,), clusters, services = add("site", "Site", 1), add("cluster", "Cluster", 3), add("service", "Service", 2)
    (hall,), racks = add("component", "Hall", 1), add("component", "Rack", 2)
    plant, nodes = add("component", "Unit", 5), add("component", "Node", 6)
    for name in firms:
        world[name].home = random.choice([*COUNTRIES, None])
        world[name].needs["dependsOn"] = some(inputs, 2) + some(firms, 1) * (random.random() < 0.3)
    for place, name in enumerate(inputs):
        shares = random.choice([(100,), (60, 40), (50, 30), (45, 35, 20), ()])
        world[name].market = dict(zip(random.sample(firms, len(shares)), shares, strict=True))
        world[name].market.update(dict.fromkeys(some(COUNTRIES, 1), random.choice([30, 90])))
        world[name].broader, world[name].next_step = (random.choice([*inputs[:place], None, None]) for _ in range(2))
    for place, name in enumerate(chips):
        world[name].needs = {role: some(firms, 1 if role == "designedBy" else 2) for role in MAKERS}
        world[name].needs["dependsOn"] = some(inputs, 1)
        world[name].throughput = random.choice([100, 300, 700, 900])
        if place > 1:
            world[name].family = chips[0]
    # A family would take the suppliers on which its variants agree, so this one has its own.
    world[chips[0]].needs.update({role: [random.choice(firms)] for role in MAKERS})
    for name in (*firms, *chips[:2]):
        links = [(role, other) for role, others in world[name].needs.items() for other in others]
        world[name].labelled = {link for link in links if random.random() < 0.2 and name != chips[0]}
    world[site].needs["energyFrom"] = some(firms, 2)
    world[hall].wholes = [site]
    world[hall].group = ("cooledBy", random.sample(plant, 3), random.randint(1, 3))
    for name in racks:
        world[name].wholes = [hall]
    for name in (*plant, *nodes):
        world[name].status = random.choice([None] * 8 + ["offline", "planned", "decommissioned"])
        world[name].needs["poweredBy"] = some([unit for unit in plant if unit != name], 2)
    for name in plant:
        world[name].wholes = some([hall, *racks], 1)
    for name in nodes:
        world[name].wholes = [random.choice(racks), random.choice(clusters[:2])]
        world[name].chips = {chip: random.choice([2, 4, 8]) for chip in random.sample(chips, random.randint(1, 2))}
        world[name].draw = random.choice([0.004, 0.01])
        world[name].needs["dependsOn"] = some([*clusters, *services, *racks], 1) * (random.random() < 0.25)
    world[clusters[2]].chips = {chip: random.choice([10, 30]) for chip in random.sample(chips, 2)}
    world[clusters[2]].needs["dependsOn"] = some([*clusters[:2], *nodes, *services], 1)
    for name in clusters[:2]:
        world[name].host = random.choice([site, None])
    world[services[0]].needs["dependsOn"] = some([*clusters, *racks, *nodes, services[1], *firms], 2)
    world[services[1]].group = ("dependsOn", random.sample([*nodes, *clusters, services[0]], 3), random.randint(1, 2))
    return world


def write(world, owner, own, public, labelled):
    """Adds the estate to a user's sheet, and the supply chain to a public and a model-labelled one."""
    for name, thing in world.items():
        sheet = public if thing.kind in ("organization", "input", "accelerator") else own
        row = sheet.add(thing.kind, name, chips=thing.chips, status=thing.status, bf16_tflops=thing.throughput)
        if thing.kind in ("site", "cluster", "service"):
            row.link(CKG.ownedBy, "organization", owner)
        if thing.kind == "cluster":
            row.add(CKG.h100Equivalents, 1000.0)
        if thing.chips:
            row.add(INFRA.hasGPUCount, sum(thing.chips.values()))
        row.add(CKG.itPowerMW, thing.draw)
        singles = {"hostedAt": thing.host, "variantOf": thing.family, "isTypeOf": thing.broader}
        links = [*singles.items(), ("goesInto", thing.next_step), *(("partOf", whole) for whole in thing.wholes)]
        links += [(role, other) for role, others in thing.needs.items() for other in others]
        if thing.group:
            role, members, needed = thing.group
            links += [(role, member) for member in members]
            group = row.part(CKG.hasRedundancyGroup, CKG.RedundancyGroup, "group")
            group.add(CKG.needed, needed)
            group.state(CKG.groupRole, _property(role))
            for member in members:
                group.link(CKG.member, world[member].kind, member)
        for role, other in links:
            if other:
                stating = labelled.add(thing.kind, name) if (role, other) in thing.labelled else row
                stating.link(_property(role), world[other].kind, other)
        row.link(CKG.basedIn, "country", thing.home)
        for provider, percent in thing.market.items():
            provision = row.part(CKG.hasProvision, CKG.Provision, provider)
            provision.link(CKG.provider, "country" if provider in COUNTRIES else "organization", provider)
            provision.add(CKG.sharePercent, float(percent))


def _property(role):
    return INFRA.dependsOn if role == "dependsOn" else CKG[role]


class Naive:
    """Every entity's `lost` and `exposed`, by going over all the rules until nothing changes."""

    def __init__(self, world, targets, horizon, sourced=False):
        self.world, self.targets, self.is_supply, self.sourced = world, set(targets), horizon == "supply", sourced
        self.gone = self._closed(self.targets, lambda name: (world[name].broader, world[name].family), backwards=True)
        onward = [step for name in self.gone & world.keys() for step in (world[name].broader, world[name].next_step)]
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
        numbers += [self.own[whole] for whole in (*thing.wholes, thing.host) if whole]
        for role, providers, needed in self._needs(name):
            if self.is_supply or not (role in MAKERS or thing.kind == "accelerator"):
                live = [
                    (0.0, 0.0) if is_dropped else self.provider(one)
                    for one, is_dropped in providers
                    if not self.world[one].status
                ]
                if live:
                    numbers.append(
                        (sorted(lost for lost, _ in live)[min(needed, len(live)) - 1], max(e for _, e in live))
                    )
        if self.is_supply and thing.market:
            firms = {firm: percent for firm, percent in thing.market.items() if firm not in COUNTRIES}
            by_firms = sum(percent / 100 * self.own[firm][1] for firm, percent in firms.items())
            by_countries = sum(
                percent / 100 for one, percent in thing.market.items() if one in self.targets and one in COUNTRIES
            )
            lost = min(self.own[firm][0] for firm in firms) if sum(firms.values()) == 100 else 0.0
            numbers.append((lost, max(by_firms, by_countries)))
        return max(lost for lost, _ in numbers), max(exposed for _, exposed in numbers)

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
            (holder, model, count, tuple(map(max, self.own[holder], self.own[model])))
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

        def weight(holder, model, count):
            if measure == "h100_equivalents":
                return count * self.world[model].throughput
            thing = self.world[holder]
            return count * thing.draw / sum(thing.chips.values()) if measure == "it_power_mw" and thing.draw else count

        lots = [(weight(*lot[:3]), lot[3]) for lot in self.chips(whole)] or [(1, self.own[whole])]
        total = sum(amount for amount, _ in lots)
        return tuple(sum(amount * numbers[place] for amount, numbers in lots) / total for place in (0, 1))

    def is_affected(self, whole):
        holders = (self.own[name][1] for name in (whole, *self.parts(whole)))
        return any(holders) or any(numbers[1] for *_, numbers in self.chips(whole))
