"""The asserted facts and the axioms behind a statement."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from computekg.analysis.dependency_paths import Grounds, Setting, grounds_for
from computekg.analysis.index.links import INFERRED
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.parameters import Evidence, LastDay, Name, Names, Parameters, entity_name, one_of
from computekg.analysis.replies import Reply, Shape
from computekg.rdf.literals import date_of, float_of, plain_text
from computekg.rdf.terms import CKG, INFRA, RDF, XSD, compact, local_name
from computekg.rdf.triples import Literal, Term, Triple
from computekg.reasoner.explain.asserted import Fact, attributed
from computekg.reasoner.explain.explainer import Explainer, Explanation, Step
from computekg.store.record import Tier

_LOSS_RULE = "The loss of the object reaches the subject along these links, by the rules of loss."


class WhyParameters(Parameters):
    subject: Name = entity_name("The subject", "accelerator-nvidia-b200")
    relation: Name = Field(description="A property's local or prefixed name, or `a`", examples=["dependsOn"])
    object: Name = Field(description="An entity's id or name, a class, or a value", examples=["tsmc"])
    evidence: Evidence = "any"
    as_of: LastDay | None = Field(
        None, description="For a dependency, take the chips and the buildouts of this day", examples=["2025-12-31"]
    )
    also: Names = Field(
        (), max_length=1001, description="For a dependency, the other targets of its `impact`", examples=[["samsung"]]
    )
    since: LastDay | None = Field(None, description="For a dependency, only the capacity added after this day")
    path: Annotated[str, one_of(("loss", "shortest"))] = Field(
        "loss", description="For a dependency, the path that `impact` shows, or the one that `dependencies` does"
    )


class Statement(Shape):
    subject: str = Field(description="An id, or a prefixed name")
    subject_name: str
    relation: str
    object: str = Field(description="An id, a prefixed name or a value")
    object_name: str

    def __str__(self) -> str:
        return f"{self.subject_name} {self.relation} {self.object_name}"


class AssertedFact(Statement):
    source: str = Field(description="The best source that states it; else `ontology`, or `derived` by the build")
    row: int | None
    model_labelled: bool


class Inference(Shape):
    conclusion: Statement
    axiom: str
    premises: list[Statement]


class Why(Reply):
    statement: Statement
    holds: bool = Field(description="False means that the graph has no evidence for it, not that it is untrue")
    asserted: bool = Field(description="Whether it is stated, and needs no inference")
    summary: str
    facts: list[AssertedFact] = Field(description="From the subject outward")
    axioms: list[str]
    steps: list[Inference]


def why(index: Index, params: WhyParameters) -> Why:
    node, predicate = index.node(params.subject), index.relations.resolve(params.relation)
    subject = index.directory.iris[node]
    candidates = list(_objects(index, subject, predicate, params.object))
    target, grounds = index.directory.entity(candidates[0]), None
    if predicate in (INFRA.dependsOn, CKG.criticallyDependsOn) and target is not None:
        also = [index.node(name) for name in params.also]
        setting = Setting(params.evidence, params.as_of, params.since, also, params.path == "shortest")
        grounds = grounds_for(index, node, predicate, target, setting)
        found = _along(index, (subject, predicate, candidates[0]), grounds, params)
    else:
        found = _proved(index, subject, predicate, candidates, params.evidence)
    statement = _statement(index, found.statement if found else (subject, predicate, candidates[0]))
    sources = {link.statement(index.directory.iris): link.source for link in grounds.path} if grounds else {}
    facts = [_fact(index, fact, sources.get(fact.statement)) for fact in found.facts] if found else []
    return Why(
        **index.stamp(sources=(fact.source for fact in facts)),
        statement=statement,
        holds=found is not None,
        asserted=found is not None and found.asserted,
        summary=_summary(statement, found, facts, grounds),
        facts=facts,
        axioms=list(found.axioms) if found else [],
        steps=[
            Inference(
                conclusion=_statement(index, step.statement),
                axiom=step.axiom,
                premises=[_statement(index, premise) for premise in step.premises],
            )
            for step in (found.steps if found else ())
        ],
    )


def _proved(index: Index, subject: str, predicate: str, values: Sequence[Term], evidence: str) -> Explanation | None:
    """By sourced facts if they will do."""
    explainer, labelled = Explainer(index.snapshot, index.relations.axioms), _only_model_labelled(index)
    attempts = [labelled, *([set()] if labelled and evidence == "any" else [])]
    explained = (explainer.explain(subject, predicate, value, left_out) for left_out in attempts for value in values)
    return next(filter(None, explained), None)


@kept
def _only_model_labelled(index: Index) -> set[Triple]:
    sources, found = index.sources.by_name.values(), set[Triple]()
    for source in (source for source in sources if source.is_model_labelled):
        stated = f"GRAPH <{source.iri}> {{ ?s ?p ?o }}"
        others = (f"FILTER NOT EXISTS {{ GRAPH <{s.iri}> {{ ?s ?p ?o }} }}" for s in sources if not s.is_model_labelled)
        rows = index.snapshot.select(f"SELECT ?s ?p ?o {{ {stated} {' '.join(others)} }}")
        found.update((str(subject), str(predicate), value) for subject, predicate, value in rows if value is not None)
    return found


def _along(index: Index, statement: Triple, grounds: Grounds | None, params: WhyParameters) -> Explanation | None:
    """By the axioms where they conclude it from the path's links, and else by the rules of loss."""
    if grounds is None or any(link.source == INFERRED for link in grounds.path):
        # A user's own axioms can imply a dependency that no path of stated links shows.
        is_timeless = statement[1] == INFRA.dependsOn and (grounds or not params.as_of)
        return _proved(index, statement[0], statement[1], [statement[2]], params.evidence) if is_timeless else None
    triples = list(dict.fromkeys(link.statement(index.directory.iris) for link in grounds.path))
    counted = [(str(buildout), CKG.countsFacility, member) for member, p, buildout in triples if p == CKG.inBuildout]
    found = Explainer(index.snapshot, index.relations.axioms).explain_by(statement, [*triples, *counted])
    facts = tuple(attributed(index.snapshot, [*counted, *triples]))
    if found and (found.asserted or statement[1] == INFRA.dependsOn):
        return replace(found, facts=facts)
    return Explanation(statement, False, facts, (_LOSS_RULE,), (Step(statement, _LOSS_RULE, tuple(triples)),))


