"""Health, Prometheus metrics, and the middleware that counts and logs requests."""

import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.registry import Collector
from pydantic import BaseModel, Field
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from computekg.errors import BackendError
from computekg.service.http.cache import ReplyCache
from computekg.service.http.request_log import RequestLog
from computekg.service.http.responses import NO_STORE
from computekg.service.http.state import CurrentSession
from computekg.service.http.work import Work
from computekg.service.reloading import Sessions
from computekg.sparql.pool import QueryPool

_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 30.0)
_CLIENT_LEFT = 499

router = APIRouter(tags=["service"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    snapshot: str
    stale: bool = Field(description="The store's newest commit could not be loaded, and the log says why.")


@router.get("/healthz", summary="Whether queries can be answered")
async def healthz(request: Request, response: Response, session: CurrentSession) -> Health:
    trouble = request.app.state.sessions.trouble
    if isinstance(trouble, BackendError):
        # This route needs no token, so it does not tell where the store is.
        raise HTTPException(503, "The external SPARQL store does not answer.")
    response.headers.update(NO_STORE)
    return Health(snapshot=session.snapshot.id, stale=trouble is not None)


@router.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    return Response(generate_latest(request.app.state.metrics.registry), 200, NO_STORE, CONTENT_TYPE_LATEST)


class Metrics(Collector):
    """Plain counts, made into metrics when scraped: the library's own counters take a lock on every request."""

    def __init__(self, sessions: Sessions, pool: QueryPool, work: Work, cache: ReplyCache) -> None:
        self._sessions, self._pool, self._work, self._cache = sessions, pool, work, cache
        self._requests: Counter[tuple[str, int]] = Counter()
        self._durations: defaultdict[str, list[int]] = defaultdict(lambda: [0] * (len(_BUCKETS) + 1))
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests[route, status] += 1
        self._durations[route][bisect_left(_BUCKETS, seconds)] += 1
        self._seconds[route] += seconds

    def collect(self) -> Iterator[Metric]:
        yield from self._of_requests()
        load, sessions, cache = self._pool.load(), self._sessions, self._cache
        yield GaugeMetricFamily("computekg_workers", "Query workers.", load.workers)
        yield GaugeMetricFamily("computekg_queries_running", "Queries in a worker now.", load.running)
        yield GaugeMetricFamily("computekg_queries_waiting", "Queries waiting for a worker.", load.waiting)
        yield GaugeMetricFamily("computekg_answers_running", "REST answers and pages in a thread.", self._work.running)
        yield GaugeMetricFamily("computekg_answers_waiting", "Those waiting for a thread.", self._work.waiting)
        yield CounterMetricFamily("computekg_workers_replaced", "Workers stopped and replaced.", load.replaced)
        yield CounterMetricFamily("computekg_cache_hits", "Replies from the cache.", cache.hits)
        yield CounterMetricFamily("computekg_cache_misses", "Replies that were not in the cache.", cache.misses)
        yield GaugeMetricFamily("computekg_cache_bytes", "Size of the reply cache.", cache.size)
        yield CounterMetricFamily("computekg_reloads", "Commits picked up.", sessions.reloads)
        yield CounterMetricFamily("computekg_reloads_failed", "Failures to load a commit.", sessions.failed_reloads)
        snapshot = GaugeMetricFamily("computekg_snapshot_info", "The snapshot being served.", labels=["id"])
        snapshot.add_metric([sessions.current.snapshot.id], 1)
        yield snapshot

    def _of_requests(self) -> Iterator[Metric]:
        requests = CounterMetricFamily("computekg_requests", "Requests answered.", labels=["route", "status"])
        for (route, status), count in self._requests.items():
            requests.add_metric([route, str(status)], count)
        yield requests
        durations = HistogramMetricFamily("computekg_request_seconds", "Time to answer.", labels=["route"])
        bounds = [*map(str, _BUCKETS), "+Inf"]
        for route, counts in self._durations.items():
            durations.add_metric([route], list(zip(bounds, accumulate(counts), strict=True)), self._seconds[route])
        yield durations


class Observed:
    """Middleware that counts each request under its route's template, which keeps the number of series bounded."""

    def __init__(self, app: ASGIApp, metrics: Metrics, log: RequestLog | None) -> None:
        self._app = app
        self._metrics = metrics
        self._log = log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, status = time.perf_counter(), _CLIENT_LEFT

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_noting_status)
        finally:
            seconds = time.perf_counter() - began
            self._metrics.count(getattr(scope.get("route"), "path", "other"), status, seconds)
            if self._log:
                self._log.add(scope, status, seconds)
