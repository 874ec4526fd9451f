"""What the rules of loss read from the resolved graph. The build and the read index each supply a reader."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple, Protocol

from computekg.ontology.kinds import ABSENT_STATUSES
from computekg.rdf.literals import float_of, text_of
from computekg.rdf.terms import CKG, INFRA
from computekg.rdf.triples import Term
from computekg.reasoner.loss.equivalents import dense_throughput
from computekg.reasoner.loss.installed import Installation
from computekg.reasoner.loss.links import Link, by_subject, one_to_each
from computekg.reasoner.owl.axioms import Axioms
from computekg.reasoner.owl.expressions import Role

MAKER_ROLES = (CKG.designedBy, CKG.codesignedBy, CKG.fabricatedBy, CKG.memoryBy, CKG.packagedBy)
SITE_ROLES = (CKG.energyFrom, CKG.poweredBy, CKG.cooledBy, CKG.connectedTo)
ROLES = (*MAKER_ROLES, *SITE_ROLES)
ALTERNATIVE_ROLES = (CKG.fabricatedBy, CKG.memoryBy, CKG.packagedBy, *SITE_ROLES)
"""The objects of one of these can stand in for one another."""


class Reader(Protocol):
    """Stated facts only: no inferences, and no sums that the build rolled up."""

    def links(self, relation: Role) -> Iterable[Link]: ...

    def pairs(self, predicate: str) -> Iterable[tuple[str, Term]]: ...

    def is_users(self, link: Link) -> bool:
        """Whether one of the user's own sources states it."""

    def statuses(self) -> Iterable[tuple[str, Term]]:
        """With the defaults that the build gave."""

    def members(self, of_class: str) -> Iterable[str]:
        """Also those that the build put in the class."""

    def kind(self, node: int) -> str | None:
        """None for what is no entity."""

    def node(self, iri: str) -> int: ...

    def iri(self, node: int) -> str: ...

    def size(self) -> int:
        """How many nodes have a number so far."""


class Chips(NamedTuple):
    link: Link
    """From the holder to the model."""
    number: float | None


class Stock(NamedTuple):
    """The accelerators that an entity states."""

    total: float | None
    chips: Sequence[Chips] = ()


class Group(NamedTuple):
    role: str
    """One of ROLES, hostedAt for a service's hosts, or else dependsOn."""
    members: Sequence[Link]
    needed: int


class MarketShare(NamedTuple):
    link: Link
    """From the input to a firm or a country."""
    share: float


class Market(NamedTuple):
    firms: Sequence[MarketShare]
    countries: Sequence[MarketShare]
    is_whole: bool
    """Whether the named firms hold all of it."""
    unshared: Sequence[Link]
    """To the providers whose share is not known."""


