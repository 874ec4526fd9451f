"""Builds graphs in memory from invented files."""

from computekg.ingest.build.assemble import build
from computekg.ingest.catalogue.loading import catalogue_tables
from computekg.ingest.readers.options import ReadOptions
from computekg.ingest.reading import read_inputs
from computekg.rdf.terms import CKG, PREFIXES, RDFS, SKOS
from computekg.rdf.triples import Literal

TURTLE = "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in {**PREFIXES, "ex": "http://example.org/"}.items())

HARDWARE = """Hardware name,Manufacturer,Type,Release date,Memory (bytes),TDP (W),FP8 performance (FLOP/s),Foundry
Acme Z1 SXM5 80GB,Acme Corp,GPU,2024-03-01,80e9,700,2e15,Fabco
Acme Z1 PCIe,Acme Corp,GPU,2024-03-01,80e9,350,,Fabco
Acme Z2,Acme Corp,GPU,2025-03-01,180e9,1000,4e15,
Acme Z2+,Acme Corp,GPU,2025-09-01,200e9,1100,5e15,Fabco
"""

CLUSTER_HEADER = (
    "Name,Status,Certainty,Chip type (primary),Chip quantity (primary),Total number of AI chips,H100 equivalents,"
    "Country,Owner,First Operational Date,Power Capacity (MW),Superseded by,Builds Upon,Include in Standard Analysis\n"
)
CLUSTERS = (
    CLUSTER_HEADER
    + "Osprey Phase 1,Existing,Confirmed,Acme Z1 PCIe,100,100,50,France,Birdworks,2024-05-01,1.5,Osprey Phase 2,,True\n"
    + "Osprey Phase 2,Existing,Confirmed,Acme Z1 PCIe,400,400,200,France,Birdworks,2025-02-10,6,,,True\n"
    + "Heron,Planned,Likely,Acme Z2,9000,9000,20000,Norway,Birdworks Ltd,2030-01-01,20,,,\n"
)


def written(folder, name, text):
    path = folder / name
    path.write_text(TURTLE + text if name.endswith(".ttl") else text, encoding="utf-8")
    return path


def tables(folder, files, **options):
    return read_inputs([written(folder, name, text) for name, text in files.items()], ReadOptions(**options)).tables


class Built:
    def __init__(self, record, catalogue=False):
        result = build([*record, *(catalogue_tables() if catalogue else ())])
        self.graph, self.findings = result.graph, result.findings

    def iri(self, entity_id):
        (iri,) = self.graph.subjects(CKG.id, Literal(entity_id))
        return iri

    def ids(self, kind):
        return sorted(self.graph.text(iri, CKG.id) for iri in self.graph.subjects(CKG.kind, Literal(kind)))

    def values(self, entity_id, predicate):
        """Literals as their text, and entities as their ids."""
        found = self.graph.objects(self.iri(entity_id), predicate)
        return sorted(v.text if isinstance(v, Literal) else self.graph.text(v, CKG.id) or v for v in found)

    def names(self, entity_id):
        return self.values(entity_id, RDFS.label) + self.values(entity_id, SKOS.altLabel)

    def found(self, severity):
        return [finding for finding in self.findings if finding.severity == severity]
