"""Queries in a worker of their own, or as a worker runs them but in this process."""

from contextlib import closing

import pyoxigraph as ox

from computekg.limits import Limits
from computekg.rdf.ntriples import read_rows
from computekg.rdf.terms import PREFIXES
from computekg.sparql import worker
from computekg.sparql.database import Database
from computekg.sparql.pool import QueryPool
from computekg.sparql.query import TSV, Job, Query


def run_query(snapshot, text, limits, *formats):
    with closing(QueryPool(limits, 1)) as pool:
        return pool.run(snapshot, Query(text, *formats))


def database_of(folder, trig, in_memory=False):
    """The prefixes are predeclared, and `:` is `urn:x:`."""
    prologue = "".join(f"PREFIX {prefix}: <{base}> " for prefix, base in (PREFIXES | {"": "urn:x:"}).items())
    ox.Store(folder).extend(ox.parse(prologue + trig, ox.RdfFormat.TRIG))
    database = Database(str(folder))
    if in_memory:
        database.load(1e9)
    return database


def result(database, text):
    return worker.run(Job(Query("PREFIX : <urn:x:> " + text, TSV), Limits()), database)


def ours(database, text):
    return list(read_rows(result(database, text).body))


def plain(database, text):
    """What the engine gives for the text as it is written."""
    solutions = database.disk.query("PREFIX : <urn:x:> " + text, prefixes=PREFIXES)
    return list(read_rows(solutions.serialize(format=ox.QueryResultsFormat.TSV)))
