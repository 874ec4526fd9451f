"""pySHACL, as a child process runs it: the graphs are loaded once, and then one shape is applied at a time."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import rdflib
from rdflib.plugins import sparql
from rdflib.term import Node

from computekg.confinement import cap_memory, memory_in_use
from computekg.errors import ComputekgError
from computekg.rdf.terms import OWL, PREFIXES, RDF, RDFS, SH, XSD
from computekg.rdf.triples import Literal, Term, Triple, is_blank
from computekg.reasoner.check.users_shapes import TARGETS

_shapes: list[Triple] = []
_data = rdflib.Graph()


class Result(NamedTuple):
    focus: Term
    path: str | None
    """None unless it is a single property."""
    value: Term | None
    shape: str
    component: str
    severity: str
    message: str | None
    """The shape's own. pySHACL's would quote IRIs and blank nodes."""


def load(shapes: Sequence[Triple], data: Iterable[Triple]) -> None:
    sparql.SPARQL_LOAD_GRAPHS = False
    sparql.CUSTOM_EVALS["refuse SERVICE"] = _refuse_service
    logging.disable()
    _shapes[:] = _without_translations(shapes)
    _fill(_data, data)


def validate(shape: str, memory: float | None) -> list[Result]:
    """The results for this shape's targets, within so many more bytes."""
    import pyshacl

    if memory is not None:
        cap_memory(memory_in_use() + int(memory))
    shapes = _fill(rdflib.Graph(), (triple for triple in _shapes if not _is_left_out(triple, shape)))
    try:
        _, report, text = pyshacl.validate(_data, shacl_graph=shapes, advanced=True, inplace=True)
    except (MemoryError, ComputekgError):
        raise
    except Exception as error:  # A malformed shape or query raises whatever the library that meets it does.
        raise ComputekgError(_first_line(getattr(error, "message", error))) from None
    if not isinstance(report, rdflib.Graph):
        raise ComputekgError(_first_line(text))
    return [_result(report, node, shapes) for node in report.objects(None, rdflib.SH.result)]


def _is_left_out(triple: Triple, shape: str) -> bool:
    """Other shapes' targets, and rules, which would change the data."""
    subject, predicate, value = triple
    is_target = predicate in TARGETS or (predicate == RDF.type and value in (RDFS.Class, OWL.Class))
    return (is_target and subject != shape) or predicate == SH.rule


def _result(report: rdflib.Graph, node: Node, shapes: rdflib.Graph) -> Result:
    def value(predicate: str) -> Any:
        found = report.value(node, rdflib.URIRef(predicate))
        return None if found is None else _from_rdflib(found)

    is_worded = any((source, rdflib.SH.message, None) in shapes for source in _sources(report, node, shapes))
    messages = sorted(map(str, report.objects(node, rdflib.SH.resultMessage))) if is_worded else []
    path = value(SH.resultPath)
    return Result(
        value(SH.focusNode),
        path if isinstance(path, str) and not is_blank(path) else None,
        value(SH.value),
        value(SH.sourceShape),
        value(SH.sourceConstraintComponent),
        value(SH.resultSeverity),
        messages[0] if messages else None,
    )


def _sources(report: rdflib.Graph, result: Node, shapes: rdflib.Graph) -> Iterator[Node]:
    """All that can give a result its message."""
    for link in (rdflib.SH.sourceShape, rdflib.SH.sourceConstraint):
        yield from report.objects(result, link)
    for component in report.objects(result, rdflib.SH.sourceConstraintComponent):
        for link in (rdflib.SH.validator, rdflib.SH.nodeValidator, rdflib.SH.propertyValidator):
            yield from shapes.objects(component, link)


def _without_translations(shapes: Sequence[Triple]) -> list[Triple]:
    """A finding has one message, in English where the shape gives it."""
    messages = [(s, p, o) for s, p, o in shapes if p == SH.message and isinstance(o, Literal)]
    english = {(s, p, o) for s, p, o in messages if (o.language or "en").partition("-")[0] == "en"}
    worded = {subject for subject, _, _ in english}
    translations = {message for message in messages if message[0] in worded} - english
    return [triple for triple in shapes if triple not in translations]


def _refuse_service(context: object, part: Any) -> None:
    if part.name == "ServiceGraphPattern":
        raise ComputekgError("a shape's SPARQL cannot use SERVICE")
    raise NotImplementedError  # rdflib's sign to evaluate the part itself.


def _first_line(cause: object) -> str:
    return str(cause).strip().partition("\n")[0][:300]


def _fill(graph: rdflib.Graph, triples: Iterable[Triple]) -> rdflib.Graph:
    for prefix, namespace in PREFIXES.items():
        graph.bind(prefix, namespace, replace=True)
    for subject, predicate, value in triples:
        graph.add((_to_rdflib(subject), _to_rdflib(predicate), _to_rdflib(value)))
    return graph


def _to_rdflib(term: Term) -> Node:
    if isinstance(term, str):
        return rdflib.BNode(term[2:]) if is_blank(term) else rdflib.URIRef(term)
    datatype = None if term.language or term.datatype == XSD.string else term.datatype
    return rdflib.Literal(term.text, lang=term.language or None, datatype=datatype, normalize=False)


def _from_rdflib(node: Node) -> Term:
    if isinstance(node, rdflib.Literal):
        datatype = RDF.langString if node.language else str(node.datatype or XSD.string)
        return Literal(str(node), datatype, node.language or "")
    return f"_:{node}" if isinstance(node, rdflib.BNode) else str(node)
