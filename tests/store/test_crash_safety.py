"""A kill or a full disk at any step leaves the old state or the new one, and the next commit works."""

import errno
import fcntl
import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from itertools import count
from unittest.mock import Mock

import pytest

from computekg.errors import StoreError
from computekg.store.disk import sync
from computekg.store.layout import names_in
from computekg.store.local import LocalStore
from tests.needs import CHECKOUT
from tests.store import faults
from tests.store.invented import add, build, sources_in, table

pytestmark = pytest.mark.slow


@pytest.fixture(params=[[], ["old"]], ids=["first commit", "later commit"])
def before(request, tmp_path):
    (tmp_path / "template").mkdir()
    for name in request.param:
        add(LocalStore(tmp_path / "template"), name)
    return request.param


def killed_stores(change, folder):
    command = [sys.executable, "-m", "tests.store.faults", change, folder / "template", folder / "killed"]
    subprocess.run(command, cwd=CHECKOUT, check=True)
    return [LocalStore(path) for path in sorted((folder / "killed").iterdir(), key=lambda path: int(path.name))]


def state_after_recovery(store):
    """What the store held, having checked that it was whole and that a commit leaves no litter."""
    state = sources_in(store) if store.exists() else []
    assert not state or store.verify() == []
    add(store, "next")
    assert sources_in(store) == [*state, "next"]
    assert [commit.number for commit in store.log()] == list(range(len(state) + 1, 0, -1))
    held = {folder: len(names_in(store.directory / folder)) for folder in ("snapshots", "work", "tables", "commits")}
    assert held == {"snapshots": 1, "work": 0, "tables": len(state) + 1, "commits": len(state) + 1}
    return state


def test_a_kill_at_any_step_loses_nothing(before, tmp_path):
    states = [state_after_recovery(store) for store in killed_stores("commit", tmp_path)]
    turn = states.index([*before, "new"])
    assert turn > 10
    assert states == [before] * turn + [[*before, "new"]] * (len(states) - turn)


def test_a_kill_at_any_step_of_a_merge_loses_nothing_and_its_draft_is_never_read(tmp_path):
    add(LocalStore(tmp_path / "template"), "old")
    stores = killed_stores("merge", tmp_path)
    half_merged = [store for store in stores if any(store.directory.glob("work/*/oxigraph/rocksdict*"))]
    assert [state_after_recovery(store) for store in half_merged] == [["old"]]
    states = [(store.verify(), sources_in(store)) for store in stores if store not in half_merged]
    turn = states.index(([], ["old", "new"]))
    assert states == [([], ["old"])] * turn + [([], ["old", "new"])] * (len(states) - turn)


def test_a_full_disk_at_any_step_is_reported_truly_and_loses_nothing(before, tmp_path):
    for step in count():
        directory = shutil.copytree(tmp_path / "template", tmp_path / str(step))
        countdown, committed = faults.Countdown(step, faults.fill_disk, immune=("unlink", "rmdir")), True
        try:
            with faults.at_each_step(countdown) as progress:
                faults.commit(directory, progress)
        except StoreError as error:
            assert "No space left on device" in str(error)
            committed = "The store is as it was" not in str(error)
        assert state_after_recovery(LocalStore(directory)) == ([*before, "new"] if committed else before)
        if not countdown.reached:
            break
    assert step > 10


def test_a_kill_at_any_step_of_a_repair_leaves_a_store_that_can_be_repaired(tmp_path):
    template = LocalStore(tmp_path / "template")
    add(template, "old")
    (template.directory / "current.json").write_text("garbled")
    stores = killed_stores("repair", tmp_path)
    assert len(stores) > 10
    for store in stores:
        store.repair(build)
        assert (store.verify(), sources_in(store)) == ([], ["old"])


@pytest.fixture
def tagged(tmp_path):
    """The tag `old` names commit 1, whose snapshot is gone."""
    store = LocalStore(tmp_path / "template")
    add(store, "first")
    add(store, "second")
    with store.writer() as writer:
        writer.tag("old", store.commit_at(1))


