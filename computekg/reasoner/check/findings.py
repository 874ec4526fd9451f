"""What the checks find, how a snapshot keeps it, and what they need to know of the sources."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple, Protocol

from computekg.errors import ComputekgError
from computekg.ontology.labels import for_a_terminal
from computekg.rdf.literals import TRUE, literal
from computekg.rdf.terms import BASE, CKG, ID, RDF, source_graph, source_name
from computekg.rdf.triples import Literal, Term, Triple, ntriples
from computekg.store.backend import Snapshot

_FINDING = BASE + "finding/"
_MOST_SHOWN = 20
_RULE = BASE + "rule/"
_OF_THE_RULE = attrgetter("property", "axiom", "fix", "shape", "component", "backwards")
_source_graph = lru_cache(maxsize=64)(source_graph)


class Severity(StrEnum):
    CONTRADICTION = "contradiction"
    GAP = "gap"
    DISAGREEMENT = "disagreement"
    WARNING = "warning"


@dataclass(frozen=True, slots=True)
class Finding:
    severity: Severity
    message: str
    entity: str | None = None
    """The entity's id."""
    iri: str | None = None
    name: str | None = None
    property: str | None = None
    """The property's local name."""
    property_iri: str | None = None
    values: tuple[str, ...] = ()
    source: str | None = None
    row: int | None = None
    axiom: str | None = None
    """The rule that was broken, in words."""
    fix: str | None = None
    shape: str | None = None
    """The IRI of the SHACL shape that makes the same check."""
    component: str | None = None
    """The IRI of that shape's constraint component."""
    backwards: bool = False
    """Whether the values are those that point to the entity by the property."""
    term: Term | None = None
    """The value at fault, where there is one."""


class RefusedError(ComputekgError):
    """A commit was refused for these findings, and the store is as it was."""

    def __init__(self, cause: str, findings: list[Finding]) -> None:
        lines = [
            for_a_terminal(f"- {finding.message} {finding.fix or ''}".rstrip(), finding.property)
            for finding in findings[:_MOST_SHOWN]
        ]
        if len(findings) > _MOST_SHOWN:
            rest = Counter(finding.property or "other" for finding in findings[_MOST_SHOWN:])
            lines += [for_a_terminal(f"- and {count:,} more for {name}", name) for name, count in rest.items()]
        super().__init__("\n".join([f"Refused, and the store is unchanged: {cause}.", *lines]))
        self.findings = findings


class Origin(NamedTuple):
    source: str
    row: int | None


class StatementOrigins(Protocol):
    """Names and origins of what is in the graph under check."""

    def id(self, node: str) -> str | None: ...

    def name(self, node: str) -> str: ...

    def origin(self, statement: Triple) -> Origin | None:
        """The best source that states this; None if it is inferred or derived."""

    def home(self, node: str) -> Origin | None:
        """The best source that has a row for this node, or else that names it."""


_SEVERITIES = {severity: place for place, severity in enumerate(Severity)}


def reading_order(finding: Finding) -> tuple[object, ...]:
    place = finding.property or "", finding.source or "", finding.row or 0
    return (
        _SEVERITIES[finding.severity],
        *place,
        finding.message,
        finding.iri or "",
        finding.values,
        finding.axiom or "",
    )


