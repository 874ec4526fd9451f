"""Refuses an update whose deleted statements would still be in the graph, and says what keeps each there."""

from collections.abc import Iterable, Iterator

from computekg.ingest.export_edits import in_words
from computekg.ingest.updates.recording import Recording
from computekg.rdf.terms import CKG, DERIVED_GRAPH, INFERRED_GRAPH, ONTOLOGY_GRAPH, RDF, RDFS, SKOS, local_name
from computekg.rdf.triples import Graph, Triple
from computekg.reasoner.check.findings import Finding, RefusedError, Severity
from computekg.reasoner.explain.explainer import Explainer
from computekg.reasoner.owl.datatypes import identity
from computekg.wording import counted

_MOST_EXPLAINED = 20
_OF_IDENTITY = (RDF.type, RDFS.label, SKOS.altLabel, CKG.id, CKG.kind, CKG.formerId)


def check_deletions(recording: Recording, after: Graph | None) -> list[str]:
    """Notes on the entities that were deleted whole, but stay because other statements name them.

    `after` is the new default graph, or None if the record is unchanged.
    """
    after = Graph(recording.must_go) if after is None else after
    left = sorted((s for s in recording.must_go if identity(s[2]) in map(identity, after.objects(*s[:2]))), key=str)
    retracted = {statement[0] for statement in recording.retracted if statement[1] in _OF_IDENTITY}
    named = {subject for subject, predicate, _ in left if predicate == CKG.id} - retracted
    named &= {s for s, p, o in recording.must_go if p in _OF_IDENTITY and _is_stated(recording.holders((s, p, o)))}
    left = [s for s in left if not (s[0] in named and (s[1] in _OF_IDENTITY or DERIVED_GRAPH in recording.holders(s)))]
    if left:
        # An entity that stays is the cause of all else that stays of it.
        staying = {subject for subject, predicate, _ in left if predicate == CKG.id}
        causes = [statement for statement in left if statement[0] not in staying or statement[1] == CKG.id]
        findings = list(_findings(causes[:_MOST_EXPLAINED], recording, after))
        raise RefusedError(f"{counted(len(left), 'deleted statement')} would still hold", findings)
    return [f"{local_name(subject)} stays in the graph, since other statements name it." for subject in sorted(named)]


def _is_stated(holders: set[str]) -> bool:
    return bool(holders - {"", DERIVED_GRAPH, INFERRED_GRAPH, ONTOLOGY_GRAPH})


def _findings(left: Iterable[Triple], recording: Recording, after: Graph) -> Iterator[Finding]:
    explainer = Explainer(recording.snapshot)
    for statement in left:
        subject, predicate, _ = statement
        holders, facts = recording.holders(statement), []
        if INFERRED_GRAPH in holders and (explanation := explainer.explain(*statement)):
            facts = [
                in_words(fact.statement) + "".join(f" ({stating.source})" for stating in fact.sources[:1])
                for fact in explanation.facts
            ]
        if facts:
            cause, fix = f"is inferred from: {'; '.join(facts)}", "Delete one of those facts instead."
        elif ONTOLOGY_GRAPH in holders:
            cause, fix = "is part of the ontology", None
        elif predicate in _OF_IDENTITY and INFERRED_GRAPH not in holders:
            cause = "belongs to the identity of an entity that a source still names"
            fix = "To rename it, ingest an alias; to take it out of totals, change its status."
        else:
            cause, fix = "follows from other statements", "Change those instead; `computekg why` may name them."
        yield Finding(
            Severity.CONTRADICTION,
            f"{in_words(statement)} {cause}.",
            entity=after.text(subject, CKG.id) or local_name(subject),
            iri=subject,
            name=after.text(subject, RDFS.label) or local_name(subject),
            property=local_name(predicate),
            property_iri=predicate,
            values=tuple(facts),
            fix=fix,
        )
