"""What the catalogue says alone, and what it adds to the real data sets."""

from contextlib import contextmanager

import pytest

from computekg.rdf.terms import ID
from computekg.reasoner.check.findings import Severity, read_findings
from computekg.store.local import LocalStore


@contextmanager
def opened(store):
    """Gives `select(query)`: a set of ids or texts, or of tuples of them."""
    with LocalStore(store).open_snapshot() as snapshot:

        def select(query):
            texts = (
                tuple(getattr(term, "text", term).removeprefix(ID.base) for term in row)
                for row in snapshot.select(query)
            )
            return {row if len(row) > 1 else row[0] for row in texts}

        select.snapshot = snapshot
        yield select


@pytest.fixture(scope="module")
def alone(catalogue_store):
    with opened(catalogue_store) as select:
        yield select


@pytest.fixture(scope="module")
def full(full_store):
    with opened(full_store) as select:
        yield select


@pytest.fixture(scope="module")
def real(real_store):
    with opened(real_store) as select:
        yield select


@pytest.fixture(params=["alone", "full"])
def either(request):
    return request.getfixturevalue(request.param)


def depending_on(select, target):
    return select(f"SELECT ?x {{ ?x infra:dependsOn id:{target} }}")


def test_alone_it_has_no_finding_but_gaps(alone):
    assert {finding.severity for finding in read_findings(alone.snapshot)} == {Severity.GAP}


def test_a_tpu_cluster_depends_on_tsmc_and_on_neither_nvidia_nor_cuda(either):
    pods = either('SELECT ?c { ?c a ckg:Cluster ; ckg:runsOn/rdfs:label ?chip FILTER CONTAINS(?chip, "TPU") }')
    assert pods
    assert pods <= depending_on(either, "tsmc")
    assert not pods & (depending_on(either, "nvidia") | depending_on(either, "technology-cuda"))


def test_h100_clusters_reach_asml_sk_hynix_cowos_and_taiwan_and_not_smic(either):
    clusters = either("SELECT ?c { ?c ckg:runsOn/ckg:variantOf? id:accelerator-nvidia-h100 ; a ckg:Cluster }")
    assert clusters
    for target in ("asml", "sk-hynix", "technology-cowos", "technology-cuda", "technology-hbm"):
        assert clusters <= depending_on(either, target), target
    assert clusters <= either("SELECT ?x { ?x infra:dependsOn/ckg:basedIn id:country-tw }")
    assert not clusters & depending_on(either, "smic")


def test_aurora_depends_on_tsmc_only_with_the_catalogue(either, real):
    assert "cluster-argonne-nl-aurora" in depending_on(either, "tsmc") - depending_on(real, "tsmc")


def test_links_stop_where_they_are_not_true(either):
    assert not {"smic", "globalfoundries"} & depending_on(either, "input-euv-lithography-tools")
    without_hbm = ("cerebras-cs-3", "groqchip-lpu-v1", "google-tpu-v1", "nvidia-l40", "meta-mtia-v2-mtia-200")
    chips = {f"accelerator-{chip}" for chip in without_hbm}
    assert chips <= either("SELECT ?x { ?x ckg:fabricatedBy ?foundry }")
    assert not chips & (depending_on(either, "technology-hbm") | depending_on(either, "technology-cowos"))
    assert not either(
        """SELECT ?chip { ?chip a ckg:Accelerator ; infra:dependsOn id:technology-cuda
                          FILTER NOT EXISTS { ?chip ckg:variantOf?/ckg:designedBy id:nvidia } }"""
    )


def test_a_rack_has_the_parts_of_its_parts_and_a_cluster_their_dependencies(alone):
    colossus = "cluster-xai-colossus-memphis-phase-3"
    assert {"component-nvlink-switch", "accelerator-nvidia-gb200"} <= alone(
        f"SELECT ?p {{ id:{colossus} infra:hasPart ?p }}"
    )
    assert colossus in depending_on(alone, "technology-nvlink") & depending_on(
        alone, "technology-direct-liquid-cooling"
    )
    anatomy = {f"component-{part}" for part in ("hall", "row", "rack", "compute-node", "accelerator", "login-node")}
    assert anatomy <= alone("SELECT ?p { id:concept-compute-cluster infra:hasPart ?p }")


