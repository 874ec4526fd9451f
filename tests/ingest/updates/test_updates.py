"""SPARQL Update on a real store: a public source, a user's table, and what is inferred from them."""

import random
import re
import shutil
import subprocess

import pyoxigraph as ox
import pytest

import computekg
from benchmarks.serving import COMMAND
from computekg.errors import LimitError, NotFoundError, QueryError, StaleError, UpdateRefusedError
from computekg.rdf.terms import PREFIXES
from computekg.reasoner.check.findings import RefusedError
from computekg.sparql.query import Query
from computekg.sparql.update import operations_of
from computekg.store.local import LocalStore
from tests.ingest.building import written
from tests.needs import CHECKOUT

pytestmark = pytest.mark.slow

LAB = "name,gpu_count,power_mw,owner,accelerator\nAlpha,8,1.5,Acme,Chip X\nBeta,16,,Acme,Chip X\n"
SUPPLY = "from,relation,to\nChip X,fabricated by,Foundry\n"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("updates")
    with computekg.open(folder / "store") as graph:
        graph.init(empty=True)
        graph.ingest(written(folder, "lab.csv", LAB), written(folder, "supply.csv", SUPPLY), edition="2026-01-01")
    return folder / "store"


@pytest.fixture
def graph(original, tmp_path):
    with computekg.open(shutil.copytree(original, tmp_path / "store")) as graph:
        yield graph


def rows(graph, query):
    with LocalStore(graph.directory).open_snapshot() as snapshot:
        return sorted(tuple(getattr(term, "text", term) for term in row) for row in snapshot.select(query))


def sources(graph):
    return graph.log()[0].sources


def test_an_update_is_one_commit_that_is_inferred_from_and_can_be_rolled_back(graph):
    summary = graph.update("""
        INSERT DATA { id:cluster-gamma a ckg:Cluster ; rdfs:label "Gamma" ; infra:hasGPUCount 3 ;
                      ckg:hasChips [ ckg:acceleratorModel id:accelerator-chip-x ; ckg:chipCount 3 ] } ;
        DELETE { ?c infra:hasGPUCount ?n } INSERT { ?c infra:hasGPUCount ?twice }
        WHERE { ?c infra:hasGPUCount ?n FILTER(?n < 10) BIND(?n * 2 AS ?twice) } ;
        prefix i: <http://narrativegoldmine.com/infrastructure#>
        insert { ?c i:hasPowerCapacityMW ?mw } where { ?c infra:hasGPUCount 6, ?n BIND(?n / 3 * 1.2 AS ?mw) } ;""")
    assert (summary.commit, graph.log()[0].message, sources(graph)) == (3, "Update edits", ("edits", "lab", "supply"))
    listed = {item.name: (item.gpu_count, item.power_mw) for item in graph.list().items}
    assert listed == {"Alpha": (16, 1.5), "Beta": (16, None), "Gamma": (6, 2.4)}
    assert graph.why("Gamma", "dependsOn", "Foundry").holds
    graph.rollback()
    assert graph.totals().sum.gpu_count == 24


def test_deleting_another_sources_statement_retracts_it_until_it_is_inserted_again(graph, tmp_path):
    link = "{ id:accelerator-chip-x ckg:fabricatedBy id:foundry . id:cluster-alpha infra:hasPowerCapacityMW 1.50 }"
    graph.update(f"DELETE DATA {link}")
    graph.ingest(written(tmp_path, "lab.csv", LAB + "Delta,1,,,\n"))
    assert graph.show("Alpha").power_mw is None
    assert not rows(graph, "SELECT ?c { ?c infra:dependsOn id:foundry }")
    graph.update(f"INSERT DATA {link}")
    assert graph.show("Alpha").power_mw == 1.5
    assert graph.why("Alpha", "dependsOn", "Foundry").holds


def test_a_deleted_value_does_not_give_way_to_one_that_lost_to_it(graph, tmp_path):
    graph.ingest(written(tmp_path, "old.csv", "name,gpu_count,owner\nAlpha,4,Former\n"), edition="2020-01-01")
    graph.update("""DELETE { ?c infra:hasGPUCount ?n ; ckg:ownedBy ?o } INSERT { ?c ckg:ownedBy id:foundry }
        WHERE { ?c rdfs:label "Alpha" ; infra:hasGPUCount ?n ; ckg:ownedBy ?o }""")
    assert (graph.show("Alpha").gpu_count, graph.show("Alpha").owners) == (None, ["Foundry"])


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("id:cluster-alpha infra:dependsOn id:foundry", r"inferred from: .*runsOn.*\(lab\).*fabricatedBy.*\(supply\)"),
        ('id:cluster-alpha rdfs:label "Alpha"', "ingest an alias"),
        ("ckg:Cluster a owl:Class", "part of the ontology"),
    ],
)
def test_deleting_what_would_still_hold_is_refused_and_says_why(graph, statement, words):
    with pytest.raises(RefusedError, match=words):
        graph.update(f"DELETE DATA {{ {statement} }}")
    assert graph.log()[0].commit == 2


