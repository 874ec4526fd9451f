"""Epoch AI's machine learning hardware. Its measures are the accelerator fields, found by their `headers`."""

from computekg.ingest.readers.columns import amount, name, of_field, required, text
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.sheets import Sheet
from computekg.ingest.sources.cells import LAST_MODIFIED, cite, last_modified, link_all, state_measure
from computekg.ingest.sources.data_set import DataSet, Edition, Importer, from_epoch
from computekg.ingest.sources.name_lists import listed
from computekg.ingest.statements import TableWriter
from computekg.ontology.fields import ACCELERATOR_FIELDS
from computekg.rdf.terms import CKG

NAME = required(name("Hardware name", "Name of the hardware", "Hardware", "Name"))
VENDORS = listed("Manufacturer", "Designer", "Vendor")
FOUNDRIES = listed("Foundry")
TYPE = text("Type", "Hardware type")
PROCESS = amount("nm", "Process size", "Process node")
DATASHEET = text("Link to datasheet", "Datasheet")
MEASURES = {field: of_field(field) for field in ACCELERATOR_FIELDS}

LAYOUT = Layout(
    "hardware",
    (NAME, VENDORS, FOUNDRIES, TYPE, PROCESS, DATASHEET, LAST_MODIFIED, *MEASURES.values()),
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
        cite(node, row[DATASHEET])
    return last_modified(sheet)


SOURCE = from_epoch("epoch-hardware", "Data on Machine Learning Hardware", "machine-learning-hardware")
DATA_SETS = [DataSet(SOURCE, [Importer(LAYOUT, write)])]
