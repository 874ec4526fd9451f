"""Tables in JSON: a list of rows, an object that holds such lists, or one row on each line."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal, InvalidOperation

from computekg.errors import InputError
from computekg.ingest.readers.grid import Cell, Grid, Line, is_filled, quoted, text_of

_SPARSEST = 100
_SPACE = re.compile(r"\s*")
_START = re.compile(r'\s*(\{\s*["}]|\[\s*([\[\]{"]|$))')


def is_json(text: str) -> bool:
    return _START.match(text) is not None


def read_json(text: str, file: str) -> list[Grid]:
    with _refusing(file):
        documents = list(_documents(text))
        return list(_grids(documents[0] if len(documents) == 1 else documents, ""))


def json_documents(text: str, file: str) -> list[object]:
    """The text's values, one after another, with every number a `Decimal`."""
    with _refusing(file):
        return list(_documents(text))


@contextmanager
def _refusing(file: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise InputError(f"{file}, line {error.lineno}, column {error.colno}: not JSON ({error.msg})") from None
    except RecursionError:
        raise InputError(f"{file}: the JSON is nested too deeply to be a table") from None
    except InvalidOperation:
        raise InputError(f"{file}: a number in the JSON is too large") from None
    except KeyError as repeated:
        raise InputError(f"{file}: an object has the key {quoted(repeated.args[0])} twice") from None


def _documents(text: str) -> Iterator[object]:
    decoder = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, parse_constant=str, object_pairs_hook=_object)
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        document, position = decoder.raw_decode(text, space.end())
        yield document


def _object(pairs: Sequence[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        if members.setdefault(key, value) != value:
            raise KeyError(key)
    return members


def _grids(document: object, name: str) -> Iterator[Grid]:
    if isinstance(document, list) and document and all(isinstance(row, dict) for row in document):
        yield _of_objects(document, name)
    elif isinstance(document, list) and document and all(isinstance(row, list) for row in document):
        yield _grid([[_cell(value) for value in row] for row in document], name, first=1)
    elif isinstance(document, dict):
        inner = [grid for key, value in document.items() if _holds_rows(value) for grid in _grids(value, key)]
        yield from inner or [_of_objects([document], name)]


def _holds_rows(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_rows, value.values()))
    return isinstance(value, list) and any(isinstance(row, dict | list) for row in value)


def _of_objects(rows: Sequence[dict[str, object]], name: str) -> Grid:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    # Rows that each bring new keys would make a table of quadratic size.
    if len(keys) * len(rows) > _SPARSEST * sum(map(len, rows)):
        return Grid([], name)
    return _grid([list(keys), *([_cell(row.get(key)) for key in keys] for row in rows)], name, first=0)


def _grid(rows: Sequence[list[Cell]], name: str, first: int) -> Grid:
    return Grid(
        [Line(number, row) for number, row in enumerate(rows, first) if any(map(is_filled, row))], name, is_json=True
    )


def _cell(value: object) -> Cell:
    if isinstance(value, str | bool | Decimal):
        return value
    if isinstance(value, list):
        return "; ".join(text_of(_cell(member)) for member in value)
    if isinstance(value, dict):
        if value.keys() == {"value", "unit"}:
            return f"{text_of(_cell(value['value']))} {text_of(_cell(value['unit']))}"
        if "accelerator" in value and isinstance(value.get("count"), Decimal):
            return f"{text_of(value['count'])} x {text_of(_cell(value['accelerator']))}"
        return _cell(value.get("name") or value.get("accelerator") or json.dumps(value, default=str))
    return ""
