"""What follows from the parts of a user's estate and the power that they draw."""

from collections.abc import Mapping
from dataclasses import dataclass

from computekg.ingest.build.loads import Loads
from computekg.ingest.build.mistakes import mistakes
from computekg.ingest.build.parts import Parts, designs
from computekg.ingest.build.provenance import Provenance
from computekg.ingest.build.rollups import RollUps
from computekg.ingest.identity.registry import Entity
from computekg.rdf.terms import CKG, RDF
from computekg.rdf.triples import Graph, Triple
from computekg.reasoner.check.findings import Finding
from computekg.reasoner.owl.axioms import Axioms


@dataclass(frozen=True)
class Estate:
    derived: list[Triple]
    marks: Graph
    """Remarks on the derived values, which stay out of the default graph."""
    warnings: list[Finding]


def add_up(graph: Graph, provenance: Provenance, axioms: Axioms, families: Mapping[Entity, Entity]) -> Estate:
    """Adds to `graph`. It comes before the rules on what is current, which look at a facility's size."""
    derived: list[Triple] = [(design, RDF.type, CKG.Design) for design in designs(provenance)]
    graph.update(derived)
    parts = Parts(graph, provenance, axioms)
    sums = RollUps(parts, {variant.iri: family.iri for variant, family in families.items()})
    loads = Loads(parts, sums.draws)
    warnings = [*mistakes(parts), *sums.findings(), *loads.findings()]
    values = [triple for triple in (*sums.values(), *loads.values()) if triple not in graph]
    graph.update(values)
    return Estate([*derived, *values], sums.marks, warnings)
