"""Replies for people: a table of the columns that matter, paths as trees, and what the figures cover."""

from collections.abc import Sequence
from functools import singledispatch

from computekg.analysis.answers.buildouts import Buildouts
from computekg.analysis.answers.compare import Compare
from computekg.analysis.answers.dependencies import Dependencies
from computekg.analysis.answers.entities import EntityReply
from computekg.analysis.answers.estimates import Estimate
from computekg.analysis.answers.facts import Fact
from computekg.analysis.answers.search import Matches
from computekg.analysis.answers.stock import Stock, StockGroup
from computekg.analysis.answers.totals import Totals
from computekg.analysis.answers.why import Statement, Why
from computekg.analysis.flat import flat_table
from computekg.analysis.replies import SUMMED, Coverage, Listing, Reply, Tally
from computekg.cli.findings import described
from computekg.cli.loss import grow, show_chokepoints, show_impact
from computekg.cli.terminal import Branches, say, show, show_table, show_tree, written
from computekg.wording import counted

_NOT_COMPARED = ("id", "iri", "name", "own_dependencies", "caveat", "snapshot")
_NO_FIGURES = ("assumptions", "snapshot")


def show_reply(reply: Reply, columns: Sequence[str]) -> None:
    if _show_own_way(reply) is NotImplemented:
        _show_columns(reply, columns)
    if isinstance(reply, Listing) and len(reply.items) < reply.total:
        say(f"{len(reply.items):,} of {reply.total:,} shown; --limit and --offset give more.")
    if isinstance(reply, Matches):
        show(*filter(None, [reply.note]))
        show(*(f"Ontology {term.type}: {term.name} ({term.label})" for term in reply.terms))
    if isinstance(reply, Buildouts):
        show(*(f"caveat: {item.name}: {item.caveat}" for item in reply.items if item.caveat))
    if isinstance(coverage := getattr(reply, "coverage", None), Coverage):
        _show_coverage(coverage)
    if credits := [f"{credit.source} ({credit.age})" for credit in reply.credits]:
        say(f"Sources: {', '.join(credits)}. `computekg sources` gives credits and licences.")


@singledispatch
def _show_own_way(reply: Reply) -> object:
    return NotImplemented


def _show_columns(reply: Reply, wanted: Sequence[str]) -> None:
    """A column with no value in it is left out."""
    columns, rows = flat_table(reply)
    places = [columns.index(name) for name in dict.fromkeys(wanted) if name in columns]
    places = [place for place in places if not rows or any(row[place] is not None for row in rows)]
    show_table([columns[place] for place in places], [[row[place] for place in places] for row in rows])


def _show_coverage(coverage: Coverage) -> None:
    show("", coverage.note)
    show(*(f"Left out, {reason}: {count:,}" for reason, count in coverage.excluded.items()))
    for kind, tally in coverage.other_kinds.items():
        if tally.count:
            figures = ((tally.power_mw, "MW"), (tally.h100_equivalents, "H100 equivalents"))
            known = "".join(f", {written(value)} {unit}" for value, unit in figures if value is not None)
            show(f"Not included, as the kinds overlap: {counted(tally.count, kind)}{known}")


def _show_tallies(heading: str, tallies: Sequence[tuple[str, Tally]], lows: Sequence[float | None] = ()) -> None:
    fields = [name for name in SUMMED if any(getattr(tally, name) is not None for _, tally in tallies)]

    def lacking(tally: Tally) -> str:
        return ", ".join(f"{name} {count:,}" for name in fields if (count := getattr(tally.missing, name)))

    rows = [
        [label, tally.count, *(getattr(tally, name) for name in fields), lacking(tally)] for label, tally in tallies
    ]
    headers = [heading, "count", *fields, "members without"]
    if any(low is not None for low in lows) and "h100_equivalents" in fields:
        place = headers.index("h100_equivalents") + 1
        headers.insert(place, "low")
        for row, low in zip(rows, lows, strict=True):
            row.insert(place, low)
    show_table(headers, rows)


@_show_own_way.register
def _show_totals(reply: Totals) -> None:
    groups = [(group.name or "(none given)", group) for group in reply.items] if reply.by else []
    lows = [group.low.h100_equivalents if group.low else None for group in reply.items] if reply.by else []
    _show_tallies(reply.by or "", [*groups, ("all", reply.sum)], [*lows, None])
    if reply.groups_overlap:
        show("", "The groups overlap: a facility can be in several.")


@_show_own_way.register
def _show_stock(reply: Stock) -> None:
    columns = ("h100_equivalents", "low", "high", "gpu_count")
    rows: list[tuple[str | None, str | None, StockGroup]] = [(point.date, point.name, point) for point in reply.series]
    rows = rows or [(reply.date, group.name, group) for group in reply.items]
    table = [[day, name or "(no known model)", *(getattr(tally, c) for c in columns)] for day, name, tally in rows]
    if reply.by and reply.sum and not reply.series:
        table.append([reply.date, "all", *(getattr(reply.sum, column) for column in columns)])
    if table:
        show_table(("date", reply.by or "", *columns), table)
        show("")
    show(*reply.notes)


