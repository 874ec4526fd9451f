"""What the record keeps of an inventory: one entry for each thing that it lists, as JSON in one statement.

An export means little alone: a cable names devices of another file, which may be ingested on another day. So entries
become rows and links at each build. The classes' names and fields are part of the store format.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from computekg.errors import InputError
from computekg.rdf.terms import BASE
from computekg.rdf.triples import Literal, Triple
from computekg.store.record import Table

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_INVENTORY = BASE + "inventory/"

SLURM_NODES, SLURM_TOPOLOGY, KUBERNETES_NODES = "slurm-nodes", "slurm-topology", "kubernetes-nodes"
NODE_TABLES = (SLURM_NODES, KUBERNETES_NODES)
NETBOX = "netbox-"
"""Before the name of each of NetBox's tables, as in `netbox-power-feeds`."""


@dataclass(frozen=True)
class Cluster:
    """The name that the user gave to the cluster of a table's nodes."""

    name: str


@dataclass(frozen=True)
class Gpus:
    count: int | None = 0
    by_model: dict[str, int | None] = field(default_factory=dict)
    doubt: str = ""
    """Why the count is unknown."""


@dataclass(frozen=True)
class Machine:
    row: int
    name: str
    status: str | None
    gpus: Gpus
    zone: str = ""


@dataclass(frozen=True)
class Switch:
    row: int
    name: str
    nodes: tuple[str, ...]
    switches: tuple[str, ...]


@dataclass(frozen=True)
class Gone:
    """A node that an earlier edition of the table listed."""

    name: str


@dataclass(frozen=True)
class Ref:
    """One of NetBox's objects. REST gives its id; a CSV export gives only its name."""

    name: str = ""
    id: str = ""

    def __bool__(self) -> bool:
        return bool(self.name or self.id)


@dataclass(frozen=True)
class Place:
    site: str = ""
    location: Ref = Ref()
    rack: Ref = Ref()


@dataclass(frozen=True)
class Item:
    """A site, location, rack, device, power panel or power feed."""

    row: int
    ref: Ref
    place: Place = Place()
    parent: Ref = Ref()
    """A location's location, a blade's chassis, or a feed's panel."""
    status: str = ""
    role: str = ""
    model: str = ""
    limit_w: float | None = None


@dataclass(frozen=True)
class End:
    kind: str = ""
    """NetBox's word, such as `powerport` or `interface`; empty if the export does not say."""
    port: Ref = Ref()
    owner: Ref = Ref()
    """The port's device, or a feed's panel."""
    place: Place = Place()


@dataclass(frozen=True)
class Link:
    """A cable, or a port and what it leads to."""

    row: int
    near: End
    far: End | None = None
    cable: str = ""
    medium: str = ""
    is_live: bool = True
    is_management: bool = False
    allocated_w: float | None = None
    maximum_w: float | None = None


Entry = Cluster | Machine | Switch | Gone | Item | Link
_E = TypeVar("_E", bound=Entry)


class Listing(NamedTuple):
    table: str
    entries: Sequence[Entry]
    notes: Sequence[str] = ()


class NotReadError(InputError):
    """A file of one of these systems that holds nothing of use. In a folder it is only skipped."""


def _new_adapter(kind: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter  # Slow to import, and most records have no inventory.

    return TypeAdapter(kind)


_adapter: Callable[[type], "TypeAdapter[Any]"] = cache(_new_adapter)


def statements_of(entries: Iterable[Entry]) -> list[Triple]:
    return [
        (
            f"{_INVENTORY}{type(entry).__name__}/{number}",
            _INVENTORY + type(entry).__name__,
            Literal(_adapter(type(entry)).dump_json(entry, exclude_defaults=True).decode()),
        )
        for number, entry in enumerate(entries, 1)
    ]


def entries_of(table: Table, kind: type[_E]) -> list[_E]:
    wanted = _INVENTORY + kind.__name__
    held = ((subject, value) for subject, predicate, value in table.statements if predicate == wanted)
    in_order = sorted(held, key=lambda pair: (len(pair[0]), pair[0]))
    return [_adapter(kind).validate_json(value.text) for _, value in in_order if isinstance(value, Literal)]


def is_inventory(table: Table) -> bool:
    return table.name in (*NODE_TABLES, SLURM_TOPOLOGY) or table.name.startswith(NETBOX)
