"""Starting, serving pages, TLS and monitoring."""
import re
import ssl
import subprocess
import urllib.request

import pytest

from harness import ROOT, make_run, run_program


def test_the_first_start_makes_a_private_token_that_the_client_finds(start_daemon):
    daemon = start_daemon(env={"PERFVAULT_ADMIN_TOKEN": ""})
    token_file = daemon.db.with_name("archive.db.token")
    token = token_file.read_text().strip()
    shown = daemon.process.stdout.readline() + daemon.process.stdout.readline()
    assert str(token_file) in shown and token not in shown
    assert [path.stat().st_mode & 0o777 for path in (token_file, daemon.db)] == [0o600, 0o600]
    code = re.search(r"token=(\S+)", shown)[1]
    session = daemon.post("/session", {"token": code}, token=None)["token"]
    daemon.upload(make_run("found"), token=token)
    assert "found" in run_program("perfvault", ["list"], daemon.base_env).stdout

    daemon.stop()
    token_file.chmod(0o644)
    assert "must be yours alone" in daemon.maintain("--listen", "127.0.0.1:0", status=1).stderr
    token_file.unlink()
    daemon.start()
    assert [daemon.request("GET", "/runs", token=old).status for old in (token, session)] == [401, 401]


def test_a_port_that_was_asked_for_and_is_taken_is_an_error(daemon, tmp_path):
    done = daemon.maintain("--listen", f"127.0.0.1:{daemon.port}", db=tmp_path / "other.db", status=1)
    assert "already in use" in done.stderr and done.stdout == ""


@pytest.mark.parametrize("flags", [["--nothing"], ["--listen", "8470"], ["--tls-key", "k"], ["--max-body", "0"],
                                   ["--db", ":memory:"], ["--db", "postgresql://u:pass/word@127.0.0.1/d"], ["x"]])
def test_wrong_usage_exits_with_two(daemon, tmp_path, flags):
    done = daemon.maintain(*flags, db=tmp_path / "other.db", status=2)
    assert "--help" in done.stderr and "pass/" not in done.stderr


def test_the_man_page_describes_every_option(daemon):
    page = (ROOT / "server/perfvaultd.8").read_text().replace("\\-", "-")
    described = set(re.findall(r"^\.TP\n\.BI? \"?(--[a-z-]+)", page, re.MULTILINE))
    assert described == set(re.findall(r"^  (--[a-z-]+)", daemon.maintain("--help").stdout, re.MULTILINE))


def test_pages_carry_a_strict_policy_and_bundles_are_cached_by_hash(daemon):
    page = daemon.fetch("GET", "/", token=None)
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and page.headers["Cache-Control"] == "no-cache"
    script = re.search(rb'src="(?:\./)?([^"]+\.js)"', page.body)[1].decode()
    assert "immutable" in daemon.fetch("GET", f"/{script}", token=None).headers["Cache-Control"]
    assert daemon.fetch("GET", "/../archive.db").status == 404


def test_prometheus_sees_runs_and_requests(daemon):
    daemon.upload(make_run())
    connection = daemon.connect()
    # On one connection, the first request has been counted before the second is read.
    for target in ("/api/v1/runs/7", "/metrics"):
        connection.request("GET", target, headers={"Authorization": f"Bearer {daemon.token}"})
        lines = connection.getresponse().read().decode().splitlines()
    connection.close()
    assert "perfvault_runs 1" in lines
    assert 'perfvault_http_requests_total{method="GET",route="/api/v1/runs/{id}",status="404"} 1' in lines


def test_tls_is_served_and_the_client_checks_it(start_daemon, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate,
                    "-keyout", key], check=True, capture_output=True)
    daemon = start_daemon("--tls-cert", certificate, "--tls-key", key)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(
        context=ssl.create_default_context(cafile=certificate)))
    with opener.open(f"{daemon.url}/api/v1/health") as answer:
        assert daemon.url.startswith("https://") and b'"ok"' in answer.read()
    assert "--cacert" in daemon.cli("list", status=1).stderr
    daemon.cli("list", "--cacert", certificate)
