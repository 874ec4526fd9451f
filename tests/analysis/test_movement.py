import numpy as np

from computekg.analysis.index.tallies import NOTHING
from computekg.analysis.movement import _Counted, _movement
from computekg.analysis.replies import SUMMED


def counted(*rows):
    ids, names, sizes = zip(*rows, strict=True)
    return _Counted(NOTHING, list(ids), list(names), np.outer(sizes, np.ones(len(SUMMED))))


def test_a_facility_whose_id_changed_is_followed_by_its_name_unless_it_has_namesakes():
    old = counted(("dawn-1", "Dawn", 8), ("pod-1", "Pod", 1), ("pod-2", "Pod", 2))
    _, moved, movers = _movement(old, counted(("dawn", "Dawn", 18), ("pod", "Pod", 4)))
    found = [(mover.id, mover.change, mover.gpu_count) for mover in movers]
    assert (moved, found) == (
        4,
        [("dawn", "changed", 10), ("pod", "joined", 4), ("pod-2", "left", -2), ("pod-1", "left", -1)],
    )
