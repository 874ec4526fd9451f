"""What every write goes through: permission, its place in the queue, its body, and the reply."""

import asyncio
import os
import re
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import HTTPException, Request, Response
from pydantic import ConfigDict, Field

from computekg.analysis.parameters import Parameters
from computekg.errors import ParameterError, StoreError, UpdateRefusedError
from computekg.limits import MB
from computekg.service.http.access import Credentials, challenge, is_from_own_pages
from computekg.service.http.bodies import body_chunks
from computekg.service.http.responses import NO_STORE
from computekg.service.http.state import settings_of, tag_of
from computekg.service.writes.queue import WriteQueue

if TYPE_CHECKING:
    from computekg.service.writes.jobs import Job, Written

_ENTITY_TAG = re.compile(r'(W/)?"[^"]*"|[^\s,]+')


class WriteParameters(Parameters):
    """An unknown one is refused, since a misspelt `dry_run` would commit."""

    # FastAPI hides a warning of Pydantic's only while it sets a route up, so a later build would print it.
    model_config = ConfigDict(defer_build=False)

    dry_run: bool = Field(False, description="Say what would change, and commit nothing")


@dataclass(frozen=True)
class Write:
    """A request that may write, and has a place in the queue."""

    request: Request
    job: "Job"
    scratch: Path

    async def body_as_file(self, name: str) -> Path:
        limits, path = self.job.limits, self.scratch / name
        try:
            with path.open("wb") as file:
                async for chunk in body_chunks(self.request, limits, limits.input_size_mb * MB, "input_size_mb"):
                    await asyncio.to_thread(file.write, chunk)
        except OSError as error:
            raise StoreError(f"The body cannot be saved: {error.strerror}.") from None
        return path

    async def commit(self, change: "Callable[[], Written]", status_if_new: int = 200) -> Response:
        """`change` calls a method of the job. The reply comes once this server answers from the new snapshot."""
        state = self.request.app.state
        written: Written = await state.writes.run(change)
        await state.sessions.reach(written.snapshot)
        headers = {**NO_STORE, "Computekg-Snapshot": written.snapshot}
        return Response(written.summary, status_if_new if written.is_new_source else 200, headers, "application/json")


@asynccontextmanager
async def writing(request: Request, parameters: WriteParameters) -> AsyncIterator[Write]:
    directory = permitted_store(request)
    from computekg.service.writes.jobs import Job  # A server that takes no writes is spared the build's imports.

    job = Job(directory, settings_of(request).limits, _expected(request), parameters.dry_run)
    # Each write in the queue may have come at another commit, and would keep that one's snapshot and index.
    request.app.state.sessions.release_from(request.scope)
    queue: WriteQueue = request.app.state.writes
    with queue.place(), tempfile.TemporaryDirectory(prefix="computekg-upload-") as scratch:
        yield Write(request, job, Path(scratch))


def permitted_store(request: Request) -> Path:
    """The store's folder, or else the refusal of a request that may not write."""
    settings, directory = settings_of(request), request.app.state.directory
    if directory is None or not os.access(directory, os.W_OK):
        raise UpdateRefusedError("This server is a read-only replica. Write to the one that has the store.")
    if not settings.write_token:
        raise UpdateRefusedError("Writes are off. Start the server with --write-token to allow them.")
    credentials = Credentials.of(request.scope)
    if not credentials.holds(settings.write_token):
        if credentials.holds(settings.token):
            raise UpdateRefusedError("This token may only read. A write needs the write token.")
        raise challenge("Writing is protected.")
    # A browser adds a remembered Basic login to any page's request, but never a bearer token.
    if credentials.is_basic and not is_from_own_pages(request.scope):
        raise UpdateRefusedError("A page of another origin must send the write token as `Authorization: Bearer`.")
    if tag_of(request):
        raise ParameterError("at", "a tagged snapshot never changes, so a write cannot name one")
    return Path(directory)


def _expected(request: Request) -> list[str]:
    """The snapshots that If-Match names. A weak tag keeps its mark, and so matches none, as RFC 9110 asks."""
    header = ",".join(request.headers.getlist("if-match"))
    tags = [tag[0].removeprefix('"').removesuffix('"') for tag in _ENTITY_TAG.finditer(header)]
    if "if-match" in request.headers and not tags:
        raise HTTPException(412, 'If-Match is empty. It takes a snapshot\'s id, as in If-Match: "12-0123456789ab".')
    return [] if "*" in tags else tags
