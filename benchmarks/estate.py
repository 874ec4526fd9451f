"""A seeded, invented estate in which every node has two feeds, written as the tables that a user would ingest.

python -m benchmarks.estate 10000 FOLDER
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.generator import write_rows

NODES_PER_RACK = 20
RACKS_PER_HALL = 50
CLUSTERS = 4
GPUS_PER_NODE = 8
SITE = "Campus"


@dataclass(frozen=True)
class EstateRow:
    name: str
    kind: str
    part_of: str | None = None
    powered_by: str | None = None
    connected_to: str | None = None
    depends_on: str | None = None
    accelerator: str | None = None
    gpu_count: int | None = None
    power_kw: float | None = None


@dataclass(frozen=True)
class GroupRow:
    subject: str
    relation: str
    object: str
    needed: int


class Estate:
    """At any size there are two feeds and two spines, each of which reaches every node.

    The last cluster needs the first, so each node of the first puts a quarter of the estate at risk.
    """

    def __init__(self, nodes: int, seed: int = 0) -> None:
        self._random = Random(seed)
        self.racks = max(CLUSTERS, nodes // NODES_PER_RACK)
        self.nodes = self.racks * NODES_PER_RACK
        self.halls = -(-self.racks // RACKS_PER_HALL)

    def write(self, folder: Path) -> list[Path]:
        folder.mkdir(parents=True, exist_ok=True)
        groups = [
            GroupRow(f"Hall {hall}", "cooled by", "; ".join(f"CDU {hall}{unit}" for unit in "abc"), 2)
            for hall in range(self.halls)
        ]
        return [write_rows(folder / "estate.csv", list(self._rows())), write_rows(folder / "cooling.csv", groups)]

    def _rows(self) -> Iterator[EstateRow]:
        yield EstateRow(SITE, "site")
        yield from (EstateRow(f"Mains {side}", "feed", SITE) for side in "AB")
        yield from (EstateRow(f"Spine {side}", "switch", SITE) for side in "AB")
        for cluster in range(CLUSTERS):
            yield EstateRow(
                f"Cluster {cluster}", "cluster", depends_on="Cluster 0" if cluster == CLUSTERS - 1 else None
            )
            yield EstateRow(f"Service {cluster}", "service", depends_on=f"Cluster {cluster}")
        for hall in range(self.halls):
            yield EstateRow(f"Hall {hall}", "hall", SITE)
            yield from (EstateRow(f"UPS {hall}{side}", "ups", SITE, f"Mains {side}") for side in "AB")
            yield from (EstateRow(f"CDU {hall}{unit}", "cdu", SITE) for unit in "abc")
        for rack in range(self.racks):
            yield from self._rack(rack, rack // RACKS_PER_HALL)

    def _rack(self, number: int, hall: int) -> Iterator[EstateRow]:
        rack, leaf, feeds = f"Rack {number}", f"Leaf {number}", f"PDU {number}A; PDU {number}B"
        yield EstateRow(rack, "rack", f"Hall {hall}")
        yield from (EstateRow(f"PDU {number}{side}", "pdu", rack, f"UPS {hall}{side}") for side in "AB")
        # One leaf in ten has a single feed, which makes its PDU and its UPS single points of failure.
        yield EstateRow(leaf, "switch", rack, f"PDU {number}A" if number % 10 == 0 else feeds, "Spine A; Spine B")
        wholes, chip = f"{rack}; Cluster {number % CLUSTERS}", self._random.choice(("Kestrel X1", "Merlin X2"))
        for node in range(number * NODES_PER_RACK, (number + 1) * NODES_PER_RACK):
            yield EstateRow(f"n{node}", "node", wholes, feeds, leaf, None, chip, GPUS_PER_NODE, 10)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write an invented estate with dual feeds as CSV files.")
    parser.add_argument("nodes", type=int)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for path in Estate(arguments.nodes, arguments.seed).write(arguments.folder):
        print(path)


if __name__ == "__main__":
    main()
