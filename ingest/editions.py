"""How newly read tables join the record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from computekg.errors import InputError
from computekg.ingest.inventories.building import remembering_gone
from computekg.ingest.sources.registry import dated
from computekg.ingest.statements import NAME
from computekg.rdf.triples import Triple, is_blank
from computekg.store.record import EditionBasis, Record, Table, Tier


@dataclass(frozen=True)
class TableOutcome:
    file: str
    source: str
    table: str
    edition: date
    edition_basis: str
    outcome: Literal["added", "replaced", "unchanged"]


@dataclass(frozen=True)
class Merge:
    record: Record
    outcomes: list[TableOutcome]
    notes: list[str]

    @property
    def changes_record(self) -> bool:
        return any(table.outcome != "unchanged" for table in self.outcomes)


def merge(record: Record, tables: Sequence[Table], force: bool) -> Merge:
    """A table replaces its namesakes in its source and leaves the others."""
    notes: list[str] = []
    held, arriving = _by_slot(record), _by_slot(tables)
    fresh = {}
    for slot, group in arriving.items():
        group = remembering_gone(_newest_of(group, notes), held.get(slot, []))
        if force or _hashes(group) != _hashes(held.get(slot, [])):
            fresh[slot] = group
        elif _values(group) != _values(held[slot]):
            # The same bytes read otherwise than before, under another --date-order, --decimal or --encoding.
            old = held[slot][0]
            fresh[slot] = [replace(table, edition=old.edition, edition_basis=old.edition_basis) for table in group]
        elif group[0].edition_basis is EditionBasis.GIVEN and group[0].edition != held[slot][0].edition:
            notes.append(f"{group[0].file} is already loaded as of {held[slot][0].edition}; --force would re-date it.")
    merged = [table for group in (held | fresh).values() for table in group]
    settled = _by_slot(dated(merged, date.today()) if fresh else merged)
    if not force:
        _refuse_older([(settled[slot][0], held[slot][0]) for slot in fresh if slot in held])
    outcomes = [
        TableOutcome(
            table.file,
            table.source.name,
            table.name,
            table.edition,
            table.edition_basis.value,
            "unchanged" if slot not in fresh else "replaced" if slot in held else "added",
        )
        for slot in arriving
        for table in settled[slot]
    ]
    return Merge([table for group in settled.values() for table in group], outcomes, notes)


def _by_slot(tables: Sequence[Table]) -> dict[tuple[str, str], list[Table]]:
    slots: dict[tuple[str, str], list[Table]] = {}
    for table in tables:
        slots.setdefault((table.source.name, table.name), []).append(table)
    return slots


def _hashes(tables: list[Table]) -> set[str]:
    return {table.sha256 for table in tables}


def _values(tables: list[Table]) -> set[Triple]:
    """Blank nodes are left out, since their labels need not last."""
    named = (triple for table in tables for triple in table.statements if not is_blank(triple[0]))
    return {(s, p, o) for s, p, o in named if not isinstance(o, str) or o.startswith(NAME)}


def _newest_of(group: list[Table], notes: list[str]) -> list[Table]:
    """A user's files under one name all count. Of a data set's, only the newest edition does."""
    if group[0].source.tier is not Tier.PUBLIC:
        return list({(table.sha256, table.file): table for table in group}.values())
    newest = max(group, key=lambda table: table.edition)
    for table in group:
        if table.sha256 == newest.sha256:
            continue
        if table.edition == newest.edition:
            raise InputError(
                f"{table.file} and {newest.file} are both the {table.name} table of {table.source.name}, and nothing "
                "in them tells which is newer. Ingest one of them."
            )
        notes.append(f"Skipped {table.file} ({table.edition}): {newest.file} is a newer edition of the same table.")
    return [newest]


def _refuse_older(pairs: list[tuple[Table, Table]]) -> None:
    older = [
        f"{new.file} is the edition of {new.edition} ({new.edition_basis}), but the store has a newer one of "
        f"{old.source.name}, of {old.edition} ({old.edition_basis})."
        for new, old in pairs
        if new.edition < old.edition
    ]
    if older:
        raise InputError("\n".join([*older, "Pass --force to replace it all the same."]))
