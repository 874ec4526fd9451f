"""Numbers, units, dates, headers and countries: the right value, or a refusal, for any text."""

import contextlib
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from computekg.ingest.readers.columns import amount, count, day
from computekg.ingest.readers.conventions import Clues, Conventions
from computekg.ingest.readers.dates import parse_date
from computekg.ingest.readers.grid import CellError, text_of
from computekg.ingest.readers.numbers import parse_quantity
from computekg.ingest.readers.units import conversion
from computekg.ingest.sources.name_lists import split_names
from computekg.rdf.countries import find_country
from computekg.rdf.literals import PartialDate

NO_EVIDENCE = Conventions(Clues(), Clues(), None, favours_point=False)
PIECES = [*"0123456789.,-+/ e'’$%:#()\"²٣", "00", "999", "2025", "MW", "k", "bn", "Mar", "of", "th", "T", "inf", "nan"]
near_misses = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=30)


@pytest.mark.parametrize(
    ("unit", "text", "value"),
    [
        ("MW", "1.2 GW", "1200"),
        ("MW", "12kw", "0.012"),
        ("MW", "1 234,5 mw", "1234.5"),
        ("MW", "1’234.5 megawatts", "1234.5"),
        ("MW", "1.234.567 W", "1.234567"),
        ("MW", "0", "0"),
        ("GB", "8E+10 bytes", "80"),
        ("GB", "1 GiB", "1.073741824"),
        ("TB/s", "3350 GB/s", "3.35"),
        ("TB/s", "800 Gb/s", "0.1"),
        ("TFLOPS", "4,5 PFLOPS", "4500"),
        ("TFLOPS", "1,98E+15 FLOP/s", "1980"),
        ("USD", "$30k", "30000"),
        ("USD", "1.5 bn", "1500000000"),
        ("%", "61%", "61"),
        ("", "40 %", "0.4"),
        ("", "1,20,000", "120000"),
        ("", "−2.5", "-2.5"),
        ("", "１２", "12"),
    ],
)
def test_an_amount_is_converted_to_its_columns_unit(unit, text, value):
    assert amount(unit, "x").read(text, NO_EVIDENCE) == Decimal(value)


@pytest.mark.parametrize(
    "text",
    ["1.5", "5 MWh", "5 MVA", "1,23,4 MW", "1.2.3 MW", "10-20 MW", "~5 MW", "5 MW 3", "1e999 MW", "inf", "10² MW"],
)
def test_a_power_that_is_not_plainly_one_is_refused(text):
    with pytest.raises(CellError):
        amount("MW", "x").read(text, NO_EVIDENCE)


def test_a_count_is_whole_to_within_a_billionth():
    assert count("x").read("30000.000000000004", NO_EVIDENCE) == 30000
    assert count("x").read("1.5k GPUs", NO_EVIDENCE) == 1500
    with pytest.raises(CellError, match="whole"):
        count("x").read("30000.00001", NO_EVIDENCE)


@given(st.decimals(-(10**12), 10**12, places=3), st.sampled_from(["", " ", "\u202f", "'", "mark"]), st.booleans())
def test_a_formatted_number_reads_back_under_its_own_mark(number, grouping, comma):
    decimal, other = (",", ".") if comma else (".", ",")
    text = f"{number:,f}".translate({ord("."): decimal, ord(","): other if grouping == "mark" else grouping})
    assert parse_quantity(text).readings["comma" if comma else "point"] == number


@given(near_misses)
@example("9e999")
@example("1e-999 MW")
@example("Mar 99999999999999999999")
@example("Mar 1e999 2025")
def test_any_text_gives_a_value_or_a_refusal(text):
    for column in (amount("MW", "power"), amount("USD", "price"), count("gpus"), day("since")):
        column.match(text)
        column.match(f"{column.headers[0]} ({text})")
        with contextlib.suppress(CellError):
            assert column.read(text_of(text), NO_EVIDENCE) is not None
    assert conversion(text, "GB") != 0
    assert all(named.name for named in split_names(text_of(text)))


