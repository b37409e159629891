"""Runs the commands of docs/tutorial.md in one shell, and holds their output to what the page shows."""
import json
import os
import re
import signal
import subprocess
import urllib.parse
import urllib.request

from harness import BUILD, ROOT, TIMEOUT_S, clean_environment

END = "end of the block"


def fetch(url, body=None, token=None):
    headers = {"Content-Type": "application/json", **({"Authorization": f"Bearer {token}"} if token else {})}
    request = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
        return json.load(answer)


def read_until(shell, start):
    lines = []
    for line in shell.stdout:
        lines.append(line)
        if line.startswith(start):
            return "".join(lines)
    raise AssertionError("a command failed:\n" + "".join(lines))


def check_link(link):
    address, query = link.split("/#/compare?")
    parameters = dict(urllib.parse.parse_qsl(query))
    token = fetch(f"{address}/api/v1/session", {"token": parameters.pop("token")})["token"]
    answer = fetch(f"{address}/api/v1/compare?{urllib.parse.urlencode(parameters)}", token=token)
    assert answer["metrics"][0]["verdict"] == "better"


def test_the_tutorial_does_what_it_says(tmp_path):
    (building, *blocks) = re.findall(r"```(sh|text)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    assert building[1].startswith("scripts/build")  # The programs under test are built already.
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    env = {**clean_environment(tmp_path / "home"), "PATH": f"{BUILD}:/usr/bin:/bin"}
    output, links = "", []
    with subprocess.Popen(["timeout", str(TIMEOUT_S), "bash", "-e"], cwd=tmp_path, env=env, text=True, bufsize=1,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          start_new_session=True) as shell:
        try:
            for kind, text in blocks:
                if kind == "text":
                    assert [line for line in text.splitlines() if line != "..." and line not in output] == [], output
                elif text.startswith("perfvaultd"):
                    shell.stdin.write(text.replace("perfvaultd", "perfvaultd --listen 127.0.0.1:0"))
                    read_until(shell, "listening on")
                else:
                    shell.stdin.write(f"{text}echo {END}\n")
                    output = read_until(shell, END)
                    links += re.findall(r"http://\S+/#/compare\S+", output)
                    if text.startswith("perfvault link"):
                        check_link(links[-1])
            assert len(links) == 1
            assert shell.communicate("wait $!; echo $?\n")[0].endswith("0\n")
        finally:
            if shell.poll() is None:
                os.killpg(shell.pid, signal.SIGTERM)
