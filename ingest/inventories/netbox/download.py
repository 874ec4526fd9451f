"""Downloading a NetBox's lists through its REST API."""

import json
import os
import shutil
from pathlib import Path

import httpx

from computekg.errors import InputError, ParameterError
from computekg.ingest.downloads import Download, DownloadError, NotServedError, checked_url
from computekg.ingest.inventories.documents import at, has, list_at
from computekg.ingest.inventories.netbox.tables import TABLES
from computekg.limits import MB, Limits
from computekg.progress import Progress, silent
from computekg.web import WebClient

TOKEN_VARIABLE = "COMPUTEKG_NETBOX_TOKEN"

_PAGE = "limit=500&ordering=id"
_FILTERS = {"devices": "&exclude=config_context", "interfaces": "&cabled=true", "power-outlets": "&cabled=true"}
_ESSENTIAL = ("sites", "racks", "devices")


def download_netbox(
    folder: Path, base_url: str | None, progress: Progress, limits: Limits, timeout: float = 60, pause: float = 0.5
) -> tuple[list[Path], list[str]]:
    """One file of pages for each list, and notes. Any failure is an error, since half an estate would mislead."""
    if not (base_url := base_url or os.environ.get("COMPUTEKG_NETBOX_URL")):
        raise ParameterError("--base-url", "give NetBox's address, such as https://netbox.example.net")
    base = checked_url(base_url).removesuffix("/api")
    files, notes = [], []
    with WebClient(timeout=timeout, follow_redirects=True, headers=_headers()) as client:
        pages = _Pages(Download(client, limits, silent, pause), progress, limits)
        for table in TABLES:
            url = f"{base}/api/dcim/{table}/"
            try:
                files.append(pages.save(url, table, folder))
            except DownloadError as failure:
                if isinstance(failure, NotServedError) and table not in _ESSENTIAL:
                    notes.append(f"This NetBox has no list of {table.replace('-', ' ')}.")
                    continue
                shown = httpx.URL(url).copy_with(userinfo=b"")
                raise InputError(
                    f"Could not read {shown}: {failure}.{_advice(failure)} Nothing was ingested."
                ) from None
    return files, notes


def _headers() -> dict[str, str]:
    headers = {"User-Agent": "computekg", "Accept": "application/json"}
    if token := os.environ.get(TOKEN_VARIABLE, "").strip():
        token = token.removeprefix("Bearer ").removeprefix("Token ")
        if not (token.isascii() and token.isprintable()):
            raise ParameterError(TOKEN_VARIABLE, "it holds a character that no token has")
        # The tokens of version 4.5 and later start alike, and the older ones need NetBox's own scheme.
        headers["Authorization"] = f"{'Bearer' if token.startswith('nbt_') else 'Token'} {token}"
    return headers


def _advice(failure: DownloadError) -> str:
    if failure.status in (401, 403):
        return f" {TOKEN_VARIABLE} must hold a token that may view this list."
    return " Is --base-url the address of NetBox's home page?" if isinstance(failure, NotServedError) else ""


class _Pages:
    def __init__(self, download: Download, progress: Progress, limits: Limits) -> None:
        self._download = download
        self._progress = progress
        self._limits = limits

    def save(self, url: str, table: str, folder: Path) -> Path:
        path, page_path = folder / f"{table}.json", folder / "page"
        query: str | None = _PAGE + _FILTERS.get(table, "")
        ids: set[str] = set()
        with path.open("wb") as pages:
            while query is not None:
                page = _page(self._download.save(f"{url}?{query}", page_path))
                before, count = len(ids), at(page, "count")
                ids.update(str(at(result, "id")) for result in list_at(page, "results"))
                total = count if isinstance(count, int) else None
                with page_path.open("rb") as saved:
                    shutil.copyfileobj(saved, pages)
                if pages.tell() > self._limits.input_size_mb * MB:
                    raise self._limits.exceeded("input_size_mb", f"The download of NetBox's {table}")
                self._progress(f"Fetching NetBox's {table.replace('-', ' ')}", len(ids), total)
                # Only the query of `next` is used: behind a proxy its host is often wrong, and must not get the token.
                following = at(page, "next")
                query = str(following).partition("?")[2] if following and len(ids) > before else None
        if total is not None and len(ids) != total:
            raise DownloadError(f"its pages hold {len(ids):,} of {total:,}, so it changed meanwhile; try again")
        return path


def _page(path: Path) -> object:
    try:
        page = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        page = None
    if not has(page, "results"):
        raise DownloadError("the reply is not one of NetBox's lists; is it a login page?")
    return page
