"""Vets a query's text and words its faults. The parser can hang or crash, so only a worker calls this."""

import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate, pairwise

import pyoxigraph as ox

from computekg.errors import QueryError, UpdateRefusedError
from computekg.rdf.terms import PREFIXES
from computekg.sparql.functions import FUNCTIONS
from computekg.sparql.grouping import ungrouped
from computekg.sparql.parser import parse
from computekg.sparql.query import NOT_A_QUERY, Form, Query
from computekg.sparql.tokens import Token, place, tokens, undeclared_prefixes

_UPDATES = ("INSERT", "DELETE", "LOAD", "CLEAR", "CREATE", "DROP", "COPY", "MOVE", "ADD", "WITH")
_IN_PROLOGUE = re.compile("BASE|PREFIX|VERSION", re.IGNORECASE)
_NEEDS_MENDING = re.compile(r"(?i:COALESCE|CONCAT)[\s#]|\b(?!true|false)(?i:true|false)\b")
_DECLARATIONS = {"PREFIX": ["name", "iri"], "BASE": ["iri"], "VERSION": ["string"]}
_SEPARATORS = ("{", "}", "(", ")", ",", ";", "<<(", ")>>", "{|", "|}")
_SERVICE = re.compile("(servic)(e)", re.IGNORECASE | re.ASCII)
_SERVICE_CLAUSE = re.compile(r"(?<![?$:A-Z_-])SERVICE\s*(?:SILENT\s*)?(?:[?$]\w+|[\w.-]*:[^\s{]*)?\s*\{", re.IGNORECASE)
_CHANGING = re.compile(r"(?:NOW|RAND|UUID)\s*[(#]", re.IGNORECASE)
_ESCAPE = re.compile(r"\\u([0-9A-Fa-f]{4})|\\U(000[0-9A-Fa-f]{5}|0010[0-9A-Fa-f]{4})")
_SURROGATE = re.compile("[\ud800-\udfff]")
_POSITION = re.compile(r"error at (\d+):(\d+)")
_REASON = re.compile(r"(?:, |expected one of |expected )([A-Z][A-Za-z]* (?:[A-Za-z*]+ )*[a-z]{2,}[^,\n]*)")
_PADDING = " " * 20
_FORMS: dict[str, Form] = {"SELECT": "select", "ASK": "ask", "CONSTRUCT": "construct", "DESCRIBE": "describe"}


def mended(query: Query) -> Query:
    """SPARQL allows `CONCAT (` and `TRUE`, but the engine does not. All else keeps its place in the text."""
    if undecoded := _SURROGATE.search(query.text):
        line, column = place(query.text, undecoded.start())
        raise QueryError(f"The text is not valid UTF-8 at line {line}, column {column}. Put it in a file instead.")
    if not _NEEDS_MENDING.search(query.text):
        return query
    characters = list(query.text)
    for token, following in pairwise(tokens(query.text)):
        word = token[0].lower()
        if word in ("true", "false"):
            characters[token.start() : token.end()] = word
        elif word in ("coalesce", "concat") and following[0] == "(":
            characters[token.end() : following.end()] = "(" + query.text[token.end() : following.start()]
    return query._replace(text="".join(characters))


def opening_word(text: str) -> str:
    """The keyword that follows the prologue, if it opens a query or an update. Updates are refused."""
    for token in tokens(text):
        word = token[0].upper()
        if token.lastgroup == "word" and word.startswith(_UPDATES):
            raise UpdateRefusedError(NOT_A_QUERY)
        if token.lastgroup == "word" and not _IN_PROLOGUE.match(word):
            return next((form for form in _FORMS if word.startswith(form)), "")
    return ""


def form_of(query: Query) -> Form:
    """The form that the text opens with. Updates, SERVICE and text that is no query are refused."""
    opening = opening_word(query.text)
    if not opening or _SERVICE.search(query.text):
        vet(query)
    if not opening:
        raise QueryError("The query must be a SELECT, ASK, CONSTRUCT or DESCRIBE.")
    return _FORMS[opening]


def check_for_service(rewritten: Query) -> None:
    """So that the guard does not rest on the rewriting being right. A failure is a SyntaxError."""
    if _SERVICE.search(rewritten.text) and (fault := _parse(_disarmed(rewritten.text), rewritten)):
        raise fault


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
    code = " ".join(token[0] for token in tokens(_unescaped(text)) if token.lastgroup not in ("string", "iri"))
    if _SERVICE_CLAUSE.search(code):
        return QueryError("SERVICE is never allowed: queries read this graph only and make no network requests.")
    offset, cause = unclosed(text) or _ungrouped(text) or _unexpected(fault, query)
    line, column = place(text, offset)
    return QueryError(f"Syntax error at line {line}, column {column}: {cause}.")


