"""The TOP500 and Green500 lists, from the first editions' headers to today's."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from itertools import pairwise

from computekg.ingest.readers.columns import Column, amount, count, day, name, occasional, required, text
from computekg.ingest.readers.headers import key_of
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.sheets import Row, Sheet
from computekg.ingest.sources.cells import link_country, lowered, state_measure, state_power
from computekg.ingest.sources.data_set import DataSet, Edition, Importer
from computekg.ingest.sources.name_lists import is_placeholder, split_names
from computekg.ingest.sources.other_tables import OtherTableError
from computekg.ingest.sources.references import repointed
from computekg.ingest.sources.top500_sites import with_parents
from computekg.ingest.statements import Node, TableWriter
from computekg.rdf.terms import CKG, INFRA, RDF
from computekg.rdf.triples import Graph
from computekg.store.record import EditionBasis, Record, Source, Table, Tier

_FIRST_YEAR = 1993
_ROUNDING = Decimal("1.02")
_MOST_OUT_OF_ORDER = 0.2

RANK = required(count("Rank", "TOP500 Rank"))
GREEN_RANK = required(count("Green500 Rank", "Green Rank", "Rank"))
RANK_IN_TOP500 = count("TOP500 Rank", "Rank")
SYSTEM_ID = occasional(count("System ID"))
NAME = name("Name", "System name")
# The Green500 of November 2013 has the computer under `name`, beside `Name`.
COMPUTER = text("Computer", "System", "Description", "name")
SITE = text("Site", "Site name")
MANUFACTURER = text("Manufacturer", "Vendor")
COUNTRY = text("Country")
YEAR = day("Year", "Install year")
SEGMENT = text("Segment")
FIRST_LIST = occasional(count("First Appearance"))
CORES = count("Total Cores", "Cores", "Processors")
ACCELERATOR = text("Accelerator/Co-Processor", "Accelerator")
ACCELERATOR_CORES = count("Accelerator/Co-Processor Cores", "Accelerator Cores")
# Until 2017 the lists gave gigaflops and kilowatts, and did not say so.
RMAX = amount("TFLOPS", "Rmax", bare="GFLOPS")
RPEAK = amount("TFLOPS", "Rpeak", bare="GFLOPS")
POWER = amount("MW", "Power", "Total power", bare="kW")
EFFICIENCY = occasional(
    amount("GFLOPS/W", "Energy Efficiency", "Power Efficiency", "Power Effeciency", "GFlops/Watt", "GFlops/Watts")
)
OLD_EFFICIENCY = occasional(amount("MFLOPS/W", "Mflops/Watt", "Mflops/Watts", "Mflops per watt"))
INTERCONNECT = text("Interconnect", "Interconnect Family")

_SHARED: tuple[Column[object], ...] = (
    *(SYSTEM_ID, NAME, COMPUTER, SITE, MANUFACTURER, COUNTRY, YEAR, SEGMENT, FIRST_LIST, CORES, ACCELERATOR),
    *(ACCELERATOR_CORES, RMAX, RPEAK, POWER, EFFICIENCY, OLD_EFFICIENCY, INTERCONNECT),
)
_SIGNS = (
    *("Rmax", "Rpeak", "Nmax", "Nhalf", "Computer", "Total Cores", "Accelerator/Co-Processor", "System ID"),
    *("Site ID", "First Appearance", "Previous Rank", "Interconnect Family", "Processor Technology", "Mflops/Watt"),
    "Mflops per watt",
)


class _GreenLayout(Layout):
    """Green500 has TOP500's columns, and is told by its second rank. So is HPCG, which `write` then turns away."""

    def signs_in(self, headers: Sequence[str]) -> int:
        keys = set(map(key_of, headers))
        is_green = bool(keys & {"green500rank", "greenrank"}) or {"rank", "top500rank"} <= keys
        return super().signs_in(headers) + 2 + _has_hpcg(headers) if is_green else 0


def _has_hpcg(headers: Sequence[str]) -> bool:
    return any(key_of(header).startswith("hpcg") for header in headers)


