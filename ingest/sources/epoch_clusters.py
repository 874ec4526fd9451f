"""Epoch AI's GPU clusters: one row for each phase of each machine."""

import re

from computekg.ingest.readers.columns import amount, choice, count, day, essential, flag, name, required, text
from computekg.ingest.readers.grid import quoted
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.sheets import Row, Sheet
from computekg.ingest.sources.cells import (
    LAST_MODIFIED,
    cite,
    last_modified,
    link_all,
    link_country,
    lowered,
    state_measure,
)
from computekg.ingest.sources.data_set import DataSet, Edition, Importer, from_epoch
from computekg.ingest.sources.name_lists import is_placeholder, listed, split_names
from computekg.ingest.sources.row_keys import row_keys
from computekg.ingest.statements import Node, TableWriter, as_decimal, row_iri
from computekg.rdf.terms import CKG, INFRA

NAME = essential(name("Name", "Cluster name", "System name", "Cluster", "System"))
STATUS = required(
    choice(
        {
            "operational": ("existing", "active"),
            "planned": ("under construction", "announced"),
            "decommissioned": ("retired",),
        },
        "Status",
    )
)
COUNTED = essential(flag("Include in Standard Analysis", "Included in Standard Analysis", "Standard analysis"))
SUPERSEDED_BY = essential(text("Superseded by", "Superceded by", "Replaced by"))
BUILDS_UPON = text("Builds Upon", "Builds on")
DUPLICATE_OF = text("Possible Duplicate Of")
CERTAINTY = text("Certainty", "Confidence")
SECTOR = text("Sector")
COUNTRY = text("Country")
LOCATION = text("Location")
OWNERS = listed("Owner", "Owners")
USERS = listed("Users", "User")
H100_EQUIVALENTS = amount("", "H100 equivalents", "H100e", "H100 equivalent")
CHIP_TOTAL = count("Total number of AI chips", "Total AI chips", "Total chips", "Number of AI chips", estimated=True)
CHIPS = [
    (text(f"Chip type ({order})", *types), count(f"Chip quantity ({order})", *quantities, estimated=True))
    for order, types, quantities in (
        ("primary", ("Primary chip type", "Chip type"), ("Primary chip quantity", "Chip quantity")),
        ("secondary", ("Secondary chip type",), ("Secondary chip quantity",)),
    )
]
POWER = amount("MW", "Power Capacity", "Power")
REPORTED_POWER = amount("MW", "Reported Power Capacity", "Reported power")
COST = amount("USD", "Hardware Cost", "Cost")
SINCE = day("First Operational Date", "First operational", "Operational date")
UNTIL = day("Decommissioned Date (if applicable)", "Decommissioned Date")
SOURCES = [text(f"Source {number}") for number in range(1, 6)]

LAYOUT = Layout(
    "clusters",
    (
        *(NAME, STATUS, COUNTED, SUPERSEDED_BY, BUILDS_UPON, DUPLICATE_OF, CERTAINTY, SECTOR, COUNTRY, LOCATION),
        *(OWNERS, USERS, H100_EQUIVALENTS, CHIP_TOTAL, *CHIPS[0], *CHIPS[1], POWER, REPORTED_POWER, COST),
        *(SINCE, UNTIL, *SOURCES, LAST_MODIFIED),
    ),
    signs=(
        *("Include in Standard Analysis", "Superseded by", "Builds Upon", "Single cluster?", "Chip type (primary)"),
        *("Chip quantity (primary)", "Total number of AI chips", "First Operational Date", "Max OP/s"),
        *("Possible Duplicate Of", "Reported Power Capacity", "Rank when first operational"),
    ),
    signs_needed=3,
)

# The Users column is free text, in which many entries describe a public and name nobody.
_A_PUBLIC = re.compile(
    r"^(healthcare|private sector|aerospace|primarily|taiwan cloud)\b|^research$|\bresearch(ers| groups| in)\b"
    r"|\b(academia|startups|communit(y|ies)|companies|agencies|universities|industry|scientists)\b"
    r"|\b(scientific|biomedical|pharmaceutical|civilian|private) research\b"
)


