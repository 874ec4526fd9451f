"""The files behind the paths that a user names: folders are walked, and archives unpacked under the size limit."""

import gzip
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import IO

from computekg.errors import InputError
from computekg.limits import MB, Limits
from computekg.rdf.literals import clean

HEAD_BYTES = 8192

_DEEPEST_ARCHIVE = 3
_MOST_MEMBERS = 10_000
_ZIP, _GZIP, _OLD_EXCEL = (b"PK\x03\x04", b"PK\x05\x06"), b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = frozenset({"xl/workbook.xml", "xl/workbook.bin"})
_PROSE = re.compile(r"(readme|licen[cs]e|citation|changelog)(\.\w+)?|.*\.(md|rst|html?|pdf|docx?|pptx?|py|ipynb|rq)")


@dataclass(frozen=True)
class InputFile:
    path: Path
    name: str
    """Without its folder."""
    shown: str
    """As messages name it, with the folder or zip in which it was found."""
    named: bool = True
    """By the user, who therefore expects it to be read."""
    stamped: date | None = None
    """The day on its entry in a zip."""
    is_workbook: bool = False
    size: int = 0
    folder: str = ""
    """Tells the folder that it was found in, on disk or inside a zip, from all others."""
    is_zipped: bool = False


class Unpacker:
    """Yields plain files, keeps unpacked ones in `scratch`, and notes what it passes over."""

    def __init__(self, scratch: Path, limits: Limits) -> None:
        self.notes: list[str] = []
        self._scratch = scratch
        self._limits = limits
        self._room = 0.0
        self._members = 0

    def files(self, path: Path) -> Iterator[InputFile]:
        try:
            for file in self._walk(path) if path.is_dir() else [InputFile(path, _safe(path.name), _safe(path.name))]:
                # Everything that comes out of one file shares its allowance.
                self._room, self._members = self._limits.input_size_mb * MB, 0
                yield from self._opened(self._measured(file), 0)
        except FileNotFoundError as error:
            raise InputError(f"{_safe(str(error.filename or path))}: there is no such file or folder") from None
        except OSError as error:
            raise InputError(f"{_safe(str(error.filename or path))}: {error.strerror or error}") from None

    def _walk(self, top: Path) -> Iterator[InputFile]:
        for folder, folders, names in os.walk(top, onerror=_raise):
            folders[:] = sorted(name for name in folders if not _is_hidden(name))
            for path in (Path(folder, name) for name in sorted(names) if not _is_hidden(name)):
                file = InputFile(
                    path, _safe(path.name), _safe(path.relative_to(top).as_posix()), named=False, folder=folder
                )
                if path.is_file() and not _PROSE.fullmatch(file.name.lower()):
                    yield file
                else:
                    self._skip(file.shown)

    def _measured(self, file: InputFile) -> InputFile:
        if not file.path.is_file():
            with file.path.open("rb") as pipe:
                return self._copied(pipe, file)
        size = file.path.stat().st_size
        if size > self._room:
            raise self._limits.exceeded("input_size_mb", f"{file.shown}, at {size / MB:,.1f} MB,")
        return replace(file, size=size)

    def _opened(self, file: InputFile, depth: int) -> Iterator[InputFile]:
        with file.path.open("rb") as stream:
            head = stream.read(HEAD_BYTES)
        if not head.startswith((*_ZIP, _GZIP)):
            yield replace(file, is_workbook=head.startswith(_OLD_EXCEL))
            return
        if depth > _DEEPEST_ARCHIVE:
            raise InputError(f"{file.shown}: archives are nested more than {_DEEPEST_ARCHIVE} deep; unpack them first")
        try:
            if head.startswith(_GZIP):
                with gzip.open(file.path) as packed:
                    plain = self._copied(packed, replace(file, name=file.name.removesuffix(".gz")))
                yield from self._opened(plain, depth + 1)
            else:
                with zipfile.ZipFile(file.path) as archive:
                    yield from self._unzipped(archive, file, depth)
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
            raise InputError(f"{file.shown}: the archive or workbook is damaged or cut short ({error})") from None

    def _unzipped(self, archive: zipfile.ZipFile, file: InputFile, depth: int) -> Iterator[InputFile]:
        members = sorted((m for m in archive.infolist() if not m.filename.endswith("/")), key=lambda m: m.filename)
        self._admit(members, file)
        names = {member.filename for member in members}
        if names & _WORKBOOK_PARTS or {"mimetype", "content.xml"} <= names:
            size = sum(member.file_size for member in members)
            self._room -= size
            yield replace(file, is_workbook=True, size=size)
            return
        for member in members:
            inside = PurePosixPath(_safe(member.filename.replace("\\", "/")))
            if any(map(_is_hidden, inside.parts)):
                continue
            found = InputFile(file.path, inside.name, f"{file.shown}/{inside}", named=False, stamped=_stamp(member))
            found = replace(found, folder=f"{file.path}/{inside.parent}", is_zipped=True)
            if _PROSE.fullmatch(found.name.lower()):
                self._skip(found.shown)
                continue
            with archive.open(member) as stream:
                copy = self._copied(stream, found)
            yield from self._opened(copy, depth + 1)

    def _admit(self, members: list[zipfile.ZipInfo], file: InputFile) -> None:
        """zipfile never yields more than a member declares, so the declarations are enough for a refusal."""
        size = sum(member.file_size for member in members)
        if size > self._room:
            raise self._limits.exceeded("input_size_mb", f"{file.shown}, at {size / MB:,.1f} MB unpacked,")
        self._members += len(members)
        if self._members > _MOST_MEMBERS:
            raise InputError(f"{file.shown}: the archive holds more than {_MOST_MEMBERS:,} files")
        if any(member.flag_bits & 1 for member in members):
            raise InputError(f"{file.shown}: the archive has a password; unpack it first")
        # zipfile inflates bzip2 and LZMA without a bound on memory.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise InputError(f"{file.shown}: the archive is not compressed with deflate; unpack it first")

    def _copied(self, stream: IO[bytes] | BufferedIOBase, file: InputFile) -> InputFile:
        """The copy's name is ours, so no member can choose where it is written."""
        with tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as copy:
            while chunk := stream.read(MB):
                self._room -= len(chunk)
                if self._room < 0:
                    raise self._limits.exceeded("input_size_mb", f"{file.shown}, unpacked,")
                copy.write(chunk)
            return replace(file, path=Path(copy.name), size=copy.tell())

    def _skip(self, shown: str) -> None:
        self.notes.append(f"{shown}: skipped, not a table.")


def _is_hidden(name: str) -> bool:
    """Also the leavings of macOS and the lock files of Office."""
    return name not in (".", "..") and name.startswith((".", "__MACOSX", "~$"))


def _safe(name: str) -> str:
    return " ".join(clean(name).split())


def _stamp(member: zipfile.ZipInfo) -> date | None:
    """Tools that keep no times write 1980."""
    try:
        day = date(*member.date_time[:3])
    except ValueError:
        return None
    return day if day.year > 2000 and day <= date.today() else None


def _raise(error: OSError) -> None:
    raise error
