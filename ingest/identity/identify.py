"""Gives every mention in every source its entity."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from computekg.ingest.catalogue.loading import built_in_aliases
from computekg.ingest.identity.aliases import Aliases
from computekg.ingest.identity.ids import id_for, split_id
from computekg.ingest.identity.individuals import Individual
from computekg.ingest.identity.mentions import Mentions, StatedAlias
from computekg.ingest.identity.registry import Entity, Registry
from computekg.ingest.identity.users_aliases import interpret
from computekg.ingest.statements import Mention
from computekg.ontology.kinds import ANY_KIND
from computekg.rdf.names import family_name, match_key
from computekg.rdf.terms import ID
from computekg.rdf.triples import is_blank
from computekg.reasoner.check.findings import Finding
from computekg.store.record import Source, Tier

# The order in which sources get to name a thing. A user's values win, but a user's file never moves a public id.
_NAMING_ROUNDS = ((Tier.PUBLIC, Tier.CATALOGUE, Tier.MODEL_LABELLED), (Tier.USER,))
# `ex:TSMC` is TSMC if it stands where an organisation must, but `ex:lab1` of two files need not be one machine.
_KNOWN_BY_LOCAL_NAME = ("organization", "accelerator", "country")


@dataclass(frozen=True)
class Identities:
    registry: Registry
    entity_of: dict[Source, dict[str, Entity]]
    """For each source, the entity behind each of its nodes."""
    families: dict[Entity, Entity]
    """Each variant of a chip, with its family."""
    findings: list[Finding] = field(default_factory=list)

    @property
    def joined(self) -> set[Entity]:
        """The entities that users' aliases lead to."""
        entries = self.registry.users.entries
        return {entity for _, same_as, kind in entries for entity in self.registry.matches(kind, same_as)}


def identify(sources: Sequence[Mentions]) -> Identities:
    """`sources` come in order of precedence."""
    same = _same_individuals(sources)
    plain = _identify(sources, Aliases(()), same)
    stated = [*(alias for mentions in sources for alias in mentions.aliases), *_same_ids(same, plain.registry)]
    if not stated:
        return plain
    aliases, findings = interpret(stated, plain.registry)
    return replace(_identify(sources, aliases, same), findings=findings)


def _identify(sources: Sequence[Mentions], aliases: Aliases, same: dict[str, str]) -> Identities:
    registry = Registry(_built_in(), aliases)
    entity_of: dict[Source, dict[str, Entity]] = {mentions.source: {} for mentions in sources}
    naming = _Naming(registry, entity_of, same)
    for tiers in _NAMING_ROUNDS:
        in_round = [mentions for mentions in sources if mentions.source.tier in tiers]
        in_round.sort(key=lambda mentions: (tiers.index(mentions.source.tier), mentions.source.name))
        for step in naming.steps:
            for mentions in in_round:
                step(mentions)
    for mentions in sources:
        naming.duplicates(mentions)
    families = dict(_families(registry))
    _add_aliases(registry)
    return Identities(registry, entity_of, families)


