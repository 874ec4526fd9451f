"""The limits on queries and input, each with a flag and an environment variable."""

import math
import os
from dataclasses import dataclass, field, fields, replace
from typing import Any

from computekg.errors import LimitError, ParameterError

MB = 1024 * 1024


@dataclass(frozen=True)
class Limits:
    """A field `query_timeout` is set by `--query-timeout` or `COMPUTEKG_QUERY_TIMEOUT`."""

    query_text_mb: float = field(default=1, metadata={"what": "query text", "unit": "MB"})
    query_timeout: float = field(default=30, metadata={"what": "query time", "unit": "s"})
    query_memory_mb: float = field(default=2048, metadata={"what": "query memory", "unit": "MB"})
    graph_memory_mb: float = field(default=1024, metadata={"what": "graph memory", "unit": "MB"})
    result_size_mb: float = field(default=256, metadata={"what": "result size", "unit": "MB"})
    waiting_queries: float = field(default=256, metadata={"what": "waiting queries", "unit": "queries"})
    waiting_writes: float = field(default=32, metadata={"what": "waiting writes", "unit": "writes"})
    send_timeout: float = field(default=30, metadata={"what": "stalled transfer", "unit": "s"})
    pending_mb: float = field(default=512, metadata={"what": "pending replies", "unit": "MB"})
    input_size_mb: float = field(default=2048, metadata={"what": "input size", "unit": "MB"})
    input_memory_mb: float = field(default=8192, metadata={"what": "input memory", "unit": "MB"})
    input_timeout: float = field(default=600, metadata={"what": "input time", "unit": "s"})
    inferred_ratio: float = field(default=100, metadata={"what": "inferred ratio", "unit": "to 1"})

    @classmethod
    def from_environment(cls, **flags: float | None) -> "Limits":
        """The defaults, overridden by `COMPUTEKG_` variables and then by the flags that are not None."""
        chosen: dict[str, Any] = {}
        for limit in fields(cls):
            if (given := flags.get(limit.name)) is not None:
                chosen[limit.name] = _amount(_flag(limit.name), given)
            elif text := os.environ.get(_variable(limit.name)):
                chosen[limit.name] = _amount(_variable(limit.name), text)
        return replace(cls(), **chosen)

    def exceeded(self, name: str, subject: str) -> LimitError:
        """The refusal for `subject` (such as "The query") going past the limit in field `name`."""
        about = next(limit.metadata for limit in fields(self) if limit.name == name)
        return LimitError(
            f"{subject} went past the {about['what']} limit of {getattr(self, name):g} {about['unit']}. "
            f"Change it with {_flag(name)} or {_variable(name)}.",
            name,
        )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _variable(name: str) -> str:
    return "COMPUTEKG_" + name.upper()


def _amount(setting: str, given: str | float) -> float:
    try:
        amount = float(given)
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise ParameterError(setting, f"'{given}' is not a number of zero or more")
    return amount
