"""Writes triples, already grouped by subject, in the syntaxes of `export`."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import BinaryIO

import pyoxigraph as ox

from computekg.errors import ComputekgError
from computekg.rdf.ntriples import batches, write_lines
from computekg.rdf.terms import PREFIXES, RDF, XSD
from computekg.rdf.triples import Literal, Term, Triple

FORMS = ("turtle", "rdfxml", "jsonld", "ntriples")

_BATCH = 50_000
_ENDS_IN_XML_NAME = re.compile(r"[^\W\d][\w.-]*$")


def write_triples(triples: Sequence[Triple], form: str, out: BinaryIO) -> None:
    if form == "jsonld":
        _write_json_ld(triples, out)
        return
    chunks = (write_lines(batch).encode() for batch in batches(triples, _BATCH))
    if form == "ntriples":
        out.writelines(chunks)
        return
    if form == "rdfxml":
        _require_xml_names({predicate for _, predicate, _ in triples})
        out = _KeepingReturns(out)  # type: ignore[assignment]
    quads = (quad for chunk in chunks for quad in ox.parse(chunk, ox.RdfFormat.N_TRIPLES, lenient=True))
    ox.serialize(quads, out, ox.RdfFormat.RDF_XML if form == "rdfxml" else ox.RdfFormat.TURTLE, prefixes=PREFIXES)


class _KeepingReturns:
    """Oxigraph writes a literal's carriage return as it is, and XML parsers would drop it."""

    def __init__(self, out: BinaryIO) -> None:
        self._out = out
        self.flush = out.flush

    def write(self, written: bytes) -> int:
        self._out.write(written.replace(b"\r", b"&#13;"))
        return len(written)


def _require_xml_names(predicates: set[str]) -> None:
    for predicate in sorted(predicates):
        if not _ENDS_IN_XML_NAME.search(predicate):
            raise ComputekgError(
                f"RDF/XML cannot write the property <{predicate}>, which does not end in an XML name. "
                "Export as turtle, or rename the property."
            )


def _write_json_ld(triples: Iterable[Triple], out: BinaryIO) -> None:
    """One node a line, with a context and `@type`. Oxigraph's writer gives neither."""

    @cache
    def short(iri: str) -> str:
        for prefix, base in PREFIXES.items():
            if iri.startswith(base) and not iri.startswith("//", len(base)):
                return f"{prefix}:{iri.removeprefix(base)}"
        return iri

    def value_of(term: Term) -> object:
        if isinstance(term, str):
            return {"@id": short(term)}
        if term.language:
            return {"@value": term.text, "@language": term.language}
        return term.text if term.datatype == XSD.string else {"@value": term.text, "@type": short(term.datatype)}

    out.write(f'{{"@context": {json.dumps(PREFIXES)},\n"@graph": ['.encode())
    for number, (subject, about) in enumerate(groupby(triples, itemgetter(0))):
        members: dict[str, list[object]] = {}
        for _, predicate, value in about:
            if predicate == RDF.type and not isinstance(value, Literal):
                members.setdefault("@type", []).append(short(value))
            else:
                members.setdefault(short(predicate), []).append(value_of(value))
        node = {"@id": short(subject)} | {key: each[0] if len(each) == 1 else each for key, each in members.items()}
        out.write((",\n" if number else "\n").encode() + json.dumps(node, ensure_ascii=False).encode())
    out.write(b"\n]}\n")
