"""What a spreadsheet shows its author is what is read: totals, remarks, merged cells, formats, errors, headers."""

import io

import openpyxl
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ingest.tables import csv_of, read, refusal, rows_of, zip_of

pytestmark = pytest.mark.slow

HEADER = "Name,Country,Accelerator,GPUs,Power (MW)\n"
UK = "Alpha,UK,H100,512,1.5\nBeta,UK,H100,64,0.25\n"


def names(facts):
    return sorted(facts.of_type("Cluster"))


@pytest.mark.parametrize(
    "total",
    [
        *("UK Total,,,576,1.75", "Total UK,,,576,1.8", "Subtotal: Europe,UK,H100,576,1.75", "Zwischensumme,,,576,"),
        *(",UK Total,,576,1.75", ",,,576,1.75", "All sites,,,576,1.75", "Grand Total,All,mixed,576,1.75"),
        *("Europe total (stale),,,500,1", "Average,,,288.5,0.875", "合计,,,576,1.75"),
    ],
)
@pytest.mark.parametrize(("table", "row"), [("{rows}{total}\n", 4), ("{total}\n{rows}", 2)], ids=["under", "over"])
def test_a_total_is_skipped_and_named(save, total, table, row):
    facts = read(save(HEADER + table.format(rows=UK, total=total)))
    assert names(facts) == ["Alpha", "Beta"]
    assert f"a repeated header: row {row}." in facts.notes


@pytest.mark.parametrize(
    "row",
    [
        "Total Pangea,France,V100,64,0.25",
        "Total,France,V100,8,1",
        "Summit,US,V100,576,1.75",
        "All Saints,UK,H100,64,0.25",
        "Total Pau,France,V100,576,1.75",
    ],
)
def test_a_machine_that_is_named_like_a_total_is_kept(save, row):
    assert row.partition(",")[0] in names(read(save(HEADER + UK + row)))


def test_a_row_with_nothing_but_the_sum_of_its_neighbours_is_doubted_unless_they_are_its_parts(save):
    assert "row 2 has the sum of the figures of rows 3-4" in read(save(f"{HEADER}Europe,,,576,1.75\n{UK}")).notes
    assert not read(save("name,gpus,part_of\nHall total,576,\nA,512,Hall total\nB,64,Hall total\n")).notes


@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(1, 9999), min_size=1, max_size=4), min_size=1, max_size=4))
def test_subtotals_never_change_the_sum(tmp_path, groups):
    rows = ["name,gpus"]
    for group, counts in enumerate(groups):
        rows += [*(f"G{group}-{n},{count}" for n, count in enumerate(counts)), f"Total G{group},{sum(counts)}"]
    (tmp_path / "t.csv").write_text("\n".join([*rows, f"Overall,{sum(map(sum, groups))}"]))
    clusters = read(tmp_path / "t.csv").of_type("Cluster").values()
    assert sum(cluster["hasGPUCount"] for cluster in clusters) == sum(map(sum, groups))


@pytest.mark.parametrize(
    ("footer", "kept"),
    [
        ("Figures are approximate\n", []),
        ("\nDraft for the board\nApproved by,Finance\n", []),
        (",,,,\n† leased\nGamma\n", ["Gamma"]),
        ("University of the West cluster\n", ["University of the West cluster"]),
    ],
)
def test_remarks_are_skipped_and_names_are_not(save, footer, kept):
    facts = read(save(HEADER + UK + footer))
    assert names(facts) == ["Alpha", "Beta", *kept]


def test_a_ditto_mark_is_no_name(save):
    assert "row 3, column 'owner': 'ditto' stands for the cell above" in refusal(save("name,owner\nA,Acme\nB,ditto\n"))


