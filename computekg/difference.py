"""What differs between two snapshots: each kind's totals, then the entities and their fields."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from computekg.analysis.flat import Cell, FlatTable
from computekg.analysis.movement import TotalChange, total_changes
from computekg.analysis.replies import Shape
from computekg.collector import without_collection
from computekg.ingest.changes import Changes, EntityChange, compare
from computekg.session import Session
from computekg.store.numbered import NumberedDataset, Numbering
from computekg.store.snapshots import NUMBERED, LocalSnapshot


@dataclass(frozen=True)
class Difference(Changes):
    before: str | None
    after: str | None
    """The snapshots' ids. None is the empty graph before the first commit."""
    totals: list[TotalChange]

    def reply(self, offset: int = 0, limit: int | None = None) -> "Diff":
        items = self.items[offset:][:limit]
        return Diff(before=self.before, after=self.after, totals=self.totals, total=len(self.items), items=items)

    def to_pandas(self) -> Any:
        """A row for each field that differs, and one for each entity that was added or removed."""
        rows: list[list[Cell]] = []
        for item in self.items:
            fields = [[one.field, "; ".join(one.before) or None, "; ".join(one.after) or None] for one in item.fields]
            about = [item.change, item.id, item.name, item.kind, item.merged_into]
            rows += [[*about, *field] for field in fields or [[None] * 3]]
        return FlatTable(["change", "id", "name", "kind", "merged_into", "field", "before", "after"], rows).to_pandas()


class Diff(Shape):
    before: str | None = Field(description="The earlier snapshot; null for the empty graph before the first commit")
    after: str | None
    totals: list[TotalChange]
    total: int = Field(description="How many entities differ")
    items: list[EntityChange]


def difference(before: Session | None, after: Session | None) -> Difference:
    numbering = Numbering()
    with without_collection():
        items = compare(_graphs(before, numbering), _graphs(after, numbering)).items
    totals = total_changes(before.index if before else None, after.index if after else None)
    return Difference(items, before.snapshot.id if before else None, after.snapshot.id if after else None, totals)


def _graphs(session: Session | None, numbering: Numbering) -> NumberedDataset:
    if session is None:
        return NumberedDataset(numbering)
    assert isinstance(session.snapshot, LocalSnapshot)
    return NumberedDataset.read(session.snapshot.folder / NUMBERED, numbering)
