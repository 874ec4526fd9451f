"""Downloading Epoch AI's current files."""

import os
import time
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import httpx

from computekg.errors import InputError, LimitError, ParameterError
from computekg.ingest.commit import Summary
from computekg.limits import MB, Limits
from computekg.progress import Progress, silent
from computekg.reasoner.check.findings import RefusedError
from computekg.web import WebClient, retry_after

EPOCH_URL = "https://epoch.ai/data"
EPOCH_FILES = (
    *("gpu_clusters.zip", "ml_hardware.zip", "data_centers/data_centers.zip", "ai_models.zip"),
    "ai_chip_owners.zip",
)
# Only these hold all that we read from the zip. The lone table of clusters lacks the planned, retired and doubtful
# ones, and that of data centres comes without its timeline.
_LONE_TABLES = {"ml_hardware.zip": "ml_hardware.csv", "ai_models.zip": "notable_ai_models.csv"}

_REFUSALS = (InputError, LimitError, RefusedError)
_ATTEMPTS = 3
_LONGEST_PAUSE = 30


class _Failure(Exception):
    def __init__(self, cause: str, may_pass: bool = True, pause: float = 0) -> None:
        super().__init__(cause)
        self.may_pass = may_pass
        self.pause = pause


class _NotServed(_Failure):
    """The server answers, and has no such file."""


def download_epoch(
    folder: Path,
    base_url: str | None = None,
    progress: Progress = silent,
    limits: Limits | None = None,
    notes: list[str] | None = None,
    timeout: float = 30,
    pause: float = 0.5,
) -> list[Path]:
    """The files, saved in `folder`. With `notes`, a file that fails is noted there and the others go on.

    `timeout` is for each wait on the server, and `pause` doubles between attempts.
    """
    base = _checked(base_url or os.environ.get("COMPUTEKG_EPOCH_URL") or EPOCH_URL)
    folder.mkdir(parents=True, exist_ok=True)
    saved, absent = [], []
    with WebClient(timeout=timeout, follow_redirects=True, headers={"User-Agent": "computekg"}) as client:
        download = _Download(client, limits or Limits.from_environment(), progress, pause)
        for file in EPOCH_FILES:
            try:
                saved.append(download.zip_or_table(base, file, folder))
            except _Failure as failure:
                absent.append(f"Could not download {base}/{file}: {failure}.")
            except LimitError as error:
                if notes is None:
                    raise
                absent.append(str(error))
    if not saved or (absent and notes is None):
        raise InputError(_by_hand(absent, base))
    if notes is not None:
        notes += absent
    return saved


def ingest_those_that_pass(files: list[Path], ingest: Callable[[list[Path], bool], Summary], dry_run: bool) -> Summary:
    """One commit of the downloads that can be ingested, with a note on each that cannot."""
    try:
        return ingest(files, dry_run)
    except _REFUSALS:
        failures = {file: cause for file in files if (cause := _refusal_of(file, ingest))}
        if not 0 < len(failures) < len(files):
            raise
    summary = ingest([file for file in files if file not in failures], dry_run)
    notes = [f"{file.name} was left out, and its data set is as it was. {cause}" for file, cause in failures.items()]
    return replace(summary, notes=[*notes, *summary.notes])


def _refusal_of(file: Path, ingest: Callable[[list[Path], bool], Summary]) -> str | None:
    try:
        ingest([file], True)
    except _REFUSALS as error:
        return str(error).replace(" Nothing was ingested.", "").replace(", so nothing was ingested", "")
    return None


def _checked(base: str) -> str:
    try:
        url = httpx.URL(base)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ParameterError("--base-url", f"'{base}' is not an http or https address")
    return base.rstrip("/")


def _by_hand(failures: list[str], base: str) -> str:
    advice = "Nothing was ingested. To do it by hand, download these files and run `computekg ingest` on them:"
    return "\n".join([*failures, advice, *(f"  {base}/{file}" for file in EPOCH_FILES)])


class _Download:
    def __init__(self, client: httpx.Client, limits: Limits, progress: Progress, pause: float) -> None:
        self._client = client
        self._limits = limits
        self._progress = progress
        self._pause = pause

    def zip_or_table(self, base: str, file: str, folder: Path) -> Path:
        try:
            return self._with_retries(f"{base}/{file}", folder)
        except _NotServed:
            if file not in _LONE_TABLES:
                raise
            return self._with_retries(f"{base}/{_LONE_TABLES[file]}", folder)

    def _with_retries(self, url: str, folder: Path) -> Path:
        path = folder / url.rpartition("/")[2]
        attempt = 1
        while True:
            try:
                return self._once(url, path)
            except _Failure as failure:
                if not failure.may_pass or attempt == _ATTEMPTS:
                    raise
                time.sleep(min(max(failure.pause, self._pause * 2 ** (attempt - 1)), _LONGEST_PAUSE))
                attempt += 1

    def _once(self, url: str, path: Path) -> Path:
        partial = path.with_name(f".{path.name}.part")
        try:
            with self._client.stream("GET", url) as response:
                _check_status(response)
                self._save(response, partial, path.name)
            if path.suffix == ".zip" and not zipfile.is_zipfile(partial):
                raise _Failure("the reply is not a zip file")
            return partial.replace(path)
        except httpx.TimeoutException:
            raise _Failure("the server did not answer in time") from None
        except httpx.HTTPError as error:
            raise _Failure(str(error).rstrip(".") or type(error).__name__) from None
        except OSError as error:
            raise _Failure(f"{path} cannot be written ({error.strerror})", may_pass=False) from None
        finally:
            partial.unlink(missing_ok=True)

    def _save(self, response: httpx.Response, partial: Path, name: str) -> None:
        length = response.headers.get("Content-Length", "")
        total = int(length) if length.isdecimal() else None
        deadline = time.monotonic() + self._limits.input_timeout
        with partial.open("wb") as out:
            for chunk in response.iter_bytes():
                if max(total or 0, out.tell() + len(chunk)) > self._limits.input_size_mb * MB:
                    raise self._limits.exceeded("input_size_mb", f"The download of {name}")
                if time.monotonic() > deadline:
                    raise self._limits.exceeded("input_timeout", f"The download of {name}")
                out.write(chunk)
                self._progress(f"Downloading {name}", response.num_bytes_downloaded, total)


def _check_status(response: httpx.Response) -> None:
    status = response.status_code
    answer = f"the server answered {status} {response.reason_phrase}".strip()
    if status in (404, 410):
        raise _NotServed(answer, may_pass=False)
    if status != 200:
        raise _Failure(answer, status >= 500 or status in (408, 429), retry_after(response) or 0)
