"""Search puts the exact, the current and the large first, and says enough to choose by."""

import pytest

from computekg.rdf.terms import CKG
from tests.analysis.graphs import Asker, Sheet, names


@pytest.fixture(scope="module")
def graph():
    own = Sheet()
    own.add("cluster", "Heron 1", gpu_count=10, country="France", ownedBy="Alder")
    own.add("cluster", "Heron second phase", gpu_count=2500)
    own.add("cluster", "Heron X", gpu_count=90_000, status="planned")
    own.add("cluster", "Old Heron", gpu_count=7000, supersededBy="Heron second phase")
    own.add("cluster", "Alder Annexe", gpu_count=99_000)
    own.add("cluster", "Tern cluster")
    own.add("cluster", "Z200")
    own.add("cluster", "GZ200 Superchip")
    for name, flop in {
        "QX-5.4": 1e26,
        "QX-4 Turbo": 1e24,
        "LM-1": 1e20,
        "LM-5": 1e26,
        "LM-4.5": 1e25,
        "LM-4 (March)": 1e24,
    }.items():
        own.add("model", name).add(CKG.trainingFLOP, flop)
    return Asker(own)


def test_equal_matches_go_by_standing_and_then_by_size_on_every_page(graph):
    order = ["Heron second phase", "Heron 1", "Heron X", "Old Heron"]
    assert names(graph.search(q="heron")) == order
    assert [names(graph.search(q="heron", limit=1, offset=n)) for n in range(5)] == [*([name] for name in order), []]


@pytest.mark.parametrize(("q", "first"), [("heron x", "Heron X"), ("alder", "Alder"), ("adler", "Alder")])
def test_the_name_itself_comes_before_larger_things(graph, q, first):
    assert names(graph.search(q=q))[0] == first


@pytest.mark.parametrize("q", ["LM4", "lm-4", "LM 4"])
def test_a_version_is_no_slip_for_another(graph, q):
    assert names(graph.search(q=q)) == ["LM-4 (March)", "LM-4.5"]


@pytest.mark.parametrize("q", ["heron cluster", "heron data centre", "the heron", "heron zzzzzz"])
def test_one_extra_word_is_left_out_and_the_reply_says_so(graph, q):
    reply = graph.search(q=q)
    assert names(reply) == names(graph.search(q="heron"))
    assert "all but one" in reply.note


def test_a_general_word_does_not_favour_a_name_that_happens_to_hold_it(graph):
    assert names(graph.search(q="Z200 chip"))[0] == "Z200"


def test_a_version_beside_its_name_comes_before_a_larger_one_that_has_its_digit(graph):
    assert names(graph.search(q="QX4")) == ["QX-4 Turbo", "QX-5.4"]


def test_nothing_is_left_out_of_words_that_match_or_when_two_do_not(graph):
    assert (names(graph.search(q="tern cluster")), graph.search(q="tern cluster").note) == (["Tern cluster"], None)
    assert graph.search(q="heron zzzzzz qqqqqq").total == 0


def test_a_match_says_its_standing_owner_place_and_size(graph):
    summaries = {item.name: item.summary for item in graph.search(q="heron").items}
    assert summaries["Heron 1"] == "Alder; France; 10 accelerators"
    assert summaries["Heron X"] == "planned; 90,000 accelerators"
    assert summaries["Old Heron"].startswith("not current")


@pytest.mark.parametrize(
    ("q", "term"),
    [
        ("cluster", "ckg:Cluster"),
        ("depends on", "infra:dependsOn"),
        ("hasPowerCapacityMW", "infra:hasPowerCapacityMW"),
        ("power capacity", "infra:hasPowerCapacityMW"),
        ("ckg:fabricatedBy", "ckg:fabricatedBy"),
        (CKG.Site, "ckg:Site"),
    ],
)
def test_terms_of_the_ontology_are_found(graph, q, term):
    assert graph.search(q=q).terms[0].name == term
    assert graph.search(q=q, kind="model").terms == []
