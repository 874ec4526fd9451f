"""A table as people save or type it gives the same statements as a clean one, or a refusal that says why."""

import gzip
import io
import json
from datetime import date, datetime

import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from computekg.errors import InputError, ParameterError
from computekg.ingest.readers.encoding import decode
from tests.ingest.tables import csv_of, read, refusal, rows_of, xlsx_of

pytestmark = pytest.mark.slow

CLEAN = """\
name,gpu_count,power_mw,liquid_cooled,operational_since,depends_on
München Süd,1024,1.4505,true,2025-03-15,TSMC; Grid
Leeds,64,,false,2025-11-01,
"""
GERMAN = """\
Bestand 2026;;;;;
;;;;;
NAME;GPUs;Power (kW);Liquid cooled;Operational since;Depends on
München Süd;1.024;1.450,5;ja;15.03.2025;TSMC|Grid
;;;;;
Leeds;64;n/a;nein;01.11.2025;
Summe;1.088;1.450,5;;;
"""
TYPED = """\
Facility Name, GPU count, Power, Liquid cooled (Y/N), Operational since, Depends on,
 München  Süd , "1,024", 1450.5 kW, Y, "March 15, 2025", TSMC ; Grid,
Leeds, 64, -, N, 1 Nov 2025
Source: our survey
"""
HEADER = rows_of(CLEAN)[0]
NATIVE = [
    HEADER,
    ["München Süd", 1024, 1.4505, True, datetime(2025, 3, 15), "TSMC; Grid"],
    ["Leeds", 64, None, False, date(2025, 11, 1), None],
]
OBJECTS = [
    dict(zip(HEADER, ["München Süd", 1024, 1.4505, True, "2025-03-15", ["TSMC", "Grid"]], strict=True)),
    {"name": "Leeds", "gpu_count": 64, "power_mw": None, "liquid_cooled": False, "operational_since": "2025-11-01"},
]


def old_excel():
    workbook, out = xlwt.Workbook(), io.BytesIO()
    sheet = workbook.add_sheet("Estate")
    for number, row in enumerate(NATIVE):
        for position, value in enumerate(row):
            style = xlwt.easyxf(num_format_str="DD/MM/YYYY" if isinstance(value, date) else "General")
            sheet.write(number + 1, position + 1, value, style)
    workbook.save(out)
    return out.getvalue()


