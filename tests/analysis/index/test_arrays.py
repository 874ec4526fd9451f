"""The index's array arithmetic, against the same sums and comparisons done one facility at a time."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from computekg.analysis.index.arrays import FieldArray, ints
from computekg.analysis.index.tallies import Sums, SumsByGroup
from computekg.analysis.replies import SUMMED
from computekg.ontology.fields import FieldType

GROUPS = 4
values = st.none() | st.integers(0, 9)
facilities = st.tuples(st.booleans(), st.sets(st.integers(0, GROUPS - 1)), st.tuples(*[values] * len(SUMMED)))


def tally(rows):
    columns = {name: [row[place] for row in rows] for place, name in enumerate(SUMMED)}
    sums = {name: None if set(own) == {None} else sum(filter(None, own)) for name, own in columns.items()}
    return {"count": len(rows), "missing": {name: own.count(None) for name, own in columns.items()}, **sums}


@given(st.lists(facilities, max_size=12))
def test_sums_whole_and_by_group_are_the_plain_ones(table):
    chosen = np.array([is_chosen for is_chosen, _, _ in table], np.bool_)
    sums = Sums({n: FieldArray.of(FieldType.MEASURE, [row[at] for _, _, row in table]) for at, n in enumerate(SUMMED)})
    assert sums.record(chosen) == tally([row for is_chosen, _, row in table if is_chosen])
    pairs = [(position, group) for position, (_, groups, _) in enumerate(table) for group in groups]
    by_group = SumsByGroup(sums, ints(pair[0] for pair in pairs), ints(pair[1] for pair in pairs), GROUPS, None)
    assert by_group.tallies(chosen).records(np.arange(GROUPS)) == [
        tally([row for is_chosen, groups, row in table if is_chosen and group in groups]) for group in range(GROUPS)
    ]


@given(st.lists(values, max_size=12), st.sampled_from([0, 255, 256]), st.sampled_from([-1, 0, 2.5, 3, 9, 254, 1e9]))
def test_a_bound_keeps_what_is_within_it_or_unknown(some, distinct, bound):
    stated = [*some, *range(distinct)]
    column = FieldArray.of(FieldType.MEASURE, stated)
    assert column.not_below(bound).tolist() == [value is None or value >= bound for value in stated]
    assert column.not_above(bound).tolist() == [value is None or value <= bound for value in stated]
