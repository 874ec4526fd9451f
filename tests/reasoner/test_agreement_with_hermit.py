"""HermiT, as owlready2 ships it, judges random graphs. Each test starts Java once."""

import shutil
import subprocess
from itertools import product
from pathlib import Path

import pyoxigraph as ox
import pytest

from computekg.rdf.terms import OWL, RDF, XSD
from computekg.rdf.triples import is_blank, serialize
from computekg.reasoner.check.hermit import hermit_classpath
from tests import needs
from tests.reasoner.random_worlds import RANGES, ROUNDS, count, demanding, forbidding, inferring, on, random_world
from tests.reasoner.worlds import EX, World, parse

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def java():
    needs.require(shutil.which("javac"), "a JDK (Debian: default-jdk-headless)")
    return Path(shutil.which("javac")).with_name("java")


def consistent_to_hermit(graphs, java, folder):
    files = [folder / f"{number}.owl" for number in range(len(graphs))]
    for statements, file in zip(graphs, files, strict=True):
        file.write_bytes(serialize([(EX.random, RDF.type, OWL.Ontology), *statements], ox.RdfFormat.RDF_XML))
    command = [java, "-XX:TieredStopAtLevel=1", "-cp", hermit_classpath(), Path(__file__).with_name("Consistency.java")]
    done = subprocess.run([*command, *files], capture_output=True, text=True)
    verdicts = [line == "true" for line in done.stdout.splitlines()]
    assert len(verdicts) == len(graphs), done.stderr
    return verdicts


def trips_hermit(world):
    """HermiT misjudges these ranges, as a test below shows, so pySHACL judges them in its place."""
    return any(value == XSD.double or world.graph.objects(s, RDF.first) == {XSD.string} for s, _, value in world.stated)


def fair_worlds(drawn):
    return {seed: world for seed, world in enumerate(drawn) if not trips_hermit(world)}


def test_this_hermit_misjudges_doubles_and_unions_of_datatypes(java, tmp_path):
    at_most_one = on(":d", f"owl:maxQualifiedCardinality {count(1)}; owl:onDataRange {RANGES[-1]}")
    absurd = [':d rdfs:range xsd:double . :a :d "five" .', f":a a {at_most_one}; :d 5, 7 ."]
    worlds = [World(f":d a owl:DatatypeProperty . {turtle}", ontology=False) for turtle in absurd]
    assert all(world.found("contradiction") for world in worlds)
    assert all(consistent_to_hermit([world.stated for world in worlds], java, tmp_path))


def test_contradictions_are_hermits_inconsistencies(java, tmp_path):
    """Where a gap is found, HermiT may also see that nothing could fill it; otherwise the verdicts are the same."""
    drawn = (random_world(n, {inferring: 4, forbidding: 2, demanding: n % 3 // 2 * 2}) for n in range(300 * ROUNDS))
    worlds = fair_worlds(drawn)
    verdicts = consistent_to_hermit([world.stated for world in worlds.values()], java, tmp_path)
    for (seed, world), consistent in zip(worlds.items(), verdicts, strict=True):
        assert not world.found("warning"), seed
        if world.found("contradiction"):
            assert not consistent, (seed, world.found("contradiction"))
        elif not world.found("gap"):
            assert consistent, seed
    assert len(worlds) / 4 < sum(verdicts) < len(worlds) * 3 / 4


def denial(predicate, value):
    """The class of all that lack this value."""
    if predicate == RDF.type:
        return f"[ a owl:Class; owl:complementOf <{value}> ]"
    return on(f"<{predicate}>", f"owl:allValuesFrom [ a owl:Class; owl:complementOf {just(value)} ]")


def counterexample(subject, predicate, value):
    """A class that has a member only if the statement is false."""
    return f"[ a owl:Class; owl:intersectionOf ({just(subject)} {denial(predicate, value)}) ]"


def just(thing):
    return f"[ a owl:Class; owl:oneOf (<{thing}>) ]"


def sayable(world):
    things = world.graph.subjects(RDF.type, OWL.NamedIndividual)
    classes = [cls for cls in world.graph.subjects(RDF.type, OWL.Class) if not is_blank(cls)]
    return [
        *product(things, [RDF.type], classes),
        *product(things, world.graph.subjects(RDF.type, OWL.ObjectProperty), things),
    ]


def test_inferences_are_just_what_hermit_finds_entailed(java, tmp_path):
    """HermiT must accept that all we leave out is false, and refuse that anything we infer is."""
    worlds = fair_worlds(random_world(seed, {inferring: 7}) for seed in range(40 * ROUNDS))
    cases = []
    for seed, world in worlds.items():
        left_out = [f"<{one[0]}> a {denial(*one[1:])} ." for one in sayable(world) if one not in world.graph]
        cases.append((seed, True, [*world.stated, *parse("".join(left_out))]))
        if inferred := [counterexample(*one) for one in sayable(world) if one in world.inferred]:
            doubt = f":witness a owl:NamedIndividual, [ a owl:Class; owl:unionOf (owl:Nothing {' '.join(inferred)}) ] ."
            cases.append((seed, False, [*world.stated, *parse(doubt)]))
    verdicts = consistent_to_hermit([statements for _, _, statements in cases], java, tmp_path)
    assert [case[:2] for case, verdict in zip(cases, verdicts, strict=True) if verdict != case[1]] == []
    assert sum(len(world.inferred) for world in worlds.values()) > 10 * len(worlds)
