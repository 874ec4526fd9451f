"""A SPARQL update as a list of operations. The parser can hang or crash, so only a worker calls `operations_of`.

Oxigraph cannot tell what an update changed, so each operation becomes templates and a SELECT that fills them.
The engine vets the text. It is split by tokens, since the parser does not know all that the engine takes.
"""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import pyoxigraph as ox

from computekg.errors import QueryError, UpdateRefusedError
from computekg.rdf.literals import clean
from computekg.rdf.terms import PREFIXES
from computekg.rdf.triples import Literal, Term, from_oxigraph
from computekg.sparql import vetting
from computekg.sparql.query import Query
from computekg.sparql.tokens import Token, tokens


@dataclass(frozen=True)
class Variable:
    name: str


Slot = Term | Variable


class Pattern(NamedTuple):
    subject: Slot
    predicate: Slot
    value: Slot
    graph: Slot | None
    """None for the default graph."""


@dataclass(frozen=True)
class Modify:
    delete: Sequence[Pattern] = field(default_factory=list)
    insert: Sequence[Pattern] = field(default_factory=list)
    where: Query | None = None
    """None if the patterns are plain data."""


@dataclass(frozen=True)
class Manage:
    verb: str
    """CREATE, CLEAR or DROP."""
    graph: str
    silent: bool = False


@dataclass(frozen=True)
class Transfer:
    verb: str
    """ADD, COPY or MOVE."""
    origin: str | None
    target: str | None
    """None for the default graph, as for the origin."""
    silent: bool = False


Operation = Modify | Manage | Transfer

_OPENING, _CLOSING = ("{", "{|"), ("}", "|}")


def operations_of(update: Query) -> list[Operation]:
    """The update's dataset, if it has one, stands for USING."""
    update = vetting.mended(update)
    vetting.vet(update._replace(is_update=True))
    reader = _Reader(update)
    return [operation for words in _operations(update.text) for operation in reader.read(words)]


def term_of(parsed: object) -> Term:
    try:
        term = from_oxigraph(parsed)
    except ValueError as error:
        raise QueryError(f"{error}.") from None
    return term._replace(text=clean(term.text)) if isinstance(term, Literal) else term


def _operations(text: str) -> Iterator[list[str]]:
    """Each operation of a valid update as its keywords, its IRIs and its outermost blocks."""
    words: list[str] = []
    depth = start = 0
    for token in tokens(text):
        if token[0] in _OPENING:
            start, depth = start if depth else token.start(), depth + 1
        elif token[0] in _CLOSING:
            depth -= 1
            words += [] if depth else [text[start : token.end()]]
        elif depth == 0 and token[0] == ";":
            yield words
            words = []
        elif depth == 0:
            words.append(token[0].upper() if token.lastgroup == "word" else token[0])
    yield words


class _Reader:
    def __init__(self, update: Query) -> None:
        self._update = update
        self._prologue = ""
        self._marker = f"urn:variable:{secrets.token_hex(8)}:"

    def read(self, words: list[str]) -> list[Operation]:
        while words and (length := {"PREFIX": 3, "BASE": 2, "VERSION": 2}.get(words[0])):
            self._prologue += " ".join(words[:length]) + "\n"
            words = words[length:]
        silent = "SILENT" in words
        match [word for word in words if word not in ("SILENT", "GRAPH")]:
            case []:
                return []
            case ["LOAD", *_]:
                raise UpdateRefusedError("LOAD is never allowed: an update reads no file or address. Upload the file.")
            case ["INSERT", "DATA", block]:
                return [Modify(insert=self._patterns(block))]
            case ["DELETE", "DATA", block]:
                return [Modify(delete=self._patterns(block))]
            case ["DELETE", "WHERE", block]:
                return [self._modify(["DELETE", block, "WHERE", block])]
            case ["CREATE" | "CLEAR" | "DROP" as verb, graph]:
                return [Manage(verb, self._one_graph(verb, graph), silent)]
            case ["ADD" | "COPY" | "MOVE" as verb, origin, "TO", target]:
                return self._transfer(verb, origin, target, silent)
            case [*modification, "WHERE", block]:
                return [self._modify([*modification, "WHERE", block])]
        raise QueryError(f"The operation that starts with '{' '.join(words):.60}' could not be read.")

    def _modify(self, words: list[str]) -> Modify:
        after = dict(pairwise(words))
        using = " ".join(words[words.index("USING") : -2]) if "USING" in words else ""
        has_dataset = self._update.default_graphs or self._update.named_graphs
        if has_dataset and (using or "WITH" in after):
            raise QueryError("An update with USING or WITH takes no using-graph-uri or using-named-graph-uri.")
        graph = self._iri(after["WITH"]) if "WITH" in after else None
        where = f"{{ GRAPH <{graph}> {words[-1]} }}" if graph and not using else words[-1]
        dataset = " ".join("FROM" if word == "USING" else word for word in using.split())
        return Modify(
            self._patterns(after.get("DELETE", "{}"), graph),
            self._patterns(after.get("INSERT", "{}"), graph),
            self._update._replace(text=f"{self._prologue}SELECT * {dataset} WHERE {where}"),
        )

    def _transfer(self, verb: str, origin: str, target: str, silent: bool) -> list[Operation]:
        start, end = (None if word == "DEFAULT" else self._iri(word) for word in (origin, target))
        if start == end:
            return []
        for emptied in {"ADD": (), "COPY": (target,), "MOVE": (target, origin)}[verb]:
            self._one_graph(verb, emptied)
        return [Transfer(verb, start, end, silent)]

    def _one_graph(self, verb: str, word: str) -> str:
        if word in ("DEFAULT", "NAMED", "ALL"):
            raise UpdateRefusedError(
                f"{verb} cannot empty {word}, which is built from every source. "
                "Name one of your own: DROP GRAPH source:edits undoes the updates."
            )
        return self._iri(word)

    def _iri(self, word: str) -> str:
        return str(self._patterns(f"{{ {word} a {word} }}")[0].subject)

    def _patterns(self, block: str, default_graph: str | None = None) -> list[Pattern]:
        """Oxigraph reads a template as data, with an IRI standing in for each variable."""
        variables = [token for token in tokens(block) if token.lastgroup == "variable"]
        store = ox.Store()
        try:
            text = f"{self._prologue}INSERT DATA {self._marked(block, variables)}"
            store.update(text, base_iri=self._update.base_iri, prefixes=PREFIXES)
        except SyntaxError:
            cause = "has a literal as a subject, or uses a prefix before it is declared"
            raise QueryError(f"The template '{block:.60}' {cause}.") from None
        return [
            Pattern(
                self._slot(quad.subject),
                self._slot(quad.predicate),
                self._slot(quad.object),
                default_graph if isinstance(quad.graph_name, ox.DefaultGraph) else self._slot(quad.graph_name),
            )
            for quad in store
        ]

    def _marked(self, block: str, variables: list[Token]) -> str:
        pieces, done = [], 0
        for variable in variables:
            pieces += [block[done : variable.start()], f"<{self._marker}{variable[0][1:].encode().hex()}>"]
            done = variable.end()
        return "".join(pieces) + block[done:]

    def _slot(self, parsed: object) -> Slot:
        term = term_of(parsed)
        if isinstance(term, str) and term.startswith(self._marker):
            return Variable(bytes.fromhex(term.removeprefix(self._marker)).decode())
        return term
