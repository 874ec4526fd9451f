"""A small store with a public source and a user's own terms, and ways to export and edit it."""

import io
from datetime import date

import pyoxigraph as ox

from computekg.export.document import write_export
from computekg.ingest.build.assemble import build
from computekg.ingest.statements import TableWriter
from computekg.progress import silent
from computekg.rdf.terms import CKG, INFRA, PREFIXES
from computekg.rdf.triples import triples_of
from computekg.store.local import LocalStore
from computekg.store.record import EditionBasis, Source, Table, Tier

MINE = "http://example.org/"
HEADER = "".join(f"@prefix {prefix}: <{base}> .\n" for prefix, base in {**PREFIXES, "": MINE}.items())
OWN_TERMS = """
:Lab rdfs:subClassOf ckg:Cluster, [ owl:onProperty :keeper ; owl:maxCardinality 1 ],
    [ a owl:Class ; owl:unionOf ( :Wet :Dry ) ] .
:Wet owl:disjointWith :Dry . [] a owl:AllDisjointClasses ; owl:members ( :Z :Y :X ) .
:audited rdfs:range xsd:date .
:lab a :Lab, <http://example.org/2> ; rdfs:label "Lab"@en ; infra:hasGPUCount 8 ; infra:hasPowerCapacityMW 5e-1 ;
    ckg:operationalSince "2025-03"^^xsd:gYearMonth ; ckg:runsOn id:accelerator-zeta-z1 ;
    :keeper :ada ; :audited "2025-06-30"^^xsd:date ; :share "0.1"^^xsd:float ; :lease "P3Y"^^xsd:duration ;
    :remark "  two\\r\\nlines, <b>&</b> \\"quotes\\" ", "zwei"@de-CH ; :meter [ :reads 3.50 ] .
"""


def parsed(turtle):
    return list(triples_of(ox.parse(HEADER + turtle, ox.RdfFormat.TURTLE), "b"))


def table(name, statements, source=None):
    return Table(
        source or Source(name), "rdf", f"{name}.ttl", f"sha-{name}", date(2026, 1, 2), EditionBasis.GIVEN, statements
    )


def public_table():
    rows = TableWriter()
    chip = rows.row("accelerator", "Zeta Z1", 2)
    chip.link(CKG.fabricatedBy, "organization", "Foundry")
    cluster = rows.row("cluster", "Atlas", 3)
    cluster.chips("Zeta Z1", 100, "likely")
    cluster.add(INFRA.hasGPUCount, 100)
    cluster.add(CKG.h100Equivalents, 275795.8564931784)
    cluster.link(CKG.ownedBy, "organization", "Acme")
    source = Source("survey", Tier.PUBLIC, "A survey", "Survey Institute", "CC BY-NC 4.0", "https://example.org/survey")
    return table("survey", rows.statements, source)


def snapshot_of(record, directory):
    store = LocalStore(directory)
    with store.writer(wait=0) as writer:
        writer.commit(record, build(record).dataset, "Test", silent)
    return store.open_snapshot()


def exported(snapshot, form, expectations=False):
    out = io.BytesIO()
    write_export(snapshot, form, out, expectations)
    return out.getvalue()
