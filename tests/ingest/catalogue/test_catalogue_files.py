"""The catalogue's files keep to their own rules, so that a slip in one cannot pass for a fact."""

from collections import Counter

import pytest

from computekg.ingest.catalogue.loading import built_in_aliases, catalogue_tables
from computekg.ingest.identity.ids import id_for, split_id
from computekg.ontology.documents import ontology_triples
from computekg.ontology.kinds import KINDS
from computekg.rdf.countries import find_country
from computekg.rdf.names import match_key
from computekg.rdf.terms import CKG, ID, INFRA, RDF, RDFS
from computekg.rdf.triples import Graph, Literal, is_blank
from computekg.reasoner.owl.axioms import read_axioms
from computekg.store.record import Tier

TABLES = catalogue_tables()
FACTS = Graph(statement for table in TABLES for statement in table.statements)
ONTOLOGY = Graph(ontology_triples())
ALIASES = built_in_aliases()


def test_there_is_a_sourced_and_a_model_labelled_source_and_no_fact_is_stated_twice():
    assert {(table.source.name, table.source.tier) for table in TABLES} == {
        ("catalogue", Tier.CATALOGUE),
        ("catalogue-model-labelled", Tier.MODEL_LABELLED),
    }
    stated = Counter(statement for table in TABLES for statement in table.statements)
    assert [statement for statement, times in stated.items() if times > 1] == []


def test_a_model_labelled_fact_cites_nothing():
    labelled = Graph(s for table in TABLES if table.source.tier is Tier.MODEL_LABELLED for s in table.statements)
    assert not labelled.pairs(CKG.sourceLink)


def test_every_id_is_its_kind_and_its_name():
    axioms = read_axioms(ONTOLOGY)
    for iri, labels in FACTS.pairs(RDFS.label).items():
        [label] = labels
        classes = {above for of_class in FACTS.objects(iri, RDF.type) for above in axioms.superclasses(of_class)}
        kind = next(kind for kind, of_class in KINDS.items() if of_class in classes)
        assert iri == ID[id_for(kind, label.text)]


def test_every_term_is_defined_and_every_entity_is_named():
    iris = {term for triple in FACTS for term in triple if isinstance(term, str) and not is_blank(term)}
    for iri in iris - {RDF.type, RDFS.label}:
        kind, rest = split_id(iri.removeprefix(ID.base))
        if kind == "country":
            assert find_country(rest).code == rest.upper()
        else:
            assert (FACTS if iri.startswith(ID.base) else ONTOLOGY).objects(iri, RDFS.label), iri


def test_an_order_or_a_target_is_never_capacity():
    planned = {*FACTS.subjects(CKG.status, Literal("planned"))}
    promises = {iri for iri in FACTS.pairs(RDFS.label) if iri.startswith((ID["buildout-"], ID["power-deal-"]))}
    for capacity in (INFRA.hasPowerCapacityMW, INFRA.hasGPUCount, CKG.hasChips):
        assert not (planned | promises) & FACTS.pairs(capacity).keys()
    assert not FACTS.pairs(CKG.h100Equivalents)


def test_chip_counts_add_up_and_name_the_chips_that_are_run():
    for holder, allocations in FACTS.pairs(CKG.hasChips).items():
        assert {FACTS.value(each, CKG.acceleratorModel) for each in allocations} == FACTS.objects(holder, CKG.runsOn)
        if total := FACTS.text(holder, INFRA.hasGPUCount):
            assert sum(int(FACTS.text(each, CKG.chipCount)) for each in allocations) == int(total)


def test_every_export_control_is_dated_and_cited():
    rules = FACTS.subjects(RDF.type, CKG.ExportControl)
    assert len(rules) >= 3
    assert all(FACTS.objects(rule, CKG.effectiveOn) and FACTS.objects(rule, CKG.sourceLink) for rule in rules)


def test_an_alias_has_one_meaning_which_is_no_alias_of_something_else():
    meanings = {}
    for alias, same_as, kind in ALIASES:
        assert kind in KINDS
        for name in (alias, same_as):
            assert meanings.setdefault((kind, match_key(kind, name)), same_as) == same_as, name


@pytest.mark.parametrize("kind", sorted({alias.kind for alias in ALIASES}))
def test_the_catalogue_calls_things_by_their_canonical_names(kind):
    canonical = {match_key(kind, alias.alias): alias.same_as for alias in ALIASES if alias.kind == kind}
    for iri in FACTS.pairs(RDFS.label):
        if split_id(iri.removeprefix(ID.base))[0] == kind:
            name = FACTS.text(iri, RDFS.label)
            assert canonical.get(match_key(kind, name), name) == name
