"""The bounds on REST, pages and downloads, through a real server in which `why` can be made to run for ever."""

import asyncio
import json
import socket
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from http.client import HTTPConnection, IncompleteRead
from urllib.parse import urlencode, urlsplit

import httpx
import pyoxigraph as ox
import pytest

import computekg
from benchmarks.serving import running_service
from computekg.collector import without_collection
from computekg.errors import LimitError
from computekg.limits import Limits
from computekg.service.http.departure import UntilClientLeaves
from computekg.service.http.interruptible import Interruptible
from computekg.service.http.work import Work
from computekg.service.rest.serializing import to_json
from tests.service.graphs import eventually, metric, problem

pytestmark = pytest.mark.slow

RUNAWAY_WHY = """
import functools, sys, time
if "serve" in sys.orig_argv:
    from computekg.analysis.questions import QUESTIONS
    question, real = QUESTIONS["why"], QUESTIONS["why"].answer

    @functools.wraps(real)
    def why(index, params):
        held = []
        while params.subject in ("endless", "greedy"):
            held += [bytes(10_000_000)] if params.subject == "greedy" else []
            time.sleep(0.01)
        if params.subject == "slow":
            time.sleep(0.4)
            params = params.model_copy(update={"subject": "tsmc"})
        return real(index, params)

    vars(question)["answer"] = why
"""
TRACED_AFTER_EACH_ENDING = """
import sys, threading
from computekg.service.http.interruptible import Interruptible

def stopped_by_another_thread():
    threading.Thread(target=call.stop).start()
    while True:
        pass

for work, is_stopped_first in ((int, False), (int, True), (stopped_by_another_thread, False)):
    call = Interruptible(work)
    if is_stopped_first:
        call.stop()
    outcome = call.run()
    sys.settrace(lambda *event: None)
    print((lambda: outcome)())
    sys.settrace(None)
"""
MEGABYTES = "/sparql?" + urlencode({"query": "SELECT * { ?s ?p ?o . ?a ?b ?c } LIMIT 6000"})


def why(subject, route="/api/v1/why"):
    return f"{route}?subject={subject}&relation=a&object=ckg:Organization"


