"""Publishing shows readers all of a snapshot or none of it, and touches nothing else."""

import itertools
from contextlib import closing

import httpx
import pytest

from benchmarks import peers
from computekg.errors import BackendError, ParameterError
from computekg.store.remote.publish import publish
from computekg.store.remote.store import Credentials, RemoteStore
from tests.store.invented import build, store_of, table
from tests.store.remote.front import Response, front

pytestmark = pytest.mark.slow

COUNT = "SELECT ?n { ?c infra:hasGPUCount ?n }"


@pytest.fixture(params=["oxigraph", "virtuoso"])
def peer(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def snapshot_of(tmp_path):
    return lambda rows: store_of(tmp_path / "store", build([table("mine", rows)])).open_snapshot()


def send(snapshot, peer, **options):
    return publish(snapshot, peer.url, Credentials(peer.user, peer.password), **options)


def rows_at(url, credentials=None):
    with closing(RemoteStore(url, credentials)) as store:
        return len(list(store.open_snapshot().select(COUNT)))


def graphs_at(peer):
    reply = httpx.post(
        peer.url,
        data={"query": "SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }"},
        headers={"Accept": "application/sparql-results+json"},
    )
    return {row["g"]["value"] for row in reply.json()["results"]["bindings"]}


def snapshots_at(peer):
    return {graph.split(":")[2] for graph in graphs_at(peer) if graph.startswith("urn:computekg:")}


def test_readers_see_the_old_snapshot_until_the_new_one_is_whole(peer, snapshot_of):
    send(snapshot_of(2), peer)
    seen = []
    done = send(snapshot_of(7), peer, batch_size=3, progress=lambda *_: seen.append(rows_at(peer.url)))
    assert seen == [2] * 7 + [7]
    assert (done.graphs, done.triples, done.unchanged, done.notes) == (2, 14, False, ())


def test_the_previous_snapshot_is_kept_and_an_older_one_fails_rather_than_look_empty(peer, snapshot_of):
    others = {graph for graph in graphs_at(peer) if not graph.startswith("urn:computekg:")}
    send(snapshot_of(1), peer)
    with closing(RemoteStore(peer.url)) as store:
        oldest = store.open_snapshot()
        second = send(snapshot_of(2), peer)
        assert len(list(oldest.select(COUNT))) == 1
        third = send(snapshot_of(3), peer)
        with pytest.raises(BackendError, match="no longer published"):
            oldest.select(COUNT)
    assert snapshots_at(peer) == {second.snapshot, third.snapshot}
    assert others <= graphs_at(peer)


def test_publishing_again_sends_nothing_and_going_back_works(peer, snapshot_of):
    first, second = snapshot_of(1), snapshot_of(2)
    assert [send(snapshot, peer).unchanged for snapshot in (first, first, second, first)] == [False, True, False, False]
    assert rows_at(peer.url) == 1


def test_an_interrupted_publish_is_unseen_and_cleared_away_by_the_next(peer, snapshot_of):
    def interrupt(*_):
        raise KeyboardInterrupt

    first = send(snapshot_of(1), peer)
    with pytest.raises(KeyboardInterrupt):
        send(snapshot_of(5), peer, batch_size=2, progress=interrupt)
    assert rows_at(peer.url) == 1
    third = send(snapshot_of(3), peer)
    assert snapshots_at(peer) == {first.snapshot, third.snapshot}


def test_of_two_overlapping_publishes_the_later_one_stands(oxigraph, snapshot_of):
    earlier, later = snapshot_of(5), [snapshot_of(2)]
    with pytest.raises(BackendError, match="Nothing was published"):
        send(earlier, oxigraph, batch_size=2, progress=lambda *_: later and send(later.pop(), oxigraph))
    assert earlier.id not in snapshots_at(oxigraph)
    assert rows_at(oxigraph.url) == 2


def test_sparql_update_serves_as_well(peer, snapshot_of):
    update_url = peer.url.replace("/query", "/update").replace("/sparql", "/sparql-auth")
    published = [send(snapshot_of(rows), peer, update_url=update_url).snapshot for rows in (1, 2, 600)]
    assert rows_at(peer.url) == 600
    assert snapshots_at(peer) == set(published[1:])


@pytest.mark.parametrize("path", ["", "/", "/store", "/update"])
def test_any_of_a_servers_addresses_will_do(oxigraph, snapshot_of, path):
    url = oxigraph.url.removesuffix("/query") + path
    publish(snapshot_of(len(path) + 1), url)
    assert rows_at(url) == len(path) + 1


def test_a_store_that_loses_triples_is_not_switched(oxigraph, snapshot_of):
    def lose_a_batch(request, forward):
        return Response(204) if b"mine-4" in request.body else forward()

    send(snapshot_of(1), oxigraph)
    lossy = snapshot_of(6)
    with front(oxigraph, lose_a_batch) as url, pytest.raises(BackendError, match=r"5 triples of .* instead of 6"):
        publish(lossy, url, batch_size=1)
    assert rows_at(oxigraph.url) == 1
    assert lossy.id not in snapshots_at(oxigraph)


def test_a_batch_that_is_too_large_goes_in_halves(oxigraph, snapshot_of):
    with front(oxigraph, lambda request, forward: Response(413) if len(request.body) > 2000 else forward()) as url:
        publish(snapshot_of(50), url)
    assert rows_at(oxigraph.url) == 50


def test_a_read_only_server_says_how_to_name_the_address_for_writes(oxigraph, snapshot_of):
    with (
        front(
            oxigraph, lambda request, forward: forward() if request.body.startswith(b"query=") else Response(404)
        ) as url,
        pytest.raises(BackendError, match=r"takes no writes at /store.*--store-url"),
    ):
        publish(snapshot_of(1), url)


@pytest.mark.parametrize(
    ("header", "variables"),
    [
        ("Basic YW5uOnNlY3JldA==", {"USER": "ann", "PASSWORD": "secret"}),
        ("Bearer secret", {"TOKEN": "secret"}),
    ],
)
def test_credentials_come_from_the_environment(oxigraph, snapshot_of, monkeypatch, header, variables):
    def guard(request, forward):
        return forward() if request.headers["Authorization"] == header else Response(401)

    with front(oxigraph, guard) as url:
        with pytest.raises(BackendError, match="401: it wants credentials"):
            publish(snapshot_of(4), url)
        for name, value in variables.items():
            monkeypatch.setenv(f"COMPUTEKG_ENDPOINT_{name}", value)
        publish(snapshot_of(4), url)
        assert rows_at(url) == 4


def test_credentials_in_the_address_work_and_are_never_shown(virtuoso, snapshot_of):
    done = publish(snapshot_of(2), virtuoso.url.replace("//", f"//dba:{virtuoso.password}@"))
    assert done.endpoint == virtuoso.url
    with pytest.raises(BackendError, match="refused the credentials") as refusal:
        publish(snapshot_of(3), virtuoso.url.replace("//", "//dba:mistaken@"))
    assert "mistaken" not in str(refusal.value) + repr(Credentials("dba", "mistaken", "mistaken"))
    assert rows_at(virtuoso.url) == 2


def test_a_server_that_is_down_or_no_address_is_an_error(snapshot_of):
    snapshot = snapshot_of(1)
    with pytest.raises(BackendError, match="is down"):
        publish(snapshot, f"http://{peers.HOST}:{peers.free_ports(1)[0]}/query")
    for url in ("localhost:7878", "file:///tmp/graph", "http://", "http://127.0.0.1:port/"):
        with pytest.raises(ParameterError, match="must be a web address"):
            publish(snapshot, url)


def test_a_busy_store_is_waited_for(oxigraph, snapshot_of):
    busy = {
        1: Response(429),
        5: Response(503, retry_after="1"),
        9: Response(429, retry_after="Wed, 21 Oct 2015 07:28:00 GMT"),
        10: Response(503, retry_after="0"),
    }
    turns, steps = itertools.count(1), []
    with front(oxigraph, lambda _, forward: busy.get(next(turns)) or forward()) as url:
        publish(snapshot_of(11), url, progress=lambda step, *_: steps.append(step))
    assert rows_at(oxigraph.url) == 11
    assert [step.split()[-2] for step in steps if "busy" in step] == ["0.1", "1.0", "0.1", "0.2"]


def test_a_wait_past_the_time_for_a_request_is_not_begun(oxigraph, snapshot_of):
    with (
        front(oxigraph, lambda *_: Response(503, retry_after="3600")) as url,
        pytest.raises(BackendError, match=r"answered 503.*Waiting 3600 s more would pass the 300 s"),
    ):
        publish(snapshot_of(1), url)
