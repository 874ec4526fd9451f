"""Namespaces, and the names of the graphs in a snapshot."""

from urllib.parse import quote, unquote


class Namespace:
    """`CKG.runsOn` is that term's IRI as a plain string; `ID["tsmc"]` serves where the name is a value."""

    def __init__(self, base: str) -> None:
        self.base = base

    def __getattr__(self, local: str) -> str:
        if local.startswith("__"):
            raise AttributeError(local)
        iri = self.__dict__[local] = self.base + local
        return iri

    def __getitem__(self, local: str) -> str:
        return self.base + local


BASE = "https://w3id.org/computekg/"

INFRA = Namespace("http://narrativegoldmine.com/infrastructure#")
CKG = Namespace(BASE + "ontology#")
ID = Namespace(BASE + "id/")
SOURCE = Namespace(BASE + "source/")
GRAPH = Namespace(BASE + "graph/")
RDF = Namespace("http://www.w3.org/1999/02/22-rdf-syntax-ns#")
RDFS = Namespace("http://www.w3.org/2000/01/rdf-schema#")
OWL = Namespace("http://www.w3.org/2002/07/owl#")
XSD = Namespace("http://www.w3.org/2001/XMLSchema#")
SKOS = Namespace("http://www.w3.org/2004/02/skos/core#")
PROV = Namespace("http://www.w3.org/ns/prov#")
DCTERMS = Namespace("http://purl.org/dc/terms/")
QUDT = Namespace("http://qudt.org/schema/qudt/")
UNIT = Namespace("http://qudt.org/vocab/unit/")
VOID = Namespace("http://rdfs.org/ns/void#")
SH = Namespace("http://www.w3.org/ns/shacl#")

PREFIXES = {
    "infra": INFRA.base,
    "ckg": CKG.base,
    "id": ID.base,
    "source": SOURCE.base,
    "graph": GRAPH.base,
    "rdf": RDF.base,
    "rdfs": RDFS.base,
    "owl": OWL.base,
    "xsd": XSD.base,
    "skos": SKOS.base,
    "prov": PROV.base,
    "dcterms": DCTERMS.base,
    "qudt": QUDT.base,
    "unit": UNIT.base,
    "void": VOID.base,
    "sh": SH.base,
}

ONTOLOGY_GRAPH = GRAPH.ontology
DERIVED_GRAPH = GRAPH.derived
INFERRED_GRAPH = GRAPH.inferred
FINDINGS_GRAPH = GRAPH.findings
SOURCES_GRAPH = GRAPH.sources

SUPPLIER_ROLES = (CKG.designedBy, CKG.fabricatedBy, CKG.memoryBy, CKG.packagedBy, CKG.energyFrom)


def source_graph(name: str) -> str:
    """The IRI of a source, which also names the graph of its statements."""
    return SOURCE[quote(name, safe="")]


def source_name(graph: str) -> str | None:
    """The source whose graph this is, or None for any other graph."""
    return unquote(graph.removeprefix(SOURCE.base)) if graph.startswith(SOURCE.base) else None


def local_name(iri: str) -> str:
    """What follows the last `#`, `/` or `:`."""
    trimmed = iri.rstrip("/#")
    return trimmed[max(map(trimmed.rfind, "#/:")) + 1 :]


def compact(iri: str) -> str:
    """The IRI with a predeclared prefix if one fits, otherwise in angle brackets."""
    for prefix, base in PREFIXES.items():
        if iri.startswith(base):
            return f"{prefix}:{iri.removeprefix(base)}"
    return f"<{iri}>"
