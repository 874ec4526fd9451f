"""A site's present values come from three tables, which may arrive apart."""

from datetime import date
from itertools import permutations

import pytest

from computekg.ingest.reading import ReadOptions, read_inputs
from computekg.ingest.sources.registry import dated
from computekg.store.record import EditionBasis
from tests.ingest.tables import CHIPS, SITES, TIMELINE, Facts, csv_of, read, rows_of, without, zip_of

TABLES = {"sites.csv": SITES, "timeline.csv": TIMELINE, "chips.csv": CHIPS}


@pytest.fixture
def paths(save):
    return [save(table, name) for name, table in TABLES.items()]


def test_a_site_has_the_timelines_values_on_the_last_day_that_matches_its_current_columns(paths):
    facts = read(*paths)
    site = facts["Fjord One"]
    assert {(table.edition, table.edition_basis) for table in facts.tables} == {
        (date(2025, 3, 19), EditionBasis.TIMELINE)
    }
    assert (site["hasPowerCapacityMW"], site["itPowerMW"], site["capitalCostUSD"]) == (100, 80, 3e9)
    assert (site["status"], site["isCounted"], site["operationalSince"]) == ("operational", True, "2024-06-20")
    assert (facts["Fjord Two"]["status"], facts["Fjord Two"]["hasPowerCapacityMW"]) == ("planned", 0)


def test_a_chip_count_is_the_latest_row_of_each_type_rounded(paths):
    facts = read(*paths)
    assert (facts["Fjord One"]["hasGPUCount"], facts["Fjord One#chips-Z1"]["chipCount"]) == (1750, 1500)


def test_rows_after_the_edition_are_projections(paths):
    projected = {name for name, facts in read(*paths).nodes.items() if facts.get("isProjection") == {True}}
    assert projected == {"Fjord Two#on-2025-03-20", "Fjord One#Z2-on-2031-01-25"}


def test_a_given_edition_moves_the_present(paths):
    site = read(*paths, edition=date(2024, 12, 31))["Fjord One"]
    assert (site["hasPowerCapacityMW"], site["h100Equivalents"], site["hasGPUCount"]) == (50, 1000, 1000)


def test_a_site_that_only_the_timeline_names_is_not_declared(paths):
    assert set(read(*paths).of_type("Site")) == {"Fjord One", "Fjord Two"}


def test_tags_become_confidence_and_are_no_part_of_a_name(paths):
    facts = read(paths[0])
    site = facts["Fjord One"]
    assert (site["usedBy"], site["inBuildout"]) == ({"Tern", "Wren Inc"}, "Aurora Plan")
    assert site["energyFrom"] == {"North Grid", "Hydro"}
    confidences = {value.text for _, predicate, value in facts.graph if predicate.endswith("#confidence")}
    assert confidences == {"confident", "likely", "speculative"}


def test_separate_ingests_in_any_order_come_to_the_same(paths):
    together = read(*paths).nodes
    for order in permutations(paths):
        record = []
        for path in order:
            record = dated([*record, *read_inputs([path], ReadOptions()).tables], date.today())
            assert Facts(record).nodes
        assert Facts(record).nodes == together


def test_a_settled_edition_does_not_drift_with_the_calendar(paths):
    settled = dated(read_inputs(paths, ReadOptions()).tables, date(2025, 3, 1))
    assert {table.edition for table in dated(settled, date(2026, 1, 1))} == {date(2025, 3, 1)}


@pytest.mark.parametrize(("stamp", "edition"), [((2025, 3, 1), (2025, 3, 1)), ((2025, 9, 1), (2025, 3, 19))])
def test_a_zips_timestamps_count_unless_the_data_belie_them(save, stamp, edition):
    assert {table.edition for table in read(save(zip_of(TABLES, stamp))).tables} == {date(*edition)}


def test_without_a_timeline_current_power_means_what_it_did_in_that_edition(save):
    now, early = (read(save(table))["Fjord One"] for table in (SITES, without(SITES, "Current chip types")))
    assert (now.get("itPowerMW"), now.get("hasPowerCapacityMW"), now["runsOn"]) == (80, None, "Z1")
    assert (early.get("itPowerMW"), early.get("hasPowerCapacityMW")) == (None, 80)


def test_an_early_edition_joins_by_handle_and_shows_the_title(save):
    header, *rows = rows_of(SITES)
    early = csv_of([["Handle", "Title", *header[1:]], *([row[0], f"{row[0]} Campus", *row[1:]] for row in rows)])
    site = read(save(early, "sites.csv"), save(TIMELINE, "timeline.csv"))["Fjord One Campus"]
    assert (site["hasPowerCapacityMW"], site["altLabel"]) == (100, "Fjord One")
