"""ETO's semiconductor supply chain: inputs, how they feed one another, and who provides them."""

from collections import Counter
from decimal import Decimal

from computekg.ingest.readers.columns import Column, amount, choice, count, essential, name, required, text
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.sheets import Sheet
from computekg.ingest.sources.cells import cite, link_country, state_measure
from computekg.ingest.sources.data_set import DataSet, Importer
from computekg.ingest.sources.eto_markets import joined_markets, reference
from computekg.ingest.sources.name_lists import is_placeholder
from computekg.ingest.statements import TableWriter, name_iri
from computekg.rdf.countries import find_country
from computekg.rdf.terms import CKG, DCTERMS, RDFS, SKOS
from computekg.store.record import Source, Tier

_INPUT_TYPES = {"tool resource": "tool", "material resource": "material", "ultimate output": "final product"}

INPUT_ID = required(name("input_id"))
INPUT_NAME = required(name("input_name"))
INPUT_TYPE = text("type", "input_type")
DESCRIPTION = text("description")
CHART_SOURCE = text("market_share_chart_source")
IN_STAGE = text("stage_name")

STAGE_ID = required(name("stage_id"))
STAGE_NAME = required(name("stage_name"))

PROVIDER_ID = required(name("provider_id"))
PROVIDER_NAME = required(name("provider_name"))
PROVIDER_TYPE = required(choice({"organization": ("organisation", "firm", "company"), "country": ()}, "provider_type"))
ALIAS = text("alias")
HOME = text("country", "provider_country")

PROVIDED_ID = required(name("provided_id"))
PROVIDED_NAME = text("provided_name")
LISTED_PROVIDER = text("provider_name")
SHARE = essential(amount("%", "share_provided", "share", "market_share"))
YEAR = count("year")
SHARE_SOURCE = text("source")

LISTED_INPUT = text("input_name")
NEXT_STEPS = {
    CKG.goesInto: (essential(text("goes_into_id")), text("goes_into_name")),
    CKG.isTypeOf: (essential(text("is_type_of_id")), text("is_type_of_name")),
}


def write_inputs(sheet: Sheet, writer: TableWriter) -> None:
    for row in sheet.rows:
        node = writer.row("input", row.need(INPUT_NAME), row.number)
        node.add(DCTERMS.identifier, row[INPUT_ID])
        sort = (row[INPUT_TYPE] or "").lower().replace("_", " ")
        node.add(CKG.inputType, _INPUT_TYPES.get(sort, sort) or None)
        node.add(RDFS.comment, row[DESCRIPTION])
        node.link(CKG.partOf, "concept", row[IN_STAGE])
        cite(node, row[CHART_SOURCE])


def write_stages(sheet: Sheet, writer: TableWriter) -> None:
    for row in sheet.rows:
        node = writer.row("concept", row.need(STAGE_NAME), row.number)
        node.add(DCTERMS.identifier, row[STAGE_ID])
        node.add(RDFS.comment, row[DESCRIPTION])
        cite(node, row[CHART_SOURCE])


def write_providers(sheet: Sheet, writer: TableWriter) -> None:
    """A firm has a row for each of its aliases."""
    for row in sheet.rows:
        provider = row.need(PROVIDER_NAME)
        if row[PROVIDER_TYPE] == "country":
            node = writer.node(name_iri("country" if find_country(provider) else "concept", provider))
        elif is_placeholder(provider):
            node = writer.node(name_iri("organization", provider))
        else:
            node = writer.row("organization", provider, row.number)
            node.add(SKOS.altLabel, row[ALIAS])
            link_country(node, CKG.basedIn, row[HOME])
        node.add(DCTERMS.identifier, row[PROVIDER_ID])


