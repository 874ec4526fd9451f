"""The entities met so far, and the rules by which a name finds one."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from computekg.ingest.identity.aliases import Aliases
from computekg.ingest.identity.ids import id_for, short_hash, split_id
from computekg.ingest.statements import Mention
from computekg.ontology.kinds import ANY_KIND, ESTATE_KINDS, KINDS
from computekg.rdf.countries import find_country
from computekg.rdf.driver_names import chip_spellings
from computekg.rdf.names import brands_clash, family_name, folded, match_key, without_id_prefix
from computekg.rdf.terms import ID
from computekg.rdf.triples import is_blank
from computekg.store.record import Source, Tier

# A user's "Rack" or "Atlas" of no known class is hardly the catalogue's idea of a rack, or the language model.
_COMMONLY_NAMED = ("component", "concept", "model")
_ALSO_PROVIDE = ("organization", "technology", "power_deal", ANY_KIND)


@dataclass(eq=False, slots=True)
class Entity:
    id: str
    iri: str
    kind: str
    name: str
    names: set[str] = field(default_factory=set)
    former_ids: set[str] = field(default_factory=set)
    rows: dict[Source, str] = field(default_factory=dict)
    """The sources that describe it, each with what tells its row from that source's other rows."""
    rivals: tuple["Entity", ...] = ()
    """The entities that its name could have meant, if there were several."""

    @property
    def is_users_own(self) -> bool:
        return bool(self.rows) and all(source.tier is Tier.USER for source in self.rows)


