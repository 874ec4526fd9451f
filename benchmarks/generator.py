"""A seeded, invented world of facilities and their supply chain, written as the tables that a user would ingest.

python -m benchmarks.generator 10000 FOLDER
"""

import argparse
import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from itertools import accumulate, product
from pathlib import Path
from random import Random
from typing import Any

COUNTRIES = (
    *("US", "CN", "DE", "JP", "GB", "FR", "KR", "CA", "IN", "NL", "SG", "AU", "IT", "BR", "SE"),
    *("IE", "NO", "FI", "ES", "CH", "AE", "SA", "PL", "TW", "MY", "IL", "DK", "MX", "ZA", "CL"),
)
_SECTORS = ("private", "public", "academic")
_INTERCONNECTS = ("InfiniBand NDR", "Ethernet 400G", "InfiniBand HDR", "RoCE v2", "Slingshot 11")
_SYLLABLES = (
    ("Al", "Bor", "Cam", "Dun", "Ed", "Fen", "Gar", "Hol", "Ist", "Jar", "Kel", "Lin", "Mor", "Nor", "Os", "Pem"),
    ("a", "e", "i", "o", "u", "ar", "en", "il", "or", "un"),
    ("bury", "dale", "ford", "gate", "haven", "ley", "mont", "port", "stad", "ton", "vik", "wick"),
)
_FACILITIES_PER_OWNER = 50
_FACILITIES_PER_TOWN = 60
_ACCELERATORS = 120


class Skewed:
    """Names drawn by Zipf's law: a few owners, chips and countries have most of the world."""

    def __init__(self, names: Iterable[str], random: Random) -> None:
        self.names = list(names)
        self._random = random
        self._weights = list(accumulate(1 / place for place in range(1, len(self.names) + 1)))

    def one(self) -> str:
        return self._random.choices(self.names, cum_weights=self._weights)[0]


@dataclass
class FacilityRow:
    name: str
    kind: str
    status: str | None = None
    country: str | None = None
    owner: str | None = None
    sector: str | None = None
    accelerator: str | None = None
    gpu_count: int | None = None
    power_mw: float | None = None
    h100_equivalents: float | None = None
    interconnect: str | None = None
    operational_since: str | None = None
    hosted_at: str | None = None
    part_of: str | None = None
    energy_from: str | None = None


@dataclass(frozen=True)
class AcceleratorRow:
    name: str
    vendor: str
    foundry: str | None
    memory_by: str | None
    packaged_by: str | None
    memory_gb: int
    tdp_w: int
    bf16_tflops: int


@dataclass(frozen=True)
class RelationRow:
    subject: str
    relation: str
    object: str


