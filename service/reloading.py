"""Follows the store's commits: each new Session is built off the event loop while the old one serves."""

import asyncio
import gc
import logging
import os
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import cast

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from computekg.collector import HiddenGarbage
from computekg.errors import ComputekgError, NotFoundError, OutdatedError
from computekg.limits import MB
from computekg.service.allocator import give_back_memory
from computekg.service.citing import TagParameter, citing
from computekg.service.forms import peek_at_form
from computekg.service.http.state import SESSION_KEY, TAG_KEY
from computekg.service.tagged import EarlierSessions, Tags
from computekg.session import Session
from computekg.sparql.pool import QueryPool
from computekg.store.backend import Backend, Snapshot
from computekg.store.layout import Layout, commit_number
from computekg.store.local import LocalSnapshot, LocalStore
from computekg.store.tags import Tag

Refuse = Callable[[Request, Exception], Awaitable[Response]]

SMALL_SNAPSHOT = 64 * MB
"""On disk. All the public data sets together take 26 MB."""

_SECONDS_BETWEEN_POLLS = 1.0
_SECONDS_BETWEEN_LOOKS = 0.01
_SECONDS_BEFORE_RETRY = 10.0
_SECONDS_OF_PATIENCE = 5.0
# Failed requests leave cycles. A full collection stops every thread, so it waits until they weigh on the heap.
_MOST_GROWTH = 1.15

_log = logging.getLogger(__name__)


class _Pointer:
    """A local store's current commit, at the cost of one system call while it stays the same."""

    def __init__(self, store: LocalStore) -> None:
        self._store = store
        self._file = str(Layout(store.directory).pointer)
        self._stamp: tuple[int, int] | None = None
        self._id = ""

    def current_id(self) -> str:
        status = os.stat(self._file)  # noqa: PTH116 (pathlib would double the cost)
        stamp = status.st_ino, status.st_ctime_ns
        if stamp != self._stamp:
            self._id, self._stamp = self._store.current_id(), stamp
        return self._id


