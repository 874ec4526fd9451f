"""A route under /api/v1 for each question."""

from collections.abc import Callable, Coroutine
from functools import partial, reduce
from operator import or_
from typing import Any

from fastapi import APIRouter, Request, Response

from computekg.analysis.flat import flat_table, to_csv
from computekg.analysis.parameters import Parameters
from computekg.analysis.questions import QUESTIONS, Question
from computekg.analysis.replies import Reply
from computekg.service.http.state import session_of, settings_of
from computekg.service.http.work import bounded, require_size
from computekg.service.rest.query_string import documented_parameters, read_query
from computekg.service.rest.serializing import to_json
from computekg.session import Session

PREFIX = "/api/v1"
CSV = "text/csv"


def _endpoint(question: Question) -> Callable[[Request], Coroutine[Any, Any, Response]]:
    async def endpoint(request: Request) -> Response:
        given, as_csv = read_query(question, request.scope["query_string"], request.path_params)
        params, session = question.parameters.parse(given), session_of(request)
        limits = settings_of(request).limits
        if not (session.index.is_warm and question.is_quick(session.index, params)):
            return await bounded(request, _response, question, session, params, as_csv, partial(to_json, limits=limits))
        response = _response(
            question, session, params, as_csv, lambda reply: reply.__pydantic_serializer__.to_json(reply)
        )
        require_size(len(response.body), limits)
        return response

    return endpoint


def _response(
    question: Question, session: Session, params: Parameters, as_csv: bool, write: Callable[[Reply], bytes]
) -> Response:
    reply = session.answer(question, params)
    if not as_csv:
        return Response(write(reply), media_type="application/json")
    headers = {"Content-Disposition": f'inline; filename="{question.name}.csv"'}
    if (total := getattr(reply, "total", None)) is not None:
        headers["X-Total-Count"] = str(total)
    return Response(to_csv(*flat_table(reply)), media_type=CSV, headers=headers)


router = APIRouter(prefix=PREFIX)
for _question in QUESTIONS.values():
    router.add_api_route(
        "/" + _question.route.replace("{id}", "{id:path}"),
        _endpoint(_question),
        name=_question.name,
        operation_id=_question.name,
        summary=_question.summary,
        tags=["REST"],
        response_model=reduce(or_, _question.replies),
        responses={200: {"content": {CSV: {"schema": {"type": "string"}}}}},
        openapi_extra={"parameters": documented_parameters(_question)},
    )