def write_provision(sheet: Sheet, writer: TableWriter) -> None:
    scale = 100 if _shares_are_fractions(sheet) else 1
    if scale != 1:
        sheet.note("the shares add up to 1, so they were read as fractions.")
    parts: Counter[str] = Counter()
    for row in sheet.rows:
        provided = writer.node(reference("input", row[PROVIDED_NAME], row.need(PROVIDED_ID)))
        part = "-".join(str(cell) for cell in (row[PROVIDED_ID], row[PROVIDER_ID], row[YEAR]) if cell)
        parts[part] += 1
        provision = provided.part(
            CKG.hasProvision, CKG.Provision, part + (f"-{parts[part]}" if parts[part] > 1 else "")
        )
        provision.add(CKG.row, row.number)
        provision.state(CKG.provider, reference("organization", row[LISTED_PROVIDER], row.need(PROVIDER_ID)))
        provision.add(CKG.year, row[YEAR])
        share = row[SHARE]
        state_measure(provision, CKG.sharePercent, None if share is None else share * scale)
        cite(provision, row[SHARE_SOURCE])


def write_sequence(sheet: Sheet, writer: TableWriter) -> None:
    for row in sheet.rows:
        node = writer.node(reference("input", row[LISTED_INPUT], row.need(INPUT_ID)))
        for predicate, (identifier, label) in NEXT_STEPS.items():
            if target := row[identifier]:
                node.state(predicate, reference("input", row[label], target))


def _shares_are_fractions(sheet: Sheet) -> bool:
    """A spreadsheet stores 61% as 0.61. Then no share passes 1, and some market adds up to a whole."""
    totals: dict[str, Decimal] = {}
    for row in sheet.rows:
        totals[row.need(PROVIDED_ID)] = totals.get(row.need(PROVIDED_ID), Decimal(0)) + (row[SHARE] or 0)
    is_whole = any(min(abs(total - 1), abs(total - 2)) < Decimal("0.02") for total in totals.values())
    return is_whole and max(sheet.values(SHARE)) <= 1


def _layout(table: str, columns: tuple[Column[object], ...], signs: str, needed: int) -> Layout:
    return Layout(table, columns, signs.split(), needed)


INPUTS = _layout(
    "inputs",
    (INPUT_ID, INPUT_NAME, INPUT_TYPE, DESCRIPTION, CHART_SOURCE, IN_STAGE),
    "input_id input_name type stage_name stage_id description market_share_chart_source",
    3,
)
STAGES = _layout(
    "stages",
    (STAGE_ID, STAGE_NAME, DESCRIPTION, CHART_SOURCE),
    "stage_id stage_name description market_share_chart_source",
    3,
)
PROVIDERS = _layout(
    "providers",
    (PROVIDER_ID, PROVIDER_NAME, PROVIDER_TYPE, ALIAS, HOME),
    "provider_id provider_name provider_type alias country",
    3,
)
PROVISION = _layout(
    "provision",
    (PROVIDER_ID, LISTED_PROVIDER, PROVIDED_ID, PROVIDED_NAME, SHARE, YEAR, SHARE_SOURCE),
    "provider_id provider_name provided_id provided_name share_provided negligible_market_share",
    3,
)
SEQUENCE = _layout(
    "sequence",
    (INPUT_ID, LISTED_INPUT, *NEXT_STEPS[CKG.goesInto], *NEXT_STEPS[CKG.isTypeOf]),
    "input_id input_name goes_into_id goes_into_name is_type_of_id is_type_of_name",
    3,
)

SOURCE = Source(
    "eto",
    Tier.PUBLIC,
    "Advanced Semiconductor Supply Chain Dataset",
    "Emerging Technology Observatory, Center for Security and Emerging Technology (CSET)",
    "CC BY-NC 4.0",
    "https://eto.tech/dataset-docs/chipexplorer/",
)
DATA_SETS = [
    DataSet(
        SOURCE,
        [
            Importer(STAGES, write_stages),
            Importer(INPUTS, write_inputs),
            Importer(PROVIDERS, write_providers),
            Importer(PROVISION, write_provision),
            Importer(SEQUENCE, write_sequence),
        ],
        complete=joined_markets,
    )
]
