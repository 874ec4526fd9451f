"""How sure the sources are of each owner and user, and which of their dated ones stand."""

from collections.abc import Iterator

from computekg.ingest.build.provenance import Provenance
from computekg.ontology.tenants import CONFIDENCES, ROLES, Role
from computekg.rdf.literals import text_of
from computekg.rdf.terms import CKG, RDF
from computekg.rdf.triples import Graph, Triple
from computekg.store.record import Tier


def tenant_doubts(graph: Graph, provenance: Provenance) -> Iterator[Triple]:
    """Marks each link that the best source to state it doubts. A word that is not ours is the gravest doubt."""
    for role in ROLES.values():
        _drop_overruled(graph, provenance, role)
        for mark in role.doubts:
            graph.by_predicate.pop(mark, None)
    roles = {predicate: role for role in ROLES.values() for predicate in (role.link, role.dated)}
    for place, claims in enumerate(provenance.claims):
        stated, doubts = claims.graph, dict[Triple, int]()
        for node, words in stated.pairs(CKG.confidence).items():
            predicate, firm = text_of(stated.value(node, RDF.predicate)), stated.value(node, RDF.object)
            if predicate in roles and firm is not None:
                link = text_of(stated.value(node, RDF.subject)), predicate, firm
                doubts[link] = min(doubts.get(link, 2), *(_doubt(text_of(word)) for word in words))
        for link, doubt in doubts.items():
            if doubt and link in graph and not any(link in better.graph for better in provenance.claims[:place]):
                yield link[0], roles[link[1]].doubts[doubt - 1], link[2]


def _doubt(word: str) -> int:
    return CONFIDENCES.index(word.lower()) if word.lower() in CONFIDENCES else len(CONFIDENCES) - 1


def _drop_overruled(graph: Graph, provenance: Provenance, role: Role) -> None:
    """A user's correction has no date, so it holds for all days."""
    dated = graph.by_predicate.get(role.dated, {})
    for place, claims in enumerate(provenance.claims if dated else ()):
        users = [better.graph for better in provenance.claims[:place] if better.source.tier is Tier.USER]
        for site, observations in claims.graph.pairs(CKG.hasChipObservation).items():
            stating = [own for own in users if own.objects(site, role.link)]
            is_replaced = any(role.link not in own.objects(site, CKG.addsTo) for own in stating)
            retracted = claims.graph.objects(site, role.link) - graph.objects(site, role.link)
            added = {firm for own in stating for firm in own.objects(site, role.link)}
            for observation in dated.keys() & set(map(str, observations)):
                if is_replaced or not (firms := (dated[observation] - retracted) | added):
                    del dated[observation]
                else:
                    dated[observation] = firms
