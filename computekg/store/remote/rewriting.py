"""A query on a snapshot's graphs, turned into one on their published copies that can see nothing else."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from computekg.errors import QueryError
from computekg.rdf.terms import PREFIXES
from computekg.sparql.query import Query
from computekg.sparql.tokens import tokens, undeclared_prefixes
from computekg.sparql.vetting import opening_word
from computekg.store.remote.publication import BLANK, STANDS_FOR, Publication
from computekg.store.remote.syntax import (
    FORMS,
    NO_SERVICE,
    Group,
    Item,
    Tree,
    is_group,
    is_iri,
    is_variable,
    read_query,
    spell,
)

HIDDEN = "computekg_graph_"
"""Starts the name of each variable that we add."""

_MODIFIERS = ("GROUP", "HAVING", "ORDER", "LIMIT", "OFFSET", "VALUES")
_WORDS = frozenset(
    """A ABS AS ASC AVG BIND BNODE BOUND BY CEIL COALESCE CONCAT CONTAINS COUNT DATATYPE DAY DESC DISTINCT
    ENCODE_FOR_URI EXISTS FALSE FILTER FLOOR FROM GRAPH GROUP_CONCAT HOURS IF IN IRI ISBLANK ISIRI ISLITERAL
    ISNUMERIC ISURI LANG LANGMATCHES LCASE MAX MD5 MIN MINUS MINUTES MONTH NAMED NOT NOW OPTIONAL RAND REDUCED
    REGEX REPLACE ROUND SAMETERM SAMPLE SECONDS SEPARATOR SHA1 SHA256 SHA384 SHA512 STR STRAFTER STRBEFORE STRDT
    STRENDS STRLANG STRLEN STRSTARTS STRUUID SUBSTR SUM TIMEZONE TRUE TZ UCASE UNDEF UNION URI UUID WHERE
    YEAR""".split()  # noqa: SIM905
).union(FORMS, _MODIFIERS)


@dataclass(frozen=True)
class Sendable:
    """A query in the pieces that paging needs."""

    query: Tree
    graphs: str = ""
    """Its FROM clauses, which the query's body no longer has."""
    verbatim: str | None = None
    """The text to send, if it should not be respelt."""

    def __str__(self) -> str:
        if self.verbatim is not None:
            return self.verbatim
        items, at = self.query.body.items, _dataset_position(self.query)
        return f"{self._base()}{spell(items[:at])} {self.graphs} {spell(items[at:])}"

    def page(self, variables: Sequence[str], offset: int, limit: int, sort: bool = False) -> str:
        """Some of a SELECT's rows. Virtuoso sorts past its cap only in a subquery."""
        names = [f"?{name}" for name in variables]
        items = self.query.body.items
        if sort:
            at = next((at for at, item in enumerate(items) if item in ("LIMIT", "OFFSET", "VALUES")), len(items))
            items = [*items[:at], *([] if "ORDER" in items else ["ORDER", "BY"]), *names, *items[at:]]
        return (
            f"{self._base()}SELECT {' '.join(names) or '*'} {self.graphs} "
            f"WHERE {{ {{ {spell(items)} }} }} OFFSET {offset} LIMIT {limit}"
        )

    def _base(self) -> str:
        return f"BASE <{self.query.base}> " if self.query.base else ""


def as_written(text: str, base: str | None) -> Sendable:
    """With what it assumes declared on its first line, so that the server's errors name the right lines."""
    prologue, assumed = f"BASE <{base}> " if base else "", undeclared_prefixes(text)
    prologue += "".join(f"PREFIX {name}: <{iri}> " for name, iri in PREFIXES.items() if name in assumed)
    if not (form := opening_word(text)):
        raise QueryError("The query must be a SELECT, ASK, CONSTRUCT or DESCRIBE.")
    if any(word[0].upper() == "SERVICE" for word in tokens(text)):
        raise QueryError(NO_SERVICE)
    try:
        query = read_query(text, base)
    except QueryError:  # It may be in the server's own dialect.
        query = Tree(form, Group(""), base)
    return Sendable(query, _clauses(*_take_dataset(query)), prologue + text)


def translated(query: Query, publication: Publication, graphs: Collection[str]) -> Sendable:
    tree = read_query(query.text, query.base_iri)
    return confined(tree, publication, graphs, query.default_graphs, query.named_graphs)


