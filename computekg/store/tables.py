"""A table's statements on disk: gzipped N-Triples, named by the SHA-256 of the file."""

import gzip
import hashlib
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import overload

import pyoxigraph as ox

from computekg.errors import StoreError
from computekg.rdf.ntriples import batches, read_triples, write_lines
from computekg.rdf.triples import Triple
from computekg.store.disk import ALTERED, DamageError, checksum, place, reading
from computekg.store.layout import Layout
from computekg.store.record import Table

_GZIP_WINDOW = 31
_BATCH = 50_000


class StoredStatements(Sequence[Triple]):
    """Statements that are read, and checked against their checksum, when they are first needed."""

    def __init__(self, layout: Layout, digest: str, length: int) -> None:
        self.path = layout.table(digest)
        self.digest = digest
        self._length = length

    @cached_property
    def _triples(self) -> list[Triple]:
        with reading(self.path):
            packed = self.path.read_bytes()
        if hashlib.sha256(packed).hexdigest() != self.digest:
            raise DamageError(self.path, ALTERED)
        return read_triples(gzip.GzipFile(fileobj=BytesIO(packed)))

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Triple]:
        return iter(self._triples)

    @overload
    def __getitem__(self, index: int) -> Triple: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Triple]: ...
    def __getitem__(self, index: int | slice) -> Triple | Sequence[Triple]:
        return self._triples[index]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, StoredStatements) and other.digest == self.digest:
            return True
        return isinstance(other, Sequence) and len(other) == len(self) and list(other) == self._triples


def store_statements(layout: Layout, table: Table) -> StoredStatements:
    """Write the table's statements, unless a whole copy is there already."""
    statements = table.statements
    if isinstance(statements, StoredStatements) and is_whole(layout.table(statements.digest), statements.digest):
        return StoredStatements(layout, statements.digest, len(statements))
    packed = _pack(table)
    stored = StoredStatements(layout, hashlib.sha256(packed).hexdigest(), len(statements))
    if not is_whole(stored.path, stored.digest):
        place(packed, stored.path, layout.work / stored.path.name)
    return stored


def is_whole(path: Path, digest: str) -> bool:
    try:
        return checksum(path) == digest
    except DamageError:
        return False


def _pack(table: Table) -> bytes:
    packer = zlib.compressobj(level=3, wbits=_GZIP_WINDOW)
    parts = []
    for batch in batches(table.statements, _BATCH):
        try:
            lines = write_lines(batch).encode()
            # The record must stay readable by any RDF tool, so nothing goes in that a parser refuses.
            deque(ox.parse(lines, ox.RdfFormat.N_TRIPLES), maxlen=0)
        except (SyntaxError, UnicodeEncodeError) as error:
            raise StoreError(f"{table.file} gives a statement that is not valid RDF: {error}") from None
        parts.append(packer.compress(lines))
    return b"".join([*parts, packer.flush()])
