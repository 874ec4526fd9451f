"""Puts the questions to computekg and to the peers, and times an engine only once its answers are ours."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from pathlib import Path

import httpx

from benchmarks.client import TIMEOUT_SECONDS, Server, Timing
from benchmarks.generator import World
from benchmarks.meter import cpu_seconds, peak_mb, tree
from benchmarks.peers import START_SECONDS
from benchmarks.questions import LOOKUP, QUESTIONS, WORDINGS, Case, Question, Rows, same_rows
from benchmarks.rivals import OXIGRAPH_ON_DISK, VIRTUOSO, Graphs, Rival, empty_fastapi
from benchmarks.serving import running_service

ASKED = (*WORDINGS, *QUESTIONS, LOOKUP)
Outcome = Timing | str
"""The text says why there is no timing."""

_OURS = "computekg's /sparql"
_SLOW_REQUEST_SECONDS = 3
_HASTY_SECONDS = 0.5
_MOST_REPEATS = 5000
_IDLE_SHARE = 0.1


class WrongAnswerError(Exception):
    pass


@dataclass
class Engine:
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    peak_mb: float | None = None


@dataclass
class Reads:
    ready_seconds: float
    rest: Engine = field(default_factory=Engine)
    first: Engine = field(default_factory=Engine)
    """The first round of each REST question, on a server that has just started."""
    sparql: Engine = field(default_factory=Engine)
    first_query: Timing | None = None
    """A SPARQL lookup in a worker that has yet to open the snapshot."""
    load_seconds: float = 0
    """From then until the worker has the graph in memory."""
    rivals: dict[str, Engine] = field(default_factory=dict)
    repeated: dict[str, Timing] = field(default_factory=dict)
    empty_route: Timing | None = None


class Examination:
    """The first round of each question is for checking answers. The others, all different, are for timing."""

    def __init__(self, world: World, seconds: float) -> None:
        self.seconds = seconds
        self._rounds = {question: question.rounds(world) for question in ASKED}
        self._expected: dict[Question, list[Rows]] = {}

    def learn_answers(self, ours: Server, question: Question) -> Timing:
        timing, bodies = ours.ask([[question.rest_target(case) for case in self._rounds[question][0]]])
        self._expected[question] = [question.rest_rows(body) for body in bodies]
        if not any(self._expected[question]):
            raise WrongAnswerError(f"'{question.name}' has only empty answers, which would prove nothing.")
        return timing

    def time_rest(self, ours: Server, question: Question) -> Timing:
        return self._time(ours, question, question.rest_target)

    def time_sparql(self, servers: Mapping[str, Server]) -> dict[str, Engine]:
        """They take turns at each question, since a machine's speed drifts from one minute to the next."""
        engines = {name: Engine(dict.fromkeys((question.name for question in ASKED), "not asked")) for name in servers}
        answering = dict(servers)
        for question in reversed(ASKED):  # The dearest come last.
            for name, server in list(answering.items()):
                try:
                    engines[name].outcomes[question.name] = self._check_and_time(name, server, question)
                except TimeoutError:
                    # It may never stop working on that query, and would spoil the next one's figures.
                    engines[name].outcomes[question.name] = f"no answer in {TIMEOUT_SECONDS} s"
                    del answering[name]
        for name, server in servers.items():
            engines[name].peak_mb = peak_mb(server.pid)
        return engines

    def _check_and_time(self, name: str, server: Server, question: Question) -> Timing:
        """With no time to spend, or an engine that takes seconds for one answer, the checked answers are the timing."""
        cases, target = self._rounds[question][0], partial(_sparql_target, name, server, question)
        patience = 2 * _SLOW_REQUEST_SECONDS if self.seconds else _HASTY_SECONDS
        timing, bodies = server.ask(([target(case)] for case in cases), patience)
        for case, ours, body in zip(cases, self._expected[question], bodies, strict=False):
            if not same_rows(ours, theirs := question.sparql_rows(body)):
                raise WrongAnswerError(f"'{question.name}' for {case}:\nREST gives {ours}\n{name} gives {theirs}")
        return self._time(server, question, target) if self.seconds and len(bodies) == len(cases) else timing

    def _time(self, server: Server, question: Question, target: Callable[[Case], str]) -> Timing:
        return server.ask(([target(case) for case in cases] for cases in self._rounds[question][1:]), self.seconds)[0]

    def time_repeats(self, server: Server, target: str) -> Timing:
        server.ask([[target]])
        return server.ask(repeat([target], _MOST_REPEATS), self.seconds)[0]

    def first_case(self, question: Question) -> Case:
        return self._rounds[question][0][0]


