"""The network of needs of one snapshot, with the scenarios and the capacities that answers have asked for."""

from datetime import date
from functools import lru_cache

import numpy as np

from computekg.analysis.index.capacity import (
    Capacity,
    added_capacity,
    dated_capacity,
    own_capacity,
    present_capacity,
)
from computekg.analysis.index.exposure import Doubtful, Exposure, doubtful
from computekg.analysis.index.loss_facts import SnapshotReader
from computekg.analysis.index.loss_paths import Contents
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.scenario import Doubt, Roles, Scenario
from computekg.analysis.index.wires import Wires
from computekg.rdf.terms import CKG
from computekg.reasoner.loss.facts import Chips, Facts, Stock
from computekg.reasoner.loss.links import Link
from computekg.reasoner.loss.network import Network
from computekg.reasoner.owl.expressions import Role

_MOST_DAYS = 16


class Losses:
    def __init__(self, index: Index) -> None:
        self._index = index
        self.network = Network(
            Facts(SnapshotReader(index.directory, index.sources, index.links), index.relations.axioms)
        )
        self._wires = Wires(self.network)
        self.roles = Roles(self.network)
        self.sources = index.dependencies().sources
        self._is_all_sourced = index.dependencies("sourced") is index.dependencies()
        holders, installed = self.network.holders, self.network.facts.installed
        wholes = (node for table in index.tables.values() for node in table.nodes if node in installed)
        of_wholes = {whole: holders.portions(whole) for whole in wholes}
        self._present = {
            kind: present_capacity(table, lambda node: of_wholes.get(node) or holders.portions(node))
            for kind, table in index.all_tables.items()
        }
        self.own = {kind: own_capacity(t, holders) for kind, t in index.all_tables.items() if kind not in index.tables}
        """For components and services, which nest: what each holds beyond its parts."""
        self._observed = {link.subject: link for link in index.links.of(CKG.hasChipObservation)}
        self._contents = {whole: Contents(holders, whole, portions) for whole, portions in of_wholes.items()}
        self.edges = len(self._wires.consumers)
        # A scenario can be as large as the network, and its exposures as the list of facilities.
        most = max(8, min(1024, 3_000_000 // (self.edges + 1), 20_000_000 // (self.network.size + 1)))
        self.scenarios = lru_cache(maxsize=most)(self._new_scenario)
        self._capacity = lru_cache(maxsize=_MOST_DAYS)(self._dated_capacity)
        self._doubtful = lru_cache(maxsize=max(16, most // 8))(self._new_doubtful)

    def scenario(self, targets: tuple[int, ...], evidence: str = "any") -> Scenario:
        return self.scenarios(targets, evidence == "sourced" and not self._is_all_sourced)

    def _new_scenario(self, targets: tuple[int, ...], sourced: bool) -> Scenario:
        with_country = any(self._index.directory.kinds[target] == "country" for target in targets)
        by_any = self.scenarios(targets, False) if sourced else None
        return Scenario(self._wires, self.roles, targets, with_country, by_any)

    def contents(self, whole: int, day: date | None = None) -> Contents:
        holders, stock = self.network.holders, self._stock_on(whole, day)
        if stock is None and whole in self._contents:
            return self._contents[whole]
        return Contents(holders, whole, holders.portions(whole, stock))

    def contents_in(self, capacity: Capacity, position: int) -> Contents:
        """Those of one facility's rows."""
        holders, whole = self.network.holders, capacity.table.nodes[position]
        if capacity.added is None and position not in capacity.stocks:
            return self.contents(whole)
        return Contents(holders, whole, capacity.portions(holders, position))

    def exposure(self, scenario: Scenario, capacity: Capacity) -> Exposure:
        exposure: Exposure | None = scenario.exposures.get(capacity)
        if exposure is None:
            if len(scenario.exposures) >= _MOST_DAYS:
                scenario.exposures.clear()
            exposure = Exposure(scenario, capacity, [self._doubtful(capacity, doubt) for doubt in scenario.doubts])
            scenario.exposures[capacity] = exposure
        return exposure

    def _new_doubtful(self, capacity: Capacity, doubt: Doubt) -> Doubtful:
        return doubtful(capacity, self.roles, doubt)

    def capacity(self, kind: str, day: date | None = None, since: date | None = None) -> Capacity:
        """At present or on a day; with `since`, only what was added after that earlier day."""
        history = self._index.histories.get(kind)
        if history is None or not (since or (day and (len(history.observations) or len(history.chips)))):
            return self._present[kind]
        return self._capacity(kind, day, since)

    def _dated_capacity(self, kind: str, day: date | None, since: date | None) -> Capacity:
        history = self._index.histories[kind]
        if since:
            then = history.on(since)
            return added_capacity(self.capacity(kind, day), self.capacity(kind, since), then.current)
        assert day is not None
        dated = np.flatnonzero(history.has_dated_chips).tolist()
        stocks = {position: self._stock(kind, position, day) for position in dated}
        return dated_capacity(self._present[kind], self.network.holders, history.on(day), stocks)

    def _stock_on(self, node: int, day: date | None) -> Stock | None:
        """The chips that a site had on a day; None if they are no other than its present ones."""
        kind = self._index.directory.kinds[node]
        if day is None or kind not in self._index.histories:
            return None
        position = self._index.tables[kind].positions[node]
        return self._stock(kind, position, day) if self._index.histories[kind].has_dated_chips[position] else None

    def _stock(self, kind: str, position: int, day: date) -> Stock:
        state, site = self._index.histories[kind].on(day), self._index.tables[kind].nodes[position]
        # The link to one of the site's dated counts tells their source.
        counted = self._observed.get(site, Link(site, site, Role(CKG.runsOn)))._replace(relation=Role(CKG.runsOn))
        chips = [Chips(counted._replace(object=model), number) for model, number in state.holdings.of(position)]
        total: float = state.columns["gpu_count"].values.item(position)
        return Stock(total if total == total else None, chips)


@kept
def losses(index: Index) -> Losses:
    return Losses(index)
