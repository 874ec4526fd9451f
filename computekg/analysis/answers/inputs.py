"""The tools, materials and processes of chip-making, and who provides them."""

from pydantic import Field

from computekg.analysis.index.markets import Provider
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.paging import page_of, within_bounds
from computekg.analysis.parameters import Names, Words, any_of, bounded
from computekg.analysis.replies import Entity, FilteredListing
from computekg.ontology import fields
from computekg.rdf.terms import CKG

_TOP_SHARE = fields.Field("top_share_percent", "", fields.FieldType.MEASURE, "The largest named firm's share", "%")
InputBounds = bounded("InputBounds", [_TOP_SHARE])


class Input(Entity):
    type: str | None = Field(examples=["tool"])
    top_provider: str | None = Field(description="The named firm with the largest share", examples=["ASML"])
    top_provider_id: str | None
    top_share_percent: float | None = Field(examples=[100.0])
    year: int | None = Field(description="The year of that share")
    providers: list[Provider] = Field(description="Named firms, the largest first")
    countries: list[Provider] = Field(description="Countries' shares, which overlap with the firms'")
    goes_into: list[str]
    is_type_of: list[str]


class InputParameters(InputBounds):  # type: ignore[valid-type,misc]
    provider: Names = any_of("The id or name of a firm or a country that provides it", "ASML")
    type: Words = any_of("A type of input", "tool")


class Inputs(FilteredListing[Input]):
    pass


@kept
def input_rows(index: Index) -> dict[int, Input]:
    directory = index.directory
    types, following, broader = directory.texts(CKG.inputType), *map(directory.links, (CKG.goesInto, CKG.isTypeOf))
    rows = {}
    for node in directory.of_kind("input"):
        providers = index.markets.get(node, [])
        firms = [provider for provider in providers if provider.kind != "country"]
        top = next((firm for firm in firms if firm.share_percent is not None), None)
        rows[node] = Input(
            **directory.identity(node),
            type=types[node][0] if node in types else None,
            top_provider=top.name if top else None,
            top_provider_id=top.id if top else None,
            top_share_percent=top.share_percent if top else None,
            year=top.year if top else None,
            providers=firms,
            countries=[provider for provider in providers if provider.kind == "country"],
            goes_into=[directory.names[other] for other in following.get(node, ())],
            is_type_of=[directory.names[other] for other in broader.get(node, ())],
        )
    return rows


def inputs(index: Index, params: InputParameters) -> Inputs:
    chosen = list(input_rows(index).values())
    providers = index.filter_nodes("provider", params.provider, "organization", "country")
    if ids := {index.directory.ids[node] for node in providers}:
        chosen = [row for row in chosen if any(provider.id in ids for provider in (*row.providers, *row.countries))]
    if types := {name.casefold() for name in params.type}:
        chosen = [row for row in chosen if (row.type or "").casefold() in types]
    items, unknown = within_bounds(chosen, params.bounds())
    return Inputs(**index.stamp("input"), total=len(items), items=page_of(items, params, Input), excluded=unknown)
