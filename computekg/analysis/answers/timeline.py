"""How a site, a cluster or a buildout has grown, and is projected to."""

from collections.abc import Iterator

from pydantic import Field

from computekg.analysis.answers.buildouts import buildout_rows, changes_of, members_of
from computekg.analysis.answers.series import Dated
from computekg.analysis.coverage import coverage_of_kind, is_projected, passed_over
from computekg.analysis.flat import columns_of
from computekg.analysis.index.arrays import ints, mask_of
from computekg.analysis.index.facility_table import FacilityTable, State
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.values import first_day
from computekg.analysis.paging import page_of_rows
from computekg.analysis.parameters import Name, Page, entity_name
from computekg.analysis.replies import Chips, Coverage, Entity, Listing, Named, declared
from computekg.errors import ParameterError
from computekg.ontology.fields import FACILITY_FIELDS, NUMERIC
from computekg.rdf.terms import CKG
from computekg.rdf.walks import reachable

_NUMBERS = [field for field in FACILITY_FIELDS if field.type in NUMERIC]
FacilityNumbers = declared("FacilityNumbers", _NUMBERS)


class TimelineParameters(Page):
    id: Name = entity_name("A facility or a buildout", "Stargate")


class Moment(FacilityNumbers, Dated):  # type: ignore[valid-type,misc]
    id: str = Field(description="The phase, the site or the buildout that the numbers are of")
    name: str
    chips: list[Chips] = Field(default_factory=list)
    count: int | None = Field(None, description="For a buildout, how many facilities the sums are over")
    missing: dict[str, int] = Field(
        default_factory=dict, description="For a buildout, how many of them lack each field"
    )


class Timeline(Listing[Moment]):
    subject: Entity
    kind: str = Field(description="The kind of facility that the numbers are of", examples=["site"])
    data_through: str | None = Field(description="The newest date of that kind that is not a projection")
    undated: list[Named] = Field(description="Phases that have no date, and so no place among the items")
    coverage: Coverage


def timeline(index: Index, params: TimelineParameters) -> Timeline:
    node = index.node_preferring(params.id, *index.tables, "buildout")
    kind = index.directory.kinds[node]
    undated: list[int] = []
    remark = ""
    if kind == "buildout":
        kind = present.table.kind if (present := members_of(index, node)) else "site"
        moments = list(_of_buildout(index, node, kind))
        remarks = (buildout_rows(index)[node].caveat, passed_over(index, kind, present.listed) if present else "")
        remark = " ".join(filter(None, remarks))
    elif kind not in index.tables:
        name = index.directory.names[node]
        raise ParameterError("id", f"{name} is of the kind {kind}; only facilities and buildouts have a timeline")
    elif index.histories[kind].has_observations[index.tables[kind].positions[node]]:
        table = index.tables[kind]
        moments = list(_observed(index, table, node))
        remark = passed_over(index, kind, mask_of(ints([table.positions[node]]), table.size))
    else:
        moments, undated = _phases(index, index.tables[kind], node)
    return Timeline(
        **index.stamp(kind),
        kind=kind,
        data_through=index.histories[kind].data_through,
        total=len(moments),
        items=page_of_rows(moments, params, columns_of(Moment)),
        subject=Entity(**index.directory.identity(node)),
        undated=[index.directory.named(phase) for phase in undated],
        coverage=coverage_of_kind(index, kind, remark, projected=any(moment.projected for moment in moments)),
    )


def _moment(table: FacilityTable, state: State, position: int, day: str, projected: bool) -> Moment:
    record = table.record(state, position)
    shown = ("id", "name", "chips", *(field.name for field in _NUMBERS))
    return Moment(date=day, projected=projected, **{name: record[name] for name in shown})


def _observed(index: Index, table: FacilityTable, node: int) -> Iterator[Moment]:
    history, position = index.histories[table.kind], table.positions[node]
    for day in history.changes(mask_of(ints([position]), table.size)):
        state = history.on(day)
        yield _moment(
            table, state, position, day.isoformat(), state.projected is not None and state.projected.item(position)
        )


@kept
def _neighbouring_phases(index: Index) -> tuple[dict[int, set[int]], dict[int, set[int]]]:
    """Each phase's earlier and later ones."""
    pairs = [(old, new) for old, found in index.directory.links(CKG.supersededBy).items() for new in found]
    pairs += [(old, new) for new, found in index.directory.links(CKG.buildsUpon).items() for old in found]
    earlier: dict[int, set[int]] = {}
    later: dict[int, set[int]] = {}
    for old, new in pairs:
        earlier.setdefault(new, set()).add(old)
        later.setdefault(old, set()).add(new)
    return earlier, later


def _phases(index: Index, table: FacilityTable, node: int) -> tuple[list[Moment], list[int]]:
    earlier, later = _neighbouring_phases(index)

    def before(phase: int) -> set[int]:
        return set(reachable([phase], earlier))

    related = (before(node) | set(reachable([node], later))) & table.positions.keys()
    history, moments, undated = index.histories[table.kind], [], []
    for phase in sorted(related, key=lambda phase: (len(before(phase)), phase)):
        position = table.positions[phase]
        if since := table.present.columns["operational_since"][position]:
            ahead = history.planned[position] or history.start[position] > history.editions[position]
            moments.append(_moment(table, table.present, position, str(since), bool(ahead)))
        else:
            undated.append(phase)
    return sorted(moments, key=lambda moment: first_day(moment.date)), undated


def _of_buildout(index: Index, node: int, kind: str) -> Iterator[Moment]:
    for day in changes_of(index, node, kind):
        if selection := members_of(index, node, kind, day):
            sums = selection.state.sums.record(selection.counted.mask)
            named = {"id": index.directory.ids[node], "name": index.directory.names[node]}
            yield Moment(date=day.isoformat(), projected=is_projected(selection), **named, **sums)
