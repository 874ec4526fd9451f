"""Rewrites a query where the engine's answer would be blank, wrong or a crash. A test pins each of its faults."""

import re
from collections.abc import Callable

from computekg.rdf.terms import XSD
from computekg.sparql.functions import ARITHMETIC, COARSE_DATES, FUNCTION
from computekg.sparql.parser import Node, Syntax

IsUniform = Callable[[frozenset[str]], bool]
"""Whether the literals that these properties have are known to be of one sort group."""

_ORDERINGS = ("<", "<=", ">", ">=")
_NUMBERS = ("integer", "decimal", "double")
_CALLS = ("build_in_function", "aggregate")
_OF_ANY_TYPE = ("IF", "COALESCE", "STRDT", "MIN", "MAX", "SAMPLE")
_OF_ONE_GROUP = ("STR", "STRLEN", "COUNT", "SUM", "AVG", "BOUND", "YEAR", "MONTH", "DAY", "ABS", "ROUND")
_UNREPEATABLE = ("RAND", "UUID", "STRUUID", "BNODE", "EXISTS")
_ZONE = re.compile(r"T.*[Z+-]")
_LONGEST_TO_REPEAT = 2000
_SHORT = 300


def cure(syntax: Syntax, is_uniform: IsUniform) -> None:
    names_a_day = any(iri in COARSE_DATES for iri in syntax.iris.values())
    for call in syntax.all("function_call"):
        _cure_cast(call, syntax)
    for node in syntax.all("binary_expression"):
        sign = node.children[1].kind
        if sign in ARITHMETIC:
            _cure_arithmetic(node, syntax, names_a_day)
        elif sign in _ORDERINGS:
            _cure_ordering(node, syntax)
        elif sign in ("=", "!=", "IN", "NOT"):
            _cure_equality(node, syntax, names_a_day)
    for condition in syntax.all("order_condition"):
        key = condition.children[-1].unbracketed()
        if _is_repeatable(key) and not _is_of_one_group(key, syntax, is_uniform):
            direction = "DESC" if condition.children[0].kind == "DESC" else "ASC"
            condition.replace(f"{direction}({_sort_key(str(key))}) {direction}({_tie_key(str(key))}) {condition}")


def sort_group(key: str) -> str:
    """The engine compares literals by value where it can and else by text, which is no total order: 9 < 10 < "5" < 9.

    Within one of these groups it is one.
    """
    is_text = f'LANG({key}) != "" || DATATYPE({key}) = <{XSD.string}>'
    other = f'CONCAT("value ", STR(DATATYPE({key})), COALESCE(STR(TZ({key}) = ""), ""))'
    return f'IF(isLiteral({key}), IF(isNumeric({key}), "#number", IF({is_text}, "text", {other})), "")'


def _sort_key(key: str) -> str:
    """Dates of every type sort by their first moment, whose text falls between "#number" and "text"."""
    moment = f"<{FUNCTION.firstMoment}>({key})"
    of_date = f'IF(TZ({key}) = "", {moment}, IF(DATATYPE({key}) = <{XSD.dateTime}>, {key}, {moment}))'
    return f"COALESCE({of_date}, {sort_group(key)})"


def _tie_key(key: str) -> str:
    """Dates that start together sort by type. Durations sort by length, though the engine cannot rank P1M and P30D."""
    of_date = f'CONCAT(STR(TZ({key}) != ""), STR(DATATYPE({key})))'
    start = f'"1696-10-01T00:00:00Z"^^<{XSD.dateTime}>'
    return f"COALESCE({of_date}, {start} - ({start} - {key}))"


def _cure_cast(call: Node, syntax: Syntax) -> None:
    """The engine's cast of a double is inexact: it makes 44784 of 44785e0."""
    name, arguments = call.children
    if syntax.iri(name) in (XSD.integer, XSD.decimal) and len(arguments.children) == 3:
        # Only the brackets are replaced, since what they hold may still be cured.
        arguments.children[0].replace(f"(<{FUNCTION.exact}>(")
        arguments.children[2].replace("))")


def _cure_arithmetic(node: Node, syntax: Syntax, names_a_day: bool) -> None:
    """The engine's own result where it has one, since a call into Python costs ten times as much."""
    outer = next(above for above in node.ancestors() if above.kind != "bracketted_expression")
    if not _is_arithmetic(outer) and _may_fail(node, syntax, names_a_day):
        node.replace(_calculation(node, is_whole=True))


