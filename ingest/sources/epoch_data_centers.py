"""Epoch AI's data centres: the sites, their timelines and their chip counts, each recorded as given."""

from datetime import date

from computekg.ingest.readers.columns import amount, count, day, essential, name, occasional, required, text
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
    state_power,
)
from computekg.ingest.sources.data_set import DataSet, Edition, Importer, from_epoch
from computekg.ingest.sources.name_lists import listed
from computekg.ingest.sources.site_timelines import Timelines, dated_by_timeline, with_present_values
from computekg.ingest.statements import Node, TableWriter, row_iri
from computekg.rdf.terms import CKG, INFRA, RDFS, SKOS
from computekg.rdf.triples import Graph
from computekg.store.record import EditionBasis

NAME = required(name("Name", "Title", "Data center", "Data center name", "Handle"))
HANDLE = occasional(text("Handle"))
CURRENT_H100 = amount("", "Current H100 equivalents", "Current H100 equivalents (from Data center)", "Current H100e")
CURRENT_IT_POWER = occasional(amount("MW", "Current IT power"))
CURRENT_POWER = amount("MW", "Current power")
CURRENT_COST = amount("USD", "Current total capital cost", "Current capital cost", bare="USD billions")
CURRENT_CHIPS = listed("Current chip types")
PROJECTS = listed("Project")
COUNTRY = text("Country")
ADDRESS = text("Address", "Location")
SOURCES = text("Selected Sources", "Sources")
ORGANIZATIONS = {
    CKG.ownedBy: listed("Owner", "Owners"),
    CKG.usedBy: listed("Users", "User"),
    CKG.fundedBy: listed("Investors"),
    CKG.builtBy: listed("Construction companies"),
    CKG.energyFrom: listed("Energy companies"),
}

SITE = required(name("Data center", "Data centre", "Data center name", "Site", "Name"))
DATE = required(day("Date"))
PROGRESS = text("Construction status")
IT_POWER = amount("MW", "IT power")
POWER = essential(amount("MW", "Power", "Facility power", "Total power", "Total facility power"))
H100 = amount("", "H100 equivalents", "H100e")
COST = amount("USD", "Total capital cost", "Capital cost", bare="USD billions")

CHIP = required(name("Chip type", "Chip"))
UNITS = essential(count("Number of Units", "Units", "Quantity", "Chip quantity", "Number of chips", estimated=True))
UNITS_BASIS = text("Number of Units source")
TENANTS = {
    CKG.observedOwner: occasional(listed("Owner", "Owners")),
    CKG.observedUser: occasional(listed("User", "Users")),
}
_MOST_WORDS = 6

SITES = Layout(
    "sites",
    (
        *(NAME, HANDLE, CURRENT_H100, CURRENT_IT_POWER, CURRENT_POWER, CURRENT_COST, CURRENT_CHIPS, PROJECTS),
        *(COUNTRY, ADDRESS, SOURCES, LAST_MODIFIED, *ORGANIZATIONS.values()),
    ),
    signs=(
        *("Current H100 equivalents", "Current power", "Current total capital cost", "Selected Sources"),
        *("Calculations sheet", "Current chip types", "All chip types", "Construction companies", "Energy companies"),
    ),
    signs_needed=3,
)
TIMELINE = Layout(
    "timeline",
    (SITE, DATE, PROGRESS, IT_POWER, POWER, H100, COST, CURRENT_H100, LAST_MODIFIED),
    signs=(
        *("Data center", "Construction status", "Buildings operational", "Performance (8-bit OP/s)"),
        *("Total capital cost (2025 USD billions)", "Compute cost", "Construction cost", "Water use (MGD)"),
        *("Annual operating cost", "Current H100 equivalents (from Data center)"),
    ),
    signs_needed=3,
)
CHIPS = Layout(
    "chips",
    (SITE, DATE, CHIP, UNITS, UNITS_BASIS, *TENANTS.values(), LAST_MODIFIED),
    signs=("Data center", "Date", "Chip type", "Number of Units", "Chip type source", "Number of Units source"),
    signs_needed=4,
)


