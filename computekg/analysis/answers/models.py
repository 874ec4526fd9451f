"""Trained models, with their hardware."""

from pydantic import Field

from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.values import read_records
from computekg.analysis.paging import page_of, within_bounds
from computekg.analysis.parameters import FreeWords, Names, Words, any_of, bounded
from computekg.analysis.released import Released, released_within
from computekg.analysis.replies import Entity, FilteredListing, declared
from computekg.analysis.selection import with_subsidiaries, with_variants
from computekg.ontology.fields import MODEL_FIELDS
from computekg.rdf.terms import CKG

ModelFields = declared("ModelFields", MODEL_FIELDS)
ModelBounds = bounded("ModelBounds", MODEL_FIELDS)


class Model(ModelFields, Entity):  # type: ignore[valid-type,misc]
    developers: list[str]
    developer_ids: list[str]
    accelerators: list[str] = Field(description="Its training hardware")
    accelerator_ids: list[str]


class ModelParameters(ModelBounds, Released):  # type: ignore[valid-type,misc]
    developer: Names = any_of("A developer's id or name", "OpenAI")
    accelerator: Names = any_of("Training hardware's id or name; a family covers its variants", "H100")
    certainty: FreeWords = any_of("The source's word for how sure its figures are", "confident")
    source: Words = any_of("A source that says something of it", "catalogue")


class Models(FilteredListing[Model]):
    pass


@kept
def model_rows(index: Index) -> dict[int, Model]:
    directory = index.directory
    developers, hardware = directory.links(CKG.developedBy), directory.links(CKG.trainedOn)
    return {
        node: Model(
            **record,
            **directory.listed("developer", developers.get(node, ())),
            **directory.listed("accelerator", hardware.get(node, ())),
        )
        for node, record in read_records(directory, "model", MODEL_FIELDS).items()
    }


def models(index: Index, params: ModelParameters) -> Models:
    ids, rows = index.directory.ids, model_rows(index)
    chosen = [rows[node] for node in index.stated_by(params.source, rows)]
    if firms := {ids[node] for node in with_subsidiaries(index, "developer", params.developer)}:
        chosen = [row for row in chosen if not firms.isdisjoint(row.developer_ids)]
    if chips := {ids[node] for node in with_variants(index, "accelerator", params.accelerator)}:
        chosen = [row for row in chosen if not chips.isdisjoint(row.accelerator_ids)]
    if words := {word.casefold() for word in params.certainty}:
        chosen = [row for row in chosen if (row.certainty or "").casefold() in words]
    dated, undated = released_within(chosen, params)
    items, unknown = within_bounds(dated, params.bounds())
    return Models(
        **index.stamp("model"), total=len(items), items=page_of(items, params, Model), excluded=undated | unknown
    )
