"""Accelerators, facilities, buildouts or models side by side."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import Field

from computekg.analysis.answers.accelerators import THROUGHPUTS, Accelerator, Quotient, quotients, ratio
from computekg.analysis.answers.buildouts import Buildout
from computekg.analysis.answers.models import Model
from computekg.analysis.answers.rows import record_of
from computekg.analysis.coverage import PLURALS
from computekg.analysis.index.read_index import Index
from computekg.analysis.paging import page_of
from computekg.analysis.parameters import Evidence, Names, Page
from computekg.analysis.replies import Entity, Facility, Listing, Named, Shape, declared
from computekg.analysis.wording import field_words, fields_in_words
from computekg.ontology import fields
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.rdf.literals import float_of, truth_of
from computekg.rdf.terms import CKG
from computekg.wording import kind_name

_OF_CAPACITY = (
    Quotient("h100_equivalents_per_mw", "h100_equivalents", "power_mw", "H100 equivalents per MW of facility power"),
    Quotient("gpu_count_per_mw", "gpu_count", "power_mw", "Accelerators per MW of facility power"),
    Quotient("usd_per_mw", "capital_cost_usd", "power_mw", "Capital cost per MW of facility power"),
    Quotient("usd_per_h100_equivalent", "capital_cost_usd", "h100_equivalents", "Capital cost per H100 equivalent"),
    Quotient("pue", "power_mw", "it_power_mw", "Facility power over IT power"),
)
_OF_FACILITIES = (*_OF_CAPACITY, Quotient("rmax_tflops_per_mw", "rmax_tflops", "power_mw", "Rmax (TFLOPS) per MW"))
_OF_BUILDOUTS = (*_OF_CAPACITY, Quotient("built_of_pledged", "capital_cost_usd", "pledged_usd", "Spent over pledged"))
FacilityMeasures = declared("FacilityMeasures", (measure.field for measure in _OF_FACILITIES))
BuildoutMeasures = declared("BuildoutMeasures", (measure.field for measure in _OF_BUILDOUTS))

_NO_RATIO = ("rank", "excluded")
_BASIC = (*fields.FACILITY_FIELDS, *fields.ACCELERATOR_FIELDS, *fields.MODEL_FIELDS, *fields.BUILDOUT_FIELDS)


class CompareParameters(Page):
    id: Names = Field(
        min_length=2,
        max_length=20,
        description="An id, an exact name or an alias, 2 to 20 times. Ratios are to the first.",
        examples=[["H100", "B200"]],
    )
    evidence: Evidence = "any"


class Need(Named):
    model_labelled: bool = Field(description="Whether a model-labelled link is the only way to it, for some item")

    def __str__(self) -> str:
        return self.name + " (model-labelled)" * self.model_labelled


class Comparison(Shape):
    ratios: dict[str, float | None] = Field(description="Each number over the first item's; null if either is unknown")
    own_dependencies: list[Need] = Field(description="What it is known to depend on, and some other item is not")


class Compared(Comparison, Entity):
    pass


class ComparedFacility(Compared, FacilityMeasures, Facility):  # type: ignore[valid-type,misc]
    pass


class ComparedBuildout(Compared, BuildoutMeasures, Buildout):  # type: ignore[valid-type,misc]
    pass


class ComparedAccelerator(Compared, Accelerator):
    pass


class ComparedModel(Compared, Model):
    pass


_SHAPES: Mapping[str, tuple[type[Compared], Sequence[Quotient]]] = {
    **dict.fromkeys(FACILITY_KINDS, (ComparedFacility, _OF_FACILITIES)),
    "buildout": (ComparedBuildout, _OF_BUILDOUTS),
    "accelerator": (ComparedAccelerator, ()),
    "model": (ComparedModel, ()),
}


class Compare(Listing[Compared]):
    items: list[ComparedFacility | ComparedBuildout | ComparedAccelerator | ComparedModel | Compared]
    shared_dependencies: list[Need]
    caveats: list[str]


def compare(index: Index, params: CompareParameters) -> Compare:
    directory, nodes = index.directory, _like_with_like(index, params.id)
    shapes = [_SHAPES.get(directory.kinds[node], (Compared, ())) for node in nodes]
    records = [dict(record_of(index, node)) for node in nodes]
    for record, (_, measures) in zip(records, shapes, strict=True):
        record.update(quotients(record, measures))
    numbers = [
        name for name in dict.fromkeys(name for record in records for name in record) if _is_number(records, name)
    ]
    needs, sourced = (
        [set(graph.paths_from(node, graph.dependencies)) for node in nodes]
        for graph in (index.dependencies(params.evidence), index.dependencies("sourced"))
    )
    shared = set.intersection(*needs)

    def marked(others: set[int], evidenced: set[int]) -> list[Need]:
        return [Need(**vars(directory.named(other)), model_labelled=other not in evidenced) for other in sorted(others)]

    items = [
        shape(
            **record,
            ratios={name: ratio(record.get(name), records[0].get(name)) for name in numbers},
            own_dependencies=marked(own - shared, evidenced),
        )
        for (shape, _), record, own, evidenced in zip(shapes, records, needs, sourced, strict=True)
    ]
    alike = all(shape is shapes[0][0] for shape, _ in shapes)
    return Compare(
        **index.stamp(*(item.kind for item in items)),
        total=len(items),
        items=page_of(items, params, shapes[0][0] if alike else Compared),
        shared_dependencies=marked(shared, set.intersection(*sourced)),
        caveats=[
            *_of_kinds(records),
            *_of_power(records),
            *_of_gaps(records, numbers),
            *_of_each(records),
            *_of_prices(index, nodes, records),
            *_of_labelled_figures(index, nodes),
            *_of_sparsity(index, nodes),
        ],
    )


def _like_with_like(index: Index, names: Sequence[str]) -> list[int]:
    """A name that several kinds of entity have is taken in the kind of the names that are clear."""
    matches = [index.directory.matches(name) for name in names]
    kinds = {index.directory.kinds[found[0]] for found in matches if len(found) == 1}
    return [
        found[0] if len(found) == 1 else index.node_preferring(name, *kinds)
        for name, found in zip(names, matches, strict=True)
    ]


def _is_number(records: Sequence[Mapping[str, Any]], name: str) -> bool:
    return name not in _NO_RATIO and any(type(record.get(name)) in (int, float) for record in records)


def _of_kinds(records: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    kinds = sorted({record["kind"] for record in records})
    if len(kinds) > 1 and set(kinds) <= set(FACILITY_KINDS):
        listed = " and ".join(PLURALS[kind] for kind in kinds)
        yield f"These are of different kinds ({listed}), which are measured differently and can be the same hardware."
    elif len(kinds) > 1:
        listed = ", ".join(map(kind_name, kinds))
        yield f"These are of different kinds ({listed}); only the fields that they share have ratios."
    if len({record["capacity_kind"] for record in records if record.get("capacity_kind")}) > 1:
        yield "The buildouts' capacities are sums over different kinds of facility."
    if "buildout" in kinds:
        yield "Pledges and targets are announcements, not capacity in service."


def _of_power(records: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    it_only = [r["name"] for r in records if r.get("power_mw") is None and r.get("it_power_mw") is not None]
    facility_only = [r["name"] for r in records if r.get("power_mw") is not None and r.get("it_power_mw") is None]
    if facility_only and any(record.get("it_power_mw") is not None for record in records):
        only = f" Only IT power is known of {', '.join(it_only)}." if it_only else ""
        yield (
            "Facility power includes cooling and losses, and IT power does not. "
            f"Only facility power is known of {', '.join(facility_only)}.{only}"
        )


def _of_gaps(records: Sequence[Mapping[str, Any]], numbers: Sequence[str]) -> Iterator[str]:
    basic = [name for name in numbers if any(field.name == name for field in _BASIC)]
    for record in records:
        # A pledge in another currency is known, and has a caveat of its own.
        stated = {"pledged_usd"} if record.get("pledged") else set()
        if lacking := [name for name in basic if name in record and record[name] is None and name not in stated]:
            yield f"{record['name']}: no value for {fields_in_words(lacking)}; missing is unknown, not zero."


def _of_each(records: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for record in records:
        if record.get("caveat"):
            yield f"{record['name']}: {record['caveat']}"
        if record.get("power_estimated"):
            yield f"{record['name']}: its power is the source's estimate, not a reported figure."
        if record.get("status") not in (None, "operational"):
            yield f"{record['name']} is {record['status']}, not in service."
        elif record.get("current") is False:
            yield f"{record['name']} is not a current record: it is an earlier phase, or its source does not count it."


def _of_prices(index: Index, nodes: Sequence[int], records: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    priced = [node for node, record in zip(nodes, records, strict=True) if record.get("price_usd") is not None]
    if len(priced) > 1:
        yield "Prices may be list prices, reported deals or estimates, so ratios of them and per dollar are rough."
    for node in dict.fromkeys(priced):
        claims = index.ledger(node).claims.get(node, [])
        if any(c.predicate == CKG.priceIsModelled and c.preferred and truth_of(c.value) for c in claims):
            yield f"{index.directory.names[node]}: its price is modelled by the source, and is no seller's price."


def _of_labelled_figures(index: Index, nodes: Sequence[int]) -> Iterator[str]:
    labelled = {source.name for source in index.sources.by_name.values() if source.is_model_labelled}
    for node in dict.fromkeys(nodes) if labelled else ():
        stating: dict[str, set[str]] = {}
        for claim in index.ledger(node).claims.get(node, []):
            field = fields.FIELDS_BY_PROPERTY.get(claim.predicate)
            if field and field.type in fields.NUMERIC and claim.preferred:
                stating.setdefault(field.name, set()).add(claim.source)
        if names := fields_in_words(sorted(name for name, sources in stating.items() if sources <= labelled)):
            yield f"{index.directory.names[node]}: model-labelled, with no document behind it: {names}."


def _of_sparsity(index: Index, nodes: Sequence[int]) -> Iterator[str]:
    """Vendors quote twice the dense figure with sparsity, so a factor of two between sources gives that away."""
    chips = [node for node in nodes if index.directory.kinds[node] == "accelerator"]
    if chips:
        yield "Throughputs are dense peaks. Figures with sparsity, which vendors often quote, are twice as high."
    for node in dict.fromkeys(chips):
        claims = index.ledger(node).claims.get(node, [])
        for field in THROUGHPUTS:
            values = sorted((float_of(c.value) or 0, c.source) for c in claims if c.predicate == field.property)
            if values and 1.9 < (ratio(values[-1][0], values[0][0]) or 0) < 2.1:
                (low, modest), (high, generous) = values[0], values[-1]
                yield (
                    f"{index.directory.names[node]}: {generous} gives {high:,g} for {field_words(field.name)} and "
                    f"{modest} {low:,g}. The larger may be a sparse figure."
                )
