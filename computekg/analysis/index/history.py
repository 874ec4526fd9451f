"""The facilities of each kind as they were, or are projected to be, on any day."""

from collections.abc import Callable, Mapping
from datetime import date
from functools import lru_cache

import numpy as np

from computekg.analysis.index.arrays import FieldArray, Floats, Mask, mask_of
from computekg.analysis.index.directory import Directory
from computekg.analysis.index.facility_table import FacilityTable, State
from computekg.analysis.index.observations import OBSERVED, Holdings, Observations, read_observations
from computekg.analysis.index.sources import Source, Sources
from computekg.analysis.index.tallies import Sums
from computekg.analysis.index.tenants import DatedTenants, read_tenancies
from computekg.analysis.index.values import first_day, last_day, read_field
from computekg.ontology.fields import Field, FieldType
from computekg.ontology.kinds import STATUSES
from computekg.ontology.tenants import ROLES
from computekg.rdf.terms import CKG
from computekg.store.record import Tier

_STATUSES = sorted(STATUSES)
_DECOMMISSIONED, _OPERATIONAL, _PLANNED = map(_STATUSES.index, ("decommissioned", "operational", "planned"))
_POWERS = ("power_mw", "it_power_mw")


def _days(column: FieldArray, day_of: Callable[[str], date] = first_day) -> Floats:
    days: Floats = np.array([*(day_of(label).toordinal() for label in column.labels), np.nan])[column.codes]
    return days


def _newest(days: list[Floats]) -> str | None:
    newest = np.fmax.reduce(np.concatenate(days), initial=0)
    return date.fromordinal(int(newest)).isoformat() if newest else None


class _Statements:
    def __init__(self, directory: Directory, sources: Sources) -> None:
        self.observed = read_observations(directory, CKG.hasObservation, OBSERVED.values())
        self.chips = read_observations(directory, CKG.hasChipObservation, [CKG.chipCount])
        self.retired = read_field(directory, Field("retired", CKG.decommissionedOn, FieldType.DATE, "Retired"))
        self.until = read_field(directory, Field("until", CKG.countsUntil, FieldType.DATE, "Counts until"))
        self.counted = read_field(directory, Field("counted", CKG.isCounted, FieldType.BOOLEAN, "Counted"))
        dated = [(source, day) for source in sources.by_name.values() if (day := source.edition or source.loaded_on)]
        self.editions = {node: day for source, day in reversed(dated) for node in sources.subjects[source.name]}
        self.data_ends = {
            node: _data_end(source, directory.kinds[node]) or day
            for source, day in reversed(dated)
            for node in sources.subjects[source.name]
        }
        days = {source.iri: first_day(day).toordinal() for source, day in dated}
        self.tenancies = {name: read_tenancies(directory, role, days) for name, role in ROLES.items()}


def _data_end(source: Source, kind: str) -> str | None:
    """A public list of machines is known only up to its newest. Sites are watched up to the day of the edition."""
    return source.data_through if source.tier == Tier.PUBLIC and not (kind == "site" and source.edition) else None


