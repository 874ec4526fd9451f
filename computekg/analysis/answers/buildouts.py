"""Buildouts: what was pledged, beside what is built and what is projected."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Annotated, Any

from pydantic import Field

from computekg.analysis.coverage import coverage_of_kind, is_projected
from computekg.analysis.index.arrays import mask_of
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.values import read_records
from computekg.analysis.paging import page_of, within_bounds
from computekg.analysis.parameters import FacilityFilters, LastDay, Names, Words, any_of, bounded
from computekg.analysis.replies import LATER, SUMMED, Coverage, Entity, FilteredListing, Missing, declared
from computekg.analysis.selection import Criteria, Selection, country_codes, iso_codes, with_subsidiaries
from computekg.ontology import fields
from computekg.ontology.kinds import BUILDOUT_KINDS
from computekg.rdf.literals import text_of
from computekg.rdf.terms import CKG

_BUILT = [field for field in fields.FACILITY_FIELDS if field.name in SUMMED]
_PROJECTED = [
    fields.Field(f"projected_{field.name}", "", field.type, f"{field.label}, as projected", field.unit)
    for field in _BUILT
]
BUILDOUT_FIELDS = (*fields.BUILDOUT_FIELDS, *_BUILT, *_PROJECTED)
BuildoutFields = declared("BuildoutFields", BUILDOUT_FIELDS)
BuildoutBounds = bounded("BuildoutBounds", BUILDOUT_FIELDS)


class Buildout(BuildoutFields, Entity):  # type: ignore[valid-type,misc]
    """The sums are over its facilities of one kind, by the rules of any total."""

    capacity_kind: str | None = Field(description="Its sites if it has any that count, else its clusters")
    site_count: int = Field(description="How many facilities the sums are over")
    sites: list[str]
    site_ids: list[str]
    missing: Missing | None
    excluded: int = Field(description="Its facilities of that kind that are not current or are left out of totals")
    data_through: str | None
    projected: bool = Field(False, description="Whether `as_of` is later than what the sources observed")
    projected_date: str | None = Field(description="The date of the last projection", examples=["2030-12-31"])
    countries: list[str]
    owners: list[str]
    owner_ids: list[str]
    caveat: Annotated[str | None, LATER] = Field(description="What a reader of its figures must know")


class BuildoutParameters(BuildoutBounds):  # type: ignore[valid-type,misc]
    country: Names = any_of("Where it or one of its facilities is: an ISO 3166 code, a name, or EU", "US")
    owner: Names = any_of("An owner's id or name", "OpenAI")
    source: Words = any_of("A source that says something of it", "catalogue")
    as_of: LastDay | None = Field(None, description="Sum what is built by this day", examples=["2025-12-31"])


class Buildouts(FilteredListing[Buildout]):
    coverage: Coverage = Field(description="Of the sites, or of the kind that the sums are over if none is of sites")


def members_of(index: Index, buildout: int, kind: str | None = None, day: date | None = None) -> Selection | None:
    """Its facilities of one kind; by default of the first kind of which any counts."""
    criteria = Criteria(index, FacilityFilters(buildout=(index.directory.iris[buildout],)))
    selections = (criteria.select(one, day) for one in ([kind] if kind else BUILDOUT_KINDS))
    return next((selection for selection in selections if kind or selection.counted.mask.any()), None)


def changes_of(index: Index, buildout: int, kind: str) -> list[date]:
    table = index.tables[kind]
    own = mask_of(table.linked["buildout"].reversed.of_all([buildout]), table.size)
    return index.histories[kind].changes(own & table.left_out.unknown)


@kept
def buildout_rows(index: Index) -> dict[int, Buildout]:
    directory = index.directory
    records = read_records(directory, "buildout", fields.BUILDOUT_FIELDS)
    owners, located = _stated_of_buildouts(index, CKG.ownedBy), _stated_of_buildouts(index, CKG.country)
    rows = {}
    for node, record in records.items():
        countries: set[object] = {iso_codes(index).get(country) for country in located.get(node, ())}
        for table in index.tables.values():
            countries.update(table.present.columns["country"][at] for at in table.linked["buildout"].reversed.of(node))
        rows[node] = Buildout(
            **record,
            **_capacity(index, node),
            **directory.listed("owner", owners.get(node, ())),
            countries=sorted(str(code) for code in countries if code),
            caveat=" ".join(_caveats(index, node, record)) or None,
        )
    return rows


def _caveats(index: Index, buildout: int, record: Mapping[str, Any]) -> Iterator[str]:
    names, shared = index.directory.names, dict[int, list[str]]()
    for table in index.tables.values():
        links = table.linked["buildout"]
        for position in links.reversed.of(buildout):
            for other in set(links.of(position)) - {buildout}:
                shared.setdefault(other, []).append(names[table.nodes[position]])
    for other, (first, *more) in sorted(shared.items()):
        which = f"{first} and {len(more):,} more are" if more else f"{first} is"
        yield f"{which} also in {names[other]}, so the two buildouts' sums and projections overlap."
    if record.get("pledged") and record.get("pledged_usd") is None:
        yield f"Its pledge, {record['pledged']}, is known but is not converted to US dollars."


def _stated_of_buildouts(index: Index, predicate: str) -> dict[int, list[int]]:
    linked: dict[int, list[int]] = {}
    for row in sorted(index.snapshot.select(f"SELECT ?s ?o {{ ?s a ckg:Buildout . ?s <{predicate}> ?o }}"), key=str):
        buildout, other = (index.directory.node(text_of(term)) for term in row)
        linked.setdefault(buildout, []).append(other)
    return linked


def _capacity(index: Index, buildout: int) -> dict[str, Any]:
    selection = members_of(index, buildout)
    unknown = dict.fromkeys(("capacity_kind", "missing", "data_through", "projected_date"))
    if selection is None:
        listed = sum(len(table.linked["buildout"].reversed.of(buildout)) for table in index.tables.values())
        return {**unknown, "site_count": 0, "excluded": listed, **index.directory.listed("site", ())}
    return {**unknown, **_built(index, buildout, selection), **_projection(index, buildout, selection.table.kind)}


def _built_by(index: Index, buildout: int, row: Buildout, day: date) -> dict[str, Any]:
    """Over the same kind of facility as its present sums."""
    selection = members_of(index, buildout, row.capacity_kind, day) if row.capacity_kind else None
    return {**_built(index, buildout, selection), "projected": is_projected(selection)} if selection else {}


def _built(index: Index, buildout: int, selection: Selection) -> dict[str, Any]:
    table, members = selection.table, selection.counted.mask.nonzero()[0]
    built = dict(selection.tally())
    return {
        **{name: built[name] for name in (*SUMMED, "missing")},
        **index.directory.listed("site", [table.nodes[position] for position in members]),
        "capacity_kind": table.kind,
        "site_count": len(members),
        "excluded": len(table.linked["buildout"].reversed.of(buildout)) - len(members),
        "data_through": index.histories[table.kind].data_through,
    }


def _projection(index: Index, buildout: int, kind: str) -> dict[str, Any]:
    changes = changes_of(index, buildout, kind)
    selection = members_of(index, buildout, kind, changes[-1]) if changes else None
    if selection is None or not is_projected(selection):
        return {}
    tally = selection.tally()
    return {"projected_date": changes[-1].isoformat()} | {f"projected_{name}": getattr(tally, name) for name in SUMMED}


def buildouts(index: Index, params: BuildoutParameters) -> Buildouts:
    rows = buildout_rows(index)
    if params.as_of:
        rows = {node: row.model_copy(update=_built_by(index, node, row, params.as_of)) for node, row in rows.items()}
    chosen = [rows[node] for node in index.stated_by(params.source, rows)]
    if params.country:
        codes = country_codes(index, params.country)
        chosen = [row for row in chosen if not codes.isdisjoint(row.countries)]
    if firms := {index.directory.ids[node] for node in with_subsidiaries(index, "owner", params.owner)}:
        chosen = [row for row in chosen if not firms.isdisjoint(row.owner_ids)]
    items, unknown = within_bounds(chosen, params.bounds())
    kinds = {row.capacity_kind for row in items if row.capacity_kind}
    kind = next((kind for kind in BUILDOUT_KINDS if kind in kinds), BUILDOUT_KINDS[0])
    projected = any(row.projected for row in items)
    return Buildouts(
        **index.stamp("buildout", *kinds),
        total=len(items),
        items=page_of(items, params, Buildout),
        excluded=unknown,
        coverage=coverage_of_kind(index, kind, day=params.as_of, projected=projected, excluded=unknown),
    )
