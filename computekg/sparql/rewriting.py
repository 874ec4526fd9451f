"""The text that the engine is given in place of a query's own, and where it can run."""

from typing import NamedTuple

from computekg.sparql.cures import cure
from computekg.sparql.database import Database
from computekg.sparql.parser import Syntax
from computekg.sparql.planner import plan


class Rewritten(NamedTuple):
    text: str
    suits_memory: bool
    """The default graph in memory gives the same rows as the disk, in the same order."""


def rewrite(syntax: Syntax, database: Database, has_dataset: bool = False) -> Rewritten:
    """`has_dataset` says that the request names its graphs."""
    reads_named = has_dataset or bool(syntax.all("graph_graph_pattern", "dataset_clause"))
    plan(syntax, database.count, has_dataset)
    cure(syntax, (lambda _: False) if reads_named else database.is_uniform)
    # Memory has the disk's order within each predicate only. A count has no order to keep.
    any_predicate = any(each.children[0].variable for each in syntax.all("property"))
    spans_predicates = any_predicate or bool(syntax.all("path_negated_property_set", "describe_query"))
    outermost = (part for query in syntax.all("select_query") for part in query.children[0].walk())
    aggregates = {part.children[0].kind for part in outermost if part.kind == "aggregate"} if spans_predicates else {}
    return Rewritten(str(syntax.root), not reads_named and (not spans_predicates or aggregates == {"COUNT"}))
