"""Variables that a query uses after grouping has taken their values away."""

from collections.abc import Iterator
from itertools import pairwise

from computekg.sparql.parser import Node, Syntax


def ungrouped(syntax: Syntax) -> Iterator[tuple[str, Node]]:
    """Each such use, with the keyword of its clause. The names that SELECT gives come after HAVING."""
    if not syntax.all("aggregate", "group_clause"):
        return
    for select in syntax.all("sub_select", "select_query"):
        clause, *_ = select.children
        modifiers = [part for each in select.of_kind("solution_modifier") for part in each.walk()]
        if not any(part.kind in ("aggregate", "group_clause") for part in (*clause.walk(), *modifiers)):
            continue
        keys = (part.children for part in modifiers if part.kind == "group_condition")
        known = {key[-2 if len(key) > 1 else 0].variable for key in keys}
        for having in (part for part in modifiers if part.kind == "having_clause"):
            yield from (("HAVING", use) for use in _unknown(having, known))
        known |= {part.variable for values in syntax.all("values_clause") for part in values.walk()}
        for before, part in pairwise(clause.children):
            if before.kind == "AS":
                known.add(part.variable)
            else:
                yield from (("SELECT", use) for use in _unknown(part, known))
        for order in (part for part in modifiers if part.kind == "order_clause"):
            yield from (("ORDER BY", use) for use in _unknown(order, known))


def _unknown(node: Node, known: set[str | None]) -> list[Node]:
    if node.kind in ("aggregate", "exists_func", "not_exists_func"):
        return []
    if node.variable:
        return [] if node.variable in known else [node]
    return [use for child in node.children for use in _unknown(child, known)]