@pytest.fixture(scope="module")
def serve(catalogue_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runaway")
    (folder / "sitecustomize.py").write_text(RUNAWAY_WHY)
    with ExitStack() as stack:

        def start(*flags):
            started = running_service(catalogue_store, "--cache-mb", 0, *flags, env={"PYTHONPATH": str(folder)})
            service = stack.enter_context(started)
            stack.callback(lambda: pytest.fail(log) if "Traceback" in (log := service.log.read_text()) else None)
            return stack.enter_context(httpx.Client(base_url=service.url, timeout=60))

        yield start


@pytest.fixture(scope="module")
def patient(serve):
    flags = ("--query-timeout", 600, "--waiting-queries", 6, "--query-memory-mb", 300)
    return serve(*flags, "--pending-mb", 4, "--send-timeout", 2)


@pytest.fixture(scope="module")
def strict(serve):
    return serve("--query-timeout", 0.5, "--result-size-mb", 0.005)


def begun(client, target):
    """A request whose reply nobody reads yet."""
    connection = HTTPConnection(urlsplit(str(client.base_url)).netloc, timeout=60)
    connection.connect()
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    connection.request("GET", target)
    return closing(connection)


def load(client):
    return metric(client, "computekg_answers_running"), metric(client, "computekg_answers_waiting")


def test_time_runs_out_for_rest_and_for_a_page_and_the_work_stops(strict):
    assert problem(strict.get(why("endless")), 503)["limit"] == "query_timeout"
    page = strict.get(why("endless", "/why"))
    assert (page.status_code, page.headers["content-type"][:9]) == (503, "text/html")
    assert "--query-timeout" in page.text
    eventually(lambda: load(strict) == (0, 0))


@pytest.mark.parametrize(
    "target",
    ["/api/v1/accelerators", "/api/v1/accelerators?format=csv", "/api/v1/search?q=a&limit=200", "/accelerators"],
)
def test_an_answer_past_the_size_limit_is_refused_whole(strict, target):
    refusal = eventually(lambda: (reply := strict.get(target)) and "--query-timeout" not in reply.text and reply)
    assert refusal.status_code == 503 and "--result-size-mb" in refusal.text
    assert strict.get("/api/v1/search?q=tsmc&limit=1").status_code == 200


def test_an_answer_that_keeps_taking_memory_is_stopped(patient):
    assert problem(patient.get(why("greedy")), 503)["limit"] == "query_memory_mb"


def test_slow_work_blocks_no_quick_request_and_stops_when_its_clients_leave(patient):
    quick = ["/api/v1/entities/tsmc", "/api/v1/organizations", why("tsmc"), "/id/tsmc"]
    assert [patient.get(target).status_code for target in quick] == [200] * 4
    with ExitStack() as clients:
        for _ in range(7):
            clients.enter_context(begun(patient, why("endless")))
        eventually(lambda: load(patient) == (2, 5) and patient.get(why("tsmc")) and load(patient) == (2, 5))
        assert [patient.get(target, timeout=20).status_code for target in quick] == [200] * 4
        clients.enter_context(begun(patient, why("endless")))
        eventually(lambda: load(patient) == (2, 6))
        refusal = patient.get(why("endless"))
        assert problem(refusal, 503)["limit"] == "waiting_queries" and "retry-after" in refusal.headers
    eventually(lambda: load(patient) == (0, 0))


def test_slow_work_that_was_put_off_is_answered_in_its_turn(patient):
    with ThreadPoolExecutor(5) as threads:
        replies = list(threads.map(patient.get, [why("slow")] * 5))
    assert [reply.json()["holds"] for reply in replies] == [True] * 5


def test_a_stalled_download_holds_its_share_of_memory_only_until_the_timeout(patient):
    with begun(patient, MEGABYTES) as stalled:
        response = stalled.getresponse()
        plain = {"accept-encoding": "identity"}
        refusal = patient.get(MEGABYTES, headers=plain)
        assert problem(refusal, 503)["limit"] == "pending_mb" and "retry-after" in refusal.headers
        assert patient.get("/api/v1/entities/tsmc").status_code == 200
        eventually(lambda: patient.get(MEGABYTES, headers=plain).status_code == 200)
        with pytest.raises((IncompleteRead, ConnectionResetError)):
            response.read()


def test_a_slow_but_steady_download_outlasts_the_timeout(patient):
    with begun(patient, MEGABYTES) as slow:
        response, body, pause = slow.getresponse(), b"", threading.Event()
        while piece := response.read(int(response.headers["content-length"]) // 15):
            body += piece
            pause.wait(0.2)
    assert len(json.loads(body)["results"]["bindings"]) == 6000


def test_an_interrupt_never_reaches_a_threads_next_call():
    with ThreadPoolExecutor(1) as thread:
        for length in range(0, 40_000, 100):
            call = Interruptible(lambda length=length: sum(number for number in range(length)))
            running, following = thread.submit(call.run), thread.submit(lambda: sum(n for n in range(100)))
            threading.Event().wait(0.0002)
            while not running.done():
                call.stop()
                threading.Event().wait(0.0001)
            assert running.result() in (None, (sum(range(length)),))
            assert following.result() == 4950


def test_stopping_a_call_frees_no_iterator_of_oxigraph_in_another_thread(monkeypatch):
    store, strays = ox.Store(), []
    monkeypatch.setattr(sys, "unraisablehook", lambda complaint: strays.append(str(complaint.exc_value)))

    def step():
        solutions = store.query("SELECT * {}")
        return sum(number for number in range(3000)), id(solutions)

    def work():
        while True:
            step()

    calls = [Interruptible(work) for _ in range(4)]
    with ThreadPoolExecutor(len(calls)) as threads:
        for call, running in zip(calls, [threads.submit(call.run) for call in calls], strict=True):
            while wait([running], 0.01).not_done:
                # The other threads get to run after each step of the stopping one.
                sys.setprofile(lambda frame, event, _: event == "c_return" and time.sleep(0.001))
                call.stop()
                sys.setprofile(None)
    assert not strays


def test_a_refused_answer_is_freed_without_the_garbage_collector():
    built = weakref.WeakSet()

    def too_large():
        built.add(answer := threading.Event())
        raise Limits().exceeded("result_size_mb", repr(answer))

    with without_collection(), pytest.raises(LimitError):
        try:
            asyncio.run(Work(Limits()).run("route", too_large))
        finally:
            assert not built


def test_a_slow_request_is_freed_without_the_garbage_collector():
    async def request():
        with (watch := UntilClientLeaves(asyncio.Event().wait)):
            await asyncio.sleep(0.06)
        return weakref.ref(watch)

    with without_collection():
        assert asyncio.run(request())() is None


def test_a_debugger_or_a_coverage_tool_can_trace_after_a_call_however_it_ended():
    ended = subprocess.run([sys.executable, "-c", TRACED_AFTER_EACH_ENDING], capture_output=True, text=True, timeout=60)
    assert ended.stdout.split() == ["(0,)", "None", "None"], ended.stderr


@pytest.mark.parametrize("limit", [0, 25, 26, 50, 51, 1000])
def test_a_reply_written_in_pieces_has_the_same_bytes(catalogue_store, limit):
    with computekg.open(catalogue_store) as graph:
        replies = [graph.list("organizations", limit=limit), graph.show("tsmc"), graph.deps("B200", limit=limit)]
        replies.append(graph.chokepoints(limit=limit))
    for reply in replies:
        assert to_json(reply, Limits()) == reply.model_dump_json().encode()
