"""Which facilities a question is about, which of them a total counts, and what it leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from computekg.analysis.index.arrays import Ints, Links, Mask, ints, mask_of
from computekg.analysis.index.facility_table import LINKED, FacilityTable, State
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.parameters import Bound, FacilityFilters
from computekg.analysis.replies import Tally
from computekg.errors import ParameterError
from computekg.ontology.tenants import CONFIDENCES, ROLES
from computekg.rdf.countries import EUROPEAN_UNION, find_country
from computekg.rdf.names import folded, split_list
from computekg.rdf.terms import CKG
from computekg.rdf.walks import reachable
from computekg.wording import kind_name

UNDATED = "undated"
NESTED = "part of another facility in the total"
SUPERSEDED = "superseded by another facility in the total"
_BUILT = ("operational", "offline", "decommissioned")


class Counted(NamedTuple):
    mask: Mask
    excluded: dict[str, int]


@dataclass(eq=False)
class Selection:
    table: FacilityTable
    state: State
    listed: Mask
    """The facilities that pass the filters."""
    dropped: dict[str, int]
    """Those that were dropped because something was unknown, by reason."""
    not_current: int = 0
    """How many would pass but for `current`; counted only when none does."""

    @cached_property
    def counted(self) -> Counted:
        """The listed facilities without those that would count a machine twice."""
        table = self.table
        if not (table.left_out.labels or len(table.included.keys)):
            return Counted(self.listed, self.dropped)
        mask, excluded = self.listed.copy(), dict(self.dropped)

        def leave_out(positions: Ints, reason: str) -> None:
            before = np.count_nonzero(mask)
            mask[positions] = False
            if count := int(before - np.count_nonzero(mask)):
                excluded[reason] = count

        for reason in table.left_out.labels:
            leave_out(np.flatnonzero(table.left_out.among([reason])), reason)
        included = table.included.keys[mask[table.included.values]]
        leave_out(included[table.superseded[included]], SUPERSEDED)
        leave_out(included, NESTED)
        return Counted(mask, excluded)

    def tally(self) -> Tally:
        return self.state.sums.tally(self.counted.mask)


class Criteria:
    """A question's filters with their names resolved, to be put to any kind of facility on any day."""

    def __init__(self, index: Index, filters: FacilityFilters) -> None:
        self.index = index
        self.filters = filters
        self._bounds: list[Bound] = list(filters.bounds())
        self._countries = country_codes(index, filters.country)
        self._sources = [index.sources.named(name).name for name in filters.source]
        self._accelerators = with_variants(index, "accelerator", filters.accelerator) if filters.accelerator else []
        self._linked = {
            name: index.filter_nodes(name, texts, name) if name == "buildout" else with_subsidiaries(index, name, texts)
            for name in LINKED
            if (texts := getattr(filters, name))
        }
        if filters.certainty:
            _refuse_confidence_as_certainty(index.tables[filters.kind], filters.certainty)

    def select(self, kind: str | None = None, day: date | None = None) -> Selection:
        kind, day = kind or self.filters.kind, day or self.filters.as_of
        table = self.index.all_tables[kind]
        state = self.index.histories[kind].on(day) if day and kind in self.index.histories else table.present
        if not table.size:
            return Selection(table, state, state.current, {})
        listed = self._undated_filters(table)
        for role in ROLES.keys() & self._linked.keys():
            links = state.tenants[role].at_least(self.filters.confidence)
            listed = listed & _linked_to(links, self._linked[role], table.size)
        if self._accelerators:
            listed = listed & _linked_to(state.holdings.links, self._accelerators, table.size)
        dropped: dict[str, int] = {}
        current = self.filters.current
        if state.undated is not None:
            listed = _without(listed, state.undated, UNDATED, dropped)
        # Any record on a given day is any that had entered service by then.
        if statuses := self.filters.status or (_BUILT if day and current == "any" else ()):
            listed = listed & state.columns["status"].among(statuses)
        at_any_time = listed
        if current != "any":
            listed = listed & (state.current if current == "true" else ~state.current)
        not_current = int(np.count_nonzero(at_any_time)) if current == "true" and not day and not listed.any() else 0
        if self.filters.certainty:
            listed = _without(listed, state.columns["certainty"].unknown, "certainty unknown", dropped)
        return Selection(table, state, self._bounded(listed, state, dropped), dropped, not_current)

    def ever(self, table: FacilityTable) -> Mask:
        """Those that may pass the filters on some day."""
        chosen, tenants = self._undated_filters(table), self.index.histories[table.kind].tenants
        for role in ROLES.keys() & self._linked.keys():
            chosen = chosen & mask_of(tenants[role].ever(self._linked[role]), table.size)
        return chosen

    def _undated_filters(self, table: FacilityTable) -> Mask:
        """Those that pass the filters which do not depend on the day. Like every mask here, it may be shared."""
        masks = list(self._masks(table, table.present))
        return reduce(and_, masks) if masks else table.everything

    def _masks(self, table: FacilityTable, state: State) -> Iterator[Mask]:
        if self.filters.country:
            yield state.columns["country"].among(self._countries)
        if self.filters.sector:
            yield state.columns["sector"].among(self.filters.sector)
        if self.filters.certainty:
            # The unknown pass, to be counted as they are dropped.
            yield state.columns["certainty"].among(self.filters.certainty) | state.columns["certainty"].unknown
        if "buildout" in self._linked:
            yield _linked_to(table.linked["buildout"], self._linked["buildout"], table.size)
        if self._sources:
            stated = _stated_by(self.index)[table.kind]
            yield mask_of(np.concatenate([stated[name] for name in self._sources]), table.size)

    def _bounded(self, listed: Mask, state: State, dropped: dict[str, int]) -> Mask:
        for name, least, most in self._bounds:
            if least is not None:
                listed = listed & state.columns[name].not_below(least)
            if most is not None:
                listed = listed & state.columns[name].not_above(most)
        for name, _, _ in self._bounds:
            listed = _without(listed, state.columns[name].unknown, f"{name} unknown", dropped)
        return listed


