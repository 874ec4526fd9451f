"""The read index of one snapshot. Each part is loaded by SPARQL when an answer first needs it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from computekg.analysis.index.directory import Directory
from computekg.analysis.index.facility_table import FacilityTable, read_facility_tables
from computekg.analysis.index.history import History, read_histories
from computekg.analysis.index.ledger import Ledger
from computekg.analysis.index.links import DependencyGraph, StatedLinks
from computekg.analysis.index.markets import Provider, read_markets
from computekg.analysis.index.relations import Relations
from computekg.analysis.index.sources import Sources
from computekg.analysis.index.words import WordIndex
from computekg.analysis.replies import Entity
from computekg.errors import AmbiguousNameError, NotFoundError, ParameterError
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.rdf.names import split_list
from computekg.reasoner.check.findings import Finding, read_findings
from computekg.store.backend import Snapshot

Part = TypeVar("Part")

_SUGGESTIONS = 5
# The ledger takes as long to load as all else together. A small graph is ready sooner by reading it entity by entity.
_FEW_ENTITIES = 10_000
_KEPT: list[Callable[["Index"], object]] = []


def kept(load: Callable[["Index"], Part]) -> Callable[["Index"], Part]:
    """Makes what an answer works out from the index a part of it: loaded once, as a rule by `warm`."""
    name = f"{load.__module__}.{load.__qualname__}"

    def get(index: "Index") -> Part:
        if name not in index.kept:
            index.kept[name] = load(index)
        part: Part = index.kept[name]
        return part

    # The version of a saved index covers this package alone, so what other code works out is not saved with it.
    if load.__module__.startswith("computekg.analysis."):
        _KEPT.append(get)
    return get


def _drop_caches(part: object) -> None:
    for name, value in list(getattr(part, "__dict__", {}).items()):
        if hasattr(value, "cache_clear"):
            delattr(part, name)


class Index:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.relations = Relations(snapshot)
        self.kept: dict[str, Any] = {}
        self.is_warm = False
        self._whole_ledger: Ledger | None = None
        self._ledgers: dict[int, Ledger] = {}

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.snapshot)

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.directory)

    @cached_property
    def all_tables(self) -> dict[str, FacilityTable]:
        """Of facilities, components and services."""
        return read_facility_tables(self.directory)

    @cached_property
    def tables(self) -> dict[str, FacilityTable]:
        return {kind: self.all_tables[kind] for kind in FACILITY_KINDS}

    @cached_property
    def histories(self) -> dict[str, History]:
        return read_histories(self.directory, self.sources, self.tables)

    @cached_property
    def links(self) -> StatedLinks:
        return StatedLinks(self.directory, self.sources, self.relations)

    @cached_property
    def _any_dependencies(self) -> DependencyGraph:
        return DependencyGraph(self.links, self.relations, sourced=False)

    @cached_property
    def _sourced_dependencies(self) -> DependencyGraph:
        if not any(source.is_model_labelled for source in self.sources.by_name.values()):
            return self._any_dependencies
        return DependencyGraph(self.links, self.relations, sourced=True)

    def dependencies(self, evidence: str = "any") -> DependencyGraph:
        return self._sourced_dependencies if evidence == "sourced" else self._any_dependencies

    @cached_property
    def markets(self) -> dict[int, list[Provider]]:
        return read_markets(self.directory)

    @cached_property
    def words(self) -> WordIndex:
        return WordIndex(self.directory)

    @cached_property
    def findings(self) -> list[Finding]:
        return read_findings(self.snapshot)

    @property
    def has_findings(self) -> bool:
        return "findings" in vars(self)

    def ledger(self, about: int) -> Ledger:
        """One that has at least this entity."""
        if self._whole_ledger is None and about not in self._ledgers:
            self._ledgers[about] = Ledger(self.directory, self.sources, about)
        return self._whole_ledger or self._ledgers[about]

    def has_ledger(self, about: int) -> bool:
        return self._whole_ledger is not None or about in self._ledgers

    def warm(self) -> None:
        """Loads what is otherwise loaded on first use."""
        _ = self.directory.by_name, self.histories, self.markets, self.words, self.relations.labels
        self.sources.of_kinds()
        for evidence in ("any", "sourced"):
            self.dependencies(evidence)
        if self.directory.size > _FEW_ENTITIES and self._whole_ledger is None:
            self._whole_ledger = Ledger(self.directory, self.sources)
        for load in _KEPT:
            load(self)
        self.is_warm = True

    def release(self) -> None:
        """Frees its parts one by one. No answer may still need them.

        They form cycles, through the index and through caches of their own methods. The garbage collector would free
        those too, but it stops every thread while it walks the whole heap.
        """
        parts = [*vars(self).get("histories", {}).values(), *self.kept.values(), *vars(self).values()]
        self.__dict__ = vars(Index(self.snapshot))
        while parts:
            _drop_caches(parts.pop())

    def node(self, text: str, *kinds: str) -> int:
        """The entity with this id, former id, IRI, name or alias; of one of these kinds, if any are given."""
        found = self.directory.matches(text, kinds)
        if len(found) > 1:
            raise AmbiguousNameError(text, [self.directory.ids[node] for node in found])
        if not found:
            near = self.words.nearest(text, kinds)[: 4 * _SUGGESTIONS].tolist()
            names = list(dict.fromkeys(self.directory.names[node] for node in near))
            what = " or ".join(kind.replace("hpc_", "HPC ").replace("_", " ") for kind in kinds) or "entity"
            raise NotFoundError(f"No {what} has the id or name '{text:.200}'.", names[:_SUGGESTIONS])
        return found[0]

    def node_preferring(self, text: str, *kinds: str) -> int:
        """As `node`, but of any kind if none of these has the name."""
        return self.node(text, *kinds) if self.directory.matches(text, kinds) else self.node(text)

    def resolve(self, text: str, *kinds: str) -> Entity:
        return Entity(**self.directory.identity(self.node(text, *kinds)))

    def filter_nodes(self, parameter: str, texts: Iterable[str], *kinds: str) -> list[int]:
        """The entities that a filter names. One that names nothing is refused, as a slip would read as zero."""
        names = (name for text in texts for name in split_list(text, lambda n: bool(self.directory.matches(n, kinds))))
        try:
            return [self.node(name, *kinds) for name in names]
        except NotFoundError as error:
            raise ParameterError(parameter, str(error)) from None

    def stated_by(self, sources: Sequence[str], nodes: Iterable[int]) -> list[int]:
        """Those of the nodes that one of these sources speaks of; all of them if no source is named."""
        stated = {node for name in sources for node in self.sources.subjects[self.sources.named(name).name]}
        return [node for node in nodes if not sources or node in stated]

    def stamp(self, *kinds: str, sources: Iterable[str] = ()) -> dict[str, Any]:
        """The fields of every reply. It credits these sources, and those that speak of these kinds of entity."""
        credited = (*sources, *(self.sources.of_kinds(*kinds) if kinds else ()))
        return {"snapshot": self.snapshot.id, "credits": self.sources.credits(credited)}
