"""What tells entities of like names apart: which is the more prominent, and a line about each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from computekg.analysis.answers.accelerators import accelerator_rows
from computekg.analysis.answers.buildouts import buildout_rows
from computekg.analysis.answers.models import model_rows
from computekg.analysis.answers.rows import record_of
from computekg.analysis.index.arrays import Floats, Ints, ints
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.selection import iso_codes
from computekg.wording import brief, figure

_FACILITY_SIZES = ("h100_equivalents", "rmax_tflops", "gpu_count", "power_mw")
_SIZE_WORDS = {
    "h100_equivalents": "H100 equivalents",
    "gpu_count": "accelerators",
    "rmax_tflops": "TFLOPS",
    "power_mw": "MW",
    "bf16_tflops": "BF16 TFLOPS",
    "memory_gb": "GB",
    "training_flop": "FLOP",
}
_MOST_KEPT = 10_000


@kept
def prominence(index: Index) -> Ints:
    """Each entity's place: the current before the others, then the large for their kind, then short names."""
    directory = index.directory
    size, behind = np.zeros(directory.size), np.zeros(directory.size, np.bool_)
    held: Counter[int] = Counter()
    for table in index.all_tables.values():
        nodes = ints(table.nodes)
        behind[nodes] = ~table.present.current
        size[nodes] = _percentiles([table.present.columns[name].values for name in _FACILITY_SIZES])
        held.update(node for links in table.linked.values() for node in links.values.tolist())
    sizes: Sequence[Mapping[int, float | None]] = (
        {node: row.bf16_tflops for node, row in accelerator_rows(index).items()},
        {node: row.training_flop for node, row in model_rows(index).items()},
        {node: row.power_mw for node, row in buildout_rows(index).items()},
        {node: held.get(node) for node in directory.of_kind("organization")},
    )
    for of_kind in sizes:
        size[ints(of_kind)] = _percentiles([np.array([*of_kind.values()], np.float64)])
    lengths = ints(map(len, directory.names[: directory.size]))
    places: Ints = np.lexsort((lengths, -size, behind)).argsort()
    return places


def _percentiles(measures: Sequence[Floats]) -> Floats:
    """From 0 to 1, by the first measure and then the next. Equals share one, and the unknown are the smallest."""
    _, places = np.unique(np.nan_to_num(np.column_stack(measures), nan=-1), axis=0, return_inverse=True)
    shares: Floats = places.ravel() / max(1, places.max(initial=0))
    return shares


@kept
def _summaries(index: Index) -> dict[int, str]:
    return {}


def summary(index: Index, node: int) -> str:
    known = _summaries(index)
    if (line := known.get(node)) is None:
        if len(known) >= _MOST_KEPT:
            known.clear()
        line = known[node] = "; ".join(filter(None, _traits(index, record_of(index, node))))
    return line


@kept
def _country_names(index: Index) -> dict[str | None, str]:
    return {code: index.directory.names[node] for node, code in iso_codes(index).items()}


def _traits(index: Index, record: Mapping[str, Any]) -> Iterator[str | None]:
    if record.get("status") not in (None, "operational"):
        yield record["status"]
    elif record.get("current") is False:
        yield "not current"
    yield record.get("type") if record.get("type") != record["kind"] else None
    yield f"in {', '.join(record['part_of'])}" if record.get("part_of") else None
    yield ", ".join((record.get("owners") or record.get("developers") or record.get("roles") or ())[:3])
    yield record.get("vendor")
    yield _country_names(index).get(record.get("country"))
    sizes = [(record[name], words) for name, words in _SIZE_WORDS.items() if record.get(name)]
    yield from (f"{brief(value) if value >= 1e6 else figure(value)} {words}" for value, words in sizes[:2])
    if record.get("current") and record["status"] != "planned" and record["operational_since"]:
        yield f"since {record['operational_since'][:4]}"
    yield f"released {record['release_date'][:4]}" if record.get("release_date") else None