def _objects(index: Index, subject: str, predicate: str, text: str) -> Iterator[Term]:
    """What the text can stand for as a value of this property; at least one term."""
    if predicate == RDF.type:
        yield index.relations.resolve_class(text, "object")
        return
    rows = index.snapshot.select(f"SELECT ?o {{ <{subject}> <{predicate}> ?o FILTER(isLiteral(?o)) }}")
    literals = [value for (value,) in rows if isinstance(value, Literal)]
    if literals or index.relations.takes_literals(predicate):
        yield from (value for value in literals if _spells(text, value))
        yield Literal(text)
    else:
        yield index.directory.iris[index.node(text)]


def _spells(text: str, value: Literal) -> bool:
    if value.datatype == XSD.dateTime:
        return text in (value.text, str(date_of(value)))
    given = float_of(text.replace(",", ""))
    return text.casefold() == plain_text(value).casefold() or (given is not None and given == float_of(value))


def _statement(index: Index, triple: Triple) -> Statement:
    (subject, subject_name), (value, value_name) = _spelled(index, triple[0]), _spelled(index, triple[2])
    return Statement(
        subject=subject, subject_name=subject_name, relation=local_name(triple[1]), object=value, object_name=value_name
    )


def _spelled(index: Index, term: Term) -> tuple[str, str]:
    if (node := index.directory.entity(term)) is not None:
        return index.directory.ids[node], index.directory.names[node]
    return (term.text, term.text) if isinstance(term, Literal) else (compact(term).strip("<>"), local_name(term))


def _fact(index: Index, fact: Fact, source: str | None) -> AssertedFact:
    """`source` is that of a path's link, which may stand for a dated count of chips or a share of a market."""
    best = next((one for one in fact.sources if one.tier != Tier.MODEL_LABELLED), next(iter(fact.sources), None))
    if source not in index.sources.by_name:
        source = best.source if best else fact.basis
    stating = index.sources.by_name.get(source)
    return AssertedFact(
        **dict(_statement(index, fact.statement)),
        source=source,
        row=next((one.row for one in fact.sources if one.source == source), None),
        model_labelled=stating is not None and stating.is_model_labelled,
    )


def _summary(
    statement: Statement, found: Explanation | None, facts: list[AssertedFact], grounds: Grounds | None
) -> str:
    if found is None:
        return f"The graph has no evidence that {statement}. That is unknown, not false."
    sources = ", ".join(dict.fromkeys(fact.source for fact in facts))
    what = "link" if found.asserted else "chain"
    caveat = f" The {what} carries no loss, so `impact` does not count it." if grounds and grounds.is_harmless else ""
    if found.asserted:
        return f"{statement}: this is stated ({sources}).{caveat}"
    if _LOSS_RULE in found.axioms:
        return f"{statement}: the rules of loss give this from stated facts ({sources})."
    return f"{statement}: this is inferred from stated facts ({sources}).{caveat}"
