"""Errors that a user can mend. The command line and the service show them without a traceback."""

from collections.abc import Sequence


class ComputekgError(Exception):
    """The data, the query or the store is at fault; the message names the place and the cause."""

    def __reduce__(self) -> tuple[object, ...]:
        """Errors come back pickled from child processes, and the default would call `__init__` with the message."""
        return _restored, (type(self), self.args), vars(self)


def _restored(kind: type[ComputekgError], args: tuple[object, ...]) -> ComputekgError:
    return kind.__new__(kind, *args)


class InputError(ComputekgError):
    """A file cannot be read, or cannot be read in only one way."""


class StoreError(ComputekgError):
    """The store is busy, damaged, unwritable or of a newer format."""


class StaleError(ComputekgError):
    """A change was meant for a snapshot that is no longer the current one."""


class QueryError(ComputekgError):
    """A SPARQL query is malformed, or uses something that is never allowed."""


class UpdateRefusedError(QueryError):
    """The text is a SPARQL update, and the graph changes by ingest only."""


class LimitError(ComputekgError):
    """Work went past a limit; `limit` is its field in `Limits`."""

    def __init__(self, message: str, limit: str) -> None:
        super().__init__(message)
        self.limit = limit


class BackendError(ComputekgError):
    """An external SPARQL store is down, refuses us, or cut a result short."""


class BackendTimeoutError(BackendError):
    """An external SPARQL store did not answer in time."""


class OutdatedError(BackendError):
    """What is published in an external SPARQL store was built by other rules than this release's."""


class ParameterError(ComputekgError):
    """An argument is missing, unknown or has a bad value."""

    def __init__(self, parameter: str, cause: str) -> None:
        super().__init__(f"{parameter}: {cause}")
        self.parameter = parameter
        self.cause = cause


class NotFoundError(ComputekgError):
    """Nothing has this id or name."""

    def __init__(self, message: str, suggestions: Sequence[str] = ()) -> None:
        super().__init__(f"{message} Did you mean: {'; '.join(suggestions)}?" if suggestions else message)
        self.suggestions = list(suggestions)


class AmbiguousNameError(ComputekgError):
    """Several entities have this name; `candidates` are their ids."""

    def __init__(self, name: str, candidates: Sequence[str]) -> None:
        shown = ", ".join(candidates[:10]) + (", …" if len(candidates) > 10 else "")
        super().__init__(f"{len(candidates)} entities are called '{name}'. Use one of these ids: {shown}")
        self.candidates = list(candidates)
