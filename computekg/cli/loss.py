"""`impact` and `chokepoints` for people. They lead with what stops and what cannot be replaced."""

from collections.abc import Iterator, Sequence

from computekg.analysis.answers.chokepoints import Chokepoint, Chokepoints
from computekg.analysis.answers.impact import Exposed, Impact
from computekg.analysis.loss_figures import Amounts, Horizon
from computekg.analysis.replies import Step
from computekg.cli.terminal import Branches, show, show_table, show_tree, written
from computekg.ontology.kinds import ESTATE_KINDS
from computekg.reasoner.loss.holders import MEASURES
from computekg.wording import counted, figure, kind_name, listed, percent

_ASKS = {"outage": "Stops now", "supply": "Cannot be built again"}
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
    own, kind = reply.own, reply.coverage.kind
    outage, supply = (own.outage, own.supply) if own else (reply.outage, reply.supply)
    among = f", among your {counted(own.count, kind)}" if own else ""
    show(f"Without {listed(target.name for target in (reply.target, *reply.also))}{among}:")
    # Equipment costs the same in both horizons, so an operator reads it once.
    is_alike = reply.target.kind in ESTATE_KINDS and outage == supply
    horizons = {"outage": outage} if is_alike else {"outage": outage, "supply": supply}
    show(*(f"  {_ASKS[name]}: {_headline(horizon, reply)}" for name, horizon in horizons.items()))
    show(*_services(reply), "")
    if measures := [name for name in MEASURES if getattr(supply.total, name)]:
        rows = [
            [f"{word} {part}", *(getattr(getattr(horizon, part), name) for name in measures)]
            for word, horizon in horizons.items()
            for part in ("lost", "at_risk", "unknown")
        ]
        show_table(["", *measures], [*rows, ["total", *(getattr(supply.total, name) for name in measures)]])
        show("")
    labelled = reply.affected.model_labelled
    others, unknown = (own.other_suppliers, own.unknown) if own else (reply.other_suppliers.count, reply.unknown.count)
    show(
        f"Affected: {counted(reply.affected.count, kind)}"
        + (f", {labelled:,} only through a model-labelled link" if labelled else "")
        + f". With other suppliers: {others:,}. Unknown: {unknown:,}."
    )
    if public := reply.unknown.count - unknown:
        show(f"Also unknown, and left out above: {counted(public, kind)} that your files do not describe.")
    branches: Branches = {}
    for item in reply.items:
        grow(branches.setdefault(f"{item.name} ({item.id}){_fate(item)}", {}), item.path)
    if branches:
        show("")
        show_tree(reply.verdict, branches)
    show("", *reply.notes)


def _services(reply: Impact) -> Iterator[str]:
    parts = (("that stop", reply.services.lost), ("at risk", reply.services.at_risk)) if reply.services else ()
    for words, some in parts:
        if some.count:
            more = f" and {some.count - len(some.first):,} more" if some.count > len(some.first) else ""
            yield f"  Services {words}: {'; '.join(service.name for service in some.first)}{more}"


def _headline(horizon: Horizon, reply: Impact) -> str:
    kind, tallies = reply.coverage.kind, (reply.affected, reply.other_suppliers, reply.unknown)
    unsized = f"some {kind_name(kind, 2)}"

    def some(amounts: Amounts) -> str | None:
        if measure := next((name for name in _UNITS if getattr(amounts, name)), None):
            amount, total = getattr(amounts, measure), getattr(horizon.total, measure)
            # Facilities that lack the measure are not in the share's base.
            base = " of those counted" if any(getattr(tally.missing, measure) for tally in tallies) else ""
            return f"{figure(amount)} {_UNITS[measure]} ({percent(amount / total)}{base})"
        return unsized if all(getattr(amounts, name) is None for name in _UNITS) else None

    lost, at_risk, unknown = texts = [some(part) for part in (horizon.lost, horizon.at_risk, horizon.unknown)]
    others = (f"{word}: {text}" for word, text in (("at risk", at_risk), ("unknown", unknown)) if text)
    return "; ".join([lost or "nothing known", *others]) + (" (with no figures to sum)" if unsized in texts else "")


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
        columns = (("gpu_count", "lost"), ("gpu_count", "at_risk"), ("it_power_mw", "lost"))
        wanted = [(name, part) for name, part in columns if getattr(reply.sum, name)]
        rows = [
            [item.name, item.id, share(item.lost_share), share(item.at_risk_share), item.affected.count]
            + [getattr(getattr(item.supply, part), name) for name, part in wanted]
            for item in reply.items
        ]
        show_table(["name", "id", "lost", "at risk", "affected", *map(" ".join, wanted)], rows)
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
        else f"Shares are of {figure(total)} {_UNITS.get(reply.measure, 'US dollars')} in {whole}.",
    )
    if any(item.several_providers for item in reply.items):
        show("* Several firms provide it, so it is ranked by the leading firm's share, or last if that is not known.")
    show(*reply.notes)
