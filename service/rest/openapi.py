"""The OpenAPI document with the errors that routes really give, and a page to try it that needs no network."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from computekg.service.citing import declares_at
from computekg.service.http.problems import PROBLEM_JSON, Problem
from computekg.service.http.state import path_prefix
from computekg.service.settings import Settings

_ASSETS = "/docs/assets"
_PROBLEMS = {
    "400": "The query is malformed, or uses SERVICE.",
    "403": "Writes are off, or the token, the origin or the graph allows none.",
    "404": "Nothing has this id or name; `suggestions` holds near names.",
    "406": "No acceptable format is available.",
    "409": "The name is ambiguous; `candidates` holds the ids.",
    "412": "The store has moved on from the snapshot in If-Match.",
    "413": "The body is past its limit.",
    "415": "The body is of an unknown type.",
    "422": "A parameter is bad, missing or unknown; `parameter` names it. Or a write is refused for its `findings`.",
    "502": "The external SPARQL store is down, or cut a result short.",
    "503": "The work went past the limit that `limit` names, or its worker was lost.",
    "504": "The external SPARQL store did not answer in time.",
}
_OF_WORKERS = ("502", "503", "504")
_OF_WRITES = ("400", "403", "404", "412", "413", "415", "422", "503")
# The first entry that a path starts with applies.
_STATUSES_BY_PATH = {
    "/sparql": ("400", "403", "406", "413", "415", *_OF_WORKERS),
    "/store": ("400", "404", "406", *_OF_WORKERS),
    "/api/v1/queries/": ("400", "404", "409", "413", "422", *_OF_WORKERS),
    "/api/": ("404", "409", "422", "503"),
    "/.well-known/": ("406", *_OF_WORKERS),
    "/id/": ("404", "406", "409", "503"),
    "/ontology": ("406",),
    "/healthz": ("503",),
    "/": (),
}
_ANSWERED_AT_TAGS = ("/api/", "/sparql", "/store", "/id/")
_AT = {
    "name": "at",
    "in": "query",
    "required": False,
    "description": "Answer from the snapshot that has this tag",
    "schema": {"type": "string"},
}

router = APIRouter(include_in_schema=False)
router.mount(_ASSETS, StaticFiles(packages=[("fastapi_offline", "static")]))


@router.get("/docs")
async def docs(request: Request) -> HTMLResponse:
    prefix = path_prefix(request)
    return get_swagger_ui_html(
        openapi_url=f"{prefix}/openapi.json",
        title="computekg API",
        swagger_js_url=f"{prefix}{_ASSETS}/swagger-ui-bundle.js",
        swagger_css_url=f"{prefix}{_ASSETS}/swagger-ui.css",
        swagger_favicon_url=f"{prefix}{_ASSETS}/favicon.png",
        swagger_ui_parameters={"validatorUrl": None},
    )


def with_problems(document: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """Put problem documents in place of FastAPI's own validation errors, and declare 304 and the token."""
    components = document.setdefault("components", {})
    schemas = components.setdefault("schemas", {})
    schemas.pop("HTTPValidationError", None)
    schemas.pop("ValidationError", None)
    schemas["Problem"] = Problem.model_json_schema()
    for path, operations in document["paths"].items():
        statuses = next(statuses for start, statuses in _STATUSES_BY_PATH.items() if path.startswith(start))
        for method, operation in operations.items():
            responses = operation["responses"]
            given = (*statuses, *responses, *(() if method == "get" else _OF_WRITES))
            responses |= {status: _declared(words) for status, words in _PROBLEMS.items() if status in given}
            if path.startswith(_ANSWERED_AT_TAGS) and (method == "get" or path == "/sparql") and path != "/api/v1/tags":
                if not declares_at(operation):
                    operation.setdefault("parameters", []).append(_AT)
                responses["404"] = _declared(_PROBLEMS["404"])
                responses["422"] = _declared(_PROBLEMS["422"])
            if method == "get" and path not in ("/healthz", "/metrics"):
                responses["304"] = {"description": "The reply still has the ETag in If-None-Match."}
            if (settings.token and path != "/healthz") or (settings.write_token and method != "get"):
                operation["security"] = [{"token": []}]
                responses["401"] = _declared("The token is missing or wrong.")
    if settings.token or settings.write_token:
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return document


def _declared(description: str) -> dict[str, Any]:
    return {"description": description, "content": {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
