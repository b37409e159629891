"""How smoothly long tables scroll, in a Chromium without a GPU."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from measuring import Bench, Timing, digits, expect, note

WEB = Path(__file__).parents[2] / "web"
LEAST_SHARE_OF_FRAMES = 0.9


def run(bench: Bench) -> None:
    if not shutil.which("npm") or not (WEB / "node_modules").exists():
        note("Node or the pages' packages are not installed, so scrolling is left out")
        return
    done = subprocess.run(
        ["npm", "--prefix", WEB, "run", "--silent", "bench"],
        env={**os.environ, "PERFVAULT_BUILD": str(bench.build)},
        capture_output=True,
        text=True,
    )
    expect(done.returncode and done.stdout + done.stderr, 0, "the browser's exit status")
    results = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    expect(len(results), 2, "tables scrolled")
    for result in results:
        # The run list fetches as it goes, so it may stand still for a few frames.
        expect(result["share"] > 0.5, True, f"{result['work']} scrolled")
        idle, scrolling = (Timing([ms / 1000 for ms in result[state]]) for state in ("idle", "scrolling"))
        bench.at_least(
            f"scrolling {result['work']}, frames",
            f"{digits(scrolling.rate)}/s, {scrolling}",
            f"at rest {digits(idle.rate)}/s",
            scrolling.rate / idle.rate,
            LEAST_SHARE_OF_FRAMES,
        )
