"""What follows from the resolved facts by the graph's own rules, and not by an axiom."""

from collections.abc import Iterator

from computekg.ingest.build.claims import Claims
from computekg.ingest.build.provenance import Provenance
from computekg.ingest.identity.countries import find_country
from computekg.ingest.identity.identify import Identities
from computekg.ingest.identity.registry import Entity
from computekg.ingest.statements import qualified
from computekg.ontology.fields import ACCELERATOR_FIELDS
from computekg.ontology.kinds import ANY_KIND, FACILITY_KINDS, KINDS
from computekg.rdf.literals import literal, number_of, precision_property
from computekg.rdf.terms import CKG, INFRA, RDF, RDFS, SKOS, SUPPLIER_ROLES
from computekg.rdf.triples import Graph, Literal, Term, Triple, ntriples
from computekg.store.record import Tier

_CATALOGUE_TIERS = (Tier.CATALOGUE, Tier.MODEL_LABELLED)
_SHARED_BY_FAMILY = (*(field.property for field in ACCELERATOR_FIELDS), CKG.acceleratorType, CKG.processNm)
_CATALOGUE_ONLY = Literal("known only to the catalogue")
_OPERATIONAL = Literal("operational")


def derive(graph: Graph, identities: Identities, provenance: Provenance, ontology: Graph) -> Graph:
    """Adds to `graph`, and returns the additions that no source can be credited with."""
    derived = Graph()

    def add(triples: Iterator[Triple]) -> None:
        for triple in triples:
            if triple not in graph:
                graph.add(*triple)
                derived.add(*triple)

    entities = identities.registry.entities
    for entity in entities:
        add(_identity(entity, graph))
    for of_class, members in ontology.pairs(CKG.soleMember).items():
        add((str(member), RDF.type, of_class) for member in members if member in provenance.entities)
    add((variant.iri, CKG.variantOf, family.iri) for variant, family in identities.families.items())
    _share_with_families(graph, provenance)
    _reopen_currency(graph, provenance)
    facilities = [entity for entity in entities if entity.kind in FACILITY_KINDS]
    for facility in facilities:
        add(_currency(facility, graph))
    add(_catalogue_only(facilities))
    return derived


def _identity(entity: Entity, graph: Graph) -> Iterator[Triple]:
    iri = entity.iri
    yield iri, CKG.id, Literal(entity.id)
    yield iri, CKG.kind, Literal(entity.kind)
    yield iri, RDFS.label, Literal(entity.name)
    if entity.kind != ANY_KIND or not graph.objects(iri, RDF.type):
        yield iri, RDF.type, KINDS[entity.kind]
    yield from ((iri, SKOS.altLabel, literal(name)) for name in entity.names if name != entity.name)
    yield from ((iri, CKG.formerId, Literal(former)) for former in entity.former_ids)
    if entity.kind == "country" and (country := find_country(entity.id.removeprefix("country-"))):
        yield iri, CKG.isoCode, literal(country.code)
        yield iri, CKG.inEuropeanUnion, literal(country.in_eu)


def _share_with_families(graph: Graph, provenance: Provenance) -> None:
    """A family has what its variants agree on, on the word of the best source that states it of one of them."""
    variants: dict[str, list[str]] = {}
    for variant, families in sorted(graph.pairs(CKG.variantOf).items()):
        for family in families:
            variants.setdefault(str(family), []).append(variant)
    for family, members in variants.items():
        for predicate in (*_SHARED_BY_FAMILY, *SUPPLIER_ROLES):
            stating = [member for member in members if graph.objects(member, predicate)]
            opinions = {frozenset(graph.objects(member, predicate)) for member in stating}
            stated = graph.objects(family, predicate)
            if len(opinions) != 1 or (stated and (predicate not in SUPPLIER_ROLES or stated not in opinions)):
                continue
            for value in sorted(opinions.pop(), key=ntriples):
                _share(graph, provenance, (family, predicate, value), stating)


