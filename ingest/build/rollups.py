"""A whole that states no accelerators or IT power takes the sum of its parts'."""

from collections import Counter
from collections.abc import Iterator, Mapping

from computekg.ingest.build.parts import Parts, Sum
from computekg.ingest.statements import PART, as_decimal, remarked
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.rdf.literals import float_of, literal
from computekg.rdf.terms import CKG, INFRA, RDF
from computekg.rdf.triples import Graph, Triple
from computekg.reasoner.check.findings import Finding, Severity
from computekg.wording import figure

_PLANT = (INFRA.PowerDistribution, INFRA.LiquidCoolingSystem, CKG.Generator)
# For each property, the equipment that is not expected to state it.
_NOT_EXPECTED = {INFRA.hasGPUCount: (*_PLANT, CKG.NetworkSwitch, CKG.Processor, CKG.LoginNode), CKG.itPowerMW: _PLANT}


def watts(megawatts: float) -> str:
    return f"{figure(megawatts)} MW" if megawatts >= 1 else f"{figure(megawatts * 1000)} kW"


def exceeds(value: float, limit: float) -> bool:
    """Sums of floats are noisy in their last digits."""
    return value > limit * (1 + 1e-9)


class RollUps:
    def __init__(self, parts: Parts, families: Mapping[str, str]) -> None:
        self._families = families
        self._parts = parts
        self._graph = graph = parts.graph
        totals = parts.numbers(INFRA.hasGPUCount)
        self._chips = {node: chips for node in parts.wholes if (chips := _chips_of(graph, node, totals.get(node)))}
        listed = {node: sum(filter(None, chips.values())) for node, chips in self._chips.items()}
        counts = {node: count for node, count in listed.items() if count} | totals
        self._counts = Sum(parts, counts)
        # A facility's power includes its cooling, so it is no part of anyone's IT power.
        powers = parts.numbers(INFRA.hasPowerCapacityMW)
        draws = {node: draw for node, draw in powers.items() if parts.kind(node) not in (None, *FACILITY_KINDS)}
        self.draws = Sum(parts, draws | parts.numbers(CKG.itPowerMW))
        self.marks = Graph()
        """Which values are sums, of how many parts, and how many parts state none."""

    def values(self) -> Iterator[Triple]:
        for predicate, total in ((INFRA.hasGPUCount, self._counts), (CKG.itPowerMW, self.draws)):
            lacking = self._lacking(total, _NOT_EXPECTED[predicate])
            for whole, amount in total.inside.items():
                if whole not in total.stated:
                    value = literal(as_decimal(amount) if total is self.draws else round(amount))
                    sizes = (CKG.partsCounted, total.counted[whole]), (CKG.partsLacking, lacking[whole])
                    self.marks.update(remarked((whole, predicate, value), ((p, literal(n)) for p, n in sizes)))
                    yield whole, predicate, value
        for whole, chips in self._chips_inside().items():
            models = self._graph.objects(whole, CKG.runsOn)
            if not self._graph.objects(whole, CKG.hasChips) and (not models or models >= chips.keys()):
                yield from self._allocations(whole, chips)

    def _lacking(self, total: Sum, not_expected: tuple[str, ...]) -> Counter[str]:
        """How many of each whole's innermost parts state no value, and are in no other part that does."""
        parts = self._parts
        alike = Counter(
            parts.above(part)
            for part in parts.wholes.keys() - parts.containers - total.stated.keys()
            if not parts.is_a(part, *not_expected)
        )
        lacking: Counter[str] = Counter()
        for wholes, count in alike.items():
            covered = {above for whole in wholes if whole in total.stated for above in parts.above(whole)}
            lacking.update(dict.fromkeys(set(wholes) - covered, count))
        return lacking

    def _chips_inside(self) -> dict[str, Counter[str]]:
        """By model. A model whose count no part states has 0."""
        inside: dict[str, Counter[str]] = {}
        for part in self._parts.innermost_first:
            if part in self._chips:
                own = self._beyond(part, inside[part]) if part in inside else self._chips[part]
                for whole in self._parts.above(part):
                    inside.setdefault(whole, Counter()).update(own)
        return inside

    def _beyond(self, whole: str, inside: Mapping[str, int]) -> dict[str, int]:
        """A whole's chips that are not its parts'. Its H100 are their H100 SXM."""
        accounted: Counter[str] = Counter()
        for model, count in inside.items():
            accounted[self._family(model)] += count
        spare, own = round(self._counts.own.get(whole, 0)), {}
        for model, count in sorted(self._chips[whole].items()):
            shared = min(count, accounted[self._family(model)])
            accounted[self._family(model)] -= shared
            if more := min(count - shared, spare):
                own[model] = more
                spare -= more
        return own

    def _family(self, model: str) -> str:
        return self._families.get(model, model)

    def _allocations(self, whole: str, chips: Mapping[str, int]) -> Iterator[Triple]:
        provenance = self._parts.provenance
        for model, count in chips.items():
            yield whole, CKG.runsOn, model
            if count:
                part = f"{PART}{provenance.id(whole)}/derived/chips-{provenance.id(model)}"
                yield whole, CKG.hasChips, part
                yield part, RDF.type, CKG.ChipAllocation
                yield part, CKG.acceleratorModel, model
                yield part, CKG.chipCount, literal(count)

    def findings(self) -> Iterator[Finding]:
        """The stated values that the parts exceed."""
        provenance = self._parts.provenance
        for predicate, total in ((INFRA.hasGPUCount, self._counts), (CKG.itPowerMW, self.draws)):
            words = watts if total is self.draws else lambda count: f"{count:,.0f} accelerators"
            for whole, amount in total.inside.items():
                if whole in total.stated and exceeds(amount, total.stated[whole]):
                    yield provenance.finding(
                        Severity.WARNING,
                        whole,
                        f"{provenance.name(whole)}: its parts add up to {words(amount)}, "
                        f"more than the {words(total.stated[whole])} that it states.",
                        predicate=predicate,
                        fix="Correct the value, or leave it empty to take the sum.",
                    )


def _chips_of(graph: Graph, holder: str, total: float | None) -> dict[str, int]:
    chips = dict.fromkeys((model for model in graph.objects(holder, CKG.runsOn) if isinstance(model, str)), 0)
    allocations = graph.objects(holder, CKG.hasChips)
    for part in map(str, allocations):
        if (model := graph.value(part, CKG.acceleratorModel)) in chips:
            chips[str(model)] += max(0, round(float_of(graph.value(part, CKG.chipCount)) or 0))
    if len(chips) == 1 and not allocations:
        return dict.fromkeys(chips, round(total or 0))
    return chips
