"""The parameters that many questions share, and how bad ones are refused."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from difflib import get_close_matches
from typing import Annotated, Any, Literal, NamedTuple, Self, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    ValidationError,
    WithJsonSchema,
    create_model,
)
from pydantic_core import ErrorDetails
from pydantic_core.core_schema import literal_schema, no_info_before_validator_function

from computekg.analysis.index.values import first_day, last_day
from computekg.errors import ParameterError
from computekg.ontology import fields
from computekg.ontology.kinds import STATUSES
from computekg.ontology.tenants import CONFIDENCES
from computekg.rdf.names import split_list
from computekg.wording import in_digits

MAX_LIMIT = 10_000
_DATE = r"^[0-9]{4}(-[0-9]{2}(-[0-9]{2})?)?$"
_CAUSES = {
    **dict.fromkeys(("int_parsing", "int_from_float", "int_type"), "should be a whole number, such as 100,000 or 1e5"),
    **dict.fromkeys(("float_parsing", "float_type"), "should be a number, such as 2.5, 1,000 or 1e5"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "should be true or false"),
    "int_parsing_size": "is too large",
    "string_type": "should be text",
    "string_too_short": "should not be empty",
    "string_too_long": "should have at most {max_length:,} characters",
    "greater_than": "should be greater than {gt:,.15g}",
    "greater_than_equal": "should be at least {ge:,.15g}",
    "less_than_equal": "should be at most {le:,.15g}",
}
"""By the type of pydantic's error, where its own message is for programmers."""


class Parameters(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True)

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        """The parameters, or a ParameterError that names the first bad one. None stands for not given."""
        try:
            return cls.model_validate({name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0]) if first["loc"] else "parameters"
            typed = first["input"] if first["type"] in ("int_parsing", "float_parsing") else None
            if isinstance(typed, str) and given.get(name) == typed != in_digits(typed):
                return cls.parse({**given, name: in_digits(typed)})
            if first["type"] == "extra_forbidden":
                raise unknown_parameter(name, cls.names()) from None
            if first["type"] == "missing":
                raise ParameterError(name, "this parameter is required") from None
            if first["type"] in ("too_short", "too_long"):
                limits = first["ctx"]
                bound = f"least {limits['min_length']}" if "min_length" in limits else f"most {limits['max_length']}"
                raise ParameterError(name, f"give it at {bound} times") from None
            raise ParameterError(name, f"{_cause(first)} (got {first['input']!r:.80})") from None

    @classmethod
    def names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def is_repeatable(cls, name: str) -> bool:
        return get_origin(cls.model_fields[name].annotation) is tuple


def _cause(error: ErrorDetails) -> str:
    if error["type"] in _CAUSES:
        return _CAUSES[error["type"]].format(**error.get("ctx", {}))
    return error["msg"].removeprefix("Value error, ").removeprefix("Input ")


def unknown_parameter(name: str, known: list[str]) -> ParameterError:
    near = get_close_matches(name[:100], known, n=3)
    hint = f"Did you mean {' or '.join(near)}?" if near else f"The parameters are {', '.join(known)}."
    return ParameterError(name, f"there is no such parameter. {hint}")


class Page(Parameters):
    limit: int = Field(100, ge=0, le=MAX_LIMIT, description="The most items to return")
    offset: int = Field(0, ge=0, description="How many items to skip")
    sort: str | None = Field(None, description="A field, or -field for the largest first. Nulls come last.")

    def unpaged(self) -> Self:
        return self.model_copy(update={"limit": sys.maxsize, "offset": 0})


def _date_text(given: object) -> str:
    if not re.fullmatch(_DATE, text := str(given).strip()):
        raise ValueError("should be a date such as 2024-12-31, 2024-12 or 2024")
    return text


def _several(given: object) -> object:
    return [given] if isinstance(given, str) else given


def _words(given: object, keep_whole: bool = False) -> object:
    """Also from a dashboard's `a,b` or `{a,b}`. `keep_whole` is for words from users' files, which may hold commas."""
    texts = _several(given)
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        return texts
    words = [word for text in texts for word in split_list(text, lambda _: False)]
    return list(dict.fromkeys([*texts, *words])) if keep_whole else words


