"""Random estates with their supply chains, cycles included."""

from dataclasses import dataclass, field
from random import Random

from computekg.rdf.terms import CKG, INFRA, RDF

MAKERS = ("designedBy", "fabricatedBy", "memoryBy")
SITE_ROLES = ("energyFrom", "poweredBy", "cooledBy")
ALTERNATIVES = ("fabricatedBy", "memoryBy", *SITE_ROLES)
_COUNTRIES = (
    *(("France", "Japan"), ("Chile", "Kenya"), ("India", "Spain"), ("Peru", "Italy")),
    *(("Egypt", "Nepal"), ("Ghana", "Cuba"), ("Fiji", "Laos"), ("Mali", "Oman")),
)


@dataclass
class Thing:
    kind: str
    status: str | None = None
    wholes: list = field(default_factory=list)
    host: str | None = None
    is_design: bool = False
    designs: list = field(default_factory=list)
    """The designs that are stated as its parts."""
    needs: dict = field(default_factory=dict)
    """By role, its providers."""
    labelled: set = field(default_factory=set)
    """The roles and providers of its model-labelled links."""
    group: tuple | None = None
    """A role, its members, and how many are needed."""
    chips: dict = field(default_factory=dict)
    """By model, the count beyond its parts'. None is no known model."""
    draw: float | None = None
    family: str | None = None
    throughput: int | None = None
    home: str | None = None
    market: dict = field(default_factory=dict)
    """Per cent by firm or country."""
    broader: str | None = None
    next_step: str | None = None


def random_world(seed):
    """Up to eight in a row share no entity, so that one graph can hold them."""
    random, countries = Random(seed), _COUNTRIES[seed % len(_COUNTRIES)]
    world = {name: Thing("country") for name in countries}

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
    for name, home in zip(firms, (*countries, *random.choices([*countries, None], k=3)), strict=True):
        world[name].home = home
        world[name].needs["dependsOn"] = some(inputs, 2) + some(firms, 1) * (random.random() < 0.3)
    for place, name in enumerate(inputs):
        shares = random.choice([(100,), (60, 40), (50, 30), (45, 35, 20), ()])
        world[name].market = dict(zip(random.sample(firms, len(shares)), shares, strict=True))
        world[name].market.update(dict.fromkeys(some(countries, 1), random.choice([30, 90])))
        world[name].broader, world[name].next_step = (random.choice([*inputs[:place], None, None]) for _ in range(2))
    for place, name in enumerate(chips):
        world[name].needs = {role: some(firms, 1 if role == "designedBy" else 2) for role in MAKERS}
        world[name].needs["dependsOn"] = some(inputs, 1)
        world[name].throughput, world[name].is_design = random.choice([100, 300, 700, 900]), True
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
    world[racks[1]].status = random.choice([None] * 4 + ["decommissioned"])
    for name in (*plant, *nodes):
        world[name].status = random.choice([None] * 8 + ["offline", "planned", "decommissioned"])
        world[name].needs["poweredBy"] = some([unit for unit in plant if unit != name], 2)
    for name in plant:
        world[name].wholes = some([hall, *racks], 1)
    for name in nodes:
        world[name].wholes = [random.choice(racks), random.choice(clusters[:2])]
        models = random.sample([*chips, None], random.randint(1, 2))
        world[name].chips = {chip: random.choice([2, 4, 8]) for chip in models}
        world[name].draw = random.choice([0.004, 0.01])
        world[name].needs["dependsOn"] = some([*clusters, *services, *racks], 1) * (random.random() < 0.25)
    world[clusters[2]].chips = {chip: random.choice([10, 30]) for chip in random.sample([*chips, None], 2)}
    world[clusters[2]].needs["energyFrom"] = some(firms, 1)
    world[clusters[2]].needs["dependsOn"] = some([*clusters[:2], *nodes, *services], 1)
    for name in clusters[:2]:
        world[name].host = random.choice([site, None])
    world[services[0]].needs["dependsOn"] = some([*clusters, *racks, *nodes, services[1], *firms], 2)
    world[services[1]].group = ("dependsOn", random.sample([*nodes, *clusters, services[0]], 3), random.randint(1, 2))
    designs = add("component", "Design", 2)
    for place, name in enumerate(designs):
        world[name].is_design, world[name].designs = True, some(chips, 2) + some(designs[:place], 1)
        world[name].needs = {"designedBy": some(firms, 1), "dependsOn": some(inputs, 1)}
    for name in (*clusters, racks[0], nodes[0]):
        world[name].designs = some([*designs, *designs, *chips], 1)
    return world


def write(world, owner, own, public, labelled):
    """Adds the estate to a user's sheet, and the supply chain to a public and a model-labelled one."""
    for name, thing in world.items():
        if thing.kind == "country":
            continue
        sheet = public if thing.is_design or thing.kind in ("organization", "input") else own
        row = sheet.add(thing.kind, name, chips=thing.chips, status=thing.status, bf16_tflops=thing.throughput)
        if thing.is_design and thing.kind == "component":
            row.add(RDF.type, CKG.Design)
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
        links += [("hasPart", design) for design in thing.designs]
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
            provision.link(CKG.provider, world[provider].kind, provider)
            provision.add(CKG.sharePercent, float(percent))


def _property(role):
    return INFRA[role] if role in ("dependsOn", "hasPart") else CKG[role]