class Sessions:
    """The current Session, and older ones until their last request ends. Used on the event loop only.

    A small snapshot is served as soon as it is open, so that the request after a commit sees it; its index fills in
    the background, and an answer loads whatever it cannot wait for. A large one is served once its index is full.
    """

    def __init__(self, backend: Backend, pool: QueryPool) -> None:
        self._backend = backend
        self._pool = pool
        self._pointer = _Pointer(backend) if isinstance(backend, LocalStore) else None
        self._tags = Tags(backend) if isinstance(backend, LocalStore) else None
        self._earlier = (
            EarlierSessions(backend, pool, self._close_if_unused) if isinstance(backend, LocalStore) else None
        )
        self._warmer = ThreadPoolExecutor(1, "index")
        self._leftovers = HiddenGarbage(_MOST_GROWTH)
        self._users: Counter[Session] = Counter()
        self._opening: asyncio.Task[None] | None = None
        self._upcoming: Session | None = None
        self._failed_id: str | None = None
        self._retry_at = 0.0
        self._closed = False
        self.trouble: Exception | None = None
        """Why the newest commit may not be the one served."""
        self.reloads = 0
        self.failed_reloads = 0
        self.current, is_ready = self._open()
        if _is_rebuilt(self.current.snapshot) and not self.current.index.is_warm:
            gc.collect()  # A build leaves large cycles, and no request is waiting yet.
        if not is_ready:
            self._fill_index(self.current)

    async def catch_up(self) -> None:
        """Wait, for a moment at most, until the newest commit has been opened."""
        if not self._pointer:
            return
        try:
            newest = self._pointer.current_id()
        except (ComputekgError, OSError):
            return  # The poll reports it.
        # Twice, since what is being opened may be the commit before.
        for _ in range(2):
            if newest == self.current.snapshot.id or not (opening := self._opening_for(newest)):
                return
            await asyncio.wait([opening], timeout=_SECONDS_OF_PATIENCE)

    async def reach(self, snapshot_id: str) -> None:
        """Wait until this commit or a later one is served, or until loading it has failed."""
        wanted = commit_number(snapshot_id)
        while not self._closed and commit_number(self.current.snapshot.id) < wanted:
            if self._failed_id and commit_number(self._failed_id) >= wanted:
                return
            self._opening_for(snapshot_id)
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

    def local_store(self) -> LocalStore:
        if not isinstance(self._backend, LocalStore):
            raise NotFoundError("A replica has no tags and no history. Ask the server that has the store.")
        return self._backend

    async def acquire(self, tag_name: str | None = None) -> tuple[Session, Tag | None]:
        """The session of a tag; or else the current one, with a tag of its snapshot if there is any."""
        if tag_name is None:
            session, tag = self.current, self._tags.of_commit(self.current.snapshot.id) if self._tags else None
        else:
            tag = self._tags.named(tag_name) if self._tags else self.local_store().tag(tag_name)
            session = await self._session_of(tag.commit.id, tag_name)
        self._users[session] += 1
        return session, tag

    @asynccontextmanager
    async def at(self, point: str) -> AsyncIterator[Session]:
        """The session of a tag or of a kept commit."""
        session = await self._session_of(self.local_store().commit_at(point).id, point)
        self._users[session] += 1
        try:
            yield session
        finally:
            self.release(session)

    async def _session_of(self, commit_id: str, point: str) -> Session:
        if commit_id == self.current.snapshot.id or not self._earlier:
            return self.current
        return await self._earlier.get(commit_id, point)

    def release(self, session: Session) -> None:
        self._users[session] -= 1
        if session is not self.current and not (self._earlier and session in self._earlier):
            self._close_if_unused(session)

    def release_from(self, scope: Scope) -> None:
        """Takes away a request's session, if it still has one. An idle connection keeps its last scope."""
        if session := scope.pop(SESSION_KEY, None):
            self.release(session)

    async def follow(self) -> None:
        """Poll for commits until cancelled."""
        if not self.current.index.is_warm:
            self._warm(self.current)
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_POLLS)
            try:
                newest = await asyncio.to_thread(self._backend.current_id)
            except (ComputekgError, OSError) as error:
                self._report(error)
                continue
            if self._earlier:
                self._earlier.drop_unless(self._is_tagged_and_whole)
            if newest == self.current.snapshot.id:
                self.trouble = None
            else:
                self._opening_for(newest)

    def _is_tagged_and_whole(self, session: Session) -> bool:
        """A repair takes away a tag's damaged snapshot."""
        snapshot = cast(LocalSnapshot, session.snapshot)
        return bool(self._tags and self._tags.of_commit(snapshot.id)) and snapshot.path.is_dir()

    def close(self) -> None:
        """Closing a snapshot also ends the filling of its index, at the next read."""
        self._closed = True
        self._warmer.shutdown(wait=False, cancel_futures=True)
        if self._earlier:
            self._earlier.close()
        if self._opening:
            self._opening.cancel()
        for session in filter(None, (self.current, self._upcoming)):
            session.snapshot.close()

    def _opening_for(self, newest: str) -> asyncio.Task[None] | None:
        """The opening under way, begun now unless a large snapshot is loading or this one has only just failed."""
        resting = newest == self._failed_id and time.monotonic() < self._retry_at
        if not (self._opening or self._upcoming or resting):
            self._opening = asyncio.create_task(self._open_newest(newest))
        return self._opening

    async def _open_newest(self, newest: str) -> None:
        gc.collect(1)  # The young objects only. Loading an index would age the garbage among them unseen.
        try:
            session, is_ready = await asyncio.to_thread(self._open)
        except Exception as error:
            self._fail(newest, error)
        else:
            if is_ready:
                self._switch(session)
            else:
                self._upcoming = session
            self._warm(session)
        finally:
            self._opening = None

    def _open(self) -> tuple[Session, bool]:
        """A Session of the newest snapshot, and whether it can be served before `_warm`."""
        snapshot = self._backend.open_snapshot()
        try:
            session, small = Session(snapshot, self._pool), _is_small(snapshot)
            is_ready = small or session.index.is_warm
            if small:
                _ = session.index.directory  # All else hangs on this, and it shows that the snapshot can be read.
        except BaseException:
            snapshot.close()
            raise
        return session, is_ready

    def _fill_index(self, session: Session) -> None:
        try:
            session.fill_index(is_worth_saving=lambda: self._is_newest(session))
        except OutdatedError as error:
            _log.warning("%s", error)

    def _is_newest(self, session: Session) -> bool:
        with suppress(ComputekgError, OSError):
            return self._pointer is not None and self._backend.current_id() == session.snapshot.id
        return False

    def _warm(self, session: Session) -> None:
        warming = asyncio.get_running_loop().run_in_executor(self._warmer, self._fill_index, session)
        warming.add_done_callback(partial(self._warmed, session))

    def _warmed(self, session: Session, warming: asyncio.Future[None]) -> None:
        error = None if warming.cancelled() else warming.exception()
        if self._closed:
            return
        if session is self._upcoming:
            self._upcoming = None
            if isinstance(error, Exception):
                session.snapshot.close()
                self._fail(session.snapshot.id, error)
            else:
                self._switch(session)
        elif session is self.current and isinstance(error, Exception):
            self._fail(session.snapshot.id, error)

    def _switch(self, session: Session) -> None:
        old, self.current = self.current, session
        self.trouble = self._failed_id = None
        self.reloads += 1
        self._close_if_unused(old)
        _log.info("Now serving snapshot %s.", session.snapshot.id)

    def _close_if_unused(self, session: Session) -> None:
        if not self._users[session]:
            del self._users[session]
            asyncio.get_running_loop().run_in_executor(None, self._discard, session)

    def _discard(self, session: Session) -> None:
        session.discard()
        self._leftovers.collect_if_grown()
        give_back_memory()

    def _fail(self, snapshot_id: str, error: Exception) -> None:
        self._failed_id, self._retry_at = snapshot_id, time.monotonic() + _SECONDS_BEFORE_RETRY
        self.failed_reloads += 1
        self._report(error)

    def _report(self, error: Exception) -> None:
        if str(error) != str(self.trouble):
            unforeseen = None if isinstance(error, ComputekgError | OSError) else error
            _log.error("Still serving snapshot %s: %s", self.current.snapshot.id, error, exc_info=unforeseen)
        self.trouble = error