@_show_own_way.register
def _show_entity(reply: EntityReply) -> None:
    show(
        f"{reply.name} ({reply.kind}, {reply.id})",
        *([f"Also: {'; '.join(reply.aliases)}"] if reply.aliases else []),
        "",
    )
    rows = [
        (
            fact.label,
            f"{written(fact.value)} {fact.unit or ''}".rstrip() + _standing(fact),
            fact.source,
            fact.edition,
            fact.confidence or "",
        )
        for fact in reply.facts
    ]
    if rows:
        show_table(("fact", "value", "source", "edition", "confidence"), rows)
        show("")
    for links in reply.linked_from:
        names = "; ".join(item.name for item in links.items[:5]) + ("; …" if links.total > 5 else "")
        show(f"Linked from {links.total:,} by {links.property}: {names}")
    notes = (note.text for note in reply.notes if all(note.text != fact.note for fact in reply.facts))
    show(*(f"note: {text}" for text in (getattr(reply, "caveat", None), *notes) if text))
    cited: dict[str, dict[str, None]] = {}
    for fact in reply.facts:
        if fact.preferred and not fact.parts_counted and (fact.note or fact.source_url):
            cited.setdefault(" ".join(filter(None, (fact.note, fact.source_url))), {})[fact.label] = None
    show(*(f"grounds for {', '.join(labels)}: {grounds}" for grounds, labels in cited.items()))
    show(*described(reply.findings, None))


def _standing(fact: Fact) -> str:
    if fact.parts_counted:
        return f" (sum of {fact.parts_counted:,}" + (
            f"; {fact.parts_lacking:,} state none)" if fact.parts_lacking else ")"
        )
    return "" if fact.preferred else " (not preferred)"


@_show_own_way.register
def _show_dependencies(reply: Dependencies) -> None:
    branches: Branches = {}
    for item in reply.items:
        grow(branches, item.path)
    show_tree(reply.subject.name, branches or {"no known dependency": {}})
    for evidenced, words in ((True, "and evidenced"), (False, "but not evidenced")):
        if classes := dict.fromkeys(item.class_ for item in reply.expected if item.evidenced == evidenced):
            show("", f"Expected by the ontology {words}: {', '.join(classes)}")


_show_own_way.register(show_impact)
_show_own_way.register(show_chokepoints)


@_show_own_way.register
def _show_comparison(reply: Compare) -> None:
    columns, rows = flat_table(reply)
    table = []
    for place, name in enumerate(columns):
        is_detail = name in _NOT_COMPARED or name.startswith("ratios_") or name.endswith(("_id", "_ids"))
        if not is_detail and any(row[place] is not None for row in rows):
            ratios = [None, *(item.ratios.get(name) for item in reply.items[1:])]
            cells = zip(rows, ratios, strict=True)
            table.append([name, *(written(row[place]) + (f" (×{by:,.2f})" if by else "") for row, by in cells)])
    show_table(["", *(item.name for item in reply.items)], table)
    show("", f"Shared dependencies: {'; '.join(map(str, reply.shared_dependencies)) or 'none known'}")
    show(*(f"{i.name} also: {'; '.join(map(str, i.own_dependencies))}" for i in reply.items if i.own_dependencies))
    show(*(f"caveat: {caveat}" for caveat in reply.caveats))


@_show_own_way.register
def _show_proof(reply: Why) -> None:
    def words(statement: Statement) -> str:
        return f"{statement.subject_name} {statement.relation} {statement.object_name}"

    def key(statement: Statement) -> tuple[str, str, str]:
        return statement.subject, statement.relation, statement.object

    steps = {key(step.conclusion): step for step in reply.steps}
    places: dict[tuple[str, str, str], list[str]] = {}
    for fact in reply.facts:
        places.setdefault(key(fact), []).append(fact.source + (f", row {fact.row}" if fact.row else ""))

    def proof(statement: Statement) -> Branches:
        step = steps.pop(key(statement), None)
        if step is None:
            return {f"{words(statement)}  [{'; '.join(places.get(key(statement), ['as above']))}]": {}}
        premises = {label: below for premise in step.premises for label, below in proof(premise).items()}
        return {words(statement): {f"axiom: {step.axiom}": {}, **premises}}

    show_tree(reply.summary, proof(reply.statement) if reply.holds else {})


@_show_own_way.register
def _show_estimate(reply: Estimate) -> None:
    columns, (row,) = flat_table(reply)
    figures = [(name, cell) for name, cell in zip(columns, row, strict=True) if name not in _NO_FIGURES]
    show_table(("figure", "value"), figures)
    show("", *(f"assumes: {assumption}" for assumption in reply.assumptions))