@pytest.mark.parametrize(
    ("pattern", "count"),
    [
        ("?x a ckg:SovereigntyDimension", 4),
        ("?x a ckg:Safeguard", 4),
        ("?x a ckg:ComputeTier", 3),
        ("?x ckg:inProgramme id:programme-uk-national-compute-resources", 4),
        ("?x a ckg:Cluster ; ckg:isCurrent true ; ckg:inBuildout id:buildout-xai-colossus", 1),
    ],
)
def test_what_comes_in_a_fixed_number(alone, pattern, count):
    assert len(alone(f"SELECT ?x {{ {pattern} }}")) == count


def test_every_supplier_has_a_home_country(alone):
    homeless = alone("SELECT ?o { ?x ckg:suppliedBy ?o FILTER NOT EXISTS { ?o ckg:basedIn ?country } }")
    assert homeless == {"tenstorrent"}  # It has been based in both Canada and the United States.


@pytest.mark.parametrize("kind", ["cluster", "site", "hpc_system"])
def test_totals_are_the_same_with_the_catalogue(full, real, kind):
    counted = f"""SELECT ?f ?equivalents ?power {{
      ?f ckg:kind "{kind}" ; ckg:isCurrent true FILTER NOT EXISTS {{ ?f ckg:leftOutOfTotals ?why }}
      OPTIONAL {{ ?f ckg:h100Equivalents ?e }} OPTIONAL {{ ?f infra:hasPowerCapacityMW ?p }}
      BIND (COALESCE(?e, -1) AS ?equivalents) BIND (COALESCE(?p, -1) AS ?power) }}"""
    assert full(counted) == real(counted) != set()


def test_the_catalogue_meets_the_public_data_under_the_same_names(full):
    assert not full("SELECT ?c { ?c a ckg:Cluster ; ckg:leftOutOfTotals ?why }")
    assert not full('SELECT ?i { ?i ckg:kind "input" FILTER NOT EXISTS { GRAPH source:eto { ?i ?p ?o } } }')
    isambard = full(
        'SELECT ?c ?now { ?c a ckg:Cluster ; ckg:isCurrent ?now ; rdfs:label ?n FILTER CONTAINS(?n, "Isambard") }'
    )
    assert isambard == {("cluster-university-of-bristol-isambard-ai", "true")}


def test_b200_has_epochs_memory_and_the_catalogues_as_a_disagreement(alone, full):
    memory = "SELECT ?gb { id:accelerator-nvidia-b200 ckg:memoryGB ?gb }"
    assert (alone(memory), full(memory)) == ({"192"}, {"180"})
    found = [
        f for f in read_findings(full.snapshot) if (f.entity, f.property) == ("accelerator-nvidia-b200", "memoryGB")
    ]
    assert [(f.severity, f.source, f.values) for f in found] == [(Severity.DISAGREEMENT, "catalogue", ("180", "192"))]


@pytest.mark.parametrize(
    ("entity", "sources"),
    [
        ("tsmc", {"epoch-hardware", "eto"}),
        ("nvidia", {"epoch-hardware", "epoch-clusters", "epoch-models", "top500", "eto"}),
        ("meta", {"epoch-hardware", "epoch-clusters", "epoch-data-centers", "epoch-models", "top500"}),
        ("amazon", {"epoch-hardware", "epoch-clusters", "epoch-data-centers", "top500"}),
        ("xai", {"epoch-clusters", "epoch-data-centers", "epoch-models"}),
    ],
)
def test_aliases_make_one_organisation_of_each_sources_spelling(real, entity, sources):
    assert sources <= real(f"SELECT ?name {{ GRAPH ?source {{ ?s ?p id:{entity} }} ?source rdfs:label ?name }}")


def test_the_chips_of_sites_and_supercomputers_reach_the_hardware_table_or_its_families(real):
    known = """{ ?chip ckg:variantOf? ?family . ?listed ckg:variantOf? ?family .
                 GRAPH source:epoch-hardware { ?listed ckg:row ?row } }"""
    at_sites = "?observation a ckg:ChipObservation ; ckg:acceleratorModel ?chip"
    assert real(f"SELECT ?chip {{ {at_sites} . {known} }}") == real(f"SELECT ?chip {{ {at_sites} }}") != set()
    accelerated = "?system a ckg:HPCSystem ; ckg:runsOn ?chip"
    matched = real(f"SELECT ?system {{ {accelerated} . {known} }}")
    assert len(matched) >= 0.9 * len(real(f"SELECT ?system {{ {accelerated} }}")) > 200
