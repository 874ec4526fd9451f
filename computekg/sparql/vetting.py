"""Vets a query's text and words its faults. The parser can hang or crash, so only a worker calls this."""

import re
from bisect import bisect_right
from itertools import accumulate

import pyoxigraph as ox

from computekg.errors import QueryError, UpdateRefusedError
from computekg.rdf.terms import PREFIXES
from computekg.sparql.query import Form, Query

_STRING = r'''"""(?:\\.|[^\\])*?"""|\'\'\'(?:\\.|[^\\])*?\'\'\'|"(?:\\.|[^"\\\n\r])*"|'(?:\\.|[^'\\\n\r])*\''''
_IRI = r"<[^<>\"{}|^`\x00-\x20]*>"
_COMMENT = r"#[^\n\r]*"
# The parser takes no space between these two functions and their bracket.
_JOINED_BRACKET = r"(?i:(?<=COALESCE)\(|(?<=CONCAT)\()?"
_WORD = re.compile(
    rf"{_COMMENT}|<<\(|\)>>|\{{\||\|\}}|[{{}}(),;]|(?:{_STRING}|{_IRI}|\\.|[^ \t\r\n{{}}(),;#])+{_JOINED_BRACKET}",
    re.DOTALL,
)
_INERT = re.compile(rf"{_STRING}|{_IRI}|\\.|{_COMMENT}", re.DOTALL)
_SPACED_CALL = re.compile(rf"{_INERT.pattern}|(COALESCE|CONCAT)([ \t\r\n]+)\(", re.DOTALL | re.IGNORECASE)
_GAP = rf"(?:\s|{_COMMENT})*+"
_OPENING = re.compile(
    rf"(?:{_GAP}(?:BASE{_GAP}{_IRI}|PREFIX{_GAP}[^\s:]*:{_GAP}{_IRI}|VERSION{_GAP}(?:{_STRING})))*+{_GAP}"
    r"(?:(?P<form>SELECT|ASK|CONSTRUCT|DESCRIBE)|(?P<update>INSERT|DELETE|LOAD|CLEAR|CREATE|DROP|COPY|MOVE|ADD|WITH))?",
    re.IGNORECASE,
)
_SERVICE = re.compile("(servic)(e)", re.IGNORECASE | re.ASCII)
_SERVICE_CLAUSE = re.compile(r"(?<![?$:A-Z_-])SERVICE\s*(?:SILENT\s*)?(?:[?$]\w+|[\w.-]*:[^\s{]*)?\s*\{", re.IGNORECASE)
_CHANGING = re.compile(r"(?:NOW|RAND|UUID)\s*[(#]", re.IGNORECASE)
_ESCAPE = re.compile(r"\\u([0-9A-Fa-f]{4})|\\U(000[0-9A-Fa-f]{5}|0010[0-9A-Fa-f]{4})")
_POSITION = re.compile(r"error at (\d+):(\d+)")
_REASON = re.compile(r"(?:, |expected one of |expected )([A-Z][A-Za-z]* (?:[A-Za-z*]+ )*[a-z]{2,}[^,\n]*)")
_PADDING = " " * 20
_FORMS: dict[str, Form] = {"SELECT": "select", "ASK": "ask", "CONSTRUCT": "construct", "DESCRIBE": "describe"}


def mended(query: Query) -> Query:
    """SPARQL allows `CONCAT (`, but the parser does not. The space moves inside the bracket, and all else stays put."""
    text = _SPACED_CALL.sub(lambda found: f"{found[1]}({found[2]}" if found[1] else found[0], query.text)
    return query._replace(text=text)


def form_of(query: Query) -> Form:
    """The form that the text opens with. Updates, SERVICE and text that is no query are refused."""
    opening = _OPENING.match(query.text)
    assert opening, "every part of the pattern is optional"
    if opening["update"]:
        raise UpdateRefusedError("SPARQL Update is never allowed: the graph changes by ingest only.")
    if not opening["form"] or _SERVICE.search(query.text):
        vet(query)
    if not opening["form"]:
        raise QueryError("The query must be a SELECT, ASK, CONSTRUCT or DESCRIBE.")
    return _FORMS[opening["form"].upper()]


def vet(query: Query) -> None:
    """Refuse a query that is malformed or uses SERVICE.

    No pattern finds every spelling of a SERVICE clause, but the parser does: with the word misspelt wherever it
    occurs, the text cannot reach the network, and still parses unless the word was a keyword.
    """
    if fault := _parse(_disarmed(query.text), query):
        raise explained(fault, query)


def vet_for_other_engines(query: Query) -> None:
    """Other engines undo \\u escapes before they parse, so an escaped quote or line break could hide a clause."""
    vet(query)
    if (unescaped := _unescaped(query.text)) != query.text:
        vet(query._replace(text=unescaped))


def is_repeatable(text: str) -> bool:
    return not _CHANGING.search(text)


def explained(fault: SyntaxError, query: Query) -> QueryError:
    """The parser's complaint in plain words, placed in the user's own text."""
    text = query.text
    if _SERVICE_CLAUSE.search(_INERT.sub(" ", _unescaped(text))):
        return QueryError("SERVICE is never allowed: queries read this graph only and make no network requests.")
    word = _offending_word(query)
    place = word.start() if word else len(text.rstrip())
    line, column = text.count("\n", 0, place) + 1, place - text.rfind("\n", 0, place)
    reasons = _REASON.findall(str(fault))
    if word and "Prefix not found" in reasons and _undeclared(word[0], text):
        cause = f"the prefix in '{word[0][:60]}' is not declared"
    else:
        cause = f"unexpected '{word[0][:60]}'" if word else "the query ends too soon"
        cause = "; ".join(reason for reason in reasons if reason != "Prefix not found") or cause
    return QueryError(f"Syntax error at line {line}, column {column}: {cause}.")


def _offending_word(query: Query) -> re.Match[str] | None:
    """The word at which parsing stops, or None at the end of the text.

    The parser reports the furthest place that it looked at, which is a keyword's length past the fault and often
    on the next line. With the words spaced wider than any keyword, that place falls before the following word.
    """
    words = [word for word in _WORD.finditer(query.text) if not word[0].startswith("#")]
    spaced = "".join(word[0] + _PADDING for word in words)
    position = _POSITION.match(str(_parse(_disarmed(spaced), query)))
    if not position:
        return None
    lines_before = spaced.split("\n")[: int(position[1]) - 1]
    offset = sum(len(line) + 1 for line in lines_before) + int(position[2]) - 1
    at = bisect_right(list(accumulate(len(word[0]) + len(_PADDING) for word in words)), offset)
    return words[at] if at < len(words) else None


def _undeclared(word: str, text: str) -> bool:
    prefixes = set(re.findall(r"([\w.-]*):", _INERT.sub(" ", word)))
    return bool(prefixes - {*PREFIXES, *re.findall(r"PREFIX\s*([\w.-]*):", text, re.IGNORECASE)})


def _parse(text: str, query: Query) -> SyntaxError | None:
    try:
        ox.Store().query(text, base_iri=query.base_iri, prefixes=PREFIXES)
    except SyntaxError as fault:
        return fault
    return None


def _disarmed(text: str) -> str:
    return _SERVICE.sub(lambda found: found[1] + ("q" if found[2] == "e" else "Q"), text)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1] or found[2], 16)), text).encode(errors="replace").decode()
