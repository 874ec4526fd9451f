"""Folders and archives, the names of sources, and input that is too large, too deep or too slow."""

import gzip
import zipfile
from datetime import date

import psutil
import pytest

from computekg.errors import LimitError
from computekg.limits import Limits
from computekg.store.record import EditionBasis, Tier
from tests.ingest.tables import CLUSTERS, HARDWARE, MODELS, read, refusal, xlsx_of, zip_of

pytestmark = pytest.mark.slow

ESTATE = "name,gpu_count\nAlpha,8\n"
TURTLE = "<urn:x:a> <urn:x:p> <urn:x:b> .\n"


def slots(facts):
    return {(table.source.name, table.name) for table in facts.tables}


def limit_passed(path, **limits):
    with pytest.raises(LimitError) as error:
        read(path, limits=Limits(**limits))
    assert path.name in str(error.value)
    assert "--" + error.value.limit.replace("_", "-") in str(error.value)
    return error.value.limit


def test_a_folder_gives_its_tables_and_lists_the_rest(save, tmp_path):
    chillers = "Name,Manufacturer,Cooling capacity (kW),Fans,Length (m)\nFrost 9,Frost,900,8,12\n"
    inner = {"README.md": "# Hello", "x/b.csv": HARDWARE, "chillers.csv": chillers, "__MACOSX/._b.csv": "\0"}
    save(zip_of(inner), "in/download.zip")
    save(CLUSTERS, "in/deep/a.txt")
    save(ESTATE, "in/estate.csv")
    save(TURTLE, "in/links.ttl")
    save(b"\x89PNG\r\n\0", "in/map.png")
    facts = read(tmp_path / "in")
    assert slots(facts) == {
        ("epoch-clusters", "clusters"),
        ("epoch-hardware", "hardware"),
        ("estate", "facilities"),
        ("links", "graph"),
    }
    for skipped in ("download.zip/README.md", "download.zip/chillers.csv", "map.png"):
        assert f"{skipped}: skipped" in facts.notes


def test_a_folder_with_nothing_to_read_and_a_missing_path_are_errors(save, tmp_path):
    save("Hello", "in/README")
    assert "Found nothing to ingest" in refusal(tmp_path / "in")
    assert "gone.csv: there is no such file" in refusal(tmp_path / "gone.csv")


def test_of_a_download_with_several_selections_of_models_the_notable_one_counts(save):
    facts = read(save(zip_of({"all_ai_models.csv": MODELS + "Extra,,,,,,\n", "notable_ai_models.csv": MODELS})))
    assert list(facts.of_type("Model")) == ["Wren 2"]
    assert "all_ai_models.csv: skipped" in facts.notes


def test_an_edition_is_the_given_day_or_else_the_one_that_the_data_show(save):
    def editions(*paths, **options):
        return [(table.edition, table.edition_basis) for table in read(*paths, **options).tables]

    packed = save(zip_of({"a.csv": CLUSTERS, "b.csv": HARDWARE}, stamp=(2025, 12, 17)), "epoch.zip")
    assert editions(packed) == [(date(2025, 12, 17), EditionBasis.ZIP), (date(2025, 5, 2), EditionBasis.LAST_MODIFIED)]
    assert editions(packed, edition=date(2024, 1, 2)) == [(date(2024, 1, 2), EditionBasis.GIVEN)] * 2
    assert editions(save(CLUSTERS)) == [(date.today(), EditionBasis.TODAY)]


@pytest.mark.parametrize("stem", ["eto", "Catalogue", "epoch-clusters", "catalogue-model-labelled"])
def test_a_users_file_cannot_take_a_built_in_sources_name(save, stem):
    source = read(save(ESTATE, f"{stem}.csv")).tables[0].source
    assert (source.name, source.tier) == (f"my-{stem}", Tier.USER)
    assert "give --source another name" in refusal(save(ESTATE), source=stem)


def test_a_users_table_that_borrows_a_data_sets_headers_stays_the_users(save):
    table = (
        "name,kind,gpu_count,interconnect,country,Current power (MW),Construction companies,Energy companies\n"
        "Alpha,site,8,Mesh,NO,1,Build Co,Grid\n"
    )
    assert slots(read(save(table))) == {("estate", "facilities")}


def test_a_data_sets_table_under_another_source_is_the_users_own(save):
    source = read(save(CLUSTERS), source="my copy").tables[0].source
    assert (source.name, source.tier, source.licence) == ("my copy", Tier.USER, None)


def test_a_member_cannot_choose_where_it_is_unpacked(save, tmp_path):
    target = tmp_path / "escaped.csv"
    assert read(save(zip_of({f"../../..{target}": ESTATE}), "a.zip"))["Alpha"]["hasGPUCount"] == 8
    assert not target.exists()


def test_size_is_limited_for_a_file_and_for_all_that_unpacks_from_it(save):
    half = ESTATE + "\n" * 600_000
    wrapped = {name: zip_of({"a.csv": half}) for name in ("one.zip", "two.zip")}
    padded = xlsx_of(S=[["name", "notes"], *([f"A{n}", str(n) * 20_000] for n in range(60))])
    for name, content in {
        "plain.csv": half * 2,
        "plain.ttl": TURTLE * 40_000,
        "bomb.zip": zip_of({"a.csv": half, "b.csv": half}),
        "nested.zip": zip_of(wrapped),
        "bomb.csv.gz": gzip.compress(half.encode() * 2),
        "bomb.xlsx": padded,
    }.items():
        assert limit_passed(save(content, name), input_size_mb=1) == "input_size_mb"


def test_a_tiny_workbook_with_a_cell_in_its_far_corner_is_refused(save):
    with zipfile.ZipFile(save(xlsx_of(S=[["name"], ["Alpha"]]), "seed.xlsx")) as seed:
        parts = {name: seed.read(name).replace(b'r="A2"', b'r="XFD5000"') for name in seed.namelist()}
    corner = save(zip_of(parts), "corner.xlsx")
    assert limit_passed(corner) == "input_size_mb"
    assert limit_passed(corner, input_size_mb=10**9, input_memory_mb=500) == "input_memory_mb"


def test_memory_and_time_are_limited_and_no_process_is_left(save, monkeypatch):
    monkeypatch.setenv("RUST_BACKTRACE", "1")
    before = psutil.Process().children()
    many = save("".join(f"<urn:x:{n}> <urn:x:p> <urn:x:{n}x> .\n" for n in range(300_000)), "many.nt")
    # Where the memory runs out, in Python or in Rust, varies with the cap.
    for cap in (50, 55, 60, 65):
        assert limit_passed(many, input_memory_mb=cap, input_timeout=60) == "input_memory_mb"
    assert limit_passed(many, input_timeout=0.05) == "input_timeout"
    assert limit_passed(save(ESTATE), input_timeout=0) == "input_timeout"
    assert set(psutil.Process().children()) <= set(before)


def test_deep_nesting_is_refused(save):
    packed = ESTATE
    for _ in range(6):
        packed = zip_of({"inner.zip": packed})
    assert "nested more than 3 deep" in refusal(save(packed, "onion.zip"))
    assert "nested too deeply" in refusal(save("[" * 200_000 + "]" * 200_000, "deep.json"))


def test_an_archive_that_cannot_be_unpacked_within_bounds_is_refused(save):
    assert "not compressed with deflate" in refusal(save(zip_of({"a.csv": ESTATE}, method=zipfile.ZIP_BZIP2), "a.zip"))
    assert "more than 10,000 files" in refusal(save(zip_of({str(n): "" for n in range(10_001)}), "b.zip"))
