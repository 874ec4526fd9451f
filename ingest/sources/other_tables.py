"""Published tables that computekg does not use, and that would pass for a data set or for a user's own."""

from computekg.errors import InputError
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.sheets import Sheet
from computekg.ingest.sources.data_set import Importer
from computekg.ingest.statements import TableWriter


class OtherTableError(InputError):
    def __init__(self, sheet: Sheet, what: str) -> None:
        super().__init__(f"{sheet.file}: skipped, {what}.")


def _chip_types(sheet: Sheet, _: TableWriter) -> None:
    raise OtherTableError(sheet, "Epoch AI's table of chip types, which computekg does not use")


_CHIP_TYPE_SIGNS = (
    *("Primarily for Chinese market", "ML Hardware (linked)", "Cost per chip (approx.)", "8-bit OP/s"),
    *("16-bit FLOP/s", "H100e"),
)

OTHER_TABLES = {"epoch-data-centers": Importer(Layout("chip types", (), _CHIP_TYPE_SIGNS, 4), _chip_types)}
"""By the data set that each comes with."""