class History:
    def __init__(self, table: FacilityTable, statements: _Statements) -> None:
        self._table = table
        columns = table.present.columns
        self.observations = Observations(table.nodes, statements.observed, len(OBSERVED))
        self.chips = Observations(table.nodes, statements.chips, 1)
        self.has_observations = mask_of(self.observations.positions, table.size)
        self.has_dated_chips = self.has_observations | mask_of(self.chips.positions, table.size)
        self.editions = _days(table.column(FieldType.DATE, statements.editions))
        self._data_ends = _days(table.column(FieldType.DATE, statements.data_ends))
        self.tenants = {
            name: DatedTenants(table.nodes, present, statements.tenancies[name])
            for name, present in table.present.tenants.items()
        }
        self.planned = columns["status"].among(["planned"])
        self._counted: Mask = table.column(FieldType.BOOLEAN, statements.counted).values == 1
        self.start = _days(columns["operational_since"])
        self._retired = _days(table.column(FieldType.DATE, statements.retired))
        self.end = _days(table.column(FieldType.DATE, statements.until))
        ended_some_day = columns["status"].among(["decommissioned"]) & np.isnan(self.end)
        self._undated = (np.isnan(self.start) | ended_some_day) & ~self.has_observations
        self.on = lru_cache(maxsize=16)(self._on)
        self.data_through, self.projections_through = self._extent()

    def _extent(self) -> tuple[str | None, str | None]:
        """The newest date that is a fact, and the newest that is a projection."""
        listed = self._table.left_out.unknown
        ahead = self.start > self.editions
        # "2026" in a list of June 2026 reaches to June.
        latest = np.fmin(_days(self._table.present.columns["operational_since"], last_day), self.editions)
        facts = [latest[listed & ~ahead & ~self.planned & ~np.isnan(self.start)]]
        projections = [self.start[listed & ahead & self._counted]]
        for observed in (self.observations, self.chips):
            days = np.where(listed[observed.positions], observed.days, np.nan)
            facts.append(days[~observed.projected])
            projections.append(days[observed.projected])
        return _newest(facts) or _newest([self.editions[listed]]), _newest(projections)

    def changes(self, chosen: Mask) -> list[date]:
        """The days on which something changes for these facilities."""
        by_dates = chosen & self._counted & ~self._undated & ~self.has_observations
        observed = [rows.days[chosen[rows.positions]] for rows in (self.observations, self.chips)]
        days = np.unique(np.concatenate([self.start[by_dates], self.end[by_dates], *observed]))
        return [date.fromordinal(int(day)) for day in days[~np.isnan(days)]]

    def first_chips(self, node: int) -> list[tuple[int, date]]:
        """Each accelerator that is counted or projected at a facility, with its first day; the earliest first."""
        chips, first = self.chips, dict[int, date]()
        rows = np.flatnonzero(chips.positions == self._table.positions[node])
        for row in rows[chips.days[rows].argsort(kind="stable")].tolist():
            first.setdefault(int(chips.accelerators[row]), date.fromordinal(int(chips.days[row])))
            if chips.values[row, 0] == 0:  # They are taken out again.
                del first[int(chips.accelerators[row])]
        return list(first.items())

    def _on(self, when: date) -> State:
        day, present = when.toordinal(), self._table.present
        rows = self.observations.holding_on(day)
        seen = mask_of(self.observations.positions[rows], self._table.size)
        # What is current without a date is known to be in service from the end of its source's data.
        arrived = self._undated & present.current & (self._data_ends <= day)
        undated = self._undated ^ arrived
        started = seen | arrived | (~self.has_observations & (self.start <= day))
        current = started & ~(self.end <= day) & self._counted & ~undated
        columns = dict(present.columns)
        holdings, sums, projected = present.holdings, present.sums, self._data_ends < day
        if len(self.observations) or len(self.chips):
            holdings, columns["gpu_count"] = self._chips_on(day)
            columns.update(self._observed_on(day))
            sums = Sums(columns)
            projected[self.observations.positions[rows[self.observations.projected[rows]]]] = True
        columns["current"] = FieldArray(FieldType.BOOLEAN, current.astype(np.float64))
        columns["status"] = self._status(day, started, undated, columns)
        tenants = {name: dated.on(day) for name, dated in self.tenants.items()}
        return State(columns, holdings, sums, current, tenants, undated & self._counted, projected)

    def _observed_on(self, day: int) -> Mapping[str, FieldArray]:
        rows = self.observations.holding_on(day)
        columns = {}
        for place, name in enumerate(OBSERVED):
            present = self._table.present.columns[name]
            values = np.where(self.has_observations, np.nan, present.values)
            values[self.observations.positions[rows]] = self.observations.values[rows, place]
            columns[name] = FieldArray(present.type, values)
        return columns

    def _chips_on(self, day: int) -> tuple[Holdings, FieldArray]:
        """A site with a timeline has, on a day, the chips that were counted by then and no others."""
        present, dated = self._table.present, self.has_dated_chips
        rows = self.chips.holding_on(day)
        positions, counts = self.chips.positions[rows], self.chips.values[rows, 0]
        known = ~np.isnan(counts)
        totals = np.bincount(positions[known], counts[known], self._table.size)
        undated_totals = np.where(dated, np.nan, present.columns["gpu_count"].values)
        gpu_counts = np.where(mask_of(positions[known], self._table.size), totals, undated_totals)
        kept, held = ~dated[present.holdings.links.keys], counts != 0
        holdings = Holdings(
            np.concatenate([present.holdings.links.keys[kept], positions[held]]),
            np.concatenate([present.holdings.links.values[kept], self.chips.accelerators[rows][held]]),
            np.concatenate([present.holdings.counts[kept], counts[held]]),
        )
        return holdings, FieldArray(FieldType.COUNT, gpu_counts)

    def _status(self, day: int, started: Mask, undated: Mask, columns: Mapping[str, FieldArray]) -> FieldArray:
        running = started & (self.has_observations | ~self.planned | self._counted)
        # An undated building plot is current, and stays a plot.
        running &= ~(self.planned & self._undated)
        if len(self.observations):
            running &= ~self.has_observations | (np.fmax(*(columns[name].values for name in _POWERS)) != 0)
        # Arithmetic on a mask is several times faster than np.where.
        codes = (_PLANNED - running.astype(np.int8) * (_PLANNED - _OPERATIONAL)).astype(np.float64)
        codes[self._retired <= day] = _DECOMMISSIONED
        codes[undated & ~self.planned] = np.nan
        # These have no date, so they hold on any day, once there is something to be offline.
        stated = self._table.present.columns["status"]
        for status in ("paused", "cancelled", "offline"):
            codes[stated.among([status]) & ((codes != _PLANNED) | (status != "offline"))] = _STATUSES.index(status)
        return FieldArray(FieldType.TEXT, codes, _STATUSES)


def read_histories(directory: Directory, sources: Sources, tables: Mapping[str, FacilityTable]) -> dict[str, History]:
    statements = _Statements(directory, sources)
    return {kind: History(table, statements) for kind, table in tables.items()}
