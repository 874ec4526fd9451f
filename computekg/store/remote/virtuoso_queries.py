"""Rewording a query where Virtuoso would get the usual words wrong."""

from computekg.rdf.terms import XSD
from computekg.store.remote.syntax import FORMS, Group, Item, Tree, is_group, is_iri, is_variable


def mend_query(query: Tree) -> None:
    """Say the same in words that Virtuoso gets right."""
    fragile = _fragile_variables(query)
    for group in list(query.body.groups()):
        items = _with_plain_strings(group.items)
        if group.is_expression:
            group.items = _dividing_exactly(items)
        elif items[:1] in [[form] for form in FORMS]:
            group.items = _sorting_whole_strings(items, fragile)
        else:
            group.items = _with_values_apart(_with_forward_closures(items))


def _fragile_variables(query: Tree) -> set[str]:
    """Those computed from an aggregate or EXISTS: its compiler fails on a sort key that repeats one."""
    causes = {"COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT", "EXISTS"}
    for group in query.body.groups():
        if group.items[-2:-1] == ["AS"] and causes.intersection(group.tokens()):
            causes.add(str(group.items[-1]))
    return set(filter(is_variable, causes))


def _with_values_apart(items: list[Item]) -> list[Item]:
    """It loses rows when it joins VALUES to a subquery before them, but not when it joins two subqueries."""
    apart: list[Item] = []
    after_subquery = False
    for item in items:
        apart.append(item)
        if after_subquery and apart[-3:-2] == ["VALUES"]:
            apart[-3:] = [Group("{", ["SELECT", "*", Group("{", apart[-3:])])]
        after_subquery |= isinstance(item, Group) and item.items[:1] == ["SELECT"]
    return apart


def _with_plain_strings(items: list[Item]) -> list[Item]:
    """It does not match an `xsd:string` to a string without a datatype."""
    plain: list[Item] = []
    for item in items:
        if item == f"<{XSD.string}>" and plain[-1:] == ["^^"]:
            plain.pop()
        else:
            plain.append(item)
    return plain


def _dividing_exactly(items: list[Item]) -> list[Item]:
    """It drops the remainder of integers. Times 1.0 would not do: to it, a double times a decimal is a decimal."""
    return [part for item in items for part in (["*", "1e0", "/"] if item == "/" else [item])]


def _with_forward_closures(items: list[Item]) -> list[Item]:
    """In `?a ^p* ?b` it ignores what ?a is bound to, so a lone pattern of that shape becomes `?b p* ?a`."""
    turned = list(items)
    for at in range(len(items) - 4):
        start, caret, predicate, repeat, end = items[at : at + 5]
        if caret != "^" or not is_iri(predicate) or repeat not in ("?", "*", "+"):
            continue
        begins = at == 0 or items[at - 1] == "." or is_group(items[at - 1], "{")
        ends = items[at + 5 : at + 6] not in ([";"], [","])
        if begins and ends and all(is_variable(node) or is_iri(node) for node in (start, end)):
            turned[at : at + 5] = [end, "", predicate, repeat, start]
    return [item for item in turned if item != ""]


def _sorting_whole_strings(items: list[Item], fragile: set[str]) -> list[Item]:
    """It sorts stored strings by their first 20 characters only, but computed ones in full."""
    if "ORDER" not in items:
        return items
    start = items.index("ORDER") + 2
    end = next((at for at in range(start, len(items)) if items[at] in ("LIMIT", "OFFSET", "VALUES")), len(items))
    keys: list[Item] = []
    for item in items[start:end]:
        directed = keys[-1:] in (["ASC"], ["DESC"]) and isinstance(item, Group) and len(item.items) == 1
        key = item.items[0] if directed and isinstance(item, Group) else item
        if is_variable(key) and key not in fragile:
            is_string = f"DATATYPE({key}) = <{XSD.string}> || LANG({key}) != ''"
            # Short enough for the rows that it sorts.
            keys += [f"(IF({is_string}, SUBSTR(STR({key}), 1, 200), ''))", *(keys[-1:] if directed else [])]
        keys.append(item)
    return [*items[:start], *keys, *items[end:]]
