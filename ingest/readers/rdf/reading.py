"""A user's RDF file, or one of our exports, as statements. Nothing that a file refers to is ever fetched."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import pyoxigraph as ox

from computekg.errors import InputError
from computekg.export.backup import is_record, restore_record
from computekg.export.mark import is_marked
from computekg.extras import has_extra, how_to_install
from computekg.ingest.readers.encoding import decode
from computekg.ingest.readers.rdf.json_ld import parse_json_ld
from computekg.ingest.readers.rdf.nesting import TURTLE_BRACKETS, refuse_deep_nesting
from computekg.ingest.readers.rdf.owl_syntaxes import parse_owl_text, parse_owl_xml
from computekg.ingest.readers.rdf.rdf_xml import parse_rdf_xml
from computekg.ingest.readers.rdf.syntax import Syntax, syntax_of
from computekg.limits import MB, Limits
from computekg.ontology.documents import ONTOLOGY_IRI, ontology_triples
from computekg.rdf.literals import clean
from computekg.rdf.terms import BASE, CKG, INFRA, OWL, PREFIXES, compact
from computekg.rdf.triples import Literal, Term, Triple, from_oxigraph
from computekg.store.record import Record

LOCAL_BASE = BASE + "local/"
"""Relative IRIs resolve against this, so that a file means the same whatever its name and folder."""

_POSITION = re.compile(r"^Parser error [^:]*: ")


class RdfFile(NamedTuple):
    statements: list[Triple]
    is_export: bool
    """The file is one of our exports or our ontology, perhaps edited, so only its edits are the user's."""
    restored: Record | None
    """The record that an N-Quads export holds; there are then no statements."""
    notes: list[str]
    imports: Sequence[str] = ()
    """The ontologies that it imports, each of which has an `import_note` among the notes."""


def is_rdf(name: str, head: bytes) -> bool:
    return syntax_of(name, head) is not None


def read_rdf(path: Path, name: str, limits: Limits, encoding: str | None = None) -> RdfFile:
    content = _content(path, name, limits)
    notes: list[str] = []
    graphs = _parse(content, name, encoding, notes)
    if is_record(graphs):
        return RdfFile([], False, restore_record(graphs, name), notes)
    if named := len(graphs.keys() - {None}):
        notes.append(f"{name}: its statements were read as one graph, without the {named} graph name(s).")
    statements = _renumbered(dict.fromkeys(triple for triples in graphs.values() for triple in triples))
    if not statements:
        raise InputError(" ".join([f"{name} holds no RDF statements.", *notes]))
    is_export = is_marked(statements)
    # Our own ontology is in every store already.
    imports = [
        o for _, p, o in statements if p == OWL.imports and isinstance(o, str) and not o.startswith(ONTOLOGY_IRI)
    ]
    notes += [import_note(name, iri) for iri in imports]
    statements = [statement for statement in statements if statement[1] != OWL.imports]
    return RdfFile(statements, is_export, None, notes + spelling_notes(statements, name), imports)


def _content(path: Path, name: str, limits: Limits) -> bytes:
    try:
        if path.stat().st_size > limits.input_size_mb * MB:
            raise limits.exceeded("input_size_mb", name)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None


def _parse(content: bytes, name: str, encoding: str | None, notes: list[str]) -> dict[str | None, list[Triple]]:
    syntax = syntax_of(name, content) or Syntax.TURTLE
    if syntax is Syntax.RDF_XML:
        return _by_graph(parse_rdf_xml(content, name, LOCAL_BASE, encoding), name)
    if syntax in (Syntax.OWL_XML, Syntax.FUNCTIONAL, Syntax.MANCHESTER) and not has_extra("owl"):
        raise InputError(
            f"{name} is in {syntax.value}, which needs the `owl` extra. {how_to_install('owl')}. "
            "Or in Protégé, choose File > Save as… and then Turtle Syntax or RDF/XML Syntax."
        )
    if syntax is Syntax.OWL_XML:
        return _by_graph(parse_owl_xml(content, name, LOCAL_BASE, encoding), name)
    text, remarks = decode(content, name, encoding)
    notes += remarks
    if syntax is Syntax.TURTLE:
        return _parse_turtle(text.encode(), name)
    if syntax is Syntax.JSON_LD:
        return _by_graph(parse_json_ld(text.encode(), name, LOCAL_BASE, notes), name)
    return _by_graph(parse_owl_text(text, "ofn" if syntax is Syntax.FUNCTIONAL else "omn", name, LOCAL_BASE), name)