def unclosed(text: str) -> tuple[int, str] | None:
    """Where a string or an IRI opens that is never closed."""
    suspect: Token | None = None
    for token in tokens(text):
        # In `"abc ; rdfs:label "def"` the last quote is the odd one, but the first string runs into a word.
        if token.lastgroup == "string" and text[token.end() : token.end() + 1].isalnum():
            suspect = token if suspect is None or "\n" in text[suspect.end() : token.start()] else suspect
        elif token.lastgroup == "open_string":
            on_its_line = suspect is not None and "\n" not in text[suspect.end() : token.start()]
            return (suspect if suspect and on_its_line else token).start(), "the string that opens here is not closed"
        elif token.lastgroup == "open_iri":
            return token.start(), "the IRI that opens here is not closed, or holds a space"
    return None


def _ungrouped(text: str) -> tuple[int, str] | None:
    syntax = parse(text)
    for clause, loose in ungrouped(syntax) if syntax else ():
        if clause == "SELECT":
            cure = f"Add it to GROUP BY, or write (SAMPLE({loose}) AS {loose}1)"
            return loose.start, f"{loose} is neither grouped nor aggregated. {cure}"
    return None


def _unexpected(fault: SyntaxError, query: Query) -> tuple[int, str]:
    offset, word = _offending_word(query) or (len(query.text.rstrip()), "")
    for token in tokens(word):
        # Text that was copied from a page or a terminal holds characters that look like others, or like nothing.
        if token.lastgroup == "sign" and not (token[0].isascii() and token[0].isprintable()):
            name = unicodedata.name(token[0], "control character").lower()
            return offset + token.start(), f"unexpected U+{ord(token[0]):04X} ({name}) outside a string"
    reasons = _REASON.findall(str(fault))
    if "Prefix not found" in reasons and _undeclared(word, query.text):
        return offset, f"the prefix in '{word[:60]}' is not declared"
    cause = f"unexpected '{word[:60]}'" if word else "the query ends too soon"
    return offset, "; ".join(reason for reason in reasons if reason != "Prefix not found") or cause


def _offending_word(query: Query) -> tuple[int, str] | None:
    """The word at which parsing stops, with its offset, or None at the end of the text.

    The parser reports the furthest place that it looked at, which is a keyword's length past the fault and often
    on the next line. With the words spaced wider than any keyword, that place falls before the following word.
    """
    words = _words(query.text)
    spaced = "".join(word + _PADDING for _, word in words)
    position = _POSITION.match(str(_parse(_disarmed(spaced), query)))
    if not position:
        return None
    lines_before = spaced.split("\n")[: int(position[1]) - 1]
    offset = sum(len(line) + 1 for line in lines_before) + int(position[2]) - 1
    at = bisect_right(list(accumulate(len(word) + len(_PADDING) for _, word in words)), offset)
    return words[at] if at < len(words) else None


def _words(text: str) -> list[tuple[int, str]]:
    """Tokens that touch stay together, unless one is a separator. The engine takes no space in `CONCAT(`."""
    spans: list[tuple[int, int]] = []
    last = ","
    for token in tokens(text):
        is_call = token[0] == "(" and last.upper().endswith(("COALESCE", "CONCAT"))
        joins = last not in _SEPARATORS and spans[-1][1] == token.start() and (is_call or token[0] not in _SEPARATORS)
        spans.append((spans.pop()[0] if joins else token.start(), token.end()))
        last = token[0]
    return [(start, text[start:end]) for start, end in spans]


def _undeclared(word: str, text: str) -> bool:
    return bool(undeclared_prefixes(word) & undeclared_prefixes(text) - PREFIXES.keys())


def _parse(text: str, query: Query) -> SyntaxError | None:
    if query.is_update:
        return _parse_update(text, query)
    try:
        ox.Store().query(text, base_iri=query.base_iri, prefixes=PREFIXES, custom_functions=FUNCTIONS)
    except SyntaxError as fault:
        return fault
    return None


def _parse_update(text: str, update: Query) -> SyntaxError | None:
    """Oxigraph parses an update only to run it, so this puts an operation in front that fails.

    It also takes declarations only at the very start, so they move to that line, and all else keeps its place.
    """
    characters, prologue, words = list(text), "", list(tokens(text))
    for at, word in enumerate(words):
        kinds = _DECLARATIONS.get(word[0].upper(), [])
        rest = words[at + 1 : at + 1 + len(kinds)]
        if kinds and [token.lastgroup for token in rest] == kinds:
            for token in (word, *rest):
                prologue += f"{token[0]} "
                characters[token.start() : token.end()] = " " * len(token[0])
    try:
        guarded = f"{prologue} DROP GRAPH <urn:absent> ;\n{''.join(characters)}"
        ox.Store().update(guarded, base_iri=update.base_iri, prefixes=PREFIXES)
    except SyntaxError as fault:
        return SyntaxError(_POSITION.sub(lambda at: f"error at {max(int(at[1]) - 1, 1)}:{at[2]}", str(fault), 1))
    except RuntimeError:
        pass
    return None


def _disarmed(text: str) -> str:
    return _SERVICE.sub(lambda found: found[1] + ("q" if found[2] == "e" else "Q"), text)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1] or found[2], 16)), text).encode(errors="replace").decode()
