"""The methods that hand the graph on: as a file, as a service, or to another store."""

import io
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, overload

from computekg.api.handle import PathName
from computekg.api.history import History
from computekg.errors import ParameterError
from computekg.extras import require_extra
from computekg.limits import Limits

if TYPE_CHECKING:
    from computekg.store.remote.publish import Published

_FORMAT_OF_SUFFIX = {".owl": "rdfxml", ".rdf": "rdfxml", ".jsonld": "jsonld", ".nt": "ntriples", ".nq": "nquads"}


class Exporting(History):
    @overload
    def export(
        self, output: None = None, *, format: str | None = None, expectations: bool = False, at: str | None = None
    ) -> str: ...

    @overload
    def export(
        self,
        output: PathName | BinaryIO,
        *,
        format: str | None = None,
        expectations: bool = False,
        at: str | None = None,
    ) -> None: ...

    def export(
        self,
        output: PathName | BinaryIO | None = None,
        *,
        format: str | None = None,
        expectations: bool = False,
        at: str | None = None,
    ) -> str | None:
        """The ontology and the resolved graph, or with "nquads" the whole record. Without `output` it is returned.

        The format follows the file's extension if it is not given, and is otherwise Turtle.
        """
        if at is not None:
            return self._read_at(at).export(output, format=format, expectations=expectations)
        if output is None:
            buffer = io.BytesIO()
            self._export(buffer, format or "turtle", expectations)
            return buffer.getvalue().decode()
        if isinstance(output, str | os.PathLike):
            path = Path(output)
            with _replacing(path) as file:
                self._export(file, format or _FORMAT_OF_SUFFIX.get(path.suffix.lower(), "turtle"), expectations)
        else:
            self._export(output, format or "turtle", expectations)
        return None

    def serve(self, *, endpoint: str | None = None, **settings: Any) -> None:
        """Runs the HTTP service until it is interrupted. The settings are the command's flags, such as `port`."""
        from computekg.service.server import serve
        from computekg.service.settings import Settings

        self._require_current()
        chosen = Settings.from_environment(**settings)
        if endpoint := endpoint or os.environ.get("COMPUTEKG_ENDPOINT"):
            from computekg.store.remote.store import RemoteStore

            with closing(RemoteStore(endpoint)) as remote:
                serve(remote, chosen)
        else:
            self.close()
            serve(self._store(), chosen)

    def mcp(self, **limits: float | None) -> None:
        """Serves the questions and SPARQL to an MCP client on standard input and output, until the client leaves."""
        require_extra("mcp", "`computekg mcp`")
        from computekg.service.mcp.server import Store, serve_mcp

        store = Store(lambda at: self._read_at(at)._session(), lambda: self._store().tags(), self._ends_of_diff)
        serve_mcp(store, Limits.from_environment(**limits))

    def publish(
        self,
        to: str,
        *,
        user: str | None = None,
        password: str | None = None,
        token: str | None = None,
        store_url: str | None = None,
        update_url: str | None = None,
        batch_size: int | None = None,
        at: str | None = None,
    ) -> "Published":
        """Copies the current snapshot to another SPARQL store, whose readers see all of it or none."""
        from computekg.store.remote.publish import publish
        from computekg.store.remote.store import Credentials

        credentials = Credentials.from_environment(user, password, token)
        with self._read_at(at)._snapshot() as snapshot:
            return publish(
                snapshot,
                to,
                credentials,
                self._progress,
                store_url=store_url,
                update_url=update_url,
                batch_size=batch_size,
            )

    def _export(self, out: BinaryIO, form: str, expectations: bool) -> None:
        from computekg.export.backup import write_record
        from computekg.export.document import write_export

        if form != "nquads":
            write_export(self._session().snapshot, form, out, expectations)
        elif expectations:
            raise ParameterError("--expectations", "the record holds no ontology; choose another --format")
        elif self._at is None:
            write_record(self._store().record(), out, self._store().tags())
        else:
            write_record(self._store().commit_at(self._at).tables, out)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """A failed export leaves the old file whole. A pipe or a device cannot be replaced, and is just written."""
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
