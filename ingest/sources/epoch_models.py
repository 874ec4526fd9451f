"""Epoch AI's models, linked to the hardware that trained them."""

from computekg.ingest.readers.columns import amount, count, day, name, required, text
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.sheets import Sheet
from computekg.ingest.sources.cells import LAST_MODIFIED, cite, last_modified, link_all, lowered, state_measure
from computekg.ingest.sources.data_set import DataSet, Edition, Importer, from_epoch
from computekg.ingest.sources.name_lists import listed
from computekg.ingest.sources.row_keys import row_keys
from computekg.ingest.statements import TableWriter
from computekg.rdf.terms import CKG

NAME = required(name("Model", "System", "Model name", "Name"))
DEVELOPERS = listed("Organization", "Organization(s)", "Organisation", "Developer")
HARDWARE = listed("Training hardware")
HARDWARE_COUNT = count("Hardware quantity", estimated=True)
PUBLISHED = day("Publication date", "Release date")
CONFIDENCE = text("Confidence")
LINK = text("Link")
MEASURES = {
    CKG.trainingFLOP: amount("FLOP", "Training compute", "Training compute (FLOPs)"),
    CKG.parameters: amount("", "Parameters"),
    CKG.trainingHours: amount("h", "Training time"),
    CKG.utilization: amount("", "Hardware utilization (MFU)", "Hardware utilization"),
}

LAYOUT = Layout(
    "models",
    (NAME, DEVELOPERS, HARDWARE, HARDWARE_COUNT, PUBLISHED, CONFIDENCE, LINK, LAST_MODIFIED, *MEASURES.values()),
    signs=(
        *("Training compute", "Publication date", "Training hardware", "Hardware quantity", "Notability criteria"),
        *("Organization categorization", "Training dataset", "Model accessibility", "Parameters", "Training time"),
    ),
    signs_needed=3,
)


def write(sheet: Sheet, writer: TableWriter) -> Edition | None:
    keys = row_keys(sheet, lambda row: row.need(NAME), (PUBLISHED, DEVELOPERS))
    for row in sheet.rows:
        node = writer.row("model", row.need(NAME), row.number, keys.get(row, ""))
        link_all(node, CKG.developedBy, "organization", row[DEVELOPERS])
        link_all(node, CKG.trainedOn, "accelerator", row[HARDWARE])
        node.add(CKG.trainingChipCount, row[HARDWARE_COUNT])
        node.add(CKG.releaseDate, row[PUBLISHED])
        node.add(CKG.certainty, lowered(row[CONFIDENCE]))
        for predicate, column in MEASURES.items():
            state_measure(node, predicate, row[column])
        cite(node, row[LINK])
    return last_modified(sheet)


SOURCE = from_epoch("epoch-models", "Data on AI Models", "ai-models")
DATA_SETS = [DataSet(SOURCE, [Importer(LAYOUT, write, usual_file="notable")])]
