"""Orders the triple patterns of a plain block by how many triples match them.

The engine knows only which places of a pattern are constant, and breaks ties by the order of the text. It joins by
looking up each row in turn. LATERAL makes it keep our order, and a subquery makes it join by hashing.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from computekg.sparql.parser import Node, Syntax

Count = Callable[[str, int], int]
"""How many solutions a graph pattern has, up to a limit."""

_MOST_PATTERNS = 40
_LIMITS = (256, 2048, 16_384, 131_072, 1_048_576)
_CLEAR_GAIN = 4
_FEWEST_TO_HASH = 500
_SCANS_FOR_A_LOOKUP = 3
"""Scanning and hashing this many triples costs about as much as looking one up."""
_NOT_AT_TOP = ("graph_graph_pattern", "exists_func", "not_exists_func")
_LITERALS = ("integer", "decimal", "double", "boolean_literal", "rdf_literal")


class _Pattern(NamedTuple):
    """Its terms need no prologue, so that counts can be shared between queries."""

    subject: str
    predicate: str
    value: str
    written: str
    is_path: bool

    @property
    def variables(self) -> set[str]:
        return {term for term in (self.subject, self.value) if term[0] == "?"}


def plan(syntax: Syntax, count: Count, has_dataset: bool) -> None:
    """The counts are the default graph's, which resembles the named graphs well enough to break ties."""
    for group in syntax.all("group_graph_pattern"):
        for blocks in _runs(group):
            if not (patterns := _patterns(blocks, syntax)):
                continue
            may_force = not has_dataset and _opens_query(blocks[0], group, syntax)
            if text := _planned(patterns, group if may_force else None, syntax, count):
                blocks[0].replace(text)
                for block in blocks[1:]:
                    block.replace("")


def _runs(group: Node) -> Iterator[list[Node]]:
    """Blocks that only filters separate form one basic graph pattern, in which order has no meaning."""
    parts = [child for child in group.children if child.kind not in ("filter", ".")]
    return (list(run) for kind, run in groupby(parts, lambda part: part.kind) if kind == "triples_block")


def _patterns(blocks: Sequence[Node], syntax: Syntax) -> list[_Pattern]:
    """Empty if the blocks hold too many, a blank node, a list or an unknown prefix.

    Also if a subject is constant, since the engine then finds a good start by itself.
    """
    patterns: list[_Pattern] = []
    for same_subject in (child for block in blocks for child in block.of_kind("triples_same_subject")):
        subject, properties = same_subject.children[0], same_subject.children[-1]
        if not subject.variable:
            return []
        for verb, values in (each.children for each in properties.of_kind("property")):
            iri = syntax.iri(verb)
            for value in values.children[::2]:
                if len(patterns) == _MOST_PATTERNS or not (end := _term(value, syntax)):
                    return []
                patterns.append(
                    _Pattern(f"?{subject.variable}", f"<{iri}>", end, f"{subject} {verb} {value}", iri is None)
                )
    # A repeated triple adds nothing, but a repeated path multiplies the rows.
    return [each for at, each in enumerate(patterns) if each.is_path or each not in patterns[:at]]


def _term(node: Node, syntax: Syntax) -> str | None:
    if node.variable:
        return f"?{node.variable}"
    if node.kind == "rdf_literal" and node.of_kind("^^"):
        return (datatype := syntax.iri(node.children[-1])) and f"{node.children[0]}^^<{datatype}>"
    return node.written if node.kind in _LITERALS else (iri := syntax.iri(node)) and f"<{iri}>"


def _opens_query(block: Node, group: Node, syntax: Syntax) -> bool:
    """Whether nothing else can bind the block's variables first, and the default graph is what it reads."""
    return (
        group.parent is not None
        and group.parent.kind == "where_clause"
        and block is next(child for child in group.children if child.kind not in ("{", "filter", "."))
        and not group.of_kind("inline_data", "group_or_union_graph_pattern", "graph_graph_pattern")
        and not syntax.all("values_clause", "dataset_clause")
        and not any(above.kind in _NOT_AT_TOP for above in group.ancestors())
    )


def _is_read_whole(group: Node, syntax: Syntax) -> bool:
    """Otherwise the engine may stop after a few rows."""
    select = next(above for above in group.ancestors() if above.kind != "where_clause")
    parts = (part for clause in select.of_kind("select_clause", "solution_modifier") for part in clause.walk())
    needs_all = any(part.kind in ("aggregate", "group_clause", "order_clause") for part in parts)
    return needs_all or not syntax.all("limit_clause", "ask_query")


