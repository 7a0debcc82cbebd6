import pytest
from support import postgres

from oracle.world import IDENTITIES, SERVER_SETTINGS, World


@pytest.fixture(scope="session")
def worlds(tmp_path_factory):
    """One for each type of tenant and group column."""
    folder = tmp_path_factory.mktemp("worlds")
    with postgres.temporary_cluster(**SERVER_SETTINGS) as cluster:
        yield {name: World(cluster, folder, identities) for name, identities in IDENTITIES.items()}


@pytest.fixture(scope="session")
def world(worlds):
    return worlds["text"]
