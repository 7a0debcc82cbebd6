import pytest
from oracle import snapshot
from support import postgres


def test_the_stored_snapshot_is_current():
    assert snapshot.stored_digest() == snapshot.digest(), "run: PYTHONPATH=tests python -m oracle.snapshot"


@pytest.fixture(scope="module")
def cluster():
    with postgres.temporary_cluster() as running:
        yield running


@pytest.mark.parametrize(
    ("script", "listed", "found"),
    [
        ("", [], []),
        ("CREATE FUNCTION mine(int) RETURNS int RETURN 1", [], []),
        ("CREATE FUNCTION mine(int) RETURNS int RETURN 1", ["public.mine"], ["mine"]),
        ("", ["pg_catalog.pg_backend_pid"], ["pg_backend_pid"]),
        ("CREATE FUNCTION lower(int) RETURNS int RETURN 1", [], ["lower"]),
        ("CREATE OPERATOR + (LEFTARG = text, RIGHTARG = text, FUNCTION = textcat)", [], ["+"]),
    ],
)
def test_routines_are_skipped_only_where_there_are_none(cluster, script, listed, found):
    policy = {"tables": [], "functions": listed}
    _, has_routines, second = snapshot.read_parts(cluster.create_database(script), policy)
    assert [routine["name"] for routine in second["routines"]] == found
    assert has_routines == bool(found)
