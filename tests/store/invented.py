"""Small invented records and graphs."""

from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from unittest.mock import patch

from computekg.progress import silent
from computekg.rdf.literals import literal
from computekg.rdf.terms import CKG, GRAPH, ID, INFRA, OWL, RDF, RDFS, SKOS, XSD, source_graph
from computekg.rdf.triples import Literal
from computekg.store import rules
from computekg.store.local import LocalStore
from computekg.store.numbered import NumberedDataset
from computekg.store.record import EditionBasis, Source, Table

AWKWARD_TEXT = 'Zoë\'s "hall" 東京 😀\ttab\nline \\ # GRAPH ?g { <x> }'
MINE, THEIRS = source_graph("my sites"), source_graph("theirs")


def table(name, rows=3):
    statements = [(ID[f"cluster-{name}-{row}"], INFRA.hasGPUCount, literal(row)) for row in range(rows)]
    return Table(Source(name), "facilities", f"{name}.csv", "0" * 64, date(2031, 5, 6), EditionBasis.GIVEN, statements)


def build(record):
    graphs = {source_graph(table.source.name): list(table.statements) for table in record}
    return {None: [triple for triples in graphs.values() for triple in triples], **graphs}


def add(store, name, progress=silent):
    """Commit the record with one more table, as an ingest does."""
    with store.writer() as writer:
        record = [*store.record(), table(name)]
        graphs = NumberedDataset.of(build(record))
        return writer.commit(record, graphs, f"Add {name}", progress, store.previous(graphs))


def commit_graphs(store, dataset):
    graphs = NumberedDataset.of(dataset)
    with store.writer() as writer:
        return writer.commit([], graphs, "Invented", previous=store.previous(graphs))


def sources_in(store):
    """The record's sources, having checked that the snapshot holds exactly what follows from them."""
    record = store.record()
    with store.open_snapshot() as snapshot:
        assert set(snapshot.triples()) == set(build(record)[None])
    return [table.source.name for table in record]


def contents(store):
    """Every graph's name and every statement, in the order in which the database gives them."""
    with store.open_snapshot() as snapshot:
        return [(graph, list(snapshot.triples(graph))) for graph in (None, *snapshot.graphs())]


@contextmanager
def other_rules(version="0" * 12):
    """As another release would behave."""
    rules.rules_version.cache_clear()
    try:
        with patch.object(rules, "code_version", return_value=version):
            yield
    finally:
        rules.rules_version.cache_clear()


def store_of(directory, dataset):
    store = LocalStore(directory)
    with store.writer() as writer:
        writer.commit([], dataset, "Invented")
    return store


def landscape():
    """A graph with one of everything that servers treat differently."""
    north, south, chip = ID["cluster-north"], ID["cluster-south"], ID["accelerator-z1"]
    mine = [
        (north, RDF.type, CKG.Cluster),
        (north, RDFS.label, Literal(AWKWARD_TEXT)),
        (north, INFRA.hasGPUCount, literal(7)),
        (north, INFRA.hasPowerCapacityMW, literal(Decimal("12.5"))),
        (north, CKG.isCurrent, literal(True)),
        (north, CKG.since, literal(date(2031, 5, 6))),
        (north, INFRA.dependsOn, chip),
    ]
    theirs = [
        (south, RDF.type, CKG.Cluster),
        (south, RDFS.label, Literal("Süd", RDF.langString, "de")),
        (south, INFRA.hasGPUCount, literal(2)),
        (south, INFRA.hasPowerCapacityMW, literal(Decimal(3))),
        (south, CKG.isCurrent, literal(False)),
        (south, CKG.sourceLink, Literal("https://example.org/a?b=c", XSD.anyURI)),
        (chip, INFRA.dependsOn, ID["fab"]),
        (chip, CKG.flops, literal(1.2345678901234567e25)),
        (chip, CKG.ratio, literal(0.1 + 0.2)),
        (chip, RDFS.comment, Literal("C:\\u0041\\new\r\u2028")),
        *((south, SKOS.altLabel, Literal(f"The southern hall of the campus, phase {n}")) for n in (3, 1, 4, 2)),
        (chip, CKG.whole, literal(5.0)),
        (chip, CKG.single, Literal("1.1", XSD.float)),
    ]
    ontology = [
        (CKG.Cluster, RDFS.subClassOf, "_:restriction"),
        ("_:restriction", OWL.onProperty, INFRA.hasGPUCount),
    ]
    sources = [(MINE, CKG.precedence, literal(1)), (THEIRS, CKG.precedence, literal(2))]
    return {
        None: mine + theirs + ontology + sources,
        MINE: mine,
        THEIRS: [*theirs, (north, INFRA.hasGPUCount, literal(9))],
        GRAPH.ontology: ontology,
        GRAPH.sources: sources,
    }
