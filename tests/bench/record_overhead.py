#!/usr/bin/env python3
"""Measures what `perfvault record` adds to a command of five seconds, upload included.

usage: record_overhead.py [BUILD_DIRECTORY] [--rounds N]

The command spins until five seconds have passed and prints how much work it got done. So the extra wall time
shows what record spends around the command, and the lost work what it takes from it while it runs.
Exits 1 if the extra time is 1% or more.
"""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SECONDS = 5
LIMIT = 0.01
SPIN = f"""
import time
end, turns = time.monotonic() + {SECONDS}, 0
while time.monotonic() < end:
    turns += 1
print(turns)
"""


def make_node(root: Path) -> None:
    """Gives record four RAPL zones to sample, as on a node with two sockets."""
    for zone, name in (("0", "package-0"), ("0:0", "dram"), ("1", "package-1"), ("1:0", "dram")):
        directory = root / f"sys/class/powercap/intel-rapl:{zone}"
        directory.mkdir(parents=True)
        (directory / "name").write_text(name)
        (directory / "energy_uj").write_text("1")
    for name in ("proc", "etc"):
        (root / name).symlink_to(f"/{name}")


def measure(command: list[str], environment: dict[str, str]) -> tuple[float, int]:
    began = time.perf_counter()
    done = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if "record" in command and " stored: " not in done.stderr:
        sys.exit(f"the run was not stored:\n{done.stderr}")
    return seconds, int(done.stdout)


def report(bare: list[tuple[float, int]], recorded: list[tuple[float, int]]) -> float:
    seconds = [statistics.median(taken for taken, _ in side) for side in (bare, recorded)]
    work = [statistics.median(turns for _, turns in side) for side in (bare, recorded)]
    scatter = statistics.stdev(turns for _, turns in bare) / work[0]
    added = seconds[1] / seconds[0] - 1
    print(f"medians of {len(bare)} rounds: {seconds[0]:.4f} s bare, {seconds[1]:.4f} s recorded")
    print(f"record adds {1000 * (seconds[1] - seconds[0]):.1f} ms, or {added:.2%}")
    print(f"work done: {work[1] / work[0]:.3f} of bare, which itself scatters by {scatter:.1%}")
    return added


def main() -> int:
    parser = argparse.ArgumentParser(description="Measures the overhead of perfvault record.")
    parser.add_argument("build", nargs="?", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    command = [sys.executable, "-c", SPIN]
    with tempfile.TemporaryDirectory() as home:
        make_node(Path(home, "node"))
        environment = {"HOME": home, "PATH": os.environ["PATH"], "PERFVAULT_SYSROOT": f"{home}/node"}
        with subprocess.Popen([options.build / "perfvaultd", "--listen", "127.0.0.1:0"], env=environment,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as daemon:
            try:
                if not daemon.stdout or not daemon.stdout.readline():
                    sys.exit("the daemon did not start")
                bare, recorded = [], []
                for _ in range(max(options.rounds, 2)):
                    bare.append(measure(command, environment))
                    recorded.append(measure([f"{options.build}/perfvault", "record", "--", *command],
                                            environment))
            finally:
                daemon.terminate()
    return 0 if report(bare, recorded) < LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
