"""Sessions of tagged and earlier snapshots, beside the current one."""

import asyncio
import os
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from computekg.errors import ComputekgError, NotFoundError
from computekg.session import Session
from computekg.sparql.pool import QueryPool
from computekg.store.layout import Layout
from computekg.store.local import LocalStore
from computekg.store.tags import Tag, readable_tags

_MOST_OPEN = 4


class Tags:
    """A store's tags, at the cost of one system call while they stay the same."""

    def __init__(self, store: LocalStore) -> None:
        self._store = store
        self._layout = Layout(store.directory)
        self._folder = str(self._layout.tags)
        self._stamp: tuple[int, int] | None = None
        self._by_name: dict[str, Tag] = {}
        self._by_commit: dict[str, Tag] = {}

    def named(self, name: str) -> Tag:
        self._refresh()
        return self._by_name.get(name) or self._store.tag(name)

    def of_commit(self, commit_id: str) -> Tag | None:
        """Its first, which is the likeliest to have been cited already."""
        self._refresh()
        return self._by_commit.get(commit_id)

    def _refresh(self) -> None:
        stamp = None
        if os.access(self._folder, os.F_OK):  # Cheaper than the exception, in the many stores without tags.
            with suppress(OSError):
                status = os.stat(self._folder)  # noqa: PTH116 (pathlib would double the cost)
                stamp = status.st_ino, status.st_ctime_ns
        if stamp != self._stamp:
            tags = sorted(readable_tags(self._layout), key=lambda tag: (tag.time, tag.name), reverse=True)
            self._by_name, self._by_commit = {tag.name: tag for tag in tags}, {tag.commit.id: tag for tag in tags}
            self._stamp = stamp


class EarlierSessions:
    """The few that were last asked for. Used on the event loop only.

    They have threads of their own, and their queries displace nothing in the workers, so they never hold up the
    current snapshot. `retire` closes a session once no request uses it.
    """

    def __init__(self, store: LocalStore, pool: QueryPool, retire: Callable[[Session], None]) -> None:
        self._store = store
        self._pool = pool
        self._retire = retire
        self._opener = ThreadPoolExecutor(1, "tag")
        self._filler = ThreadPoolExecutor(1, "tag-index")
        self._sessions: OrderedDict[str, asyncio.Future[Session]] = OrderedDict()

    def __contains__(self, session: Session) -> bool:
        return any(_result(opening) is session for opening in self._sessions.values())

    async def get(self, commit_id: str, point: str) -> Session:
        """Of this commit, which `point` names. It is still open when this returns."""
        while True:
            if (opening := self._sessions.get(commit_id)) is None:
                opening = asyncio.get_running_loop().run_in_executor(self._opener, self._open, commit_id, point)
                self._sessions[commit_id] = opening
                opening.add_done_callback(lambda _: self._trim())
            self._sessions.move_to_end(commit_id)
            session = await asyncio.shield(opening)
            if self._sessions.get(commit_id) is opening:
                return session

    def drop_unless(self, is_kept: Callable[[Session], bool]) -> None:
        for commit_id, opening in list(self._sessions.items()):
            if (session := _result(opening)) and not is_kept(session):
                self._drop(commit_id)

    def close(self) -> None:
        for threads in (self._opener, self._filler):
            threads.shutdown(wait=False, cancel_futures=True)
        for session in filter(None, map(_result, self._sessions.values())):
            session.snapshot.close()

    def _open(self, commit_id: str, point: str) -> Session:
        snapshot = self._store.open_at(point)
        if snapshot.id != commit_id:
            snapshot.close()
            raise NotFoundError(f"The tag {point} has just been given to another commit. Ask again.")
        session = Session(snapshot, self._pool, keep_open=False)
        if not session.index.is_warm:
            self._filler.submit(_fill, session)
        return session

    def _trim(self) -> None:
        ended = [commit_id for commit_id, opening in self._sessions.items() if opening.done()]
        whole = [commit_id for commit_id in ended if _result(self._sessions[commit_id])]
        for commit_id in set(ended) - set(whole[-_MOST_OPEN:]):
            self._drop(commit_id)

    def _drop(self, commit_id: str) -> None:
        if session := _result(self._sessions.pop(commit_id)):
            self._retire(session)


def _result(opening: asyncio.Future[Session]) -> Session | None:
    return opening.result() if opening.done() and not opening.cancelled() and not opening.exception() else None


def _fill(session: Session) -> None:
    with suppress(ComputekgError):  # It has been closed, or a request will meet the same error and report it.
        session.fill_index()
