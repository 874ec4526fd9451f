"""Downloading, from a mock on this machine only."""

import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import computekg
from benchmarks.serving import COMMAND
from computekg.errors import InputError, LimitError, ParameterError
from computekg.ingest.fetch import download_epoch
from computekg.limits import Limits
from tests.ingest.tables import CLUSTERS, HARDWARE, MODELS, SITES, read, zip_of

pytestmark = pytest.mark.slow

OWNERS = (
    "Name,Chip manufacturer,Owner,Start date,End date,Compute estimate in H100e (median),H100e (5th percentile)\n"
    "Tern cumulative,Zephyr,Tern,2022-01-01,2025-12-31,5000,4000\n"
)


@pytest.fixture
def mock():
    """Each path has its replies in turn, and the last repeats: a body, a status, "cut" or "stall"."""
    done = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            queue = server.replies.get(self.path, [404])
            reply = queue.pop(0) if len(queue) > 1 else queue[0]
            if reply == "stall":
                done.wait()
                return
            body = reply if isinstance(reply, bytes) else b"PK"
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("Content-Length", str(len(body) + 100 * (reply == "cut")))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/data/"
        server.replies = {
            "/data/gpu_clusters.zip": [zip_of({"gpu_clusters.csv": CLUSTERS, "README.md": "Hello"})],
            "/data/ml_hardware.csv": [HARDWARE.encode()],
            "/data/data_centers/data_centers.zip": [zip_of({"data_centers.csv": SITES})],
            "/data/ai_models.zip": [zip_of({"notable_ai_models.csv": MODELS})],
            "/data/ai_chip_owners.zip": [zip_of({"cumulative_by_designer.csv": OWNERS})],
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        done.set()
        server.shutdown()


def test_all_data_sets_arrive_with_progress_despite_passing_faults(mock, tmp_path):
    mock.replies["/data/gpu_clusters.zip"][:0] = [503, "cut"]
    steps = []
    paths = download_epoch(tmp_path, mock.url, lambda *step: steps.append(step), pause=0)
    sources = [table.source.name for table in read(*paths).tables]
    assert sources == ["epoch-clusters", "epoch-hardware", "epoch-data-centers", "epoch-models", "epoch-chip-owners"]
    assert steps[-1] == ("Downloading ai_chip_owners.zip", paths[-1].stat().st_size, paths[-1].stat().st_size)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(500, "answered 500"), (403, "answered 403"), (b"<html>", "not a zip"), ("stall", "did not answer in time")],
)
def test_a_lasting_fault_is_named_and_leaves_no_part_of_a_file(mock, tmp_path, reply, cause):
    mock.replies["/data/gpu_clusters.zip"] = [reply]
    with pytest.raises(InputError, match=cause):
        download_epoch(tmp_path, mock.url, timeout=0.1 if reply == "stall" else 30, pause=0)
    assert not [path for path in tmp_path.iterdir() if "gpu_clusters" in path.name]


def test_a_file_that_the_server_lacks_is_noted_and_the_others_arrive(mock, tmp_path):
    del mock.replies["/data/ml_hardware.csv"]
    notes = []
    assert len(download_epoch(tmp_path, mock.url, notes=notes)) == 4
    assert "ml_hardware.zip: the server answered 404" in notes[0]


def test_the_lone_table_of_clusters_is_never_taken_for_the_whole(mock, tmp_path):
    mock.replies["/data/gpu_clusters.csv"] = [CLUSTERS.encode()]
    del mock.replies["/data/gpu_clusters.zip"]
    assert not [path for path in download_epoch(tmp_path, mock.url, notes=[]) if "gpu_clusters" in path.name]


def test_data_sets_that_fail_and_unknown_tables_are_named_and_the_rest_is_one_commit(mock, tmp_path):
    chillers = "Name,Owner,Power (MW)\nBig chiller,Frost,2\n"
    mock.replies["/data/data_centers/data_centers.zip"] = [zip_of({"data_centers.csv": SITES, "new.csv": chillers})]
    mock.replies["/data/gpu_clusters.zip"] = [403]
    mock.replies["/data/ai_models.zip"] = [zip_of({"notable_ai_models.csv": MODELS.partition("\n")[0]})]
    mock.replies["/data/ml_hardware.csv"] = [chillers.encode()]
    with computekg.open(tmp_path / "store") as graph:
        graph.init(empty=True)
        summary = graph.fetch(base_url=mock.url)
        assert [table.source for table in summary.tables] == ["epoch-data-centers", "epoch-chip-owners"]
        assert summary.failed == ["epoch-clusters", "epoch-hardware", "epoch-models"]
        assert len(graph.log()) == 2
    notes = "\n".join(summary.notes)
    assert "gpu_clusters.zip: the server answered 403" in notes
    assert "ai_models.zip was left out" in notes and "a header and no rows" in notes
    assert "data_centers.zip/new.csv: skipped" in notes and "ml_hardware.csv: skipped" in notes


def test_the_exit_status_tells_a_cron_job_whether_all_arrived(mock, tmp_path):
    def run(*words):
        command = [COMMAND, "--store", tmp_path / "store", *words]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    with computekg.open(tmp_path / "store") as graph:
        graph.init(empty=True)
    mock.replies["/data/ai_models.zip"].insert(0, 403)
    partly = run("fetch", "epoch", "--base-url", mock.url)
    assert (partly.returncode, "Made commit 2" in partly.stdout) == (1, True)
    assert "Not updated: epoch-models." in partly.stderr
    assert run("fetch", "epoch", "--base-url", mock.url).returncode == 0


def test_with_no_network_it_says_how_to_download_by_hand(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(InputError, match="run `computekg ingest`") as error:
            download_epoch(tmp_path, url, pause=0)
    assert f"{url}/data_centers/data_centers.zip" in str(error.value)


def test_a_download_is_under_the_size_limit_and_only_by_http(mock, tmp_path):
    with pytest.raises(LimitError, match="--input-size-mb"):
        download_epoch(tmp_path, mock.url, limits=Limits(input_size_mb=0.0001))
    with pytest.raises(ParameterError, match="--base-url"):
        download_epoch(tmp_path, tmp_path.as_uri())
