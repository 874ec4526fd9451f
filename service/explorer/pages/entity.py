"""An entity's page."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from fastapi import Response

from computekg.analysis.answers.dependencies import dependencies
from computekg.analysis.answers.entities import BuildoutReply, EntityReply, entity
from computekg.analysis.answers.estate import components
from computekg.analysis.answers.facts import Fact
from computekg.analysis.answers.impact import impact
from computekg.analysis.answers.timeline import Timeline, timeline
from computekg.analysis.answers.totals import totals
from computekg.analysis.coverage import coverage_of_kind
from computekg.analysis.index.tallies import NOTHING
from computekg.analysis.neighbourhood import neighbourhood, parts_of
from computekg.analysis.parameters import MAX_LIMIT
from computekg.analysis.questions import QUESTIONS
from computekg.analysis.replies import Coverage, Tally
from computekg.ontology.fields import NUMERIC
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.service.explorer.answers import ask, data_links
from computekg.service.explorer.caveats import Amounts, labelled_in_total
from computekg.service.explorer.charts import TimeChart, time_chart
from computekg.service.explorer.columns import CAPACITY, COUNT, KILOWATTS, TableColumn, columns_for, declared
from computekg.service.explorer.diagram import diagram
from computekg.service.explorer.page_request import Link, PageRequest
from computekg.service.explorer.pages.supply import DEPENDENCY_COLUMNS
from computekg.service.explorer.rendering import render
from computekg.service.explorer.wording import FIELDS
from computekg.wording import counted

_MOST_DEPENDENCIES = 100
_MOST_HEADLINES = 5
_MOST_CHARTS = 2
_OVER_TIME = (*CAPACITY, *declared("it_power_mw", "capital_cost_usd"))
_COMPARABLE = (*FACILITY_KINDS, "accelerator", "buildout", "model")
_PLEDGED_AS = {
    "power_mw": "target_power_mw",
    "capital_cost_usd": "pledged_usd",
    "gpu_count": "target_gpu_count",
    "h100_equivalents": "",
}
_FILTERS_BY_KIND = {
    "organization": {"owner": "Owned by it", "user": "Used by it"},
    "country": {"country": "Located in it"},
    "buildout": {"buildout": "In this buildout"},
}


class Value(NamedTuple):
    """One value of a property, with the fact of each source that states it."""

    fact: Fact
    stated: Sequence[Fact]


class Stake(NamedTuple):
    """The facilities of one kind that stand in some relation to the entity."""

    relation: str
    kind: str
    tally: Tally
    data_through: str | None
    href: str
    labelled: Amounts


class Pledge(NamedTuple):
    """A buildout in one measure."""

    measure: TableColumn
    built: float | None
    projected: float | None
    pledged: float | None
    pledged_as: str
    """The field that holds the pledge."""


def entity_page(visit: PageRequest, node: int) -> Response:
    reply = ask(visit, entity, id=visit.index.directory.ids[node])
    needs = ask(visit, dependencies, id=reply.id, limit=_MOST_DEPENDENCIES)
    has_history = reply.kind in (*FACILITY_KINDS, "buildout")
    history = ask(visit, timeline, id=reply.id, limit=MAX_LIMIT) if has_history else None
    dependents = list(_dependents(visit, reply))
    stakes = [*_holdings(visit, reply), *dependents]
    credited = [credit.source for shown in (reply, needs, history) if shown for credit in shown.credits]
    return render(
        visit,
        "entity",
        entity=reply,
        headlines=_headlines(reply),
        properties={label: list(_values(facts)) for label, facts in _by_label(reply.facts).items()},
        diagram=diagram(neighbourhood(visit.index, node)),
        needs=needs,
        grounds={"path": "shortest"},
        pledges=list(_pledges(reply)) if isinstance(reply, BuildoutReply) else [],
        dependency_columns=DEPENDENCY_COLUMNS,
        whole=parts_of(visit.index, node),
        history=history,
        history_note=_own_note(visit, history) if history else "",
        history_columns=[c for c in _OVER_TIME if history and any(c.of(row) is not None for row in history.items)],
        history_links=data_links(visit, QUESTIONS["timeline"], {"id": reply.id}, history.total) if history else [],
        charts=_charts(history) if history else [],
        stakes=stakes,
        is_own=bool(reply.records) and all(record.source in visit.own_sources for record in reply.records),
        stake_columns=[COUNT, *CAPACITY],
        actions=list(_actions(visit, reply, dependents)),
        links=_links(visit, reply),
        credits=visit.index.stamp(*{stake.kind for stake in stakes}, sources=credited)["credits"],
    )


def _headlines(reply: EntityReply) -> list[TableColumn]:
    numbers = columns_for(field for field in FIELDS.values() if field.type in NUMERIC)
    if reply.kind == "component":
        numbers = [*declared("gpu_count"), *KILOWATTS]
    known = [column for column in numbers if column.of(reply) is not None]
    return [] if reply.kind == "buildout" else known[:_MOST_HEADLINES]


def _pledges(reply: BuildoutReply) -> Iterator[Pledge]:
    for name, pledged in _PLEDGED_AS.items():
        figures = getattr(reply, name), getattr(reply, f"projected_{name}"), getattr(reply, pledged, None)
        if any(figure is not None for figure in figures):
            yield Pledge(declared(name)[0], *figures, pledged)


def _by_label(facts: Sequence[Fact]) -> dict[str, list[Fact]]:
    grouped: dict[str, list[Fact]] = {}
    for fact in facts:
        grouped.setdefault(fact.label, []).append(fact)
    return grouped


def _values(facts: Sequence[Fact]) -> Iterator[Value]:
    """Sources that agree share a line. The values that won come first."""

    def sameness(fact: Fact) -> tuple[bool, str, str]:
        return not fact.preferred, str(fact.value), fact.value_id or ""

    for _, same in groupby(sorted(facts, key=sameness), sameness):
        stated = list(same)
        yield Value(stated[0], stated)


def _own_note(visit: PageRequest, history: Timeline) -> str:
    """Without what a note says of all facilities of the kind, which would read as said of this one."""
    return history.coverage.note.removeprefix(coverage_of_kind(visit.index, history.coverage.kind).note).strip()


def _charts(history: Timeline) -> list[TimeChart]:
    charts = (time_chart(history.items, measure, stepped=True) for measure in _OVER_TIME)
    return [chart for chart in charts if chart][:_MOST_CHARTS]


def _holdings(visit: PageRequest, reply: EntityReply) -> Iterator[Stake]:
    for name, relation in _FILTERS_BY_KIND.get(reply.kind, {}).items():
        # A country without an ISO code, such as a user's own, is nothing that facilities can be filtered by.
        if name != "country" or any(named.id == reply.id for named in visit.countries.values()):
            whole = ask(visit, totals, **{name: reply.id})
            for kind, tally in _by_kind(whole.sum, whole.coverage):
                members = {name: reply.id, "kind": kind}
                href = visit.href("/facilities", {name: reply.id, "in_total": "all"}, kind=kind)
                yield Stake(relation, kind, tally, _newest(visit, kind), href, labelled_in_total(visit, members))


def _dependents(visit: PageRequest, reply: EntityReply) -> Iterator[Stake]:
    asked = {"id": reply.id, "kind": reply.kind if reply.kind in FACILITY_KINDS else None, "limit": 1}
    hit, sourced = ask(visit, impact, **asked), ask(visit, impact, **asked, evidence="sourced")
    kept = dict(_by_kind(sourced.affected, sourced.coverage))
    is_alone = [item.id for item in hit.items] == [reply.id] and hit.total == 1
    usual = "Depending on its suppliers" if reply.kind == "country" else "Depending on it"
    for kind, tally in _by_kind(hit.affected, hit.coverage):
        if kind != reply.kind or not is_alone:
            relation = "Hit by its loss" if kind == reply.kind else usual
            href = visit.href("/impact", id=reply.id, kind=kind)
            yield Stake(relation, kind, tally, _newest(visit, kind), href, _beyond(tally, kept.get(kind, NOTHING)))


def _by_kind(own: Tally, coverage: Coverage) -> list[tuple[str, Tally]]:
    return [(kind, tally) for kind, tally in {coverage.kind: own, **coverage.other_kinds}.items() if tally.count]


def _newest(visit: PageRequest, kind: str) -> str | None:
    return visit.index.histories[kind].data_through


def _beyond(tally: Tally, part: Tally) -> Amounts:
    more = {c.field: round((c.of(tally) or 0) - (c.of(part) or 0), 4) for c in (COUNT, *CAPACITY)}
    return {name: amount for name, amount in more.items() if amount > 0}


def _actions(visit: PageRequest, reply: EntityReply, dependents: Sequence[Stake]) -> Iterator[Link]:
    if dependents:
        yield Link(
            "What if it is lost?", next((s for s in dependents if s.kind == visit.leading_kind), dependents[0]).href
        )
    elif reply.kind in ("component", "service") or (visit.has_estate and reply.kind in FACILITY_KINDS):
        yield Link("What if it is lost?", visit.href("/impact", id=reply.id, kind=reply.kind))
    can_hold = visit.has_estate and reply.kind in (*FACILITY_KINDS, "component")
    if can_hold and (inside := ask(visit, components, part_of=reply.id, limit=0).total):
        yield Link(f"Its {counted(inside, 'component')}", visit.href("/components", part_of=reply.id))
    if reply.kind in _COMPARABLE:
        yield Link("Compare with…", visit.href("/compare", id=reply.id))
    if reply.kind in FACILITY_KINDS and getattr(reply, "gpu_count", None):
        yield Link("Estimate failures", visit.href("/estimate/failures", facility=reply.id))


def _links(visit: PageRequest, reply: EntityReply) -> list[Link]:
    query = f"SELECT ?property ?value ?graph WHERE {{\n  GRAPH ?graph {{ <{reply.iri}> ?property ?value }}\n}}"
    return [
        *data_links(visit, QUESTIONS["entity"], {"id": reply.id}, None),
        Link("Turtle", visit.href(f"/id/{reply.id}", format="turtle")),
        Link("SPARQL", visit.href("/query", query=query)),
    ]
