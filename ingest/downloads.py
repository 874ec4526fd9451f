"""Saving a URL to a file, with retries and under the input limits."""

import time
import zipfile
from pathlib import Path

import httpx

from computekg.errors import ParameterError
from computekg.limits import MB, Limits
from computekg.progress import Progress
from computekg.web import retry_after

_ATTEMPTS = 3
_LONGEST_PAUSE = 30


class DownloadError(Exception):
    def __init__(self, cause: str, may_pass: bool = True, pause: float = 0, status: int | None = None) -> None:
        super().__init__(cause)
        self.may_pass = may_pass
        self.pause = pause
        self.status = status


class NotServedError(DownloadError):
    """The server answers, and has no such file."""


def checked_url(base: str) -> str:
    try:
        url = httpx.URL(base)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ParameterError("--base-url", f"'{base}' is not an http or https address")
    return base.rstrip("/")


class Download:
    def __init__(self, client: httpx.Client, limits: Limits, progress: Progress, pause: float) -> None:
        self._client = client
        self._limits = limits
        self._progress = progress
        self._pause = pause

    def save(self, url: str, path: Path) -> Path:
        attempt = 1
        while True:
            try:
                return self._once(url, path)
            except DownloadError as failure:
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
                raise DownloadError("the reply is not a zip file")
            return partial.replace(path)
        except httpx.TimeoutException:
            raise DownloadError("the server did not answer in time") from None
        except httpx.HTTPError as error:
            raise DownloadError(str(error).rstrip(".") or type(error).__name__) from None
        except OSError as error:
            raise DownloadError(f"{path} cannot be written ({error.strerror})", may_pass=False) from None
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
        raise NotServedError(answer, may_pass=False)
    if status != 200:
        raise DownloadError(answer, status >= 500 or status in (408, 429), retry_after(response) or 0, status)
