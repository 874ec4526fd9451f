"""Every error as an RFC 9457 problem document, by one table from exceptions to statuses."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response

from computekg import errors
from computekg.json_text import json_text
from computekg.reasoner.check.findings import RefusedError
from computekg.sparql.query import UnsuitableFormatError, WorkerLostError

PROBLEM_JSON = "application/problem+json"

# An exception takes the status of its nearest class.
_STATUSES: dict[type, int] = {
    errors.ComputekgError: 400,
    errors.UpdateRefusedError: 403,
    errors.NotFoundError: 404,
    UnsuitableFormatError: 406,
    errors.AmbiguousNameError: 409,
    errors.StaleError: 412,
    errors.ParameterError: 422,
    errors.InputError: 422,
    RefusedError: 422,
    errors.BackendError: 502,
    errors.LimitError: 503,
    errors.StoreError: 503,
    WorkerLostError: 503,
    errors.BackendTimeoutError: 504,
}
_PASSING_LIMITS = ("waiting_queries", "waiting_writes", "pending_mb")
_RETRY = {"Retry-After": "1"}

_log = logging.getLogger(__name__)


class Problem(BaseModel):
    """What went wrong (RFC 9457)."""

    type: str = "about:blank"
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(examples=["Nothing is called 'tsnc'. Did you mean: TSMC?"])
    parameter: str | None = Field(None, description="With 422: the bad, missing or unknown parameter.")
    suggestions: list[str] | None = Field(None, description="With 404: near names.")
    candidates: list[str] | None = Field(None, description="With 409: the ids of all that have the name.")
    limit: str | None = Field(None, description="With 413 and 503: the limit that was passed.")
    findings: list[dict[str, Any]] | None = Field(None, description="With 422: why a write was refused.")


def problem_response(error: Exception) -> Response:
    problem = problem_of(error)
    response = Response(problem.model_dump_json(exclude_none=True), problem.status, _headers_of(error), PROBLEM_JSON)
    for scheme in ("Bearer", "Basic") if problem.status == 401 else ():
        response.headers.append("WWW-Authenticate", f'{scheme} realm="computekg"')
    return response


def problem_of(error: Exception) -> Problem:
    """The problem that an exception stands for. One that nobody foresaw is logged, and its text is not shown."""
    if isinstance(error, RequestValidationError):
        error = _parameter_error(error)
    if isinstance(error, HTTPException):
        return _problem(error.status_code, str(error.detail))
    if not isinstance(error, errors.ComputekgError):
        _log.error("A request failed.", exc_info=error)
        return _problem(500, "The service has a fault, which its log describes.")
    problem = _problem(next(_STATUSES[cls] for cls in type(error).__mro__ if cls in _STATUSES), str(error))
    match error:
        case errors.ParameterError():
            problem.parameter = _printable(error.parameter)
        case errors.NotFoundError():
            problem.suggestions = error.suggestions
        case errors.AmbiguousNameError():
            problem.candidates = error.candidates
        case RefusedError():
            problem.findings = json.loads(json_text(error.findings))
        case errors.LimitError():
            problem = _problem(413, str(error)) if error.limit in ("query_text_mb", "input_size_mb") else problem
            problem.limit = error.limit
    return problem


def _problem(status: int, detail: str) -> Problem:
    return Problem(title=HTTPStatus(status).phrase, status=status, detail=_printable(detail))


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _headers_of(error: Exception) -> Mapping[str, str] | None:
    if isinstance(error, HTTPException):
        return error.headers
    busy = isinstance(error, errors.LimitError) and error.limit in _PASSING_LIMITS
    return _RETRY if busy or isinstance(error, WorkerLostError) else None


def _parameter_error(error: RequestValidationError) -> errors.ParameterError:
    """The first bad parameter, with the others named in the cause."""
    causes: dict[str, str] = {}
    for fault in error.errors():
        place = fault["loc"]
        name = str(place[1] if len(place) > 1 else place[0])
        cause = "there is no such parameter" if fault["type"] == "extra_forbidden" else fault["msg"]
        causes.setdefault(name, cause.removeprefix("Value error, "))
    (parameter, cause), *others = causes.items()
    return errors.ParameterError(parameter, "; ".join([cause, *(f"{name}: {why}" for name, why in others)]))