def _refuse_confidence_as_certainty(table: FacilityTable, words: Sequence[str]) -> None:
    if table.size and not table.present.columns["certainty"].labels and any(w.lower() in CONFIDENCES for w in words):
        raise ParameterError(
            "certainty",
            f"no {kind_name(table.kind)} has a certainty. For how sure its owner or user is, give confidence.",
        )


def _without(listed: Mask, unknown: Mask, reason: str, dropped: dict[str, int]) -> Mask:
    lacking = listed & unknown
    if count := int(np.count_nonzero(lacking)):
        dropped[reason] = count
    return listed ^ lacking


def _linked_to(links: Links, nodes: Sequence[int], size: int) -> Mask:
    return mask_of(links.reversed.of_all(nodes), size)


@kept
def _stated_by(index: Index) -> dict[str, dict[str, Ints]]:
    """By kind and source, the positions of the facilities that the source speaks of."""
    return {
        kind: {
            source: ints(table.positions[node] for node in nodes if node in table.positions)
            for source, nodes in index.sources.subjects.items()
        }
        for kind, table in index.all_tables.items()
    }


def users_own(index: Index, kind: str) -> Mask:
    """The facilities that any of the user's own sources speaks of."""
    stated = _stated_by(index)[kind]
    return mask_of(
        np.concatenate([ints(()), *(stated[name] for name in index.sources.users)]), index.all_tables[kind].size
    )


def _below(index: Index, predicate: str) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    for lower, uppers in sorted(index.directory.links(predicate).items()):
        for upper in uppers:
            found.setdefault(upper, []).append(lower)
    return found


@kept
def variants(index: Index) -> dict[int, list[int]]:
    """The variants of each family of accelerators."""
    return _below(index, CKG.variantOf)


@kept
def _subsidiaries(index: Index) -> dict[int, list[int]]:
    return _below(index, CKG.parentOrganization)


def with_subsidiaries(index: Index, parameter: str, names: Sequence[str]) -> list[int]:
    named = index.filter_nodes(parameter, names, "organization")
    return sorted(reachable(named, _subsidiaries(index))) if named else []


def with_variants(index: Index, parameter: str, names: Sequence[str]) -> list[int]:
    named = index.filter_nodes(parameter, names, "accelerator")
    return sorted(reachable(named, variants(index)))


@kept
def iso_codes(index: Index) -> dict[int, str]:
    return {node: codes[0] for node, codes in index.directory.texts(CKG.isoCode).items()}


@kept
def _known_codes(index: Index) -> set[str]:
    return set(iso_codes(index).values())


def country_codes(index: Index, names: Sequence[str]) -> set[str]:
    """The ISO codes that a filter names. A country of which the graph says nothing is no mistake."""
    codes: set[str] = set()
    for name in (name for text in names for name in split_list(text, lambda name: bool(_codes(index, name)))):
        if not (found := _codes(index, name)):
            near = [index.directory.names[node] for node in index.words.nearest(name, ("country",))[:3].tolist()]
            hint = f"Did you mean {' or '.join(near)}?" if near else "Give an ISO 3166 code, a name, or EU."
            raise ParameterError("country", f"'{name:.80}' is not a country. {hint}")
        codes.update(found)
    return codes


def lost_nodes(index: Index, name: str) -> list[int]:
    """The entity of this name; for the EU, which is none, its members."""
    members = iso_codes(index).items() if _is_the_union(name) and not index.directory.matches(name, ()) else ()
    return sorted(node for node, code in members if code in EUROPEAN_UNION) or [index.node(name)]


def _is_the_union(name: str) -> bool:
    return folded(name) in ("eu", "european union")


def _codes(index: Index, name: str) -> list[str]:
    if name.upper() in _known_codes(index):
        return [name.upper()]
    if _is_the_union(name):
        return list(EUROPEAN_UNION)
    if found := [iso_codes(index).get(node) for node in index.directory.matches(name, ("country",))]:
        return [code for code in found if code]
    return [country.code] if (country := find_country(name)) else []
