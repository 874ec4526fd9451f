"""An estate from its sites down to its nodes, with what a loss does to each, cut to a size that can be drawn."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from computekg.analysis.answers.estate import type_of_member
from computekg.analysis.index.losses import losses
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.scenario import Scenario
from computekg.analysis.replies import Named
from computekg.ontology.kinds import ABSENT_STATUSES, UNBUILT_STATUSES
from computekg.rdf.terms import local_name

FATES = ("stops", "at_risk", "irreplaceable", "supply_at_risk", "unknown", "unharmed")
"""The gravest first. The first four stand for `outage_lost`, `outage_at_risk`, `supply_lost` and `supply_at_risk`."""
_HITS = FATES[:4]
MOST_BRANCHES = 30
MOST_LEAVES = 150
"""Of one branch."""
_FEW_BRANCHES = 6
_OPENED_FROM_A_CROWD = 2
# A node is in a rack and in a cluster, and is drawn where it stands.
_NEAREST_WHOLE = ("component", "cluster", "hpc_system", "site")


class Member(NamedTuple):
    entity: Named
    type: str
    fate: str
    share: float
    """The part of it that has this fate. For the unharmed, 1."""
    is_target: bool
    inside: Mapping[str, int]
    """How many of its parts, at any depth, have each fate."""
    status: str | None
    """None while it is operational."""


@dataclass
class Branch:
    member: Member | None
    """None for the estate as a whole."""
    branches: list["Branch"] = field(default_factory=list)
    leaves: list[Member] = field(default_factory=list)
    """The parts that are drawn closed."""
    undrawn: Mapping[str, int] = field(default_factory=dict)
    """How many further parts have each fate."""


class _Shape(NamedTuple):
    wholes: Mapping[int, int]
    parts: Mapping[int, Sequence[int]]
    roots: Sequence[int]


@kept
def _shape(index: Index) -> _Shape:
    facts, kinds = losses(index).network.facts, index.directory.kinds
    drawn = {node for table in index.all_tables.values() for node in table.nodes} if facts.installed else set()
    wholes: dict[int, int] = {}
    for kind in _NEAREST_WHOLE:
        for whole in sorted(whole for whole in drawn.intersection(facts.installed) if kinds[whole] == kind):
            for part in drawn.intersection(facts.installed[whole]):
                # A node may name its hall as well as its rack.
                if part not in wholes or whole in facts.installed[wholes[part]]:
                    wholes[part] = whole
    parts: dict[int, list[int]] = {}
    for part, whole in wholes.items():
        parts.setdefault(whole, []).append(part)
    loose = (
        node
        for node in index.directory.of_kind("component")
        if node not in facts.designs and facts.statuses.get(node) not in (*ABSENT_STATUSES, *UNBUILT_STATUSES)
    )
    return _Shape(wholes, parts, sorted({*parts, *loose} - wholes.keys()))


class EstateTree:
    def __init__(self, index: Index, scenario: Scenario) -> None:
        self._index, self._shape, self._targets = index, _shape(index), set(scenario.targets)
        self._fates = dict(_fates(index, scenario))
        self.doubted_roles = [local_name(role) for role in scenario.doubts[1].roles]
        """Those of which one is not stated for whatever is `unknown`."""
        self._inside: dict[int, Counter[str]] = {}
        self._roots = {root: root for root in self._shape.roots}
        downward = list(self._shape.roots)
        for node in downward:
            downward += self._shape.parts.get(node, ())
            self._roots.update(dict.fromkeys(self._shape.parts.get(node, ()), self._roots[node]))
        for node in reversed(downward):
            if (whole := self._shape.wholes.get(node)) is not None:
                inside = self._inside.setdefault(whole, Counter())
                inside.update(self._inside.get(node))
                inside[self._fate(node)[0]] += 1

    def __contains__(self, node: int) -> bool:
        return node in self._roots

    def stops(self, node: int) -> bool:
        return self._fate(node) == (FATES[0], 1)

    def above(self, node: int) -> list[Named]:
        """Its wholes, the outermost first."""
        found = []
        while (node := self._shape.wholes.get(node, -1)) >= 0:
            found.append(self._index.directory.named(node))
        return found[::-1]

    def whole(self, sources: Sequence[str] = ()) -> Branch | None:
        """Of the trees that these sources speak of. None if the loss touches none of them."""
        roots = {self._roots[node] for node in self._index.stated_by(sources, self._roots)}
        return self._grown(Branch(None), roots) if any(map(self._is_hit, roots)) else None

    def below(self, node: int) -> Branch:
        return self._grown(Branch(None), [node])

    def _grown(self, top: Branch, nodes: Iterable[int]) -> Branch:
        """Level by level, so that the upper levels are the last to be cut."""
        waiting, room = deque([(top, list(nodes))]), MOST_BRANCHES
        while waiting:
            branch, parts = waiting.popleft()
            worst_first = sorted(parts, key=self._gravity)
            opened = [part for part in worst_first if part in self._shape.parts]
            if len(opened) > _FEW_BRANCHES:
                opened = [part for part in opened[:_OPENED_FROM_A_CROWD] if self._is_hit(part)]
            opened = opened[:room]
            room -= len(opened)
            for part in opened:
                branch.branches.append(Branch(self._member(part)))
                waiting.append((branch.branches[-1], list(self._shape.parts[part])))
            closed = [part for part in worst_first if part not in opened]
            branch.leaves = [self._member(part) for part in sorted(closed[:MOST_LEAVES], key=self._name)]
            branch.undrawn = _in_order(Counter(self._fate(part)[0] for part in closed[MOST_LEAVES:]))
        return top

    def _fate(self, node: int) -> tuple[str, float]:
        return self._fates.get(node, (FATES[-1], 1.0))

    def _is_hit(self, node: int) -> bool:
        return any(fate in _HITS for fate in (self._fate(node)[0], *self._inside.get(node, ())))

    def _gravity(self, node: int) -> tuple[object, ...]:
        (fate, share), inside = self._fate(node), self._inside.get(node, Counter())
        return FATES.index(fate), -share, [-inside[one] for one in FATES[:-1]], self._name(node)

    def _name(self, node: int) -> str:
        """R2 comes before R10."""
        return re.sub("[0-9]+", lambda number: number[0].zfill(9), self._index.directory.names[node].casefold())

    def _member(self, node: int) -> Member:
        named, inside = self._index.directory.named(node), _in_order(self._inside.get(node, Counter()))
        status = losses(self._index).network.facts.statuses.get(node)
        kind, is_target = type_of_member(self._index, node), node in self._targets
        return Member(named, kind, *self._fate(node), is_target, inside, None if status == "operational" else status)


def _fates(index: Index, scenario: Scenario) -> Iterator[tuple[int, tuple[str, float]]]:
    """The gravest of the shares that `impact` gives each item, or else its share of what that counts as unknown."""
    known = losses(index)
    for kind, table in index.all_tables.items():
        exposure = known.exposure(scenario, known.capacity(kind))
        positions = np.flatnonzero(exposure.affected)
        for position, shares in zip(positions.tolist(), exposure.shares(positions).T.tolist(), strict=True):
            if gravest := next(((fate, share) for fate, share in zip(_HITS, shares, strict=True) if share), None):
                yield table.nodes[position], gravest
        # Nobody states a PDU's foundry or a pump's network, so only what computes can be in doubt.
        has_chips = table.present.columns["gpu_count"].values > 0
        unknown = exposure.unknown_shares
        for position in np.flatnonzero((unknown > 0) & ~exposure.affected).tolist():
            node = table.nodes[position]
            if kind in index.tables or has_chips[position] or type_of_member(index, node) == "node":
                yield node, ("unknown", unknown.item(position))


def _in_order(counts: Counter[str]) -> dict[str, int]:
    return {fate: counts[fate] for fate in FATES if counts[fate]}
