import gc
import sys

import pytest

import computekg
from computekg.collector import HiddenGarbage
from computekg.errors import ComputekgError, InputError, NotFoundError, StaleError
from computekg.ingest import commit
from computekg.ingest.build.claims import Claims
from computekg.ingest.commit import Committer
from computekg.progress import silent
from computekg.store.local import LocalStore
from tests.ingest.building import CLUSTERS, HARDWARE, written

pytestmark = pytest.mark.slow


@pytest.fixture
def graph(tmp_path):
    with computekg.open(tmp_path / "store") as opened:
        opened.init(empty=True)
        yield opened


@pytest.fixture
def ingest(graph, tmp_path):
    return lambda name, text, **flags: graph.ingest(written(tmp_path, name, text), **flags)


def quads(graph):
    """Everything in the snapshot, with every blank node alike."""
    with LocalStore(graph.directory).open_snapshot() as snapshot:
        rows = snapshot.select("SELECT ?g ?s ?p ?o { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }")
        return sorted(str(["_:" if str(term).startswith("_:") else term for term in row]) for row in rows)


def sources(graph):
    return graph.log()[0].sources


def test_the_same_file_again_changes_nothing_its_edition_included(graph, ingest):
    ingest("clusters.csv", CLUSTERS, edition="2025-01-01")
    for again in (ingest("renamed.csv", CLUSTERS), ingest("clusters.csv", CLUSTERS, edition="2026-01-01")):
        assert again.commit is None
        assert [(table.outcome, str(table.edition)) for table in again.tables] == [("unchanged", "2025-01-01")]
    assert len(graph.log()) == 2


def test_a_program_that_commits_again_and_again_frees_its_earlier_builds(ingest, monkeypatch):
    def builds():
        return sum(type(each) is Claims for each in gc.get_objects())

    monkeypatch.setattr(commit, "_EARLIER_BUILDS", HiddenGarbage())
    ingest("own.csv", "name,gpu_count\nAnnexe,1\n")
    before, blocks = builds(), sys.getallocatedblocks()
    monkeypatch.setattr(sys, "getallocatedblocks", lambda: 3 * blocks)
    ingest("own.csv", "name,gpu_count\nAnnexe,2\n")
    assert builds() <= before


def test_a_new_edition_replaces_the_old_and_the_summary_speaks_of_fields(ingest):
    ingest("clusters.csv", CLUSTERS, edition="2025-01-01")
    newer = CLUSTERS.replace("400,400,200", "500,500,200").replace("Heron", "Egret")
    changes = {item.id: item for item in ingest("clusters.csv", newer, edition="2025-02-01").changes.items}
    assert {entity: item.change for entity, item in changes.items()} == {
        "cluster-egret": "added",
        "cluster-osprey-phase-2": "changed",
        "cluster-heron": "removed",
    }
    fields = {field.field: (field.before, field.after) for field in changes["cluster-osprey-phase-2"].fields}
    assert fields.keys() == {"gpu_count", "hasChips"}
    assert fields["gpu_count"] == (("400",), ("500",))


def test_an_older_edition_needs_force(ingest):
    ingest("clusters.csv", CLUSTERS, edition="2025-02-01")
    older = CLUSTERS.replace("Heron", "Egret")
    with pytest.raises(InputError, match=r"2025-01-01.*2025-02-01(.|\n)*--force"):
        ingest("clusters.csv", older, edition="2025-01-01")
    assert ingest("clusters.csv", older, edition="2025-01-01", force=True).commit == 3


def test_a_new_table_leaves_its_sources_other_tables(graph, ingest):
    ingest("one.csv", "name,gpu_count\nLab,8\n", source="ours")
    ingest("chips.csv", "name,tdp_w\nQ7,300\n", source="ours")
    summary = ingest("two.csv", "name,gpu_count\nShed,8\n", source="ours")
    assert [(item.change, item.id) for item in summary.changes.items] == [
        ("added", "cluster-shed"),
        ("removed", "cluster-lab"),
    ]


def test_a_contradiction_in_one_file_refuses_them_all(graph, tmp_path):
    before = quads(graph)
    good = written(tmp_path, "good.csv", "name,gpu_count\nLab,8\n")
    bad = written(tmp_path, "bad.ttl", "ex:a infra:requires ex:b . ex:b infra:requires ex:a .")
    with pytest.raises(ComputekgError, match="requires"):
        graph.ingest(good, bad)
    assert quads(graph) == before


def test_strict_refuses_gaps_on_the_files_own_entities_only(ingest):
    ingest("clusters.csv", CLUSTERS)
    whole = "name,gpu_count,power_mw,interconnect,depends_on\nLab,8,1,Ethernet,Heron\n"
    with pytest.raises(ComputekgError, match=r"1 gap(.|\n)*Lab.*hasPowerCapacityMW"):
        ingest("mine.csv", whole.replace("8,1,", "8,,"), strict=True)
    assert ingest("mine.csv", whole, strict=True).commit == 3


def test_a_dry_run_reports_and_commits_nothing(graph, ingest):
    summary = ingest("clusters.csv", CLUSTERS, dry_run=True)
    assert summary.changes.counts()["added", "cluster"] == 3
    assert (summary.commit, sources(graph)) == (None, ())


def test_a_removed_source_leaves_no_trace(graph, ingest):
    ingest("clusters.csv", CLUSTERS)
    before = quads(graph)
    ingest("hardware.csv", HARDWARE)
    assert any("fabco" in quad and "dependsOn" in quad for quad in quads(graph))
    graph.remove("epoch-hardware")
    assert quads(graph) == before
    with pytest.raises(NotFoundError, match="Did you mean: epoch-clusters"):
        graph.remove("epoch-cluster")