def write_sites(sheet: Sheet, writer: TableWriter) -> Edition | None:
    # `Current power` changed its meaning and kept its header. The editions that mean IT power list chip types.
    means_it_power = sheet.has(CURRENT_CHIPS) and not sheet.has(CURRENT_IT_POWER)
    if sheet.has(CURRENT_POWER):
        meaning = "IT power" if means_it_power else "facility power"
        sheet.note(f"power comes from the timeline table; without that, 'Current power' is taken as {meaning}.")
    for row in sheet.rows:
        node = writer.row("site", row.need(NAME), row.number)
        if row[HANDLE] != row[NAME]:
            node.add(SKOS.altLabel, row[HANDLE])
        state_power(node, CKG.itPowerMW if means_it_power else INFRA.hasPowerCapacityMW, row[CURRENT_POWER])
        state_power(node, CKG.itPowerMW, row[CURRENT_IT_POWER])
        state_measure(node, CKG.h100Equivalents, row[CURRENT_H100])
        state_measure(node, CKG.capitalCostUSD, row[CURRENT_COST])
        for chip in row[CURRENT_CHIPS] or ():
            node.link(CKG.runsOn, "accelerator", chip.name)
        for predicate, column in ORGANIZATIONS.items():
            link_all(node, predicate, "organization", row[column])
        link_all(node, CKG.inBuildout, "buildout", row[PROJECTS])
        link_country(node, CKG.country, row[COUNTRY])
        node.add(CKG.location, row[ADDRESS])
        cite(node, row[SOURCES])
    return last_modified(sheet)


def write_timeline(sheet: Sheet, writer: TableWriter) -> Edition | None:
    for row in _last_of_each_day(sheet):
        observation = _observation(writer, row, CKG.hasObservation, CKG.Observation, f"on-{row[DATE]}")
        state_power(observation, CKG.observedPowerMW, row[POWER])
        state_power(observation, CKG.observedITPowerMW, row[IT_POWER])
        state_measure(observation, CKG.observedH100Equivalents, row[H100])
        state_measure(observation, CKG.observedCapitalCostUSD, row[COST])
        observation.add(RDFS.comment, row[PROGRESS])
    stated = {row_iri("site", row.need(SITE)): now for row in sheet.rows if (now := row[CURRENT_H100]) is not None}
    days = Timelines(Graph(writer.statements)).days_matching({CKG.observedH100Equivalents: stated}, date.today())
    return Edition(days[-1].last, EditionBasis.TIMELINE) if days else last_modified(sheet)


def write_chips(sheet: Sheet, writer: TableWriter) -> Edition | None:
    for row in _last_of_each_day(sheet):
        part = f"{row[CHIP]}-on-{row[DATE]}"
        observation = _observation(writer, row, CKG.hasChipObservation, CKG.ChipObservation, part)
        observation.link(CKG.acceleratorModel, "accelerator", row[CHIP])
        observation.add(CKG.chipCount, row[UNITS], lowered(row[UNITS_BASIS]))
        for predicate, column in TENANTS.items():
            firms = [firm for firm in row[column] or () if "undisclosed" not in firm.name]
            # Some of these cells hold a remark on the estimate.
            if any(firm.confidence for firm in firms) or sum(len(firm.name.split()) for firm in firms) <= _MOST_WORDS:
                link_all(observation, predicate, "organization", firms)
    return last_modified(sheet)


def _last_of_each_day(sheet: Sheet) -> list[Row]:
    """Two rows for one site and day would contradict each other, and a published table is not the user's to mend."""
    kept: dict[object, Row] = {}
    for row in sheet.rows:
        key = (row[SITE], row[DATE], row[CHIP])
        if earlier := kept.get(key):
            sheet.note(f"rows {earlier.number} and {row.number} are of one site and day; the later row counts.")
        kept[key] = row
    return list(kept.values())


def _observation(writer: TableWriter, row: Row, predicate: str, of_class: str, part: str) -> Node:
    observation = writer.node(row_iri("site", row.need(SITE))).part(predicate, of_class, part)
    observation.add(CKG.row, row.number)
    observation.add(CKG.observedOn, row.need(DATE).day)
    return observation


DATA_SETS = [
    DataSet(
        from_epoch("epoch-data-centers", "AI Data Centers", "data-centers"),
        [Importer(SITES, write_sites), Importer(TIMELINE, write_timeline), Importer(CHIPS, write_chips)],
        date=dated_by_timeline,
        complete=with_present_values,
    )
]
