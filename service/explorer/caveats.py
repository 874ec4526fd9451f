"""Which of a row's values, and how much of a sum, are projected or model-labelled, so that every page can mark them."""

from collections.abc import Mapping
from dataclasses import replace

from computekg.analysis.answers.facts import facts_of
from computekg.analysis.grouping import GroupedFilters, group
from computekg.analysis.index.arrays import ints, mask_of
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.values import last_day
from computekg.analysis.replies import SUMMED, WHOLE, Named
from computekg.analysis.selection import Criteria
from computekg.ontology.tenants import ROLES
from computekg.rdf.terms import CKG, local_name
from computekg.service.explorer.page_request import PageRequest

Amounts = Mapping[str, float]
"""By summed field, and `count`. One that would be zero is left out."""

_PER = {"watt": "tdp_w", "dollar": "price_usd"}
_LINKS = {
    **{name: role.link for name, role in ROLES.items()},
    **{"country": CKG.country, "buildout": CKG.inBuildout, "accelerator": CKG.runsOn, "vendor": CKG.runsOn},
}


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


@kept
def _unsourced(index: Index) -> set[int]:
    """The entities of which no other source speaks."""
    others = (index.sources.subjects[name] for name, one in index.sources.by_name.items() if not one.is_model_labelled)
    return set(_labelled_subjects(index).values()).difference(*others)


def _only_labelled(index: Index, node: int, attribute: str, value: str) -> bool:
    facts = [fact for fact in facts_of(index, node) if fact.preferred and getattr(fact, attribute) == value]
    return bool(facts) and all(fact.model_labelled for fact in facts)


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
    if linked:
        return _only_labelled(visit.index, node, "value_id", linked)
    if field:
        return _only_labelled(visit.index, node, "field", field)
    return node in _unsourced(visit.index) and not _is_named_by_a_source(visit.index, node)


def _is_named_by_a_source(index: Index, node: int) -> bool:
    """A source that says nothing of a utility may still name it as a site's."""
    linking = {name for links in index.ledger(node).incoming.get(node, {}).values() for name in links.sources}
    return any(not source.is_model_labelled for name, source in index.sources.by_name.items() if name in linking)


def labelled_in_totals(visit: PageRequest, given: Mapping[str, object]) -> dict[str | None, Amounts]:
    """By a group's key, and `all`: what a total holds only on the word of a model-labelled source.

    That source gives the figure, or the facility itself, or the link by which it is chosen or grouped.
    """
    index, taken = visit.index, GroupedFilters.model_fields.keys() - {"sort"}
    params = GroupedFilters.parse({name: value for name, value in given.items() if name in taken})
    selection = Criteria(index, params).select()
    positions, counted = selection.table.positions, selection.counted.mask
    nodes = [node for node in _labelled_subjects(index).values() if node in positions and counted[positions[node]]]

    def by_link(name: str | None) -> set[int]:
        link = _LINKS.get(name or "")
        return {node for node in nodes if link and _only_labelled(index, node, "property", local_name(link))}

    chosen = _unsourced(index).intersection(nodes).union(*(by_link(n) for n in _LINKS if getattr(params, n, None)))
    grouped = by_link(params.by)
    found: dict[str | None, dict[str, float]] = {}
    for field in ("count", *SUMMED) if nodes else ():
        own = chosen.union(node for node in nodes if _only_labelled(index, node, "field", field))
        whole, in_groups = (
            replace(selection, listed=mask_of(ints(positions[node] for node in some), len(counted)))
            for some in (own, own | grouped)
        )
        records = [{**WHOLE, **vars(whole.tally())}]
        if params.by and (own or grouped):
            groups = group(index, in_groups, params.by, params.confidence)
            records += groups.records(groups.occupied)
        for record in (record for record in records if record[field]):
            found.setdefault(record["key"], {})[field] = record[field]
    return dict(found)


def labelled_in_total(visit: PageRequest, given: Mapping[str, object]) -> Amounts:
    return labelled_in_totals(visit, {**given, "by": None}).get(WHOLE["key"], {})
