"""Findings from a user's own SHACL shapes. pySHACL applies them in a capped child process that has no network."""

import re
from collections.abc import Iterator
from contextlib import closing
from difflib import get_close_matches
from functools import partial
from typing import TYPE_CHECKING

from computekg.child import Child, ChildStoppedError
from computekg.errors import ComputekgError
from computekg.extras import has_extra, how_to_install
from computekg.limits import MB, Limits
from computekg.rdf.terms import CKG, INFRA, OWL, RDF, RDFS, SH, compact, local_name
from computekg.rdf.triples import Graph, Triple, is_blank
from computekg.reasoner.check.findings import Finding, Origin, Severity
from computekg.reasoner.check.shape_wording import ShapeWording
from computekg.reasoner.check.tracing import Check, Tracer, place
from computekg.reasoner.owl.expressions import Role
from computekg.reasoner.owl.wording import term_name

if TYPE_CHECKING:
    from computekg.reasoner.check.validator import Result

TARGETS = (SH.targetClass, SH.targetNode, SH.targetSubjectsOf, SH.targetObjectsOf, SH.target)
_SPARQL = (SH.select, SH.ask)
_VOCABULARIES = {SH.base: "SHACL", CKG.base: "the ontology", INFRA.base: "the ontology"}
_WORD = re.compile(r"[^\s<>\"'(]*[\w/]")


def shape_findings(tracer: Tracer, limits: Limits | None) -> Iterator[Finding]:
    shapes = _shapes_in(tracer.extent.graph)
    roots = _roots(shapes)
    if not has_extra("shacl"):
        fix = f"{how_to_install('shacl')}. Then ingest its file again with --force."
        yield from (_unapplied(Severity.WARNING, root, "it needs the `shacl` extra", fix, tracer) for root in roots)
    elif roots:
        yield from _unknown_terms(shapes, tracer)
        with closing(_Validation(shapes, tracer, limits or Limits.from_environment())) as validation:
            for root in roots:
                yield from validation.findings(root)


def _shapes_in(graph: Graph) -> Graph:
    """All statements of whatever has a SHACL property, with the lists that they hold."""
    nodes = {node for predicate, pairs in graph.by_predicate.items() if predicate.startswith(SH.base) for node in pairs}
    nodes |= graph.pairs(RDF.first).keys() if nodes else set()
    return Graph(
        (node, predicate, value)
        for predicate, pairs in graph.by_predicate.items()
        for node in nodes & pairs.keys()
        for value in pairs[node]
    )


def _roots(shapes: Graph) -> list[Triple]:
    """For each shape that has targets, the statement that gives it one."""
    found = {
        shape: (shape, target, min(of, key=str)) for target in TARGETS for shape, of in shapes.pairs(target).items()
    }
    for shape in {*shapes.subjects(RDF.type, SH.NodeShape), *shapes.subjects(RDF.type, SH.PropertyShape)}:
        for kind in {RDFS.Class, OWL.Class} & shapes.objects(shape, RDF.type):
            found[shape] = shape, RDF.type, kind
    return [found[shape] for shape in sorted(found)]


def _unknown_terms(shapes: Graph, tracer: Tracer) -> Iterator[Finding]:
    """A validator passes over a misspelt term in silence, and the shape then checks less than its author thinks."""
    import rdflib

    graph = tracer.extent.graph
    known = {*map(str, dir(rdflib.SH)), *graph.pairs(RDF.type), *graph.by_predicate.keys() - shapes.by_predicate.keys()}
    statements = (triple for triple in shapes if triple[1].startswith(SH.base) or triple[1] == RDF.type)
    uses = {term: triple for triple in sorted(statements, key=str) for term in triple[1:] if isinstance(term, str)}
    # `dir` leaves out the terms that are Python keywords, such as sh:in.
    for term in sorted(term for term in uses.keys() - known if not (term.startswith(SH.base) and term in rdflib.SH)):
        if (base := next((base for base in _VOCABULARIES if term.startswith(base) and term != base), None)) is None:
            continue
        origin = tracer.evidence.origin(uses[term])
        near = get_close_matches(local_name(term), [local_name(each) for each in known if each.startswith(base)], 1)
        message = f"A shape ({place(origin)}) uses {compact(term)}, which is no term of {_VOCABULARIES[base]}."
        fix = f"Did you mean {compact(base + near[0])}?" if near else "Correct its spelling."
        yield Finding(Severity.WARNING, message, source=origin.source if origin else None, fix=fix)


