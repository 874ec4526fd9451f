"""The records that many replies share."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, create_model

from computekg.ontology import fields
from computekg.ontology.fields import FieldType

PYTHON_TYPES: Mapping[FieldType, type] = {
    FieldType.COUNT: int,
    FieldType.DECIMAL: float,
    FieldType.MEASURE: float,
    FieldType.TEXT: str,
    FieldType.BOOLEAN: bool,
    FieldType.DATE: str,
}

LATER = "later"
"""Marks a field, as in `Annotated[int, LATER]`, whose CSV columns go after those that the first release had."""


class Shape(BaseModel):
    # Schemas are built on first use, so that a command pays only for its own.
    model_config = ConfigDict(
        defer_build=True,
        frozen=True,
        serialize_by_alias=True,
        validate_by_name=True,
        json_schema_serialization_defaults_required=True,
    )


class Declared(Shape):
    """A record with attributes that follow from `ontology/fields.py`, which a type checker cannot see."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def declared(name: str, declarations: Iterable[fields.Field]) -> Any:
    """A base class with one attribute for each declared field, None where unknown."""
    attributes: dict[str, Any] = {
        field.name: (PYTHON_TYPES[field.type] | None, Field(None, title=field.label, description=described(field)))
        for field in declarations
    }
    return create_model(name, __base__=Declared, **attributes)


def described(field: fields.Field) -> str:
    if field.type is FieldType.DATE:
        return f"{field.label}: YYYY-MM-DD, or YYYY-MM or YYYY if no more is known"
    return f"{field.label} ({field.unit})" if field.unit else field.label


class Named(Shape):
    id: str = Field(examples=["tsmc"])
    name: str = Field(examples=["TSMC"])
    kind: str = Field(examples=["organization"])

    def __str__(self) -> str:
        return self.name


class Entity(Named):
    iri: str = Field(examples=["https://w3id.org/computekg/id/tsmc"])


class Credit(Shape):
    """A source on which a reply rests."""

    source: str = Field(examples=["epoch-clusters"])
    edition: str | None = Field(description="Null if unknown", examples=["2025-12-17"])
    credit: str | None = Field(examples=["Epoch AI"])
    licence: str | None = Field(examples=["CC BY 4.0"])
    data_through: str | None = Field(None, description="The newest date in the source that is not a projection")

    @property
    def age(self) -> str:
        return self.edition or "edition unknown" + (f"; data through {self.data_through}" if self.data_through else "")


class Reply(Shape):
    snapshot: str = Field(description="The state of the graph that gave this reply")
    credits: list[Credit]

    def to_pandas(self) -> Any:
        """The rows of its CSV as a data frame."""
        from computekg.analysis.flat import flat_table

        return flat_table(self).to_pandas()


Item = TypeVar("Item", bound=Shape)


class Listing(Reply, Generic[Item]):
    total: int = Field(description="How many items there are on all pages together")
    items: list[Item]


class Step(Shape):
    """One stated link. A relation that starts with `^` was stated the other way round."""

    from_: str = Field(alias="from", examples=["accelerator-nvidia-b200"])
    relation: str = Field(examples=["fabricatedBy"])
    to: str = Field(examples=["tsmc"])
    to_name: str = Field(examples=["TSMC"])
    source: str = Field(examples=["epoch-hardware"])
    model_labelled: bool

    def __str__(self) -> str:
        return f"{self.from_} {self.relation} {self.to} ({self.source})"


SUMMED = ("gpu_count", "power_mw", "it_power_mw", "h100_equivalents", "capital_cost_usd")


class Missing(Shape):
    """How many members lack each field, and so add nothing to its sum."""

    gpu_count: int
    power_mw: int
    it_power_mw: int
    h100_equivalents: int
    capital_cost_usd: int


class Tally(Shape):
    """Sums over facilities of one kind. A sum is null if no member has the field."""

    count: int = Field(examples=[6])
    gpu_count: int | None = Field(examples=[12000])
    power_mw: float | None = Field(examples=[14.5])
    it_power_mw: float | None
    h100_equivalents: float | None = Field(examples=[8000.0])
    capital_cost_usd: float | None
    missing: Missing


WHOLE = {"key": "all", "name": "All"}
"""The label of the one group where nothing is grouped by."""


class GroupLabel(Shape):
    key: str | None = Field(description="An id, a country's code or a word; null for the unknown", examples=["GB"])
    name: str | None = Field(examples=["United Kingdom"])


class World(Shape):
    """The world's stock of accelerators, beside which one kind of facility is a sample."""

    date: str = Field(description="The end of the last complete quarter by the day asked", examples=["2025-12-31"])
    h100_equivalents: float = Field(examples=[20926382.0])
    share: float | None = Field(description="What all facilities of this kind held of it on that day, from 0 to 1")


class Coverage(Shape):
    """What a figure is a figure of."""

    kind: str = Field(examples=["cluster"])
    data_through: str | None = Field(description="The newest date that is not a projection", examples=["2025-07-22"])
    as_of: str | None
    projected: bool = Field(description="Whether `as_of` is later than what the sources observed")
    projections_through: str | None = Field(description="The last date for which a source projects values")
    note: str
    excluded: dict[str, int] = Field(description="How many facilities were left out, for each reason")
    other_kinds: dict[str, Tally] = Field(description="The same question of the other kinds; never add them up")
    world: World | None = Field(None, description="Null unless the chip owners' tables are loaded")


class Chips(Shape):
    accelerator: str = Field(examples=["NVIDIA B200"])
    accelerator_id: str = Field(examples=["accelerator-nvidia-b200"])
    count: int | None

    def __str__(self) -> str:
        return self.accelerator if self.count is None else f"{self.count} × {self.accelerator}"


FacilityFields = declared("FacilityFields", fields.FACILITY_FIELDS)


class Facility(FacilityFields, Entity):  # type: ignore[valid-type,misc]
    country: str | None = Field(description="ISO 3166 alpha-2", examples=["GB"])
    owners: list[str] = Field(description="Of its hardware, which need not be the owners of its buildings")
    owner_ids: list[str]
    users: list[str]
    user_ids: list[str]
    chips: list[Chips]
    left_out_of_totals: str | None = Field(description="Why totals pass over it, if they always do")
    owner_confidences: Annotated[list[str], LATER] = Field(description="For each owner; confident unless in doubt")
    user_confidences: Annotated[list[str], LATER] = Field(description="For each user; confident unless in doubt")


class FilteredListing(Listing[Item], Generic[Item]):
    excluded: dict[str, int] = Field(description="How many rows a filter dropped because their value is unknown")