TOP500 = Layout("top500", (RANK, *_SHARED), _SIGNS, signs_needed=4)
GREEN500 = _GreenLayout("green500", (GREEN_RANK, RANK_IN_TOP500, *_SHARED), _SIGNS, signs_needed=3)


def write(sheet: Sheet, writer: TableWriter) -> Edition | None:
    _require_own_ranking(sheet)
    listed_on = _list_date(sheet)
    if not sheet.has(EFFICIENCY) and not sheet.has(OLD_EFFICIENCY):
        sheet.note("no column was found for 'Energy Efficiency', so that is unknown.")
    if not sheet.has(SYSTEM_ID):
        sheet.note("there is no 'System ID' column, so systems are keyed by list and rank.")
    if not any(map(sheet.has, (NAME, COMPUTER, SITE))):
        sheet.refuse("this list lacks the column 'Name', and has no 'Computer' or 'Site' to stand in for it")
    seen = set()
    for row in sheet.rows:
        key = str(row[SYSTEM_ID]) if row[SYSTEM_ID] and row[SYSTEM_ID] not in seen else _place(row, listed_on)
        seen.add(row[SYSTEM_ID])
        node = writer.row("hpc_system", row[NAME] or _description(row), row.number, key)
        node.add(CKG.rank, row[RANK] or row[RANK_IN_TOP500] or None)
        node.add(CKG.greenRank, row[GREEN_RANK])
        _write_standing(row, node)
        _write_machine(row, node, lists_accelerators=sheet.has(ACCELERATOR) or sheet.has(ACCELERATOR_CORES))
    return Edition(listed_on, EditionBasis.LIST_NAME) if listed_on else None


def _require_own_ranking(sheet: Sheet) -> None:
    """TOP500.org ranks these systems by other benchmarks too, in the same columns. The order tells the list."""
    if sheet.has(GREEN_RANK) and key_of(sheet.fit.places[GREEN_RANK].header) != "rank":
        return
    if sheet.has(GREEN_RANK):
        name, measure = "Green500", "energy efficiency"
        ranked = [(row[GREEN_RANK], _efficiency(row) or _per_watt(row)) for row in sheet.rows]
        is_measured = sheet.has(EFFICIENCY) or sheet.has(OLD_EFFICIENCY)
        is_other = not is_measured and (_has_hpcg(sheet.fit.unused) or not any(score for _, score in ranked))
    else:
        name, measure = "TOP500", "Rmax"
        ranked = [(row[RANK], row[RMAX]) for row in sheet.rows]
        is_other = "hpcgrank" in map(key_of, sheet.fit.unused) and key_of(sheet.fit.places[RANK].header) != "rank"
    scores = [score for _, score in sorted((rank or 0, score) for rank, score in ranked if score)]
    rises = sum(lower > higher * _ROUNDING for higher, lower in pairwise(scores))
    if is_other or rises > len(scores) * _MOST_OUT_OF_ORDER:
        example = "the HPCG list" if _has_hpcg(sheet.fit.unused) else "another list"
        raise OtherTableError(
            sheet, f"not the {name}, which is ranked by {measure}. It looks like {example}, which is not used"
        )


def _efficiency(row: Row) -> Decimal | None:
    return row[EFFICIENCY] or (row[OLD_EFFICIENCY] or Decimal(0)) / 1000 or None


def _per_watt(row: Row) -> Decimal | None:
    speed, power = row[RMAX], row[POWER]
    return speed / power / 1000 if speed and power else None


def _place(row: Row, listed_on: date | None) -> str:
    rank = row[RANK] or row[RANK_IN_TOP500] or f"green-{row[GREEN_RANK]}"
    return f"{listed_on:%Y%m}-{rank}" if listed_on else f"rank-{rank}"


def _description(row: Row) -> str:
    computer = (row[COMPUTER] or "").partition(",")[0].strip()
    return ", ".join(filter(None, (row[SITE], computer))) or "Unnamed system"


def _write_standing(row: Row, node: Node) -> None:
    node.add(CKG.status, "operational")
    node.add(CKG.operationalSince, row[YEAR])
    node.add(CKG.sector, lowered(row[SEGMENT]))
    link_country(node, CKG.country, row[COUNTRY])
    if (site := row[SITE]) and not is_placeholder(site):
        node.link(CKG.ownedBy, "organization", site)
    for maker in split_names(re.sub(r"\s*/\s*", ", ", row[MANUFACTURER] or "")):
        node.link(CKG.builtBy, "organization", maker.name)


