"""From the record to the graphs of a snapshot. The result depends only on it, the ontology and the aliases."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from computekg.ingest.build.bare_rows import bare_rows
from computekg.ingest.build.chip_sums import stale_equivalents, uneven_chip_sums
from computekg.ingest.build.claims import Claims
from computekg.ingest.build.counting import places_in_totals
from computekg.ingest.build.dependence import add_critical_dependencies
from computekg.ingest.build.derive import derive
from computekg.ingest.build.estate import add_up
from computekg.ingest.build.gpus import gpus
from computekg.ingest.build.provenance import Provenance
from computekg.ingest.build.resolve import Resolution, resolve
from computekg.ingest.identity.identify import Identities, identify
from computekg.ingest.identity.individuals import Vocabulary, axioms_among
from computekg.ingest.identity.joined import give_way
from computekg.ingest.identity.mentions import Mentions
from computekg.ingest.identity.places import tell_apart
from computekg.ingest.identity.unmatched import unmatched_names
from computekg.ingest.inventories.building import gone_but_named, with_inventories
from computekg.ingest.sources.registry import completed
from computekg.limits import Limits
from computekg.ontology.documents import ontology_triples
from computekg.progress import Progress, silent
from computekg.rdf import terms
from computekg.rdf.triples import Graph, Triple
from computekg.reasoner.check.checks import check, check_values
from computekg.reasoner.check.findings import Finding, findings_to_triples, reading_order
from computekg.reasoner.infer.inference import infer
from computekg.reasoner.owl.axioms import read_axioms
from computekg.reasoner.owl.profile import outside_dl
from computekg.store.backend import Dataset
from computekg.store.record import EditionBasis, Record, Source, Table, Tier


@dataclass(frozen=True)
class Assembly:
    """The resolved facts, before any reasoning."""

    resolution: Resolution
    derived: Graph
    provenance: Provenance
    vocabulary: Vocabulary
    identities: Identities
    warnings: list[Finding]

    @property
    def graph(self) -> Graph:
        return self.resolution.graph


@dataclass(frozen=True)
class Build:
    graph: Graph
    findings: list[Finding]
    dataset: Dataset


def build(record: Record, progress: Progress = silent) -> Build:
    return reason(assemble(record, progress), progress)


def assemble(record: Record, progress: Progress = silent) -> Assembly:
    progress("Identifying entities", 0, None)
    sources = [Mentions(source, tables) for source, tables in _by_precedence(completed(with_inventories(record)))]
    tell_apart(sources)
    vocabulary = Vocabulary(_users_axioms(sources))
    for mentions in sources:
        mentions.find_individuals(vocabulary)
    identities = identify(sources)
    progress("Resolving sources", 0, None)
    joined = identities.joined
    for mentions in sources:
        if joined and mentions.source.tier is not Tier.USER:
            give_way(mentions, identities.entity_of[mentions.source], joined, vocabulary)
    claims = [Claims(mentions, identities.entity_of[mentions.source], vocabulary.axioms) for mentions in sources]
    provenance = Provenance(claims, identities.registry.entities)
    resolution = resolve(provenance, vocabulary, identities.families)
    estate = add_up(resolution.graph, provenance, vocabulary.axioms, identities.families)
    derived = derive(resolution.graph, identities, provenance, vocabulary.graph)
    classed = [triple for triple in gpus(resolution.graph, provenance) if triple not in resolution.graph]
    resolution.graph.update(classed)
    derived.update(chain(classed, estate.derived, estate.marks))
    resolution.corrections.retract_derived(resolution.graph, derived)
    warnings = [
        *identities.findings,
        *gone_but_named(record, identities.registry, provenance),
        *estate.warnings,
        *resolution.corrections.findings,
        *(finding for mentions in sources for finding in mentions.findings),
    ]
    return Assembly(resolution, derived, provenance, vocabulary, identities, warnings)


def reason(
    assembly: Assembly, progress: Progress = silent, most_inferred: float = math.inf, limits: Limits | None = None
) -> Build:
    """Infers and checks. This grows the assembly's graph into the default graph."""
    progress("Inferring", 0, None)
    graph, provenance = assembly.graph, assembly.provenance
    sources = list(provenance.source_descriptions())
    graph.update(chain(ontology_triples(), sources))
    axioms = read_axioms(graph)
    entities = assembly.identities.registry.entities
    unmet_needs = add_critical_dependencies(graph, assembly.derived, entities, axioms, provenance, most_inferred)
    inferred = infer(graph, axioms, most_inferred)
    placed = list(places_in_totals(entities, graph))
    graph.update(placed)
    progress("Checking", 0, None)
    losses = assembly.resolution.lost.items()
    found = chain(
        check(graph, axioms, provenance, limits),
        # A value that lost is checked too, or removing the source that beat it would be refused.
        *(check_values(lost, axioms, provenance.of(claims)) for claims, lost in losses if len(lost)),
        assembly.resolution.disagreements,
        assembly.resolution.corrections.doubts(graph),
        assembly.warnings,
        unmet_needs,
        provenance.row_warnings(),
        uneven_chip_sums(graph, provenance),
        bare_rows(provenance),
        stale_equivalents(graph, provenance),
        unmatched_names(assembly.identities, provenance),
        outside_dl(assembly.vocabulary.graph),
    )
    findings = sorted(set(found), key=reading_order)
    merged = list(_merged_iris(assembly.identities))
    graph.update(merged)
    assembly.derived.update(chain(assembly.resolution.corrections.records, placed, merged))
    dataset: Dataset = {
        None: graph,
        terms.ONTOLOGY_GRAPH: ontology_triples(),
        terms.SOURCES_GRAPH: sources,
        terms.DERIVED_GRAPH: assembly.derived,
        terms.INFERRED_GRAPH: inferred,
        terms.FINDINGS_GRAPH: findings_to_triples(findings),
        **{terms.source_graph(claims.source.name): claims.graph for claims in provenance.claims},
    }
    return Build(graph, findings, dataset)


def _by_precedence(record: Record) -> list[tuple[Source, list[Table]]]:
    by_name: dict[str, list[Table]] = {}
    for table in sorted(record, key=lambda table: (table.name, table.file, table.sha256)):
        by_name.setdefault(table.source.name, []).append(table)

    def precedence(tables: list[Table]) -> tuple[int, int, bool, str]:
        source, newest = tables[0].source, max(table.edition for table in tables)
        # An edit of an export is later than what was exported, even on the same day.
        is_edit = any(table.edition_basis is EditionBasis.EDIT for table in tables)
        return list(Tier).index(source.tier), -newest.toordinal(), not is_edit, source.name

    return [(tables[0].source, tables) for tables in sorted(by_name.values(), key=precedence)]


def _users_axioms(sources: list[Mentions]) -> Iterator[Triple]:
    for mentions in sources:
        if mentions.source.tier is Tier.USER:
            yield from axioms_among(list(chain.from_iterable(mentions.statements)))


def _merged_iris(identities: Identities) -> Iterator[Triple]:
    """An outside IRI that merged into an entity is linked with it, both ways."""
    for entity_of in identities.entity_of.values():
        for node, entity in entity_of.items():
            if node != entity.iri and not node.startswith((terms.BASE, "_:")):
                yield from ((node, terms.OWL.sameAs, entity.iri), (entity.iri, terms.OWL.sameAs, node))