def _parse_turtle(content: bytes, name: str) -> dict[str | None, list[Triple]]:
    """TriG covers Turtle and N-Triples. If N-Quads fails too, the parser that got further knows the fault."""
    refuse_deep_nesting(content, name, TURTLE_BRACKETS)
    faults = []
    for form, base in ((ox.RdfFormat.TRIG, LOCAL_BASE), (ox.RdfFormat.N_QUADS, None)):
        try:
            return _by_graph(ox.parse(content, form, base_iri=base), name)
        except SyntaxError as error:
            faults.append((error.lineno or 0, error.offset or 0, _POSITION.sub("", error.msg)))
    line, column, cause = max(faults, key=lambda fault: fault[:2])
    raise InputError(f"{name}, line {line}, column {column}: {cause}{_prefix_hint(cause)}")


def _prefix_hint(cause: str) -> str:
    undeclared = re.search(r"prefix (\w+): has not been declared", cause)
    if undeclared and undeclared[1] in PREFIXES:
        return f". Add the line: @prefix {undeclared[1]}: <{PREFIXES[undeclared[1]]}> ."
    return ""


class _Terms(dict[object, Term]):
    """Converts each distinct term once, so that equal terms share their memory."""

    def __missing__(self, parsed: object) -> Term:
        term = from_oxigraph(parsed)
        term = self[parsed] = term._replace(text=clean(term.text)) if isinstance(term, Literal) else term
        return term


def _by_graph(quads: Iterable[ox.Quad], name: str) -> dict[str | None, list[Triple]]:
    terms = _Terms()
    graphs: dict[str | None, list[Triple]] = {}
    for subject, predicate, value, graph in quads:
        if isinstance(value, ox.Triple):
            raise InputError(
                f"{name}: the statement about {value.subject} is quoted (RDF 1.2 or RDF-star), which OWL 2 cannot "
                "express. State it plainly."
            )
        key = None if isinstance(graph, ox.DefaultGraph) else str(terms[graph])
        graphs.setdefault(key, []).append((str(terms[subject]), str(terms[predicate]), terms[value]))
    return graphs


def _renumbered(statements: Iterable[Triple]) -> list[Triple]:
    """The parser names anonymous nodes at random; this names them in order of appearance."""
    labels: dict[str, str] = {}

    def label(node: str) -> str:
        return labels.setdefault(node, f"_:b{len(labels)}") if node.startswith("_:") else node

    return [(label(s), p, label(o) if isinstance(o, str) else o) for s, p, o in statements]


def import_note(name: str, iri: str) -> str:
    return (
        f"{name}: owl:imports <{iri}> was not followed. To include it, ingest that file too, or list it in a "
        "catalog-v001.xml beside this one."
    )


def spelling_notes(statements: list[Triple], name: str) -> list[str]:
    """IRIs that are valid RDF but can hardly be what was meant."""
    known = {subject for subject, _, _ in ontology_triples()}
    described = {subject for subject, _, _ in statements}
    iris = {term for statement in statements for term in statement if isinstance(term, str)}
    notes = []
    for prefix in sorted({iri.partition(":")[0] for iri in iris} & PREFIXES.keys()):
        notes.append(f"{name}: '{prefix}:' is not declared as a prefix there, so names with it are not our terms.")
    spellings = {compact(term).lower(): compact(term) for term in known}
    unknown = sorted(iri for iri in iris - known - described if iri.startswith((INFRA.base, CKG.base)))
    for term in map(compact, unknown[:20]):
        near = get_close_matches(term.lower(), spellings, n=1, cutoff=0.75)
        notes.append(f"{name}: the ontology has no {term}." + (f" Did you mean {spellings[near[0]]}?" if near else ""))
    return notes
