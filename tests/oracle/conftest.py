import pytest
from oracle.world import IDENTITIES, SERVER_SETTINGS, World
from support import postgres


@pytest.fixture(scope="session")
def worlds(tmp_path_factory):
    """One for each type of tenant and group column."""
    folder = tmp_path_factory.mktemp("worlds")
    with postgres.temporary_cluster(**SERVER_SETTINGS) as cluster:
        yield {name: World(cluster, folder, identities) for name, identities in IDENTITIES.items()}


@pytest.fixture(scope="session")
def world(worlds):
    return worlds["text"]