class Registry:
    """Callers bring mentions in a fixed order, the most authoritative first, so the order of ingests cannot matter."""

    def __init__(self, built_in: Aliases, users: Aliases) -> None:
        self.entities: list[Entity] = []
        self.built_in = built_in
        self.users = users
        self._by_id: dict[str, Entity] = {}
        self._by_former_id: dict[str, Entity] = {}
        self._by_key: dict[tuple[str, str], Entity] = {}
        self._by_spelling: dict[tuple[str, str], list[Entity]] = {}
        self._by_match: dict[tuple[str, str], list[Entity]] = {}
        self._family_names: dict[str, str] = {}

    def with_id(self, entity_id: str) -> Entity | None:
        return self._by_id.get(entity_id) or self._by_former_id.get(entity_id)

    def meaning(self, mention: Mention) -> str | None:
        """What a user's alias says that this row is."""
        if not mention.key and not mention.place:
            return self.users.meaning(mention.kind, mention.name)
        own_id = id_for(mention.kind, mention.name, mention.key or mention.place)
        return self.users.rows.get(own_id)

    def row(self, source: Source, mention: Mention, iri: str | None = None, by_name: bool = True) -> Entity:
        """The entity that a row describes. `iri` is its own if it came as RDF, where it can lack a real name."""
        kind, name, key = mention.kind, mention.name, mention.key or mention.place
        # A key stands for a row in any source. A place does so only together with the name.
        known_as = kind, f"{match_key(kind, self._proper_name(kind, name))}/{key}" if mention.place else key
        if kind == "country" and (country := self.country(name)):
            return country
        mark = iri or (folded(name) if source.tier is Tier.USER else f"{name}/{key}")
        settled = self.meaning(mention)
        if settled:
            found = self.matches(kind, settled)
        elif key:
            found = [self._by_key[known_as]] if known_as in self._by_key else []
        else:
            found = self.matches(kind, name) if by_name else []
            found = [entity for entity in found if kind != ANY_KIND or entity.kind not in _COMMONLY_NAMED]
        # Two rows of one source are two things, unless a user's alias says otherwise.
        others = [entity for entity in found if settled or entity.rows.get(source, mark) == mark]
        if len(others) == 1:
            entity = others[0]
        else:
            entity = self.create(kind, name if found or key else self._proper_name(kind, name), key, iri)
            entity.rivals = tuple(others)
        entity.rows.setdefault(source, mark)
        if key:
            self._by_key.setdefault(known_as, entity)
            if settled and not found:
                self.call(entity, settled)
        self.call(entity, name, id_for(kind, name, key))
        return entity

    def named(self, source: Source | None, kind: str, name: str) -> Entity:
        """The entity that a name refers to; a new one if it matches none, or several."""
        if kind == "country" and (country := self.country(self.users.meaning(kind, name) or name)):
            return country
        name = without_id_prefix(name)
        found = self.matches(kind, name)
        if len(found) > 1:
            found = _nearest(found, source)
        if len(found) == 1:
            self.call(found[0], name, id_for(kind, name))
            return found[0]
        if not found and kind == ANY_KIND and (known := self._known_but_absent(name)):
            return known
        if not found and kind == "accelerator" and (spelling := self._chip_called(name)):
            chip = self.named(source, kind, spelling)
            self.call(chip, name, id_for(kind, name))
            return chip
        proper = self._proper_name(kind, name)
        if kind == "accelerator" and not self.built_in.meaning(kind, proper):
            proper = self._family_called(proper) or proper
        # A name that fits several entities stands apart, once, and is not one of its own candidates.
        entity = self._by_key.get((kind, "?" + folded(proper))) or self.create(kind, proper)
        if found:
            self._by_key[kind, "?" + folded(proper)] = entity
            entity.rivals = tuple(rival for rival in found if rival is not entity)
        self.call(entity, name, id_for(kind, name))
        return entity

    def users_own(self, source: Source, mention: Mention) -> Entity | None:
        """What a link of a user's means, where that is not simply an entity of the kind that the link expects."""
        kind, name = mention.kind, without_id_prefix(mention.name)
        expected = self.matches(kind, name) if kind != ANY_KIND else []
        if any(entity.is_users_own for entity in expected):
            return None
        own = [entity for of in ESTATE_KINDS if of != kind for entity in self.matches(of, name) if entity.is_users_own]
        if own:
            nearest = _nearest(own, source)
            return nearest[0] if len(nearest) == 1 else None
        if kind != "component" or expected:
            return None
        # One can be powered by a utility, and cooled by a technology.
        known = [entity for entity in self.matches(ANY_KIND, name) if entity.kind in _ALSO_PROVIDE]
        return known[0] if len(known) == 1 else None

    def identified(self, entity_id: str, kind: str | None = None, label: str | None = None) -> Entity:
        """The entity with this id, for RDF that does not give both its class and its name."""
        if entity := self.with_id(entity_id):
            return entity
        implied, name = split_id(entity_id)
        kind = kind or implied
        if kind == "country" and (country := self.country(name)):
            return country
        found = self.matches(kind, name)
        name = label or self._proper_name(kind, name)
        entity = found[0] if len(found) == 1 else self.create(kind, name, iri=ID[entity_id])
        self.call(entity, entity.name, entity_id)
        return entity

    def country(self, text: str) -> Entity | None:
        country = find_country(text)
        if country is None:
            return None
        entity_id = id_for("country", country.code)
        if entity_id not in self._by_id:
            entity = self.create("country", country.name, iri=ID[entity_id])
            self.call(entity, country.name)
            entity.names.update(country.other_names, [country.code])
        return self._by_id[entity_id]

    def matches(self, kind: str, name: str) -> list[Entity]:
        """The entities that fit the name best: by id, then by spelling, then by alias, then loosely."""
        if kind != ANY_KIND:
            return list(dict.fromkeys(next(filter(None, self._levels(kind, name)), ())))
        kinds = [each for each in KINDS if self.users.meaning(each, name)] or list(KINDS)
        levels = zip(*(self._levels(each, name) for each in kinds), strict=True)
        for level in levels:
            if found := list(dict.fromkeys(entity for of_kind in level for entity in of_kind)):
                return found
        return []

    def call(self, entity: Entity, name: str, former_id: str | None = None) -> None:
        """Record a spelling of the entity's name, and the id that it would have had under it."""
        if former_id and former_id != entity.id and self._by_former_id.setdefault(former_id, entity) is entity:
            entity.former_ids.add(former_id)
        if name in entity.names:
            return
        entity.names.add(name)
        for index, key in ((self._by_spelling, folded(name)), (self._by_match, match_key(entity.kind, name))):
            namesakes = index.setdefault((entity.kind, key), [])
            if entity not in namesakes[-8:]:
                namesakes.append(entity)

    def _levels(self, kind: str, name: str) -> Iterator[list[Entity]]:
        name = self.users.meaning(kind, name) or name
        by_id = self._by_id.get(name)
        yield [by_id] if by_id and by_id.kind == kind else []
        yield self._by_spelling.get((kind, folded(name)), [])
        name, spelled = self._proper_name(kind, name), name
        yield self._by_spelling.get((kind, folded(name)), []) if name != spelled else []
        alike = self._by_match.get((kind, match_key(kind, name)), [])
        yield [entity for entity in alike if not brands_clash(kind, entity.name, name)]
        by_id = self.with_id(name) or self._by_id.get(id_for(kind, name))
        yield [by_id] if by_id and by_id.kind == kind else []

    def _proper_name(self, kind: str, name: str) -> str:
        name = self.users.meaning(kind, name) or name
        if built_in := self.built_in.meaning(kind, name):
            return self.users.meaning(kind, built_in) or built_in
        return name

    def _chip_called(self, name: str) -> str | None:
        """The known chip or family that a driver's name stands for, unless it is a new variant of a known family."""

        def is_known(spelling: str) -> bool:
            is_alias = self._proper_name("accelerator", spelling) != spelling
            return is_alias or bool(self._family_called(spelling)) or len(self.matches("accelerator", spelling)) == 1

        if is_known(name) or is_known(family_name(name) or name):
            return None
        return next(filter(is_known, chip_spellings(name)), None)

    def _family_called(self, name: str) -> str | None:
        """A family is spelled as its variants are, whoever names it first."""
        family = self._family_names.get(match_key("accelerator", name))
        return family if family and not brands_clash("accelerator", family, name) else None

    def _known_but_absent(self, name: str) -> Entity | None:
        """A name of no stated kind that nothing loaded has, but that is a known alias, chip family or country."""
        name = self._proper_name(ANY_KIND, name)
        for kind in KINDS:
            if kind != ANY_KIND and self.built_in.meaning(kind, name):
                return self.named(None, kind, name)
        if family := self._family_called(name):
            return self.named(None, "accelerator", family)
        # A bare code such as "IT" or "SAP" is more likely something else.
        return self.country(name) if len(name) > 3 else None

    def create(self, kind: str, name: str, key: str = "", iri: str | None = None) -> Entity:
        has_own_id = iri is not None and iri.startswith(ID.base)
        entity_id = iri.removeprefix(ID.base) if iri and has_own_id else id_for(kind, name, key)
        while entity_id in self._by_id:
            entity_id = f"{entity_id}-{short_hash(iri or name)}"
        keeps_iri = iri is not None and not has_own_id and not is_blank(iri)
        entity = Entity(entity_id, iri if iri and keeps_iri else ID[entity_id], kind, name)
        self._by_id[entity_id] = entity
        self.entities.append(entity)
        self.call(entity, name)
        if kind == "accelerator" and (family := family_name(name)):
            self._family_names.setdefault(match_key(kind, family), family)
        return entity


def _nearest(namesakes: list[Entity], source: Source | None) -> list[Entity]:
    """A source means its own rows first, and a user next means what only that user's other files describe."""
    if own := [entity for entity in namesakes if source in entity.rows]:
        return own
    is_users = source is not None and source.tier is Tier.USER
    return [entity for entity in namesakes if is_users and entity.is_users_own] or namesakes