def _is_rebuilt(snapshot: Snapshot) -> bool:
    return isinstance(snapshot, LocalSnapshot) and snapshot.folder.name != snapshot.id


def _is_small(snapshot: Snapshot) -> bool:
    if not isinstance(snapshot, LocalSnapshot):
        return False
    return sum(file.stat().st_size for file in snapshot.path.iterdir()) < SMALL_SNAPSHOT


class OneSessionPerRequest:
    """Middleware that keeps the current Session, or that of `at=TAG`, open for as long as a request lasts."""

    def __init__(self, app: ASGIApp, sessions: Sessions, refuse: Refuse, at: TagParameter) -> None:
        """`refuse` answers, from the current Session, a request whose form or tag is at fault."""
        self._at = at
        self._app = app
        self._refuse = refuse
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].endswith(("/healthz", "/metrics")):
            await self._sessions.catch_up()
        query, form, app = scope["query_string"], b"", self._app
        try:
            if scope["method"] == "POST":
                form, receive = await peek_at_form(scope, receive)
            asked = self._at.take(scope, form)
            session, tag = await self._sessions.acquire(asked)
        except ClientDisconnect:
            return
        except (ComputekgError, HTTPException) as error:
            app, asked, tag = partial(self._send_refusal, error), None, None
            session, _ = await self._sessions.acquire()
        scope[SESSION_KEY], scope[TAG_KEY] = session, tag if asked else None
        try:
            await app(scope, receive, citing(scope, tag, send) if tag else send)
        finally:
            scope["query_string"] = query  # For the log.
            self._sessions.release_from(scope)

    async def _send_refusal(self, error: Exception, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._refuse(Request(scope), error)
        await response(scope, receive, send)
