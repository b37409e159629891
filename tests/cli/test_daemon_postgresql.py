"""PostgreSQL behind several daemons, held to SQLite's answers."""
import json
import random
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from harness import make_run
from load import Uploaders, assert_holds
from postgres import PASSWORD

WORDS = ["alpha", "Alpha", "beta", "Zed", "émile", "Émile", "a_b", "a%b", "a\\b", "[x]", "16", "1.10", "", "-O3"]
NUMBERS = [0, 1, -1, 2, 16, 0.1, 0.5, -2.5, 1e-200, 1e200, 9007199254740992, 9007199254740993, 2 ** 63 - 1, 1e19]
METRICS = ["runtime", "PAPI_TOT_CYC", "PAPI_TOT_INS", "power_sys", "x", "y"]
NUMERIC = [*METRICS, "ipc", "energy_sys", "eamom.PAPI_TOT_INS", "quotient", "nodes", "size", "env.e", "id"]
TEXTUAL = ["app", "machine", "size", "env.e", "tag"]


@pytest.fixture
def two_daemons(postgres, start_daemon):
    """They start at the same moment on an empty database."""
    url = postgres.new_database()
    return [daemon.wait_until_ready() for daemon in [start_daemon(db=url, ready=False) for _ in range(2)]]


def random_run(rng, number):
    def value():
        return rng.choice(NUMBERS) if rng.random() < 0.6 else rng.uniform(0, 20)

    def some(fields):
        return {name: value for name, value in fields.items() if rng.random() < 0.75}

    return {"uid": f"u{number}", "app": rng.choice(WORDS[:6]), "machine": rng.choice(WORDS[2:10]),
            "uploaded": f"2026-02-0{rng.randint(1, 5)}T00:00:00Z", "tags": rng.sample(WORDS[:8], rng.randint(0, 2)),
            "status": rng.choice(["ok"] * 5 + ["failed"]),
            "metrics": {"always": number, **some({name: value() for name in METRICS})},
            "params": some({"nodes": rng.choice([1, 2, 16]), "size": rng.choice(WORDS + NUMBERS)}),
            "env": some({"e": rng.choice(WORDS + NUMBERS + [True])}),
            **some({"started": f"2026-01-0{rng.randint(1, 5)}T0{rng.randint(0, 2)}:00:00Z"})}


def random_value(rng, depth):
    if depth and rng.random() < 0.4:
        return f"({random_value(rng, depth - 1)} {rng.choice('+-*/')} {random_value(rng, depth - 1)})"
    return rng.choice(NUMERIC) if rng.random() < 0.65 else repr(rng.choice(NUMBERS))


def random_filter(rng, depth=2):
    def word():
        return json.dumps(rng.choice(WORDS), ensure_ascii=False)

    comparison = rng.choice(["=", "!=", "<", "<=", ">", ">="])
    if depth and rng.random() < 0.5:
        joined = f"({random_filter(rng, depth - 1)} {rng.choice(['and', 'or'])} {random_filter(rng, depth - 1)})"
        return rng.choice(["", "not "]) + joined
    return rng.choice([
        f"{random_value(rng, 2)} {comparison} {random_value(rng, 1)}",
        f"{rng.choice(NUMERIC)} {comparison} {rng.choice(NUMBERS)}",
        f"{rng.choice(TEXTUAL)} {comparison} {word()}",
        f"{rng.choice(TEXTUAL)} {rng.choice(['~', '!~'])} {word()[:-1]}{rng.choice(['*', '?', ''])}\"",
        f"{rng.choice(TEXTUAL)} {rng.choice(['in', 'not in'])} ({word()}, {word()}, 16)",
        f"not has {rng.choice(NUMERIC)}",
        f'started {comparison} "2026-01-03"'])


def test_both_back_ends_give_equal_answers(postgres, start_daemon):
    rng = random.Random(9)
    runs = [random_run(rng, number) for number in range(200)]
    daemons = [start_daemon(), start_daemon(db=postgres.new_database())]
    for daemon in daemons:
        daemon.upload(*runs)
        daemon.call("PUT", "/metrics/quotient", {"formula": "x / y - nodes"})

    def ask(path, **query):
        first, second = (daemon.request("GET", path, **query) for daemon in daemons)
        assert first.status == 200 and first.body == second.body, (path, query, second.body[:300])
        return first

    partial = 0
    for _ in range(400):
        query = {"where": random_filter(rng), "limit": rng.choice([3, 20, 200]),
                 "sort": rng.choice(["", "-"]) + rng.choice(NUMERIC + ["app", "machine", "started", "status"])}
        page = ask("/runs", **query).json
        partial += 0 < len(page["runs"]) < len(runs)
        if page["next"]:
            ask("/runs", cursor=page["next"], **query)
    assert partial > 200
    for _ in range(50):
        ask("/compare", a=rng.randint(1, 100), b=rng.randint(101, 200))
        ask(rng.choice(["/groups", "/facets"]), where=random_filter(rng))
    for path in ("/apps", "/machines", "/metrics", "/overview", "/names", "/export", "/history", "/runs?format=csv"):
        ask(path)


