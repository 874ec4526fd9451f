"""Epoch AI's chip owners: the world's stock of accelerators at the end of each quarter, by owner and vendor."""

import hashlib
import re
from datetime import date

from computekg.ingest.readers.columns import amount, count, day, essential, flag, name, occasional, required, text
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.sheets import Row, Sheet
from computekg.ingest.sources.cells import LAST_MODIFIED, last_modified, state_measure
from computekg.ingest.sources.data_set import DataSet, Edition, Importer, from_epoch
from computekg.ingest.sources.name_lists import is_placeholder
from computekg.ingest.statements import Node, TableWriter, name_iri
from computekg.rdf.countries import find_country
from computekg.rdf.terms import CKG, RDF

TITLE = occasional(text("Name"))
VENDOR = required(name("Chip manufacturer", "Chip designer", "Manufacturer", "Designer"))
OWNER = required(name("Owner"))
CHIP = occasional(text("Chip type"))
START = day("Start date")
END = required(day("End date"))
LOW = amount("", "H100e (5th percentile)", "Compute estimate in H100e (5th percentile)")
HIGH = amount("", "H100e (95th percentile)", "Compute estimate in H100e (95th percentile)")
H100 = essential(amount("", "Compute estimate in H100e (median)", "H100e (median)", "Compute estimate in H100e"))
UNITS = count("Number of Units (median)", "Number of Units", estimated=True)
INCOMPLETE = flag("Incomplete")

LAYOUT = Layout(
    "stock",
    (TITLE, VENDOR, OWNER, CHIP, START, END, LOW, HIGH, H100, UNITS, INCOMPLETE, LAST_MODIFIED),
    signs=(
        *("Chip manufacturer", "Compute estimate in H100e", "H100e (5th percentile)", "H100e (95th percentile)"),
        *("Number of Units (5th percentile)", "Number of Units (95th percentile)", "Start date", "End date"),
        "Incomplete",
    ),
    signs_needed=4,
)

_BY_VENDOR, _BY_CHIP, _ADDED = "by-vendor", "by-chip", "added-by-quarter"
_LONGEST_QUARTER = 100
_THE_REST = re.compile(r"(others?|rest of)\b", re.IGNORECASE)


def table_of(sheet: Sheet) -> str:
    """A quarter's additions have the columns of the cumulative tables, whose rows reach back further."""
    spans = [(end.day - start.day).days for row in sheet.rows if (start := row[START]) and (end := row[END])]
    is_so_called = any("cumulative" in title.lower() for title in sheet.values(TITLE))
    is_cumulative = is_so_called or (max(spans) > _LONGEST_QUARTER if spans else not sheet.values(TITLE))
    by = _BY_CHIP if sheet.values(CHIP) else _BY_VENDOR
    return by if is_cumulative else f"{_ADDED}-{by}"


def write(sheet: Sheet, writer: TableWriter) -> Edition | None:
    table = table_of(sheet)
    if table.startswith(_ADDED):
        sheet.note("its rows are each quarter's additions, which are not used: the stock is in the cumulative tables.")
        return last_modified(sheet)
    rows: dict[tuple[date, str | None, str | None, str | None], Row] = {}
    for row in sheet.rows:
        key = (row.need(END).day, row[OWNER], row[VENDOR], row[CHIP])
        if earlier := rows.get(key):
            sheet.note(f"rows {earlier.number} and {row.number} are of one owner, chip and day; the later row counts.")
        rows[key] = row
    for key, row in rows.items():
        vendor = name_iri("organization", row.need(VENDOR))
        _write_row(row, _estimate(writer, vendor, CKG.ChipStock if table == _BY_CHIP else CKG.VendorStock, key), writer)
    return last_modified(sheet)


def _estimate(writer: TableWriter, vendor: str, of_class: str, key: object) -> Node:
    """Its label follows from what it is of, so that it keeps its IRI from one edition to the next."""
    node = writer.node(f"_:stock{hashlib.sha256(repr((of_class, key)).encode()).hexdigest()[:16]}")
    writer.node(vendor).state(CKG.hasStock, node.iri)
    node.state(RDF.type, of_class)
    return node


def _write_row(row: Row, node: Node, writer: TableWriter) -> None:
    owner, vendor = row.need(OWNER), row.need(VENDOR)
    node.add(CKG.row, row.number)
    node.add(CKG.observedOn, row.need(END).day)
    if is_placeholder(owner) or _THE_REST.match(owner) or find_country(owner.partition("(")[0].strip()):
        node.add(CKG.ownerGroup, owner)
    else:
        node.link(CKG.stockOwner, "organization", owner)
    for model in filter(None, map(str.strip, (row[CHIP] or "").split("/"))):
        if not is_placeholder(model):
            chip = model if model.casefold().startswith(vendor.casefold()) else f"{vendor} {model}"
            node.link(CKG.stockModel, "accelerator", chip)
            writer.node(name_iri("accelerator", chip)).link(CKG.designedBy, "organization", vendor)
    for predicate, column in ((CKG.stockH100Equivalents, H100), (CKG.stockLow, LOW), (CKG.stockHigh, HIGH)):
        state_measure(node, predicate, row[column])
    node.add(CKG.stockChips, row[UNITS])
    node.add(CKG.isIncomplete, row[INCOMPLETE] or None)


DATA_SETS = [
    DataSet(
        from_epoch("epoch-chip-owners", "Data on AI Chip Owners", "ai-chip-owners"),
        [Importer(LAYOUT, write, table_of=table_of)],
    )
]
