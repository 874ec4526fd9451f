"""`ingest` and `remove` over HTTP."""

from functools import partial
from mimetypes import guess_extension
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import Field

from computekg.errors import ParameterError
from computekg.ingest.readers.options import DateOrder, DecimalMark, ReadOptions, edition_day
from computekg.service.writes.writing import WriteParameters, writing

_SOURCES = "/api/v1/sources"
_FILE = {"requestBody": {"content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}}}
_FILE_NAME = r"^[^/\x00-\x1f.][^/\x00-\x1f]{0,79}$"

router = APIRouter(prefix=_SOURCES, tags=["writes"])


class Upload(WriteParameters):
    filename: str | None = Field(
        None, pattern=_FILE_NAME, description="The name that messages and evidence give the file", examples=["lab.csv"]
    )
    edition: str | None = Field(None, description="The day that the data describes", examples=["2026-08-07"])
    facility: str | None = Field(None, pattern=r"\S", description="The cluster of Slurm's or Kubernetes' nodes")
    strict: bool = Field(False, description="Refuse gaps on the entities in this file")
    force: bool = Field(False, description="Replace a newer edition, or read the same file afresh")
    date_order: DateOrder | None = Field(None, description="How to read 03/04/2025")
    decimal: DecimalMark | None = Field(None, description="The decimal mark, as in 1.024")
    encoding: str | None = Field(None, description="The text encoding, such as cp1250")


@router.put("/{name:path}", summary="Ingest a file as this source", openapi_extra=_FILE)
async def put_source(request: Request, name: str, given: Annotated[Upload, Query()]) -> Response:
    return await _ingest(request, name, given)


@router.post("", summary="Ingest a file as the data set that it is, or else under its own name", openapi_extra=_FILE)
async def post_source(request: Request, given: Annotated[Upload, Query()]) -> Response:
    return await _ingest(request, None, given)


@router.delete("/{name:path}", summary="Take out a source, and all that followed from it")
async def delete_source(request: Request, name: str, given: Annotated[WriteParameters, Query()]) -> Response:
    async with writing(request, given) as write:
        return await write.commit(partial(write.job.remove, name))


async def _ingest(request: Request, source: str | None, given: Upload) -> Response:
    async with writing(request, given) as write:
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type.startswith("multipart/"):
            raise HTTPException(415, "Send the file itself as the body, as `curl -T FILE` does, and not in a form.")
        if not (source is not None or given.filename):
            raise ParameterError("filename", "this parameter is required, unless the address names the source")
        edition = edition_day(given.edition)
        options = ReadOptions(
            source, edition, write.job.limits, given.date_order, given.decimal, given.encoding, facility=given.facility
        )
        file = await write.body_as_file(given.filename or f"upload{guess_extension(media_type) or ''}")
        return await write.commit(partial(write.job.ingest, file, options, given.strict, given.force))
