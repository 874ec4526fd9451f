"""Names have a place: two racks called R01 at two sites are two racks, and a link means the nearer one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from computekg.ingest.identity.aliases import Aliases
from computekg.ingest.identity.ids import split_id
from computekg.ingest.identity.mentions import Mentions
from computekg.ingest.identity.namesakes import Namesakes, OwnRow, Places, Thing
from computekg.ingest.statements import NAME, ROW, mention_of, own_name_iri
from computekg.ontology.kinds import ANY_KIND, COMPONENT_TYPES, ESTATE_KINDS
from computekg.rdf.countries import find_country
from computekg.rdf.names import match_key, without_id_prefix
from computekg.rdf.terms import CKG, INFRA, RDF, SKOS
from computekg.rdf.triples import Literal, Triple
from computekg.reasoner.check.findings import Finding, Severity
from computekg.store.record import Source, Tier

_LEVELS = {
    **{COMPONENT_TYPES[level]: level for level in ("hall", "row", "rack", "node")},
    **{CKG.Site: "site", CKG.Cluster: "cluster", CKG.HPCSystem: "cluster"},
}
_TYPES = {of_class: word for word, of_class in COMPONENT_TYPES.items()}
_OWN_PLACES = {CKG.inventoryId: "id", CKG.location: "location"}
# No estate nests deeper, and a longer chain of parts must not overflow the stack.
_DEEPEST = 30


def tell_apart(sources: Sequence[Mentions]) -> None:
    """Gives each row of a user's the place that tells it from its namesakes, and points links at the right one."""
    users = sorted((each for each in sources if each.source.tier is Tier.USER), key=lambda each: each.source.name)
    estate = _Estate(users)
    estate.place_rows()
    for mentions in users:
        _Links(mentions, estate).repoint()


