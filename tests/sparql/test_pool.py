"""No query gets past a limit, reaches the network, or leaves the pool worse off."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from contextlib import closing

import psutil
import pyoxigraph as ox
import pytest
from hypothesis import given
from hypothesis import strategies as st

from computekg.errors import LimitError, QueryError
from computekg.limits import Limits
from computekg.sparql import vetting
from computekg.sparql.database import Database
from computekg.sparql.pool import QueryPool, Worker
from computekg.sparql.query import CSV, N_TRIPLES, Job, Query
from computekg.store.disk import DamageError
from computekg.store.local import LocalStore
from tests.service.graphs import (
    COUNT,
    DEEP,
    EDITION,
    GREEDY,
    HUGE,
    ITEMS,
    RUNAWAY,
    SLOW_TO_PARSE,
    commit_graph,
    eventually,
)
from tests.sparql.running import run_query

pytestmark = pytest.mark.slow

SERVICE_SPELLINGS = [
    "ASK { SERVICE <URL> { ?s ?p ?o } }",
    "ASK{sErViCe<URL>{?s ?p ?o}}",
    "ASK { SERVICE SILENT <URL> { ?s ?p ?o } }",
    "ASK { SERVICESILENT<URL>{ ?s ?p ?o } }",
    "ASK { SERVICE # note\n <URL> # note\r{ ?s ?p ?o } }",
    "PREFIX : <URL> ASK { SERVICE:a { ?s ?p ?o } }",
    "PREFIX : <URL> PREFIX service: <URL> ASK { service:a { ?s ?p ?o } }",
    "BASE <URL> ASK { SERVICE <> { ?s ?p ?o } }",
    "ASK { VALUES ?u { <URL> } SERVICE ?u { ?s ?p ?o } }",
    "ASK { OPTIONAL { ?s ?p 1SERVICE<URL>{ ?s ?p ?o } } }",
    "ASK { OPTIONAL { ?s ?p true.SERVICE<URL>{ ?s ?p ?o } } }",
    "ASK { OPTIONAL { ?s ?p <a:#> } SERVICE <URL> { ?s ?p ?o } }",
    "ASK { OPTIONAL { ?s ?p '''a'#''' } SERVICE <URL> { ?s ?p ?o } }",
    r"ASK { OPTIONAL { ?s ?p id:a\# } SERVICE <URL> { ?s ?p ?o } }",
    "SELECT (EXISTS { SERVICE <URL> { ?s ?p ?o } } AS ?e) {}",
    "CONSTRUCT { ?s ?p ?o } { { SELECT * { SERVICE <URL> { ?s ?p ?o } } } }",
    r"ASK { \u0053ERVICE <URL> { ?s ?p ?o } }",
    r"ASK { SERVIC\U00000045 <URL> { ?s ?p ?o } }",
]


@pytest.fixture(scope="module")
def snapshot(small_store):
    with LocalStore(small_store).open_snapshot() as snapshot:
        yield snapshot


@pytest.fixture(scope="module")
def pool():
    pool = QueryPool(Limits(query_memory_mb=64, result_size_mb=1, waiting_queries=1), 1)
    yield pool
    pool.close()


def count(pool, snapshot):
    return int(pool.run(snapshot, Query(COUNT, CSV)).body.split()[1])


def test_run_query_gives_the_form_and_the_format_that_suits_it(snapshot):
    result = run_query(snapshot, "# SELECT\nBASE <a:> describe id:acme", Limits(), CSV, N_TRIPLES)
    assert (result.form, result.media_type, result.body.count(b"\n")) == ("describe", N_TRIPLES, 4)


@pytest.mark.parametrize(
    ("query", "limit"),
    [(GREEDY, "query_memory_mb"), (HUGE, "result_size_mb"), ("é" * 600_000, "query_text_mb")],
    ids=len,
)
def test_a_limit_is_named_and_the_next_query_is_answered(pool, snapshot, query, limit):
    with pytest.raises(LimitError) as refusal:
        pool.run(snapshot, Query(query))
    assert refusal.value.limit == limit
    assert count(pool, snapshot) == ITEMS


@pytest.mark.parametrize("query", [RUNAWAY, SLOW_TO_PARSE], ids=["evaluating", "parsing"])
def test_time_runs_out(snapshot, query):
    with pytest.raises(LimitError, match=r"query time limit of 0\.2 s"):
        run_query(snapshot, query, Limits(query_timeout=0.2))


def test_a_query_that_crashes_the_parser_is_the_querys_fault(pool, snapshot):
    with pytest.raises(QueryError, match="too deeply"):
        pool.run(snapshot, Query(DEEP))
    assert count(pool, snapshot) == ITEMS


def test_the_queue_is_bounded_and_cancelling_frees_it(pool, snapshot):
    async def overfill():
        tasks = [asyncio.create_task(pool.run_async(snapshot, Query(RUNAWAY))) for _ in range(2)]
        await asyncio.sleep(0)
        with pytest.raises(LimitError, match="waiting queries limit of 1"):
            await pool.run_async(snapshot, Query(COUNT))
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    asyncio.run(overfill())
    assert count(pool, snapshot) == ITEMS
    assert pool.load()[1:3] == (0, 0)


def test_a_query_does_not_wait_for_ever(snapshot, monkeypatch):
    monkeypatch.setattr("computekg.sparql.pool.SHORTEST_PATIENCE", 0)

    async def crowd():
        queries = [pool.run_async(snapshot, Query(RUNAWAY)) for _ in range(5)]
        return await asyncio.gather(*queries, return_exceptions=True)

    with closing(QueryPool(Limits(query_timeout=0.2), 1)) as pool:
        first, *_, last = asyncio.run(crowd())
    assert (first.limit, last.limit) == ("query_timeout", "waiting_queries")


def test_service_is_refused_in_every_spelling(pool, snapshot, bystander):
    for spelling in SERVICE_SPELLINGS:
        with pytest.raises(QueryError, match="SERVICE is never allowed"):
            pool.run(snapshot, Query(spelling.replace("URL", bystander.url)))
    assert bystander.calls == []


def test_from_names_local_graphs_only(pool, snapshot, bystander, tmp_path):
    (tmp_path / "data.nt").write_text("<a:a> <a:b> <a:c> .\n")
    query = f"ASK FROM <{bystander.url}> FROM <{(tmp_path / 'data.nt').as_uri()}> {{ ?s ?p ?o }}"
    assert json.loads(pool.run(snapshot, Query(query)).body)["boolean"] is False
    assert bystander.calls == []


def test_the_word_service_is_allowed_where_it_is_no_keyword(pool, snapshot):
    query = (
        'PREFIX service: <a:service> SELECT ?service { BIND(CONCAT("SERVICE ", STR(service:)) AS ?service) } #SERVICE'
    )
    assert pool.run(snapshot, Query(query, CSV)).body == b"service\r\nSERVICE a:service\r\n"


@pytest.mark.parametrize(
    "hidden",
    [r"ASK { # \u000A SERVICE <URL> {}" + "\n}", r'ASK { ?s ?p "\u0022 SERVICE <URL> {} ?s ?p \u0022" }'],
)
def test_a_clause_that_only_other_engines_would_see_is_refused_for_them(bystander, hidden):
    worker = Worker()
    try:
        with pytest.raises(QueryError, match="SERVICE is never allowed"):
            worker.run(Job(Query(hidden.replace("URL", bystander.url)), Limits()))
    finally:
        worker.close()


@pytest.mark.skipif(sys.platform != "linux", reason="seccomp is Linux's")
def test_the_backstop_holds_without_the_guard(bystander):
    query = f"ASK {{ SERVICE <{bystander.url}> {{ ?s ?p ?o }} }}"
    program = (
        "import sys, pyoxigraph; from computekg.confinement import forbid_sockets;"
        "forbid_sockets(); pyoxigraph.Store().query(sys.argv[1])"
    )
    confined = subprocess.run([sys.executable, "-c", program, query], capture_output=True, text=True)
    assert "Operation not permitted" in confined.stderr
    assert bystander.calls == []
    with pytest.raises((OSError, RuntimeError)):
        ox.Store().query(query)
    assert bystander.calls == ["/"], "the engine itself does make the request"


@pytest.mark.skipif(sys.platform != "linux", reason="seccomp is Linux's")
def test_a_filter_that_cannot_be_installed_is_reported_once():
    program = """if True:
        from computekg import child, confinement
        confinement._SOCKET_CALLS = {"x86_64": (0xC000003E, 157), "aarch64": (0xC00000B7, 167)}  # prctl
        confinement.forbid_sockets()
        print([child.Child().call(int, 60) for _ in range(2)])"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "[0, 0]\n"
    assert done.stderr.count("seccomp filter was not installed: Operation not permitted") == 1


