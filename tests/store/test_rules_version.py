"""A snapshot that other rules built is rebuilt from the record on first use."""

import errno
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import computekg
import computekg.api
from computekg.ingest.build import assemble
from computekg.ingest.catalogue.loading import catalogue_tables
from computekg.ingest.commit import RefusedError
from computekg.store import rebuilding, rules
from computekg.store.layout import names_in
from computekg.store.local import LocalStore
from tests.ingest.building import tables, written
from tests.store.invented import add, build, other_rules, sources_in

pytestmark = pytest.mark.slow


def test_the_version_changes_with_any_file_of_the_rules(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "invented_rules/inner").mkdir(parents=True)
    versions = set()
    for name, text in [("__init__.py", ""), ("inner/a.ttl", "1"), ("inner/a.ttl", "2"), ("aliases.csv", "")]:
        (tmp_path / "invented_rules" / name).write_text(text)
        versions.add(rules.code_version(("invented_rules",), ""))
    assert len(versions) == 4


def test_the_version_covers_all_the_code_that_the_build_imports():
    program = f"import sys, {assemble.__name__}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout.split()
    ours = {name for name in loaded if name.startswith("computekg.")}
    assert {name for name in ours if not name.startswith(rules.rule_packages())} == set()


def outdated_store(directory, record=None):
    """Its snapshot is empty, so every answer shows whether it was rebuilt."""
    with other_rules():
        if record is None:
            add(LocalStore(directory), "old")
            record = LocalStore(directory).record()
        with LocalStore(directory).writer() as writer:
            return writer.commit(record, {}, "By other rules")


def test_of_several_readers_one_rebuilds_and_the_commit_stays(tmp_path):
    commit, builds = outdated_store(tmp_path), []
    store = LocalStore(tmp_path, lambda record: builds.append(record) or build(record))
    with ThreadPoolExecutor(4) as readers:
        assert list(readers.map(sources_in, [store] * 4)) == [["old"]] * 4
    assert len(builds) == 1
    assert (store.current_id(), store.open_snapshot().id, store.verify()) == (commit.id, commit.id, [])
    assert names_in(tmp_path / "snapshots") == [commit.id, f"{commit.id}.{rules.rules_version()}"]
    newer = add(store, "new")
    assert names_in(tmp_path / "snapshots") == [newer.id]


def test_two_installs_keep_a_rebuild_each_and_a_third_takes_the_place_of_the_older(tmp_path):
    commit, builds = outdated_store(tmp_path), []
    store = LocalStore(tmp_path, lambda record: builds.append(rules.rules_version()[0]) or build(record))
    for digit in "12123":
        with other_rules(digit * 12):
            assert sources_in(store) == ["old"]
    assert builds == ["1", "2", "3"]
    assert names_in(tmp_path / "snapshots") == [commit.id, *(f"{commit.id}.{digit * 12}" for digit in "23")]


def test_damage_to_a_rebuilt_snapshot_is_found_and_repaired(tmp_path):
    outdated_store(tmp_path)
    store = LocalStore(tmp_path, build)
    with store.open_snapshot() as snapshot:
        damaged = next(snapshot.path.glob("*.sst"))
    damaged.write_bytes(b"x")
    assert [damage.path for damage in store.verify()] == [damaged]
    store.repair(build)
    assert sources_in(store) == ["old"]


@pytest.mark.parametrize("closed", [["store"], ["store", "cache"]])
def test_a_read_only_store_is_rebuilt_in_a_private_folder(tmp_path, monkeypatch, closed):
    outdated_store(tmp_path / "store")
    before, mkdir, builds = set(tmp_path.glob("store/**/*")), Path.mkdir, []

    def read_only(path, *arguments, **options):  # Permissions do not bind the superuser.
        if any(path.is_relative_to(tmp_path / name) for name in closed):
            raise OSError(errno.EROFS, "Read-only file system")
        mkdir(path, *arguments, **options)

    monkeypatch.setattr(Path, "mkdir", read_only)
    monkeypatch.setattr(rebuilding, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    store = LocalStore(tmp_path / "store", lambda record: builds.append(record) or build(record))
    assert sources_in(store) == sources_in(store) == ["old"]
    assert len(builds) == len(closed)
    assert set(tmp_path.glob("store/**/*")) == before


def test_a_contradiction_that_only_newer_rules_find_blocks_nothing_else(tmp_path):
    twice = "ex:{} a ckg:Cluster ; rdfs:label '{}' ; infra:hasGPUCount 1, 2 ."
    outdated_store(tmp_path / "store", tables(tmp_path, {"old.ttl": twice.format("pod", "Pod")}))
    with computekg.open(tmp_path / "store") as graph:
        assert [found.name for found in graph.check(severity="contradiction").items] == ["Pod"]
        assert graph.ingest(written(tmp_path, "more.csv", "name,gpu_count\nAnnexe,4\n")).commit == 2
        with pytest.raises(RefusedError) as refusal:
            graph.ingest(written(tmp_path, "new.ttl", twice.format("shed", "Shed")))
        assert [found.name for found in refusal.value.findings] == ["Shed"]
        graph.remove("old")
        assert graph.rollback().commit == 4


def test_an_older_catalogue_stays_until_init_updates_it(tmp_path):
    outdated_store(tmp_path, catalogue_tables()[1:])
    said = []
    with computekg.api.KnowledgeGraph(tmp_path, say=said.append) as graph:
        assert graph.show("tsmc").name == "TSMC"
        assert "`computekg init` updates it" in said[-1]
        assert graph.init().commit == 2