@given(
    st.dates(date(1950, 1, 1), date(2049, 12, 31)),
    st.sampled_from(
        [
            *(("%Y-%m-%d", "dmy"), ("%Y/%m/%d 13:05", "mdy"), ("%Y%m%d", "dmy"), ("%Y-%m-%dT23:59:00.000Z", "dmy")),
            *(("%d/%m/%Y", "dmy"), ("%m/%d/%y", "mdy"), ("%d.%m.%Y", "dmy"), ("%m/%d/%Y 1:05 PM", "mdy")),
            *(("%d %B %Y", "mdy"), ("%b %d, %Y", "dmy"), ("%d-%b-%y", "mdy"), ("%A, %B %d, %Y", "dmy")),
        ]
    ),
)
def test_a_formatted_date_reads_back(when, style):
    pattern, order = style
    assert parse_date(when.strftime(pattern))[order] == PartialDate(when)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        *(("2021-07", "2021-07"), ("Jul-21", "2021-07"), ("7/2021", "2021-07"), ("July 2021", "2021-07")),
        *(("2021", "2021"), ("2021.0", "2021"), ("45731", "2025-03-15"), ("15. März 2025", "2025-03-15")),
        *(("1st of May 2025", "2025-05-01"), ("3 de abril de 2025", "2025-04-03"), ("2025年3月15日", "2025-03-15")),
    ],
)
def test_a_date_keeps_its_precision(text, meant):
    assert str(NO_EVIDENCE.day(text)) == meant


@pytest.mark.parametrize(
    "text", ["31/02/2025", "2025-13-01", "March", "15 March", "Q3 FY25", "soon", "12", "03/04/2025", "25-03-15"]
)
def test_a_doubtful_date_is_refused(text):
    with pytest.raises(CellError):
        NO_EVIDENCE.day(text)


@pytest.mark.parametrize(
    ("header", "unit"),
    [("Power (kW)", "kW"), ("power_kw", "kw"), ("POWER [GW]", "GW"), ("PowerMW", "MW"), ("Power in kW", "kW")],
)
def test_a_header_gives_its_unit(header, unit):
    assert amount("MW", "power").match(header) == (0, unit)


@pytest.mark.parametrize("header", ["Power source", "Power (MWh)", "Power (planned)", "Power (%)", "Powered"])
def test_a_header_that_says_something_else_does_not_match(header):
    assert amount("MW", "power").match(header) is None


@pytest.mark.parametrize(
    ("text", "code"),
    [
        *(("uk", "GB"), ("U.S.A.", "US"), ("Korea (Republic of)", "KR"), ("Korea, South", "KR"), ("TWN", "TW")),
        *(("Philippines (the)", "PH"), ("Turkey", "TR"), ("Deutschland", "DE"), ("Czech Republic", "CZ")),
        *(("Germany (DE)", "DE"), ("Niger", "NE"), ("Guinea", "GN"), ("Congo", "CG"), ("North Korea", "KP")),
    ],
)
def test_a_country_is_found_by_code_or_name(text, code):
    assert find_country(text).code == code


def test_a_region_or_a_self_contradiction_is_no_country():
    assert [find_country(text) for text in ("EUR", "EU", "", "Germany (FR)", "Various countries")] == [None] * 5


def test_a_country_has_its_usual_name_and_knows_the_union():
    assert (find_country("TW").name, find_country("TW").in_eu, find_country("IE").in_eu) == ("Taiwan", False, True)


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Tern,Heron", ["Tern", "Heron"]),
        ("Tern, Heron", ["Tern", "Heron"]),
        ("Tern, Inc.", ["Tern, Inc."]),
        ("Tern Co.,Ltd,Heron", ["Tern Co.,Ltd", "Heron"]),
        ('"Tern, Oslo",Heron', ["Tern, Oslo", "Heron"]),
        ("University of California, Davis", ["University of California, Davis"]),
        ("Cloud,Tern #likely,Unknown,Various companies", ["Tern"]),
    ],
)
def test_a_list_splits_between_names_and_not_inside_them(cell, names):
    assert [named.name for named in split_names(cell)] == names