def test_a_contradiction_in_a_later_operation_undoes_the_earlier_ones(graph):
    with pytest.raises(RefusedError, match="2 values of GPU count"):
        graph.update(
            "INSERT DATA { id:acme rdfs:comment 'x' } ; INSERT DATA { id:cluster-beta infra:hasGPUCount 1, 2 }"
        )
    assert graph.log()[0].commit == 2


def test_an_inserted_owner_joins_the_list_and_a_whole_entity_can_be_deleted(graph):
    graph.update("""INSERT DATA { id:cluster-alpha ckg:ownedBy id:foundry .
        <http://example.org/own> a ckg:Cluster ; rdfs:label "Own" ; ckg:runsOn id:accelerator-chip-x ;
            ckg:operationalSince "2025-03"^^xsd:gYearMonth ; infra:hasPowerCapacityMW 2.5e0 }""")
    assert sorted(graph.show("Alpha").owners) == ["Acme", "Foundry"]
    graph.update(
        "DELETE DATA { id:cluster-alpha ckg:ownedBy id:foundry } ; DELETE WHERE { <http://example.org/own> ?p ?o }"
    )
    assert sources(graph) == ("lab", "supply")


def test_a_named_graph_is_a_source_whose_tables_can_be_edited_as_the_graph_shows_them(graph, tmp_path):
    summary = graph.update("""WITH source:lab DELETE { ?c infra:hasGPUCount ?n } INSERT { ?c infra:hasGPUCount 9 }
        WHERE { ?c rdfs:label "Alpha" ; infra:hasGPUCount ?n } ;
        DELETE WHERE { GRAPH source:lab { id:cluster-beta ?p ?o } }""")
    assert [(item.change, item.name) for item in summary.changes.items] == [("changed", "Alpha"), ("removed", "Beta")]
    assert (graph.show("Alpha").gpu_count, sources(graph)) == (9, ("lab", "supply"))
    with pytest.raises(RefusedError, match=r"9 \(lab\) and 8 \(lab, row 2\)"):  # No row of the file says 9.
        graph.ingest(written(tmp_path, "lab.csv", LAB))


def test_a_tables_graph_can_be_moved_with_its_names_and_an_absent_one_empties_nothing(graph):
    summary = graph.update("MOVE SILENT source:absent TO source:supply ; MOVE source:lab TO source:hall")
    assert (summary.changes.items, sources(graph)) == ([], ("hall", "supply"))
    assert graph.show("acme").name == "Acme"


def test_a_dry_run_a_stale_snapshot_and_an_update_that_changes_nothing_commit_nothing(graph):
    change = "INSERT DATA { id:cluster-beta infra:hasPowerCapacityMW 4 ; ckg:powerMV 1 }"
    summary = graph.update(change, dry_run=True, if_match=graph.log()[0].snapshot)
    assert [item.name for item in summary.changes.items] == ["Beta"]
    assert "the ontology has no ckg:powerMV" in summary.notes[0]
    with pytest.raises(StaleError):
        graph.update(change, if_match=graph.log()[1].snapshot)
    graph.update(
        "DELETE { ?c infra:hasGPUCount ?n } INSERT { ?c infra:hasGPUCount ?n } WHERE { ?c infra:hasGPUCount ?n }"
    )
    assert graph.log()[0].commit == 2


@pytest.mark.parametrize(
    ("update", "error", "words"),
    [
        ("INSERT DATA { GRAPH source:epoch-clusters { id:a id:b 1 } }", UpdateRefusedError, "not a source of yours"),
        ("INSERT DATA { GRAPH source:zürich { id:a id:b 1 } }", UpdateRefusedError, "source/z%C3%BCrich"),
        ("CLEAR GRAPH graph:inferred", UpdateRefusedError, "not a source of yours"),
        ("DROP GRAPH source:absent", NotFoundError, "no graph source:absent"),
        ("COPY source:absent TO source:lab", NotFoundError, "no graph source:absent"),
        ("CREATE GRAPH source:lab", QueryError, "there already"),
        (
            "INSERT { ?a ?e ?i } WHERE { {SELECT (COUNT(*) AS ?i) {?a ?b ?c . ?d ?e ?f . ?g ?h ?j}} }",
            LimitError,
            "time",
        ),
    ],
)
def test_a_refused_operation_names_the_cause(graph, update, error, words):
    with pytest.raises(error, match=words):
        graph.update(update, query_timeout=1)