def whole_tags(directory):
    """Their names, having checked that each answers from its own record."""
    store = LocalStore(directory, build)
    assert store.verify() == []
    for tag in store.tags():
        with store.open_at(tag.name) as snapshot:
            assert set(snapshot.triples()) == set(table("first").statements)
    assert sources_in(store) == ["first", "second"]
    return sorted(tag.name for tag in store.tags())


@pytest.mark.parametrize(("change", "after"), [("tag", ["new", "old"]), ("untag", []), ("read_tag", ["old"])])
def test_a_kill_at_any_step_leaves_a_tag_whole_or_absent(tagged, tmp_path, change, after):
    states = [whole_tags(store.directory) for store in killed_stores(change, tmp_path)]
    turn = states.index(after)
    assert len(states) > 5
    assert states == [["old"]] * turn + [after] * (len(states) - turn)


def test_a_full_disk_at_any_step_of_tagging_is_reported_truly(tagged, tmp_path):
    for step in count():
        directory = shutil.copytree(tmp_path / "template", tmp_path / str(step))
        countdown, made = faults.Countdown(step, faults.fill_disk, immune=("unlink", "rmdir")), True
        try:
            with faults.at_each_step(countdown) as progress:
                faults.tag(directory, progress)
        except StoreError as error:
            made = "The store is as it was" not in str(error)
        store = LocalStore(directory)
        assert (store.verify(), {tag.name for tag in store.tags()}) == ([], {"old", "new"} if made else {"old"})
        if not countdown.reached:
            break
    assert step > 5


WRITE_UNDER_A_SIZE_LIMIT = """
import resource, sys
from computekg.errors import StoreError
from computekg.store.local import LocalStore
from tests.store.invented import build, table

resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
try:
    with LocalStore(sys.argv[1]).writer() as writer:
        writer.commit([], build([table("new", 20_000)]), "Too large")
except StoreError as error:
    print(error)
"""


@pytest.mark.parametrize("limit", [10, 5_000, 300_000])
def test_a_write_that_fails_inside_oxigraph_is_a_store_error(tmp_path, limit):
    store = LocalStore(tmp_path)
    add(store, "old")
    command = [sys.executable, "-B", "-c", WRITE_UNDER_A_SIZE_LIMIT, tmp_path, str(limit)]
    said = subprocess.run(command, cwd=CHECKOUT, check=True, capture_output=True, text=True).stdout
    assert "File too large" in said and "The store is as it was" in said
    assert names_in(tmp_path / "work") == []
    assert state_after_recovery(store) == ["old"]


def test_all_that_the_pointer_leads_to_is_synced_before_it_moves(tmp_path):
    """A kill cannot show this: only a power cut loses what was written but not synced."""
    store = LocalStore(tmp_path)
    add(store, "old")
    existing = {path.stat().st_ino for path in (*tmp_path.glob("*/*.json"), *tmp_path.glob("*/*.gz"))}
    steps = []

    def note(name, arguments):
        if name == "fsync":
            steps.append(os.fstat(arguments[0]).st_ino)
        elif name in ("rename", "replace"):
            steps.append(f"into {arguments[1].parent.name}")

    with faults.at_each_step(note) as progress:
        faults.commit(tmp_path, progress)
    moved = steps.index(f"into {tmp_path.name}")
    needed = [tmp_path / "current.json", *(path for path in tmp_path.glob("*/**/*") if "work" not in path.parts[-2:])]
    assert {path.stat().st_ino for path in needed} - existing <= set(steps[:moved])
    for folder in ("tables", "snapshots", "commits"):
        assert (tmp_path / folder).stat().st_ino in steps[steps.index(f"into {folder}") : moved]
    assert steps[moved + 1] == tmp_path.stat().st_ino


@pytest.mark.parametrize(("refusal", "plain_syncs"), [(None, 0), (errno.ENOTSUP, 1), (errno.EIO, None)])
def test_on_macos_a_sync_flushes_the_drive_where_the_file_system_can(tmp_path, monkeypatch, refusal, plain_syncs):
    flush, fsync = Mock(side_effect=refusal and OSError(refusal, "refused")), Mock()
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", flush)
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="refused") if plain_syncs is None else nullcontext():
        sync(tmp_path)
    assert (flush.call_args.args[1], fsync.call_count) == (51, plain_syncs or 0)