def test_a_passing_snapshot_displaces_nothing_and_a_released_one_is_let_go(snapshot, tmp_path):
    commit_graph(tmp_path, "tagged")
    with closing(QueryPool(Limits(), 1)) as pool, LocalStore(tmp_path).open_snapshot() as tagged:
        pool.start()
        assert count(pool, snapshot) == ITEMS
        (worker,) = pool._idle
        eventually(lambda: worker.call(is_in_memory, 60))
        assert pool.run(tagged, Query(EDITION, CSV), keep_open=False).body.split()[1] == b"tagged"
        assert not any(str(tmp_path) in file.path for file in psutil.Process(worker._process.pid).open_files())
        pool.release(tagged)
        assert pool.run(snapshot, Query(EDITION, CSV)).body.split()[1] == b"first"
        assert worker.call(is_in_memory, 60)
        assert pool.run(tagged, Query(EDITION, CSV)).body.split()[1] == b"tagged"
        pool.release(tagged)
        assert [each.directory for each in pool._idle] == [None]


def is_in_memory():
    from computekg.sparql.worker import EVALUATOR

    return EVALUATOR._kept.memory is not None


def flip_a_byte(table):
    content = bytearray(table.read_bytes())
    content[len(content) // 4] ^= 0xFF
    table.write_bytes(content)


@pytest.mark.parametrize("query", ["SELECT (COUNT(*) AS ?n) { ?s ?p ?o }", "SELECT * { ?s ?p ?o }"])
def test_decay_of_an_open_snapshot_is_not_blamed_on_the_query(small_store, tmp_path, query):
    store = LocalStore(shutil.copytree(small_store, tmp_path / "store"))
    with store.open_snapshot() as snapshot, closing(QueryPool(Limits(query_memory_mb=64), 1)) as pool:
        for table in snapshot.path.glob("*.sst"):
            before = table.stat()
            flip_a_byte(table)
            os.utime(table, ns=(before.st_atime_ns, before.st_mtime_ns))
        for text in (query, "ASK {}"):
            with pytest.raises(DamageError, match="verify --repair"):
                pool.run(snapshot, Query(text))


@pytest.mark.parametrize("keep_open", [True, False])
def test_a_write_to_an_open_snapshot_is_found_though_no_query_fails(small_store, tmp_path, keep_open):
    store = LocalStore(shutil.copytree(small_store, tmp_path / "store"))
    with store.open_snapshot() as snapshot, closing(QueryPool(Limits(), 1)) as pool:
        table = next(snapshot.path.glob("*.sst"))
        os.utime(table, (0, 0))
        assert count(pool, snapshot) == ITEMS
        flip_a_byte(table)
        with pytest.raises(DamageError, match=table.name):
            pool.run(snapshot, Query("ASK {}"), keep_open=keep_open)


def test_a_graph_that_was_damaged_while_it_loaded_is_not_kept(small_store, tmp_path):
    with LocalStore(shutil.copytree(small_store, tmp_path / "store")).open_snapshot() as snapshot:
        database = Database(str(snapshot.path), snapshot.stamp)
        with next(snapshot.path.glob("*.sst")).open("ab") as table:
            table.write(b"x")
        with pytest.raises(DamageError):
            database.load(1e9)
        assert database.memory is None


def test_a_snapshot_of_many_tables_can_be_queried(tmp_path):
    """RocksDB opens most of its tables on first use, which rules out a cap on open files as the backstop."""
    database = ox.Store(tmp_path)
    for batch in range(3):
        node = ox.NamedNode(f"a:{batch}")
        database.bulk_extend([ox.Quad(node, node, node), ox.Quad(node, node, node, node)])
    del database
    assert len(list(tmp_path.glob("*.sst"))) > 16
    worker = Worker()
    try:
        query = Query("SELECT (COUNT(*) AS ?n) { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }", CSV)
        assert worker.run(Job(query, Limits(), str(tmp_path))).body == b"n\r\n6\r\n"
    finally:
        worker.close()


@given(st.lists(st.sampled_from([*"{}()<>#\"'\\\n .;?:é", "SELECT", "ASK", "PREFIX", "?s", "id:a", "\\u", "*"])))
def test_any_text_is_accepted_or_refused_with_a_place(pieces):
    try:
        vetting.vet(Query("".join(pieces)))
    except QueryError as refusal:
        assert str(refusal).startswith("Syntax error at line ")
    else:
        assert vetting.form_of(Query("".join(pieces))) in ("select", "ask")
