"""RDF/XML, first rewritten by expat as plain XML with no DTD.

Oxigraph expands entities without bound (even those in a comment), does not know CDATA, and gives no line in its
errors. After the rewrite it meets neither, and each element's place in the user's file is known.
"""

import io
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from xml.parsers import expat

import pyoxigraph as ox

from computekg.errors import InputError
from computekg.ingest.readers.encoding import decode
from computekg.ingest.readers.rdf.nesting import MAX_DEPTH, too_deep

_LONGEST_ENTITY = 2048
_GROWTH = 20
_ALLOWANCE = 1 << 20
_CONTROL = re.compile(
    rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);|&#x0*(?i:[0-8bcef]|1[\da-f]);|\xef\xbf[\xbe\xbf]"
)
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf))([\w.:-]+)""")
_REFERENCE = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\w+);)|<")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"})


def parse_rdf_xml(content: bytes, name: str, base: str, encoding: str | None) -> Iterator[ox.Quad]:
    plain = PlainXml(content, name, encoding)
    try:
        yield from ox.parse(bytes(plain.output), ox.RdfFormat.RDF_XML, base_iri=base)
    except SyntaxError as error:
        raise InputError(f"{plain.place_of_fault(base)}: {error.msg}") from None


class PlainXml:
    def __init__(self, content: bytes, name: str, encoding: str | None) -> None:
        # expat reads no multi-byte encoding, and a file saved again in another UTF keeps its old declaration.
        if not encoding and (declared := _DECLARED.match(content)):
            encoding = declared[1].decode()
        if encoding or b"\0" in content[:4]:
            try:
                content = decode(content, name, encoding)[0].encode()
            except LookupError as error:
                raise InputError(f"{name}, line 1: {error}. Save the file as UTF-8, or give --encoding.") from None
        self.output = bytearray()
        self._name = name
        self._largest = _GROWTH * len(content) + _ALLOWANCE
        self._depth = 0
        self._starts, self._lines, self._columns = array("Q"), array("L"), array("L")
        parser = self._parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.specified_attributes = True
        parser.StartDoctypeDeclHandler = self._doctype
        parser.EntityDeclHandler = self._entity
        parser.SkippedEntityHandler = self._undefined
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = lambda text: self._write(text.translate(_ESCAPES))
        try:
            parser.Parse(_CONTROL.sub(b" ", content), True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            raise InputError(f"{name}, line {error.lineno}, column {error.offset + 1}: bad XML: {cause}") from None

    def place_of_fault(self, base: str) -> str:
        """Parses again, an element at a time, to see how far the parser gets."""
        feed = _ElementFeed(self.output, self._starts)
        with suppress(SyntaxError):
            for _ in ox.parse(feed, ox.RdfFormat.RDF_XML, base_iri=base):  # type: ignore[arg-type]
                pass
        return self.place_of(self._starts[feed.element])

    def place_of(self, offset: int) -> str:
        """Where the element that holds this byte of the output starts in the user's file."""
        element = max(0, bisect_right(self._starts, offset) - 1)
        return f"{self._name}, line {self._lines[element]}, column {self._columns[element]}"

    def _here(self) -> str:
        return f"{self._name}, line {self._parser.CurrentLineNumber}, column {self._parser.CurrentColumnNumber + 1}"

    def _doctype(self, _root: str, system: str | None, _public: str | None, _internal: bool) -> None:
        if system:
            raise InputError(f"{self._here()}: the file refers to an external DTD, which is never read. Remove it.")

    def _entity(self, entity: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None:
            cause = "is external, and external entities are never read"
        elif is_parameter or _REFERENCE.search(value):
            cause = "holds other entities or markup, and nested entities can expand without limit"
        elif len(value) > _LONGEST_ENTITY:
            cause = f"is longer than {_LONGEST_ENTITY} characters"
        else:
            return
        raise InputError(f"{self._here()}: the XML entity '{entity}' {cause}. Write its text out in place.")

    def _undefined(self, entity: str, _is_parameter: bool) -> None:
        raise InputError(f"{self._here()}: the XML entity '{entity}' is not defined.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        # RDF/XML takes two elements for each level: a node and a property.
        if self._depth > 2 * MAX_DEPTH:
            raise too_deep(self._here())
        self._starts.append(len(self.output))
        self._lines.append(self._parser.CurrentLineNumber)
        self._columns.append(self._parser.CurrentColumnNumber + 1)
        written = "".join([f' {key}="{value.translate(_ESCAPES)}"' for key, value in attributes.items()])
        self._write(f"<{tag}{written}>")

    def _end(self, tag: str) -> None:
        self._depth -= 1
        self._write(f"</{tag}>")

    def _write(self, text: str) -> None:
        self.output += text.encode()
        if len(self.output) > self._largest:
            raise InputError(f"{self._here()}: XML entities expand the file to more than {_GROWTH} times its size.")


class _ElementFeed(io.RawIOBase):
    """No read goes past the start of the next element, so `element` is the one that the parser has reached."""

    def __init__(self, document: bytearray, starts: "array[int]") -> None:
        self._document = document
        self._ends = [*starts[1:], len(document)]
        self._position = 0
        self.element = 0

    def read(self, size: int = -1) -> bytes:
        if self._position == self._ends[self.element] < len(self._document):
            self.element += 1
        start = self._position
        self._position = min(self._ends[self.element], start + size)
        return bytes(self._document[start : self._position])
