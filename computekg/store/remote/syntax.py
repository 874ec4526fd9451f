"""The leaves of the parser's tree, nested by their brackets: easy to rewrite, and small enough to leave a worker.

Every token is put in one normal spelling (IRIs in full, strings in double quotes, no comments), so a server that is
sent the result cannot read it differently from us.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pyoxigraph as ox

from computekg.errors import QueryError
from computekg.rdf.triples import Literal, ntriples
from computekg.sparql.parser import IRIS, Node, Syntax, parse, unescaped
from computekg.sparql.tokens import place

FORMS = ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE")
NO_SERVICE = "SERVICE is never allowed: queries read one graph only and make no network requests."

_DEEPEST = 100
"""Brackets. A much deeper tree could not be pickled, to pass from a worker to the server."""
_CLOSERS = {"{": "}", "(": ")", "[": "]"}
_EMPTY = {"nil": "(", "anon": "["}
_HOLD_NO_EXPRESSION = ("collection", "data_block", "path_element", "path_negated_property_set")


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
    syntax = parse(text, base)
    parts = [part for part in syntax.root.children if part.kind != "prologue"] if syntax else []
    if (
        not syntax
        or not parts
        or not parts[0].kind.endswith("_query")
        or parts[1:] != syntax.root.of_kind("values_clause")[:1]
    ):
        raise QueryError("An external store is sent only SPARQL 1.1 queries, of a depth that can be checked.")
    open_groups = [Group("")]
    for leaf in (node for part in parts for node in part.walk() if not node.children):
        items = open_groups[-1].items
        if leaf.kind in _CLOSERS:
            is_expression = leaf.kind == "(" and leaf.parent is not None and leaf.parent.kind not in _HOLD_NO_EXPRESSION
            open_groups.append(Group(leaf.kind, [], is_expression))
            items.append(open_groups[-1])
            if len(open_groups) > _DEEPEST + 1:
                raise QueryError(f"An external store is not sent brackets that are nested more than {_DEEPEST} deep.")
        elif leaf.kind in _CLOSERS.values():
            open_groups.pop()
        else:
            items.append(Group(_EMPTY[leaf.kind]) if leaf.kind in _EMPTY else _spelling(leaf, syntax, text))
    return Tree(str(open_groups[0].items[0]), open_groups[0], syntax.base)


def _spelling(leaf: Node, syntax: Syntax, text: str) -> str:
    word = leaf.written
    try:
        if leaf.kind in IRIS:
            return word if (iri := syntax.iri(leaf)) is None else str(ox.NamedNode(iri))
        if leaf.kind == "string":
            quotes = 3 if word[:3] in ('"""', "'''") else 1
            return ntriples(Literal(unescaped(word[quotes:-quotes]).encode().decode()))
    except ValueError as error:
        line, column = place(text, leaf.start)
        raise QueryError(f"The query is malformed at line {line}, column {column}: {error}.") from None
    if leaf.kind == "SERVICE":
        raise QueryError(NO_SERVICE)
    if leaf.variable:
        return f"?{leaf.variable}"
    if leaf.kind in ("a", "boolean_literal"):
        return word.lower()
    return word.upper() if word[0].isalpha() else word
