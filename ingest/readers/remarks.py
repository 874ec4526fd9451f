"""Rows that are the author's words about a table, and no part of it."""

import re
from collections.abc import Sequence
from itertools import islice

from computekg.ingest.readers.grid import Cell, Line, is_filled, text_of

_LABEL = (
    r"sources?|notes?|n\.?b\.?|key|legend|author|contact|date|version|confidential|disclaimer|quelle|stand|hinweis"
    r"|(?:prepared|compiled|checked|approved|updated|created|exported|generated|printed) (?:by|on|for|from|at)"
    r"|last (?:updated|modified)|as (?:of|at)"
)
_REMARK = re.compile(
    rf"[#*©†‡]|//|(?:{_LABEL}|total)\s*:|(?:exported|generated|last updated|printed|end of|prepared by|as of)\b"
    r"|\(?\d+ (?:rows?|records?)\b|page \d",
    re.IGNORECASE,
)
_ONLY_A_LABEL = re.compile(rf"(?:{_LABEL}):?", re.IGNORECASE)
# In lower case only, since a name has its capitals.
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|will|may|do not|does not|excludes?|includes?|see|sind|ist|sont)\b")


def is_marked_as_remark(text: str) -> bool:
    return _REMARK.match(text) is not None


def find_remarks(lines: Sequence[Line], named_elsewhere: set[str]) -> list[int]:
    """Lone sentences anywhere, and prose in the footer, which an empty row sets apart from the table."""
    texts = [[text_of(cell) for cell in filled] if len(filled) <= 2 else [] for filled in map(_filled, lines)]
    footer = len(lines)
    for at in range(len(lines) - 1, 0, -1):
        if len(texts[at]) != 1 and not _is_labelled(texts[at]):
            break
        if lines[at].number > lines[at - 1].number + 1:
            footer = at
    if all(len(row) == 1 for row in texts[:footer]):
        return []
    return [
        line.number
        for at, (line, row) in enumerate(zip(lines, texts, strict=True))
        if row
        and row[0].casefold() not in named_elsewhere
        and ((len(row) == 1 and _is_sentence(row[0])) or (at >= footer and (_is_labelled(row) or _is_prose(row[0]))))
    ]


def _filled(line: Line) -> list[Cell]:
    """No remark takes more than two cells, so three are enough to tell."""
    return list(islice(filter(is_filled, line.cells), 3))


def _is_labelled(row: list[str]) -> bool:
    return bool(row) and (_ONLY_A_LABEL.fullmatch(row[0]) is not None or is_marked_as_remark(row[0]))


def _is_sentence(text: str) -> bool:
    return text.count(" ") >= 2 and _VERB.search(text) is not None


def _is_prose(text: str) -> bool:
    return text.endswith((":", "!")) or sum(word.islower() and word.isalpha() for word in text.rstrip(".").split()) >= 2