def _share(graph: Graph, provenance: Provenance, statement: Triple, variants: list[str]) -> None:
    family, predicate, value = statement
    claims, variant = next(
        ((c, v) for c in provenance.claims for v in variants if (v, predicate, value) in c.graph), (None, "")
    )
    if claims is None or statement in claims.graph:
        return
    precision = precision_property(predicate)
    shared = [statement, *((family, precision, level) for level in graph.objects(variant, precision))]
    graph.update(shared)
    node = f"_:agreed{sum(len(of.graph.pairs(CKG.confidence)) for of in provenance.claims)}"
    claims.graph.update([*shared, *qualified(node, statement, CKG.confidence, Literal("its variants agree"))])


def _reopen_currency(graph: Graph, provenance: Provenance) -> None:
    """A user who changes a facility's status, or gives it a successor, overrules another source's `isCurrent`."""
    users = [claims for claims in provenance.claims if claims.source.tier is Tier.USER]
    for claims in users:
        for predicate in (CKG.status, CKG.supersededBy):
            for facility in claims.graph.pairs(predicate):
                judge = _first_to_state(provenance, facility, CKG.isCurrent)
                held = graph.objects(facility, predicate)
                if judge and judge not in users and judge.graph.objects(facility, predicate) != held:
                    graph.by_predicate[CKG.isCurrent].pop(facility, None)
                    if predicate == CKG.status:
                        graph.by_predicate.get(CKG.isCounted, {}).pop(facility, None)


def _first_to_state(provenance: Provenance, subject: str, predicate: str) -> Claims | None:
    return next((claims for claims in provenance.claims if claims.graph.objects(subject, predicate)), None)


def _currency(facility: Entity, graph: Graph) -> Iterator[Triple]:
    iri = facility.iri
    status: Term | None = graph.value(iri, CKG.status)
    if status is None:
        is_unbuilt = facility.kind == "site" and number_of(graph.value(iri, INFRA.hasPowerCapacityMW)) == 0
        status = Literal("planned") if is_unbuilt else _OPERATIONAL
        yield iri, CKG.status, status
    counts = status == _OPERATIONAL if facility.kind == "cluster" else status != Literal("decommissioned")
    if facility.kind != "cluster" and not graph.objects(iri, CKG.isCurrent) and _is_a_target(iri, graph):
        # It counts from the day on which it is due, as a projection.
        yield from ((iri, CKG.isCurrent, literal(False)), (iri, CKG.isCounted, literal(True)))
    if not graph.objects(iri, CKG.isCurrent):
        yield iri, CKG.isCurrent, literal(counts and not graph.objects(iri, CKG.supersededBy))
    if facility.kind == "cluster" and not graph.objects(iri, CKG.isCounted):
        has_ended = status == Literal("decommissioned") and bool(graph.objects(iri, CKG.decommissionedOn))
        is_past_or_present = literal(True) in graph.objects(iri, CKG.isCurrent) or graph.objects(iri, CKG.supersededBy)
        yield iri, CKG.isCounted, literal(has_ended or (counts and bool(is_past_or_present)))


def _is_a_target(iri: str, graph: Graph) -> bool:
    """Planned, and stated with the capacity that it is to have and not with the none that it has."""
    sizes = (INFRA.hasPowerCapacityMW, CKG.itPowerMW, INFRA.hasGPUCount, CKG.h100Equivalents)
    is_sized = any(number_of(graph.value(iri, size)) for size in sizes)
    return is_sized and graph.value(iri, CKG.status) == Literal("planned")


def _catalogue_only(facilities: list[Entity]) -> Iterator[Triple]:
    """The public data set may hold the same machine under another name, so these would risk counting it twice."""
    surveyed = {facility.kind for facility in facilities if any(s.tier is Tier.PUBLIC for s in facility.rows)}
    for facility in facilities:
        if facility.kind in surveyed and facility.rows and all(s.tier in _CATALOGUE_TIERS for s in facility.rows):
            yield facility.iri, CKG.leftOutOfTotals, _CATALOGUE_ONLY
