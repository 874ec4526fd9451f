"""NetBox's CSV exports, also after a spreadsheet has saved them again."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from computekg.errors import InputError
from computekg.ingest.inventories.documents import amount
from computekg.ingest.inventories.entries import NETBOX, End, Item, Link, Listing, NotReadError, Place, Ref
from computekg.ingest.inventories.netbox.headers import table_of
from computekg.ingest.inventories.netbox.tables import ITEM_TABLES, PORT_KINDS, TABLES, feed_limit, is_live, not_read
from computekg.ingest.readers.grid import Grid, Line, quoted, text_of
from computekg.ingest.readers.headers import key_of

_HEADER_DEPTH = 10
_MERIT = 2000
_EMPTY = ("—", "&mdash;", "None", "Unnamed device")
_ALL_DATA = "In NetBox, with English as your language, choose Export and then All Data"
_NEEDED = {
    **dict.fromkeys(ITEM_TABLES, ("name", "site")),
    "sites": ("name",),
    "power-feeds": ("name", "powerpanel"),
    **dict.fromkeys(PORT_KINDS, ("device|devicea",)),
    "cables": ("devicea|sidea|sideadevice|sideapowerpanel", "deviceb|sideb|sidebdevice|sidebpowerpanel"),
}


class _Header(NamedTuple):
    table: str
    line: int


class _Row:
    def __init__(self, columns: dict[str, int], line: Line, file: str) -> None:
        self.number = line.number
        self.where = f"{file}, row {line.number}"
        self._columns = columns
        self._cells = line.cells
        self.id = self.text("id").removesuffix(".0")

    def text(self, *keys: str) -> str:
        """The first of these columns that is filled."""
        places = (self._columns[key] for key in keys if key in self._columns)
        texts = (text_of(self._cells[place]) for place in places if place < len(self._cells))
        return next((text for text in texts if text and text not in _EMPTY), "")

    def watts(self, *keys: str) -> float | None:
        # NetBox holds whole watts, so a mark between the digits groups thousands.
        text = self.text(*keys)
        whole = re.sub(r"[,.' ](?=\d{3}(?!\d))|[.,]0{1,2}$", "", text)
        if text and (not whole.isdecimal() or amount(whole) is None):
            raise InputError(f"{self.where}: {quoted(text)} is not a whole number of watts")
        return amount(whole)


def export_merit(grid: Grid, file: str) -> int:
    header = _header(grid, file)
    return _MERIT + len(grid.lines[header.line].cells) if header else 0


def read_export(grid: Grid, name: str, file: str) -> Listing | None:
    """`name` is the file's own, and `file` is how messages show it."""
    if (header := _header(grid, name)) is None:
        return None
    table = header.table
    if table not in TABLES:
        raise not_read(file, table)
    headers = [key_of(text_of(cell)) for cell in grid.lines[header.line].cells]
    columns = {key: place for place, key in reversed(list(enumerate(headers)))}
    for needed in _NEEDED[table]:
        if not columns.keys() & needed.split("|"):
            column = {"devicea": "Device A", "deviceb": "Device B"}.get(needed[:7], needed.partition("|")[0].title())
            raise InputError(f"{file}: NetBox's {table.replace('-', ' ')} lack the column '{column}'. {_ALL_DATA}")
    lines = grid.lines[header.line + 1 :]
    rows = [_Row(columns, line, file) for line in lines if [key_of(text_of(c)) for c in line.cells[:3]] != headers[:3]]
    if not rows:
        # It may be a filtered or failed export, which must not empty the list that is loaded.
        raise NotReadError(f"{file}: this export of NetBox's {table.replace('-', ' ')} has a header and no rows")
    return Listing(NETBOX + table, [entry for row in rows for entry in _entries(table, row, "site" in columns)])


def _header(grid: Grid, file: str) -> _Header | None:
    for index, line in enumerate(grid.lines[:_HEADER_DEPTH]):
        if table := table_of([text_of(cell) for cell in line.cells], file):
            return _Header(table, index)
    return None


def _entries(table: str, row: _Row, has_sites: bool) -> Sequence[Item | Link]:
    if table in ITEM_TABLES:
        return [_item(table, row, has_sites)]
    return list(_cable(row) if table == "cables" else _port(PORT_KINDS[table], row))


def _item(table: str, row: _Row, has_sites: bool) -> Item:
    if table != "devices" and not row.text("name"):
        raise InputError(f"{row.where}: the name is empty")
    if table != "sites" and has_sites and not row.text("site"):
        raise InputError(f"{row.where}: the site is empty, which it never is in NetBox")
    limit = feed_limit(*map(row.text, ("voltage", "amperage", "phase", "maxutilization")))
    return Item(
        row.number,
        Ref(row.text("name"), row.id),
        Place(row.text("site"), Ref(row.text("location", "rackgroup", "groupname")), Ref(row.text("rack", "rackname"))),
        Ref(row.text("powerpanel", "parentdevice", "parent")),
        row.text("status"),
        row.text("role", "devicerole") if table == "devices" else "",
        f"{row.text('manufacturer')} {row.text('devicetype', 'type')}".strip() if table == "devices" else "",
        (row.watts("availablepowerva") or limit) if table == "power-feeds" else None,
    )


def _cable(row: _Row) -> Iterator[Link]:
    for near, far in product(_side(row, "a"), _side(row, "b")):
        yield Link(row.number, near, far, row.id, row.text("type"), is_live(row.text("status")))


def _side(row: _Row, side: str) -> list[End]:
    """A side with several ends lists their names, and their devices, with commas between."""
    ports = row.text(f"termination{side}", f"side{side}name")
    owners = row.text(f"device{side}", f"side{side}", f"side{side}device", f"side{side}powerpanel")
    kind = row.text(f"side{side}type").rpartition(".")[2]
    places = [row.text(f"{key}{side}", f"side{side}{key}") for key in ("site", "location", "rack")]
    if "," not in ports:
        return [End(kind, Ref(ports), Ref(owners), Place(places[0], Ref(places[1]), Ref(places[2])))] if ports else []
    place = Place(places[0].split(",")[0])
    if not owners:
        return [End(kind, Ref(port), Ref(), place) for port in ports.split(",")]
    return [End(kind, Ref(ports.split(",")[0]), Ref(owner), place) for owner in dict.fromkeys(owners.split(","))]


def _port(kind: str, row: _Row) -> Iterator[Link]:
    place = Place(row.text("devicesite"), Ref(row.text("devicelocation")))
    port = Ref(row.text("name", "interface", "interfacea", "powerport"), row.id)
    near = End(kind, port, Ref(row.text("device", "devicea")), place)
    # Older versions name only the far port here, and leave its device to the list of cables.
    peers = [peer.rpartition(" > ") for peer in row.text("connection").split(",") if " > " in peer]
    if owner := row.text("pdu", "deviceb"):
        peers = [(owner, "", row.text("outlet", "interfaceb"))]
    fars = [End("", Ref(name.strip()), Ref(owner.strip())) for owner, _, name in peers]
    allocated, maximum = row.watts("allocateddraww", "allocateddraw"), row.watts("maximumdraww", "maximumdraw")
    cable = row.text("cable")
    if near.owner and (fars or allocated or maximum or cable):
        live = is_live(row.text("reachable")) and is_live(row.text("enabled"))
        is_management = row.text("managementonly", "mgmtonly").lower() == "true"
        for far in fars or (None,):
            yield Link(row.number, near, far, cable.removeprefix("#"), "", live, is_management, allocated, maximum)
