"""The record of any entity, with the fields of its kind."""

from collections.abc import Callable, Mapping
from typing import Any

from computekg.analysis.answers.accelerators import accelerator_rows
from computekg.analysis.answers.buildouts import buildout_rows
from computekg.analysis.answers.estate import component_row, service_row
from computekg.analysis.answers.inputs import input_rows
from computekg.analysis.answers.models import model_rows
from computekg.analysis.answers.organizations import organization_rows
from computekg.analysis.index.read_index import Index
from computekg.analysis.replies import Entity
from computekg.ontology.kinds import FACILITY_KINDS

_ROWS: Mapping[str, Callable[[Index], Mapping[int, Entity]]] = {
    "accelerator": accelerator_rows,
    "buildout": buildout_rows,
    "input": input_rows,
    "model": model_rows,
    "organization": organization_rows,
}


def record_of(index: Index, node: int) -> Mapping[str, Any]:
    kind = index.directory.kinds[node]
    if kind in FACILITY_KINDS:
        table = index.tables[kind]
        return table.record(table.present, table.positions[node])
    if kind in ("component", "service"):
        return vars((component_row if kind == "component" else service_row)(index, node))
    return vars(_ROWS[kind](index)[node]) if kind in _ROWS else index.directory.identity(node)
