"""One query in a worker of its own."""

from contextlib import closing

from computekg.sparql.pool import QueryPool
from computekg.sparql.query import Query


def run_query(snapshot, text, limits, *formats):
    with closing(QueryPool(limits, 1)) as pool:
        return pool.run(snapshot, Query(text, *formats))
