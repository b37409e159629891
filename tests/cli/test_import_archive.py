"""Imported runs on their way through the daemon."""
import json
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
FOLDERS = [
    str(path) for path in sorted(FIXTURES.iterdir()) if path.name not in ("record", "perfvault", "mummi")
]
NAMES = ["--app", "heat", "--machine", "aster", "--timezone", "UTC"]


def test_every_fixture_comes_back_equal_and_only_once(daemon):
    paths = [*FOLDERS, str(FIXTURES / "mummi/two-frequencies.html")]
    parsed = [json.loads(line) for line in daemon.cli("parse", *NAMES, *paths).stdout.splitlines()]
    daemon.cli("upload", *NAMES, *paths)
    daemon.cli("upload", *NAMES, *paths)
    stored = [json.loads(line) for line in daemon.cli("export").stdout.splitlines()]
    assert [run["uid"] for run in stored] == [run["uid"] for run in parsed]
    for sent, kept in zip(parsed, stored):
        assert {key: kept.get(key) for key in sent} == sent


def test_helpers_are_left_out_of_imbalance(daemon):
    daemon.cli("upload", *NAMES, str(FIXTURES / "maqao/topology-run-together.txt"))
    assert daemon.get("/runs/1")["metrics"]["imbalance.active_time"]["value"] == 120.5 / 100


def test_a_trace_is_cut_to_the_stored_run(daemon):
    run = {"app": "heat", "machine": "aster", "started": "2026-02-10T08:30:00.5Z", "metrics": {"runtime": 1}}
    daemon.upload(run)
    trace = str(FIXTURES / "power/nvidia-smi.csv")
    assert "--timezone" in daemon.cli("attach", "1", "--timezone", "UTC", trace, status=1).stderr
    daemon.cli("attach", "1", "--timezone", "+01:00", trace)
    assert daemon.get("/runs/1")["metrics"]["energy_gpu"]["value"] == 150 + 50
