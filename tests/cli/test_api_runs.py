"""Storing runs, and getting them back."""
import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

from harness import make_run

HOSTILE = "<img src=x onerror=alert(1)>'; --"

WHOLE = {
    "uid": "whole", "app": HOSTILE, "machine": "Théta\t\\1", "started": "2026-03-31T10:18:38.25Z",
    "status": "failed", "note": "line one\nline two", "tags": ["b", "a"],
    "params": {"nodes": 2, "input": "large", "version": "1.10", "fast": True},
    "env": {"commit": "0123", "cpus": 4, "ratio": 0.1, "smt": False},
    "metrics": {
        "runtime": {"value": 242.5, "unit": "s", "better": "lower", "samples": [242.1, 242.5, 244]},
        "big": {"value": 9007199254740993, "samples": [9007199254740993, 9223372036854775807]},
        "tiny": {"value": 1.2345678901234567e-300, "coverage": 0.5, "source_name": "Tiny [x]"},
        "spread": {"value": 5, "summary": {"n": 31, "min": 4.5, "quantiles": {"0.1": 4.6, "0.9": 5.5}}},
    },
    "locations": [{"node": "n01", "rank": 0, "thread": 0, "pid": 7}, {"rank": 1, "helper": True}],
    "regions": [{"path": ["main", "a > b"], "source": "solve.c:354", "metrics": {
        "calls": {"value": 7, "per_location": [7, None], "across": {"n": 1, "min": 7, "mean": 7, "max": 7}}}}],
    "series": [{"name": "power_sys", "unit": "W", "scope": "n01", "t": [0, 1, 2, 3], "v": [120.2, 127, None, 0]}],
    "source": {"format": "mummi", "id": "118248", "warnings": ["careful"], "attached": [{"format": "power"}]},
}


def reported(document):
    return {key: value for key, value in document.items() if key not in ("format", "id", "uploaded", "uploaded_by")}


def test_a_whole_document_comes_back_as_it_was_sent(daemon):
    [run_id] = daemon.upload(WHOLE)
    assert reported(daemon.get(f"/runs/{run_id}")) == WHOLE
    assert [reported(run) for run in daemon.export()] == [WHOLE]
    listed = daemon.get("/runs", app=HOSTILE.upper(), columns="big")["runs"]
    assert listed[0]["metrics"]["big"]["value"] == 9007199254740993
    assert b",9007199254740993" in daemon.request("GET", "/runs", columns="big", format="csv").body


def test_arrays_can_be_fetched_one_at_a_time(daemon):
    [run_id] = daemon.upload(WHOLE)
    calls = daemon.get(f"/runs/{run_id}", arrays="false")["regions"][0]["metrics"]["calls"]
    assert calls["has_per_location"] and "per_location" not in calls
    found = daemon.get(f"/runs/{run_id}/locations", metric="calls", region=0)
    assert (found["values"], found["locations"]) == ([7, None], WHOLE["locations"])
    assert daemon.request("GET", f"/runs/{run_id}/locations", metric="calls", region=1).status == 404


def test_derived_metrics_are_marked_and_never_stored_as_reported(daemon):
    counters = {"PAPI_TOT_CYC": {"value": 1000, "basis": "per_rank"},
                "PAPI_TOT_INS": {"value": 500, "basis": "per_rank"}}
    [run_id] = daemon.upload(make_run(params={"nodes": 2, "ranks": 8},
                                      metrics={"runtime": 10, "power_sys": 100, **counters}))
    document = daemon.get(f"/runs/{run_id}")
    derived = {name: metric["value"] for name, metric in document["metrics"].items() if metric.get("derived")}
    assert derived == approx({"energy_sys": 2000, "edp": 20000, "ipc": 0.5, "eamom.PAPI_TOT_INS": 0.5,
                              "eamom.runtime": 0.01})
    assert document["metrics"]["PAPI_TOT_CYC"]["value"] == 1000
    assert daemon.ids(where="PAPI_TOT_CYC = 8000 and eamom.PAPI_TOT_INS = 0.5 and energy_sys = 2000") == [run_id]
    assert daemon.post("/runs", document)["runs"] == [{"id": run_id, "uid": document["uid"], "created": False}]


