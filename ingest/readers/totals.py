"""Rows that sum up other rows, told by their label and by their figures."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from computekg.ingest.readers.columns import Column, Holds
from computekg.ingest.readers.grid import Line, is_filled, text_of

_TOTAL = (
    r"(?:grand|sub|sous|running)?[ -]?tota(?:ls?|le|les|al|ux)|(?:zwischen|gesamt|end)?summe|(?:ins)?gesamt"
    r"|(?:gesamt|teil)?ergebnis|sum|summa|suma|somme|razem|итого|всего"
)
_SUMMARY = (
    r"(?:average|avg|mean|median|overall|combined|all)(?=\W*$| (?:of|per|for)\b)"
    r"|all (?:sites|clusters|facilities|systems|regions|countries|halls|racks|locations|data cent\w+)"
)
_ENDS_AS_A_TOTAL = re.compile(
    rf"(?:\b(?:{_TOTAL}|average)|[合总總小総][计計])\W*(?:\(.*\))?$|sub ?-?total", re.IGNORECASE
)
_STARTS_AS_A_TOTAL = re.compile(rf"\W*(?:{_TOTAL}|{_SUMMARY})\b", re.IGNORECASE)
# Further than this, the search for the rows that a figure sums up would take quadratic time.
_REACH = 200


class Entry(NamedTuple):
    line: Line
    values: Mapping[Column[object], object]


class Totals(NamedTuple):
    rows: list[int]
    doubts: list[str]
    """About the rows that were kept though they look like totals."""


def find_totals(entries: Sequence[Entry], name: Column[object], named_elsewhere: set[str]) -> Totals:
    """`named_elsewhere` are the names that other cells refer to, in lower case. Such a row is a thing, and no total."""
    totals = Totals([], [])
    labels = [_label(entry, name) for entry in entries]
    labelled = [bool(_STARTS_AS_A_TOTAL.match(label) or _ENDS_AS_A_TOTAL.search(label)) for label in labels]
    if not any(labelled) and all(labels) and _are_all_described(entries, labels):
        return totals
    figures = [_figures(entry) for entry in entries]
    parts = [None if is_labelled else row for row, is_labelled in zip(figures, labelled, strict=True)]
    words = [_words(entry, label) for entry, label in zip(entries, labels, strict=True)]
    others_have_words = any(row for row, is_labelled in zip(words, labelled, strict=True) if not is_labelled)
    for at, (entry, label) in enumerate(zip(entries, labels, strict=True)):
        is_bare = others_have_words and not words[at]
        if not (labelled[at] or is_bare or not label) or not figures[at] or label.casefold() in named_elsewhere:
            continue
        summed = _rows_summed(at, figures[at], parts, len(parts) if labelled[at] or not label else _REACH)
        if not labelled[at]:
            if len(summed) > 1 and not label and not words[at]:
                totals.rows.append(entry.line.number)
            elif len(summed) > 1 and all(words[other] for other in summed):
                first, last = (entries[end(summed)].line.number for end in (min, max))
                totals.doubts.append(f"row {entry.line.number} has the sum of the figures of rows {first}-{last}")
        # Total is also a firm, whose row has words of its own beside it.
        elif (
            is_bare
            or (len(summed) > 1 and _ENDS_AS_A_TOTAL.search(label))
            or (summed and all(words[at] <= words[other] for other in summed))
            or (not words[at] and _ENDS_AS_A_TOTAL.search(label))
        ):
            totals.rows.append(entry.line.number)
        else:
            totals.doubts.append(f"row {entry.line.number} is labelled like a total, but is no sum of the rows near it")
    return totals


def _are_all_described(entries: Sequence[Entry], labels: Sequence[str]) -> bool:
    """Whether every row has words beside its label and its figures, as no total without a label has."""
    columns = [column for column in entries[0].values if column.holds is Holds.TEXT] if entries else []
    return any(
        all(
            isinstance(word := entry.values.get(column), str) and word != label
            for entry, label in zip(entries, labels, strict=True)
        )
        for column in columns
    )


def _label(entry: Entry, name: Column[object]) -> str:
    """A spreadsheet's own subtotals leave the name empty, and label the column that they group by."""
    if isinstance(named := entry.values.get(name), str):
        return named
    texts = (text_of(cell) for cell in entry.line.cells if isinstance(cell, str) and is_filled(cell))
    return next((text for text in texts if _STARTS_AS_A_TOTAL.match(text) or _ENDS_AS_A_TOTAL.search(text)), "")


def _figures(entry: Entry) -> dict[Column[object], float]:
    return {
        column: float(value)
        for column, value in entry.values.items()
        if column.holds in (Holds.COUNT, Holds.AMOUNT) and isinstance(value, int | Decimal)
    }


def _words(entry: Entry, label: str) -> set[str]:
    """What the row says besides its label and its figures."""
    described = (value for column, value in entry.values.items() if column.holds not in (Holds.COUNT, Holds.AMOUNT))
    return {str(value) for value in described if not isinstance(value, Exception)} - {label}


def _rows_summed(
    at: int, total: dict[Column[object], float], parts: Sequence[dict[Column[object], float] | None], reach: int
) -> list[int]:
    """The run of rows just above or just below whose figures add up to `total`, passing over other totals."""
    for run in (range(at - 1, max(-1, at - 1 - reach), -1), range(at + 1, min(len(parts), at + 1 + reach))):
        if summed := next(_runs_adding_up(run, total, parts), None):
            return summed
    return []


def _runs_adding_up(
    run: range, total: dict[Column[object], float], parts: Sequence[dict[Column[object], float] | None]
) -> Iterator[list[int]]:
    sums, rows = dict.fromkeys(total, 0.0), []
    for other in run:
        if not (part := parts[other]):
            continue
        rows.append(other)
        for column in sums:
            sums[column] += part.get(column, 0)
        # An amount may have been rounded for show; a count is exact.
        slack = {column: 0.02 * figure if column.holds is Holds.AMOUNT else 0 for column, figure in total.items()}
        if any(sums[column] > total[column] + slack[column] for column in total):
            return
        if all(sums[column] >= total[column] - slack[column] for column in total):
            yield rows
