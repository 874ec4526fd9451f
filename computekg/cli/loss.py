"""`impact` and `chokepoints` for people. They lead with what stops and what cannot be replaced."""

from collections.abc import Iterator, Sequence

from computekg.analysis.answers.chokepoints import Chokepoint, Chokepoints
from computekg.analysis.answers.impact import Exposed, Impact
from computekg.analysis.loss_figures import Amounts, Horizon
from computekg.analysis.replies import Step
from computekg.cli.terminal import Branches, show, show_table, show_tree, written
from computekg.reasoner.loss.holders import MEASURES
from computekg.wording import counted, figure, kind_name, percent

_UNITS = {
    "gpu_count": "accelerators",
    "it_power_mw": "MW of IT power",
    "power_mw": "MW",
    "h100_equivalents": "H100 equivalents",
}


def grow(branches: Branches, path: Sequence[Step]) -> None:
    for step in path:
        branches = branches.setdefault(f"{step.relation} {step.to_name}  [{step.source}]", {})


def show_impact(reply: Impact) -> None:
    show(
        f"Without {' and '.join(target.name for target in (reply.target, *reply.also))}:",
        f"  Stops now: {_headline(reply.outage, reply)}",
        f"  Cannot be built again: {_headline(reply.supply, reply)}",
        "",
    )
    if measures := [name for name in MEASURES if getattr(reply.supply.total, name)]:
        rows = [
            [f"{horizon} {part}", *(getattr(getattr(getattr(reply, horizon), part), name) for name in measures)]
            for horizon in ("outage", "supply")
            for part in ("lost", "at_risk", "unknown")
        ]
        show_table(["", *measures], [*rows, ["total", *(getattr(reply.supply.total, name) for name in measures)]])
        show("")
    labelled = reply.affected.model_labelled
    show(
        f"Affected: {counted(reply.affected.count, reply.coverage.kind)}"
        + (f", {labelled:,} only through a model-labelled link" if labelled else "")
        + f". With other suppliers: {reply.other_suppliers.count:,}. Unknown: {reply.unknown.count:,}."
    )
    branches: Branches = {}
    for item in reply.items:
        grow(branches.setdefault(f"{item.name} ({item.id}){_fate(item)}", {}), item.path)
    if branches:
        show("")
        show_tree(reply.verdict, branches)
    show("", *reply.notes)


def _headline(horizon: Horizon, reply: Impact) -> str:
    kind, tallies = reply.coverage.kind, (reply.affected, reply.other_suppliers, reply.unknown)

    def some(amounts: Amounts) -> str | None:
        if measure := next((name for name in _UNITS if getattr(amounts, name)), None):
            amount, total = getattr(amounts, measure), getattr(horizon.total, measure)
            # Facilities that lack the measure are not in the share's base.
            base = " of those counted" if any(getattr(tally.missing, measure) for tally in tallies) else ""
            return f"{figure(amount)} {_UNITS[measure]} ({percent(amount / total)}{base})"
        is_unsized = all(getattr(amounts, name) is None for name in _UNITS)
        return f"some {kind_name(kind, 2)}, with no figures to sum" if is_unsized else None

    others = (("at risk", some(horizon.at_risk)), ("unknown", some(horizon.unknown)))
    return "; ".join([some(horizon.lost) or "nothing known", *(f"{word}: {text}" for word, text in others if text)])


def _fate(item: Exposed) -> str:
    def parts() -> Iterator[tuple[float, str]]:
        yield item.outage_lost, "stops"
        yield item.outage_at_risk, "at risk of stopping"
        if (item.supply_lost, item.supply_at_risk) != (item.outage_lost, item.outage_at_risk):
            yield item.supply_lost, "cannot be built again"
            yield item.supply_at_risk, "at risk in supply"

    told = ", ".join(words if share == 1 else f"{percent(share)} {words}" for share, words in parts() if share)
    return f": {told}" if told else ": no counted capacity is exposed" if item.verdict == "affected" else ""


def show_chokepoints(reply: Chokepoints) -> None:
    measure = reply.measure if reply.measure in MEASURES else None

    def share(value: float | None) -> str:
        return percent(value) if value != 0 else "-"

    def stops(item: Chokepoint) -> float | None:
        amount, total = (getattr(part, measure or "gpu_count") for part in (item.outage.lost, item.outage.total))
        return amount / total if amount is not None and total else None

    if reply.type == "component":
        wanted = [name for name in ("gpu_count", "it_power_mw") if getattr(reply.sum, name)]
        rows = [
            [item.name, item.id, share(item.lost_share), share(item.at_risk_share), item.affected.count]
            + [getattr(item.supply.lost, name) for name in wanted]
            for item in reply.items
        ]
        show_table(["name", "id", "lost", "at risk", "affected", *(f"{name} lost" for name in wanted)], rows)
    else:
        rows = [
            [
                item.name + (" *" if item.several_providers else ""),
                item.kind,
                *map(share, (stops(item), item.lost_share, item.at_risk_share)),
                "" if item.market_share_percent is None else f"{written(item.market_share_percent)}%",
                "; ".join(other.name for other in item.alternatives[:3]),
            ]
            for item in reply.items
        ]
        show_table(("name", "kind", "stops", "irreplaceable", "at risk", "market", "alternatives"), rows)
    total = getattr(reply.sum, reply.measure)
    whole = counted(reply.sum.count, reply.coverage.kind)
    show(
        "",
        f"Shares are of {whole}."
        if reply.measure == "count"
        else f"Shares are of {figure(total)} {reply.measure} in {whole}.",
    )
    if any(item.several_providers for item in reply.items):
        show("* Several firms provide it, so it is ranked by the leading firm's share, or last if that is not known.")
    show(*reply.notes)
