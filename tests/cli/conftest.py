import os

import pytest

from harness import BUILD, Daemon, clean_environment, run_program
from postgres import Postgres, find_programs


def pytest_generate_tests(metafunc):
    """Tests of the API run on both back ends; the others on SQLite."""
    if "daemon" in metafunc.fixturenames and metafunc.module.__name__.startswith("test_api"):
        metafunc.parametrize("backend", ["sqlite", "postgresql"])


@pytest.fixture
def backend():
    return "sqlite"


@pytest.fixture(scope="session")
def postgres():
    if not find_programs() or "define HAVE_POSTGRESQL" not in (BUILD / "config.h").read_text():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL, and a daemon built with libpq")
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture
def start_daemon(tmp_path):
    daemons = []

    def start(*flags, ready=True, **options):
        daemons.append(Daemon(tmp_path / f"daemon{len(daemons)}", flags, **options))
        return daemons[-1].start() if ready else daemons[-1].launch()

    yield start
    try:
        for daemon in daemons:
            daemon.stop()
    finally:
        for daemon in daemons:
            if daemon.process:
                daemon.kill()


@pytest.fixture
def daemon(request, start_daemon, backend):
    """After the test, whatever it did must have left the archive whole."""
    db = request.getfixturevalue("postgres").new_database() if backend == "postgresql" else None
    started = start_daemon(db=db)
    yield started
    started.maintain("--verify")


@pytest.fixture
def cli(tmp_path):
    environment = clean_environment(tmp_path / "home")

    def run(*arguments, status=0, env=None, **options):
        return run_program("perfvault", arguments, {**environment, **(env or {})}, status, **options)

    return run