class _Estate:
    def __init__(self, users: Sequence[Mentions]) -> None:
        self._mentions = {mentions.source: mentions for mentions in users}
        aliases = Aliases((alias.alias, alias.same_as, alias.kind) for each in users for alias in each.aliases)
        self._key = cache(lambda kind, name: match_key(kind, aliases.meaning(kind, name) or name))
        self._rows: dict[tuple[Source, str], OwnRow] = {}
        self._with_id: dict[str, list[OwnRow]] = {}
        self._unplaced: list[tuple[dict[str, OwnRow], list[list[Triple]]]] = []
        """Most tables have no namesakes, so their places are read only once some are found."""
        for mentions in users:
            self._read(mentions)
        self._use_other_names()
        self._named: dict[tuple[str, str], list[OwnRow]] = {}
        for row in self._rows.values():
            self._named.setdefault((row.kind, self._key(row.kind, row.name)), []).append(row)
        self._sorted: dict[tuple[str, str], Namesakes | None] = {}
        self._thing_of: dict[OwnRow, Thing] = {}
        self._depth = 0

    def _read(self, mentions: Mentions) -> None:
        rows = {
            node: OwnRow(mentions.source, node, mention.kind, mention.name, bool(mention.place))
            for node, mention in sorted(mentions.rows.items())
            if mention.kind in ESTATE_KINDS and not mention.key
        }
        self._rows |= {(mentions.source, node): row for node, row in rows.items()}
        mentions.rows = {node: each._replace(place="") if each.place else each for node, each in mentions.rows.items()}
        self._unplaced.append((rows, mentions.statements))
        naming = {CKG.inventoryId, SKOS.altLabel}
        for subject, predicate, value in (each for table in mentions.statements for each in table if each[1] in naming):
            if isinstance(value, Literal) and subject in rows:
                if predicate == CKG.inventoryId:
                    self._with_id.setdefault(value.text, []).append(rows[subject])
                else:
                    mentions.other_names.setdefault(subject, []).append(value.text)

    def _read_places(self, rows: dict[str, OwnRow], statements: list[list[Triple]]) -> None:
        for subject, predicate, value in chain.from_iterable(statements):
            if predicate == INFRA.hasPart:
                if isinstance(value, str) and value in rows:
                    rows[value].wholes.append(subject)
            elif (row := rows.get(subject)) is None:
                continue
            elif isinstance(value, Literal):
                if level := _OWN_PLACES.get(predicate):
                    row.places[level] = {match_key(ANY_KIND, value.text): value.text}
            elif predicate == CKG.hostedAt:
                row.wholes.append(value)
            elif predicate == RDF.type:
                row.level = _LEVELS.get(value, row.level)
                if word := _TYPES.get(value):
                    row.places["type"] = {word: word}
            elif predicate == CKG.country and (named := mention_of(value)) and (country := find_country(named.name)):
                row.places["country"] = {country.code.lower(): country.code}

    def _use_other_names(self) -> None:
        """`gpu01.example.org`, which is also called `gpu01`, goes by that name if another source does."""
        if not any(mentions.other_names for mentions in self._mentions.values()):
            return
        sources: dict[tuple[str, str], set[Source]] = {}
        for row in self._rows.values():
            sources.setdefault((row.kind, self._key(row.kind, row.name)), set()).add(row.source)
        for row in self._rows.values():
            mentions = self._mentions[row.source]
            for other in mentions.other_names.get(row.node, ()):
                if sources.get((row.kind, self._key(row.kind, other)), set()) - {row.source}:
                    mentions.other_names[row.node].append(row.name)
                    mentions.rows[row.node] = mentions.rows[row.node]._replace(name=other)
                    row.name = other
                    break

    def place_rows(self) -> None:
        clashes: dict[tuple[str, ...], OwnRow] = {}
        for named, rows in self._named.items():
            things = namesakes.things if len(rows) > 1 and (namesakes := self._namesakes(named)) else []
            if len(things) < 2:
                continue
            uses = Counter(name for thing in things for name in _qualified_names(thing))
            for thing in things:
                for row in thing.rows:
                    mentions = self._mentions[row.source]
                    mentions.rows[row.node] = mentions.rows[row.node]._replace(place="/".join(thing.path))
                    telling = (name for name in _qualified_names(thing) if uses[name] == 1)
                    mentions.other_names.setdefault(row.node, []).extend(sorted(telling))
                if thing.is_unsure:
                    cause = "fits several things of that name in other places, so it stands apart."
                    self._warn(thing.rows[0], cause, "Give its row a site or an id.")
            if clusters := _only_clusters_differ(things):
                clashes.setdefault(clusters, things[-1].rows[0])
        for clusters, row in clashes.items():
            cause = f"is in {' and in '.join(clusters)}, so it and others like it are taken as one in each."
            self._warn(row, cause, "If they are the same machines, give the files one cluster name, or alias the two.")

    def _warn(self, row: OwnRow, cause: str, fix: str) -> None:
        finding = Finding(Severity.WARNING, f"'{row.name}' {cause}", name=row.name, source=row.source.name, fix=fix)
        self._mentions[row.source].findings.append(finding)

    def _namesakes(self, named: tuple[str, str]) -> Namesakes | None:
        """None while they are being sorted, which ends a cycle of parts."""
        while self._unplaced:
            self._read_places(*self._unplaced.pop())
        if named not in self._sorted and self._depth < _DEEPEST:
            self._sorted[named] = None
            self._depth += 1
            for row in self._named[named]:
                self._inherit(row)
            self._depth -= 1
            namesakes = self._sorted[named] = Namesakes(self._named[named])
            self._thing_of.update((row, thing) for thing in namesakes.things for row in thing.rows)
        return self._sorted.get(named)

    def _inherit(self, row: OwnRow) -> None:
        """A row is wherever its wholes are. Those with a name of their own come first, to choose among the rest."""
        own = set(row.places)
        for whole in sorted(set(row.wholes), key=lambda whole: (self.needs_a_place(whole), whole)):
            if thing := self.thing(row.source, whole, row.places):
                around = self.inside(thing)
            elif (mention := mention_of(whole)) and not self._names(whole):
                level = mention.kind if mention.kind in ("site", "cluster") else "whole"
                around = {level: {self._key(mention.kind, mention.name): mention.name}}
            else:
                continue
            for level in around.keys() - own - {"id", "location", "type"}:
                row.places[level] = around[level] | row.places.get(level, {})

    def inside(self, thing: Thing) -> Places:
        """The places of whatever is in it."""
        first = min(thing.rows, key=lambda row: row.level == "part")
        key = "/".join((*(match_key(ANY_KIND, step) for step in thing.path), self._key(first.kind, first.name)))
        own = {key: "/".join((*thing.path, first.name))}
        return thing.places | {first.level: own | thing.places.get(first.level, {})}

    def _names(self, node: str) -> list[tuple[str, str]]:
        """The kinds and keys of the rows that a name could mean."""
        mention = mention_of(node)
        if mention is None:
            return []
        name = without_id_prefix(mention.name)
        kinds = ESTATE_KINDS if mention.place or mention.kind == ANY_KIND else (mention.kind,)
        found = [named for kind in kinds if (named := (kind, self._key(kind, name))) in self._named]
        kind, rest = split_id(name)
        if not found and (by_id := (kind, self._key(kind, rest))) in self._named:
            return [by_id]
        return [named for named in found if named[0] == mention.kind] or found

    def needs_a_place(self, node: str) -> bool:
        """Whether identity by name alone cannot tell what this name means."""
        mention = mention_of(node) if node.startswith(NAME) else None
        if mention is None:
            return False
        if names := self._names(node):
            sorted_out = (self._namesakes(named) for named in names if len(self._named[named]) > 1)
            return any(namesakes and len(namesakes.things) > 1 for namesakes in sorted_out)
        can_be_a_row = bool(mention.place) or mention.kind in (*ESTATE_KINDS, ANY_KIND)
        return can_be_a_row and ("/" in mention.name or mention.name in self._with_id)

    def thing(self, source: Source, node: str, seen_from: Places) -> Thing | None:
        """What a row or a name stands for, if that is one thing of a user's."""
        if row := self._rows.get((source, node)):
            return self._thing(row)
        mention = mention_of(node) if node.startswith(NAME) else None
        if mention is None:
            return None
        if names := self._names(node):
            found = [thing for named in names if (each := self._namesakes(named)) for thing in each.nearest(seen_from)]
        elif rows := self._with_id.get(mention.name):
            own = [row for row in rows if row.source == source] or rows
            found = list({thing for row in own if (thing := self._thing(row))})
        else:
            found = self._at_path(mention.kind, mention.name, seen_from)
        return found[0] if len(found) == 1 else None

    def _thing(self, row: OwnRow) -> Thing | None:
        self._namesakes((row.kind, self._key(row.kind, row.name)))
        return self._thing_of.get(row)

    def _at_path(self, kind: str, path: str, seen_from: Places) -> list[Thing]:
        """`Leeds/R01` is the R01 that has Leeds among its places."""
        steps = path.split("/")
        for cut in range(1, len(steps)):
            name = "/".join(steps[cut:]).strip()
            for named in self._names(own_name_iri(kind, name)) if name else ():
                if namesakes := self._namesakes(named):
                    wanted = [{self._key("site", step), _country_key(step)} for step in steps[:cut]]
                    if fitting := namesakes.called(wanted):
                        return list(namesakes.nearest(seen_from, fitting))
        return []


