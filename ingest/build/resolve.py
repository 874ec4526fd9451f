"""One graph from all sources' claims: where they disagree the best source wins, and the loss is reported."""

from collections.abc import Iterator, Set
from dataclasses import dataclass

from computekg.ingest.build.claims import Claims
from computekg.ingest.build.corrections import Correction, Corrections, without
from computekg.ingest.build.provenance import Provenance
from computekg.ingest.identity.individuals import Vocabulary
from computekg.ingest.identity.registry import Entity
from computekg.rdf.literals import PartialDate, date_of, precision_property
from computekg.rdf.terms import CKG, RDF, RDFS, XSD, local_name
from computekg.rdf.triples import Graph, Literal, Term, Triple, ntriples
from computekg.reasoner.check.findings import Finding, Origin, Severity
from computekg.store.record import Tier

# These describe a source's record and not the world, so they stay in its own graph.
_BOOKKEEPING = frozenset(
    {CKG.row, CKG.statedIn, CKG.sourceLink, CKG.warning, CKG.confidence, CKG.addsTo, CKG.rowNote, CKG.holds}
    | {RDF.subject, RDF.predicate, RDF.object}
)
# Identity settles these for every entity.
_IDENTITY = frozenset({RDFS.label, CKG.id, CKG.kind, CKG.formerId})
_STATE_IT = "To settle it, state the right value in a file of your own."
_OWN_FILES_DIFFER = (
    "Of your own files the newer edition wins, and on the same day the first by name. "
    "Correct one of them, or ingest the right one with a later --edition and --force."
)


@dataclass(frozen=True)
class Resolution:
    graph: Graph
    lost: dict[Claims, Graph]
    """What each source states but the graph does not hold."""
    disagreements: list[Finding]
    corrections: Corrections


def resolve(provenance: Provenance, vocabulary: Vocabulary, families: dict[Entity, Entity]) -> Resolution:
    qualified, single = vocabulary.qualified, vocabulary.single
    family_of: dict[Term, Term] = {variant.iri: family.iri for variant, family in families.items()}
    resolution = Resolution(Graph(), {}, [], Corrections(provenance, vocabulary, families))
    additions: list[Triple] = []
    for claims in provenance.claims:
        overruled = resolution.corrections.overruled(claims)
        stated = _without_additions(without(claims.graph, overruled), additions)
        lost = resolution.lost[claims] = Graph()
        lost_parts = _merge_qualifiers(stated, qualified, resolution.graph, lost) & claims.owners.keys()
        for predicate, pairs in stated.by_predicate.items():
            if predicate in _BOOKKEEPING or predicate in qualified:
                continue
            held = resolution.graph.by_predicate.setdefault(predicate, {})
            for subject, values in pairs.items():
                if predicate in _IDENTITY and subject in provenance.entities:
                    continue
                if subject in lost_parts or (subject in held and predicate in single):
                    lost.by_predicate.setdefault(predicate, {})[subject] = values
                elif subject in held:
                    held[subject] |= values
                else:
                    held[subject] = set(values)
        resolution.disagreements.extend(_disagreements(claims, resolution, qualified.keys(), family_of, provenance))
        lost.update(statement for statement in overruled if statement in claims.graph)
    resolution.graph.update(additions)
    return resolution


def _without_additions(graph: Graph, additions: list[Triple]) -> Graph:
    """Sets aside the values that are meant to join another source's list, and not to replace it."""
    adding = graph.pairs(CKG.addsTo)
    if not adding:
        return graph
    additions += (triple for triple in graph if triple[1] in adding.get(triple[0], ()))
    return Graph(triple for triple in graph if triple[1] not in adding.get(triple[0], ()))


def _merge_qualifiers(stated: Graph, qualified: dict[str, str], graph: Graph, lost: Graph) -> set[Term]:
    """A date's precision, or a chip's count, stands or falls with what it qualifies. Returns the values that fell."""
    for predicate, main in qualified.items():
        for subject, values in stated.pairs(predicate).items():
            beaten = graph.objects(subject, main) or graph.objects(subject, predicate)
            (lost if beaten else graph).by_predicate.setdefault(predicate, {})[subject] = set(values)
    return {value for _, _, value in lost}


def _disagreements(
    claims: Claims, resolution: Resolution, qualifiers: Set[str], family_of: dict[Term, Term], provenance: Provenance
) -> Iterator[Finding]:
    for predicate, pairs in resolution.lost[claims].by_predicate.items():
        for subject, values in pairs.items():
            held = resolution.graph.objects(subject, predicate)
            if predicate in qualifiers or not held or all(_agrees(value, held, family_of) for value in values):
                continue
            preferred = _written(resolution.graph, subject, predicate, provenance)
            beaten = _written(claims.graph, subject, predicate, provenance)
            if _is_same_date(held, preferred, beaten):
                continue
            won = subject, predicate, min(held, key=ntriples)
            winner = next((other for other in provenance.claims if won in other.graph), None)
            correction = Correction(winner, won) if winner and winner.source.tier is Tier.USER else None
            for value in values - held:
                resolution.corrections.records.update(
                    correction.record((subject, predicate, value)) if correction else ()
                )
            yield provenance.finding(
                Severity.DISAGREEMENT,
                subject,
                f"{provenance.name(subject)}: {local_name(predicate)} is {', '.join(preferred)} in "
                f"{winner.source.name if winner else 'another source'}, which is preferred, "
                f"but {', '.join(beaten)} in {claims.source.name}.{correction.grounds if correction else ''}",
                origin=Origin(claims.source.name, claims.row_of((subject, predicate, next(iter(values))))),
                predicate=predicate,
                values=[*preferred, *beaten],
                fix=_OWN_FILES_DIFFER if claims.source.tier is Tier.USER else _STATE_IT,
            )


def _agrees(value: Term, held: Set[Term], family_of: dict[Term, Term]) -> bool:
    """A chip's family is a vaguer word for the chip, and not another one."""
    return value in held or family_of.get(value) in held or any(family_of.get(each) == value for each in held)


def _written(graph: Graph, subject: str, predicate: str, provenance: Provenance) -> list[str]:
    precision = graph.text(subject, precision_property(predicate))
    return sorted(
        str(PartialDate(day, precision)) if precision and (day := date_of(value)) else provenance.text(value)
        for value in graph.objects(subject, predicate)
    )


def _is_same_date(held: Set[Term], preferred: list[str], beaten: list[str]) -> bool:
    """July 2025 does not disagree with 17 July 2025."""
    is_date = all(isinstance(value, Literal) and value.datatype == XSD.dateTime for value in held)
    return is_date and (preferred[0].startswith(beaten[0]) or beaten[0].startswith(preferred[0]))
