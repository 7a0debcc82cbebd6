"""Fixtures for tests of `querygate serve` and `querygate mcp`."""

import contextlib

import pytest
from support import postgres, server, tenants


@pytest.fixture(scope="session")
def database():
    with postgres.temporary_cluster() as cluster:
        yield cluster.create_database(tenants.SCHEMA)


@pytest.fixture(scope="session")
def service(database):
    """Shared by the tests that change nothing and hold nothing up."""
    with (
        tenants.Model() as scripted,
        tenants.configured(database.url, scripted) as config,
        server.serve(config) as running,
    ):
        yield running


@pytest.fixture
def model():
    with tenants.Model() as scripted:
        yield scripted


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def configure(database, model, cleanup):
    """configure(server={...}) writes the usual configuration, with changes."""
    return lambda **changes: cleanup.enter_context(tenants.configured(database.url, model, **changes))


@pytest.fixture
def start(configure, cleanup):
    """start(server={...}) serves such a configuration until the test ends."""
    return lambda **changes: cleanup.enter_context(server.serve(configure(**changes)))


@pytest.fixture
def endless_queries(database):
    """Counts the copies of tenants.ENDLESS that PostgreSQL is running."""
    running = "FROM pg_stat_activity WHERE state = 'active' AND query ~ 'endles[s]'"

    def end_them():
        server.eventually(lambda: not database.execute(f"SELECT pg_terminate_backend(pid) {running}"))

    end_them()  # an earlier test's server may have stopped before its cancel arrived
    yield lambda: database.execute(f"SELECT count(*) {running}")[0][0]
    end_them()
