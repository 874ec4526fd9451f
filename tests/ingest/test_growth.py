"""A commit whose inferences run away is refused early."""

import pytest

import computekg
from computekg.errors import LimitError
from computekg.ingest import growth
from computekg.ontology.documents import ontology_triples
from computekg.rdf.terms import ID, INFRA
from computekg.rdf.triples import Graph
from computekg.reasoner.infer.inference import RunawayError, infer
from computekg.reasoner.owl.axioms import read_axioms
from tests.ingest.building import written

pytestmark = pytest.mark.slow

CHAIN = "from,relation,to\n" + "".join(f"Maker {n},depends on,Maker {n + 1}\n" for n in range(200))


def test_inference_stops_as_soon_as_it_passes_its_limit():
    graph = Graph([*ontology_triples(), *((ID[f"n{n}"], INFRA.dependsOn, ID[f"n{n + 1}"]) for n in range(1000))])
    with pytest.raises(RunawayError) as stopped:
        infer(graph, read_axioms(graph), most=10_000)
    assert stopped.value.predicate == INFRA.dependsOn
    assert sum(map(len, graph.pairs(INFRA.dependsOn).values())) < 12_000


def test_it_names_the_property_and_spares_a_store_that_is_past_it_already(tmp_path, monkeypatch):
    chain = written(tmp_path, "chain.csv", CHAIN)
    with computekg.open(tmp_path / "store") as graph:
        graph.init(empty=True)
        assert graph.ingest(chain, inferred_ratio=1, dry_run=True).changes.items  # It is far from a million.
        monkeypatch.setattr(growth, "ALWAYS_ALLOWED", 5_000)
        with pytest.raises(LimitError, match=r"most of them infra:dependsOn.*--inferred-ratio"):
            graph.ingest(chain, inferred_ratio=2)
        assert graph.ingest(chain).commit == 2
        assert graph.ingest(written(tmp_path, "more.csv", "name,gpu_count\nAnnexe,4\n"), inferred_ratio=2).commit == 3