@pytest.mark.parametrize(
    "header",
    [
        ",Location,Hardware,,Power,\nName,Country,Accelerator,GPUs,IT (MW),Total (MW)",
        "Estate 2026\n\nName,Country,GPU,,Power (MW),\n,,Type,Count,IT,Total",
        "Cluster,,,,IT,Facility\nName,Country,Accelerator,GPUs,Power (MW),Power (MW)",
        "IT\nName,Country,Accelerator,GPUs,IT load (MW),Power (MW)",
    ],
)
def test_a_header_can_take_two_rows(save, header):
    alpha = read(save(f"{header}\nAlpha,UK,H100,512,1.5,2\n"))["Alpha"]
    assert [alpha[key] for key in ("runsOn", "hasGPUCount", "itPowerMW", "hasPowerCapacityMW")] == ["H100", 512, 1.5, 2]


@settings(max_examples=25)
@given(st.permutations(range(6)))
def test_the_columns_under_two_header_rows_can_be_moved(tmp_path, order):
    rows = rows_of(",Location,Hardware,,Power,\nName,Country,Accelerator,GPUs,IT (MW),Total (MW)\nA,UK,H100,512,1.5,2")
    (tmp_path / "t.csv").write_text(csv_of([row[column] for column in order] for row in rows))
    facts = read(tmp_path / "t.csv")
    assert [facts["A"][key] for key in ("hasGPUCount", "itPowerMW", "hasPowerCapacityMW")] == [512, 1.5, 2]
    assert "rows 1-2 were read as one header" in facts.notes


def test_a_label_over_the_header_and_another_groups_total_are_no_power(save):
    assert read(save("Department:,IT\nName,Power (MW)\nA,2\n"))["A"]["hasPowerCapacityMW"] == 2
    facts = read(save(",,Power,Cooling,\nName,GPUs,IT (kW),Chillers (kW),Total (kW)\nA,8,1500,10,20\n"))
    assert (facts["A"]["itPowerMW"], facts["A"].get("hasPowerCapacityMW")) == (1.5, None)
    assert "'Cooling Total (kW)'" in facts.notes


@pytest.mark.parametrize("quarter", ["Q3 2025", "2025-Q3", "2025Q3", "3Q25", "Q3 '25", "q3/2025", "3rd quarter 2025"])
def test_a_quarter_is_its_first_month(save, quarter):
    facts = read(save(f"name,operational_since\nA,{quarter}\n"))
    assert (facts["A"]["operationalSince"], facts["A"]["operationalSincePrecision"]) == ("2025-07-01", "month")
    assert "a quarter was read as its first month" in facts.notes


# Each writer takes rows whose cells can be (number, format, as shown), merges as (top, bottom, left, right) from 0.


def xlsx(rows, merges=(), hidden=()):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for r, row in enumerate(rows, 1):
        for c, value in enumerate(row, 1):
            number, number_format, _ = value if isinstance(value, tuple) else (value or None, "General", "")
            book.active.cell(r, c, number).number_format = number_format
        book.active.row_dimensions[r].hidden = r - 1 in hidden
    for top, bottom, left, right in merges:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(out)
    return out.getvalue()


def xls(rows, merges=(), hidden=()):
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sheet", cell_overwrite_ok=True)
    for merge in merges:
        sheet.merge(*merge)
    for r, row in enumerate(rows):
        for c, value in enumerate(row):
            if isinstance(value, tuple):
                sheet.write(r, c, value[0], xlwt.easyxf(num_format_str=value[1]))
            elif value.startswith("#"):
                sheet.row(r).set_cell_error(c, value)
            elif value:
                sheet.write(r, c, value)
        sheet.row(r).hidden = r in hidden
    book.save(out)
    return out.getvalue()