def test_each_rollback_goes_further_back_and_can_itself_be_undone(graph, ingest):
    ingest("a.csv", "name,gpu_count\nA,1\n")
    ingest("b.csv", "name,gpu_count\nB,1\n")
    graph.rollback()
    assert sources(graph) == ("a",)
    graph.rollback()
    assert sources(graph) == ()
    with pytest.raises(NotFoundError, match="Cannot go back"):
        graph.rollback()
    graph.rollback(to=3)
    assert sources(graph) == ("a", "b")
    graph.rollback(2)
    assert sources(graph) == ()


def test_diff_compares_any_two_commits_and_shows_merges(graph, ingest):
    ingest("mine.csv", "name,owner,gpu_count\nA,Nestco,1\nB,Nest Company,1\n")
    ingest("names.csv", "alias,same_as\nNest Company,Nestco\n")
    (removed,) = [item for item in graph.diff().items if item.change == "removed"]
    assert (removed.id, removed.merged_into) == ("nest-company", "nestco")
    assert [item.id for item in graph.diff(1, 3).items] == ["cluster-a", "cluster-b", "nestco"]
    with pytest.raises(NotFoundError, match="no commit 9"):
        graph.diff(1, 9)


def test_an_nquads_export_restores_into_a_new_store_and_guards_a_used_one(graph, ingest, tmp_path):
    ingest("clusters.csv", CLUSTERS, edition="2025-01-01")
    ingest("mine.ttl", "ex:lab a ckg:Cluster ; ckg:hasChips [ ckg:acceleratorModel id:accelerator-acme-z2 ] .")
    graph.export(tmp_path / "backup.nq")
    with computekg.open(tmp_path / "other") as other:
        other.ingest(tmp_path / "backup.nq")
        assert quads(other) == quads(graph)
        assert other.ingest(tmp_path / "backup.nq").commit is None
        other.ingest(written(tmp_path, "later.csv", "name,gpu_count\nLater,1\n"))
        with pytest.raises(InputError, match=r"later.*--force"):
            other.ingest(tmp_path / "backup.nq")


def test_init_on_a_store_in_use_loses_nothing(graph, ingest):
    ingest("mine.csv", "name,gpu_count\nLab,8\n")
    assert graph.init(empty=True).commit is None
    graph.init()
    assert sources(graph) == ("catalogue", "catalogue-model-labelled", "mine")
    assert graph.init().commit is None


@pytest.mark.parametrize(("deleted", "owners"), [(False, ["Birdworks", "Nestco"]), (True, ["Nestco"])])
def test_an_owner_added_to_an_export_joins_the_public_ones_unless_they_are_deleted(graph, ingest, deleted, owners):
    ingest("clusters.csv", CLUSTERS)
    lines = graph.export(format="ntriples").splitlines()
    kept = [line for line in lines if not (deleted and "cluster-heron> <" in line and "#ownedBy" in line)]
    added = 'id:cluster-heron ckg:ownedBy ex:n . ex:n rdfs:label "Nestco" .'
    ingest("edited.ttl", "\n".join([*kept, added]))
    heron = graph.show("Heron")
    assert sorted(heron.owners) == owners
    assert [fact.value for fact in heron.facts if fact.source == "edited"] == ["Nestco"]


def test_an_explanation_cites_the_row_of_each_statement(graph, ingest):
    ingest("links.csv", "from,relation,to\nRack,dependsOn,Grid\nRack,dependsOn,Water\n")
    ingest("parts.csv", "name,kind,part_of\nHall,site,\nShed,site,\nRack,component,Hall\n")
    facts = graph.why("Hall", "dependsOn", "Water").facts
    assert [(fact.relation, fact.source, fact.row) for fact in facts] == [
        ("hasPart", "parts", 4),
        ("dependsOn", "links", 3),
    ]


def test_the_same_file_under_another_date_order_corrects_its_dates(ingest):
    text = "name,operational_since\nLab,03/04/2025\n"
    ingest("mine.csv", text, date_order="mdy")
    (change,) = ingest("mine.csv", text, date_order="dmy").changes.items
    assert [(field.before, field.after) for field in change.fields] == [(("2025-03-04",), ("2025-04-03",))]


def test_an_edited_export_beats_the_users_file_of_the_same_day_and_a_new_label_is_explained(graph, ingest, tmp_path):
    ingest("estate.csv", "name,gpu_count\nLab,731\n")
    graph.export(format="ntriples", output=tmp_path / "saved.nt")
    edited = (tmp_path / "saved.nt").read_text().replace('"731"', '"732"').replace('"Lab"', '"Main lab"')
    summary = ingest("saved.nt", edited)
    (change,) = summary.changes.items
    assert [(field.field, field.after) for field in change.fields] == [("gpu_count", ("732",))]
    assert any("one more name" in note and "Main lab" in note for note in summary.notes)


def test_a_change_that_expects_an_earlier_snapshot_is_refused(graph, ingest):
    earlier, newer = graph.log()[0].snapshot, ingest("clusters.csv", CLUSTERS).snapshot
    store = LocalStore(graph.directory)
    with pytest.raises(StaleError, match=newer):
        Committer(store, silent, [earlier]).edit(lambda record: (), "Empty it", dry_run=False)
    committer = Committer(store, silent, [earlier, newer])
    assert committer.edit(list, "Keep it", dry_run=False).snapshot == newer
    assert committer.edit(lambda record: (), "Empty it", dry_run=True).snapshot == newer
    assert committer.edit(lambda record: (), "Empty it", dry_run=False).snapshot == store.current_id() != newer
