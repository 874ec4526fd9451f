"""Downloading Epoch AI's current files."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from computekg.errors import InputError, LimitError
from computekg.ingest.commit import Summary
from computekg.ingest.downloads import Download, DownloadError, NotServedError, checked_url
from computekg.ingest.sources.registry import RECOGNISED
from computekg.limits import Limits
from computekg.progress import Progress, silent
from computekg.reasoner.check.findings import RefusedError
from computekg.web import WebClient

EPOCH_URL = "https://epoch.ai/data"
EPOCH_FILES = (
    *("gpu_clusters.zip", "ml_hardware.zip", "data_centers/data_centers.zip", "ai_models.zip"),
    "ai_chip_owners.zip",
)
# Only these hold all that we read from the zip. The lone table of clusters lacks the planned, retired and doubtful
# ones, and that of data centres comes without its timeline.
_LONE_TABLES = {"ml_hardware.zip": "ml_hardware.csv", "ai_models.zip": "notable_ai_models.csv"}

_REFUSALS = (InputError, LimitError, RefusedError)


@dataclass(frozen=True)
class Fetched(Summary):
    failed: list[str] = field(default_factory=list)
    """The sources that did not arrive, and are as they were. The notes say why."""

    @classmethod
    def of(cls, summary: Summary, download_notes: list[str], failed: Sequence[str] = ()) -> "Fetched":
        return replace(cls(**vars(summary)), notes=[*download_notes, *summary.notes], failed=list(failed))


def with_failures(summary: Summary, absent: list[str]) -> Fetched:
    """A download can also succeed and hold no table that is known, so this goes by what was ingested."""
    arrived = {table.source for table in summary.tables}
    failed = [name for name in RECOGNISED if name.startswith("epoch-") and name not in arrived]
    return Fetched.of(summary, absent, failed)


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
    base = checked_url(base_url or os.environ.get("COMPUTEKG_EPOCH_URL") or EPOCH_URL)
    folder.mkdir(parents=True, exist_ok=True)
    saved, absent = [], []
    with WebClient(timeout=timeout, follow_redirects=True, headers={"User-Agent": "computekg"}) as client:
        download = Download(client, limits or Limits.from_environment(), progress, pause)
        for file in EPOCH_FILES:
            try:
                saved.append(_zip_or_table(download, base, file, folder))
            except DownloadError as failure:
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


def _by_hand(failures: list[str], base: str) -> str:
    advice = "Nothing was ingested. To do it by hand, download these files and run `computekg ingest` on them:"
    return "\n".join([*failures, advice, *(f"  {base}/{file}" for file in EPOCH_FILES)])


def _zip_or_table(download: Download, base: str, file: str, folder: Path) -> Path:
    try:
        return download.save(f"{base}/{file}", folder / file.rpartition("/")[2])
    except NotServedError:
        if file not in _LONE_TABLES:
            raise
        return download.save(f"{base}/{_LONE_TABLES[file]}", folder / _LONE_TABLES[file])