FORMS = {
    "semicolons": GERMAN,
    "typed": TYPED,
    "windows-1252": GERMAN.encode("cp1252"),
    "utf-16 with tabs": csv_of(rows_of(CLEAN), delimiter="\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "utf-8 mark and sep line": "\ufeffsep=!\r\n" + csv_of(rows_of(CLEAN), delimiter="!"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "old line ends": CLEAN.replace("\n", "\r"),
    "month first": CLEAN.replace("2025-03-15", "3/15/2025").replace("2025-11-01", "11/1/25"),
    "row of units": CLEAN.replace("power_mw", "power").replace("_on\n", "_on\n,,MW,,,\n"),
    "header repeated": CLEAN.replace("\nLeeds", f"\n{','.join(HEADER)}\nLeeds"),
    "gzip": gzip.compress(CLEAN.encode()),
    "xlsx": xlsx_of(About=[["Our estate"]], Estate=[["Title"], [], *NATIVE]),
    "xls": old_excel(),
    "json": json.dumps(OBJECTS),
    "json in an envelope": json.dumps({"total": 2, "items": OBJECTS}),
    "json lines": "\n".join(map(json.dumps, OBJECTS)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_facts_whatever_the_file_is_called(save, form):
    facts = read(save(FORMS[form], "estate.dat"))
    assert facts.nodes == read(save(CLEAN)).nodes
    assert facts["München Süd"] == {
        "type": "Cluster",
        "label": "München Süd",
        "hasGPUCount": 1024,
        "hasPowerCapacityMW": 1.4505,
        "requiresLiquidCooling": True,
        "operationalSince": "2025-03-15",
        "dependsOn": {"TSMC", "Grid"},
    }


def test_one_refusal_names_every_bad_cell_of_every_file(save):
    first = save("name,gpu_count,power_mw,operational_since\nA,512,1.5,03/04/2025\nB,12.5,lots,\n", "a.csv")
    message = refusal(first, save("name,country\nC,Germny\n,Norway\n", "b.csv"))
    assert "a.csv, row 2, column 'operational_since': '03/04/2025' could be day-first or month-first" in message
    assert "--date-order" in message
    assert "a.csv, row 3, column 'gpu_count': '12.5' is not a whole number" in message
    assert "a.csv, row 3, column 'power_mw': 'lots' is not a number" in message
    assert "b.csv, row 2, column 'country'" in message and "did you mean Germany" in message
    assert "b.csv, row 3, column 'name': is empty" in message


def test_a_flood_of_bad_cells_is_named_by_ranges_of_rows(save):
    message = refusal(save("name,gpu_count\n" + "".join(f"A{n},lots\n" for n in range(500))))
    assert message.startswith("500 problems") and "rows 102-501" in message


@pytest.mark.parametrize(
    ("table", "options", "power"),
    [
        ('name,power_mw\nA,"3,500"', {}, 3500),
        ("name,power_mw\nA,3.500", {}, 3.5),
        ("name;power_mw\nA;3.500\nB;1,5", {}, 3500),
        ("name;power_mw\nA;3.500\nB;1.5", {}, 3.5),
        ("name;gpu_count;power_mw\nA;1.024;3,500", {}, 3.5),
        ("name;power_mw\nA;3.500", {"decimal": "comma"}, 3500),
        ('name,power_mw\nA,"3,500"', {"decimal": "comma"}, 3.5),
        ('[{"name": "A", "power_mw": "3.500"}]', {}, 3.5),
    ],
)
def test_the_table_or_the_flag_settles_the_decimal_mark(save, table, options, power):
    assert read(save(table), **options)["A"]["hasPowerCapacityMW"] == power


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("name;power_mw\nA;3.500", "is 3.5 with --decimal point and 3500 with --decimal comma"),
        ("name;power_mw\nA;3.500\nB;1,5\nC;1.5", "--decimal"),
        ('name,power_mw\nA,"3,500"\nB,"1,5"', "--decimal"),
        ("name,gpu_count\nA,30.000", "is 30 with --decimal point and 30000"),
        ("name,Power\nA,12", "has no unit"),
        ("name,gpu_count,power_mw\nA,3,500,", "has 4 cells and the header has 3"),
        ("name,gpu_count,power_mw\nA,8,1,5", "has 4 cells and the header has 3"),
        ('name,gpu_count\n"A,8\nB,9\n"C",1', "row 2: a quotation mark"),
        ("name,gpu_count,GPU count\nA,1,2", "mean the same"),
        ("name,GPU\nA,512", "call a column of counts gpu_count"),
        ("name,operational_since\nA,13/01/2025\nB,01/13/2025\nC,01/02/2025", "row 4"),
        ("name,gpu_count\n", "a header and no rows"),
        ("gpu_count,power_mw\n8,1", "lacks the column 'name'"),
        ('[{"name": "A", "gpu_count": 1, "gpu_count": 2}]', "'gpu_count' twice"),
        ('[{"name": "A",]', "line 1, column 15"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text in UTF-8, UTF-16 or Windows-1252"),
        (xlsx_of(S=[["name", "gpu_count"], ["A", "=1+1"]]), "row 2, column 'gpu_count': '#UNCALCULATED'"),
        (xlsx_of(S=[["name", "gpu_count"], ["A", "#REF!"]]), "row 2, column 'gpu_count': '#REF!'"),
        (xlsx_of(S=[["name", "power_mw"], ["A", date(2025, 5, 1)]]), "'2025-05-01' is not a number"),
        (xlsx_of(S=NATIVE)[:900], "damaged or cut short"),
        ("name,age,email\nAda,36,a@example.org", "Looked for RDF; for the columns of epoch-chip-owners"),
        ("", "the file is empty"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "bytes",
)
def test_what_could_be_misread_is_refused_with_its_cause(save, table, cause):
    assert cause in refusal(save(table))


def test_a_flag_or_the_header_settles_the_order_of_a_date(save):
    table = "name,operational_since\nA,03/04/2025"
    assert read(save(table), date_order="dmy")["A"]["operationalSince"] == "2025-04-03"
    assert read(save(table.replace("_since", " since (MM/DD/YYYY)")))["A"]["operationalSince"] == "2025-03-04"
    assert "not a date in the order mdy" in refusal(save(table + "\nB,15/04/2025"), date_order="mdy")


def test_whatever_was_assumed_or_passed_over_is_told(save):
    table = "name;operational_since;country;Rack\nKöln;03.04.2025;NA;7\nTotal;;;7\n"
    notes = read(save(table.encode("cp1252"))).notes
    for told in ("Windows-1252, which gives 'Köln'", "day first", "'NA'", "not used: 'Rack'", "a total"):
        assert told in notes


@pytest.mark.parametrize(
    ("name", "encoding", "shown"), [("Москва", "cp1251", "Ìîñêâà"), ("Zürich", "mac_roman", "ZŸrich")]
)
def test_another_encoding_shows_in_the_note(save, name, encoding, shown):
    notes = read(save(f"name,gpu_count\n{name},8".encode(encoding))).notes
    assert f"Windows-1252, which gives '{shown}' in line 2; --encoding" in notes


@given(
    st.lists(
        st.sampled_from(["€100", "£5", "τ^2", "×8", "Zürich", "–", "“x”", "½", "°", "™", "\xa0", "Z9"]), min_size=1
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_small_file_full_of_symbols_is_never_garbled(words, encoding):
    data = f"name,price\n{','.join(words)}\n".encode(encoding, errors="ignore")
    assert decode(data, "a.csv")[0] == data.decode(encoding)


@given(
    st.sampled_from(
        ["Łódź", "Plzeň", "Москва", "Αθήνα", "Şişli", "Genève", "Cœur €", "東京", "北京数据中心", "서울", "חיפה"]
    ),
    st.sampled_from(
        [
            "cp1250",
            "cp1251",
            "koi8-r",
            "cp1253",
            "cp1254",
            "cp1255",
            "cp850",
            "mac_roman",
            "iso8859_15",
            "cp932",
            "gbk",
            "euc_kr",
        ]
    ),
)
def test_no_other_encoding_is_garbled_without_a_word(name, encoding):
    data = f"name,gpu_count\n{name},8\n".encode(encoding, errors="ignore")
    try:
        text, notes = decode(data, "a.csv")
    except InputError as error:
        text, notes = "", [str(error)]
    assert text == data.decode(encoding) or "--encoding" in notes[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_outranks_a_named_encoding(save, encoding):
    assert read(save("name,gpu_count\nŁódź,8".encode(encoding)), encoding="cp1250")["Łódź"]["hasGPUCount"] == 8


def test_a_named_encoding_is_used_and_an_unknown_one_refused(save):
    path = save("name,gpu_count\nМосква,8".encode("cp1251"))
    assert read(path, encoding="cp1251")["Москва"]["hasGPUCount"] == 8
    with pytest.raises(ParameterError, match="--encoding"):
        read(path, encoding="rot13")


@given(st.sampled_from([CLEAN, GERMAN, TYPED, FORMS["json"]]), st.integers(0, 300), st.binary(max_size=6))
def test_a_damaged_file_is_read_or_refused_and_never_crashes(tmp_path, table, position, damage):
    path = tmp_path / "damaged.csv"
    path.write_bytes(table.encode()[:position] + damage + table.encode()[position + 2 :])
    try:
        assert read(path).tables
    except InputError as error:
        assert "damaged.csv" in str(error)
