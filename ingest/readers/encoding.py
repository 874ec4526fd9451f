"""Bytes into text."""

import re
from typing import NamedTuple

from charset_normalizer import from_bytes

from computekg.errors import InputError

_USUAL = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_ADVICE = "Save it as UTF-8, or name its encoding with --encoding"


class Text(NamedTuple):
    text: str
    encoding: str


def text_in(data: bytes) -> Text | None:
    """None for bytes that are not text in a usual encoding."""
    match = from_bytes(data, cp_isolation=_USUAL, preemptive_behaviour=False).best()
    return None if match is None else Text(str(match), match.encoding)


def decode(data: bytes, file: str, given: str | None = None) -> tuple[str, list[str]]:
    """The text, and a note if it was read as Windows-1252, which other 8-bit encodings pass for."""
    if given:
        try:
            return data.decode(given).lstrip("\ufeff"), []
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(f"{file}, line {line}: the text is not {given}. {_ADVICE}") from None
    if (found := text_in(data)) is None:
        raise InputError(f"{file}: the file is not text in UTF-8, UTF-16 or Windows-1252. {_ADVICE}")
    text = found.text.lstrip("\ufeff")
    if found.encoding != "cp1252" or not (word := re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", text)):
        return text, []
    line = text.count("\n", 0, word.start()) + 1
    return text, [f"{file}: read as Windows-1252, which gives '{word[0]}' in line {line}; --encoding names another."]
