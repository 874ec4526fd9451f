"""The methods that name snapshots and compare them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from computekg.api.handle import Handle
from computekg.errors import ParameterError
from computekg.session import Session
from computekg.store.tags import TagEntry

if TYPE_CHECKING:
    from computekg.difference import Difference


class History(Handle):
    def tag(self, name: str, commit: int | str | None = None, *, delete: bool = False) -> TagEntry | None:
        """Names a commit, by default the current one, and keeps it until the tag is deleted."""
        self._require_current()
        store = self._store()
        if delete and commit is not None:
            raise ParameterError("commit", "a tag is deleted by its name alone")
        self.close()
        with store.writer(progress=self._progress) as writer:
            if delete:
                writer.untag(name)
                return None
            tag = writer.tag(name, store.commit_at(store.current_id() if commit is None else commit))
        # An earlier commit's snapshot is built now, so that a server with no write access finds it.
        store.open_at(name).close()
        return tag.entry()

    def diff(self, a: int | str | None = None, b: int | str | None = None) -> "Difference":
        """From `a` to `b`, each a tag or a commit. By default `b` is the newest and `a` the one before it."""
        from computekg.difference import difference

        with self._ends_of_diff(a, b) as ends:
            return difference(*ends)

    @contextmanager
    def _ends_of_diff(self, a: int | str | None, b: int | str | None) -> Iterator[list[Session | None]]:
        with ExitStack() as views:
            points = self._store().ends_of_diff(a, self._at if b is None else b)
            yield [None if point is None else views.enter_context(self._view(point))._session() for point in points]