def test_one_bad_document_stores_nothing_of_its_request(daemon):
    answer = daemon.send(make_run(), make_run(metrics={"runtime": {"value": "fast"}}))
    assert (answer.status, answer.json["line"]) == (400, 2)
    assert answer.headers["Content-Type"] == "application/problem+json"
    assert "metrics.runtime.value" in answer.detail
    assert daemon.ids() == [] and daemon.get("/apps") == {"apps": []}


def test_content_without_a_uid_is_its_own_identity(daemon):
    first = make_run(params={"nodes": 16, "size": 2}, metrics={"runtime": 1, "x": 2})
    reordered = make_run(params={"size": "2", "nodes": 16.0}, tags=["new"], note="n",
                         metrics={"x": 2, "runtime": {"value": 1000, "unit": "ms"}})
    runs = daemon.send(first, reordered, make_run(metrics={"runtime": 2})).json["runs"]
    assert [(run["id"], run["created"]) for run in runs] == [(1, True), (1, False), (2, True)]
    # A later version must give this document the same uid, or old spools would be stored twice.
    assert runs[0]["uid"] == "a13e42a47e49b9fe47f05a26e2a6692f"


def test_other_content_under_a_known_uid_differs_until_it_replaces(daemon):
    def send(runtime, **query):
        [receipt] = daemon.post("/runs", make_run(uid="u", metrics={"runtime": runtime}), **query)["runs"]
        assert receipt["id"] == 1
        return {key for key in ("created", "differs", "replaced") if receipt.get(key)}

    assert send(1) == {"created"}
    daemon.call("PATCH", "/runs/1", {"tags": ["kept"], "note": "mine", "env": {"added": 1}})
    assert send(1) == send(1, replace="true") == set()
    assert daemon.get("/runs/1")["env"] == {"added": 1}
    assert send(2) == {"differs"}
    assert send(2, replace="true") == {"replaced"}
    assert send(1) == send(2) == set()
    stored = daemon.get("/runs/1")
    assert (stored["metrics"]["runtime"]["value"], stored["tags"], stored["note"]) == (2, ["kept"], "mine")
    assert send(1, replace="true") == {"replaced"}
    assert daemon.ids(where="runtime = 1") == [1]


def test_refusals_in_a_group_commit_do_not_touch_the_other_requests(daemon):
    bound = daemon.new_token("bound", "write", machine="alpha")
    daemon.upload(*[make_run(uid=f"own{i}") for i in range(40)], token=bound)

    def send(i):
        if i % 2:
            return daemon.send(make_run(uid=f"new{i}")).status
        # The first line has been written by the time the second is refused.
        return daemon.send(make_run(uid=f"own{i}", metrics={f"lost{i}": 5}), make_run(machine="beta"),
                           token=bound, replace="true").status

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(send, range(40))) == [403, 200] * 20
    assert [(m["name"], m["runs"]) for m in daemon.get("/metrics")["metrics"]] == [("runtime", 60)]


def test_editing_moves_the_run_and_what_is_derived_from_it(daemon):
    daemon.upload(make_run(started="2026-01-01T00:00:00Z", params={"nodes": 1, "wrong": 1},
                           metrics={"runtime": 10, "power_sys": 100}))
    edited = daemon.call("PATCH", "/runs/1", {"app": "other", "started": None, "params": {"nodes": 4, "wrong": None}})
    assert (edited["params"], edited["metrics"]["energy_sys"]["value"]) == ({"nodes": 4}, 4000)
    assert "started" not in edited
    assert daemon.ids(where="energy_sys = 4000") == [1]
    assert daemon.get("/apps") == {"apps": [{"name": "other", "runs": 1}]}
    for patch, field in (({"metrics": {}}, "metrics"), ({"app": None}, "app"), ({"tags": [1]}, "tags[0]")):
        answer = daemon.request("PATCH", "/runs/1", patch)
        assert answer.status == 400 and answer.detail.startswith(field)
    assert daemon.get("/runs/1", arrays="false") == edited


def test_attaching_twice_adds_once(daemon):
    daemon.upload(make_run())
    addition = {"metrics": {"max_rss": 5}, "source": {"format": "sacct"}}
    assert [daemon.post("/runs/1/attach", addition)["attached"] for _ in range(2)] == [True, False]
    assert daemon.ids(where="max_rss = 5") == [1]
    [receipt] = daemon.send(make_run()).json["runs"]
    assert "differs" not in receipt
    refused = daemon.send(make_run(uid=receipt["uid"], metrics={"runtime": 2}), replace="true")
    assert (refused.status, refused.json["line"]) == (409, 1) and daemon.ids(where="max_rss = 5") == [1]


