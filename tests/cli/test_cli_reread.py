"""A file is uploaded again after its importer has changed."""
import json
import random
import re
import shutil

import pytest
from cli_support import lines
from released import FIXTURES, NAMES, fixture_inputs, storable

pytest_plugins = ["cli_support"]

NOTE = "would now be read differently"


def copy_fixture(member, name):
    target = member.home / "results" / name
    target.parent.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if (FIXTURES / name).is_dir() else shutil.copy)(FIXTURES / name, target)
    return target


def store_as_an_earlier_importer(member, *words):
    """It gave the same uids, and a metric that today's does not."""
    runs = [json.loads(line) for line in member.run("parse", *words, *NAMES).stdout.splitlines()]
    for run in runs:
        run.setdefault("metrics", {})["misread"] = 1
    member.upload(*runs)
    return len(runs)


def test_an_old_directory_adds_nothing_and_says_once_what_replace_would_do(member, daemon):
    for name in storable(fixture_inputs()):
        if not name.startswith("perfvault/"):
            copy_fixture(member, name)
    count = store_as_an_earlier_importer(member, "results")
    before = daemon.export()
    done = member.run("upload", "results", *NAMES)
    assert f"0 runs stored, {count} already there" in done.stdout
    assert done.stderr.count("--replace") == 1 and f"{count} stored runs {NOTE}" in done.stderr
    assert all(run["read_anew"] for run in member.json("upload", "results", *NAMES)["runs"])
    assert daemon.export() == before

    assert f"{count} replaced" in member.run("upload", "results", *NAMES, "--replace").stdout
    assert "misread" not in json.dumps(daemon.export())
    assert NOTE not in member.run("upload", "results", *NAMES).stderr


def test_a_spooled_reading_is_settled_likewise(member):
    path = copy_fixture(member, "table/sweep.csv")
    store_as_an_earlier_importer(member, path)
    member.run("upload", path, *NAMES, "--offline")
    assert member.run("sync").stderr.count(NOTE) == 1
    assert not list(member.spool.rglob("*.json"))


def test_a_changed_record_under_the_same_uid_fails(member):
    path = copy_fixture(member, "sacct/jobs.psv")
    member.run("upload", path, *NAMES)
    changed = path.read_text().replace("|2048K|", "|9999999K|")
    for target in member.write("elsewhere.psv", changed), member.write(path, changed):
        done = member.run("upload", target, *NAMES, status=1)
        assert "other content" in done.stderr and NOTE not in done.stderr


def test_other_env_or_other_merged_parts_fail(member):
    path = copy_fixture(member, "gbench/repetitions.json")
    store_as_an_earlier_importer(member, path, "--env", "commit=a")
    assert NOTE in member.run("upload", path, *NAMES, "--env", "commit=a").stderr
    member.run("upload", path, *NAMES, "--env", "commit=b", status=1)
    member.run("upload", "--merge", path, member.write("more.json", lines({"metrics": {"x": 1}})), *NAMES, status=1)
    member.run("upload", path, *NAMES, "--env", "commit=b", "--offline")
    member.run("sync", status=1)


@pytest.mark.parametrize("name", storable(fixture_inputs()))
def test_no_changed_digit_passes_for_a_new_reading(member, name):
    chance = random.Random(name)
    path = copy_fixture(member, name)
    member.run("upload", path, *NAMES)
    files = [file for file in ([path] if path.is_file() else sorted(path.rglob("*"))) if file.is_file()]
    for _ in range(12):
        file = chance.choice(files)
        original = file.read_bytes()
        at = chance.choice([digit.start() for digit in re.finditer(rb"[1-8]", original)] or [0])
        file.write_bytes(original[:at] + b"9" + original[at + 1:])
        with member.start("upload", path, *NAMES) as process:
            assert NOTE not in process.communicate(timeout=60)[1], f"{file.name}, byte {at}"
        file.write_bytes(original)
