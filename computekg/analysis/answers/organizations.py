"""Organisations, and the parts that they play."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.paging import page_of
from computekg.analysis.parameters import AnyCase, Names, Page, Words, any_of
from computekg.analysis.replies import Entity, Listing
from computekg.analysis.selection import country_codes, iso_codes
from computekg.rdf.literals import text_of
from computekg.rdf.terms import CKG

Role = Literal["owner", "user", "developer", "designer", "foundry", "memory", "packager", "energy", "provider"]
_PROPERTIES = (
    *(CKG.ownedBy, CKG.usedBy, CKG.developedBy, CKG.designedBy, CKG.fabricatedBy),
    *(CKG.memoryBy, CKG.packagedBy, CKG.energyFrom, CKG.providedBy),
)
_ROLES = dict(zip(get_args(Role), _PROPERTIES, strict=True))


class Organization(Entity):
    country: str | None = Field(description="Where it is based, as ISO 3166 alpha-2", examples=["TW"])
    roles: list[Role]


class OrganizationParameters(Page):
    country: Names = any_of("Where it is based: an ISO 3166 code, a country's name, or EU", "US")
    role: Annotated[Role, AnyCase] | None = Field(None, description="A part that it plays", examples=["foundry"])
    source: Words = any_of("A source that says something of it", "catalogue")


class Organizations(Listing[Organization]):
    pass


@kept
def _home_countries(index: Index) -> dict[int, list[str]]:
    codes = iso_codes(index)
    return {node: [codes[c] for c in found if c in codes] for node, found in index.directory.links(CKG.basedIn).items()}


@kept
def organization_rows(index: Index) -> dict[int, Organization]:
    directory = index.directory
    holders = {
        role: {text_of(row[0]) for row in index.snapshot.select(f"SELECT DISTINCT ?o {{ ?s <{predicate}> ?o }}")}
        for role, predicate in _ROLES.items()
    }
    return {
        node: Organization(
            **directory.identity(node),
            country=next(iter(_home_countries(index).get(node, ())), None),
            roles=[role for role, iris in holders.items() if directory.iris[node] in iris],
        )
        for node in directory.of_kind("organization")
    }


def organizations(index: Index, params: OrganizationParameters) -> Organizations:
    rows = organization_rows(index)
    chosen = index.stated_by(params.source, rows)
    if params.country:
        codes = country_codes(index, params.country)
        chosen = [node for node in chosen if not codes.isdisjoint(_home_countries(index).get(node, ()))]
    items = [rows[node] for node in chosen if params.role is None or params.role in rows[node].roles]
    credited = index.stamp("organization", "cluster", "site", "hpc_system", "accelerator", "model")
    return Organizations(**credited, total=len(items), items=page_of(items, params, Organization))
