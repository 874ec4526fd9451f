"""How many accelerators a rack or a server of the catalogue holds."""

from functools import cache

from computekg.ingest.catalogue.loading import catalogue_tables
from computekg.ingest.identity.ids import split_id
from computekg.rdf.names import match_key
from computekg.rdf.terms import CKG, ID, RDFS, SKOS
from computekg.rdf.triples import Graph, Literal


def chips_of_system(name: str) -> dict[str, int] | None:
    """By the name of each accelerator; None if the catalogue has no such system."""
    system = _by_name("component").get(_key(name))
    facts = _facts()
    allocations = [str(each) for each in facts.objects(system, CKG.hasChips)] if system else []
    return {
        str(facts.text(str(facts.value(each, CKG.acceleratorModel)), RDFS.label)): int(
            facts.text(each, CKG.chipCount) or 0
        )
        for each in allocations
    } or None


def is_accelerator(name: str) -> bool:
    return _key(name) in _by_name("accelerator")


def _key(name: str) -> str:
    return match_key("accelerator", name)


@cache
def _facts() -> Graph:
    return Graph(statement for table in catalogue_tables() for statement in table.statements)


@cache
def _by_name(kind: str) -> dict[str, str]:
    return {
        _key(name.text): iri
        for predicate in (SKOS.altLabel, RDFS.label)
        for iri, names in _facts().pairs(predicate).items()
        if split_id(iri.removeprefix(ID.base))[0] == kind
        for name in names
        if isinstance(name, Literal)
    }
