"""The Turtle files of this folder as one ontology.

It comes from the files and never from a store, which would respell cardinalities into something that is not OWL.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from io import BytesIO

import pyoxigraph as ox

from computekg.rdf.terms import BASE, OWL, PREFIXES, RDF
from computekg.rdf.triples import Triple, is_blank, serialize, triples_of

ONTOLOGY_IRI = BASE + "ontology"
_EXPECTATIONS = "expectations.ttl"


@cache
def ontology_triples(expectations: bool = True) -> Sequence[Triple]:
    """Every file's statements under one header, with no imports left to follow."""
    names = sorted(entry.name for entry in files(__package__).iterdir() if entry.name.endswith(".ttl"))
    triples = dict.fromkeys(
        triple for name in names if expectations or name != _EXPECTATIONS for triple in _module(name)
    )
    return tuple(sorted(triples, key=lambda triple: triple[0] != ONTOLOGY_IRI))


@cache
def ontology_document(form: ox.RdfFormat) -> bytes:
    return _nested_turtle() if form == ox.RdfFormat.TURTLE else serialize(ontology_triples(), form, PREFIXES)


def _nested_turtle() -> bytes:
    """People read this one, and rdflib writes restrictions and lists in place where Oxigraph labels each node."""
    import rdflib  # Too slow to import for every command.
    from rdflib.plugins.serializers.turtle import TurtleSerializer

    # With random labels the restrictions would come in another order in each process.
    labels = {subject[2:]: rdflib.BNode(subject[2:]) for subject, _, _ in ontology_triples() if is_blank(subject)}
    graph = rdflib.Graph(bind_namespaces="none")
    graph.parse(data=ontology_document(ox.RdfFormat.N_TRIPLES), format="nt", bnode_context=labels)
    for prefix, base in PREFIXES.items():
        graph.bind(prefix, base)
    writer, out = TurtleSerializer(graph), BytesIO()
    writer.topClasses = [rdflib.OWL.Ontology, rdflib.OWL.Class, rdflib.OWL.ObjectProperty, rdflib.OWL.DatatypeProperty]
    writer.serialize(out)
    return out.getvalue()


@cache
def _module(name: str) -> Sequence[Triple]:
    quads = ox.parse(files(__package__).joinpath(name).read_bytes(), ox.RdfFormat.TURTLE)
    triples = list(triples_of(quads, blank_prefix=f"ontology-{name.removesuffix('.ttl')}-"))
    headers = {s for s, p, o in triples if (p, o) == (RDF.type, OWL.Ontology)} - {ONTOLOGY_IRI}
    return [(s, p, o) for s, p, o in triples if s not in headers and p != OWL.imports]
