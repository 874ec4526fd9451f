"""Which of a row's values are projected or model-labelled, so that every table can mark them."""

from computekg.analysis.answers.facts import facts_of
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.values import last_day
from computekg.analysis.replies import Named
from computekg.service.explorer.page_request import PageRequest

_PER = {"watt": "tdp_w", "dollar": "price_usd"}


def is_projected(visit: PageRequest, row: object) -> bool:
    """Whether a facility's values on the page's `as_of` are later than what its source observed."""
    if not (visit.value("as_of") and isinstance(row, Named) and row.kind in visit.index.histories):
        return False
    projected = visit.index.histories[row.kind].on(last_day(visit.value("as_of"))).projected
    position = visit.index.tables[row.kind].positions[visit.index.node(row.id)]
    return projected is not None and bool(projected[position])


@kept
def _labelled_subjects(index: Index) -> dict[str, int]:
    names = (source.name for source in index.sources.by_name.values() if source.is_model_labelled)
    return {index.directory.ids[node]: node for name in names for node in index.sources.subjects[name]}


def is_labelled(visit: PageRequest, row: object, field: str = "", linked: str = "") -> bool:
    """Whether only a model-labelled source states this field of the row, or its link to the entity `linked`.

    With neither, whether no other source has the row at all.
    """
    node = _labelled_subjects(visit.index).get(row.id) if isinstance(row, Named) else None
    if node is None:
        return False
    amount, _, per = field.partition("_per_")
    if per in _PER:
        return is_labelled(visit, row, amount) or is_labelled(visit, row, _PER[per])
    facts = [fact for fact in facts_of(visit.index, node) if fact.preferred]
    if linked:
        facts = [fact for fact in facts if fact.value_id == linked]
    elif field:
        facts = [fact for fact in facts if fact.field == field]
    return bool(facts) and all(fact.model_labelled for fact in facts)
