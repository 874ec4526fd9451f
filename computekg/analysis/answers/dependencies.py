"""All that something depends on, and which of the ontology's expectations the evidence bears out."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.paging import page_of
from computekg.analysis.parameters import Evidence, Name, Page, entity_name, one_of
from computekg.analysis.replies import Entity, Listing, Shape, Step
from computekg.errors import ParameterError
from computekg.ontology.kinds import KINDS
from computekg.rdf.literals import text_of
from computekg.rdf.terms import INFRA, local_name
from computekg.reasoner.loss.links import LinksOf, Path, by_subject, is_model_labelled
from computekg.reasoner.owl.expressions import Role


class DependencyParameters(Page):
    id: Name = entity_name("A facility, a chip, a model or a supplier", "accelerator-nvidia-b200")
    depth: int | None = Field(None, ge=1, description="The most links in a path", examples=[2])
    relation: Name | None = Field(
        None, description="Only what is reached with this relation as the last link", examples=["fabricatedBy"]
    )
    evidence: Evidence = "any"
    kind: Annotated[str, one_of(KINDS)] | None = Field(None, description="Only entities of this kind")


class Dependency(Entity):
    depth: int = Field(description="The number of links in its path")
    relation: str = Field(description="That of the last link", examples=["fabricatedBy"])
    model_labelled: bool = Field(description="Whether every path to it has a model-labelled link")
    path: list[Step]


class Expected(Shape):
    """That a class expects something of its members is no evidence about any one of them."""

    relation: str = Field(examples=["dependsOn"])
    class_: str = Field(alias="class", examples=["CUDA"])
    evidenced: bool


class Dependencies(Listing[Dependency]):
    subject: Entity
    evidence: str
    expected: list[Expected]


def dependencies(index: Index, params: DependencyParameters) -> Dependencies:
    node, graph = index.node(params.id), index.dependencies(params.evidence)
    endings = _endings(index, params.relation) if params.relation else graph.dependencies
    paths = graph.paths_from(node, endings)
    is_sourced = not any(map(is_model_labelled, paths.values()))
    sourced = paths if is_sourced else index.dependencies("sourced").paths_from(node, endings)
    within = [path for path in paths.values() if params.depth is None or len(path) <= params.depth]
    within = [path for path in within if params.kind in (None, index.directory.kinds[path[-1].object])]
    within.sort(key=lambda path: (len(path), path[-1].object))
    if params.sort is None:
        page = within[params.offset : params.offset + params.limit]
        items = [_dependency(index, path, path[-1].object not in sourced) for path in page]
    else:
        items = page_of(
            [_dependency(index, path, path[-1].object not in sourced) for path in within], params, Dependency
        )
    depended_on = paths if params.relation is None else graph.paths_from(node, graph.dependencies)
    return Dependencies(
        **index.stamp(sources={link.source for path in within for link in path}),
        total=len(within),
        items=items,
        subject=Entity(**index.directory.identity(node)),
        evidence=params.evidence,
        expected=_expected(index, node, set(depended_on), params.evidence == "sourced"),
    )


def _endings(index: Index, relation: str) -> set[Role]:
    relations = index.relations
    followed = relations.implying(INFRA.dependsOn) | relations.implying(INFRA.hasPart)
    predicate = relations.resolve(relation)
    if Role(predicate) not in followed:
        names = ", ".join(sorted({relations.name(directed) for directed in followed}))
        raise ParameterError("relation", f"{local_name(predicate)} is no dependency. The dependencies are {names}.")
    return relations.implying(predicate)


def _dependency(index: Index, path: Path, model_labelled: bool) -> Dependency:
    steps = [index.links.step(link) for link in path]
    return Dependency(
        **index.directory.identity(path[-1].object),
        depth=len(path),
        relation=steps[-1].relation,
        model_labelled=model_labelled,
        path=steps,
    )


class _Expectations:
    def __init__(self, index: Index) -> None:
        expectations = index.relations.expectations
        self.members = {iri: _members(index, iri) for iri in {e.of_class for e in expectations}}
        self.fillers = {
            iri: _members(index, iri) | {index.directory.node(iri)} for iri in {e.filler for e in expectations}
        }
        dependencies = index.relations.implying(INFRA.dependsOn)
        self.links = {
            relation: by_subject(index.links.of(relation))
            for relation in {e.relation for e in expectations}
            if Role(relation) not in dependencies
        }
        self.records = [
            (
                e,
                [
                    Expected(relation=local_name(e.relation), class_=local_name(e.filler), evidenced=v)
                    for v in (False, True)
                ],
            )
            for e in expectations
        ]


def _members(index: Index, of_class: str) -> set[int]:
    rows = index.snapshot.select(f"SELECT ?s {{ ?s a <{of_class}> }}")
    return {index.directory.node(text_of(member)) for (member,) in rows}


_expectations = kept(_Expectations)


def _expected(index: Index, node: int, depended_on: set[int], sourced: bool) -> list[Expected]:
    """What a facility's own parts and chips have, it has too; what it needs is anything that it depends on."""
    known = _expectations(index)
    applying = [
        (expectation, both) for expectation, both in known.records if node in known.members[expectation.of_class]
    ]
    if not applying:
        return []
    own = index.dependencies("sourced" if sourced else "any").made_of(node)
    found = {relation: _objects(links, own, sourced) for relation, links in known.links.items()}
    found[INFRA.hasPart] = found.get(INFRA.hasPart, set()) | own - {node}
    return [
        both[not known.fillers[expectation.filler].isdisjoint(found.get(expectation.relation, depended_on))]
        for expectation, both in applying
    ]


def _objects(links: LinksOf, subjects: Iterable[int], sourced: bool) -> set[int]:
    stated = (link for subject in subjects for link in links.get(subject, ()))
    return {link.object for link in stated if not (sourced and link.is_model_labelled)}
