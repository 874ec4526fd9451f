"""Epoch AI's machine learning hardware. Its measures are the accelerator fields, found by their `headers`."""

import math

from computekg.ingest.readers.columns import amount, name, occasional, of_field, required, text
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.sheets import Row, Sheet
from computekg.ingest.sources.cells import LAST_MODIFIED, cite, last_modified, link_all, state_measure
from computekg.ingest.sources.data_set import DataSet, Edition, Importer, from_epoch
from computekg.ingest.sources.name_lists import listed
from computekg.ingest.statements import Node, TableWriter
from computekg.ontology.fields import ACCELERATOR_FIELDS
from computekg.rdf.terms import CKG

NAME = required(name("Hardware name", "Name of the hardware", "Hardware", "Name"))
VENDORS = listed("Manufacturer", "Designer", "Vendor")
FOUNDRIES = listed("Foundry")
TYPE = text("Type", "Hardware type")
PROCESS = amount("nm", "Process size", "Process node")
DATASHEET = text("Link to datasheet", "Datasheet")
PRICE_SOURCE = occasional(text("Source for the price"))
FP32 = occasional(amount("TFLOPS", "FP32 (single precision) performance", "FP32 performance"))
MEASURES = {field: of_field(field) for field in ACCELERATOR_FIELDS}

LAYOUT = Layout(
    "hardware",
    (NAME, VENDORS, FOUNDRIES, TYPE, PROCESS, DATASHEET, PRICE_SOURCE, FP32, LAST_MODIFIED, *MEASURES.values()),
    signs=(
        *("Hardware name", "Name of the hardware", "Tensor-FP16/BF16 performance", "FP16 Tensor Performance"),
        *("FP32 (single precision) performance", "FP16 (half precision) performance", "Memory size per board"),
        *("FP64 (double precision) performance", "Link to datasheet", "Source for the price", "ML OP/s"),
        *("Memory (bytes)", "Memory bandwidth (byte/s)", "FP8 performance (FLOP/s)", "INT8 performance (OP/s)"),
        *("Intranode bandwidth", "Total processing performance (bit-OP/s)"),
    ),
    signs_needed=3,
)


def write(sheet: Sheet, writer: TableWriter) -> Edition | None:
    for row in sheet.rows:
        node = writer.row("accelerator", row.need(NAME), row.number)
        link_all(node, CKG.designedBy, "organization", row[VENDORS])
        link_all(node, CKG.fabricatedBy, "organization", row[FOUNDRIES])
        node.add(CKG.acceleratorType, row[TYPE])
        state_measure(node, CKG.processNm, row[PROCESS])
        for field, column in MEASURES.items():
            node.set(field, row[column])
        _write_bases(row, node, knows_fp32=sheet.has(FP32))
        cite(node, row[DATASHEET])
    return last_modified(sheet)


def _write_bases(row: Row, node: Node, knows_fp32: bool) -> None:
    """Which figures Epoch worked out itself, and from what."""
    values = {field.name: row[column] for field, column in MEASURES.items()}
    if values["price_usd"] is not None and "epoch.ai/" in (row[PRICE_SOURCE] or ""):
        node.add(CKG.priceIsModelled, True)
    if knows_fp32 and (performance := values["total_processing_performance"]) is not None:
        is_backed = any(values[name] for name in ("bf16_tflops", "fp8_tflops", "fp4_tflops", "int8_tops"))
        matches = math.isclose(float(str(performance)), 32 * float(row[FP32] or 0), rel_tol=0.03)
        node.add(CKG.tppIsFromFP32, matches and not is_backed)


SOURCE = from_epoch("epoch-hardware", "Data on Machine Learning Hardware", "machine-learning-hardware")
DATA_SETS = [DataSet(SOURCE, [Importer(LAYOUT, write)])]
