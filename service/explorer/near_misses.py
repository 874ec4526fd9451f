"""Where to look when a question has no rows: the nearest questions that have some."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from computekg.analysis.answers.chokepoints import Chokepoints
from computekg.analysis.answers.impact import Impact
from computekg.analysis.answers.totals import Totals
from computekg.analysis.parameters import FacilityFilters
from computekg.errors import ComputekgError
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.service.explorer.answers import Answer
from computekg.service.explorer.forms import label_of
from computekg.wording import kind_name

_NO_FILTERS = frozenset({"sort", "limit", "offset", "by", "measure", "current", "verdict", "also"})
_MOST_FILTERS = 8


class NearMiss(NamedTuple):
    rows: int
    words: str
    """What follows the number."""
    href: str


def near_misses(answer: Answer[Any]) -> list[NearMiss]:
    """Each differs from the question in one parameter."""
    return [*_with_rows(answer, _wider(answer), _rows_in)]


def used_by_owner(answer: Answer[Any]) -> list[NearMiss]:
    """Labs own little of what they run on, so asking for what one owns also points to what it uses."""
    owners = answer.given.get("owner")
    if not (answer.reply and owners and isinstance(answer.params, FacilityFilters)) or answer.given.get("user"):
        return []
    swaps = ((kind, {"kind": kind, "owner": None, "user": owners, "in_total": None}) for kind in FACILITY_KINDS)
    found = _with_rows(answer, swaps, _facilities_in)
    return [one._replace(words=kind_name(one.words, one.rows)) for one in found]


def _rows_in(reply: Any) -> int:
    """Totals have a row for each group, and the facilities are what is missed."""
    rows: int = _facilities_in(reply) if isinstance(reply, Totals) else reply.total
    return rows


def _facilities_in(reply: Any) -> int:
    """Those that its figures are of, which need not be its rows."""
    if isinstance(reply, Impact):
        return reply.affected.count + reply.other_suppliers.count + reply.unknown.count
    facilities: int = reply.sum.count if isinstance(reply, Totals | Chokepoints) else reply.total
    return facilities


def _wider(answer: Answer[Any]) -> Iterator[tuple[str, Mapping[str, object]]]:
    params = answer.params
    kept = {*_NO_FILTERS, *(name for name, field in type(params).model_fields.items() if field.is_required())}
    if isinstance(params, FacilityFilters):
        kept.add("kind")
        if params.current != "any":
            yield "among all records, current or not", {"current": "any"}
        yield from ((f"among {kind_name(k, 2)}", {"kind": k}) for k in FACILITY_KINDS if k != params.kind)
    for name in [name for name in answer.visit.given if name not in kept][:_MOST_FILTERS]:
        yield f"without the filter “{label_of(name, type(params))}”", {name: None}


def _with_rows(
    answer: Answer[Any], changes: Iterator[tuple[str, Mapping[str, object]]], count: Callable[[Any], int]
) -> Iterator[NearMiss]:
    for words, change in changes:
        try:
            reply: Any = answer.visit.session.ask(answer.question, {**answer.given, **change, "limit": 0, "sort": None})
        except ComputekgError:  # A filter need not suit another kind.
            continue
        if rows := count(reply):
            yield NearMiss(rows, words, answer.visit.here(**change, sort=None))
