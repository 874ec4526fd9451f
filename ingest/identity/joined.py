"""Where a user's alias joins two records of a source that the user cannot edit, the one that it leads to holds."""

from collections.abc import Set
from itertools import chain

from computekg.ingest.identity.individuals import Vocabulary
from computekg.ingest.identity.mentions import Mentions
from computekg.ingest.identity.registry import Entity
from computekg.ingest.statements import ROW
from computekg.rdf.terms import CKG, RDFS, local_name
from computekg.rdf.triples import Graph, Literal, Term, Triple, is_blank
from computekg.reasoner.check.findings import Finding, Severity


def give_way(mentions: Mentions, entity_of: dict[str, Entity], joined: Set[Entity], vocabulary: Vocabulary) -> None:
    """Takes the statements that give way out of `mentions`. `entity_of` has the aliased records after the others."""
    nodes = {node: entity for node, entity in entity_of.items() if entity in joined}
    if len(nodes) == len(set(nodes.values())):
        return
    stated = Graph(triple for triple in chain.from_iterable(mentions.statements) if triple[0] in nodes)
    # A link between the two would now lead from the entity to itself.
    dropped: set[Triple] = {
        (s, p, o) for s, p, o in stated if isinstance(o, str) and o != s and nodes.get(o) is nodes[s]
    }
    held: dict[tuple[Entity, str], Set[Term]] = {}
    for node in sorted(nodes, key=lambda node: node != nodes[node].iri):
        own = {p: pairs[node] for p, pairs in stated.by_predicate.items() if node in pairs}
        beaten = [p for p, values in own.items() if _is_beaten(p, values, nodes[node], held, vocabulary)]
        dropped.update((node, predicate, value) for predicate in beaten for value in own[predicate])
        differing = [p for p in beaten if p != CKG.row and held.get((nodes[node], p)) != own[p]]
        if differing:
            mentions.findings.append(_disagreement(mentions, node, nodes[node], differing, stated))
        held |= {(nodes[node], p): values for p, values in own.items() if p not in beaten}
    parts = {value for _, _, value in dropped if _is_part(value)}
    mentions.statements = [[t for t in table if not _falls(t, dropped, parts)] for table in mentions.statements]


def _is_beaten(
    predicate: str, values: Set[Term], entity: Entity, held: dict[tuple[Entity, str], Set[Term]], vocabulary: Vocabulary
) -> bool:
    if (entity, vocabulary.qualified.get(predicate, "")) in held:
        return True
    is_single = predicate in vocabulary.single or predicate == CKG.row or any(map(_is_part, values))
    return is_single and (entity, predicate) in held


def _is_part(term: Term) -> bool:
    return isinstance(term, str) and (is_blank(term) or (term.startswith(ROW) and "#" in term))


def _falls(triple: Triple, dropped: Set[Triple], parts: Set[Term]) -> bool:
    return triple in dropped or triple[0] in parts


def _disagreement(mentions: Mentions, node: str, entity: Entity, predicates: list[str], stated: Graph) -> Finding:
    name, row = stated.text(node, RDFS.label) or local_name(node), stated.value(node, CKG.row)
    return Finding(
        Severity.DISAGREEMENT,
        f"{entity.name}: an alias joins '{name}' to it, and {mentions.source.name} describes both. "
        f"These values of '{name}' gave way: {', '.join(sorted(map(local_name, predicates)))}.",
        entity=entity.id,
        iri=entity.iri,
        name=entity.name,
        source=mentions.source.name,
        row=int(row.text) if isinstance(row, Literal) else None,
        fix="If they are two things, take the alias out.",
    )
