"""A user's table of accelerators."""

from computekg.ingest.readers.columns import name, of_field, required
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.sheets import Sheet
from computekg.ingest.sources.name_lists import own_names
from computekg.ingest.sources.own_remarks import REMARKS, remarks_of
from computekg.ingest.statements import TableWriter
from computekg.ontology.fields import ACCELERATOR_FIELDS
from computekg.rdf.terms import CKG

NAME = required(
    name(
        *("name", "accelerator name", "accelerator", "chip name", "chip", "GPU name", "GPU", "hardware name"),
        *("hardware", "model", "product"),
    )
)
SUPPLIERS = {
    CKG.designedBy: own_names("vendor", "designer", "designed by", "manufacturer", "maker"),
    CKG.fabricatedBy: own_names("foundry", "foundries", "fabricated by", "fab"),
    CKG.memoryBy: own_names("memory_by", "memory maker", "memory supplier"),
    CKG.packagedBy: own_names("packaged_by", "packager"),
}
FIELDS = {field: of_field(field) for field in ACCELERATOR_FIELDS}

LAYOUT = Layout("accelerators", (NAME, *SUPPLIERS.values(), *FIELDS.values(), *REMARKS))


def write(sheet: Sheet, writer: TableWriter) -> None:
    for row in sheet.rows:
        node = writer.row("accelerator", row.need(NAME), row.number, remarks=remarks_of(row))
        for field, column in FIELDS.items():
            node.set(field, row[column])
        for predicate, suppliers in SUPPLIERS.items():
            for supplier in row[suppliers] or ():
                node.link(predicate, "organization", supplier)
