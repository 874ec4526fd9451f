"""A facility's figures, shared out among its models of accelerator."""

from typing import NamedTuple

import numpy as np

from computekg.analysis.index.arrays import Ints, ints
from computekg.analysis.index.facility_table import State
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.tallies import ChipParts
from computekg.rdf.literals import float_of
from computekg.rdf.terms import CKG
from computekg.reasoner.loss.equivalents import dense_throughput, equivalent_shares


class Lots(NamedTuple):
    """A row for each model at each facility, and one with the model -1 for what is of no known model."""

    positions: Ints
    models: Ints
    parts: ChipParts


@kept
def _throughputs(index: Index) -> dict[int, float | None]:
    fp8, int8, bf16 = (
        {node: float_of(value) for node, value in index.directory.statements(predicate)}
        for predicate in (CKG.fp8TFLOPS, CKG.int8TOPS, CKG.bf16TFLOPS)
    )
    return {node: dense_throughput(fp8.get(node), int8.get(node), bf16.get(node)) for node in (*fp8, *int8, *bf16)}


def lots_of(index: Index, state: State) -> Lots:
    """Each facility's known shares add up to 1."""
    links, counts, totals = state.holdings.links, state.holdings.counts, state.columns["gpu_count"].values
    models, listed = (np.bincount(links.keys, weights, len(totals)) for weights in (None, np.nan_to_num(counts)))
    rest = np.where(np.isnan(totals), np.nan, np.maximum(totals - listed, 0))
    # With several models and no counts, no model's share is known.
    is_unshared = (models == 0) | ((models > 1) & (listed == 0))
    is_mixed = (listed > 0) & ((models > 1) | (rest > 0))
    others = np.flatnonzero(is_unshared | (is_mixed & (rest > 0)))
    by_count = np.concatenate([np.where(is_unshared[links.keys], np.nan, 1.0), np.ones(len(others))])
    by_throughput, chips = by_count.copy(), np.concatenate([counts, rest[others]])
    nodes, speeds = np.concatenate([links.values, ints(-1 for _ in others)]), _throughputs(index)
    last = dict(zip(others.tolist(), range(len(counts), len(chips)), strict=True))
    for position in np.flatnonzero(is_mixed).tolist():
        span = links.span(position)
        rows = [*range(span.start, span.stop), *([last[position]] if position in last else [])]
        numbers = [0.0 if number != number else number for number in chips[rows].tolist()]
        by_count[rows] = np.array(numbers) / sum(numbers)
        by_throughput[rows] = equivalent_shares(numbers, [speeds.get(node) for node in nodes[rows].tolist()])
    uncounted = np.flatnonzero(np.isnan(counts) & is_mixed[links.keys])
    by_count[uncounted] = by_throughput[uncounted] = np.nan
    return Lots(np.concatenate([links.keys, others]), nodes, ChipParts(chips, by_count, by_throughput))
