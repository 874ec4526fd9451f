"""What OpenAPI says of a stored query's route, from its header."""

from typing import Any

from pydantic import BaseModel

from computekg.queries.parameters import LARGEST_INTEGER, MOST_VALUES, Parameter, ParameterType
from computekg.queries.stored import StoredQuery

Schema = dict[str, Any]

_SCHEMAS: dict[ParameterType, Schema] = {
    ParameterType.ENTITY: {"type": "string", "minLength": 1},
    ParameterType.TEXT: {"type": "string"},
    ParameterType.INTEGER: {"type": "integer", "minimum": -LARGEST_INTEGER, "maximum": LARGEST_INTEGER},
    ParameterType.NUMBER: {"type": "number"},
    ParameterType.BOOLEAN: {"type": "boolean"},
    ParameterType.DATE: {"type": "string", "format": "date"},
}


def operation(usual: type[BaseModel], query: StoredQuery | None = None) -> Schema:
    """The query's own parameters, then those that every list takes, and the reply as CSV."""
    shared = usual.model_json_schema()["properties"]
    shared["sort"] = {"type": "string", "description": shared["sort"]["description"]}
    if query and query.template.columns:
        shared["sort"]["enum"] = [sign + column for column in query.template.columns for sign in ("", "-")]
    parameters = [_described(parameter) for parameter in (query.parameters if query else ())]
    parameters += [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in shared.items()
    ]
    return {"parameters": parameters, "responses": {"200": {"content": {"text/csv": {"schema": {"type": "string"}}}}}}


def _described(parameter: Parameter) -> Schema:
    schema = _SCHEMAS[parameter.type] | ({"enum": list(parameter.choices)} if parameter.choices else {})
    sentences = [parameter.description.rstrip(".")] if parameter.description else []
    if parameter.type is ParameterType.ENTITY:
        sentences.append("An id, an exact name or an alias")
    if parameter.is_list:
        schema = {"type": "array", "items": schema, "maxItems": MOST_VALUES}
        sentences.append("Repeat it for several")
    if parameter.default:
        schema["default"] = _as_json(parameter, parameter.default)
    if example := parameter.example or parameter.default:
        schema["examples"] = [_as_json(parameter, example)]
    return {
        "name": parameter.name,
        "in": "query",
        "required": parameter.required,
        "description": " ".join(f"{sentence}." for sentence in sentences),
        "schema": schema,
    }


def _as_json(parameter: Parameter, texts: tuple[str, ...]) -> object:
    values = [_typed(parameter.type, text) for text in texts]
    return values if parameter.is_list else values[0]


def _typed(of_type: ParameterType, text: str) -> object:
    match of_type:
        case ParameterType.INTEGER:
            return int(text)
        case ParameterType.NUMBER:
            return float(text)
        case ParameterType.BOOLEAN:
            return text.strip().lower() == "true"
        case _:
            return text
