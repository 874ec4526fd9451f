"""An entity or a source as RDF."""

from collections.abc import Iterator

from computekg.analysis.index.read_index import Index
from computekg.rdf.literals import text_of
from computekg.rdf.terms import CKG, RDFS
from computekg.rdf.triples import Literal, Triple, is_blank

_OWN_NODES = (CKG.hasChips, CKG.hasObservation, CKG.hasChipObservation, CKG.hasProvision, CKG.hasTable)


def description(index: Index, node: int) -> list[Triple]:
    """Its resolved and inferred statements, those of its chip counts and observations, and its neighbours' names."""
    directory = index.directory
    triples = dict.fromkeys(statements_of(index, directory.iris[node]))
    linked = {other for _, _, value in triples if (other := directory.entity(value)) is not None}
    triples |= dict.fromkeys((directory.iris[n], RDFS.label, Literal(directory.names[n])) for n in sorted(linked))
    return list(triples)


def statements_of(index: Index, iri: str) -> Iterator[Triple]:
    waiting, seen = [iri], {iri}
    while waiting:
        subject = waiting.pop()
        for predicate, value in sorted(index.snapshot.select(f"SELECT ?p ?o {{ <{subject}> ?p ?o }}"), key=str):
            if value is not None:
                yield subject, text_of(predicate), value
            if predicate in _OWN_NODES and isinstance(value, str) and not is_blank(value) and value not in seen:
                seen.add(value)
                waiting.append(value)
