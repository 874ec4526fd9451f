"""The columns of tables. `templates/tables.html` draws a cell of each style."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from computekg.analysis.replies import Tally
from computekg.ontology import fields
from computekg.service.explorer.wording import FIELDS

Style = Literal[
    "entity",
    "impact",
    "text",
    "remark",
    "words",
    "roles",
    "firms",
    "kind",
    "type",
    "members",
    "number",
    "date",
    "country",
    "countries",
    "names",
    "chips",
    "share",
    "part",
    "kilowatts",
    "links",
    "path",
]


class TableColumn(NamedTuple):
    field: str
    """An attribute of the row, which is also what the column sorts by."""
    label: str
    style: Style = "text"
    unit: str = ""
    sortable: bool = True

    def of(self, row: object) -> Any:
        """None also where the row, being of another kind, has no such field."""
        return attrgetter(self.field)(row) if hasattr(row, self.field.partition(".")[0]) else None

    def ids(self, row: object) -> Any:
        """Those that go with its names: `owner_ids` with `owners`."""
        return getattr(row, self.field.removesuffix("s") + "_ids", None) or getattr(row, f"{self.field}_ids")

    def confidences(self, row: object) -> Any:
        return getattr(row, self.field.removesuffix("s") + "_confidences", ())

    @property
    def is_numeric(self) -> bool:
        return self.style in ("number", "share", "part", "kilowatts")


def declared(*names: str) -> list[TableColumn]:
    return columns_for(FIELDS[name] for name in names)


def columns_for(declarations: Iterable[fields.Field]) -> list[TableColumn]:
    styles: dict[fields.FieldType, Style] = {fields.FieldType.DATE: "date", **dict.fromkeys(fields.NUMERIC, "number")}
    return [TableColumn(field.name, field.label, styles.get(field.type, "text"), field.unit) for field in declarations]


NAME = TableColumn("name", "Name", "entity")
COUNTRY = TableColumn("country", "Country", "country")
OWNERS = TableColumn("owners", "Owner", "names", sortable=False)
CHIPS = TableColumn("chips", "Chips", "chips", sortable=False)
COUNT = TableColumn("count", "Facilities", "number")
CAPACITY = declared("h100_equivalents", "power_mw", "gpu_count")
KILOWATTS = (
    TableColumn("it_power_mw", "Draw", "kilowatts", "kW"),
    TableColumn("load_mw", "Load", "kilowatts", "kW"),
    TableColumn("power_limit_mw", "Limit", "kilowatts", "kW"),
)


def leading_measure(tally: Tally) -> TableColumn:
    """What to chart: the first measure that most members have, or else their number."""
    known = (column for column in CAPACITY if 2 * getattr(tally.missing, column.field) <= tally.count)
    return next(known, COUNT)
