"""The what-if: what stops, what cannot be replaced and what is at risk if some things are lost."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fastapi import Response

from computekg.analysis.answers.checks import Finding
from computekg.analysis.answers.chokepoints import chokepoints
from computekg.analysis.answers.impact import Impact, impact
from computekg.analysis.estate_tree import Branch, EstateTree
from computekg.analysis.index.losses import losses
from computekg.analysis.loss_figures import Horizon
from computekg.analysis.replies import Named
from computekg.errors import ComputekgError
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.service.explorer import forms
from computekg.service.explorer.answers import PAGE_SIZE, Answer, answer, ask
from computekg.service.explorer.caveats import labelled_in_total
from computekg.service.explorer.columns import CAPACITY, NAME, TableColumn, declared
from computekg.service.explorer.forms import Control
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.pages.estate import hazards, kind_control
from computekg.service.explorer.pages.lists import facility_measures
from computekg.service.explorer.pages.supply import PATH
from computekg.service.explorer.rendering import render

_SUGGESTED_TARGETS = 18
_MOST_SERVICES = 12
_MEASURES = (*CAPACITY, *declared("it_power_mw"))
_SHARES = (
    TableColumn("outage_lost", "Stops", "part"),
    TableColumn("outage_at_risk", "At risk of stopping", "part"),
    TableColumn("supply_lost", "Can't be replaced", "part"),
    TableColumn("supply_at_risk", "Supply at risk", "part"),
)


class Slice(NamedTuple):
    part: str
    """`lost`, `at_risk`, `unknown` or `rest`."""
    amount: float | None
    share: float | None


class Split(NamedTuple):
    """One horizon in one measure."""

    total: float
    slices: Sequence[Slice]


class Labelled(NamedTuple):
    """What rests on model-labelled links: the answer by any evidence, less that by sourced links."""

    lost: float
    exposed: float
    facilities: int


class Tree(NamedTuple):
    top: Branch
    above: Sequence[Named] | None
    """The wholes of the part that is zoomed in on, if one is."""


def impact_page(visit: PageRequest) -> Response:
    if "id" not in visit.given and "also" in visit.given:  # The first box was emptied.
        first, *others = visit.given.pop("also")
        visit.given |= {"id": [first], "also": others} if others else {"id": [first]}
    is_waiting = visit.given.keys() <= {"kind"}
    visit.open_on_leading_kind()
    is_of_facilities = visit.value("kind", "cluster").lower() in FACILITY_KINDS
    sizes = facility_measures(visit)[:1] if is_of_facilities else []
    asked, is_narrowed = _asked(visit, is_waiting, f"-{sizes[0].field}" if sizes else None)
    reply, context = asked.reply, dict[str, object]()
    if reply:
        context = _figures(asked, reply) | _of_estate(asked, reply)
        size = [context["measure"]] if is_narrowed and sizes and context["measure"] else sizes
        context["columns"] = [NAME, *size, *([*_shares(reply), PATH] if reply.verdict == "affected" else [])]
    elif is_waiting:
        kind = visit.value("kind", "cluster") if is_of_facilities else None
        context["suggested"] = ask(visit, chokepoints, kind=kind, evidence="sourced", limit=_SUGGESTED_TARGETS).items
        context["hazards"] = hazards(visit, visit.own_sources)
    form = forms.form(asked, _controls(visit, is_narrowed))
    return render(
        visit, "impact", asked.status, answer=asked, form=form, links=asked.links(), is_narrowed=is_narrowed, **context
    )


def _shares(reply: Impact) -> list[TableColumn]:
    """Those in which any row has something, without the supply's where they repeat the outage's."""
    are_alike = all(i.outage_lost == i.supply_lost and i.outage_at_risk == i.supply_at_risk for i in reply.items)
    told = _SHARES[:2] if are_alike else _SHARES
    return [column for column in told if any(map(column.of, reply.items))] or [_SHARES[0]]


def _asked(visit: PageRequest, is_waiting: bool, sort: str | None) -> tuple[Answer[Impact], bool]:
    """A loss that stays within the user's own facilities is weighed against those, and not against the world's."""

    def asking(**defaults: Any) -> Answer[Impact]:
        return answer(visit, impact, wait=is_waiting, of_page=["zoom"], limit=PAGE_SIZE // 2, sort=sort, **defaults)

    asked = asking()
    if asked.reply and visit.own_sources and "source" not in visit.given:
        own = asking(source=visit.own_sources)
        if own.reply and _hit(own.reply) == _hit(asked.reply) and _are_own(visit, asked.reply):
            return own, True
    return asked, False


def _hit(reply: Impact) -> list[int]:
    return [reply.affected.count, *(tally.count for tally in reply.coverage.other_kinds.values())]


def _targets(visit: PageRequest, reply: Impact) -> list[int]:
    return sorted(visit.index.node(target.id) for target in (reply.target, *reply.also))


def _are_own(visit: PageRequest, reply: Impact) -> bool:
    targets = _targets(visit, reply)
    return visit.index.stated_by(visit.own_sources, targets) == targets


def _controls(visit: PageRequest, is_narrowed: bool) -> list[Control]:
    source = forms.source(visit)
    return [
        Control("id", "If this is lost", "A firm, chip, country or part", suggests=""),
        Control("also", "and", "Another, at the same time", suggests="", boxes=len(visit.given.get("also", ())) + 1),
        kind_control(visit, "component", "service"),
        source._replace(choices={**(source.choices or {}), "": "Your own"}) if is_narrowed else source,
        forms.EVIDENCE,
        forms.country(visit),
        forms.OWNER,
        forms.USER,
        forms.ACCELERATOR,
        Control("since", "Added after", "YYYY-MM-DD"),
        forms.AS_OF,
    ]


def _figures(asked: Answer[Impact], reply: Impact) -> dict[str, object]:
    tallies, total = (reply.affected, reply.other_suppliers, reply.unknown), reply.supply.total
    count = sum(tally.count for tally in tallies)
    lacking = {column.field: sum(getattr(tally.missing, column.field) for tally in tallies) for column in _MEASURES}
    known = [column for column in _MEASURES if column.of(total)]
    # The hit facilities must have the measure, or a loss of them would read as none.
    telling = [c for c in known if 2 * getattr(reply.affected.missing, c.field) <= reply.affected.count] or known
    measure = next((c for c in telling if 2 * lacking[c.field] <= count), next(iter(telling), None))
    params = asked.params
    is_whole = params.kind in FACILITY_KINDS and not params.since
    return {
        "measure": measure,
        "known_measures": known,
        "count": count,
        "lacking": lacking,
        "outage": measure and split(reply.outage, measure),
        "supply": measure and split(reply.supply, measure),
        "world": reply.world and split(reply.world, CAPACITY[0]),
        "labelled": _labelled(asked, reply, measure),
        "labelled_total": labelled_in_total(asked.visit, asked.given) if is_whole else {},
        "world_measure": CAPACITY[0],
        "grounds": {
            "also": [target.id for target in (reply.target, *reply.also)] if reply.also else None,
            "evidence": asked.given.get("evidence"),
            "as_of": params.as_of,
            "since": params.since,
        },
    }


def split(horizon: Horizon, measure: TableColumn) -> Split:
    total = measure.of(horizon.total)
    amounts = {part: measure.of(getattr(horizon, part)) for part in ("lost", "at_risk", "unknown")}
    rest = total - sum(filter(None, amounts.values()))
    amounts["rest"] = rest if rest > total * 1e-6 else 0
    return Split(total, [Slice(p, n, None if n is None or not total else n / total) for p, n in amounts.items()])


def _labelled(asked: Answer[Impact], reply: Impact, measure: TableColumn | None) -> Labelled:
    is_sourced = reply.evidence == "sourced"
    other = _again(asked, evidence="any" if is_sourced else "sourced")
    wide, narrow = (other, reply) if is_sourced else (reply, other)

    def more(*parts: str) -> float:
        one, another = (
            sum(measure.of(getattr(side.supply, part)) or 0 for part in parts if measure) for side in (wide, narrow)
        )
        return max(0, round(one - another, 5))

    return Labelled(more("lost"), more("lost", "at_risk"), wide.affected.count - narrow.affected.count)


def _again(asked: Answer[Impact], **changes: object) -> Impact:
    return ask(asked.visit, impact, **{**asked.given, "limit": 0, "offset": None, "sort": None, **changes})


def _of_estate(asked: Answer[Impact], reply: Impact) -> dict[str, object]:
    """The tree, the services and the standing hazards, where the question is about the user's own facilities."""
    visit, index = asked.visit, asked.visit.index
    if not visit.own_sources:
        return {}
    own = [name for name in _sources(visit, asked.given) if name in visit.own_sources]
    if not own:
        return {"own_hit": 0 if "source" in asked.given else _again(asked, source=visit.own_sources).affected.count}
    scenario = {name: asked.given.get(name) for name in ("id", "also", "evidence")}
    tree = EstateTree(index, losses(index).scenario(tuple(_targets(visit, reply)), reply.evidence))
    standing = hazards(visit, own)
    services = ask(visit, impact, **scenario, kind="service", source=own, limit=_MOST_SERVICES)
    return {
        "is_own": True,
        "tree": _tree(visit, tree, own),
        "services": services,
        "service_columns": [NAME, *_shares(services), PATH],
        "doubted_roles": tree.doubted_roles,
        "hazards": standing,
        "overloads": list(_overloaded(visit, reply, tree, standing.overloads)) if standing else [],
    }


def _overloaded(visit: PageRequest, reply: Impact, tree: EstateTree, overloads: Sequence[Finding]) -> Iterator[Finding]:
    """The warnings that this loss brings about, of the feeds that outlast it."""
    causes = [f" without {target.name}, " for target in (reply.target, *reply.also)]
    for finding in overloads:
        if any(cause in finding.message for cause in causes) and not tree.stops(visit.index.node(str(finding.entity))):
            yield finding


def _sources(visit: PageRequest, given: Mapping[str, Any]) -> Iterator[str]:
    return (visit.index.sources.named(name).name for name in given.get("source", ()))


def _tree(visit: PageRequest, tree: EstateTree, sources: Sequence[str]) -> Tree | None:
    try:
        zoomed = visit.index.node(visit.value("zoom")) if "zoom" in visit.given else None
    except ComputekgError:  # The address may be older than the part's name, and the whole tree is the next best.
        zoomed = None
    if zoomed is not None and zoomed in tree:
        return Tree(tree.below(zoomed), tree.above(zoomed))
    top = tree.whole(sources)
    return Tree(top, None) if top else None
