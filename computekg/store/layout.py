"""Where things are in a store's directory, its format marker, and the pointer to the current commit."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from computekg.errors import StoreError
from computekg.store.disk import DamageError, place, read_sealed, reading, sealed, sync

FORMAT_NAME = "computekg-store"
FORMAT_VERSION = 2

_COMMIT_ID = re.compile(r"[0-9]+-[0-9a-f]{12}")
_LEFT_BY_THE_SYSTEM = frozenset({"lost+found", ".DS_Store"})


def commit_number(commit_id: str) -> int:
    return int(commit_id.partition("-")[0])


def is_commit_id(text: str) -> bool:
    return _COMMIT_ID.fullmatch(text) is not None


def commit_of(snapshot_name: str) -> str:
    """A snapshot's folder is named `ID`, or `ID.RULES` if it was built after its commit."""
    return snapshot_name.partition(".")[0]


def names_in(folder: Path) -> list[str]:
    """Some ways of copying a store drop its empty folders, so a missing folder counts as empty."""
    with reading(folder):
        try:
            return sorted(path.name for path in folder.iterdir())
        except (FileNotFoundError, NotADirectoryError):
            return []


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.marker = root / "format.json"
        self.pointer = root / "current.json"
        self.lock = root / "writer.lock"
        self.commits = root / "commits"
        self.tables = root / "tables"
        self.snapshots = root / "snapshots"
        self.tags = root / "tags"
        self.work = root / "work"
        self.salvage = root / "salvage"
        self._marker_draft = root / "format.json.draft"

    def manifest(self, commit_id: str) -> Path:
        return self.commits / f"{commit_id}.json"

    def table(self, digest: str) -> Path:
        return self.tables / f"{digest}.nt.gz"

    def commit_ids(self) -> list[str]:
        """Of every manifest, newest first."""
        return _newest_first([name.removesuffix(".json") for name in names_in(self.commits) if name.endswith(".json")])

    def snapshot_names(self) -> list[str]:
        return [name for name in names_in(self.snapshots) if _COMMIT_ID.fullmatch(commit_of(name))]

    def snapshot_ids(self) -> list[str]:
        return _newest_first(sorted(set(map(commit_of, self.snapshot_names()))))

    def traces(self) -> list[str]:
        """Every commit that has a manifest or its own snapshot, whatever the pointer says; newest first."""
        return _newest_first(sorted({*self.commit_ids(), *self.snapshot_names()}))

    def table_digests(self) -> list[str]:
        return [name.removesuffix(".nt.gz") for name in names_in(self.tables) if name.endswith(".nt.gz")]

    def is_marked(self) -> bool:
        """Whether a store of our format is here. False means that one may be made; all else is refused."""
        with reading(self.root):
            if self.root.exists() and not self.root.is_dir():
                raise StoreError(f"{self.root} is a file. A store is a directory: choose another with --store.")
        others = set(names_in(self.root)) - _LEFT_BY_THE_SYSTEM - {self.lock.name, self._marker_draft.name}
        if not others:
            return False
        version = self._marked_version()
        if version is None and self.traces():
            raise DamageError(self.marker, "is missing or unreadable")
        if version is None:
            raise StoreError(
                f"{self.root} is not a computekg store, and it is not empty (it holds {min(others)}). "
                "Nothing was changed. Choose a new or empty directory with --store."
            )
        self.require_known(version)
        return True

    def require_known(self, version: int) -> None:
        if version > FORMAT_VERSION:
            raise StoreError(
                f"The store at {self.root} has format {version}, which is newer than this computekg can read "
                f"(format {FORMAT_VERSION}). Nothing was changed. Upgrade computekg."
            )

    def _marked_version(self) -> int | None:
        try:
            with reading(self.marker):
                marker = json.loads(self.marker.read_bytes())
        except (DamageError, ValueError):
            return None
        match marker:
            case {"format": name, "version": int(version)} if name == FORMAT_NAME and version > 0:
                return version
        return None

    def mark(self) -> None:
        marker = json.dumps({"format": FORMAT_NAME, "version": FORMAT_VERSION})
        place(marker.encode() + b"\n", self.marker, self._marker_draft)
        sync(self.root)

    def upgrade(self) -> None:
        """Format 1 is a subset of format 2, so only the marker changes.

        It must do so before a commit or a tag takes effect: the first release would ignore retractions and tags.
        """
        if self._marked_version() != FORMAT_VERSION:
            self.mark()

    def make_folders(self) -> None:
        for folder in (self.commits, self.tables, self.snapshots, self.work):
            if not folder.is_dir():
                folder.mkdir()
                sync(self.root)

    def read_pointer(self) -> str | None:
        """The current commit's id, or None before the first commit."""
        try:
            commit_id: str | None = read_sealed(self.pointer)["commit"]
        except DamageError:
            if not (self.traces() or self.table_digests()):
                return None
            # A new store gets its pointer before anything else, perhaps just now.
            commit_id = read_sealed(self.pointer)["commit"]
        return commit_id

    def read_history(self) -> list[str]:
        """The ids of the current commit and the earlier ones that are kept, newest first."""
        if self.read_pointer() is None:
            return []
        pointer = read_sealed(self.pointer)
        return [pointer["commit"], *pointer["earlier"]]

    def move_pointer(self, commit_id: str | None, earlier: Sequence[str] = ()) -> None:
        place(sealed({"commit": commit_id, "earlier": list(earlier)}), self.pointer, self.work / self.pointer.name)


def _newest_first(names: list[str]) -> list[str]:
    return sorted(filter(_COMMIT_ID.fullmatch, names), key=commit_number, reverse=True)
