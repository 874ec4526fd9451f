"""Every entity's id, name and kind, and the number by which the rest of the index knows it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from threading import Lock

from computekg.analysis.replies import Named
from computekg.ontology.kinds import ANY_KIND, ESTATE_KINDS
from computekg.rdf.countries import find_country
from computekg.rdf.driver_names import chip_spellings
from computekg.rdf.literals import text_of
from computekg.rdf.names import brands_clash, folded, match_key, without_id_prefix
from computekg.rdf.terms import CKG, OWL, RDFS, SKOS, compact, local_name
from computekg.rdf.triples import Literal, Term
from computekg.store.backend import Snapshot

_DEEPEST_PLACE = 5


class Directory:
    """Entities are numbered in the order of their ids, so that sorting by number breaks ties by id."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.ids: list[str] = []
        self.iris: list[str] = []
        self.kinds: list[str] = []
        self.names: list[str] = []
        self.by_iri: dict[str, int] = {}
        self._by_kind: dict[str, list[int]] = {}
        # Three scans are cheaper than one join.
        ids, kinds, names = (self._scan(predicate) for predicate in (CKG.id, CKG.kind, RDFS.label))
        for iri in sorted(ids, key=ids.__getitem__):
            kind = kinds.get(iri, ANY_KIND)
            self._by_kind.setdefault(kind, []).append(self._add(ids[iri], iri, kind, names.get(iri, ids[iri])))
        self.size = len(self.ids)
        self._by_id = dict(zip(self.ids, self.by_iri.values(), strict=True))
        self._adding = Lock()

    def _scan(self, predicate: str) -> dict[str, str]:
        rows = self.snapshot.select(f"SELECT ?s ?o {{ ?s <{predicate}> ?o }}")
        return {s: o.text for s, o in rows if isinstance(s, str) and isinstance(o, Literal) and not o.language}

    def _add(self, entity_id: str, iri: str, kind: str, name: str) -> int:
        """A request can be stopped between two of these lines, and the next call then overwrites what it left."""
        node = len(self.by_iri)
        self.ids[node:], self.iris[node:], self.kinds[node:], self.names[node:] = [entity_id], [iri], [kind], [name]
        self.by_iri[iri] = node
        return node

    def node(self, iri: str) -> int:
        """The number of any resource. A link can lead to one that is no entity, such as a class."""
        if (known := self.by_iri.get(iri)) is not None:
            return known
        with self._adding:
            if iri in self.by_iri:
                return self.by_iri[iri]
            return self._add(compact(iri).strip("<>"), iri, ANY_KIND, local_name(iri))

    def entity(self, term: Term | None) -> int | None:
        """The number of an entity; None for any other term."""
        node = self.by_iri.get(term) if isinstance(term, str) else None
        return node if node is not None and node < self.size else None

    def of_kind(self, kind: str) -> list[int]:
        return self._by_kind.get(kind, [])

    def named(self, node: int) -> Named:
        return Named(id=self.ids[node], name=self.names[node], kind=self.kinds[node])

    def identity(self, node: int) -> dict[str, str]:
        """The fields that every entity's record starts with."""
        return {"id": self.ids[node], "name": self.names[node], "kind": self.kinds[node], "iri": self.iris[node]}

    def listed(self, role: str, nodes: Sequence[int]) -> dict[str, list[str]]:
        """Two fields of a record, such as `owners` with their names and `owner_ids`."""
        return {f"{role}s": [self.names[node] for node in nodes], f"{role}_ids": [self.ids[node] for node in nodes]}

    def statements(self, predicate: str) -> Iterator[tuple[int, Term]]:
        """The resolved statements of a property, about entities."""
        for subject, value in self.snapshot.select(f"SELECT ?s ?o {{ ?s <{predicate}> ?o }}"):
            if (node := self.entity(subject)) is not None and value is not None:
                yield node, value

    def links(self, predicate: str) -> dict[int, list[int]]:
        """What a property links each entity to, in the order of their ids."""
        linked: dict[int, list[int]] = {}
        for node, value in self.statements(predicate):
            if isinstance(value, str):
                linked.setdefault(node, []).append(self.node(value))
        return {node: sorted(set(others)) for node, others in linked.items()}

    def texts(self, predicate: str) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {}
        for node, value in self.statements(predicate):
            found.setdefault(node, []).append(text_of(value))
        return {node: sorted(set(texts)) for node, texts in found.items()}

    @cached_property
    def aliases(self) -> dict[int, list[str]]:
        return self.texts(SKOS.altLabel)

    @cached_property
    def former_ids(self) -> dict[int, list[str]]:
        return self.texts(CKG.formerId)

    @cached_property
    def by_name(self) -> tuple[dict[str, list[int]], ...]:
        """Entities by former id or outside IRI, by label, by alias, and by kind and `match_key`."""
        labels = {node: [self.names[node]] for node in range(self.size)}
        keys = {
            node: [f"{kind}/{match_key(kind, name)}" for name in (self.names[node], *self.aliases.get(node, ()))]
            for kind, nodes in self._by_kind.items()
            for node in nodes
        }
        by_former_id = _inverted(self.texts(OWL.sameAs), str) | _inverted(self.former_ids, str)
        return by_former_id, _inverted(labels, folded), _inverted(self.aliases, folded), _inverted(keys, str)

    def matches(self, text: str, kinds: Collection[str] = ()) -> list[int]:
        """The entities of these kinds that the text stands for, by the most exact way that finds any."""
        node = self._by_id.get(text)
        if node is not None and (not kinds or self.kinds[node] in kinds):
            return [node]
        for candidates in self._candidates(text.strip()):
            if found := [node for node in candidates if not kinds or self.kinds[node] in kinds]:
                return sorted(set(found))
        return []

    def _candidates(self, text: str) -> Iterator[list[int]]:
        iri = text.removeprefix("<").removesuffix(">")
        entity_id = without_id_prefix(iri)
        yield [node for node in (self._by_id.get(entity_id), self.entity(iri)) if node is not None]
        by_former_id, by_label, by_alias, _ = self.by_name
        yield by_former_id.get(entity_id, [])
        yield by_label.get(folded(text), [])
        yield by_alias.get(folded(text), [])
        yield [self._by_id[entity_id.lower()]] if entity_id.lower() in self._by_id else []
        yield [node for kind in self._by_kind for node in self._alike(kind, text)]
        yield from (self._alike("accelerator", spelling) for spelling in chip_spellings(text))
        yield self._alike("country", country.code) if (country := find_country(text)) else []
        yield self._in_place(text)

    def _in_place(self, path: str) -> list[int]:
        """`Leeds/R01` while R01 has no namesake. Namesakes have such paths as their aliases."""
        place, _, name = path.rpartition("/")
        found = self.matches(name, ESTATE_KINDS) if 0 < path.count("/") <= _DEEPEST_PLACE else []
        if len(found) != 1:
            return []
        wholes = f"SELECT ?w {{ <{self.iris[found[0]]}> ckg:partOf|ckg:hostedAt|ckg:partOf/ckg:hostedAt ?w }}"
        places = {self.entity(whole) for (whole,) in self.snapshot.select(wholes)}
        return found if places.intersection(self.matches(place)) else []

    def _alike(self, kind: str, name: str) -> list[int]:
        found = self.by_name[-1].get(f"{kind}/{match_key(kind, name)}", [])
        return [node for node in found if not brands_clash(kind, self.names[node], name)]


def _inverted(texts: dict[int, list[str]], key: Callable[[str], str]) -> dict[str, list[int]]:
    nodes: dict[str, list[int]] = {}
    for node, own in texts.items():
        for text in own:
            nodes.setdefault(key(text), []).append(node)
    return nodes
