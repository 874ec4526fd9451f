"""The names that would be lost when a source's graph takes the place of its tables."""

from collections.abc import Iterable

from computekg.rdf.terms import RDFS
from computekg.rdf.triples import Triple
from computekg.store.snapshots import LocalSnapshot

# A table names an owner in a cell, but its graph has only the owner's id. Another source may not name it at all.
_NAMED_IN_CELLS = """SELECT DISTINCT ?entity ?name {{
  GRAPH <{graph}> {{ ?row ckg:row ?number ; ?link ?entity }}
  ?entity ckg:id ?id ; rdfs:label ?name
  FILTER NOT EXISTS {{ ?source a ckg:Source . GRAPH ?source {{ ?entity rdfs:label ?stated }} }}
}}"""


def missing_names(snapshot: LocalSnapshot, graph: str, statements: Iterable[Triple]) -> list[Triple]:
    """Labels for what the statements refer to and do not name, if the graph's tables named it in a cell."""
    statements = list(statements)
    unnamed = {value for _, _, value in statements} - {subject for subject, p, _ in statements if p == RDFS.label}
    rows = snapshot.select(_NAMED_IN_CELLS.format(graph=graph))
    return sorted((str(entity), RDFS.label, name) for entity, name in rows if entity in unnamed and name is not None)