def findings_to_triples(findings: Iterable[Finding]) -> Iterator[Triple]:
    """The findings graph. What many findings have in common is said once, of their rule.

    Both are named by what they say, so that a commit leaves those that it does not touch as they were.
    """
    alike: Counter[str] = Counter()
    rules: dict[tuple[object, ...], str | None] = {}
    for finding in findings:
        name = _digest(f"{finding.iri} {finding.property_iri} {finding.source} {finding.message}")
        alike[name] += 1
        node = f"{_FINDING}{name}-{alike[name]}"
        yield from [(node, predicate, value) for predicate, value in _own_details(finding).items() if value is not None]
        if (key := _OF_THE_RULE(finding)) not in rules:
            shared = _stated(_rule_details(finding))
            rules[key] = _RULE + _digest(repr(shared)) if shared else None
            yield from ((str(rules[key]), predicate, value) for predicate, value in shared)
        if rule := rules[key]:
            yield node, CKG.brokenRule, rule


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def read_findings(snapshot: Snapshot, about: str | None = None) -> list[Finding]:
    """The findings of a snapshot, or those about the entity with this id, in reading order."""
    pattern = "?s ?p ?o"
    if about is not None:
        marks = (f"ckg:about <{ID[about]}>", f"ckg:aboutId {ntriples(literal(about))}")
        starts = (start for mark in marks for start in (f"?s {mark}", f"?finding {mark} ; ckg:brokenRule ?s"))
        pattern = " UNION ".join(f"{{ {start} . ?s ?p ?o }}" for start in starts)
    nodes: dict[str, dict[str, Term]] = defaultdict(dict)
    for node, predicate, value in snapshot.select(f"SELECT ?s ?p ?o {{ GRAPH graph:findings {{ {pattern} }} }}"):
        if value is not None:
            nodes[str(node)][str(predicate)] = value
    found = (nodes[node] for node in sorted(nodes) if node.startswith(_FINDING))
    return sorted((_finding(own | nodes.get(str(own.get(CKG.brokenRule)), {})) for own in found), key=reading_order)


def _own_details(finding: Finding) -> dict[str, Term | None]:
    iri, entity = finding.iri, finding.entity
    return {
        RDF.type: CKG.Finding,
        CKG.severity: Literal(finding.severity.value),
        CKG.message: literal(finding.message),
        CKG.about: iri,
        # An empty id says that there is none, where the IRI would suggest one.
        CKG.aboutId: None if entity == _id_in(iri) else literal(entity or ""),
        CKG.aboutName: _text(finding.name),
        CKG.aboutProperty: finding.property_iri,
        CKG.foundIn: None if finding.source is None else _source_graph(finding.source),
        CKG.row: None if finding.row is None else literal(finding.row),
        CKG.foundValues: literal(json.dumps(finding.values, ensure_ascii=False)) if finding.values else None,
        CKG.faultyValue: finding.term,
    }


def _rule_details(finding: Finding) -> dict[str, Term | None]:
    return {
        CKG.propertyName: _text(finding.property),
        CKG.axiomInWords: _text(finding.axiom),
        CKG.fix: _text(finding.fix),
        CKG.shape: finding.shape,
        CKG.constraintComponent: finding.component,
        CKG.readsBackwards: TRUE if finding.backwards else None,
    }


def _finding(details: Mapping[str, Term]) -> Finding:
    text = {predicate: value if isinstance(value, str) else value.text for predicate, value in details.items()}
    return Finding(
        severity=Severity(text[CKG.severity]),
        message=text[CKG.message],
        entity=text.get(CKG.aboutId, _id_in(text.get(CKG.about))) or None,
        iri=text.get(CKG.about),
        name=text.get(CKG.aboutName),
        property=text.get(CKG.propertyName),
        property_iri=text.get(CKG.aboutProperty),
        values=tuple(json.loads(text[CKG.foundValues])) if CKG.foundValues in text else (),
        source=source_name(text.get(CKG.foundIn, "")),
        row=int(text[CKG.row]) if CKG.row in text else None,
        axiom=text.get(CKG.axiomInWords),
        fix=text.get(CKG.fix),
        shape=text.get(CKG.shape),
        component=text.get(CKG.constraintComponent),
        backwards=CKG.readsBackwards in text,
        term=details.get(CKG.faultyValue),
    )


def _stated(details: Mapping[str, Term | None]) -> tuple[tuple[str, Term], ...]:
    return tuple((predicate, value) for predicate, value in details.items() if value is not None)


def _text(text: str | None) -> Literal | None:
    return None if text is None else literal(text)


def _id_in(iri: str | None) -> str | None:
    return iri.removeprefix(ID.base) if iri and iri.startswith(ID.base) else None
