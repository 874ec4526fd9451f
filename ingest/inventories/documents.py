"""JSON and YAML documents, and values at paths in them that may not exist."""

import math
import re
from decimal import Decimal

import yaml

from computekg.errors import InputError
from computekg.ingest.readers.grid import text_of

# This loader makes only strings, lists and dictionaries, so a node called 010 or no keeps its name.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DEEPEST = 100


def yaml_documents(text: str, file: str) -> list[object]:
    try:
        # libyaml composes by recursion in C, so deep nesting would end the process.
        depth = 0
        for event in yaml.parse(text, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEEPEST:
                raise InputError(f"{file}: the YAML is nested more than {_DEEPEST} deep")
        return [document for document in yaml.load_all(text, _LOADER) if document]
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{file}{line}: not YAML ({error.problem})") from None
    except yaml.YAMLError as error:
        raise InputError(f"{file}: not YAML ({str(error).splitlines()[0]})") from None


def at(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def has(value: object, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)


def text_at(value: object, *path: str) -> str:
    """Empty for anything but a scalar. Booleans are `true` and `false`."""
    found = at(value, *path)
    if isinstance(found, bool):
        return str(found).lower()
    return text_of(found) if isinstance(found, str | Decimal) and found != "null" else ""


def list_at(value: object, *path: str) -> list[object]:
    """A lone value is a list of one, since versions differ in this."""
    found = at(value, *path)
    return found if isinstance(found, list) else [] if found in (None, "", "null") else [found]


def whole_number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None


def amount(text: str) -> float | None:
    """A finite number, without a percent sign after it."""
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        return None
    return number if math.isfinite(number) and abs(number) < 1e12 else None
