"""Accelerators, with what they give for each watt and each dollar."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pydantic import Field

from computekg.analysis.grouping import vendors
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.values import read_records
from computekg.analysis.paging import page_of, within_bounds
from computekg.analysis.parameters import Names, Words, any_of, bounded
from computekg.analysis.released import Released, released_within
from computekg.analysis.replies import Entity, FilteredListing, declared
from computekg.analysis.selection import variants, with_variants
from computekg.analysis.wording import field_words
from computekg.ontology import fields
from computekg.rdf.terms import CKG

THROUGHPUTS = [field for field in fields.ACCELERATOR_FIELDS if field.unit in ("TFLOPS", "TOPS")]


class Quotient(NamedTuple):
    """A measure that is one field divided by another."""

    name: str
    dividend: str
    divisor: str
    label: str

    @property
    def field(self) -> fields.Field:
        return fields.Field(self.name, "", fields.FieldType.MEASURE, self.label)


def quotients(record: Mapping[str, Any], measures: Iterable[Quotient]) -> dict[str, float | None]:
    return {measure.name: ratio(record.get(measure.dividend), record.get(measure.divisor)) for measure in measures}


def ratio(dividend: float | None, divisor: float | None) -> float | None:
    return dividend / divisor if dividend is not None and divisor else None


_DERIVED = [
    Quotient(f"{field.name}_per_{unit}", field.name, divisor, f"{field.label} ({field.unit}) per {word}")
    for unit, word, divisor in (("watt", "watt", "tdp_w"), ("usd", "dollar", "price_usd"))
    for field in fields.ACCELERATOR_FIELDS
    if field in THROUGHPUTS or field.unit in ("GB", "TB/s")
]
ACCELERATOR_FIELDS = (*fields.ACCELERATOR_FIELDS, *(measure.field for measure in _DERIVED))
AcceleratorFields = declared("AcceleratorFields", ACCELERATOR_FIELDS)
AcceleratorBounds = bounded("AcceleratorBounds", ACCELERATOR_FIELDS)


class Accelerator(AcceleratorFields, Entity):  # type: ignore[valid-type,misc]
    vendor: str | None = Field(examples=["NVIDIA"])
    vendor_id: str | None = Field(examples=["nvidia"])
    foundries: list[str]
    type: str | None = Field(examples=["GPU"])
    family_id: str | None = Field(description="The family of which it is a variant")
    is_family: bool
    caveat: str | None = Field(description="For a family, the fields in which its variants differ")


class AcceleratorParameters(AcceleratorBounds, Released):  # type: ignore[valid-type,misc]
    vendor: Names = any_of("A designer's id or name", "NVIDIA")
    foundry: Names = any_of("A foundry's id or name", "TSMC")
    family: Names = any_of("A family's id or name, for it and its variants", "H100")
    families: bool = Field(
        False, description="Whether to list families that have nothing but what their variants agree on"
    )
    source: Words = any_of("A source that says something of it", "catalogue")


class Accelerators(FilteredListing[Accelerator]):
    pass


@kept
def accelerator_rows(index: Index) -> dict[int, Accelerator]:
    directory = index.directory
    records = read_records(directory, "accelerator", fields.ACCELERATOR_FIELDS)
    types, families = directory.texts(CKG.acceleratorType), directory.links(CKG.variantOf)
    rows = {}
    for node, record in records.items():
        designers, members = vendors(index)[node], variants(index).get(node, [])
        rows[node] = Accelerator(
            **record,
            **quotients(record, _DERIVED),
            vendor="; ".join(directory.names[firm] for firm in designers) or None,
            vendor_id=directory.ids[designers[0]] if designers else None,
            foundries=[directory.names[firm] for firm in _foundries(index)[node]],
            type=types[node][0] if node in types else None,
            family_id=directory.ids[families[node][0]] if node in families else None,
            is_family=bool(members),
            caveat=_caveat([records[member] for member in members if member in records]),
        )
    return rows


def _caveat(members: list[dict[str, Any]]) -> str | None:
    differences = []
    for field in fields.ACCELERATOR_FIELDS:
        values = sorted({member[field.name] for member in members if field.name in member})
        if len(values) > 1 and field.type in fields.NUMERIC:
            differences.append(f"{field_words(field.name)} ({values[0]:,.6g} to {values[-1]:,.6g} {field.unit})")
    return f"A family whose variants differ in {', '.join(differences)}." if differences else None


@kept
def _foundries(index: Index) -> dict[int, list[int]]:
    stated, families = index.directory.links(CKG.fabricatedBy), index.directory.links(CKG.variantOf)
    return {
        node: sorted({firm for kin in (node, *families.get(node, ())) for firm in stated.get(kin, ())})
        for node in index.directory.of_kind("accelerator")
    }


@kept
def _mere_families(index: Index) -> set[int]:
    """Families for which no source has a row. In a ranking they would stand beside their own variants."""
    rows = index.snapshot.select("SELECT DISTINCT ?s { ?variant ckg:variantOf ?s . GRAPH ?g { ?s ckg:row ?row } }")
    return set(variants(index)) - {index.directory.node(str(family)) for (family,) in rows}


def accelerators(index: Index, params: AcceleratorParameters) -> Accelerators:
    rows = accelerator_rows(index)
    chosen = index.stated_by(params.source, rows)
    for name, suppliers in (("vendor", vendors(index)), ("foundry", _foundries(index))):
        if firms := set(index.filter_nodes(name, getattr(params, name), "organization")):
            chosen = [node for node in chosen if not firms.isdisjoint(suppliers[node])]
    if kin := set(with_variants(index, "family", params.family)):
        chosen = [node for node in chosen if node in kin]
    if not params.families:
        chosen = [node for node in chosen if node not in _mere_families(index)]
    dated, undated = released_within([rows[node] for node in chosen], params)
    items, unknown = within_bounds(dated, params.bounds())
    return Accelerators(
        **index.stamp("accelerator"),
        total=len(items),
        items=page_of(items, params, Accelerator),
        excluded=undated | unknown,
    )
