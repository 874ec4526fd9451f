"""The methods that change a store, or look into its history."""

import tempfile
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from computekg.api.handle import Handle, PathName
from computekg.errors import ParameterError
from computekg.limits import Limits

if TYPE_CHECKING:
    from computekg.ingest.commit import Committer, Summary
    from computekg.ingest.fetch import Fetched


@dataclass(frozen=True)
class LogEntry:
    commit: int
    snapshot: str
    time: datetime
    message: str
    sources: tuple[str, ...]
    rolled_back_to: int | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Verdict:
    damage: list[str]
    """What is still damaged."""
    repairs: list[str]


class Commits(Handle):
    def init(self, *, empty: bool = False) -> "Summary":
        """Makes the store. If there is one, it only brings its starter catalogue up to date."""
        return self._committer().init(empty)

    def ingest(
        self,
        *paths: PathName,
        source: str | None = None,
        facility: str | None = None,
        edition: date | str | None = None,
        dry_run: bool = False,
        strict: bool = False,
        force: bool = False,
        date_order: Literal["dmy", "mdy"] | None = None,
        decimal: Literal["point", "comma"] | None = None,
        encoding: str | None = None,
        input_size_mb: float | None = None,
        input_memory_mb: float | None = None,
        input_timeout: float | None = None,
        inferred_ratio: float | None = None,
    ) -> "Summary":
        """Reads files, folders and zips, and commits all of them or none."""
        from computekg.ingest.readers.options import ReadOptions, edition_day

        if not paths:
            raise ParameterError("paths", "name at least one file, folder or zip")
        _require_one_of("date_order", date_order, "dmy", "mdy")
        _require_one_of("decimal", decimal, "point", "comma")
        limits = Limits.from_environment(
            input_size_mb=input_size_mb,
            input_memory_mb=input_memory_mb,
            input_timeout=input_timeout,
            inferred_ratio=inferred_ratio,
        )
        options = ReadOptions(
            source, edition_day(edition), limits, date_order, decimal, encoding, facility=_name("--facility", facility)
        )
        return self._existing(limits).ingest([Path(path) for path in paths], options, dry_run, strict, force)

    def fetch(
        self,
        publisher: str = "epoch",
        *,
        base_url: str | None = None,
        source: str | None = None,
        dry_run: bool = False,
        force: bool = False,
    ) -> "Fetched":
        """Ingests what Epoch AI publishes today, or with "netbox" the estate in the NetBox at `base_url`.

        One of Epoch's data sets that fails is named in the reply's `failed`, and the others are committed.
        """
        from computekg.ingest.fetch import download_epoch, ingest_those_that_pass, with_failures
        from computekg.ingest.readers.options import ReadOptions

        _require_one_of("publisher", publisher, "epoch", "netbox")
        if publisher == "netbox":
            return self._fetch_netbox(base_url, source, dry_run, force)
        if source is not None:
            raise ParameterError("--source", "Epoch's data sets keep their own names")
        committer, options = self._existing(), ReadOptions(limits=Limits.from_environment(), data_sets_only=True)
        absent: list[str] = []
        with tempfile.TemporaryDirectory() as folder:
            files = download_epoch(Path(folder), base_url, self._progress, notes=absent)
            summary = ingest_those_that_pass(
                files, lambda some, is_trial: committer.ingest(some, options, is_trial, False, force), dry_run
            )
        return with_failures(summary, absent)

    def remove(self, source: str, *, dry_run: bool = False) -> "Summary":
        """Takes out a source, and all that followed from it."""
        return self._existing().remove(source, dry_run)

    def rollback(self, steps: int = 1, *, to: int | str | None = None, dry_run: bool = False) -> "Summary":
        """Undoes the last `steps` commits, or returns to the commit or tag `to`, by making a new commit."""
        if steps < 1:
            raise ParameterError("steps", f"{steps} is less than 1")
        return self._existing().rollback(steps, to, dry_run)

    def log(self) -> list[LogEntry]:
        """The commits that are kept, newest first."""
        entries, tags = [], self._store().tags()
        for commit in self._store().log():
            sources = tuple(sorted({table.source.name for table in commit.tables}))
            names = tuple(tag.name for tag in tags if tag.commit.id == commit.id)
            entries.append(
                LogEntry(commit.number, commit.id, commit.time, commit.message, sources, commit.rolled_back_to, names)
            )
        return entries

    def verify(self, *, repair: bool = False) -> Verdict:
        """Checks every file of the store against its checksum; `repair` rebuilds from the record."""
        from computekg.ingest.upgrading import rebuild

        self.close()
        build = partial(rebuild, progress=self._progress, say=lambda note: None)
        repairs = self._local.repair(build, progress=self._progress) if repair else []
        return Verdict([str(damage) for damage in self._local.verify()], repairs)

    def _fetch_netbox(self, base_url: str | None, source: str | None, dry_run: bool, force: bool) -> "Fetched":
        from computekg.ingest.fetch import Fetched
        from computekg.ingest.inventories.netbox.download import download_netbox
        from computekg.ingest.readers.options import ReadOptions

        committer, options = self._existing(), ReadOptions(source, limits=Limits.from_environment(), is_live=True)
        with tempfile.TemporaryDirectory() as folder:
            files, notes = download_netbox(Path(folder), base_url, self._progress, options.limits)
            summary = committer.ingest(files, options, dry_run, False, force)
        return Fetched.of(summary, notes)

    def _existing(self, limits: Limits | None = None) -> "Committer":
        self._store()
        return self._committer(limits)


def _name(parameter: str, given: str | None) -> str | None:
    if given is not None and not given.strip():
        raise ParameterError(parameter, "the name is empty")
    return given


def _require_one_of(parameter: str, given: str | None, *allowed: str) -> None:
    if given is not None and given not in allowed:
        raise ParameterError(parameter, f"'{given}' is not {' or '.join(allowed)}")
