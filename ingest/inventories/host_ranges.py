"""Slurm's lists of hosts, such as `gpu[01-16,20],login1`."""

import math
import re

from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetError

from computekg.errors import InputError
from computekg.ingest.readers.grid import quoted

_MOST_HOSTS = 500_000
_LONGEST = 255
_HOST = re.compile(r"(?:[\w.:-]|\[[0-9]{1,9}(?:-[0-9]{1,9})?(?:,[0-9]{1,9}(?:-[0-9]{1,9})?)*+\])++", re.ASCII)
_BRACKETS = re.compile(r"\[([^]]*)\]")
_OUTGROWN = re.compile(r"(?<=[\[,])(0[0-9]+)-([0-9]+)")


class HostRanges:
    """Expands the lists of one file, which share a bound: a few bytes can name a billion hosts."""

    def __init__(self) -> None:
        self._room = _MOST_HOSTS

    def expand(self, hosts: str, where: str) -> list[str]:
        if _HOST.sub("", hosts).strip(", "):
            raise InputError(f"{where}: {quoted(hosts)} is not a list of hosts")
        names: list[str] = []
        for host in _HOST.findall(hosts):
            if len(_BRACKETS.sub("0", host)) > _LONGEST:
                raise InputError(f"{where}: {quoted(host)} is too long for a host's name")
            self._room -= math.prod(map(_size, _BRACKETS.findall(host)))
            if self._room < 0:
                raise InputError(f"{where}: with {quoted(host)} the file names more than {_MOST_HOSTS:,} hosts")
            try:
                names += NodeSet(_OUTGROWN.sub(_split, host), resolver=RESOLVER_NOGROUP) if "[" in host else [host]
            except NodeSetError:
                raise InputError(f"{where}: {quoted(host)} is not a range of hosts") from None
        return names


def _size(ranges: str) -> int:
    ends = (piece.split("-") for piece in ranges.split(","))
    return sum(abs(int(pair[-1]) - int(pair[0])) + 1 for pair in ends)


def _split(padded: re.Match[str]) -> str:
    """Slurm lets a range outgrow its padding, as `01-128` does; ClusterShell needs that as `01-99,100-128`."""
    width = len(padded[1])
    return f"{padded[1]}-{10**width - 1},{10**width}-{padded[2]}" if len(padded[2]) > width else padded[0]
