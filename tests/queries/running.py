"""Stored queries put to a store in this process."""

from contextlib import contextmanager

import pyoxigraph as ox

from computekg.analysis.answers.stored_queries import bound_text, query_rows
from computekg.analysis.index.read_index import Index
from computekg.analysis.parameters import Page
from computekg.queries.stored import load_queries
from computekg.rdf.terms import PREFIXES
from computekg.store.local import LocalStore

QUERIES = load_queries()


@contextmanager
def asking(store):
    """Gives `ask(name, **arguments)`, which returns all rows; `ask.index` is the store's index."""
    with LocalStore(store).open_snapshot() as snapshot:
        index, database = Index(snapshot), ox.Store.read_only(str(snapshot.path))

        def ask(name, /, **given):
            arguments = {key: [value] if isinstance(value, str) else value for key, value in given.items()}
            solutions = database.query(bound_text(index, QUERIES[name], arguments), prefixes=PREFIXES)
            results = solutions.serialize(format=ox.QueryResultsFormat.JSON)
            return query_rows(index, QUERIES[name], arguments, results, Page().unpaged()).items

        ask.index = index
        yield ask


def by(column, rows):
    found = {row[column]: row for row in rows}
    assert len(found) == len(rows), f"{column} repeats"
    return found


def column(name, rows):
    return [row[name] for row in rows]