def _lower(given: object) -> object:
    return str(given).lower() if isinstance(given, str | bool) else given


_DATE_SCHEMA = WithJsonSchema({"type": "string", "pattern": _DATE})
FirstDay = Annotated[date, BeforeValidator(lambda given: first_day(_date_text(given))), _DATE_SCHEMA]
LastDay = Annotated[date, BeforeValidator(lambda given: last_day(_date_text(given))), _DATE_SCHEMA]
Name = Annotated[str, Field(min_length=1, max_length=2000)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_several)]
Words = Annotated[tuple[Name, ...], BeforeValidator(_words)]
FreeWords = Annotated[tuple[Name, ...], BeforeValidator(lambda given: _words(given, keep_whole=True))]
AnyCase = BeforeValidator(_lower)
Evidence = Annotated[
    Literal["any", "sourced"], AnyCase, Field(description="`sourced` leaves out the model-labelled links")
]


def one_of(choices: Iterable[str]) -> GetPydanticSchema:
    """As a `Literal` in any letter case, for choices that are declared elsewhere."""
    return GetPydanticSchema(lambda *_: no_info_before_validator_function(_lower, literal_schema([*choices])))


Status = Annotated[str, one_of(STATUSES)]


def any_of(description: str, example: str) -> Any:
    """A filter that can be given several times."""
    return Field((), description=f"{description}. Repeat it for any of several.", examples=[[example]])


def entity_name(description: str, example: str) -> Any:
    return Field(description=f"{description}: an id, an exact name or an alias", examples=[example])


class Bound(NamedTuple):
    field: str
    least: float | None
    most: float | None


class Bounded(Page):
    """Parameters among which are `min_` and `max_` of number fields."""

    def bounds(self) -> Iterator[Bound]:
        bounded = {name[4:] for name in self.model_fields_set if name.startswith(("min_", "max_"))}
        for field in sorted(bounded):
            bound = Bound(field, getattr(self, f"min_{field}"), getattr(self, f"max_{field}"))
            if bound.least is not None or bound.most is not None:
                yield bound


def bounded(name: str, declarations: Iterable[fields.Field]) -> Any:
    """A base class with `min_` and `max_` of each number field."""
    attributes: dict[str, Any] = {
        f"{prefix}_{field.name}": (
            float | None,
            Field(None, description=f"{field.label}: {words} this{f', in {field.unit}' if field.unit else ''}"),
        )
        for field in declarations
        if field.type in fields.NUMERIC
        for prefix, words in (("min", "at least"), ("max", "at most"))
    }
    return create_model(name, __base__=Bounded, **attributes)


FacilityBounds = bounded("FacilityBounds", fields.FACILITY_FIELDS)


class FacilityFilters(FacilityBounds):  # type: ignore[valid-type,misc]
    kind: Annotated[Literal["cluster", "site", "hpc_system"], AnyCase] = Field(
        "cluster", description="The kind of facility. The kinds overlap, so no answer mixes them."
    )
    current: Annotated[Literal["true", "false", "any"], AnyCase] = Field(
        "true", description="Whether to take the records that count now (or on `as_of`), the others, or all"
    )
    country: Names = any_of("An ISO 3166 code, a country's name, or EU", "US")
    owner: Names = any_of("The id or name of an owner of its hardware; a parent covers its subsidiaries", "Microsoft")
    user: Names = any_of("A user's id or name", "OpenAI")
    confidence: Annotated[str, one_of(CONFIDENCES)] | None = Field(
        None, description="The least confidence of an owner or a user that counts, in filters and groups"
    )
    accelerator: Names = any_of("An accelerator's id or name; a family covers its variants", "H100")
    buildout: Names = any_of("A buildout's id or name", "Stargate")
    sector: FreeWords = any_of("A sector, such as private or public", "public")
    certainty: FreeWords = any_of("The source's word for how sure it is, such as confirmed or likely", "confirmed")
    status: Annotated[tuple[Status, ...], BeforeValidator(_words)] = any_of(
        "A status; most but operational need current=any too", "operational"
    )
    source: Words = any_of("A source that says something of the facility", "catalogue")
    as_of: LastDay | None = Field(
        None, description="Answer for this day, or the end of this month or year", examples=["2024-12-31"]
    )
