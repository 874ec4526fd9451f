"""What the store relies on in Oxigraph, so that an upgrade shows what changed."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyoxigraph as ox
import pytest
from hypothesis import given
from hypothesis import strategies as st

from computekg.rdf.ntriples import read_rows, read_triples, write_lines
from computekg.rdf.terms import CKG, GRAPH, ID, RDF, XSD
from computekg.rdf.triples import Literal, from_oxigraph, to_oxigraph, triples_of
from computekg.store.layout import names_in
from computekg.store.local import LocalStore
from computekg.store.remote.results import canonical
from computekg.store.snapshots import copy_database, open_database
from tests.store.invented import add, store_of

texts = st.text() | st.text('"\\\t\n\r \x0b\x85\u2028@^<>.untb')
numerals = st.from_regex(r"[+-]?[0-9]{0,3}\.?[0-9]{0,3}([eE][+-]?[0-9])?|true|false", fullmatch=True)


def literals(texts, datatypes, languages=("",)):
    return st.builds(Literal, texts, st.sampled_from(datatypes), st.sampled_from(languages))


terms = st.one_of(
    st.sampled_from([ID.x, ID["é"], "_:b1"]),
    literals(texts, [RDF.langString], ["en", "zh-hant"]),
    literals(texts | numerals, [XSD.string, XSD.integer, XSD.decimal, XSD.double, XSD.boolean, CKG.t]),
)


def holding(values):
    database = ox.Store()
    database.extend(ox.Quad(to_oxigraph(ID.s), to_oxigraph(CKG.p), to_oxigraph(value)) for value in values)
    return database


@given(st.lists(terms, max_size=5))
def test_our_n_triples_read_back_the_same_by_us_and_by_a_parser(values):
    triples = [("_:s", CKG.p, value) for value in values]
    document = write_lines(triples).encode()
    assert read_triples(document) == triples
    assert list(triples_of(ox.parse(document, ox.RdfFormat.N_TRIPLES))) == triples


@given(st.lists(terms, max_size=5))
def test_tab_separated_results_lose_nothing(values):
    database, query = holding(values), "SELECT ?none ?o ?unbound { ?s ?p ?o }"
    expected = [(None, from_oxigraph(row["o"]), None) for row in database.query(query)]
    assert list(read_rows(database.query(query).serialize(format=ox.QueryResultsFormat.TSV))) == expected


@given(
    literals(st.floats(allow_nan=False, allow_infinity=False).map("{:.17g}".format), [XSD.double])
    | literals(st.sampled_from(["1.100000023841858", "3e+38", "5.0", "INF", "NaN"]), [XSD.float])
    | literals(st.decimals(-(10**15), 10**15, places=6).map("{:f}".format), [XSD.decimal])
    | literals(st.sampled_from(["0", "1"]), [XSD.boolean])
    | literals(st.from_regex(r"2031-05-06T00:00:10(\.[05]{1,3})?(Z|\+00:00|-05:00)?", fullmatch=True), [XSD.dateTime])
)
def test_other_servers_literals_are_respelt_as_oxigraph_spells_them(value):
    (quad,) = holding([value])
    assert canonical(value.text, value.datatype) == from_oxigraph(quad.object)


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    triples = [("_:kept", CKG.p, Literal("8.0", XSD.decimal)), (ID.x, CKG.q, "_:kept")]
    with store_of(tmp_path_factory.mktemp("store"), {None: triples * 2, GRAPH.x: triples}).open_snapshot() as opened:
        yield opened


def test_a_bulk_load_keeps_blank_labels_drops_duplicates_and_respells_numbers(snapshot):
    expected = [("_:kept", CKG.p, Literal("8", XSD.decimal)), (ID.x, CKG.q, "_:kept")]
    assert sorted(snapshot.triples()) == sorted(snapshot.triples(GRAPH.x)) == expected


def test_rows_without_columns_or_values_are_still_rows(snapshot):
    assert list(snapshot.select("SELECT * {}")) == [()]
    assert list(snapshot.select("SELECT ?none { ?s ?p ?o }")) == [(None,), (None,)]
    assert list(snapshot.select("SELECT ?s { ?s ?s ?s }")) == []


def test_rows_may_cross_threads(snapshot):
    with ThreadPoolExecutor(1) as thread:
        assert len(thread.submit(list, snapshot.select("SELECT * { ?s ?p ?o }")).result()) == 2


def test_a_copy_has_the_small_commits_that_oxigraphs_own_backup_leaves_out(tmp_path):
    store = LocalStore(tmp_path / "store")
    add(store, "first")
    add(store, "second")
    with store.open_snapshot() as opened:
        open_database(opened.path).backup(tmp_path / "backup")
        copy_database(opened.path, tmp_path / "copy")
    assert [len(ox.Store(tmp_path / name)) for name in ("backup", "copy")] == [6, 12]


def test_a_closed_snapshot_holds_no_files(tmp_path):
    store = store_of(tmp_path, {None: [(ID.x, CKG.p, ID.y)]})
    before = len(names_in(Path("/dev/fd")))
    with store.open_snapshot() as opened:
        list(opened.triples())
    assert len(names_in(Path("/dev/fd"))) == before
