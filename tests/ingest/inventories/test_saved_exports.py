"""Exports after Windows, an editor or a spreadsheet has saved them again."""

import csv
import io

import openpyxl
import pytest

from tests.ingest.inventories.estates import CSV, SLURM, read

YAML = "apiVersion: v1\nkind: Node\nmetadata:\n  name: n1\nstatus:\n  capacity:\n    nvidia.com/gpu: '2'\n"
TEXTS = {
    **{path.name: path.read_text() for path in (*SLURM.iterdir(), CSV / "netbox_power feeds.csv")},
    "nodes.yaml": YAML,
}


def entries(path, data):
    path.write_bytes(data)
    return [(table.name, table.statements) for table in read(path)]


@pytest.mark.parametrize("name", sorted(TEXTS))
def test_encodings_and_line_ends_change_nothing(tmp_path, name):
    text, path = TEXTS[name], tmp_path / name
    plain = entries(path, text.encode())
    for encoding, end in [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", " \n"), ("utf-8", "\r")]:
        assert entries(path, text.replace("\n", end).encode(encoding)) == plain


@pytest.mark.parametrize("name", ["netbox_devices.csv", "netbox_cables.csv", "netbox_power ports.csv"])
def test_a_spreadsheets_copy_is_the_same(tmp_path, name):
    rows = list(csv.reader((CSV / name).read_text().splitlines()))
    plain = entries(tmp_path / "a.csv", (CSV / name).read_bytes())
    for separator in ";\t":
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows([*(row[::-1] for row in rows), [""] * 5])
        assert entries(tmp_path / "a.csv", text.getvalue().encode("cp1252")) == plain
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([int(c) if c.isdecimal() else {"True": True, "False": False}.get(c, c) for c in row])
    book.save(saved)
    assert entries(tmp_path / "a.xlsx", saved.getvalue()) == plain
