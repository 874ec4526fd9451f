"""A SPARQL query as nested tokens: just enough structure to rewrite its graph names.

This is not a validator. Every token is put in one normal spelling (IRIs in full, strings in double quotes,
no comments), so a server that is sent the result cannot read it differently from us.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import urljoin

import pyoxigraph as ox

from computekg.errors import QueryError, UpdateRefusedError
from computekg.rdf.terms import PREFIXES
from computekg.rdf.triples import Literal, ntriples

FORMS = ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE")
UPDATE_WORDS = ("INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "WITH")

_DEEPEST = 100
_CLOSERS = {"{": "}", "(": ")", "[": "]"}
_LOCAL = r"(?:[\w\u00b7\u0300-\u036f:%-]|\\[^\w\s])"
_TOKEN = re.compile(
    rf"""(?P<space>\s+|\#[^\r\n]*)
    |(?P<iri><[^<>"{{}}|^`\x00-\x20]*+>)
    |(?P<long>\"\"\"(?:[^"\\]|\\.|"(?!""))*+\"\"\"|'''(?:[^'\\]|\\.|'(?!''))*+''')
    |(?P<string>"(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+')
    |(?P<variable>[?$]\w[\w\u00b7\u0300-\u036f]*)
    |(?P<plain>_:\w(?:\.*+[\w-])*+|@[A-Za-z]+(?:-+[A-Za-z0-9]+)*
        |(?:[0-9]+\.[0-9]*|\.?[0-9]+)[eE][+-]?[0-9]+|[0-9]*\.[0-9]+|[0-9]+)
    |(?P<name>(?:[^\W\d_][\w.-]{{0,200}})?:(?:{_LOCAL}(?:\.*+{_LOCAL})*+)?)
    |(?P<word>[A-Za-z]\w*)
    |(?P<sign>\^\^|&&|\|\||[<>!]=|[-+*/|^!=<>?.,;(){{}}\[\]])""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|.)", re.DOTALL)
_ESCAPED = {"t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f"}


@dataclass
class Group:
    """What stands between two brackets; the whole query is a group without any."""

    bracket: str
    items: list["Item"] = field(default_factory=list)
    is_expression: bool = False

    def __str__(self) -> str:
        gap = "" if self.bracket == "(" else " "
        return f"{self.bracket}{gap}{spell(self.items)}{gap}{_CLOSERS.get(self.bracket, '')}"

    def groups(self) -> Iterator["Group"]:
        """This one and all within it, innermost first."""
        for item in self.items:
            if isinstance(item, Group):
                yield from item.groups()
        yield self

    def tokens(self) -> Iterator[str]:
        return (item for group in self.groups() for item in group.items if isinstance(item, str))


Item = str | Group


@dataclass
class Tree:
    form: str
    body: Group
    base: str | None
    assumed: dict[str, str]
    """The predeclared prefixes that the text uses without declaring them."""


def is_variable(item: Item) -> bool:
    return isinstance(item, str) and item[0] == "?" and len(item) > 1


def is_iri(item: Item) -> bool:
    return isinstance(item, str) and item[0] == "<" and item[-1] == ">"


def is_group(item: Item, bracket: str) -> bool:
    return isinstance(item, Group) and item.bracket == bracket


def spell(items: Sequence[Item]) -> str:
    parts: list[str] = []
    for item in map(str, items):
        signed = parts[-1:] in (["-"], ["+"]) and item[0] in "0123456789." and item != "."
        called = item[0] == "(" and parts[-1:] in (["COALESCE"], ["CONCAT"])  # Oxigraph takes no space after these.
        if parts and (item[0] == "@" or item in ("^^", ",") or parts[-1].endswith("^^") or signed or called):
            parts[-1] += item
        else:
            parts.append(item)
    return " ".join(parts)


def read_query(text: str, base: str | None = None) -> Tree:
    """A name whose prefix is neither declared nor ours stays as it is, since a server may predeclare its own."""
    reader = _Reader(text, base)
    first = reader.prologue()
    if first in UPDATE_WORDS:
        raise UpdateRefusedError("SPARQL Update is never allowed: the graph changes by ingest only.")
    if first not in FORMS:
        raise reader.fault("expected SELECT, ASK, CONSTRUCT or DESCRIBE")
    return Tree(first, reader.fill(Group("", [first]), 0), reader.base, reader.assumed)


class _Reader:
    def __init__(self, text: str, base: str | None) -> None:
        self.text = text
        self.start = self.end = 0
        self.prefixes: dict[str, str] = {}
        self.assumed: dict[str, str] = {}
        self.base = base

    def fault(self, cause: str) -> QueryError:
        line, column = self.text.count("\n", 0, self.start) + 1, self.start - self.text.rfind("\n", 0, self.start)
        return QueryError(f"The query is malformed at line {line}, column {column}: {cause}.")

    def prologue(self) -> str:
        """Take in the declarations, and return the token after them."""
        while (token := self._token()) in ("PREFIX", "BASE"):
            name = self._raw()[1] if token == "PREFIX" else ":"
            if not name.endswith(":") or not is_iri(iri := self._token() or "?"):
                raise self.fault(f"{token} is incomplete")
            if token == "BASE":
                self.base = iri[1:-1]
            else:
                self.prefixes[name[:-1]] = iri[1:-1]
        return token

    def fill(self, group: Group, depth: int) -> Group:
        if depth > _DEEPEST:
            raise self.fault(f"brackets are nested more than {_DEEPEST} deep")
        items = group.items
        while (token := self._token(group.is_expression and _ends_operand(items))) not in ("", *_CLOSERS.values()):
            if token in _CLOSERS:
                items.append(self.fill(Group(token, [], token == "(" and _expression_follows(group)), depth + 1))
            elif token == "SERVICE":
                raise QueryError("SERVICE is never allowed: queries read one graph only and make no network requests.")
            else:
                items.append(token)
        if token != _CLOSERS.get(group.bracket, ""):
            raise self.fault("the brackets do not match")
        return group

    def _raw(self) -> tuple[str, str]:
        while True:
            self.start = self.end
            if self.start == len(self.text):
                return "", ""
            match = _TOKEN.match(self.text, self.start)
            if match is None:
                raise self.fault(f"unexpected {self.text[self.start]!r}")
            self.end = match.end()
            if match.lastgroup != "space":
                return str(match.lastgroup), match[0]

    def _token(self, operator_due: bool = False) -> str:
        kind, text = self._raw()
        match kind:
            case "iri" if operator_due:  # As in `?a<?b&&?b>1`.
                operator = "<=" if text.startswith("<=") else "<"
                self.end = self.start + len(operator)
                return operator
            case "iri":
                return self._iri(self._unescaped(text[1:-1]))
            case "name":
                prefix, _, local = text.partition(":")
                if prefix not in self.prefixes and prefix in PREFIXES:
                    self.prefixes[prefix] = self.assumed[prefix] = PREFIXES[prefix]
                if prefix in self.prefixes:
                    return self._iri(self.prefixes[prefix] + local.replace("\\", ""))
            case "long" | "string":
                return ntriples(Literal(self._unescaped(text[3:-3] if kind == "long" else text[1:-1])))
            case "variable":
                return "?" + text[1:]
            case "word":
                return text.lower() if text.lower() in ("a", "true", "false") else text.upper()
        return text

    def _iri(self, iri: str) -> str:
        try:
            if self.base and not re.match(r"[A-Za-z][\w+.-]*:", iri):
                iri = urljoin(self.base, iri) + ("#" if iri.endswith("#") else "")
            return str(ox.NamedNode(iri))
        except ValueError as error:
            raise self.fault(f"{iri!r} is not a valid IRI ({error})") from None

    def _unescaped(self, text: str) -> str:
        def character(escape: re.Match[str]) -> str:
            code = escape[1]
            return _ESCAPED.get(code, code) if len(code) == 1 else chr(int(code[1:], 16))

        try:
            return _ESCAPE.sub(character, text).encode().decode()
        except (ValueError, OverflowError):
            raise self.fault("an escape does not stand for a character") from None


def _ends_operand(items: Sequence[Item]) -> bool:
    if not items:
        return False
    last = items[-1]
    return isinstance(last, Group) or is_variable(last) or is_iri(last) or last[0] in '"@0123456789.'


def _expression_follows(outer: Group) -> bool:
    """Whether a round bracket here holds an expression, rather than a path, a list or a row of VALUES."""
    if outer.is_expression or outer.items[:1] in [[form] for form in FORMS]:
        return outer.items[-1:] != ["VALUES"]
    before, last = ["", "", *outer.items[-2:]][-2:]
    return last in ("FILTER", "BIND") or (before == "FILTER" and isinstance(last, str))
