"""Merged cells under a table's header. A workbook holds their value in the first cell only."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from computekg.ingest.readers.columns import Column, Holds
from computekg.ingest.readers.grid import Line, Merge, is_filled, quoted, text_of
from computekg.ingest.readers.layouts import Fit
from computekg.ingest.readers.problems import Problem, spans

_WITH_COUNT = re.compile(r"\d ?[x×*] ?\w|\b[x×*] ?\d|^\d[\d,.]* +\D+\d")


def banner_rows(lines: Sequence[Line], merges: Sequence[Merge], fit: Fit) -> set[int]:
    """The rows with one cell that is merged across several of the table's columns, as headings and remarks are."""
    positions = {place.position for place in fit.places.values()}
    wide = {merge.rows.start: merge for merge in merges if sum(position in merge.columns for position in positions) > 1}
    return {line.number for line in lines if line.number in wide and sum(map(is_filled, line.cells)) == 1}


def fill_down(lines: Sequence[Line], merges: Sequence[Merge], fit: Fit, file: str) -> list[Problem]:
    """Gives each row of a merged cell its value. A figure cannot hold for each without being counted twice."""
    columns = {place.position: column for column, place in fit.places.items()}
    numbers = [line.number for line in lines]
    names = [merge for merge in merges if _names_rows(columns.get(merge.columns.start))]
    problems = []
    for merge in merges:
        position = merge.columns.start
        covered = lines[bisect_left(numbers, merge.rows.start) : bisect_left(numbers, merge.rows.stop)]
        column = columns.get(position)
        if column is None or len(covered) < 2 or not is_filled(value := covered[0].cells[position]):
            continue
        is_counted = column.counts_inside and _WITH_COUNT.search(text_of(value))
        if column.holds not in (Holds.COUNT, Holds.AMOUNT) and not is_counted:
            for line in covered:
                line.cells[position] = value
        elif column.holds is not Holds.AMOUNT or not any(_within(merge.rows, name.rows) for name in names):
            cause = f"{quoted(value)} is merged over rows {spans(line.number for line in covered)}"
            advice = "so it could be their sum or the figure of each; unmerge it and give each row its own"
            problems.append(Problem(file, f"{cause}, {advice}", covered[0].number, quoted(fit.places[column].header)))
    return problems


def _names_rows(column: Column[object] | None) -> bool:
    return column is not None and column.required and column.holds is Holds.NAME


def _within(rows: range, outer: range) -> bool:
    return outer.start <= rows.start and rows.stop <= outer.stop
