"""Which syntax an RDF file is in."""

import re
from enum import Enum
from pathlib import PurePosixPath

from computekg.ingest.readers.encoding import text_in


class Syntax(Enum):
    TURTLE = "Turtle"
    """With N-Triples, TriG and N-Quads, which the first lines of a file cannot tell from it."""
    RDF_XML = "RDF/XML"
    JSON_LD = "JSON-LD"
    OWL_XML = "OWL/XML"
    FUNCTIONAL = "OWL functional syntax"
    MANCHESTER = "OWL Manchester syntax"


_BY_EXTENSION = {
    **dict.fromkeys((".ttl", ".turtle", ".n3", ".nt", ".ntriples", ".nq", ".nquads", ".trig"), Syntax.TURTLE),
    **dict.fromkeys((".rdf", ".owl", ".rdfs", ".rdfxml"), Syntax.RDF_XML),
    ".jsonld": Syntax.JSON_LD,
    ".owx": Syntax.OWL_XML,
    ".ofn": Syntax.FUNCTIONAL,
    ".omn": Syntax.MANCHESTER,
}

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HEAD = 1 << 16

_COMMENTS = re.compile(r"(?:\s|#[^\r\n]*)*+")
_NODE = r"""(?:<[^<>"\s]*>|_:[\w.-]+)"""
_TURTLE = re.compile(
    rf"""@(?:prefix|base|version)\b | (?i:prefix)\s+[\w.-]*:\s*< | (?i:base)\s*<[^<>\s]*>
    | (?:(?i:graph)\s+)?{_NODE}\s*(?:\{{ | a\s | <[a-z][\w+.-]*://[^<>"\s]*> | <[^<>"\s/][^<>"\s]*>\s+["<\[\d_])""",
    re.VERBOSE,
)
_XML = re.compile(r"<(?:[?!]|[\w:.-]+[\s>])")
_XML_ROOT = re.compile(r"<((?:[\w.-]+:)?([\w.-]+))(\s[^<>]*)?>")
_XML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_JSON_KEYWORD = re.compile(r'"@(?:context|graph|id)"\s*:')
_TABLE_HEADER = re.compile(r"""(?:sep=.|[\w"][^<>:\r\n,;\t]*[,;\t][^<>\r\n]*)(?:[\r\n]|\Z)""")


def syntax_of(name: str, head: bytes) -> Syntax | None:
    """By content where that shows, otherwise by extension; None for a file that is not RDF."""
    if head.startswith(_WORKBOOKS):
        return None
    text = _COMMENTS.sub("", text_in(head[:_HEAD]).text, count=1)
    if found := _by_content(text):
        return found
    return None if _TABLE_HEADER.match(text) else _BY_EXTENSION.get(PurePosixPath(name).suffix.lower())


def _by_content(text: str) -> Syntax | None:
    if _TURTLE.match(text):
        return Syntax.TURTLE
    if re.match(r"Prefix\s*\(\s*[\w.-]*:|Ontology\s*\(\s*(?:<|\w+\()", text):
        return Syntax.FUNCTIONAL
    if re.match(r"Prefix:\s+[\w.-]*:\s*<|Ontology:\s*<", text):
        return Syntax.MANCHESTER
    if text.startswith(("{", "[")) and _JSON_KEYWORD.search(text):
        return Syntax.JSON_LD
    return _xml_syntax(_XML_COMMENT.sub("", text)) if _XML.match(text) else None


def _xml_syntax(text: str) -> Syntax | None:
    if re.search(r"<!DOCTYPE\s+(?:[\w.-]+:)?RDF\b", text):
        return Syntax.RDF_XML
    root = _XML_ROOT.search(text)
    if root is None:
        return None
    attributes = root[3] or ""
    if root[2] == "RDF" or "rdf:about" in attributes:
        return Syntax.RDF_XML
    return Syntax.OWL_XML if root[2] == "Ontology" and "2002/07/owl#" in attributes else None
