"""What follows from the resolved facts by the graph's own rules, and not by an axiom."""

from collections.abc import Iterator
from itertools import chain, repeat

from computekg.ingest.build.counting import counted_in_buildouts, standing
from computekg.ingest.build.dates import carried_forward
from computekg.ingest.build.export_controls import export_verdicts
from computekg.ingest.build.provenance import Provenance
from computekg.ingest.build.stock import stock_in_use
from computekg.ingest.build.tenants import tenant_doubts
from computekg.ingest.identity.identify import Identities
from computekg.ingest.identity.registry import Entity
from computekg.ingest.statements import qualified
from computekg.ontology.fields import ACCELERATOR_FIELDS
from computekg.ontology.kinds import ANY_KIND, FACILITY_KINDS, KINDS
from computekg.rdf.countries import find_country
from computekg.rdf.literals import literal, precision_property
from computekg.rdf.terms import CKG, RDF, RDFS, SKOS, SUPPLIER_ROLES
from computekg.rdf.triples import Graph, Literal, Triple, ntriples

_SHARED_BY_FAMILY = (*(field.property for field in ACCELERATOR_FIELDS), CKG.acceleratorType, CKG.processNm)
_KIND_NAMES = {kind: Literal(kind) for kind in KINDS}


def derive(graph: Graph, identities: Identities, provenance: Provenance, ontology: Graph) -> Graph:
    """Adds to `graph`, and returns the additions that no source can be credited with."""
    derived = Graph()

    def add(triples: Iterator[Triple]) -> None:
        for subject, predicate, value in triples:
            if value not in graph.objects(subject, predicate):
                graph.add(subject, predicate, value)
                derived.add(subject, predicate, value)

    entities = identities.registry.entities
    add(chain.from_iterable(map(_identity, entities, repeat(graph))))
    for of_class, members in ontology.pairs(CKG.soleMember).items():
        add((str(member), RDF.type, of_class) for member in members if member in provenance.entities)
    add((variant.iri, CKG.variantOf, family.iri) for variant, family in identities.families.items())
    _share_with_families(graph, provenance)
    add(standing([entity for entity in entities if entity.kind in FACILITY_KINDS], graph, provenance))
    add(counted_in_buildouts(entities, graph))
    add(stock_in_use(graph, provenance))
    add(tenant_doubts(graph, provenance))
    add(carried_forward(graph))
    add(export_verdicts(graph, provenance))
    return derived


def _identity(entity: Entity, graph: Graph) -> Iterator[Triple]:
    iri = entity.iri
    yield iri, CKG.id, Literal(entity.id)
    yield iri, CKG.kind, _KIND_NAMES[entity.kind]
    yield iri, RDFS.label, Literal(entity.name)
    if entity.kind != ANY_KIND or not graph.objects(iri, RDF.type):
        yield iri, RDF.type, KINDS[entity.kind]
    for name in entity.names - {entity.name}:
        yield iri, SKOS.altLabel, literal(name)
    for former in entity.former_ids:
        yield iri, CKG.formerId, Literal(former)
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