def test_a_batch_that_is_read_in_halves_keeps_its_order_and_names_its_first_bad_line(daemon):
    lines = [json.dumps(make_run(metrics={"runtime": i + 1}, note="x" * 1000)) if i % 7 else "" for i in range(400)]

    def send(changes):
        body = "\n".join(changes.get(i + 1, line) for i, line in enumerate(lines))
        return daemon.request("POST", "/runs", body, headers={"Content-Type": "application/x-ndjson"})

    for bad in ([2], [199], [200], [201], [202], [400], [150, 350]):
        assert send(dict.fromkeys(bad, "{")).detail.startswith(f"line {bad[0]}: ")
    assert daemon.ids() == []
    assert send({}).status == 200
    assert [run["metrics"]["runtime"]["value"] for run in daemon.export()] == [i + 1 for i in range(400) if i % 7]


def test_a_deleted_run_is_gone_until_restored_and_its_id_is_never_reused(daemon):
    daemon.upload(make_run(), WHOLE)
    before = daemon.get("/runs/2")
    daemon.call("DELETE", "/runs/2")
    assert daemon.ids() == [1] and daemon.ids(deleted="true") == [2]
    assert [metric["name"] for metric in daemon.get("/metrics")["metrics"]] == ["runtime"]
    assert "restore" in daemon.request("GET", "/runs/2").detail
    assert daemon.send(WHOLE).json["runs"] == [{"id": 2, "uid": "whole", "created": False, "deleted": True}]
    daemon.post("/runs/2/restore")
    assert daemon.get("/runs/2") == before
    daemon.call("DELETE", "/runs/2")
    assert daemon.request("POST", "/purge", before="").status == 400
    assert daemon.post("/purge", before="2020-01-01") == {"purged": 0}
    assert daemon.post("/purge") == {"purged": 1}
    assert daemon.request("POST", "/runs/2/restore").status == 404
    assert daemon.upload(WHOLE) == [3]


def test_an_export_makes_an_equal_archive_and_adds_nothing_to_its_own(daemon, start_daemon):
    daemon.upload(WHOLE, *[make_run(metrics={"runtime": i + 0.1}) for i in range(450)])
    daemon.call("PATCH", "/runs/2", {"env": {"edited": True}})
    exported = daemon.export()
    assert len(exported) == 451
    assert all(set(run) == {"id", "uid", "created"} and not run["created"]
               for run in daemon.send(*exported).json["runs"])
    other = start_daemon()
    other.upload(*exported)
    assert other.export() == exported


def test_large_bodies_travel_compressed_both_ways(daemon):
    lines = "".join(json.dumps(make_run(metrics={"runtime": i / 7})) + "\n" for i in range(300)).encode()
    sent = daemon.request("POST", "/runs", gzip.compress(lines),
                          headers={"Content-Type": "application/x-ndjson", "Content-Encoding": "gzip"})
    assert len(sent.json["runs"]) == 300
    for path in ("/runs?limit=300", "/export", "/runs?format=csv"):
        packed = daemon.request("GET", path, headers={"Accept-Encoding": "gzip"})
        assert packed.headers["Content-Encoding"] == "gzip"
        assert gzip.decompress(packed.body) == daemon.request("GET", path).body


@pytest.mark.parametrize("method, path, status, words", [
    ("GET", "/runs/99", 404, "no run 99"),
    ("GET", "/runs/1%2F2", 404, "id is a number"),
    ("PUT", "/runs", 405, "POST, GET"),
    ("GET", "/nothing", 404, "no route"),
    ("GET", "/runs?ap=x", 400, "ap: no such parameter"),
    ("GET", "/runs?app=a&app=b", 400, "twice"),
    ("GET", "/runs?app=%00", 400, "UTF-8"),
    ("GET", "/runs?limit=0", 400, "limit"),
    ("GET", "/runs?cursor=AAAA", 400, "cursor"),
    ("GET", "/export?where=(", 400, "column 2"),
    ("POST", "/runs", 400, "empty"),
])
def test_a_wrong_request_says_what_is_wrong(start_daemon, method, path, status, words):
    answer = start_daemon().request(method, path)
    assert answer.status == answer.json["status"] == status and words in answer.detail
