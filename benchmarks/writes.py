"""Ingest against Oxigraph's bare load, and the checks against pySHACL."""

import time
from dataclasses import dataclass
from pathlib import Path

import pyshacl
import rdflib

from benchmarks.generator import World
from benchmarks.meter import Usage, run_command
from benchmarks.peers import program
from benchmarks.reads import WrongAnswerError
from benchmarks.rivals import Graphs
from benchmarks.serving import COMMAND
from computekg.ingest.build.assemble import assemble, reason
from computekg.reasoner.check.checks import check
from computekg.reasoner.check.shacl import shapes_for
from computekg.reasoner.owl.axioms import read_axioms
from computekg.store.local import LocalStore


@dataclass(frozen=True)
class Writes:
    triples: int
    quads: int
    ingest: Usage
    bare_load: Usage


@dataclass(frozen=True)
class Checks:
    size: int
    findings: int
    cpu_seconds: float
    pyshacl_cpu_seconds: float


def measure_writes(world: World, store: Path, folder: Path) -> tuple[Writes, Graphs]:
    """Makes the store. The bare load neither validates IRIs nor optimises the database; ingest does both."""
    oxigraph, quads, triples = program("oxigraph"), folder / "all.nq", folder / "default.nt"
    files = world.write(folder / "files")
    run_command(COMMAND, "--store", store, "init", "--empty")
    ingest = run_command(COMMAND, "--store", store, "ingest", "--source", "estate", *files)
    with LocalStore(store).open_snapshot() as snapshot:
        database = snapshot.path
    run_command(oxigraph, "dump", "--location", database, "--file", quads)
    run_command(oxigraph, "dump", "--location", database, "--file", triples, "--graph", "default")
    bare_load = run_command(oxigraph, "load", "--lenient", "--location", folder / "bare", "--file", quads)
    return Writes(_lines(triples), _lines(quads), ingest, bare_load), Graphs(database, triples)


def _lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)


def measure_checks(size: int, store: Path, graphs: Graphs) -> Checks:
    """Each starts with the graph in its own memory, inferences included, and ends with its findings in words."""
    assembly = assemble(LocalStore(store).record())
    graph = reason(assembly).graph
    started = time.process_time()
    axioms = read_axioms(graph)
    findings = check(graph, axioms, assembly.provenance)
    ours = time.process_time() - started

    data = rdflib.Graph().parse(graphs.default_graph)
    shapes = rdflib.Graph().parse(data=shapes_for(axioms), format="turtle")
    started = time.process_time()
    _, report, _ = pyshacl.validate(data, shacl_graph=shapes, inference="none", inplace=True)
    theirs = time.process_time() - started

    found = {(finding.iri, finding.property_iri) for finding in findings}
    if differing := found ^ _failures(report):
        raise WrongAnswerError(f"Only one of pySHACL and our checks finds {list(differing)[:5]}.")
    return Checks(size, len(found), ours, theirs)


def _failures(report: rdflib.Graph) -> set[tuple[str, str]]:
    return {
        (str(report.value(result, rdflib.SH.focusNode)), str(report.value(result, rdflib.SH.resultPath)))
        for result in report.objects(None, rdflib.SH.result)
    }
