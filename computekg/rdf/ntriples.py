"""Terms to and from the lines of N-Triples, N-Quads and tab-separated SPARQL results.

The same few terms recur on most lines, so converting each once is several times faster than going
through a library's term objects, and equal terms share their memory.
"""

import re
from collections.abc import Iterable, Iterator
from io import BufferedIOBase, BytesIO
from itertools import chain, islice, repeat

from computekg.rdf.terms import RDF, XSD
from computekg.rdf.triples import Literal, Row, Term, Triple, ntriples

_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"t": "\t", "n": "\n", "r": "\r"}
_BLOCK_BYTES = 1 << 16  # Small enough to stay in the processor's cache.


def batches(triples: Iterable[Triple], size: int) -> Iterator[list[Triple]]:
    remaining = iter(triples)
    while batch := list(islice(remaining, size)):
        yield batch


def write_lines(triples: Iterable[Triple], graph: str | None = None) -> str:
    """N-Triples, or N-Quads if a graph is given."""
    written = _Written()
    end = " .\n" if graph is None else f" <{graph}> .\n"
    return "".join([f"{written[s]} {written[p]} {written[o]}{end}" for s, p, o in triples])


def read_triples(document: bytes | BufferedIOBase) -> list[Triple]:
    """The inverse of `write_lines`. Unlike a general parser's, its literals keep their exact spelling."""
    blocks = _blocks(BytesIO(document) if isinstance(document, bytes) else document)
    lines = chain.from_iterable(block.removesuffix(" .").split(" .\n") for block in blocks)
    terms = map(_Read().__getitem__, chain.from_iterable(map(str.split, lines, repeat(" "), repeat(2))))
    return list(zip(terms, terms, terms, strict=True))  # type: ignore[arg-type]


def read_rows(results: bytes) -> Iterator[Row]:
    """The rows of Oxigraph's tab-separated results."""
    term = _Read().__getitem__
    file = BytesIO(results)
    header = file.readline().strip()
    # Only "\n" ends a line: `splitlines` would also cut at separators that a literal may hold.
    for line in chain.from_iterable(block.split("\n") for block in _blocks(file)):
        yield tuple(map(term, line.split("\t"))) if header else ()


def _blocks(file: BufferedIOBase) -> Iterator[str]:
    """Whole lines, without the last one's end."""
    while block := file.read(_BLOCK_BYTES):
        yield (block + file.readline())[:-1].decode()


class _Written(dict[Term, str]):
    def __missing__(self, term: Term) -> str:
        text = self[term] = ntriples(term)
        return text


class _Read(dict[str, Term | None]):
    def __missing__(self, text: str) -> Term | None:
        term = self[text] = (text[1:-1] if text[0] == "<" else self._term(text)) if text else None
        return term

    def _term(self, text: str) -> Term:
        if text[0] == "_":
            return text
        if text[0] != '"':
            return Literal(text, _bare_datatype(text))
        value, _, tail = text[1:].rpartition('"')
        if "\\" in value:
            value = _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), value)
        if not tail:
            return Literal(value)
        if tail[0] == "@":
            return Literal(value, RDF.langString, tail[1:])
        return Literal(value, str(self[tail[2:]]))


def _bare_datatype(text: str) -> str:
    if text in ("true", "false"):
        return XSD.boolean
    if "e" in text or "E" in text:
        return XSD.double
    return XSD.decimal if "." in text else XSD.integer
