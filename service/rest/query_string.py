"""A question's parameters in a URL: how they are read, and how OpenAPI declares them."""

from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

from computekg.analysis.parameters import Parameters, unknown_parameter
from computekg.analysis.questions import Question
from computekg.errors import ParameterError

_FORMAT = {
    "name": "format",
    "in": "query",
    "required": False,
    "description": "`csv` gives the rows alone",
    "schema": {"type": "string", "enum": ["json", "csv"], "default": "json"},
}


@cache
def _repeatable(parameters: type[Parameters]) -> dict[str, bool]:
    """Whether each parameter can be given several times."""
    own = {f.alias or name: parameters.is_repeatable(name) for name, f in parameters.model_fields.items()}
    return own | {"format": False}


def read_query(question: Question, query: bytes, in_path: Mapping[str, str]) -> tuple[dict[str, Any], bool]:
    """The given parameters, and whether CSV is wanted. An empty value, as a form sends it, counts as not given."""
    repeatable = _repeatable(question.parameters)
    given: dict[str, Any] = {}
    for name, value in parse_qsl(query.decode(errors="replace"), keep_blank_values=True) if query else ():
        if name not in repeatable or name in in_path:
            raise unknown_parameter(name, [known for known in repeatable if known not in in_path])
        if value and repeatable[name]:
            given.setdefault(name, []).append(value)
        elif value and given.setdefault(name, value) != value:
            raise ParameterError(name, "this parameter can be given only once")
    form = given.pop("format", "json").lower()
    if form not in ("json", "csv"):
        raise ParameterError("format", f"should be json or csv (got '{form:.80}')")
    return given | dict(in_path), form == "csv"


def documented_parameters(question: Question) -> list[dict[str, Any]]:
    """The question's own parameters come first, then the bounds and the paging."""
    schema = question.parameters.model_json_schema()
    declared = []
    for name, described in schema["properties"].items():
        own = _plain(described, schema.get("$defs", {}))
        declared.append(
            {
                "name": name,
                "in": "path" if f"{{{name}}}" in question.route else "query",
                "required": name in schema.get("required", ()),
                "description": own.pop("description"),
                "schema": own,
            }
        )
    declared.sort(key=lambda one: (one["name"] in ("limit", "offset", "sort"), one["name"][:4] in ("min_", "max_")))
    return [*declared, _FORMAT]


def _plain(schema: Mapping[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    """Without null, which a URL cannot carry, and without references to the model's own definitions."""
    chosen: Mapping[str, Any] = next((option for option in schema.get("anyOf", ()) if option.get("type") != "null"), {})
    merged = {**chosen, **schema}
    merged = {**definitions.get(merged.get("$ref", "").rpartition("/")[2], {}), **merged}
    return {key: value for key, value in merged.items() if key not in ("anyOf", "$ref", "title") and value is not None}
