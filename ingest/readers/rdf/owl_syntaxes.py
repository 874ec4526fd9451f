"""OWL/XML, functional and Manchester syntax, which horned-owl maps to RDF."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Literal

import pyoxigraph as ox

from computekg.errors import InputError
from computekg.ingest.readers.rdf.nesting import OWL_BRACKETS, refuse_deep_nesting
from computekg.ingest.readers.rdf.rdf_xml import PlainXml, parse_rdf_xml
from computekg.rdf.terms import OWL, PREFIXES, RDF, XSD

Serialization = Literal["owx", "ofn", "omn"]

_DISJOINT = "urn:computekg:disjoint-classes:"
_PREFIX_FORMS = {"ofn": "Prefix({}:=<{}>) ", "omn": "Prefix: {}: <{}> "}
_EXPECTED = re.compile(r"positives: \[([^\]]*)\]")
_CAUSE = re.compile(r'ValidityError\("((?:[^"\\]|\\.)*)"')
_OFFSET = re.compile(r"(?:BytePosition|ByteSpan)\((\d+)")


class _Fault(Exception):
    """horned-owl's errors come as text only."""

    def __init__(self, report: str) -> None:
        offsets = _OFFSET.findall(report)
        self.offset = int(offsets[-1]) if offsets else None
        if expected := _EXPECTED.search(report):
            report = "expected " + " or ".join(expected[1].replace("Kw", "").split(", ")[:12])
        elif cause := _CAUSE.search(report):
            report = cause[1]
        super().__init__(report.removeprefix("Failed to open ontology: ")[:300])


def parse_owl_xml(content: bytes, name: str, base: str, encoding: str | None) -> Iterator[ox.Quad]:
    plain = PlainXml(content, name, encoding)
    try:
        return _quads(plain.output.decode(), "owx", name, base)
    except _Fault as fault:
        where = name if fault.offset is None else plain.place_of(fault.offset)
        raise InputError(f"{where}: bad OWL/XML: {fault}") from None


def parse_owl_text(text: str, serialization: Serialization, name: str, base: str) -> Iterator[ox.Quad]:
    refuse_deep_nesting(text.encode(), name, OWL_BRACKETS)
    # OWL declares these prefixes for every file, and horned-owl does not.
    standard = "".join(_PREFIX_FORMS[serialization].format(p, PREFIXES[p]) for p in ("owl", "rdf", "rdfs", "xsd"))
    try:
        return _quads(standard + text, serialization, name, base)
    except _Fault as fault:
        where = name
        if fault.offset is not None:
            lines = text.encode()[: max(0, fault.offset - len(standard))].decode(errors="ignore").split("\n")
            where = f"{name}, line {len(lines)}, column {len(lines[-1]) + 1}"
        raise InputError(f"{where}: {fault}") from None


def _quads(text: str, serialization: Serialization, name: str, base: str) -> Iterator[ox.Quad]:
    import pyhornedowl
    import pyhornedowl.model as model

    try:
        ontology = pyhornedowl.open_ontology_from_string(text, serialization)
        # horned-owl writes three or more disjoint classes as the first against each other one, which says less.
        # It writes a disjoint union's list whole, so the group travels as one and is turned back afterwards.
        numbers = count()
        for axiom in ontology.get_axioms():
            if isinstance(group := axiom.component, model.DisjointClasses) and len(group.first) > 2:
                ontology.remove_axiom(group)
                stand_in = model.Class(model.IRI.parse(f"{_DISJOINT}{next(numbers)}"))
                ontology.add_axiom(model.DisjointUnion(stand_in, group.first))
        document = ontology.save_to_string("rdf")
    except ValueError as error:
        raise _Fault(str(error)) from None
    return (mended for quad in parse_rdf_xml(document.encode(), name, base, None) for mended in _mended(quad))


def _mended(quad: ox.Quad) -> Iterator[ox.Quad]:
    subject, predicate, value = quad.subject, quad.predicate, quad.object
    if isinstance(subject, ox.NamedNode) and subject.value.startswith(_DISJOINT):
        group = ox.BlankNode(f"disjoint{subject.value.removeprefix(_DISJOINT)}")
        yield ox.Quad(group, ox.NamedNode(RDF.type), ox.NamedNode(OWL.AllDisjointClasses))
        yield ox.Quad(group, ox.NamedNode(OWL.members), value)
    elif isinstance(value, ox.Literal) and value.datatype.value == XSD.float and re.search(r"[\d.][fF]$", value.value):
        # Manchester syntax marks a float with an "f", which horned-owl leaves on the number.
        yield ox.Quad(subject, predicate, ox.Literal(value.value[:-1], datatype=value.datatype))
    else:
        yield quad
