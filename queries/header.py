"""The header of a query's file: TOML, on the comment lines that start with `#+`."""

import re
import tomllib
from collections.abc import Mapping
from datetime import date
from itertools import takewhile
from typing import Any, NamedTuple

from computekg.errors import ParameterError
from computekg.ontology.kinds import FACILITY_KINDS, KINDS
from computekg.queries.parameters import Parameter, ParameterType
from computekg.queries.template import FileFaultError
from computekg.rdf.terms import ID

_MARK = "#+"
_RESERVED = ("limit", "offset", "sort", "format")
_NAME = re.compile(r"[a-z][a-z0-9_]*")
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_HEADER_KEYS: Mapping[str, type] = {
    **dict.fromkeys(("question", "note", "covers", "coverage_after"), str),
    "parameters": dict,
}
_PARAMETER_KEYS: Mapping[str, type] = {
    **dict.fromkeys(("type", "description"), str),
    **dict.fromkeys(("optional", "list"), bool),
    **dict.fromkeys(("default", "example", "choices", "kind"), object),
}
_TYPE_NAMES = {str: "a text in quotes", bool: "true or false", dict: "a table"}


class Header(NamedTuple):
    question: str
    note: str
    covers: str | None
    parameters: tuple[Parameter, ...]
    coverage_after: str | None = None


def read_header(text: str) -> Header:
    """In a file with no header, the opening comment is the question."""
    comments = _opening_comments(text)
    if not any(line.startswith(_MARK) for line in comments):
        return Header(" ".join(" ".join(line.lstrip("#") for line in comments).split()), "", None, ())
    table = _toml(comments)
    _check_keys(table, _HEADER_KEYS, text, None)
    if not table.get("question", "").strip():
        raise FileFaultError(line_of("question", text), 'the header needs question = "…"')
    if table.get("covers") not in (None, *FACILITY_KINDS):
        raise FileFaultError(line_of("covers", text), f"covers should be one of {', '.join(FACILITY_KINDS)}")
    parameters = tuple(_parameter(name, entry, text) for name, entry in table.get("parameters", {}).items())
    question, note = (" ".join(table.get(key, "").split()) for key in ("question", "note"))
    return Header(question, note, table.get("covers"), parameters, table.get("coverage_after"))


def line_of(key: str, text: str) -> int:
    """The header's line that sets a key, or else its first line."""
    sets_key = re.compile(rf"""#\+\s*\[?(parameters\.)?["']?{re.escape(key)}["']?\s*[=\].]""")
    lines = [(number, line) for number, line in enumerate(_opening_comments(text), 1) if line.startswith(_MARK)]
    return next((number for number, line in lines if sets_key.match(line)), lines[0][0] if lines else 1)


def _opening_comments(text: str) -> list[str]:
    return list(takewhile(lambda line: line[:1] in ("", "#"), (line.strip() for line in text.split("\n"))))


def _toml(comments: list[str]) -> dict[str, Any]:
    # Other lines stay, blank, so that TOML's line numbers are the file's.
    document = "\n".join(line.removeprefix(_MARK) if line.startswith(_MARK) else "" for line in comments).rstrip()
    try:
        return tomllib.loads(document)
    except (ValueError, RecursionError) as error:
        place = _TOML_PLACE.search(str(error))
        line = int(place[1]) if place and place[1] else document.count("\n") + 1
        raise FileFaultError(line, f"the header is not valid TOML: {_TOML_PLACE.sub('', str(error))}") from None


def _check_keys(table: Mapping[str, object], known: Mapping[str, type], text: str, parameter: str | None) -> None:
    where = f"parameter '{parameter}': " if parameter else ""
    for key, value in table.items():
        line = line_of(parameter or key, text)
        if key not in known:
            raise FileFaultError(line, f"{where}there is no key '{key}'. The keys are {', '.join(known)}")
        if not isinstance(value, known[key]):
            raise FileFaultError(line, f"{where}{key} should be {_TYPE_NAMES[known[key]]}")


def _parameter(name: str, entry: object, text: str) -> Parameter:
    try:
        if not _NAME.fullmatch(name) or name in _RESERVED:
            raise ValueError(f"a name is lower-case letters, digits and _, and none of {', '.join(_RESERVED)}")
        if not isinstance(entry, dict):
            raise ValueError('it should be a table, such as { type = "text" }')
        _check_keys(entry, _PARAMETER_KEYS, text, name)
        parameter = _declared(name, entry)
        _check_sense(parameter)
    except (ValueError, ParameterError) as error:
        cause = error.cause if isinstance(error, ParameterError) else error
        raise FileFaultError(line_of(name, text), f"parameter '{name}': {cause}") from None
    return parameter


def _declared(name: str, entry: Mapping[str, Any]) -> Parameter:
    if entry.get("type") not in list(ParameterType):
        raise ValueError(f"type should be one of {', '.join(ParameterType)}")
    return Parameter(
        name,
        ParameterType(entry["type"]),
        description=entry.get("description", ""),
        default=_texts(entry, "default"),
        example=_texts(entry, "example"),
        optional=entry.get("optional", False),
        is_list=entry.get("list", False),
        choices=_texts(entry, "choices"),
        kinds=_texts(entry, "kind"),
    )


def _texts(entry: Mapping[str, object], key: str) -> tuple[str, ...]:
    """One value or several, as a caller would write them."""
    given = entry.get(key, [])
    values = given if isinstance(given, list) else [given]
    if not all(isinstance(value, str | int | float | date) for value in values):
        raise ValueError(f"{key} should be a plain value or a list of them")
    return tuple(str(value).lower() if isinstance(value, bool) else str(value) for value in values)


def _check_sense(parameter: Parameter) -> None:
    if parameter.choices and parameter.type is not ParameterType.TEXT:
        raise ValueError("only a text has choices")
    if parameter.kinds and (parameter.type is not ParameterType.ENTITY or not set(parameter.kinds) <= KINDS.keys()):
        raise ValueError(f"only an entity has a kind, which is one or more of {', '.join(KINDS)}")
    if parameter.optional and parameter.default:
        raise ValueError("it has a default, so it always has a value and cannot be optional")
    for values in filter(None, (parameter.default, parameter.example)):
        parameter.terms(values, lambda _: ID.base)
