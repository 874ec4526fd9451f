"""Dated states of sites, and what facilities hold of each accelerator."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from computekg.analysis.index.arrays import Floats, Ints, Links, Mask, ints
from computekg.analysis.index.directory import Directory
from computekg.rdf.literals import date_of, float_of, text_of, truth_of
from computekg.rdf.terms import CKG
from computekg.rdf.triples import Term

OBSERVED = {
    "power_mw": CKG.observedPowerMW,
    "it_power_mw": CKG.observedITPowerMW,
    "h100_equivalents": CKG.observedH100Equivalents,
    "capital_cost_usd": CKG.observedCapitalCostUSD,
}


class Holding(NamedTuple):
    accelerator: int
    chips: float | None


class Holdings:
    """The accelerators of each facility in a table, by position; a count is NaN where unknown."""

    def __init__(self, positions: Ints, accelerators: Ints, counts: Floats) -> None:
        self.links = Links(positions, accelerators)
        self.counts = counts[np.lexsort((accelerators, positions))]

    @classmethod
    def among(cls, nodes: Sequence[int], held: Mapping[int, Sequence[Holding]]) -> "Holdings":
        rows = [(position, holding) for position, node in enumerate(nodes) for holding in held.get(node, ())]
        counts = np.array([holding.chips for _, holding in rows], np.float64)
        return cls(ints(position for position, _ in rows), ints(holding.accelerator for _, holding in rows), counts)

    def of(self, position: int) -> list[Holding]:
        span = self.links.span(position)
        if span.start == span.stop:
            return []
        pairs = zip(self.links.values[span].tolist(), self.counts[span].tolist(), strict=True)
        return [Holding(accelerator, count if count == count else None) for accelerator, count in pairs]


def read_holdings(directory: Directory, gpu_counts: Mapping[int, object]) -> dict[int, list[Holding]]:
    """A facility with one kind of accelerator and no count by kind has all of its chips of that kind."""
    counted: dict[tuple[int, int], float] = {}
    query = (
        "SELECT ?s ?part ?chip ?n { ?s ckg:hasChips ?part . ?part ckg:acceleratorModel ?chip . ?part ckg:chipCount ?n }"
    )
    for subject, _, chip, count in directory.snapshot.select(query):
        if (chips := float_of(count)) is not None:
            pair = directory.node(text_of(subject)), directory.node(text_of(chip))
            counted[pair] = counted.get(pair, 0) + chips
    models = directory.links(CKG.runsOn)
    for node, chip_node in counted:
        if chip_node not in models.setdefault(node, []):
            models[node].append(chip_node)
    held = {}
    for node, own in models.items():
        whole = gpu_counts.get(node) if len(own) == 1 else None
        fallback = whole if isinstance(whole, int) else None
        held[node] = [Holding(model, counted.get((node, model), fallback)) for model in own]
    return held


class Observation(NamedTuple):
    accelerator: int
    """-1 for an observation of the whole site."""
    day: int
    projected: bool
    values: tuple[float | None, ...]


class Observations:
    """Rows sorted by position, accelerator and day. Each holds until the next of its series."""

    def __init__(self, nodes: Sequence[int], observed: Mapping[int, Sequence[Observation]], width: int) -> None:
        rows = [(position, row) for position, node in enumerate(nodes) for row in observed.get(node, ())]
        self.positions = ints(position for position, _ in rows)
        self.accelerators = ints(row.accelerator for _, row in rows)
        self.days = ints(row.day for _, row in rows)
        self.projected: Mask = np.array([row.projected for _, row in rows], np.bool_)
        self.values: Floats = np.array([row.values for _, row in rows], np.float64).reshape(len(rows), width)
        continued = (np.diff(self.positions) == 0) & (np.diff(self.accelerators) == 0)
        self._until = np.full(len(rows), np.inf)
        self._until[:-1] = np.where(continued, self.days[1:], np.inf)

    def __len__(self) -> int:
        return len(self.days)

    def holding_on(self, day: int) -> Ints:
        return np.flatnonzero((self.days <= day) & (day < self._until))


def read_observations(directory: Directory, link: str, measures: Iterable[str]) -> dict[int, list[Observation]]:
    """The observations that `link` leads to, each with its values of the properties in `measures`."""

    def read(predicate: str) -> dict[Term | None, Term | None]:
        query = f"SELECT ?part ?value {{ ?s <{link}> ?part . ?part <{predicate}> ?value }}"
        return {row[0]: row[1] for row in directory.snapshot.select(query)}

    days, projections, models = read(CKG.observedOn), read(CKG.isProjection), read(CKG.acceleratorModel)
    columns = [read(measure) for measure in measures]
    observed: dict[int, list[Observation]] = {}
    for node, part in sorted(directory.statements(link), key=str):
        if day := date_of(days.get(part)):
            accelerator = directory.node(text_of(models[part])) if part in models else -1
            values = tuple(float_of(column.get(part)) for column in columns)
            row = Observation(accelerator, day.toordinal(), bool(truth_of(projections.get(part))), values)
            observed.setdefault(node, []).append(row)
    return {node: sorted(rows, key=lambda row: row[:2]) for node, rows in observed.items()}