class World:
    """The same `size` and `seed` give the same rows. `size` counts clusters, sites and HPC systems; racks are extra."""

    def __init__(self, size: int, seed: int = 0) -> None:
        self._random = random = Random(seed)
        words = ["".join(parts) for parts in product(*_SYLLABLES)]
        random.shuffle(words)

        def firms(trade: str, count: int) -> Skewed:
            return Skewed((f"{word} {trade}" for word in random.sample(words, count)), random)

        self.countries = Skewed(COUNTRIES, random)
        self.towns = words[: max(20, size // _FACILITIES_PER_TOWN)]
        self.owners = firms("Compute", min(len(words), max(10, size // _FACILITIES_PER_OWNER)))
        self.vendors, self.foundries = firms("Silicon", 8), firms("Foundry", 4)
        self.memory_makers, self.packagers = firms("Memory", 3), firms("Packaging", 3)
        self.toolmakers, self.utilities = firms("Lithography", 2), firms("Energy", 40)
        self.accelerators = {row.name: row for row in map(self._accelerator, range(_ACCELERATORS))}
        self._chips = Skewed(self.accelerators, random)
        self.relations = [RelationRow(firm, "supplied by", self.toolmakers.one()) for firm in self.foundries.names[:-1]]
        self.facilities = list(self._facilities(size))

    def write(self, folder: Path) -> list[Path]:
        folder.mkdir(parents=True, exist_ok=True)
        return [
            write_rows(folder / "accelerators.csv", list(self.accelerators.values())),
            write_rows(folder / "facilities.csv", self.facilities),
            write_rows(folder / "suppliers.csv", self.relations),
        ]

    def _often(self, share: float) -> bool:
        return self._random.random() < share

    def _accelerator(self, number: int) -> AcceleratorRow:
        vendor, random = self.vendors.one(), self._random
        return AcceleratorRow(
            name=f"{vendor.split()[0]} X{100 + 5 * number}",
            vendor=vendor,
            foundry=self.foundries.one() if self._often(0.8) else None,
            memory_by=self.memory_makers.one() if self._often(0.4) else None,
            packaged_by=self.packagers.one() if self._often(0.2) else None,
            memory_gb=random.choice((16, 32, 48, 80, 96, 144, 192)),
            tdp_w=random.randrange(250, 1200, 50),
            bf16_tflops=random.randrange(100, 2500, 5),
        )

    def _facilities(self, size: int) -> Iterator[FacilityRow]:
        sites = [self._site(number) for number in range(max(1, size // 25))]
        yield from sites
        for number in range(len(sites), size):
            machine = self._machine(number, self._random.choice(sites))
            yield machine
            if machine.kind == "cluster" and self._often(0.005):
                for rack in range(1, self._random.randint(2, 8)):
                    yield FacilityRow(f"{machine.name} rack {rack}", "component", part_of=machine.name)

    def _site(self, number: int) -> FacilityRow:
        return FacilityRow(
            name=f"{self._random.choice(self.towns)} Campus {number}",
            kind="site",
            country=self.countries.one(),
            owner=self.owners.one(),
            power_mw=round(self._random.lognormvariate(3, 1.2), 1) if self._often(0.9) else None,
            energy_from=self.utilities.one() if self._often(0.6) else None,
        )

    def _machine(self, number: int, site: FacilityRow) -> FacilityRow:
        random, is_cluster = self._random, self._often(0.92)
        row = FacilityRow(
            name=f"{random.choice(self.towns)} {'Cluster' if is_cluster else 'Supercomputer'} {number}",
            kind="cluster" if is_cluster else "hpc_system",
            status=random.choices(("operational", "planned", "decommissioned"), (88, 8, 4))[0],
            country=site.country if self._often(0.95) else None,
            owner=self.owners.one() if self._often(0.8) else None,
            sector=random.choices(_SECTORS, (6, 2, 1))[0] if self._often(0.4) else None,
            interconnect=random.choice(_INTERCONNECTS) if self._often(0.6) else None,
            hosted_at=site.name if self._often(0.15) else None,
        )
        if row.owner and self._often(0.03):
            row.owner += f"; {self.owners.one()}"
        if row.status != "planned" and self._often(0.4):
            row.operational_since = (
                f"{random.randint(2017, 2025)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"
            )
        self._equip(row)
        return row

    def _equip(self, row: FacilityRow) -> None:
        count = 8 * (1 + int(self._random.lognormvariate(3.5, 1.6)))
        chip = self.accelerators[self._chips.one()]
        if self._often(0.85):
            row.power_mw = round(count * chip.tdp_w * self._random.uniform(1.6, 2.2) / 1e6, 3)
        if not self._often(0.9):
            return
        row.gpu_count = count
        if self._often(0.4):
            row.accelerator, row.h100_equivalents = chip.name, round(count * chip.bf16_tflops / 989.4, 1)
            if (second := self._chips.one()) != chip.name and self._often(0.05):
                row.accelerator = f"{count - count // 4} x {chip.name}; {count // 4} x {second}"


def write_rows(path: Path, rows: Sequence[Any]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(field.name for field in fields(rows[0]))
        writer.writerows(map(astuple, rows))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description="Write an invented world of facilities as CSV files.")
    parser.add_argument("size", type=int, help="how many facilities")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for path in World(arguments.size, arguments.seed).write(arguments.folder):
        print(path)


if __name__ == "__main__":
    main()
