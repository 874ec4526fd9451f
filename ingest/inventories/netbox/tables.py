"""The lists of NetBox's that are read, and what both of their forms share."""

import re
from pathlib import PurePosixPath

from computekg.ingest.inventories.documents import amount
from computekg.ingest.inventories.entries import NotReadError

ITEM_TABLES = ("sites", "locations", "racks", "power-panels", "devices", "power-feeds")
"""Each after those that it refers to."""
PORT_KINDS = {"power-ports": "powerport", "power-outlets": "poweroutlet", "interfaces": "interface"}
TABLES = (*ITEM_TABLES, *PORT_KINDS, "cables")


def table_named(file: str) -> str:
    """What a file's name says that it holds: `power-feeds` for `netbox_power feeds (1).csv`."""
    stem = PurePosixPath(file).name.partition(".")[0].lower()
    return "-".join(re.findall("[a-z]+", stem.removeprefix("netbox")))


def not_read(file: str, what: str) -> NotReadError:
    read = ", ".join(table.replace("-", " ") for table in TABLES)
    return NotReadError(f"{file}: this is NetBox's list of {what}, which computekg does not read. It reads {read}")


def feed_limit(volts: str, amps: str, phase: str, utilisation: str) -> float | None:
    """What NetBox calls the available power, with a volt-ampere taken for a watt."""
    voltage, current = amount(volts), amount(amps)
    if not voltage or not current:
        return None
    factor = 1.732 if re.match("three|3", phase.lower()) else 1
    return round(abs(voltage * current) * (amount(utilisation) or 100) / 100 * factor)


def is_live(cable_status: str) -> bool:
    return cable_status.lower() not in ("planned", "decommissioning", "false")
