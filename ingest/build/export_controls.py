"""Each accelerator against each export control's thresholds. Who designed it is another question."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from computekg.ingest.build.provenance import Provenance
from computekg.ingest.identity.registry import Entity
from computekg.ingest.statements import PART
from computekg.rdf.literals import date_of, literal, number_of, truth_of
from computekg.rdf.terms import CKG, RDF
from computekg.rdf.triples import Graph, Literal, Triple
from computekg.store.record import EditionBasis, Tier

_CONSUMER_LINES = re.compile(r"\b(GeForce|TITAN|Radeon RX)\b", re.IGNORECASE)
_FIRST_TENSOR_CORES = date(2017, 5, 1)
_TENSOR_FIGURES = (CKG.bf16TFLOPS, CKG.fp8TFLOPS, CKG.fp4TFLOPS, CKG.int8TOPS)
_OTHER_LIMITS = (CKG.minimumPerformanceDensity, CKG.minimumInterconnectGBs)
_NEVER = Decimal("Infinity")


class Limits(NamedTuple):
    """Of total processing performance."""

    lowest: Decimal
    """Under it, a chip is never caught."""
    outright: Decimal
    """From it, a chip is caught whatever else is true of it."""
    exempt_below: Decimal


class Verdict(NamedTuple):
    word: str
    basis: str


def export_verdicts(graph: Graph, provenance: Provenance) -> Iterator[Triple]:
    for predicate in (CKG.verdictOn, CKG.underRule, CKG.verdict, CKG.verdictBasis, CKG.rulesReadThrough):
        graph.by_predicate.pop(predicate, None)
    for entity in provenance.entities.values():
        if entity.kind == "export_control":
            tables = (table for claims in provenance.claims if claims.speaks_of(entity.iri) for table in claims.tables)
            if editions := [table.edition for table in tables if table.edition_basis is not EditionBasis.TODAY]:
                yield entity.iri, CKG.rulesReadThrough, literal(max(editions))
    chips = [entity for entity in provenance.entities.values() if entity.kind == "accelerator"]
    families = {chip.iri: graph.text(chip.iri, CKG.variantOf) or chip.iri for chip in chips}
    for rule in graph.pairs(CKG.hasThreshold):
        if rule not in provenance.entities or (limits := _limits(graph, rule)) is None:
            continue
        own = {chip.iri: verdict for chip in chips if (verdict := _by_figure(graph, provenance, chip, limits))}
        in_family: dict[str, set[str]] = {}
        for iri, verdict in own.items():
            in_family.setdefault(families[iri], set()).add(verdict.word)
        for chip in chips:
            verdict = own.get(chip.iri) or _by_family(in_family.get(families[chip.iri], set()))
            node = f"{PART}{chip.id}/derived/{provenance.entities[rule].id}"
            yield from (
                (node, RDF.type, CKG.ExportVerdict),
                (node, CKG.verdictOn, chip.iri),
                (node, CKG.underRule, rule),
            )
            yield from ((node, CKG.verdict, Literal(verdict.word)), (node, CKG.verdictBasis, Literal(verdict.basis)))


def _limits(graph: Graph, rule: str) -> Limits | None:
    clauses = [
        (least, any(graph.objects(clause, other) for other in _OTHER_LIMITS))
        for clause in map(str, graph.objects(rule, CKG.hasThreshold))
        if (least := number_of(graph.value(clause, CKG.minimumTPP))) is not None
    ]
    outright = min((least for least, needs_more in clauses if not needs_more), default=_NEVER)
    exempt_below = number_of(graph.value(rule, CKG.exemptBelowTPP)) or Decimal(0)
    return Limits(min(clauses)[0], outright, exempt_below) if clauses else None


def _by_figure(graph: Graph, provenance: Provenance, chip: Entity, limits: Limits) -> Verdict | None:
    performance = number_of(graph.value(chip.iri, CKG.totalProcessingPerformance))
    if performance is None:
        return None
    if performance >= limits.outright:
        return Verdict("above", "its figure")
    if _is_a_floor(graph, provenance, chip.iri):
        return Verdict("unknown", "its figure is a floor, with no tensor throughput behind it")
    if performance < limits.lowest:
        return Verdict("below", "its figure")
    stated = truth_of(graph.value(chip.iri, CKG.isForDataCentres))
    if performance < limits.exempt_below and (_CONSUMER_LINES.search(chip.name) if stated is None else not stated):
        return Verdict("exempt", "not made for data centres" + (", by its product line" if stated is None else ""))
    return Verdict("possibly", "it turns on die area or link bandwidth")


def _is_a_floor(graph: Graph, provenance: Provenance, chip: str) -> bool:
    """A figure from FP32 alone misses the matrix units, if the chip can have any."""
    if (date_of(graph.value(chip, CKG.releaseDate)) or date.max) < _FIRST_TENSOR_CORES:
        return False
    if (is_from_fp32 := truth_of(graph.value(chip, CKG.tppIsFromFP32))) is not None:
        return is_from_fp32
    # Families, and tables that an earlier release read, do not say where the figure came from.
    stating = next((c for c in provenance.claims if c.graph.objects(chip, CKG.totalProcessingPerformance)), None)
    is_public = stating is not None and stating.source.tier is Tier.PUBLIC
    return is_public and not any(graph.objects(chip, figure) for figure in _TENSOR_FIGURES)


def _by_family(words: set[str]) -> Verdict:
    if len(words) == 1 and "unknown" not in words:
        return Verdict(min(words), "its family's figures agree")
    return Verdict("unknown", "no figure")