def _planned(patterns: list[_Pattern], opened: Node | None, syntax: Syntax, count: Count) -> str | None:
    """The block's new text, or None if it is best as it is. `opened` is its group, if it opens a query."""
    anchored = [each for each in patterns if not each.is_path and each.value[0] != "?"]
    unanchored = [each for each in patterns if not each.is_path and each.value[0] == "?"]
    if any(each.is_path for each in patterns) or (opened and len(patterns) + len(_optionals(opened)) < 2):
        opened = None
    if not opened and len(anchored) < 2:
        return None
    sizes = _sizes(anchored or unanchored[:1], unanchored, count)
    by_size = iter(sorted(sizes, key=sizes.__getitem__))
    ordered = [next(by_size) if each in sizes else each for each in patterns]
    usual = min(sizes, key=sizes.__getitem__)
    if opened and sizes[usual] > _LIMITS[0]:
        # A rare property can be a better start than any constant.
        limit = max(each for each in (1, *_LIMITS) if each * _CLEAR_GAIN <= sizes[usual])
        rare = {each: size for each in unanchored if (size := _size(each, unanchored, count, limit)) < limit}
        start = min(rare, key=rare.__getitem__, default=usual)
        if chain := _chain(start, ordered):
            most = _SCANS_FOR_A_LOOKUP * count(_anonymous([start]), _LIMITS[-1])
            if most > _SCANS_FOR_A_LOOKUP * _FEWEST_TO_HASH and _is_read_whole(opened, syntax):
                return _hashed(chain, opened, syntax, lambda each: count(_anonymous([each]), most) < most)
            if start != usual:
                return " LATERAL ".join(f"{{ {each.written} }}" for each in chain)
    return None if ordered == patterns else " . ".join(each.written for each in ordered) + " ."


def _hashed(chain: Sequence[_Pattern], group: Node, syntax: Syntax, is_small: Callable[[_Pattern], bool]) -> str:
    """Where most of a property's triples are needed anyway, one scan beats a lookup for each row."""

    def suits(pattern: _Pattern) -> bool:
        return pattern.subject == chain[0].subject and not pattern.is_path and is_small(pattern)

    for block in _optionals(group):
        if len(patterns := _patterns([block], syntax)) == 1 and suits(patterns[0]):
            block.replace(f"SELECT * {{ {patterns[0].written} }}")
    scanned = [chain[0], *filter(suits, chain[1:])]
    scans = " ".join(f"{{ SELECT * {{ {each.written} }} }}" for each in scanned)
    return " LATERAL ".join([scans, *(f"{{ {each.written} }}" for each in chain if each not in scanned)])


def _optionals(group: Node) -> list[Node]:
    """The blocks that stand alone in an OPTIONAL of this group."""
    insides = (optional.children[1].children[1:-1] for optional in group.of_kind("optional_graph_pattern"))
    return [inside[0] for inside in insides if [part.kind for part in inside] == ["triples_block"]]


def _sizes(starts: Sequence[_Pattern], unanchored: Sequence[_Pattern], count: Count) -> dict[_Pattern, int]:
    """Counted only until the smallest is known, so that planning costs little beside the query."""
    for limit in _LIMITS:
        sizes = {start: _size(start, unanchored, count, limit) for start in starts}
        if min(sizes.values()) < limit:
            break
    return sizes


def _size(start: _Pattern, unanchored: Sequence[_Pattern], count: Count, limit: int) -> int:
    """With what points at it: a few suppliers are a poor start if every facility depends on them."""
    joined, size = [start], count(_anonymous([start]), limit)
    bound = start.variables
    for each in unanchored:
        if size < limit and each.value in bound and each.subject not in bound:
            joined.append(each)
            bound |= each.variables
            size = max(size, count(_anonymous(joined), limit))
    return size


def _anonymous(patterns: Sequence[_Pattern]) -> str:
    """The patterns, joined in this order, with variables named by their place."""
    names: dict[str, str] = {}

    def renamed(term: str) -> str:
        return names.setdefault(term, f"?v{len(names)}") if term[0] == "?" else term

    return " LATERAL ".join(f"{{ {renamed(one.subject)} {one.predicate} {renamed(one.value)} }}" for one in patterns)


def _chain(start: _Pattern, patterns: Sequence[_Pattern]) -> list[_Pattern] | None:
    """Checks first, then steps forward, then steps back, as the engine goes. None if the block is not connected."""
    chain, bound, rest = [start], start.variables, [each for each in patterns if each != start]
    while rest:
        reached = [each for each in rest if each.variables & bound]
        if not reached:
            return None
        chain.append(min(reached, key=lambda each: (each.subject not in bound, not each.variables <= bound)))
        rest.remove(chain[-1])
        bound |= chain[-1].variables
    return chain
