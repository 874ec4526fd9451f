"""Another server's results, read into our terms and spelt as the embedded store would spell them."""

import json
import math
import re
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

import pyoxigraph as ox

from computekg.errors import BackendError
from computekg.rdf.literals import plain_text
from computekg.rdf.terms import RDF, XSD
from computekg.rdf.triples import Literal, Row, Term, Triple, from_oxigraph, ntriples, serialize
from computekg.store.remote.endpoint import HttpResponse


@dataclass(frozen=True)
class Solutions:
    variables: list[str]
    rows: list[Row]


Answer = Solutions | bool | list[Triple]
"""Of a SELECT; of an ASK; of a CONSTRUCT or DESCRIBE."""

GRAPH_TYPES = "application/n-triples, text/turtle;q=0.9, text/plain;q=0.5"


def read_results(reply: HttpResponse, server: str) -> Solutions | bool:
    """Oxigraph's parser refuses Virtuoso's older form of SPARQL results JSON, so we read it ourselves."""
    try:
        document = json.loads(reply.body, strict=False)
        if "boolean" in document:
            return bool(document["boolean"])
        variables = list(document["head"]["vars"])
        bindings = document["results"]["bindings"]
        return Solutions(variables, [tuple([_term(row.get(name)) for name in variables]) for row in bindings])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _broken(reply, server) from None


def read_graph(reply: HttpResponse, server: str) -> list[Triple]:
    """Turtle, of which N-Triples is a part, in the order in which it is written."""
    try:
        return [
            (str(from_oxigraph(quad.subject)), quad.predicate.value, _respelt(from_oxigraph(quad.object)))
            for quad in ox.parse(reply.body, ox.RdfFormat.TURTLE, lenient=True)
        ]
    except (SyntaxError, ValueError):
        raise _broken(reply, server) from None


def _broken(reply: HttpResponse, server: str) -> BackendError:
    # A server that fails in mid-reply can only stop, or append its error.
    ending = " ".join(reply.body[-120:].decode(errors="replace").split())
    return BackendError(f"The SPARQL store at {server} sent a result that is cut short or malformed. It ends: {ending}")


def _term(value: dict[str, Any] | None) -> Term | None:
    if value is None:
        return None
    text: str = value["value"]
    if value["type"] == "uri":
        return text
    if value["type"] == "bnode":
        return "_:" + re.sub(r"\W", "_", text)
    if value["type"] not in ("literal", "typed-literal"):
        raise ValueError(value["type"])
    if language := value.get("xml:lang"):
        return Literal(text, RDF.langString, language.lower())
    return canonical(text, value.get("datatype", XSD.string))


def _respelt(term: Term) -> Term:
    return canonical(term.text, term.datatype) if isinstance(term, Literal) and not term.language else term


@lru_cache(maxsize=1 << 16)
def canonical(text: str, datatype: str) -> Literal:
    """The literal in Oxigraph's spelling. One that is not of its datatype stays as it is."""
    try:
        if datatype == XSD.boolean:
            text = plain_text(Literal(text, XSD.boolean))
        elif datatype == XSD.decimal:
            text = _positional(Decimal(text))
        elif datatype == XSD.double:
            text = _floating(float(text), repr)
        elif datatype == XSD.float:
            text = _floating(float(text), _shortest_single)
        elif datatype == XSD.dateTime:
            text = re.sub(r"(?:\.0+|(\.\d*[1-9])0*)(?=$|[Z+-])", r"\1", text).replace("+00:00", "Z")
    except (ValueError, ArithmeticError):
        pass
    return Literal(text, datatype)


def _positional(number: Decimal) -> str:
    text = format(number, "f")
    return text.rstrip("0").rstrip(".") if "." in text else text


def _floating(number: float, shortest: Callable[[float], str]) -> str:
    if math.isfinite(number):
        return _positional(Decimal(shortest(number)))
    return "NaN" if math.isnan(number) else "INF" if number > 0 else "-INF"


def _shortest_single(number: float) -> str:
    spellings = (f"{number:.{digits}g}" for digits in range(1, 18))
    return next(text for text in spellings if struct.pack("f", float(text)) == struct.pack("f", number))


def with_terms(answer: Answer, convert: Callable[[Term], Term]) -> Answer:
    if isinstance(answer, bool):
        return answer
    if isinstance(answer, Solutions):
        rows = [tuple([None if term is None else convert(term) for term in row]) for row in answer.rows]
        return Solutions(answer.variables, rows)
    return [(str(convert(subject)), predicate, convert(value)) for subject, predicate, value in answer]


def write_answer(answer: Answer, media_type: str) -> bytes:
    """By Oxigraph's writers, so that the bytes are those of the embedded store."""
    if isinstance(answer, list):
        return serialize(answer, ox.RdfFormat.from_media_type(media_type) or ox.RdfFormat.TURTLE)
    form = ox.QueryResultsFormat.from_media_type(media_type)
    if isinstance(answer, bool):
        lines: Iterable[str] = [str(answer).lower()]
    else:
        rows = ("\t".join(map(_cell, row)) + "\n" for row in answer.rows)
        lines = ["\t".join(f"?{name}" for name in answer.variables) + "\n", *rows]
    return ox.parse_query_results("".join(lines).encode(), ox.QueryResultsFormat.TSV).serialize(format=form) or b""


def _cell(term: Term | None) -> str:
    return "" if term is None else ntriples(term).replace("\t", "\\t")