class Facts:
    def __init__(self, reader: Reader, axioms: Axioms) -> None:
        def stated(predicate: str) -> list[Link]:
            return [link for relation in sorted(axioms.subroles(Role(predicate))) for link in reader.links(relation)]

        def numbers(predicate: str) -> dict[int, float]:
            pairs = (pair for narrower in sorted(axioms.subproperties(predicate)) for pair in reader.pairs(narrower))
            found = ((iri, float_of(value)) for iri, value in pairs)
            return {reader.node(iri): number for iri, number in found if number is not None and number >= 0}

        role_of = _roles_of_relations(axioms)
        self.needs: dict[str, dict[int, list[Link]]] = {
            role: by_subject(
                link for relation in sorted(role_of) if role_of[relation] == role for link in reader.links(relation)
            )
            for role in (*ROLES, INFRA.dependsOn, CKG.hostedAt, CKG.variantOf, CKG.runsOn)
        }
        """By role and subject. All that has no role of its own is under dependsOn."""
        self.families = self.needs.pop(CKG.variantOf)
        self.parts = {whole: one_to_each(links) for whole, links in by_subject(stated(INFRA.hasPart)).items()}
        self.homes, self.broader, self.next_steps = stated(CKG.basedIn), stated(CKG.isTypeOf), stated(CKG.goesInto)
        self.stocks = _stocks(reader, self.needs.pop(CKG.runsOn), numbers(INFRA.hasGPUCount))
        self.groups = _groups(reader, self.needs, role_of)
        self.hosts = self.needs.pop(CKG.hostedAt)
        self.markets = _markets(reader, stated(CKG.hasProvision), stated(CKG.providedBy))
        self.statuses = {
            reader.node(iri): status for iri, term in reader.statuses() if (status := text_of(term)) != "operational"
        }
        self.removed = {
            node
            for node, status in self.statuses.items()
            if status in ABSENT_STATUSES and reader.kind(node) == "component"
        }
        """The components that are gone, and so contain nothing."""
        self.it_powers = numbers(CKG.itPowerMW)
        # A facility's power includes its cooling, so it is no draw.
        facilities, powers = _members(reader, axioms, CKG.Facility), numbers(INFRA.hasPowerCapacityMW)
        self.draws = {node: power for node, power in powers.items() if node not in facilities} | self.it_powers
        fp8, int8, bf16 = map(numbers, (CKG.fp8TFLOPS, CKG.int8TOPS, CKG.bf16TFLOPS))
        self.throughputs = {n: dense_throughput(fp8.get(n), int8.get(n), bf16.get(n)) for n in (*fp8, *int8, *bf16)}
        self.models = _members(reader, axioms, CKG.Accelerator) | self.families.keys()
        self.models |= {link.object for links in self.families.values() for link in links}
        self.models |= {chips.link.object for stock in self.stocks.values() for chips in stock.chips}
        self.designs = _members(reader, axioms, CKG.Design) | self.models
        self.installed = self._installed(reader)
        """By whole and part, the links that capacity is summed over."""
        self.size = reader.size()

    def enclosures(self) -> Iterator[tuple[int, int, Link]]:
        """Each whole or host, with a thing that goes down with it, and the link between them."""
        for whole, links in self.parts.items():
            if whole not in self.designs and whole not in self.removed:
                yield from ((whole, link.object, link) for link in links if link.object not in self.designs)
        for link in (link for links in self.hosts.values() for link in links):
            if link.subject not in self.designs and link.object not in self.removed:
                yield link.object, link.subject, link

    def family_of(self, link: Link) -> int:
        """That of the model to which the link leads, or the model itself if it has none."""
        families = self.families.get(link.object)
        return min(family.object for family in families) if families else link.object

    def _is_apart(self, hosting: Link) -> bool:
        """Whether a machine and its site each name their models and share none, so the site's count cannot cover it."""
        own, sites = (
            {self.family_of(chips.link) for chips in self.stocks.get(node, Stock(None)).chips}
            for node in (hosting.subject, hosting.object)
        )
        return bool(own and sites) and own.isdisjoint(sites)

    def _installed(self, reader: Reader) -> dict[int, dict[int, Link]]:
        superseded = {reader.node(iri) for iri, _ in reader.pairs(CKG.supersededBy)}
        installation = Installation(reader.kind, self.statuses.get, superseded, self.designs)
        hosted = (link.turned() for links in self.hosts.values() for link in links if not self._is_apart(link))
        installed: dict[int, dict[int, Link]] = {}
        for link in (*hosted, *(link for links in self.parts.values() for link in links)):
            if installation.counts_in(link.object, link.subject) and reader.is_users(link):
                installed.setdefault(link.subject, {})[link.object] = link
        return installed


def _roles_of_relations(axioms: Axioms) -> dict[Role, str]:
    """Each kind of dependency, with the property whose rule it follows."""
    rules = (INFRA.dependsOn, *ROLES, CKG.hostedAt, CKG.variantOf, CKG.runsOn)
    return {relation: rule for rule in rules for relation in axioms.subroles(Role(rule))}


def _members(reader: Reader, axioms: Axioms, of_class: str) -> set[int]:
    return {reader.node(iri) for narrower in sorted(axioms.subclasses(of_class)) for iri in reader.members(narrower)}


def _stocks(reader: Reader, installed: dict[int, list[Link]], totals: dict[int, float]) -> dict[int, Stock]:
    models, numbers = dict(reader.pairs(CKG.acceleratorModel)), dict(reader.pairs(CKG.chipCount))
    counted: dict[int, dict[int, float]] = {}
    for iri, allocation in reader.pairs(CKG.hasChips):
        model, number = models.get(str(allocation)), float_of(numbers.get(str(allocation)))
        if isinstance(model, str) and number is not None:
            own, node = counted.setdefault(reader.node(iri), {}), reader.node(model)
            own[node] = own.get(node, 0) + number
    unlinked = {
        (holder, model)
        for holder, own in counted.items()
        for model in own.keys() - {link.object for link in installed.get(holder, ())}
    }
    # In a user's RDF an allocation may be all that names the model.
    allocations = {link.subject: link for link in reader.links(Role(CKG.hasChips))} if unlinked else {}
    for holder, chip in sorted(unlinked):
        stated = allocations.get(holder) or Link(holder, chip, Role(CKG.runsOn))
        installed.setdefault(holder, []).append(stated._replace(object=chip, relation=Role(CKG.runsOn)))
    return {
        holder: Stock(
            totals.get(holder),
            tuple(
                Chips(link, counted.get(holder, {}).get(link.object)) for link in one_to_each(installed.get(holder, ()))
            ),
        )
        for holder in totals.keys() | installed.keys()
    }