def test_the_views_are_equal_on_both_back_ends(postgres, start_daemon):
    counters = {"runtime": 2.5, "PAPI_TOT_CYC": {"value": 10, "basis": "per_rank"}, "unnamed.3": 1}
    run = make_run(uid="u", metrics=counters, started="2026-03-31T10:18:38Z", params={"ranks": 4}, tags=["t"],
                   env={"cc": "gcc"}, regions=[{"path": ["main"], "metrics": {"time": 2}},
                                               {"path": ["main", "f"], "metrics": {"time": 1.5}}])
    expected = {
        "SELECT id, app, machine, started, status, params, uploaded_by FROM v_runs":
            ['1|solver|alpha|2026-03-31T10:18:38Z|ok|{"ranks":4}|admin'],
        "SELECT name, value, derived FROM v_metrics ORDER BY value":
            ["eamom.runtime|0.25|1", "runtime|2.5|0", "PAPI_TOT_CYC|40|0"],
        "SELECT p.name, p.number, e.name, e.value, tag FROM v_params p, v_env e, v_tags": ["ranks|4|cc|gcc|t"],
        "SELECT path, metric, value FROM v_regions ORDER BY value":
            ["main|time_self|0.5", "main > f|time|1.5", "main|time|2"]}
    on_file, on_server = start_daemon(), start_daemon(db=postgres.new_database())
    for daemon in (on_file, on_server):
        daemon.upload(run)
    with closing(sqlite3.connect(on_file.db)) as db:
        for query, rows in expected.items():
            assert ["|".join(map(str, row)) for row in db.execute(query)] == rows
            assert postgres.sql(on_server.db, query).splitlines() == rows


def test_what_is_set_through_one_daemon_holds_on_the_other(two_daemons):
    one, other = two_daemons
    token = one.new_token("ci", "write")
    session = one.post("/session", {"token": token})["token"]
    other.upload(make_run(machine="node1"), token=session)
    one.call("PATCH", "/machines/cluster", {"aliases": ["node*"]})
    one.call("PUT", "/metrics/twice", {"formula": "2 * runtime"})
    other.upload(make_run(machine="node2"), token=token)
    assert other.ids(machine="cluster", where="twice = 2") == [2, 1]
    one.call("DELETE", "/tokens/ci")
    assert [other.request("GET", "/runs", token=old).status for old in (token, session)] == [401, 401]


def test_the_same_run_sent_to_two_daemons_at_once_is_stored_once(two_daemons):
    with ThreadPoolExecutor(2) as pool:
        for number in range(30):
            run = make_run(f"app{number}", metrics={f"new{number}": 1})
            receipts = [answer.json["runs"][0] for answer in pool.map(lambda daemon: daemon.send(run), two_daemons)]
            assert sorted((receipt["id"], receipt["created"]) for receipt in receipts) == [
                (number + 1, False), (number + 1, True)]


def test_losing_a_daemon_and_then_postgresql_loses_no_run(postgres, two_daemons):
    doomed, survivor = two_daemons
    with Uploaders(two_daemons) as load:
        load.wait_for_more(100)
        doomed.kill()
        load.wait_for_more(50)
        postgres.stop()
        try:
            away = [survivor.request("GET", "/health"), survivor.request("GET", "/runs"), survivor.send(make_run())]
        finally:
            postgres.start()
        load.wait_for_more(100)
    assert [(answer.status, answer.headers["Retry-After"]) for answer in away] == [(503, "1")] * 3
    assert load.refusals == [] and survivor.get("/health")["status"] == "ok"
    assert_holds(survivor, load.acknowledged)
    command_line = Path(f"/proc/{survivor.process.pid}/cmdline").read_text()
    assert PASSWORD not in survivor.log.read_text() + command_line + "".join(answer.detail for answer in away)


def test_removing_the_token_file_ends_the_old_admin_token(postgres, start_daemon):
    daemon = start_daemon(db=postgres.new_database(), env={"PERFVAULT_ADMIN_TOKEN": ""})
    token_file = Path(daemon.base_env["HOME"]) / ".local/share/perfvault/postgresql.token"
    old = token_file.read_text().strip()
    assert daemon.ids(token=old) == []
    daemon.stop()
    token_file.unlink()
    assert daemon.start().request("GET", "/runs", token=old).status == 401


def test_a_wrong_password_is_not_repeated(postgres, daemon):
    done = daemon.maintain(db=postgres.url("postgres").replace(PASSWORD, "wr0ng-one"), status=1)
    assert "password authentication failed" in done.stderr and "wr0ng-one" not in done.stderr


def test_an_archive_goes_to_postgresql_and_back_unchanged(postgres, start_daemon, daemon, tmp_path):
    rng = random.Random(3)
    daemon.upload(*[random_run(rng, number) for number in range(100)])
    daemon.cli("upload", "--app", "a", "--machine", "m", Path(__file__).parents[2] / "examples")
    token = daemon.new_token("ci", "write")
    daemon.call("PATCH", "/machines/cluster", {"aliases": ["a?b"]})
    daemon.call("PUT", "/metrics/twice", {"formula": "2 * always"})
    daemon.call("DELETE", "/runs/100")
    url = postgres.new_database()
    assert re.search(r"^runs +\d+ rows copied", daemon.maintain("--copy-to", url).stderr, re.MULTILINE)
    assert "never overwrites" in daemon.maintain("--copy-to", url, status=1).stderr
    daemon.maintain("--copy-to", tmp_path / "back.db", db=url)
    daemon.maintain("--backup", tmp_path / "backup.db", db=url)
    for db in (url, tmp_path / "back.db", tmp_path / "backup.db"):
        copy = start_daemon(db=db)
        for path in ("/export", "/machines", "/metrics", "/runs?deleted=true", "/runs?sort=twice"):
            assert copy.request("GET", path, token=token).body == daemon.request("GET", path).body, path
        assert copy.upload(make_run()) == [daemon.ids(sort="-id")[0] + 1]
