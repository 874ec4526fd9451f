"""Small graphs written in Turtle, reasoned over as a build would."""

from functools import cached_property

import pyoxigraph as ox

from computekg.ontology.documents import ontology_triples
from computekg.rdf.terms import PREFIXES, RDFS, Namespace, local_name
from computekg.rdf.triples import Graph, triples_of
from computekg.reasoner.check.checks import check
from computekg.reasoner.check.findings import Origin
from computekg.reasoner.infer.inference import infer
from computekg.reasoner.owl.axioms import read_axioms

EX = Namespace("https://example.org/")
HEADER = "".join(f"@prefix {prefix}: <{base}> . " for prefix, base in {**PREFIXES, "": EX.base}.items())


def parse(turtle, blank_prefix="b"):
    return list(triples_of(ox.parse(HEADER + turtle, ox.RdfFormat.TURTLE), blank_prefix))


class World:
    """One source, "mine", in which the nth statement is on row n. It is its own evidence."""

    def __init__(self, turtle, ontology=True, blank_prefix="b"):
        self.stated = parse(turtle, blank_prefix)
        self.rows = {statement: row for row, statement in enumerate(self.stated, 1)}
        self.homes = {statement[0]: row for statement, row in reversed(self.rows.items())}
        self.graph = Graph([*(ontology_triples() if ontology else ()), *self.stated])
        self.axioms = read_axioms(self.graph)
        self.inferred = infer(self.graph, self.axioms)

    @cached_property
    def findings(self):
        return check(self.graph, self.axioms, self)

    def found(self, severity):
        return [finding for finding in self.findings if finding.severity == severity]

    def holds(self, turtle):
        return all(statement in self.graph for statement in parse(turtle))

    def id(self, node):
        return local_name(node)

    def name(self, node):
        return self.graph.text(node, RDFS.label) or local_name(node)

    def origin(self, statement):
        return Origin("mine", self.rows[statement]) if statement in self.rows else None

    def home(self, node):
        return Origin("mine", self.homes[node]) if node in self.homes else None