class _Validation:
    def __init__(self, shapes: Graph, tracer: Tracer, limits: Limits) -> None:
        self._shapes, self._tracer, self._limits = shapes, tracer, limits
        self._wording = ShapeWording(shapes, tracer.name)
        self._has_sparql = any(map(shapes.pairs, _SPARQL))
        self._child: Child | None = None

    def findings(self, root: Triple) -> Iterator[Finding]:
        try:
            results = self._results(root[0])
        except ChildStoppedError as stop:
            self.close()
            # A gap, so that --strict does not pass what nobody has checked.
            yield _unapplied(
                Severity.GAP, root, self._cause(stop), "Make the shape cheaper, or remove it.", self._tracer
            )
        except ComputekgError as error:
            yield _unapplied(Severity.WARNING, root, str(error), "Mend or remove the shape.", self._tracer)
        else:
            yield from (self._finding(root, result) for result in results if not self._is_our_addition(result))

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None

    def _results(self, shape: str) -> "list[Result]":
        from computekg.reasoner.check import validator

        if not self._child:
            self._child = Child()
            load = partial(validator.load, list(self._shapes), list(self._data()))
            self._child.call(load, self._limits.input_timeout, self._limits.input_memory_mb * MB)
        memory = self._limits.query_memory_mb * MB if self._has_sparql else None
        return self._child.call(partial(validator.validate, shape, memory), getattr(self._limits, self._time_limit))

    @property
    def _time_limit(self) -> str:
        return "query_timeout" if self._has_sparql else "input_timeout"

    def _data(self) -> Iterator[Triple]:
        """Without SPARQL or a closed shape, only the properties that the shapes name can matter."""
        graph = self._tracer.extent.graph
        named = {RDF.type, RDFS.subClassOf, *(value for _, _, value in self._shapes)}
        whole = self._has_sparql or self._shapes.pairs(SH.closed)
        return (triple for triple in graph if whole or triple[1] in named)

    def _cause(self, stop: ChildStoppedError) -> str:
        if stop.cause not in ("time", "memory"):
            return f"it stopped the validator ({stop})"
        memory = "query_memory_mb" if self._has_sparql else "input_memory_mb"
        return str(self._limits.exceeded(self._time_limit if stop.cause == "time" else memory, "it")).rstrip(".")

    def _finding(self, root: Triple, result: "Result") -> Finding:
        tracer, node = self._tracer, result.focus
        role = Role(result.path) if result.path else None
        shown = [tracer.of_value(node, role, result.value)] if role and result.value is not None else []
        subject = node if isinstance(node, str) else root[0]
        where = place(next((one.origin for one in shown if one.origin), None) or tracer.evidence.home(subject))
        value = "" if result.value is None or result.value == node else f" with {tracer.name(result.value)}"
        path = local_name(result.path) if result.path else self._wording.path(result.shape)
        about = f" on {path}" if path else ""
        demand = self._with_names(result) or self._wording.demand(result.shape, result.component)
        name = _shape_name(root)
        return tracer.finding(
            Severity.WARNING if result.severity == SH.Info else Severity.GAP,
            Check(role, f"{name[0].upper()}{name[1:]}{about}: {demand}", _named(root[0]), result.component),
            subject,
            f"{tracer.name(node)} ({where}) breaks {name}{about}{value}: {demand}",
            "Correct the entity, or the shape.",
            shown,
        )

    def _is_our_addition(self, result: "Result") -> bool:
        """A closed shape is about what the sources state, not the ids and inferences that the build adds."""
        if result.component != SH.ClosedConstraintComponent or not result.path or result.value is None:
            return False
        return self._tracer.of_value(result.focus, Role(result.path), result.value).origin is None

    def _with_names(self, result: "Result") -> str:
        """The shape's own message, in which pySHACL has put IRIs and blank nodes' labels for `{$this}` and the like."""
        own = {node.removeprefix("_:"): node for node in (result.focus, result.value) if isinstance(node, str)}

        def named(word: re.Match[str]) -> str:
            is_node = word[0] in own or self._tracer.evidence.id(word[0])
            return self._tracer.name(own.get(word[0], word[0])) if is_node else word[0]

        return _WORD.sub(named, result.message or "")


def _named(shape: str) -> str | None:
    return None if is_blank(shape) else shape


def _shape_name(root: Triple) -> str:
    shape, _, target = root
    return f"the shape for {term_name(target)}" if is_blank(shape) else f"the shape {local_name(shape)}"


def _unapplied(severity: Severity, root: Triple, cause: str, fix: str, tracer: Tracer) -> Finding:
    origin: Origin | None = tracer.evidence.origin(root)
    name = _shape_name(root)
    message = f"{name[0].upper()}{name[1:]} ({place(origin)}) is not applied: {cause.rstrip('.')}."
    return Finding(severity, message, iri=_named(root[0]), source=origin.source if origin else None, fix=fix)