def _sparql_target(name: str, server: Server, question: Question, case: Case) -> str:
    return server.sparql_target(question.query(case, for_virtuoso=name == VIRTUOSO.name))


def measure_reads(
    store: Path, graphs: Graphs, exam: Examination, rivals: Sequence[Rival], say: Callable[[str], None]
) -> Reads:
    """The peers run one at a time. Our /sparql takes turns with Oxigraph on disk, and is otherwise idle."""
    started, folder = time.perf_counter(), graphs.default_graph.parent
    with running_service(store) as service:
        ours = Server(f"{service.url}/sparql", service.process.pid)
        reads = Reads(await_idle(ours) - started)
        reads.first.outcomes = {question.name: exam.learn_answers(ours, question) for question in ASKED}
        if rivals:
            started = time.perf_counter()
            reads.first_query, _ = ours.ask([[ours.sparql_target(LOOKUP.query(exam.first_case(LOOKUP)) + " #")]])
            reads.load_seconds = await_idle(ours) - started
        for rival in rivals:
            say(rival.name)
            beside = {_OURS: ours} if rival is OXIGRAPH_ON_DISK else {}
            engines = _examine(rival, beside, folder / rival.name.replace(" ", "-"), graphs, exam)
            reads.rivals[rival.name], reads.sparql = engines[rival.name], engines.get(_OURS, reads.sparql)
        say("REST")
        reads.rest.outcomes = {question.name: exam.time_rest(ours, question) for question in ASKED}
        if hits := _cache_hits(ours):
            raise RuntimeError(f"The reply cache answered {hits} requests that should all have been new.")
        with empty_fastapi(folder / "fastapi") as empty:
            reads.empty_route = exam.time_repeats(Server(empty.url, empty.process.pid), "/")
        question, case = QUESTIONS[0], exam.first_case(QUESTIONS[0])
        targets = {"REST": question.rest_target(case), "SPARQL": ours.sparql_target(question.query(case))}
        reads.repeated = {name: exam.time_repeats(ours, target) for name, target in targets.items()}
        reads.rest.peak_mb = peak_mb(ours.pid)
    return reads


def _examine(
    rival: Rival, beside: Mapping[str, Server], folder: Path, graphs: Graphs, exam: Examination
) -> dict[str, Engine]:
    try:
        with rival.start(folder, graphs) as peer:
            return exam.time_sparql({rival.name: Server(peer.url, peer.process.pid), **beside})
    except (TimeoutError, httpx.TimeoutException):
        return {rival.name: Engine({question.name: f"not loaded in {START_SECONDS} s" for question in ASKED})}


def await_idle(server: Server) -> float:
    """When it had its index full and its workers started: a small graph is served before that."""
    pause = 0.2
    for _ in range(int(TIMEOUT_SECONDS / pause)):
        now, before = time.perf_counter(), cpu_seconds(tree(server.pid))
        time.sleep(pause)
        if cpu_seconds(tree(server.pid)) - before < _IDLE_SHARE * pause:
            return now
    raise RuntimeError("The service is still busy, though nothing has been asked.")


def _cache_hits(ours: Server) -> int:
    (metrics,) = ours.ask([["/metrics"]])[1]
    (hits,) = re.findall(rb"^computekg_cache_hits_total (\S+)", metrics, re.MULTILINE)
    return int(float(hits))