def _write_machine(row: Row, node: Node, lists_accelerators: bool) -> None:
    node.add(CKG.cores, row[CORES])
    node.add(CKG.acceleratorCores, row[ACCELERATOR_CORES] or None)
    node.add(INFRA.interconnectType, row[INTERCONNECT])
    state_measure(node, CKG.rmaxTFLOPS, row[RMAX])
    state_measure(node, CKG.rpeakTFLOPS, row[RPEAK])
    # Old lists write 0 for a power that was not submitted.
    state_power(node, INFRA.hasPowerCapacityMW, row[POWER] or None)
    state_measure(node, CKG.gflopsPerWatt, _efficiency(row))
    for accelerator in _accelerators(row[ACCELERATOR] or ""):
        node.link(CKG.runsOn, "accelerator", accelerator)
    if lists_accelerators and not row[ACCELERATOR] and not row[ACCELERATOR_CORES]:
        node.state(RDF.type, INFRA.TraditionalHPC)


def _accelerators(cell: str) -> list[str]:
    """Two chips of one vendor can share a cell, as in `NVIDIA H100/H200`."""
    first, *others = (piece.strip() for piece in cell.split("/"))
    vendor, _, model = first.rpartition(" ")
    if not all(re.search(r"[A-Za-z].*\d", piece) for piece in (model, *others)):
        return [cell]
    return [first, *(other if " " in other else f"{vendor} {other}" for other in others)]


def _list_date(sheet: Sheet) -> date | None:
    """From a name such as TOP500_202606, or from the list's number: the first was June 1993, and two come a year."""
    file = sheet.file.rpartition("/")[2]
    if named := re.search(r"(?<!\d)(199\d|20\d\d)[-_ .]?(06|11)(?!\d)", file):
        return date(int(named[1]), int(named[2]), 1)
    if named := re.search(r"(jun|nov)[a-z]*[-_ .]?(199\d|20\d\d)(?!\d)", file.lower()):
        return date(int(named[2]), 6 if named[1] == "jun" else 11, 1)
    # Every list has newcomers, and the workbook's only sheet is named by the list's number.
    number = int(sheet.tab) if re.fullmatch("[1-9][0-9]", sheet.tab) else max(sheet.values(FIRST_LIST), default=0)
    if not 0 < number <= 2 * (date.today().year - _FIRST_YEAR + 1):
        return None
    return date(_FIRST_YEAR + (number - 1) // 2, 6 if number % 2 else 11, 1)


def joined_by_rank(tables: dict[str, Table], record: Record) -> dict[str, Table]:
    """Where only one of the two lists has ids, a Green500 system is the one at its rank in the same TOP500."""
    green = tables["green500"]
    lists = [Graph(table.statements) for table in record if (table.name, table.edition) == ("top500", green.edition)]
    by_rank = {top.value(system, CKG.rank): system for top in lists for system in top.pairs(CKG.rank)}
    own = Graph(green.statements)
    rows = {
        system: twin
        for system in own.pairs(CKG.rank)
        if (twin := by_rank.get(own.value(system, CKG.rank))) and _has_id(system) != _has_id(twin)
    }
    return {"green500": replace(green, statements=repointed(green.statements, rows))}


def _completed_green500(tables: dict[str, Table], record: Record) -> dict[str, Table]:
    return with_parents(tables | joined_by_rank(tables, record), record)


def _has_id(system: str) -> bool:
    return system.rpartition("/")[2].isdecimal()


def _source(list_name: str) -> Source:
    credit = f"{list_name} list, TOP500.org"
    url = f"https://top500.org/lists/{list_name.lower()}/"
    return Source(list_name.lower(), Tier.PUBLIC, f"{list_name} list", credit, "None stated", url)


DATA_SETS = [
    DataSet(_source("TOP500"), [Importer(TOP500, write)], complete=with_parents),
    DataSet(_source("Green500"), [Importer(GREEN500, write)], complete=_completed_green500),
]