def _groups(
    reader: Reader, needs: dict[str, dict[int, list[Link]]], role_of: dict[Role, str]
) -> dict[int, list[Group]]:
    """This takes the groups' members out of `needs`."""

    def linked(subject: int, role: str, among: Set[int]) -> list[Link]:
        return one_to_each(link for link in needs[role].get(subject, ()) if link.object in among)

    members: dict[str, set[int]] = {}
    for group, member in reader.pairs(CKG.member):
        members.setdefault(group, set()).add(reader.node(str(member)))
    needed, relations = dict(reader.pairs(CKG.needed)), dict(reader.pairs(CKG.groupRole))
    groups: dict[int, list[Group]] = {}
    taken: list[tuple[int, str, set[int]]] = []
    for link in reader.links(Role(CKG.hasRedundancyGroup)):
        iri = reader.iri(link.object)
        relation, own = Role(text_of(relations.get(iri)) or INFRA.dependsOn), members.get(iri, set())
        role = role_of[relation] if role_of.get(relation) in needs else INFRA.dependsOn
        if role == CKG.hostedAt and reader.kind(link.subject) != "service":
            continue  # A machine is in each of its hosts, and counts in each.
        taken.append((link.subject, role, own))
        if role == INFRA.dependsOn:
            # A group that names no role is in the one that links to all its members.
            role = next((one for one in SITE_ROLES if len(linked(link.subject, one, own)) == len(own)), role)
            taken.append((link.subject, role, own))
        links = linked(link.subject, role, own)
        links = links or [link._replace(object=member, relation=relation) for member in sorted(own)]
        if links:
            groups.setdefault(link.subject, []).append(Group(role, links, round(float_of(needed.get(iri)) or 1)))
    for subject, role, own in taken:
        needs[role][subject] = [link for link in needs[role].get(subject, ()) if link.object not in own]
    return groups


class _Provision(NamedTuple):
    link: Link | None
    """None for unnamed firms."""
    percent: float | None
    year: float


def _markets(reader: Reader, provisions: Sequence[Link], listed: Sequence[Link]) -> dict[int, Market]:
    providers, percents, years = (dict(reader.pairs(one)) for one in (CKG.provider, CKG.sharePercent, CKG.year))
    countries = {reader.node(iri) for iri in reader.members(CKG.Country)}
    found = {node: [_Provision(link, None, 0) for link in links] for node, links in by_subject(listed).items()}
    for link in provisions:
        iri = reader.iri(link.object)
        provider = providers.get(iri)
        named = link._replace(object=reader.node(str(provider)), relation=Role(CKG.providedBy)) if provider else None
        provision = _Provision(named, float_of(percents.get(iri)), float_of(years.get(iri)) or 0)
        found.setdefault(link.subject, []).append(provision)
    return {node: _market(own, countries) for node, own in found.items()}


def _market(provisions: Sequence[_Provision], countries: Set[int]) -> Market:
    year = max((one.year for one in provisions if one.percent is not None), default=None)
    latest = [one for one in provisions if one.year == year and one.percent is not None]
    shares = list(_largest_shares(latest))
    firms = [one for one in shares if one.link.object not in countries]
    # Shares are rounded to a tenth of a per cent.
    is_whole = sum(one.share + 0.0005 for one in firms) >= 1 and not any(one.percent for one in latest if not one.link)
    known = {one.link.object for one in latest if one.link}
    unshared = one_to_each(one.link for one in provisions if one.link and one.link.object not in known)
    return Market(
        firms,
        [one for one in shares if one.link.object in countries],
        is_whole,
        [link for link in unshared if link.object not in countries],
    )


def _largest_shares(provisions: Sequence[_Provision]) -> Iterator[MarketShare]:
    """The largest first, and one for each provider, though two sources may give its share."""
    seen: set[int] = set()
    for link, percent, _ in sorted(provisions, key=lambda one: -(one.percent or 0)):
        if link and percent and link.object not in seen:
            seen.add(link.object)
            yield MarketShare(link, percent / 100)
