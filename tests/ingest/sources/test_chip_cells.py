"""A cell of accelerators gives the number of chips, never the number of racks or servers."""

from urllib.parse import quote

import pytest

from tests.ingest.tables import csv_of, read, refusal

DGX = "NVIDIA H100 SXM5 80GB"


def row_with(save, cell, gpus=""):
    facts = read(save(csv_of([["name", "accelerator", "gpus"], ["A", cell, gpus]])))
    chips = {
        name: facts.nodes.get(f"A#chips-{quote(name)}", {}).get("chipCount") for name in facts.nodes["A"]["runsOn"]
    }
    return {name: count and int(*count) for name, count in chips.items()}, facts["A"]


@pytest.mark.parametrize(
    "cell",
    [
        *("32 x H100", "32xH100", "32 H100", "H100 x 32", "H100x32", "H100 (x32)", "H100 (32 GPUs)", "H100: 32"),
        *("4 x 8 x H100", "4x8 H100", "4*8*H100", "8 × H100 × 4", "4 nodes x 8 H100", "4 servers with 8x H100 each"),
        *("2 racks of 2 nodes of 8 H100", "4 x 8 x H100 nodes", "4 x 8-GPU H100 servers", "24 x H100 + 8 x H100"),
    ],
)
def test_factors_multiply(save, cell):
    chips, row = row_with(save, cell)
    assert (chips, row["hasGPUCount"], row.get("warning")) == ({"H100": 32}, 32, None)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2 x GB200 NVL72", {"NVIDIA GB200": 144}),
        ("2 racks of NVIDIA GB200-NVL72", {"NVIDIA GB200": 144}),
        ("4 DGX H100 systems", {DGX: 32}),
        ("4 x dgx h100\n64 x B200", {DGX: 32, "B200": 64}),
        ("512 x NVIDIA\nH100", {"NVIDIA H100": 512}),
        ("1.5k MI300X and 1,024 x HGX H20", {"MI300X": 1500, "HGX H20": 1024}),
        ("2 x H100 NVL, 4 x 4090", {"H100 NVL": 2, "4090": 4}),
        (
            "2080 Ti; 4090 24GB; MI250X; Acme Z2+",
            {"2080 Ti": None, "4090 24GB": None, "MI250X": None, "Acme Z2+": None},
        ),
        ("Radeon RX 7900; 8 x Xe HPC", {"Radeon RX 7900": None, "Xe HPC": 8}),
        ("7900 XTX; 7900XT 20GB; 8XH100", {"7900 XTX": None, "7900XT 20GB": None, "H100": 8}),
        ("8 x 80 GB A100; 40 GB A100; 5090 D V2", {"80 GB A100": 8, "40 GB A100": None, "5090 D V2": None}),
        ("8 x H100 NVL 94GB; 8 GB200", {"H100 NVL 94GB": 8, "GB200": 8}),
        ("Tegra X1; H100 X 4; B200 x8", {"Tegra X1": None, "H100": 4, "B200": 8}),
    ],
)
def test_a_systems_size_is_the_catalogues(save, cell, expected):
    assert row_with(save, cell)[0] == expected


@pytest.mark.parametrize(
    "cell",
    ["3 x GB200 NVL36", "3 x HGX H100", "3 H100 nodes", "3 racks of B200", "H100 x 3 servers", "3 x p5.48xlarge"],
)
def test_a_system_of_unknown_size_gives_no_count_and_a_warning(save, cell):
    chips, row = row_with(save, cell)
    assert (list(chips.values()), row.get("hasGPUCount")) == ([None], None)
    assert "size is not known" in row["warning"]
    chips, row = row_with(save, cell, gpus=24)
    assert (list(chips.values()), row.get("warning")) == ([24], None)


def test_a_system_without_a_number_takes_the_rows_count(save):
    assert row_with(save, "GB200 NVL72", gpus=144)[0] == {"NVIDIA GB200": 144}


def test_a_size_without_a_number_of_systems_is_refused(save):
    assert "not the number of systems" in refusal(save("name,accelerator\nA,8 x H100 per node\n"))


def test_each_line_of_a_cell_of_names_is_one(save):
    assert read(save('name,depends_on\nA,"Fabco\nGrid"\n'))["A"]["dependsOn"] == {"Fabco", "Grid"}
    assert read(save('from,relation,to\nA,requires,"Fabco\nGrid"\n'))["A"]["requires"] == {"Fabco", "Grid"}
