"""SPARQL Update, with no server."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from computekg.api.handle import Handle, PathName
from computekg.errors import InputError
from computekg.limits import Limits

if TYPE_CHECKING:
    from computekg.ingest.commit import Summary


class Updating(Handle):
    def update(
        self,
        update: PathName | bytes,
        *,
        dry_run: bool = False,
        if_match: str | None = None,
        encoding: str | None = None,
        query_timeout: float | None = None,
        query_text_mb: float | None = None,
        query_memory_mb: float | None = None,
        result_size_mb: float | None = None,
        inferred_ratio: float | None = None,
    ) -> "Summary":
        """Runs a SPARQL update, or the one in a file or in bytes, as one checked commit.

        With `if_match`, it is refused unless that snapshot is still the current one.
        """
        from computekg.ingest.commit import Committer
        from computekg.ingest.readers.rdf.reading import LOCAL_BASE
        from computekg.ingest.updates.updater import Updater
        from computekg.sparql.query import Query

        limits = Limits.from_environment(
            query_timeout=query_timeout,
            query_text_mb=query_text_mb,
            query_memory_mb=query_memory_mb,
            result_size_mb=result_size_mb,
            inferred_ratio=inferred_ratio,
        )
        self._require_current()
        (text, notes), store = _text_of(update, encoding), self._store()
        self.close()
        committer = Committer(store, self._progress, [] if if_match is None else [if_match.strip('"')], limits)
        summary = Updater(store, committer, limits, dry_run).update(Query(text, base_iri=LOCAL_BASE))
        return replace(summary, notes=[*notes, *summary.notes])


def _text_of(update: PathName | bytes, encoding: str | None) -> tuple[str, list[str]]:
    """With any note on how it was read."""
    from computekg.ingest.readers.encoding import check_encoding, decode

    check_encoding(encoding)
    if isinstance(update, bytes):
        return decode(update, "The update", encoding)
    given = os.fspath(update)
    if os.path.isfile(given):  # noqa: PTH113  (`Path.is_file` fails on an update too long to be a name.)
        return decode(Path(given).read_bytes(), given, encoding)
    if not isinstance(update, str) or (len(given.split()) == 1 and "{" not in given):
        raise InputError(f"{given:.200}: there is no such file, and it is no SPARQL update")
    return given.removeprefix("\ufeff"), []
