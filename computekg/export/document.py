"""The ontology and the resolved graph as one marked OWL 2 DL document."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

from computekg.errors import ParameterError
from computekg.export.fingerprints import Statements
from computekg.export.formats import FORMS, write_triples
from computekg.export.mark import EXPORT_IRI, export_version_iri, mark_triples
from computekg.export.owl import declarations, in_owl, says_something
from computekg.ontology.documents import ONTOLOGY_IRI, ontology_triples
from computekg.rdf.literals import literal
from computekg.rdf.terms import CKG, DCTERMS, INFERRED_GRAPH, ONTOLOGY_GRAPH, OWL, PROV, RDF, RDFS, SH
from computekg.rdf.triples import Graph, Term, Triple, is_blank
from computekg.rdf.walks import reachable
from computekg.store.backend import Snapshot

# RDF/XML names a node's element after its first type, and these always make a valid name.
_FIRST_TYPES = frozenset({OWL.NamedIndividual, OWL.Thing, OWL.Class})


def write_export(snapshot: Snapshot, form: str, out: BinaryIO, expectations: bool = False) -> None:
    if form not in FORMS:
        raise ParameterError("format", f"'{form}' is none of {', '.join(FORMS)}")
    ontology = [triple for triple in ontology_triples(expectations) if triple[0] != ONTOLOGY_IRI]
    graph = Graph(chain(ontology, map(in_owl, _without_shapes(list(_facts(snapshot))))))
    graph.update(declarations(graph))
    for types in graph.by_predicate[RDF.type].values():
        types.discard(RDF.Property)  # OWL has no such type, and the declarations now say which kind it is.
    body = _by_subject(graph, first=(subject for subject, _, _ in ontology))
    statements = Statements(body)
    fingerprints = {statements.fingerprint(statement) for statement in statements if says_something(statement)}
    write_triples([*_header(snapshot.id, graph), *body, *mark_triples(snapshot.id, fingerprints)], form, out)


def _facts(snapshot: Snapshot) -> Iterator[Triple]:
    """The default graph, less the store's copy of the ontology and less whatever would be a second header.

    Inferred subclasses and subproperties stay out too, or an editor's tree would show each term under every ancestor.
    """
    stored = set(snapshot.select(f"SELECT ?s ?p ?o {{ GRAPH <{ONTOLOGY_GRAPH}> {{ ?s ?p ?o }} }}"))
    expressions = {row[0] for row in stored if row[0] is not None and is_blank(row[0])}
    hierarchy = f"VALUES ?p {{ <{RDFS.subClassOf}> <{RDFS.subPropertyOf}> }} GRAPH <{INFERRED_GRAPH}> {{ ?s ?p ?o }}"
    stored.update(snapshot.select(f"SELECT ?s ?p ?o {{ {hierarchy} }}"))
    for row in snapshot.select("SELECT ?s ?p ?o { ?s ?p ?o }"):
        subject, predicate, value = row
        if row in stored or value is None or subject in expressions or value in expressions:
            continue
        if predicate not in (OWL.imports, OWL.versionIRI) and (predicate, value) != (RDF.type, OWL.Ontology):
            yield str(subject), str(predicate), value


def _without_shapes(triples: list[Triple]) -> list[Triple]:
    """SHACL is not OWL 2 DL, and Protégé drops its lists, so a shape would come back from it with another meaning."""
    shacl = {(s, p, o) for s, p, o in triples if (o if p == RDF.type and isinstance(o, str) else p).startswith(SH.base)}
    if not shacl:
        return triples
    inner: dict[Term, list[Term]] = {}
    for subject, _, value in triples:
        if is_blank(subject) and is_blank(value):
            inner.setdefault(subject, []).append(value)
    blanks: set[Term] = {node for subject, _, value in shacl for node in (subject, value) if is_blank(node)}
    blanks.update(reachable(blanks, inner))
    return [triple for triple in triples if triple not in shacl and triple[0] not in blanks]


def _by_subject(graph: Graph, first: Iterable[str]) -> list[Triple]:
    """The subjects in `first`, then the rest by IRI: the same graph always gives the same file."""
    about: dict[str, list[Triple]] = {}
    for triple in graph:
        about.setdefault(triple[0], []).append(triple)
    subjects = dict.fromkeys(chain(first, sorted(about)))
    return [triple for subject in subjects for triple in sorted(about.get(subject, ()), key=_reading_order)]


def _reading_order(triple: Triple) -> tuple[bool, bool, str, bool, Term]:
    _, predicate, value = triple
    return predicate != RDF.type, value not in _FIRST_TYPES, predicate, isinstance(value, str), value


def _header(snapshot: str, graph: Graph) -> Iterator[Triple]:
    """The ontology's licence covers the ontology alone, so each source's terms are given beside it."""
    own = Graph(triple for triple in ontology_triples() if triple[0] == ONTOLOGY_IRI)
    stated: list[tuple[str, Term]] = [
        (RDF.type, OWL.Ontology),
        (OWL.versionIRI, export_version_iri(snapshot)),
        (RDFS.label, literal("computekg export")),
        (CKG.exportOf, literal(snapshot)),
        *((PROV.wasDerivedFrom, version) for version in own.objects(ONTOLOGY_IRI, OWL.versionIRI)),
        (DCTERMS.license, literal(f"ontology: {own.text(ONTOLOGY_IRI, DCTERMS.license)}")),
        (DCTERMS.rights, literal(f"ontology: {own.text(ONTOLOGY_IRI, DCTERMS.rights)}")),
    ]
    for source in sorted(graph.subjects(RDF.type, CKG.Source)):
        stated.append((DCTERMS.source, source))
        for predicate in (DCTERMS.license, DCTERMS.rights):
            if terms := graph.text(source, predicate):
                stated.append((predicate, literal(f"{graph.text(source, RDFS.label)}: {terms}")))
    return ((EXPORT_IRI, predicate, value) for predicate, value in stated)
