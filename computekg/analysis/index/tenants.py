"""Who owns and who uses each facility, how surely, and from when to when."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from computekg.analysis.index.arrays import Ints, Links, Mask, ints, mask_of
from computekg.analysis.index.directory import Directory
from computekg.ontology.tenants import CONFIDENCES, Role
from computekg.rdf.literals import date_of, float_of, text_of

Doubts = Mapping[tuple[str, str], int]
"""By the IRIs of a link's two ends, its place in CONFIDENCES."""


class Tenants:
    """The owners, or the users, of each facility in a table, by position."""

    def __init__(self, positions: Ints, firms: Ints, doubts: Ints) -> None:
        self.links = Links(positions, firms)
        self.doubts = doubts[np.lexsort((firms, positions))]
        self._surer: dict[str, Links] = {}

    @classmethod
    def among(cls, directory: Directory, nodes: Sequence[int], links: Links, doubts: Doubts) -> "Tenants":
        iris, pairs = directory.iris, zip(links.keys.tolist(), links.values.tolist(), strict=True)
        levels = ints(doubts.get((iris[nodes[position]], iris[firm]), 0) for position, firm in pairs)
        return cls(links.keys, links.values, levels)

    def at_least(self, confidence: str | None) -> Links:
        if confidence is None:
            return self.links
        if confidence not in self._surer:
            self._surer[confidence] = self._where(self.doubts <= CONFIDENCES.index(confidence))
        return self._surer[confidence]

    @cached_property
    def sole(self) -> Links:
        """The confident links of the facilities that have no other."""
        return self._where((self.doubts == 0) & (np.bincount(self.links.keys)[self.links.keys] == 1))

    def confidences(self, position: int) -> list[str]:
        return [CONFIDENCES[doubt] for doubt in self.doubts[self.links.span(position)].tolist()]

    def _where(self, kept: Mask) -> Links:
        return Links(self.links.keys[kept], self.links.values[kept])


def read_doubts(directory: Directory, role: Role) -> Doubts:
    return {
        (text_of(subject), text_of(firm)): doubt
        for doubt, mark in enumerate(role.doubts, 1)
        for subject, firm in directory.snapshot.select(f"SELECT ?s ?o {{ ?s <{mark}> ?o }}")
    }


class Tenancy(NamedTuple):
    """One firm, from the day `first` up to the day before `until`. Days are ordinals."""

    firm: int
    doubt: int
    first: int
    until: int


class DatedLink(NamedTuple):
    day: int
    chip: str
    is_installed: bool
    firm: int
    doubt: int


_NEVER = 10**7


def read_tenancies(directory: Directory, role: Role, editions: Mapping[str, int]) -> dict[int, list[Tenancy]]:
    """`editions` gives the day of each source's graph."""
    query = f"""SELECT ?s ?g ?part ?day ?chip ?n ?firm {{
        ?part <{role.dated}> ?firm . GRAPH ?g {{ ?s ckg:hasChipObservation ?part }}
        ?part ckg:observedOn ?day ; ckg:acceleratorModel ?chip OPTIONAL {{ ?part ckg:chipCount ?n }} }}"""
    doubts, rows, present = read_doubts(directory, role), dict[int, list[DatedLink]](), dict[int, int]()
    for site, graph, part, when, chip, count, firm in directory.snapshot.select(query):
        if (node := directory.entity(site)) is not None and (day := date_of(when)) and text_of(graph) in editions:
            doubt, owner = doubts.get((text_of(part), text_of(firm)), 0), directory.node(text_of(firm))
            rows.setdefault(node, []).append(
                DatedLink(day.toordinal(), text_of(chip), float_of(count) != 0, owner, doubt)
            )
            present[node] = max(present.get(node, 0), editions[text_of(graph)])
    return {node: list(_tenancies(sorted(own), present[node])) for node, own in rows.items()}


def _tenancies(rows: list[DatedLink], edition: int) -> Iterator[Tenancy]:
    """A site's firms on a day are those of each chip's latest row, and before its first row those of that row.

    From the edition on, the site's own links stand, until a projected row hands it over.
    """
    latest: dict[str, list[DatedLink]] = {}
    changes: list[tuple[int, dict[int, int] | None]] = [(edition, None)]
    before: dict[int, int] = {}
    for day, of_day in groupby(rows, lambda row: row.day):
        latest |= {chip: list(own) for chip, own in groupby(of_day, lambda row: row.chip)}
        held = sorted((row for own in latest.values() for row in own if row.is_installed), key=lambda row: -row.doubt)
        firms = {row.firm: row.doubt for row in held} or before
        if not before:
            changes.append((0, firms))
        elif day < edition or (day > edition and firms.keys() != before.keys()):
            changes.append((day, firms))
        before = firms
    changes.sort(key=lambda change: change[0])
    for (first, holding), (until, _) in zip(changes, [*changes[1:], (_NEVER, None)], strict=True):
        yield from (Tenancy(firm, doubt, first, until) for firm, doubt in (holding or {}).items())


class DatedTenants:
    def __init__(self, nodes: Sequence[int], present: Tenants, tenancies: Mapping[int, Sequence[Tenancy]]) -> None:
        rows = [(position, *each) for position, node in enumerate(nodes) for each in tenancies.get(node, ())]
        self._positions, self._firms, self._doubts, self._first, self._until = np.array(rows, np.intp).reshape(-1, 5).T
        self._present, self._size = present, len(nodes)

    def on(self, day: int) -> Tenants:
        held, present = (self._first <= day) & (day < self._until), self._present
        if not held.any():
            return present
        kept = ~mask_of(self._positions[held], self._size)[present.links.keys]
        return Tenants(
            np.concatenate([present.links.keys[kept], self._positions[held]]),
            np.concatenate([present.links.values[kept], self._firms[held]]),
            np.concatenate([present.doubts[kept], self._doubts[held]]),
        )

    @cached_property
    def relisted(self) -> dict[int, int]:
        """By position, the day on which the present links take over from dated ones that name other firms."""
        starts = set(zip(self._positions.tolist(), self._first.tolist(), strict=True))
        last: dict[tuple[int, int], set[int]] = {}
        for position, until, firm in np.column_stack([self._positions, self._until, self._firms]).tolist():
            if until != _NEVER and (position, until) not in starts:
                last.setdefault((position, until), set()).add(firm)
        return {at: day for (at, day), firms in last.items() if firms != set(self._present.links.of(at))}

    def ever(self, firms: Sequence[int]) -> Ints:
        """The positions that one of these firms holds on some day."""
        return np.concatenate(
            [self._present.links.reversed.of_all(firms), self._positions[np.isin(self._firms, firms)]]
        )
