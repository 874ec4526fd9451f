"""docs/sparql.md is true."""

import re

import pytest

from computekg.limits import Limits
from computekg.rdf.terms import PREFIXES
from computekg.sparql.query import CSV
from computekg.store.local import LocalStore
from tests.needs import CHECKOUT
from tests.sparql.running import run_query

MANUAL = (CHECKOUT / "docs/sparql.md").read_text()
EXAMPLES = re.findall(r"```sparql\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize("query", EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_example_has_rows_on_the_starter_catalogue(catalogue_store, query):
    with LocalStore(catalogue_store).open_snapshot() as snapshot:
        assert len(run_query(snapshot, query, Limits(), CSV).body.splitlines()) > 1


def test_every_predeclared_prefix_is_listed():
    assert [prefix for prefix in PREFIXES if f"`{prefix}:`" not in MANUAL] == []