@pytest.mark.parametrize(
    ("update", "error", "words"),
    [
        ("PREFIX a: <urn:a> INSERT DATA {\n  id:a id:b }", QueryError, "line 2, column 13"),
        ("INSERT DATA { id:a id:b ?c }", QueryError, "Syntax error"),
        ("SELECT * { ?s ?p ?o }", QueryError, "line 1, column 1"),
        ("INSERT DATA { id:a id:b <<( id:a id:b id:c )>> }", QueryError, "quoted triple"),
        ("INSERT DATA {} ; load silent <URL>", UpdateRefusedError, "LOAD is never allowed"),
        ("INSERT { ?s ?p ?o } WHERE { SERVICE <URL> { ?s ?p ?o } }", QueryError, "SERVICE is never allowed"),
        ("DROP SILENT ALL", UpdateRefusedError, "every source"),
        ("MOVE DEFAULT TO source:mine", UpdateRefusedError, "every source"),
    ],
)
def test_a_text_that_cannot_be_run_is_refused_before_anything_is(bystander, update, error, words):
    with pytest.raises(error, match=words):
        operations_of(Query(update.replace("URL", bystander.url)))
    assert bystander.calls == []


def test_the_command_runs_the_manuals_example_from_a_file(graph, tmp_path):
    (example,) = re.findall(r"```sparql\n(.*?)```", (CHECKOUT / "docs/writes.md").read_text(), re.DOTALL)
    (tmp_path / "change.ru").write_bytes(example.replace("\n", "\r\n").encode("utf-16"))
    command = [COMMAND, "--store", graph.directory, "update"]
    done = subprocess.run([*command, tmp_path / "change.ru"], capture_output=True, text=True, check=True)
    assert "+ Lab (cluster-lab)" in done.stdout and graph.show("Lab").gpu_count == 64
    missing = subprocess.run([*command, "absent.ru"], capture_output=True, text=True)
    assert missing.returncode == 1 and "no such file" in missing.stderr


def random_operation(chance):
    def statement():
        value = chance.choice(["e:x", "e:y", "1", "2.50", '"a;}"', '"b"@en', "true"])
        return f"e:{chance.choice('xyz')} e:{chance.choice('pq')} {value}"

    one, other = (f"source:{name}" for name in chance.sample(["one", "two", "three"], 2))
    data = f"{{ GRAPH {one} {{ {' . '.join(statement() for _ in range(chance.randint(2, 8)))} }} }}"
    return chance.choice(
        [
            *[f"INSERT DATA {data}"] * 5,
            *[f"DELETE DATA {data}"] * 2,
            f"DELETE WHERE {{ GRAPH {one} {{ e:x ?p $o }} }}",
            f"WITH {one} DELETE {{ ?s e:p ?o }} INSERT {{ ?o e:q ?s . ?s e:p ?unbound }} WHERE {{ ?s e:p ?o }}",
            f"INSERT {{ GRAPH {one} {{ ?s e:q ?o }} }} USING {other} WHERE {{ ?s e:p ?o }} # ; DROP ALL\n",
            "DELETE { GRAPH ?g { ?s e:q 1 } } INSERT { GRAPH ?g { ?s e:p 1 } } WHERE { GRAPH ?g { ?s e:q 1 } }",
            f"CREATE SILENT GRAPH {one} ; {chance.choice(['ADD', 'COPY', 'MOVE'])} GRAPH {one} TO {other}",
            f"{chance.choice(['CLEAR', 'DROP'])} SILENT GRAPH {one}",
        ]
    )


@pytest.mark.parametrize("seed", range(2))
def test_random_updates_leave_a_users_graphs_as_oxigraph_would(graph, seed):
    chance, oracle = random.Random(seed), ox.Store()
    query = """SELECT ?g ?s ?p ?o { GRAPH ?g { ?s ?p ?o }
        FILTER(STRSTARTS(STR(?p), 'urn:e:') && STRSTARTS(STR(?g), STR(source:))) }"""
    for _ in range(3):
        update = "PREFIX e: <urn:e:>\n" + " ;\n".join(random_operation(chance) for _ in range(8))
        oracle.update(update, prefixes=PREFIXES)
        graph.update(update)
        assert rows(graph, query) == sorted(
            tuple(t.value for t in row) for row in oracle.query(query, prefixes=PREFIXES)
        )
    assert len(oracle) > 0