def confined(
    query: Tree,
    publication: Publication,
    graphs: Collection[str],
    default_graphs: Sequence[str] = (),
    named_graphs: Sequence[str] = (),
) -> Sendable:
    """`graphs` are the snapshot's named graphs. The protocol's dataset, if there is one, overrides FROM."""
    _refuse_extensions(query)
    dataset = _take_dataset(query)
    if "FROM" in query.body.tokens():
        raise QueryError("The query is malformed: FROM takes an IRI, and stands just before the outermost WHERE.")
    if default_graphs or named_graphs:
        dataset = [*default_graphs], [*named_graphs]
    if any(dataset):
        defaults = [publication.graph(name) for name in dict.fromkeys(dataset[0]) if name in graphs]
        named = [name for name in dict.fromkeys(dataset[1]) if name in graphs]
    else:
        defaults, named = [publication.graph(None)], [*graphs]
    # Virtuoso takes a kind of clause that is left out to mean every graph that it has.
    reached = [publication.nothing]
    for group in list(query.body.groups()):
        group.items = _with_blank_tests(_with_published_graphs(group.items, publication, named, reached))
    return Sendable(query, _clauses(defaults or [publication.nothing], list(dict.fromkeys(reached))))


def _refuse_extensions(query: Tree) -> None:
    """The server may have ways to fetch, write or run SQL, and we may be logged in to it."""
    for token in query.body.tokens():
        is_word = token[0].isalpha() or token[0] == ":"
        if (is_word and token.upper() not in _WORDS) or token.lower().startswith(("<bif:", "<sql:")):
            raise QueryError(f"{token} is not part of a SPARQL 1.1 query, which is all that an external store is sent.")


def _dataset_position(query: Tree) -> int:
    items = query.body.items
    start = 2 if query.form == "CONSTRUCT" and items[1:] and is_group(items[1], "{") else 1
    for at in range(start, len(items)):
        if items[at] in ("FROM", "WHERE", *_MODIFIERS) or is_group(items[at], "{"):
            return at
    return len(items)


def _take_dataset(query: Tree) -> tuple[list[str], list[str]]:
    items, at = query.body.items, _dataset_position(query)
    defaults: list[str] = []
    named: list[str] = []
    while items[at : at + 1] == ["FROM"]:
        match items[at + 1 : at + 3]:
            case ["NAMED", str(iri)] if is_iri(iri):
                named.append(iri[1:-1])
                del items[at : at + 3]
            case [str(iri), *_] if is_iri(iri):
                defaults.append(iri[1:-1])
                del items[at : at + 2]
            case _:
                break
    return defaults, named


def _clauses(defaults: Sequence[str], named: Sequence[str]) -> str:
    return " ".join([*(f"FROM <{iri}>" for iri in defaults), *(f"FROM NAMED <{iri}>" for iri in named)])


def _with_published_graphs(
    items: Sequence[Item], publication: Publication, named: Sequence[str], reached: list[str]
) -> list[Item]:
    """Adds the graphs that the rewritten patterns read to `reached`."""
    rewritten: list[Item] = []
    remaining = iter(items)
    for item in remaining:
        if item != "GRAPH":
            rewritten.append(item)
            continue
        name, pattern = next(remaining, "?"), next(remaining, "?")
        if not isinstance(name, str) or not isinstance(pattern, Group) or not (is_iri(name) or is_variable(name)):
            raise QueryError("The query is malformed: GRAPH takes an IRI or a variable, and then a pattern.")
        if is_iri(name):
            graph = publication.graph(name[1:-1]) if name[1:-1] in named else publication.nothing
            reached.append(graph)
            rewritten += ["GRAPH", f"<{graph}>", pattern]
        else:
            if publication.manifest not in reached:
                reached += [publication.manifest, *map(publication.graph, named)]
            rewritten.append(_any_graph(name, pattern, publication, named))
    return rewritten


def _any_graph(variable: str, pattern: Group, publication: Publication, named: Sequence[str]) -> Group:
    """The variable gets the graph's own name, so it still joins with what the graph says about a source."""
    if not pattern.items and named:
        return Group("{", ["VALUES", variable, Group("{", [f"<{name}>" for name in named])])
    copy = f"?{HIDDEN}{variable[1:]}"
    naming = Group("{", [copy, f"<{STANDS_FOR}>", variable])
    return Group("{", ["GRAPH", copy, pattern, "GRAPH", f"<{publication.manifest}>", naming])


def _with_blank_tests(items: Sequence[Item]) -> list[Item]:
    """Our blank nodes are IRIs in the published copy."""
    rewritten: list[Item] = []
    for item in items:
        test = rewritten[-1] if rewritten else None
        if test in ("ISBLANK", "ISIRI", "ISURI") and isinstance(item, Group) and _is_lone_variable(item):
            ours = f'STRSTARTS(STR{item}, "{BLANK}")'
            if test == "ISBLANK":
                rewritten[-1] = Group("(", ["ISBLANK", item, "||", f"(ISIRI{item} && {ours})"])
            else:
                rewritten[-1] = Group("(", ["ISIRI", item, "&&", "!", ours])
        else:
            rewritten.append(item)
    return rewritten


def _is_lone_variable(arguments: Group) -> bool:
    return len(arguments.items) == 1 and is_variable(arguments.items[0])
