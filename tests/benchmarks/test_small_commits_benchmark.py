"""The benchmark of small commits compares each answer that it times with a fresh load's."""

import pytest

from benchmarks.small_commits import measure_small_commits, report_lines, snapshot_writes, users_writes
from computekg.store.local import LocalStore

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("writes", [users_writes, snapshot_writes])
def test_each_write_is_a_commit_and_the_answers_are_those_of_a_fresh_load(tmp_path, writes):
    lines = list(report_lines("Aged", measure_small_commits(writes, 25, 4, tmp_path, checkpoints=1, rounds=1)))
    assert lines[-1].startswith("| 4 | ")
    assert LocalStore(tmp_path / "store").log()[0].number == 2 + 4