def ods(rows, merges=(), hidden=()):
    spans = {(top, left): (bottom - top + 1, right - left + 1) for top, bottom, left, right in merges}

    def cell(r, c, value):
        about = 'table:number-rows-spanned="{}" table:number-columns-spanned="{}"'.format(*spans.get((r, c), (1, 1)))
        if isinstance(value, tuple):
            about, value = f'{about} office:value-type="float" office:value="{value[0]}"', value[2]
        elif value.startswith("#"):
            about += ' table:formula="of:=1/0" office:value-type="string" office:string-value=""'
        elif value:
            about += ' office:value-type="string"'
        return f"<table:table-cell {about}>{value and f'<text:p>{value}</text:p>'}</table:table-cell>"

    body = "".join(
        f'<table:table-row table:visibility="{"filter" if r in hidden else "visible"}">'
        f"{''.join(cell(r, c, value) for c, value in enumerate(row))}</table:table-row>"
        for r, row in enumerate(rows)
    )
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Sheet">'
        f"{body}</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zip_of({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


@pytest.fixture(params=[xlsx, xls, ods], ids=lambda writer: writer.__name__)
def book(request, save):
    return lambda *sheet, **more: save(request.param(*sheet, **more), f"estate.{request.param.__name__}")


def test_a_merged_word_holds_for_each_row_and_a_banner_is_no_row(book):
    rows = rows_of("Name,Status,Country,GPUs\nEurope,,,\nAlpha,planned,UK,8\nBeta,,,16\nGamma,,FR,4\n")
    facts = read(book(rows, merges=[(1, 1, 0, 3), (2, 3, 1, 1), (2, 3, 2, 2)], hidden=[4]))
    assert names(facts) == ["Alpha", "Beta", "Gamma"]
    assert (facts["Beta"]["status"], facts["Beta"]["country"], facts["Gamma"].get("status")) == ("planned", "UK", None)
    assert "header: row 2." in facts.notes and "hidden or filtered out, and read all the same: row 5." in facts.notes


def test_a_merged_figure_and_a_failed_formula_are_refused(book):
    rows = rows_of("Name,GPUs,Power (MW)\nAlpha,8,2\nBeta,,\nGamma,4,#DIV/0!\n")
    message = refusal(book(rows, merges=[(1, 2, 1, 1), (1, 2, 2, 2)]))
    assert "row 2, column 'GPUs': '8' is merged over rows 2-3" in message
    assert "row 2, column 'Power (MW)': '2' is merged" in message
    assert "row 4, column 'Power (MW)': '#DIV/0!' is a formula without a result" in message


def test_a_number_is_in_the_unit_that_its_format_shows(book):
    cells = [
        [(800, '0 "kW"', "800 kW"), (2_000_000, '"$"#,##0.0,,"M"', "$2.0M")],
        [(800, "0.0\\ \\M\\W", "800.0 MW"), (5, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_)', "$ 5")],
        [(1500, '[>=1000]0.0,"MW";0"kW"', "1.5MW"), (7, '"approx. "[$$-409]0', "approx. $7")],
        [(2, "#,##0.00;[Red]-#,##0.00", "2.00"), (9e6, "0.0E+00", "9.0E+06")],
    ]
    facts = read(book([["Name", "Power (MW)", "Capital cost"], *([f"N{n}", *row] for n, row in enumerate(cells))]))
    figures = [(facts[f"N{n}"]["hasPowerCapacityMW"], facts[f"N{n}"]["capitalCostUSD"]) for n in range(4)]
    assert figures == [(0.8, 2e6), (800, 5), (1.5, 7), (2, 9e6)]
    assert "formatted as kW were read in that unit" in facts.notes


def test_a_format_in_another_currency_or_measure_is_refused(book):
    formats = [("[$€-407] #,##0", "€ 5"), ('"£"0', "£5"), ("[$$-C09]0", "A$5"), ("0\\ [$CHF]", "5 CHF")]
    rows = [["Name", "Capital cost", "Power (MW)"], *([f"N{n}", (5, *shown), ""] for n, shown in enumerate(formats))]
    message = refusal(book([*rows, ["A", "", (5, '0 "kVA"', "5 kVA")], ["B", "", (1500, "0.0,", "1.5")]]))
    assert message.startswith("6 problems")
    assert "row 2, column 'Capital cost': '5' is formatted as '€', which does not convert to USD" in message
    assert "row 7, column 'Power (MW)': '1500' is formatted to show as 1.5" in message
