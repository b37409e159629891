"""What each release stored, kept under tests/released/VERSION.

Run as a program, it makes that folder with the binaries in $PERFVAULT_BUILD:

    PERFVAULT_BUILD=$(tests/released/build COMMIT) python3 tests/cli/released.py tests/released/VERSION
"""
import gzip
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from harness import ROOT, Daemon, make_run
from postgres import Postgres

FIXTURES = ROOT / "tests/fixtures"
RELEASES = sorted(path.parent for path in (ROOT / "tests/released").glob("*/facts.json"))
NAMES = ["--app", "heat", "--machine", "aster", "--timezone", "UTC"]

# Derived values are left out, since a release may correct them.
VIEWS = [
    "SELECT id, uid, app, machine, started, uploaded, status, params, note, uploaded_by FROM v_runs ORDER BY 1",
    "SELECT run_id, name, value, unit, basis FROM v_metrics WHERE derived = 0 ORDER BY 1, 2",
    "SELECT run_id, name, value, number FROM v_params ORDER BY 1, 2",
    "SELECT run_id, name, value, number FROM v_env ORDER BY 1, 2",
    "SELECT run_id, tag FROM v_tags ORDER BY 1, 2",
    "SELECT DISTINCT run_id, region, parent, name, path, source FROM v_regions ORDER BY 1, 2",
]

# One array for each packed form: bit-packed, bit-packed with gaps, whole doubles, and tagged.
EVERY_ARRAY = make_run("arrays", "aster", locations=[{"rank": rank} for rank in range(8)], metrics={
    "packed": {"per_location": [rank / 4 for rank in range(8)]},
    "gaps": {"per_location": [None, 3, 4, None, 5, 6, 7, 8]},
    "doubles": {"samples": [1 / (3 + 4 * i) * 1e-9 for i in range(8)]},
    "tagged": {"samples": [2**62 + 1, 0.5, -3], "coverage": 0.5},
})


def read_views(path):
    with closing(sqlite3.connect(path)) as db:
        return [[list(row) for row in db.execute(query)] for query in VIEWS]


def fixture_inputs():
    return [str(path.relative_to(FIXTURES)) for path in sorted(FIXTURES.glob("*/*")) if path.parent.name != "record"]


def storable(names):
    """The MuMMI fixtures are one page saved in several ways, so they share a uid."""
    return [name for name in names if not name.startswith("mummi/") or name.endswith(".html")]


def uids_of(daemon, name):
    """With no flags, and with all those that count in a uid. The daemon makes the uid of a plain document."""
    if name.startswith("perfvault/"):
        return [run["uid"] for run in json.loads(daemon.cli("upload", "--json", name, cwd=FIXTURES).stdout)["runs"]]
    return [json.loads(line)["uid"] for flags in ([], [*NAMES, "--param", "mesh=fine"])
            for line in daemon.cli("parse", *flags, name, cwd=FIXTURES).stdout.splitlines()]


def fill(daemon):
    daemon.upload(*[make_run("bulk", "borealis", {"runtime": 10 + day / 8, "energy_sys": 900 + day},
                             started=f"2026-02-{day:02}T08:00:00Z") for day in range(1, 21)])
    daemon.call("PATCH", "/machines/aster", {"aliases": ["aster-n*"], "description": "the small cluster"})
    daemon.call("PUT", "/metrics/watts", {"formula": "energy_sys / runtime", "unit": "W", "better": "lower"})
    for name in storable(fixture_inputs()):
        daemon.cli("upload", *([] if name.startswith("perfvault/") else NAMES), name, cwd=FIXTURES)
    daemon.upload(EVERY_ARRAY)
    token = daemon.new_token("nightly", "write", machine="aster")
    revoked = daemon.new_token("former", "read")
    daemon.call("DELETE", "/tokens/former")
    edited, deleted = daemon.upload(make_run(machine="aster-n07", started="2026-02-10T08:30:00.5Z"),
                                    make_run(machine="aster", metrics={"runtime": 2}), token=token)
    daemon.call("PATCH", f"/runs/{edited}", {"tags": ["kept"], "note": "after the upgrade"})
    daemon.cli("attach", edited, "--timezone", "+01:00", "power/nvidia-smi.csv", cwd=FIXTURES)
    deleted_run = daemon.export()[-1]
    daemon.call("DELETE", f"/runs/{deleted}")
    return {"token": token, "revoked": revoked, "deleted": deleted_run}


def make_spool(daemon, spool):
    env = {"PERFVAULT_SPOOL": str(spool), "PERFVAULT_SYSROOT": "record/node"}
    daemon.cli("upload", "--offline", *NAMES, "tau/two-metrics", "table/sweep.csv", cwd=FIXTURES, env=env)
    daemon.cli("record", "--offline", "--repeat", 2, "--events", "none", "--", "true", cwd=FIXTURES, env=env)


def write_gzip(path, data):
    path.write_bytes(gzip.compress(data, mtime=0))


def make(folder, scratch):
    folder.mkdir()
    daemon, postgres = Daemon(scratch / "daemon").start(), Postgres()
    try:
        facts = fill(daemon)
        write_gzip(folder / "export.ndjson.gz", daemon.cli("export").stdout.encode())
        uids = {name: uids_of(daemon, name) for name in fixture_inputs()}
        make_spool(daemon, folder / "spool")
        daemon.stop()
        write_gzip(folder / "archive.db.gz", daemon.db.read_bytes())
        write_gzip(folder / "views.json.gz", json.dumps(read_views(daemon.db)).encode())
        daemon.maintain("--copy-to", postgres.url("postgres"))
        write_gzip(folder / "postgresql.sql.gz", postgres.run("pg_dump", "-Ox", postgres.url("postgres")).encode())
    except BaseException:
        shutil.rmtree(folder)
        raise
    finally:
        daemon.stop()
        postgres.remove()
    (folder / "facts.json").write_text(json.dumps({**facts, "uids": uids}, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        make(Path(sys.argv[1]).resolve(), Path(directory))
