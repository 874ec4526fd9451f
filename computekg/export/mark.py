"""The mark by which an export is known again, in any store and at any later time.

It names the snapshot and lists a fingerprint of each exported statement. The list annotates its own property:
an OWL editor shows it nowhere else, and Manchester syntax keeps only what annotates a declared term.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from computekg.export.fingerprints import FINGERPRINT_LENGTH
from computekg.ontology.documents import ONTOLOGY_IRI
from computekg.rdf.literals import literal, number_of
from computekg.rdf.terms import BASE, CKG, OWL, RDF
from computekg.rdf.triples import Literal, Triple

EXPORT_IRI = BASE + "export"
MARK_PROPERTIES = frozenset({CKG.exportOf, CKG.fingerprints, CKG.statementCount})

_PER_LITERAL = 500


class Mark(NamedTuple):
    snapshot: str | None
    """None for the bare ontology."""
    fingerprints: set[str]
    is_whole: bool


def export_version_iri(snapshot: str) -> str:
    return f"{EXPORT_IRI}/{quote(snapshot, safe='')}"


def mark_triples(snapshot: str, fingerprints: Collection[str]) -> Iterator[Triple]:
    node = CKG.fingerprints
    yield node, CKG.exportOf, literal(snapshot)
    yield node, CKG.statementCount, literal(len(fingerprints))
    ordered = sorted(fingerprints)
    for start in range(0, len(ordered), _PER_LITERAL):
        yield node, CKG.fingerprints, Literal("".join(ordered[start : start + _PER_LITERAL]))


def is_marked(statements: Iterable[Triple]) -> bool:
    """Whether these come from one of our exports, from the ontology's document or from one of its files."""
    return any(
        p in (CKG.exportOf, CKG.fingerprints)
        or (o == OWL.Ontology and p == RDF.type and s.startswith((ONTOLOGY_IRI, EXPORT_IRI)))
        for s, p, o in statements
    )


def read_mark(statements: Iterable[Triple]) -> Mark:
    snapshots, counts = [], []
    fingerprints: set[str] = set()
    for _, predicate, value in statements:
        if predicate not in MARK_PROPERTIES or not isinstance(value, Literal):
            continue
        if predicate == CKG.exportOf:
            snapshots.append(value.text)
        elif predicate == CKG.statementCount:
            counts.append(number_of(value) or 0)
        else:
            text = "".join(value.text.split())
            fingerprints.update(text[at : at + FINGERPRINT_LENGTH] for at in range(0, len(text), FINGERPRINT_LENGTH))
    return Mark(max(snapshots, default=None), fingerprints, bool(counts) and len(fingerprints) >= max(counts))
