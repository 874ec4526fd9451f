"""The asserted facts and the axioms behind a statement."""

from collections.abc import Iterator

from pydantic import Field

from computekg.analysis.index.read_index import Index
from computekg.analysis.parameters import Name, Parameters, entity_name
from computekg.analysis.replies import Reply, Shape
from computekg.rdf.literals import date_of, float_of, plain_text
from computekg.rdf.terms import RDF, XSD, compact, local_name
from computekg.rdf.triples import Literal, Term, Triple
from computekg.reasoner.explain.asserted import Fact
from computekg.reasoner.explain.explainer import Explainer, Explanation
from computekg.store.record import Tier


class WhyParameters(Parameters):
    subject: Name = entity_name("The subject", "accelerator-nvidia-b200")
    relation: Name = Field(description="A property's local or prefixed name, or `a`", examples=["dependsOn"])
    object: Name = Field(description="An entity's id or name, a class, or a value", examples=["tsmc"])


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
    subject, predicate = index.directory.iris[index.node(params.subject)], index.relations.resolve(params.relation)
    candidates = list(_objects(index, subject, predicate, params.object))
    explainer = Explainer(index.snapshot, index.relations.axioms)
    explained = (explainer.explain(subject, predicate, value) for value in candidates)
    found = next(filter(None, explained), None)
    statement = _statement(index, found.statement if found else (subject, predicate, candidates[0]))
    facts = [_fact(index, fact) for fact in found.facts] if found else []
    return Why(
        **index.stamp(sources=(fact.source for fact in facts)),
        statement=statement,
        holds=found is not None,
        asserted=found is not None and found.asserted,
        summary=_summary(statement, found, facts) + _hint(index, candidates[0], found),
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


def _fact(index: Index, fact: Fact) -> AssertedFact:
    best = next((one for one in fact.sources if one.tier != Tier.MODEL_LABELLED), next(iter(fact.sources), None))
    return AssertedFact(
        **dict(_statement(index, fact.statement)),
        source=best.source if best else fact.basis,
        row=best.row if best else None,
        model_labelled=best is not None and best.tier == Tier.MODEL_LABELLED,
    )


def _hint(index: Index, value: Term, found: Explanation | None) -> str:
    node = None if found else index.directory.entity(value)
    if node is None or index.directory.kinds[node] != "country":
        return ""
    return " A dependency is on a supplier, not on its country: `impact` gives the paths to the suppliers based there."


def _summary(statement: Statement, found: Explanation | None, facts: list[AssertedFact]) -> str:
    if found is None:
        return f"The graph has no evidence that {statement}. That is unknown, not false."
    sources = ", ".join(dict.fromkeys(fact.source for fact in facts))
    if found.asserted:
        return f"{statement}: this is stated ({sources})."
    return f"{statement}: this is inferred from stated facts ({sources})."
