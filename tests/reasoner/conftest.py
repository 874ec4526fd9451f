import pytest

from computekg.rdf.terms import FINDINGS_GRAPH, INFERRED_GRAPH
from computekg.store.local import LocalStore


@pytest.fixture
def snapshot_of(tmp_path):
    """Stores a default graph, with its inferred part and its findings."""
    opened = []

    def store(default=(), inferred=(), findings=()):
        local = LocalStore(tmp_path / f"store-{len(opened)}")
        with local.writer() as writer:
            writer.commit([], {None: default, INFERRED_GRAPH: inferred, FINDINGS_GRAPH: findings}, "test")
        opened.append(local.open_snapshot())
        return opened[-1]

    yield store
    for snapshot in opened:
        snapshot.close()
