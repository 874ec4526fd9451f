"""The checks as a SHACL shapes graph, and findings as a SHACL validation report."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from computekg.ontology.documents import ontology_triples
from computekg.rdf.literals import literal
from computekg.rdf.terms import CKG, PREFIXES, RDF, SH, XSD, compact, source_graph
from computekg.rdf.triples import Graph, Literal, ntriples
from computekg.reasoner.check.findings import Finding, Severity
from computekg.reasoner.check.shacl_shapes import (
    NO_PART_CYCLE,
    SHAPE,
    Argument,
    Parameters,
    Shape,
    exclusion_parameters,
    parameters_of,
    path_of,
    shape_iri,
)
from computekg.reasoner.owl.axioms import Axioms, axioms_of, read_axioms
from computekg.reasoner.owl.expressions import (
    THING,
    And,
    AtLeast,
    AtMost,
    Expression,
    Not,
    OneOf,
    Only,
    Or,
    Role,
    anchors,
    is_decided,
    is_lasting,
)
from computekg.reasoner.owl.rules import Constraint, Exclusion
from computekg.store.backend import Snapshot

_SEVERITIES = {
    Severity.CONTRADICTION: SH.Violation,
    Severity.GAP: SH.Warning,
    Severity.DISAGREEMENT: SH.Info,
    Severity.WARNING: SH.Info,
}
_HEADER = "".join(f"@prefix {prefix}: <{base}> .\n" for prefix, base in PREFIXES.items())
_NAMESPACES = tuple(PREFIXES.values())
_PLAIN_NAME = re.compile(r"[a-z]+:[A-Za-z0-9][A-Za-z0-9_-]*")


def shapes_document(snapshot: Snapshot | None) -> bytes:
    """Turtle: the shapes of the snapshot's axioms, users' too, or without one those of the ontology alone."""
    return shapes_for(axioms_of(snapshot) if snapshot else read_axioms(Graph(ontology_triples())))


def shapes_for(axioms: Axioms) -> bytes:
    rules: list[Constraint | Exclusion] = [NO_PART_CYCLE, *axioms.rules.exclusions, *axioms.rules.constraints]
    shapes = {shape_iri(rule): rule for rule in sorted(rules, key=lambda rule: rule.axiom.words)}
    return _document(f"{_turtle(iri)}\n{_lines(_shape(rule, axioms), 1)} .\n" for iri, rule in shapes.items())


def validation_report(findings: Sequence[Finding]) -> bytes:
    """Turtle. As in any SHACL report, the data conforms only if there is no result of any severity."""
    results: Parameters = [(SH.result, Shape(_result(finding))) for finding in findings]
    report: Parameters = [(RDF.type, SH.ValidationReport), (SH.conforms, literal(not findings)), *results]
    return _document([f"[]\n{_lines(report, 1)} .\n"])


def _shape(rule: Constraint | Exclusion, axioms: Axioms) -> Parameters:
    if isinstance(rule, Exclusion):
        scope: Expression = AtLeast(Role(rule.property))
        own, severity = exclusion_parameters(rule), SH.Violation
    else:
        scope, own = rule.scope, parameters_of(rule)
        severity = SH.Violation if _can_only_be_contradicted(rule.requirement) else SH.Warning
    kind = SH.PropertyShape if own[0][0] == SH.path else SH.NodeShape
    described: Parameters = [(RDF.type, kind), (SH.message, literal(rule.axiom.words)), (SH.severity, severity)]
    return [*described, *_targets(scope, axioms), *own]


def _can_only_be_contradicted(requirement: Expression) -> bool:
    """Whether no further fact can mend a failure."""
    match requirement:
        case And(operands) | Or(operands):
            return all(map(_can_only_be_contradicted, operands))
        case Only(_, filler):
            return _can_only_be_contradicted(filler)
        case Not(inner) | AtMost(_, _, inner):
            return inner is None or is_lasting(inner)
    return is_decided(requirement)


def _targets(scope: Expression, axioms: Axioms) -> Iterator[tuple[str, Argument]]:
    """Subclasses are listed, so that the data need not include the ontology."""
    for anchor in anchors(scope):
        match anchor:
            case Role(iri, backwards):
                yield SH.targetObjectsOf if backwards else SH.targetSubjectsOf, iri
            case OneOf(terms):
                yield from ((SH.targetNode, term) for term in terms)
            case str():
                classes = {THING, *axioms.rules.classes} if anchor == THING else axioms.subclasses(anchor)
                yield from ((SH.targetClass, cls) for cls in sorted(classes))


def _result(finding: Finding) -> Parameters:
    """SHACL wants a focus node and a component of every result, so one that no shape gives has ours."""
    source = source_graph(finding.source) if finding.source else None
    details: list[tuple[str, Argument | None]] = [
        (RDF.type, SH.ValidationResult),
        (SH.resultSeverity, _SEVERITIES[finding.severity]),
        (SH.focusNode, finding.iri or source or Shape([])),
        (SH.resultPath, path_of(Role(finding.property_iri, finding.backwards)) if finding.property_iri else None),
        (SH.value, finding.term),
        (SH.resultMessage, literal(finding.message)),
        (SH.sourceConstraintComponent, finding.component or CKG.BuiltInConstraintComponent),
        (SH.sourceShape, finding.shape or SHAPE + "built-in"),
        (CKG.severity, literal(finding.severity.value)),
        (CKG.foundIn, source),
        (CKG.row, None if finding.row is None else literal(finding.row)),
        (CKG.fix, literal(finding.fix) if finding.fix else None),
    ]
    return [(predicate, value) for predicate, value in details if value is not None]


# pyoxigraph writes no nested blank nodes or lists, and rdflib takes minutes over a large report.
def _document(blocks: Iterable[str]) -> bytes:
    return "\n".join(chain([_HEADER], blocks)).encode()


def _lines(parameters: Parameters, depth: int) -> str:
    indent = "    " * depth
    return " ;\n".join(f"{indent}{_predicate(name)} {_turtle(value, depth)}" for name, value in parameters)


def _turtle(argument: Argument, depth: int = 0) -> str:
    match argument:
        case Shape([(name, str() | Literal() as value)]):
            return f"[ {_predicate(name)} {_turtle(value)} ]"
        case Shape(parameters):
            return f"[\n{_lines(parameters, depth + 1)} ]" if parameters else "[]"
        case list():
            return f"( {' '.join(_turtle(item, depth) for item in argument)} )"
        case Literal(text, XSD.integer) if text.isascii() and text.isdecimal():
            return text
        case Literal("true" | "false" as text, XSD.boolean):
            return text
        case str() if argument.startswith(_NAMESPACES) and _PLAIN_NAME.fullmatch(short := compact(argument)):
            return short
    return ntriples(argument)


@cache
def _predicate(iri: str) -> str:
    return "a" if iri == RDF.type else _turtle(iri)
