"""The facilities of each kind as columns, as they are now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from computekg.analysis.index.arrays import FieldArray, Ints, Links, Mask, ints, read_only
from computekg.analysis.index.directory import Directory
from computekg.analysis.index.observations import Holding, Holdings, read_holdings
from computekg.analysis.index.tallies import Sums
from computekg.analysis.index.tenants import Tenants, read_doubts
from computekg.analysis.index.values import Value, read_field
from computekg.analysis.replies import Chips, Facility
from computekg.ontology.fields import FACILITY_FIELDS, FieldType
from computekg.ontology.kinds import ABSENT_STATUSES, ESTATE_KINDS, FACILITY_KINDS, UNBUILT_STATUSES
from computekg.ontology.tenants import ROLES
from computekg.rdf.terms import CKG

LINKED = {**{name: role.link for name, role in ROLES.items()}, "buildout": CKG.inBuildout}
_MOST_KEPT = 10_000


@dataclass(eq=False)
class State:
    """What changes with time, at present or on one day."""

    columns: Mapping[str, FieldArray]
    holdings: Holdings
    sums: Sums
    current: Mask
    tenants: Mapping[str, Tenants]
    """Its owners and its users."""
    undated: Mask | None = None
    """Those that would count, but cannot be placed before or after the day."""
    projected: Mask | None = None
    facilities: dict[int, Facility] = field(default_factory=dict)

    @cached_property
    def stated(self) -> list[tuple[str, FieldArray]]:
        """The columns in which any facility has a value."""
        return [(name, column) for name, column in self.columns.items() if not column.unknown.all()]


class _Statements:
    """What is read once for all kinds."""

    def __init__(self, directory: Directory) -> None:
        self.values = {declared.name: read_field(directory, declared) for declared in FACILITY_FIELDS}
        self.linked = {name: directory.links(predicate) for name, predicate in LINKED.items()}
        self.doubts = {name: read_doubts(directory, role) for name, role in ROLES.items()}
        self.holdings: Mapping[int, Sequence[Holding]] = read_holdings(directory, self.values["gpu_count"])
        self.left_out = {node: reasons[0] for node, reasons in directory.texts(CKG.leftOutOfTotals).items()}
        codes = {node: texts[0] for node, texts in directory.texts(CKG.isoCode).items()}
        self.country_names = {code: directory.names[node] for node, code in codes.items()}
        self.countries = {node: codes.get(found[0]) for node, found in directory.links(CKG.country).items()}
        self.superseded = directory.links(CKG.supersededBy).keys()
        self.included = directory.links(CKG.includedIn)
        self.designs = {
            directory.entity(node) for (node,) in directory.snapshot.select("SELECT ?s { ?s a ckg:Design }")
        }
        # The build gives only facilities a standing. A component or a service is current while it is installed.
        for node in (node for kind in ESTATE_KINDS if kind not in FACILITY_KINDS for node in directory.of_kind(kind)):
            status = self.values["status"].setdefault(node, "operational")
            self.values["current"][node] = status not in (*ABSENT_STATUSES, *UNBUILT_STATUSES)


class FacilityTable:
    """One kind's facilities. Their positions follow the order of their ids."""

    def __init__(self, directory: Directory, kind: str, statements: _Statements) -> None:
        self.directory = directory
        self.kind = kind
        self.nodes = [node for node in directory.of_kind(kind) if kind != "component" or node not in statements.designs]
        self.size = len(self.nodes)
        self.everything = read_only(np.ones(self.size, np.bool_))
        self.positions = {node: position for position, node in enumerate(self.nodes)}
        self.linked = {name: Links.among(self.nodes, linked) for name, linked in statements.linked.items()}
        self.country_names = statements.country_names
        self.left_out = self.column(FieldType.TEXT, statements.left_out)
        included = Links.among(self.nodes, statements.included)
        self.included = Links(included.keys, ints(self.positions[node] for node in included.values.tolist()))
        """From each position to those whose figures include its own."""
        self.superseded = np.array([node in statements.superseded for node in self.nodes], np.bool_)
        columns = {f.name: self.column(f.type, statements.values[f.name]) for f in FACILITY_FIELDS}
        columns["country"] = self.column(FieldType.TEXT, statements.countries)
        holdings = Holdings.among(self.nodes, statements.holdings)
        tenants = {
            name: Tenants.among(directory, self.nodes, self.linked[name], statements.doubts[name]) for name in ROLES
        }
        self.present = State(columns, holdings, Sums(columns), columns["current"].values == 1, tenants)

    def column(self, as_type: FieldType, values: Mapping[int, Value | None]) -> FieldArray:
        return FieldArray.of(as_type, [values.get(node) for node in self.nodes])

    @cached_property
    def _names(self) -> FieldArray:
        return FieldArray.of(FieldType.TEXT, [self.directory.names[node] for node in self.nodes])

    @cached_property
    def _all(self) -> Ints:
        return np.arange(self.size)

    def order(self, state: State, name: str, descending: bool) -> Ints:
        if name == "id":
            return self._all[::-1] if descending else self._all
        return (self._names if name == "name" else state.columns[name]).order(descending)

    def facility(self, state: State, position: int) -> Facility:
        """The rows that rankings return are few and often the same, so they are kept."""
        facility = state.facilities.get(position)
        if facility is None:
            if len(state.facilities) >= _MOST_KEPT:
                state.facilities.clear()
            facility = state.facilities[position] = Facility(**self.record(state, position))
        return facility

    def record(self, state: State, position: int) -> dict[str, Any]:
        """The fields of a `Facility`."""
        names, ids = self.directory.names, self.directory.ids
        record: dict[str, Any] = dict.fromkeys(state.columns)
        for name, column in state.stated:
            record[name] = column[position]
        record.update(self.directory.identity(self.nodes[position]), left_out_of_totals=self.left_out[position])
        for role, tenants in state.tenants.items():
            record.update(self.directory.listed(role, tenants.links.of(position)))
            record[f"{role}_confidences"] = tenants.confidences(position)
        held = sorted(state.holdings.of(position), key=lambda holding: -(holding.chips or 0))
        record["chips"] = [
            Chips(accelerator=names[node], accelerator_id=ids[node], count=None if chips is None else round(chips))
            for node, chips in held
        ]
        return record


def read_facility_tables(directory: Directory) -> dict[str, FacilityTable]:
    statements = _Statements(directory)
    return {kind: FacilityTable(directory, kind, statements) for kind in ESTATE_KINDS}