def write(sheet: Sheet, writer: TableWriter) -> Edition | None:
    keys = row_keys(sheet, _name, (SINCE, CHIP_TOTAL, H100_EQUIVALENTS, POWER, SECTOR))
    nodes = {row: writer.row("cluster", _name(row), row.number, keys.get(row, "")) for row in sheet.rows}
    phases = _Phases(nodes, {_name(row) for row in keys})
    for row, node in nodes.items():
        _write_standing(row, node)
        _write_size(row, node, knows_reports=sheet.has(REPORTED_POWER))
        _write_people(row, node)
        phases.link(row)
    return last_modified(sheet)


def _name(row: Row) -> str:
    return row[NAME] or "Unnamed cluster"


def _write_standing(row: Row, node: Node) -> None:
    node.add(CKG.status, row[STATUS])
    node.add(CKG.isCounted, bool(row[COUNTED]))
    node.add(CKG.certainty, lowered(row[CERTAINTY]))
    node.add(CKG.operationalSince, row[SINCE])
    node.add(CKG.decommissionedOn, row[UNTIL])
    cite(node, *(row[source] for source in SOURCES))


def _write_size(row: Row, node: Node, knows_reports: bool) -> None:
    by_type: dict[str, list[int | None]] = {}
    for chip, quantity in CHIPS:
        if (model := row[chip]) and not is_placeholder(model):
            by_type.setdefault(model, []).append(row[quantity])
    for model, quantities in by_type.items():
        node.chips(model, None if None in quantities else sum(filter(None, quantities)))
    node.add(INFRA.hasGPUCount, row[CHIP_TOTAL])
    if (power := row[POWER]) is not None:
        node.add(INFRA.hasPowerCapacityMW, as_decimal(power))
        node.add(CKG.powerIsEstimated, row[REPORTED_POWER] is None if knows_reports else None)
    state_measure(node, CKG.h100Equivalents, row[H100_EQUIVALENTS])
    state_measure(node, CKG.capitalCostUSD, row[COST])


def _write_people(row: Row, node: Node) -> None:
    users = [user for user in row[USERS] or () if not _describes_a_public(user.name)]
    link_all(node, CKG.ownedBy, "organization", row[OWNERS])
    link_all(node, CKG.usedBy, "organization", users)
    link_country(node, CKG.country, row[COUNTRY])
    node.add(CKG.sector, lowered(row[SECTOR]))
    node.add(CKG.location, row[LOCATION])


def _describes_a_public(user: str) -> bool:
    return re.match(r"[a-z]+ ", user) is not None or _A_PUBLIC.search(user.lower()) is not None


class _Phases:
    """Links between rows, which name one another."""

    def __init__(self, nodes: dict[Row, Node], repeated: set[str]) -> None:
        self._nodes = nodes
        self._repeated = repeated
        self._by_name = {_name(row): row for row in nodes if _name(row) not in repeated}

    def link(self, row: Row) -> None:
        node = self._nodes[row]
        successor = row[SUPERSEDED_BY]
        if successor and not self._refer(node, CKG.supersededBy, successor):
            # With no link to its successor, nothing else would keep it out of the totals.
            node.add(CKG.isCurrent, False)
        self._refer(node, CKG.possibleDuplicateOf, row[DUPLICATE_OF])
        for earlier in self._refer(node, CKG.buildsUpon, row[BUILDS_UPON]):
            # Epoch marks only phases in service as superseded, yet a planned phase includes the plan before it.
            if earlier[STATUS] == "planned" and not earlier[SUPERSEDED_BY] and earlier is not row:
                self._nodes[earlier].state(CKG.supersededBy, node.iri)

    def _refer(self, node: Node, predicate: str, cell: str | None) -> list[Row]:
        names = self._names_in(cell) if cell else []
        for other in names:
            if other in self._repeated:
                node.warn(f"It refers to {quoted(other)}, which is the name of several rows.")
            else:
                node.state(predicate, row_iri("cluster", other))
        return [self._by_name[other] for other in names if other in self._by_name]

    def _names_in(self, cell: str) -> list[str]:
        if cell in self._by_name or not re.search(r',\S|"', cell):
            return [cell]
        return [named.name for named in split_names(cell)]


DATA_SETS = [DataSet(from_epoch("epoch-clusters", "Data on GPU Clusters", "gpu-clusters"), [Importer(LAYOUT, write)])]
