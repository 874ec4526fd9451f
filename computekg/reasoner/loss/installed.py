"""Which parts count in their whole. Roll-ups, load checks and the rules of loss all ask here."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Generic

from computekg.ontology.kinds import ABSENT_STATUSES, ANY_KIND, FACILITY_KINDS, UNBUILT_STATUSES
from computekg.rdf.walks import Node

_PHYSICAL = (*FACILITY_KINDS, "component", ANY_KIND)


@dataclass(frozen=True)
class Installation(Generic[Node]):
    """It is asked only of users' links: public sites and clusters overlap in ways that no source states."""

    kind: Callable[[Node], str | None]
    """None for what is no entity."""
    status: Callable[[Node], str | None]
    superseded: Container[Node]
    designs: Container[Node]

    def is_physical(self, node: Node) -> bool:
        return self.kind(node) in _PHYSICAL and node not in self.designs

    def is_present(self, node: Node) -> bool:
        return self.status(node) not in ABSENT_STATUSES and node not in self.superseded

    def counts_in(self, part: Node, whole: Node) -> bool:
        """For a whole that contains or hosts the part. A service can be part of a service, but is none of a cluster."""
        if part == whole or part in self.designs or whole in self.designs or not self.is_present(part):
            return False
        is_built = self.status(part) not in UNBUILT_STATUSES or self.status(whole) in UNBUILT_STATUSES
        return is_built and (self.is_physical(part) or not self.is_physical(whole))