def _country_key(text: str) -> str:
    return country.code.lower() if (country := find_country(text)) else ""


def _qualified_names(thing: Thing) -> set[str]:
    """`Leeds/R01`, and the other ways to put a place before its name."""
    places = {name for level, names in thing.places.items() if level not in ("part", "type") for name in names.values()}
    path = "/".join(thing.path)
    sites = (f"{site}/{path}" for site in thing.places.get("site", {}).values() if path and site not in thing.path)
    return {f"{place}/{thing.rows[0].name}" for place in (*places, path, *sites) if place}


def _only_clusters_differ(things: Sequence[Thing]) -> tuple[str, ...]:
    """The clusters of namesakes that different sources describe, and that nothing else tells apart."""
    sources = [source for thing in things for source in {row.source for row in thing.rows}]
    clusters = [min(thing.places.get("cluster", {}).values(), default="") for thing in things]
    sites = {min(thing.places["site"]) for thing in things if "site" in thing.places}
    is_doubtful = len(set(sources)) == len(sources) and all(clusters) and len(sites) < 2
    return tuple(sorted(clusters)) if is_doubtful and len(set(clusters)) > 1 else ()


class _Links:
    """One source's links, with each name that several things share turned into the one that it means."""

    def __init__(self, mentions: Mentions, estate: _Estate) -> None:
        self._mentions = mentions
        self._estate = estate
        self._unclear = set(filter(estate.needs_a_place, mentions.name_nodes))

    def repoint(self) -> None:
        if self._unclear:
            self._mentions.statements = [list(self._repointed(table)) for table in self._mentions.statements]

    def _repointed(self, statements: Sequence[Triple]) -> Iterator[Triple]:
        # A remark on a statement, and a redundancy group, stand between the two ends of their link.
        subjects = {s: str(o) for s, p, o in statements if p == RDF.subject}
        subjects |= {str(o): s for s, p, o in statements if p == CKG.hasRedundancyGroup}
        objects = {s: str(o) for s, p, o in statements if p == RDF.object}
        for subject, predicate, value in statements:
            if isinstance(value, Literal):
                yield self._end(subject, ""), predicate, value
            elif predicate == RDF.subject:
                yield subject, predicate, self._whole(value, objects.get(subject, ""))
            else:
                yield self._whole(subject, value), predicate, self._end(value, subjects.get(subject, subject))

    def _whole(self, subject: str, value: str) -> str:
        """Only a row says where the thing that holds it is. A subject is never guessed from another name."""
        return self._end(subject, value if value.startswith(ROW) else "")

    def _end(self, node: str, other: str) -> str:
        if node not in self._unclear:
            return node
        source = self._mentions.source
        asking = self._estate.thing(source, other, {})
        thing = self._estate.thing(source, node, self._estate.inside(asking) if asking else {})
        if thing is None:
            return node
        row = thing.rows[0]
        pointer = own_name_iri(row.kind, "/".join((*thing.path, row.name))) + "/row"
        self._mentions.rows_meant[pointer] = row.source, row.node
        return pointer
