"""Restoring the booleans and the digits that Virtuoso's results lose."""

from collections import defaultdict, deque
from collections.abc import Sequence

from computekg.errors import BackendError
from computekg.rdf.literals import FLOATING_TYPES, NUMBER_TYPES
from computekg.rdf.terms import XSD
from computekg.rdf.triples import Literal, Row, Term, Triple, is_blank
from computekg.store.remote.results import Solutions, canonical
from computekg.store.remote.syntax import Group, Item, Tree

_RESULT_SET = "http://www.w3.org/2005/sparql-results#"
_TEST_SIGNS = ("=", "!=", "<", ">", "<=", ">=", "&&", "||", "!", "IN", "EXISTS")
_TESTS = (
    *("BOUND", "ISIRI", "ISURI", "ISBLANK", "ISLITERAL", "ISNUMERIC", "SAMETERM"),
    *("REGEX", "CONTAINS", "STRSTARTS", "STRENDS", "LANGMATCHES", "true", "false", f"<{XSD.boolean}>"),
)


def with_booleans(solutions: Solutions, query: Tree) -> Solutions:
    """It gives the outcome of a test, as in `(?a < ?b AS ?less)`, as the integer 1 or 0."""
    tests = {
        str(group.items[-1])[1:]
        for group in query.body.groups()
        if group.items[-2:-1] == ["AS"] and _is_test(group.items[:-2])
    }
    if not tests.intersection(solutions.variables):
        return solutions
    truth: dict[Term | None, Term] = {Literal(digit, XSD.integer): canonical(digit, XSD.boolean) for digit in "01"}
    rows = [
        tuple(
            truth.get(term, term) if name in tests else term
            for name, term in zip(solutions.variables, row, strict=True)
        )
        for row in solutions.rows
    ]
    return Solutions(solutions.variables, rows)


def _is_test(expression: Sequence[Item]) -> bool:
    match expression:
        case [Group(items=inner)]:
            return _is_test(inner)
        case ["IF" | "COALESCE", Group(items=[*_, ",", "true" | "false"])]:
            return True
        case [first, *_]:
            return first in _TESTS or any(item in _TEST_SIGNS for item in expression)
    return False


def has_rounded_numbers(rows: Sequence[Row]) -> bool:
    """It prints a double with six digits in every format but Turtle, which in turn loses the datatype."""
    return any(isinstance(term, Literal) and term.datatype in FLOATING_TYPES for row in rows for term in row)


def rows_of_result_set(triples: Sequence[Triple], variables: Sequence[str]) -> list[Row]:
    """The rows of a SELECT that was answered in Turtle."""
    by_predicate: defaultdict[str, list[tuple[str, Term]]] = defaultdict(list)
    for subject, predicate, value in triples:
        by_predicate[predicate.removeprefix(_RESULT_SET)].append((subject, value))
    names, values = dict(by_predicate["variable"]), dict(by_predicate["value"])
    solutions: dict[Term, dict[Term, Term]] = {solution: {} for _, solution in by_predicate["solution"]}
    for solution, binding in by_predicate["binding"]:
        solutions[solution][names[str(binding)]] = values[str(binding)]
    columns = [Literal(name) for name in variables]
    return [tuple(map(bound.get, columns)) for bound in solutions.values()]


def with_all_digits(rounded: Sequence[Row], exact: Sequence[Row], server: str) -> list[Row]:
    """Two answers to one query, the first with the right datatypes and the second with the right digits."""
    typed: defaultdict[tuple[str | None, ...], deque[Row]] = defaultdict(deque)
    for row in rounded:
        typed[_likeness(row)].append(row)
    # A row has no twin if the query leaves it open (RAND, NOW, SAMPLE). The columns' datatypes then serve.
    floating = tuple(
        next((term for term in column if has_rounded_numbers([(term,)])), None) for column in zip(*rounded, strict=True)
    )
    rows = []
    for row in exact:
        if twins := typed.get(_likeness(row)):
            twin = twins.popleft()
            rows.append(tuple(_with_digits(model, term) or model for model, term in zip(twin, row, strict=True)))
        else:
            rows.append(tuple(_with_digits(model, term) or term for model, term in zip(floating, row, strict=True)))
    if len(rows) < len(rounded):
        raise BackendError(f"The SPARQL store at {server} gave two different answers to one query.")
    return rows


def _with_digits(model: Term | None, term: Term | None) -> Term | None:
    floating = isinstance(model, Literal) and model.datatype in FLOATING_TYPES
    if floating and isinstance(model, Literal) and isinstance(term, Literal) and term.datatype in NUMBER_TYPES:
        return canonical(term.text, model.datatype)
    return None


def _likeness(row: Row) -> tuple[str | None, ...]:
    return tuple([_rounded(term) for term in row])


def _rounded(term: Term | None) -> str | None:
    if isinstance(term, Literal):
        return f"{float(term.text):g}" if term.datatype in NUMBER_TYPES else term.text
    return "_:" if term and is_blank(term) else term
