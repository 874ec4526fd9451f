"""A query's syntax tree, by tree-sitter, whose nodes can be replaced in the text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from urllib.parse import urljoin

import tree_sitter
from tree_sitter_language_pack import get_language

from computekg.rdf.terms import PREFIXES, RDF
from computekg.sparql.tokens import tokens

IRIS = ("iri_reference", "prefixed_name")

_LANGUAGE = get_language("sparql")
_DEEPEST = 250
_WHOLE = frozenset((*IRIS, "namespace", "string", "blank_node_label", "boolean_literal", "path_inverse"))
_IN_ONE_CASE = {
    word.upper(): word
    for word in ("true", "false", "isIRI", "isURI", "isBLANK", "isLITERAL", "isNUMERIC", "sameTerm", "GROUP_CONCAT")
}
_TWO_WORDS = re.compile(r"\b(INSERT|DELETE)(\s+)(DATA|WHERE)\b", re.IGNORECASE)
_ODD_IN_IRI = re.compile(r"[^!-~]|[#\\]")
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:")
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|U000[0-9A-Fa-f]{5}|U0010[0-9A-Fa-f]{4}|.)", re.DOTALL)
_ESCAPED = {"t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f"}


class Node:
    """`kind` is the grammar's rule, or for a keyword or a sign, itself. `str` gives its text with the replacements."""

    __slots__ = ("_replacement", "_source", "children", "edited", "end", "kind", "parent", "start")

    def __init__(self, kind: str, source: str, start: int, end: int, parent: "Node | None") -> None:
        self.kind, self._source, self.start, self.end, self.parent = kind, source, start, end, parent
        self.children: list[Node] = []
        self.edited = False
        self._replacement: str | None = None

    def __str__(self) -> str:
        if not self.edited:
            return self.written
        if self._replacement is not None:
            return self._replacement
        pieces, done = [], self.start
        for child in self.children:
            pieces += [self._source[done : child.start], str(child)]
            done = child.end
        return "".join(pieces) + self._source[done : self.end]

    @property
    def written(self) -> str:
        return self._source[self.start : self.end]

    @property
    def variable(self) -> str | None:
        """Its name, if it is one."""
        return self._source[self.start + 1 : self.end] if self.kind == "var" else None

    def replace(self, text: str) -> None:
        self._replacement = f" {text} "
        for node in (self, *self.ancestors()):
            node.edited = True

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def walk(self) -> Iterator["Node"]:
        """Itself and all below it, in the order of the text."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)

    def of_kind(self, *kinds: str) -> list["Node"]:
        return [child for child in self.children if child.kind in kinds]

    def unbracketed(self) -> "Node":
        return self.children[1].unbracketed() if self.kind == "bracketted_expression" else self


class Syntax:
    def __init__(self, text: str, tree: tree_sitter.Node, base: str | None) -> None:
        self._by_kind: defaultdict[str, list[Node]] = defaultdict(list)
        self.root = self._copy(text, tree, None, 0)
        self.root.start, self.root.end = 0, len(text)
        self.base = base
        self.declared: dict[str, str] = {}
        """The prefixes that the text declares."""
        for declaration in sorted(self.all("base_declaration", "prefix_declaration"), key=lambda node: node.start):
            iri = self.iri(declaration.children[-1]) or ""
            if declaration.kind == "base_declaration":
                self.base = iri
            else:
                self.declared[declaration.children[1].written[:-1]] = iri

    def all(self, *kinds: str) -> list[Node]:
        """The nodes of each kind in turn, inner ones before those that hold them."""
        return [node for kind in kinds for node in self._by_kind.get(kind, ())]

    @cached_property
    def iris(self) -> dict[Node, str]:
        """What each IRI or name with a known prefix stands for, in the order of the text."""
        nodes = sorted(self.all(*IRIS), key=attrgetter("start"))
        return {node: iri for node in nodes if (iri := self.iri(node))}

    def iri(self, node: Node) -> str | None:
        """What the node names, if it is an IRI, a name with a known prefix, or a path of one such step."""
        if node.kind == "path_element" and len(node.children) == 1:
            node = node.children[0]
        if node.kind == "prefixed_name":
            prefix, _, local = node.written.partition(":")
            base = self.declared.get(prefix, PREFIXES.get(prefix))
            return None if base is None else base + local.replace("\\", "")
        if node.kind != "iri_reference":
            return RDF.type if node.kind == "a" else None
        iri = unescaped(node.written[1:-1])
        if self.base and not _SCHEME.match(iri):
            return urljoin(self.base, iri) + ("#" if iri.endswith("#") else "")
        return iri

    def _copy(self, text: str, original: tree_sitter.Node, parent: Node | None, depth: int) -> Node:
        if depth > _DEEPEST:
            raise RecursionError
        kind = original.type
        node = Node(kind, text, original.start_byte, original.end_byte, parent)
        if kind not in _WHOLE and original.child_count:
            node.children = [self._copy(text, child, node, depth + 1) for child in original.children]
        self._by_kind[kind].append(node)
        return node


def parse(text: str, base: str | None = None) -> Syntax | None:
    """None unless the text is a SPARQL 1.1 query or update, to the grammar's knowledge, and of a sane depth."""
    tree = tree_sitter.Parser(_LANGUAGE).parse(_masked(text)).root_node
    try:
        return None if tree.has_error else Syntax(text, tree, base)
    except (RecursionError, ValueError):
        return None


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda at: _ESCAPED.get(at[1], at[1]) if len(at[1]) == 1 else chr(int(at[1][1:], 16)), text)


def _masked(text: str) -> bytes:
    """The text in ASCII of the same length, so that offsets count characters.

    The grammar trips over \\u escapes, prefixes that are also keywords (`graph:`, `a:`), and some keywords in
    another letter case (`TRUE`, `ISIRI`, `group_concat`, `insert data`).
    """
    pieces, done = [], 0
    for token in tokens(text):
        word, kind = token[0], token.lastgroup
        if kind == "string":
            word = '"' + "x" * (len(word) - 2) + '"'
        elif kind == "name":
            word = ("x" * word.index(":") + ":").ljust(len(word), "x")
        elif kind == "variable":
            word = "?".ljust(len(word), "x")
        elif kind == "blank":
            word = "_:".ljust(len(word), "x")
        elif kind == "iri":
            word = _ODD_IN_IRI.sub("x", word)
        else:
            word = _IN_ONE_CASE.get(word.upper(), word)
        pieces += [" " * (token.start() - done), word]
        done = token.end()
    joined = _TWO_WORDS.sub(lambda found: f"{found[1]} {found[3]}".upper().ljust(len(found[0])), "".join(pieces))
    return joined.encode("ascii", errors="replace").replace(b"#", b"`")
