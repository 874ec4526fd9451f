"""Bytes into text."""

import codecs
import re
from typing import NamedTuple

import chardet

from computekg.errors import InputError, ParameterError

_USUAL = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


class Text(NamedTuple):
    text: str
    encoding: str


def _encoding_of(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_USUAL, compat_names=False)
    return found["encoding"] or "utf-8"


def text_in(head: bytes) -> Text:
    """Enough of a file's start to tell what it is. Bytes that are not text are replaced."""
    encoding = _encoding_of(head)
    return Text(head.decode(encoding, errors="replace"), encoding)


def check_encoding(given: str | None) -> None:
    try:
        b"a".decode(codecs.lookup(given or "utf-8").name, errors="replace")
    except (LookupError, ValueError):
        raise ParameterError("--encoding", f"'{given}' is no encoding; try utf-8 or cp1250") from None


def decode(data: bytes, file: str, given: str | None = None) -> tuple[str, list[str]]:
    """The text, and a note if it was read as Windows-1252, which other 8-bit encodings pass for."""
    # One --encoding covers a whole folder, in which some files state their own.
    given = None if data.startswith(_MARKS) else given
    encoding = given or _encoding_of(data)
    try:
        text = data.decode(encoding).lstrip("\ufeff")
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{file}, line {line}: this is not text in {given or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Save it as UTF-8, or name its encoding with --encoding"
        ) from None
    if given or encoding != "cp1252" or not (word := re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", text)):
        return text, []
    line = text.count("\n", 0, word.start()) + 1
    return text, [f"{file}: read as Windows-1252, which gives '{word[0]}' in line {line}; --encoding names another."]
