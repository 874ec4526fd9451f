"""Slurm's `topology.conf`, and `scontrol show topology`."""

import re

from computekg.errors import InputError
from computekg.ingest.inventories.entries import SLURM_TOPOLOGY, Listing, Switch
from computekg.ingest.inventories.host_ranges import HostRanges
from computekg.ingest.readers.grid import quoted, text_of

_SETTING = re.compile(r'(?<!\S)(\w+) ?= ?("[^"]*"|(?!\w+=)\S*)')


def read_topology(text: str, file: str) -> Listing:
    ranges, switches, notes = HostRanges(), [], []
    held, start = "", 0
    for number, physical in enumerate([*text.splitlines(), ""], 1):
        start = start if held else number
        held += text_of(physical.partition("#")[0])
        if held.endswith("\\"):
            held = held[:-1]
            continue
        line, held, where = held.strip(), "", f"{file}, line {start}"
        settings = {key.lower(): value.strip('"') for key, value in _SETTING.findall(line)}
        if line.lower().startswith("include "):
            notes.append(f"{where}: the included file is not read; name it too, with the same --source.")
        elif line and (not re.fullmatch(r"[^\s=]+", settings.get("switchname", "")) or _SETTING.sub("", line).strip()):
            raise InputError(f"{where}: {quoted(line)} is not SwitchName= with Nodes= or Switches=")
        elif line:
            below = ranges.expand(settings.get("switches", "").replace("(null)", ""), where)
            # For an upper switch, scontrol also lists every node that is anywhere below it.
            nodes = [] if below else ranges.expand(settings.get("nodes", "").replace("(null)", ""), where)
            switches.append(Switch(start, settings["switchname"], tuple(nodes), tuple(below)))
    return Listing(SLURM_TOPOLOGY, switches, notes)