class _Naming:
    def __init__(self, registry: Registry, entity_of: dict[Source, dict[str, Entity]], same: dict[str, str]) -> None:
        self._registry = registry
        self._entity_of = entity_of
        self._same = same
        self._by_iri: dict[str, Entity] = {}
        # What says more comes first, in every source, so that what says less can find it.
        self.steps: Sequence[Callable[[Mentions], None]] = (
            *(partial(step, aliased=aliased) for aliased in (False, True) for step in (self._rows, self._described)),
            self._relabelled,
            partial(self._names, vagueness=0),
            partial(self._mentioned, by_id=False),
            partial(self._names, vagueness=1),
            partial(self._names, vagueness=2),
            partial(self._mentioned, by_id=True),
        )

    def _rows(self, mentions: Mentions, aliased: bool) -> None:
        for node, mention in sorted(mentions.rows.items()):
            if bool(self._registry.meaning(mention) or mention.place) == aliased:
                self._entity_of[mentions.source][node] = self._registry.row(mentions.source, mention)

    def _names(self, mentions: Mentions, vagueness: int) -> None:
        source = mentions.source
        for node, mention in mentions.names.items():
            if meant := mentions.rows_meant.get(node):
                self._entity_of[source][node] = self._entity_of[meant[0]][meant[1]]
            elif _vagueness(mention) == vagueness:
                own = self._registry.users_own(source, mention) if mention.place else None
                self._entity_of[source][node] = own or self._registry.named(source, mention.kind, mention.name)

    def _described(self, mentions: Mentions, aliased: bool) -> None:
        for individual in mentions.individuals:
            if individual.is_described and individual.node not in self._same and self._has_alias(individual) == aliased:
                self._settle(mentions.source, individual, self._describe(mentions.source, individual))

    def _mentioned(self, mentions: Mentions, by_id: bool) -> None:
        for individual in mentions.individuals:
            node = individual.node
            if not individual.is_described and node not in self._same and node.startswith(ID.base) == by_id:
                self._settle(mentions.source, individual, self._mention(individual))

    def _relabelled(self, mentions: Mentions) -> None:
        """A `skos:altLabel` on a known entity is a name that tables can use."""
        for node, names in mentions.other_names.items():
            for name in names:
                row = self._entity_of[mentions.source][node]
                self._registry.call(row, name, None if "/" in name else id_for(row.kind, name))
        for individual in mentions.individuals:
            node = individual.node
            if node.startswith(ID.base) and (entity := self._registry.with_id(node.removeprefix(ID.base))):
                for label in individual.other_labels:
                    self._registry.call(entity, label)

    def _has_alias(self, individual: Individual) -> bool:
        return bool(self._registry.users.meaning(individual.kind or ANY_KIND, individual.name))

    def duplicates(self, mentions: Mentions) -> None:
        """Individuals that `owl:sameAs` joins to another."""
        for individual in mentions.individuals:
            if individual.node in self._same:
                entity = self._mention(individual._replace(node=self._same[individual.node]))
                self._settle(mentions.source, individual, entity)

    def _describe(self, source: Source, individual: Individual) -> Entity:
        node, kind = individual.node, individual.kind
        entity = self._by_iri.get(node)
        if node.startswith(ID.base):
            entity_id = node.removeprefix(ID.base)
            entity = entity or self._registry.with_id(entity_id)
            kind = kind or split_id(entity_id)[0]
            if entity is None and (individual.label is None or individual.kind is None):
                entity = self._registry.identified(entity_id, kind, individual.label)
        entity = entity or self._known_by_local_name(individual)
        if entity is None:
            mention = Mention(kind or ANY_KIND, individual.name)
            return self._registry.row(source, mention, iri=node, by_name=individual.label is not None)
        entity.rows.setdefault(source, node)
        return entity

    def _mention(self, individual: Individual) -> Entity:
        node = individual.node
        if node in self._by_iri:
            return self._by_iri[node]
        if node.startswith(ID.base):
            return self._registry.identified(node.removeprefix(ID.base))
        kind = individual.kind or ANY_KIND
        return self._known_by_local_name(individual) or self._registry.create(kind, individual.name, iri=node)

    def _known_by_local_name(self, individual: Individual) -> Entity | None:
        kind = individual.kind or ANY_KIND
        if individual.label or is_blank(individual.node):
            return None
        if self._has_alias(individual):
            return self._registry.named(None, kind, individual.name)
        if kind not in _KNOWN_BY_LOCAL_NAME:
            return None
        if kind == "country" and (country := self._registry.country(individual.name)):
            return country
        found = self._registry.matches(kind, individual.name)
        # Two of users' own IRIs are two things, however they end.
        return found[0] if len(found) == 1 and found[0].iri.startswith(ID.base) else None

    def _settle(self, source: Source, individual: Individual, entity: Entity) -> None:
        node = individual.node
        self._entity_of[source][node] = self._by_iri[node] = entity
        former_id = node.removeprefix(ID.base) if node.startswith(ID.base) else None
        self._registry.call(entity, individual.label or entity.name, former_id)
        for label in individual.other_labels:
            self._registry.call(entity, label)


def _vagueness(name: Mention) -> int:
    """What powers or cools something is a component only if no other link makes it, say, a utility."""
    return 2 if name.kind == ANY_KIND else int(name.kind == "component" and bool(name.place))


def _built_in() -> Aliases:
    aliases = [(alias.alias, alias.same_as, alias.kind) for alias in built_in_aliases()]
    # A proper name is an alias of itself, which puts its other spellings right.
    return Aliases([*aliases, *dict.fromkeys((same_as, same_as, kind) for _, same_as, kind in aliases)])


def _same_ids(same: dict[str, str], plain: Registry) -> Iterator[StatedAlias]:
    """`owl:sameAs` between two of our ids must also reach the tables, which know them by name."""
    for merged, kept in same.items():
        if merged.startswith(ID.base):
            one, other = (plain.with_id(node.removeprefix(ID.base)) for node in (merged, kept))
            if one and other and one is not other:
                yield StatedAlias(one.id, other.id, ANY_KIND)


def _same_individuals(sources: Sequence[Mentions]) -> dict[str, str]:
    """For each node that `owl:sameAs` joins to others, the one that speaks for all: one of our ids if possible."""
    leader: dict[str, str] = {}

    def leader_of(node: str) -> str:
        while node in leader:
            node = leader[node]
        return node

    for mentions in sources:
        for subject, value in sorted(mentions.same_as):
            # Among equals, `a owl:sameAs b` keeps b if that is our id, and otherwise the file's own a.
            pair = [leader_of(node) for node in ((value, subject) if value.startswith(ID.base) else (subject, value))]
            kept, merged = sorted(pair, key=lambda node: (not node.startswith(ID.base), is_blank(node)))
            if kept != merged:
                leader[merged] = kept
    return {node: leader_of(node) for node in leader}


def _families(registry: Registry) -> Iterator[tuple[Entity, Entity]]:
    """A family is an entity if some source names it, or if it has several variants."""
    variants: dict[str, list[tuple[str, Entity]]] = {}
    for entity in registry.entities:
        if entity.kind == "accelerator" and (name := family_name(entity.name)):
            variants.setdefault(match_key("accelerator", name), []).append((name, entity))
    for members in variants.values():
        for name, variant in members:
            found = registry.matches("accelerator", name)
            if not found and len(members) > 1:
                found = [registry.named(None, "accelerator", name)]
            if len(found) != 1 or found[0] is variant:
                continue
            # A user for whom "H100" means the SXM part does not make the PCIe part a variant of that.
            if not (registry.users.meaning("accelerator", name) and family_name(found[0].name)):
                yield variant, found[0]


def _add_aliases(registry: Registry) -> None:
    """An alias finds its entity even if no source spells the name that way."""
    for alias, _, kind in (*registry.users.entries, *registry.built_in.entries):
        found = registry.matches(kind, alias)
        if len(found) == 1:
            registry.call(found[0], alias, id_for(found[0].kind, alias))
