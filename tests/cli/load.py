"""Uploading clients that note what the daemon has acknowledged."""
import http.client
import itertools
import threading
import time

from harness import make_run


def numbered_run(uid):
    size = sum(uid.encode())
    return make_run(uid=uid, metrics={"runtime": size + 0.5, "count": size}, env={"uid": uid},
                    regions=[{"path": ["main"], "metrics": {"time": size}}],
                    series=[{"name": "s", "t": [0, 1], "v": [size, None]}])


class Uploaders:
    """Each client sends a run again and again, to each daemon in turn, until it is acknowledged."""

    MOST_REQUESTS = 20000

    def __init__(self, daemons, clients=8):
        self.daemons = daemons
        self.acknowledged = {}
        self.refusals = []
        self.stopping = threading.Event()
        self.threads = [threading.Thread(target=self.work, args=(number,)) for number in range(clients)]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *exception):
        self.stopping.set()
        for thread in self.threads:
            thread.join()

    def work(self, number):
        sent = 0
        for daemon in itertools.islice(itertools.cycle(self.daemons), number, self.MOST_REQUESTS):
            if self.stopping.is_set():
                return
            uid = f"{number}-{sent}"
            try:
                answer = daemon.send(numbered_run(uid))
            except (OSError, http.client.HTTPException):
                answer = None
            if answer and answer.status == 200:
                self.acknowledged[uid] = answer.json["runs"][0]["id"]
                sent += 1
                continue
            if answer and answer.status != 503:
                self.refusals.append(answer.body)
            time.sleep(0.02)

    def wait_for_more(self, count):
        wanted, deadline = len(self.acknowledged) + count, time.monotonic() + 120
        while len(self.acknowledged) < wanted:
            assert time.monotonic() < deadline, "uploads have stopped"
            time.sleep(0.002)


def assert_holds(daemon, acknowledged):
    """Every acknowledged run is there under its id, and every run that is there is whole, and there once."""
    stored = daemon.export()
    ids = {run["uid"]: run["id"] for run in stored}
    assert len(ids) == len(stored) and acknowledged.items() <= ids.items()
    for run in stored:
        size = numbered_run(run["uid"])["metrics"]["count"]
        assert (run["metrics"]["count"]["value"], run["regions"][0]["metrics"]["time"]["value"],
                run["series"][0]["v"], run["env"]["uid"]) == (size, size, [size, None], run["uid"])
    daemon.maintain("--verify")
