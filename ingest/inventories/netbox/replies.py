"""NetBox's REST replies: a page, several pages, or a list of their results."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from computekg.errors import InputError
from computekg.ingest.inventories.documents import amount, at, has, list_at, text_at, whole_number
from computekg.ingest.inventories.entries import NETBOX, End, Item, Link, Listing, Place, Ref
from computekg.ingest.inventories.netbox.tables import (
    ITEM_TABLES,
    PORT_KINDS,
    TABLES,
    feed_limit,
    is_live,
    not_read,
    table_named,
)

_URL = re.compile(
    r"/api/(?:dcim|ipam|circuits|tenancy|virtualization|extras|wireless|vpn|users|core|plugins/[\w-]+)/([\w-]+)/[\w-]+/?$"
)
# For replies that were saved without their `url`, as `?fields=` and old versions give them.
_SHAPES = (
    ("devices", ("device_type", "site")),
    ("racks", ("u_height", "site")),
    ("power-feeds", ("power_panel", "amperage")),
    ("power-panels", ("powerfeed_count", "site")),
    ("power-ports", ("allocated_draw", "device")),
    ("power-outlets", ("feed_leg", "device")),
    ("interfaces", ("mgmt_only", "device")),
    ("cables", ("a_terminations",)),
    ("cables", ("termination_a",)),
    ("sites", ("slug", "time_zone")),
    ("locations", ("slug", "site", "parent")),
)
_NEEDED = {"power-feeds": "power_panel", **dict.fromkeys(("locations", "racks", "power-panels", "devices"), "site")}
_DEEPEST = 4


def read_replies(documents: Sequence[object], file: str) -> list[Listing] | None:
    found: dict[str, list[object]] = {}
    for table, each in _objects(list(documents), 0):
        found.setdefault(table, []).append(each)
    pages = [page for document in documents for page in list_at(document) if has(page, "count", "results")]
    if not found:
        is_empty = pages and not any(list_at(page, "results") for page in pages)
        return [Listing(NETBOX + table_named(file), [])] if is_empty and table_named(file) in TABLES else None
    others = ", ".join(sorted(table.replace("-", " ") for table in found if table not in TABLES))
    if not found.keys() & TABLES:
        raise not_read(file, others)
    notes = [f"{file}: skipped NetBox's {others}."] if others else []
    listed, count = sum(map(len, found.values())), whole_number(text_at(pages[0], "count")) if pages else None
    if count and listed < count:
        notes.append(
            f"{file}: it holds only {listed:,} of NetBox's {count:,} {next(iter(found)).replace('-', ' ')}. "
            "Ingest the other pages in the same command, or use `computekg fetch netbox`."
        )
    return [
        Listing(NETBOX + table, list(_entries(table, found[table], file)), notes) for table in found if table in TABLES
    ]


def _objects(value: object, depth: int) -> Iterator[tuple[str, object]]:
    if table := _table_of(value):
        yield table, value
    elif isinstance(value, list | dict) and depth < _DEEPEST:
        for inner in value.values() if isinstance(value, dict) else value:
            # A lone object under a key is a reference, such as a user's own row may hold.
            if isinstance(value, list) or isinstance(inner, list) or has(inner, "results"):
                yield from _objects(inner, depth + 1)


def _table_of(value: object) -> str | None:
    if not has(value, "id"):
        return None
    if url := _URL.search(text_at(value, "url")):
        # Until version 2.11 a location was a rack group, which then had a site.
        return "locations" if url[1] == "rack-groups" and has(value, "site") else url[1]
    is_nested = isinstance(value, dict) and any(isinstance(inner, dict | list) for inner in value.values())
    return next((table for table, keys in _SHAPES if is_nested and has(value, *keys)), None)


def _entries(table: str, objects: Sequence[object], file: str) -> Iterator[Item | Link]:
    for row, each in enumerate(objects, 1):
        if (needed := _NEEDED.get(table)) and not _ref(at(each, needed)).name:
            raise InputError(f"{file}, result {row}: it names no {needed}; save the reply without `brief` or `fields`")
        if table in ITEM_TABLES:
            yield _item(table, each, row)
        elif table == "cables":
            yield from _cable(each, row)
        else:
            yield from _port(PORT_KINDS[table], each, row)


def _ref(value: object) -> Ref:
    if isinstance(value, str):
        return Ref(text_at(value))
    name = text_at(value, "name") or text_at(value, "display") or text_at(value, "display_name")
    return Ref(name, text_at(value, "id") or text_at(value))


def _choice(value: object, key: str) -> str:
    """Before version 2.7 a choice's value was a number, and since 4.0 its label may be translated."""
    chosen = text_at(value, key, "value")
    return text_at(value, key, "label") if chosen.isdecimal() else chosen or text_at(value, key)


def _item(table: str, each: object, row: int) -> Item:
    group = at(each, "rack_group") or (at(each, "group") if table == "racks" and not has(each, "location") else None)
    maker = text_at(each, "device_type", "manufacturer", "name")
    limit = feed_limit(*(_choice(each, key) for key in ("voltage", "amperage", "phase", "max_utilization")))
    return Item(
        row,
        Ref(text_at(each, "name"), text_at(each, "id")),
        Place(_ref(at(each, "site")).name, _ref(at(each, "location") or group), _ref(at(each, "rack"))),
        _ref(at(each, "parent") or at(each, "parent_device") or at(each, "power_panel")),
        _choice(each, "status"),
        _ref(at(each, "role") or at(each, "device_role")).name if table == "devices" else "",
        f"{maker} {text_at(each, 'device_type', 'model')}".strip(),
        limit,
    )


def _end(kind: str, port: object) -> End:
    if not kind and (url := _URL.search(text_at(port, "url"))):
        kind = url[1].replace("-", "").removesuffix("s")
    return End(kind.rpartition(".")[2], _ref(port), _ref(at(port, "device") or at(port, "power_panel")))


def _cable(cable: object, row: int) -> Iterator[Link]:
    """Since version 3.3 each side has a list of ends."""
    sides = [
        [_end(text_at(end, "object_type"), at(end, "object") or end) for end in list_at(cable, f"{side}_terminations")]
        or [_end(text_at(cable, f"termination_{side}_type"), end) for end in list_at(cable, f"termination_{side}")]
        for side in "ab"
    ]
    live = is_live(_choice(cable, "status"))
    for near, far in product(*({end.owner or end.port: end for end in side}.values() for side in sides)):
        yield Link(row, near, far, text_at(cable, "id"), _choice(cable, "type"), live)


def _port(kind: str, port: object, row: int) -> Iterator[Link]:
    """Its connected endpoints are at the end of the whole path, beyond any patch panels."""
    key = "connected_endpoints" if has(port, "connected_endpoints") else "connected_endpoint"
    fars = [_end(text_at(port, f"{key}_type"), far) for far in list_at(port, key)]
    flags = (text_at(port, f"{key}_reachable") if fars else "", _choice(port, "connection_status"))
    allocated, maximum = (amount(text_at(port, draw)) for draw in ("allocated_draw", "maximum_draw"))
    if fars or allocated or maximum or at(port, "cable"):
        live = all(map(is_live, (*flags, text_at(port, "enabled"))))
        is_management = text_at(port, "mgmt_only") == "true"
        for far in fars or (None,):
            cable = text_at(port, "cable", "id")
            yield Link(row, _end(kind, port), far, cable, "", live, is_management, allocated, maximum)
