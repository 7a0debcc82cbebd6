"""Fixtures for tests that drive the built command against a real PostgreSQL."""

import functools

import pytest
from support import command, postgres
from support.scripted_model import ScriptedModel


@pytest.fixture(scope="session")
def cluster():
    """Shared by every test. One that stops or reconfigures a server starts its own temporary_cluster()."""
    with postgres.temporary_cluster() as running:
        yield running


@pytest.fixture(scope="session")
def make_database(cluster):
    """make_database(script) gives a new postgres.Database."""
    return cluster.create_database


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def write_config(tmp_path):
    """write_config(database={...}, policy={...}) writes the querygate.yaml that `querygate` finds."""
    return functools.partial(command.write_config, tmp_path / "querygate.yaml")


@pytest.fixture
def querygate(tmp_path):
    """querygate("run", sql, stdin=..., env=...) runs in the test's folder and gives a command.Outcome."""
    return functools.partial(command.run, cwd=tmp_path)


@pytest.fixture(scope="module")
def database(make_database, request):
    """Holds the SCHEMA of the test's module."""
    return make_database(request.module.SCHEMA)


@pytest.fixture
def config(write_config, database, model, request):
    """That database under the module's POLICY, with the scripted model."""
    return write_config(database={"url": database.url}, policy=request.module.POLICY, model=model.config)
