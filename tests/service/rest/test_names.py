"""Whatever spelling ingest knows, entities, filters and stored queries know too."""

import pytest

import computekg
from computekg.rdf.terms import ID, OWL
from tests.service.rest.conftest import _api

pytestmark = pytest.mark.slow

CLUSTERS = """name,country,owner,accelerator,gpu_count
Ash,DE,"Birch.com, Inc.",Trainium2,1
Elm,FR,Cedar,H100,2
Oak,US,Dogwood,H100,4
"""
SAME = f"<http://www.wikidata.org/entity/Q713418> <{OWL.sameAs}> <{ID.tsmc}> ."


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    (folder / "trees.csv").write_text(CLUSTERS)
    (folder / "same.nt").write_text(SAME)
    with computekg.open(folder / "store") as graph:
        graph.init()
        graph.ingest(folder / "trees.csv", folder / "same.nt")
    with _api(folder / "store") as client:
        yield client


@pytest.mark.parametrize(
    ("name", "entity"),
    [
        ("Trainium 2", "accelerator-amazon-trainium2"),
        ("Nvidia Inc.", "nvidia"),
        ("nvidia_h100_80gb_hbm3", "accelerator-nvidia-h100-sxm5-80gb"),
        ("Deutschland", "country-de"),
    ],
)
def test_an_entity_is_found_by_a_spelling_that_no_source_used(api, name, entity):
    assert api.ask(f"entities/{name}")["id"] == entity


def test_another_vendors_chip_of_the_same_number_is_not_found(api):
    assert api.get("entities/AMD H100").status_code == 404


def test_an_outside_iri_names_the_entity_that_it_is_the_same_as(api):
    by_iri = api.ask("accelerators", foundry="http://www.wikidata.org/entity/Q713418")
    assert by_iri["total"] == api.ask("accelerators", foundry="tsmc")["total"] > 0


@pytest.mark.parametrize(
    ("name", "value", "gpus"),
    [
        ("country", "EU", 3),
        ("country", "Deutschland", 1),
        ("country", "{US,FR}", 6),
        ("country", "Korea, Republic of,US", 4),
        ("country", "Tuvalu,DE", 1),
        ("owner", "Birch.com, Inc.", 1),
        ("owner", "{Cedar,Birch.com, Inc.,Dogwood Ltd}", 7),
        ("accelerator", "{Trainium 2}", 1),
    ],
)
def test_a_filter_takes_any_spelling_and_a_dashboards_list(api, name, value, gpus):
    assert api.ask("totals", source="trees", **{name: value})["sum"]["gpu_count"] == gpus


@pytest.mark.parametrize(
    ("value", "ids"), [("EU", ["ash", "elm"]), ("{US,Deutschland}", ["ash", "oak"]), ("Tuvalu", [])]
)
def test_a_stored_query_takes_countries_as_rest_does(api, value, ids):
    rows = api.ask("queries/facilities-depending-on", target="tsmc", country=value)["items"]
    found = {cell for row in rows for cell in row.values()}
    assert [name for name in ("ash", "elm", "oak") if f"cluster-{name}" in found] == ids


def test_suppliers_inside_the_eu_are_not_foreign_to_it(api):
    rows = api.ask("queries/foreign-supplier-reliance", country="EU")["items"]
    countries = {row["supplier_country"] for row in rows}
    assert "TW" in countries
    assert countries.isdisjoint({"NL", "DE"})


def test_a_list_with_an_unknown_name_is_refused_by_that_name(api):
    assert "'Nobody'" in api.get("totals", params={"owner": "Cedar,Nobody"}).json()["detail"]
