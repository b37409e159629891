"""perfvault beside MLflow, Datasette and bare SQLite, at the small size."""

import json
import statistics
import time
from contextlib import ExitStack
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Callable

from measuring import Bench, Connection, Document, Timing, alternate, digits, expect
from subjects import FILTER_APP, FILTER_POWER, SORT_METRICS, Perfvault, Subject

READ_TARGETS = {"MLflow": 50, "Datasette": 2}
INGEST_TARGETS = {"Datasette": 1.5}
RUNS_PER_TURN = {"perfvault": 100, "Datasette": 50, "MLflow": 3}
TURNS = 20
CLIENTS = 64

Work = tuple[str, Callable[[Subject, Connection], list[bytes]], list[float]]


def filter_and_sort(documents: list[Document], metric: str) -> Work:
    matching = [
        document["metrics"]
        for document in documents
        if document["app"] == FILTER_APP and document["metrics"]["power_sys"] > FILTER_POWER
    ]
    matching.sort(key=itemgetter(metric), reverse=True)
    return (
        f"filter and sort by {metric}",
        lambda subject, connection: subject.filtered(connection, metric),
        [metrics["runtime"] for metrics in matching[:50]],
    )


def reads(bench: Bench, ours: Perfvault, peers: list[Subject], documents: list[Document]) -> None:
    runtimes = [document["metrics"]["runtime"] for document in documents]
    two = (len(documents) // 3, len(documents) // 2)
    works: list[Work] = [
        ("newest 50", lambda subject, connection: subject.newest(connection), runtimes[:-51:-1]),
        *(filter_and_sort(documents, metric) for metric in SORT_METRICS),
        (
            "fetch two runs",
            lambda subject, connection: subject.fetch_two(connection, two),
            [runtimes[i] for i in two],
        ),
    ]
    for work, request, expected in works:
        for subject in (ours, *peers):
            with subject.connect() as connection:
                answers = [json.loads(answer) for answer in request(subject, connection)]
            expect(
                [time for answer in answers for time in subject.runtimes(answer)],
                expected,
                f"{subject.name}, {work}",
            )
        timings = alternate(
            {subject.name: (subject.connect, partial(request, subject)) for subject in (ours, *peers)},
            bench.seconds,
        )
        for peer in peers:
            bench.at_least(
                f"{work}, speed",
                str(timings[ours.name]),
                f"{peer.name} {timings[peer.name]}",
                timings[peer.name].median / timings[ours.name].median,
                READ_TARGETS[peer.name],
            )
        if not peers:
            bench.row(work, str(timings[ours.name]), "no peer is installed", "", "", None)


def single_ingest(bench: Bench, ours: Perfvault, peers: list[Subject]) -> float:
    """Returns perfvault's runs a second."""
    most = max(RUNS_PER_TURN.values())
    documents = map(json.loads, bench.bare("generate", bench.small, TURNS * most))
    timings = {subject.name: Timing() for subject in (ours, *peers)}
    bench.bare("ingest", bench.scratch / "bare-single.db", 0, bench.small, 1000)
    bare_seconds = 0.0
    for turn in range(TURNS):
        fresh = list(islice(documents, most))
        for subject in (ours, *peers):
            batch = [subject.encode(document) for document in fresh[: RUNS_PER_TURN[subject.name]]]
            with subject.connect() as connection:
                for encoded in batch:
                    timings[subject.name].take(partial(subject.ingest, connection, encoded))
        bare_seconds += float(
            bench.bare("ingest", bench.scratch / "bare-single.db", bench.small + turn * most, most, 1)[0]
        )
    for subject in (ours, *peers):
        with subject.connect() as connection:
            expect(
                subject.count(connection),
                bench.small + TURNS * RUNS_PER_TURN[subject.name],
                f"runs in {subject.name}",
            )
    own, bare_rate = timings[ours.name], TURNS * most / bare_seconds
    work, figures = "ingest, a run a request", f"{digits(own.rate)}/s, {own}"
    for peer in peers:
        theirs = timings[peer.name]
        against, ratio = f"{peer.name} {digits(theirs.rate)}/s, {theirs}", own.rate / theirs.rate
        if peer.name in INGEST_TARGETS:
            bench.at_least(work, figures, against, ratio, INGEST_TARGETS[peer.name])
        else:
            bench.row(work, figures, against, f"{digits(ratio)}x", "", None)
    bench.row(
        work, figures, f"bare SQLite {digits(bare_rate)}/s", f"{digits(own.rate / bare_rate)}x", "", None
    )
    return own.rate


def many_clients(bench: Bench, ours: Perfvault, rate_of_one: float) -> None:
    each = 50
    bodies = [line.encode() for line in bench.bare("generate", 10 * bench.large, CLIENTS * each)]
    with ExitStack() as stack:
        connections = [stack.enter_context(ours.connect()) for _ in range(CLIENTS)]
        before = ours.count(connections[0])
        start = time.perf_counter()
        # Every connection always has a request under way, without 64 threads to contend in this process.
        for i in range(len(bodies) + CLIENTS):
            if i >= CLIENTS:
                connections[i % CLIENTS].receive()
            if i < len(bodies):
                connections[i % CLIENTS].send("/api/v1/runs", bodies[i])
        rate = len(bodies) / (time.perf_counter() - start)
        expect(ours.count(connections[0]), before + len(bodies), f"runs from {CLIENTS} clients")
    bench.at_least(
        f"{CLIENTS} clients at once",
        f"{digits(rate)}/s, no error",
        f"one client {digits(rate_of_one)}/s",
        rate / rate_of_one,
        1,
    )


def bulk_ingest(bench: Bench, stack: ExitStack) -> float:
    """Fills empty archives in turns. Returns perfvault's runs a second."""
    path = bench.generate(0, bench.small)
    ours, bare = [], []
    for turn in range(3):
        archive = Perfvault(bench, f"bulk{turn}")
        stack.callback(archive.stop)
        archive.start()
        ours.append(bench.small / archive.upload(path))
        with archive.connect() as connection:
            expect(archive.count(connection), bench.small, "runs uploaded in bulk")
        archive.stop()
        bare.append(
            bench.small
            / float(bench.bare("ingest", bench.scratch / f"bare{turn}.db", 0, bench.small, 1000)[0])
        )
    rate, limit = statistics.median(ours), statistics.median(bare)
    bench.at_least("bulk ingest", f"{digits(rate)}/s", f"bare SQLite {digits(limit)}/s", rate / limit, 0.4)
    return rate