def _may_fail(node: Node, syntax: Syntax, names_a_day: bool) -> bool:
    """Beside `*` and `/`, the engine fails on dates in two ways.

    It may swap the sides of `+`, and then cannot add a date to a duration. And it subtracts only like from like: not
    a day from a time, nor a time with no zone from one with.
    """
    if not _is_arithmetic(node := node.unbracketed()):
        return False
    sign, sides = node.children[1].kind, node.children[::2]
    if sign in "*/" or any(_may_fail(side, syntax, names_a_day) for side in sides):
        return True
    if sign == "+":
        return _may_be_date(node, syntax)
    unlike = names_a_day or any(_lacks_zone(side, syntax) for side in sides)
    return unlike and all(_may_be_date(side, syntax) for side in sides)


def _is_arithmetic(node: Node) -> bool:
    return node.kind == "binary_expression" and node.children[1].kind in ARITHMETIC


def _multiplies(node: Node) -> bool:
    node = node.unbracketed()
    return _is_arithmetic(node) and (node.children[1].kind in "*/" or any(map(_multiplies, node.children[::2])))


def _calculation(node: Node, is_whole: bool = False) -> str:
    if not _is_arithmetic(node := node.unbracketed()):
        return str(node)
    left, sign, right = node.children
    call = f"<{ARITHMETIC[sign.kind]}>({_calculation(left)}, {_calculation(right)})"
    return f"COALESCE({node}, {call})" if (is_whole or len(call) < _SHORT) and _is_repeatable(node) else call


def _cure_ordering(node: Node, syntax: Syntax) -> None:
    left, sign, right = node.children
    if _may_be_date(left, syntax) and _may_be_date(right, syntax) and _is_repeatable(node):
        node.replace(f"COALESCE({node}, <{FUNCTION.compareDates}>({left}, {right}) {sign} 0)")


def _cure_equality(node: Node, syntax: Syntax, names_a_day: bool) -> None:
    """To the engine a date and a time are simply unequal, so here the call must come first."""
    left, sign, right = node.children[0], node.children[1].kind, node.children[-1]
    others = right.children[1::2] if right.kind == "expression_list" else [right]
    dates = [other for other in others if _may_be_date(other, syntax)]
    if not dates or not _may_be_date(left, syntax) or not _is_repeatable(node):
        return
    if names_a_day or any(_lacks_zone(side, syntax) for side in (left, *dates)):
        tests = (f"COALESCE(<{FUNCTION.compareDates}>({left}, {other}) = 0, {left} = {other})" for other in others)
        node.replace(f"({'!' if sign in ('!=', 'NOT') else ''}({' || '.join(tests)}))")


def _may_be_date(node: Node, syntax: Syntax) -> bool:
    node = node.unbracketed()
    if node.kind == "rdf_literal":
        return syntax.iri(node.children[-1]) in (*COARSE_DATES, XSD.dateTime)
    if node.kind in _CALLS:
        return node.children[0].kind in (*_OF_ANY_TYPE, "NOW")
    if node.kind == "binary_expression":
        left, sign, right = node.children[0], node.children[1].kind, node.children[-1]
        if sign not in ("+", "-") or left.kind in _NUMBERS or right.kind in _NUMBERS:
            return False
        return _may_be_date(left, syntax) or (sign == "+" and _may_be_date(right, syntax))
    return node.kind in ("var", "function_call")


def _lacks_zone(node: Node, syntax: Syntax) -> bool:
    node = node.unbracketed()
    if node.kind == "function_call":
        return syntax.iri(node.children[0]) == XSD.dateTime
    return node.kind == "rdf_literal" and not _ZONE.search(node.children[0].written)


def _is_repeatable(node: Node) -> bool:
    """Whether its text can stand twice. The bound on its length keeps nested cures from doubling without end."""
    return len(str(node)) < _LONGEST_TO_REPEAT and not any(part.kind in _UNREPEATABLE for part in node.walk())


def _is_of_one_group(key: Node, syntax: Syntax, is_uniform: IsUniform) -> bool:
    """Then the extra sort key would only cost time."""
    if not key.variable:
        return _is_computed_in_one_group(key)
    properties, expressions = set(), []
    for use in syntax.all("var"):
        if use.variable != key.variable or not (holder := use.parent):
            continue
        if holder.kind == "object_list" and holder.parent and (iri := syntax.iri(holder.parent.children[0])):
            properties.add(iri)
        elif holder.kind in ("object_list", "collection", "data_block"):
            return False
        elif (at := holder.children.index(use)) > 1 and holder.children[at - 1].kind == "AS":
            expressions.append(holder.children[at - 2].unbracketed())
        elif holder.kind == "triples_same_subject" and any(
            part.kind in ("path_inverse", "path_mod", "^") for part in holder.walk()
        ):
            return False
    if expressions:
        return not properties and len(expressions) == 1 and _is_computed_in_one_group(expressions[0])
    return not properties or is_uniform(frozenset(properties))


def _is_computed_in_one_group(expression: Node) -> bool:
    return _multiplies(expression) or (expression.kind in _CALLS and expression.children[0].kind in _OF_ONE_GROUP)
