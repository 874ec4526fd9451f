"""Cells that list names, with Epoch's confidence tags, and the words that stand in for a name."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from computekg.ingest.readers import columns
from computekg.ingest.readers.columns import Column, Holds, parsed, within
from computekg.ingest.readers.conventions import Conventions
from computekg.ingest.readers.grid import Cell, lines_of


class Named(NamedTuple):
    name: str
    confidence: str | None = None


_LONGEST_LIST = 5000
_TAG = re.compile(r"(?:^|\s)#([A-Za-z]+)\b")
_ENDS_A_NAME = re.compile(
    r"(?:inc|ltd|llc|llp|l\.?p|co|corp|plc|gmbh|ag|s\.?a|s\.?p\.?a|n\.?v|b\.?v|limited|incorporated)\b\.?", re.I
)
_CAMPUS_FOLLOWS = re.compile(r"(University of [\w ]+|State University)$")
_PLACEHOLDER = re.compile(
    r"cloud|unknown|anonymi[sz]ed|anonymous|unspecified|confidential|classified|others?|none|n/a|tb[acd]|self-made"
    r"|(various|multiple|several|undisclosed)( .*)?|government|research institute|academia|industry"
    r"|(software|it|internet|energy|telecom\w*|manufacturing|electronics|semiconductor|automotive) company\b.{0,8}"
    r"|((it|internet|cloud) )?(service|hosting|cloud) (provider|services|company)\b.{0,6}"
    r"|financial (services|institution)\b.{0,6}",
    re.IGNORECASE,
)


def is_placeholder(name: str) -> bool:
    return _PLACEHOLDER.fullmatch(name) is not None


def listed(*headers: str) -> Column[list[Named]]:
    """A published table's column of names between commas."""
    return parsed(split_names, *headers)


def split_names(text: str) -> list[Named]:
    names = {}
    for piece in _pieces(within(_LONGEST_LIST, text)):
        tag = _TAG.search(piece)
        name = " ".join(_TAG.sub("", piece).split())
        if name and not is_placeholder(name):
            names[name] = Named(name, tag[1].lower() if tag else None)
    return list(names.values())


def own_names(*headers: str) -> Column[list[str]]:
    return Column(headers, Holds.TEXT, lambda cell, conventions: split_own_names(_on_one_line(cell, conventions)))


def own_names_text(*headers: str) -> Column[str]:
    """For `split_own_names`. Unlike in `own_names`, "None" or "NA" is a name here."""
    column = columns.name(*headers)
    return replace(column, read=lambda cell, conventions: column.read(_on_one_line(cell, conventions), conventions))


def _on_one_line(cell: Cell, conventions: Conventions) -> str:
    if len(lines := lines_of(cell)) > 1:
        conventions.assumptions.add("each line of a cell was read as a name")
    return ";".join(lines)


def split_own_names(text: str) -> list[str]:
    """A user's cell, in which a comma is part of a name."""
    return [name for piece in re.split(r"[;|]", text) if (name := piece.strip())]


def _pieces(text: str) -> Iterator[str]:
    """Epoch joins names with a bare comma, so where it does, a comma and a space is inside a name."""
    is_tight = re.search(r",\S", text) is not None
    held = ""
    for piece in next(csv.reader([text.replace(";", ",")]), []):
        continues = is_tight or _CAMPUS_FOLLOWS.search(held) is not None
        is_suffix = _ENDS_A_NAME.fullmatch(_TAG.sub("", piece).strip()) is not None
        if held and not _TAG.search(held) and (is_suffix or (piece.startswith(" ") and continues)):
            held += "," + piece
        else:
            yield held
            held = piece
    yield held
