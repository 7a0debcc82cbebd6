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


ROW_CALLS = """
    CREATE TABLE t (id int); INSERT INTO t VALUES (1);
    CREATE TABLE cast_away (id int); INSERT INTO cast_away VALUES (1);
    CREATE DOMAIN a_row AS t;
    CREATE FUNCTION of_table(t) RETURNS int RETURN 1;
    CREATE FUNCTION of_domain(a_row) RETURNS int RETURN 1;
    CREATE FUNCTION with_default(t, int = 1) RETURNS int RETURN 1;
    CREATE FUNCTION of_many(VARIADIC t[]) RETURNS int RETURN 1;
    CREATE FUNCTION of_any(VARIADIC anycompatiblearray) RETURNS int LANGUAGE sql AS 'SELECT 1';"""


@pytest.mark.parametrize("script", ["", "CREATE CAST (cast_away AS bytea) WITH INOUT AS IMPLICIT"])
def test_every_name_that_the_server_runs_on_a_row_is_known(cluster, script):
    database = cluster.create_database(ROW_CALLS + script)
    known = set(snapshot.read_parts(database, {"tables": [], "functions": []})[0]["row_calls"])
    database.execute("""
        CREATE FUNCTION runs(source text, name name) RETURNS boolean LANGUAGE plpgsql AS $$
        BEGIN
            EXECUTE format('EXPLAIN SELECT x.%I FROM %s x', name, source);
            RETURN true;
        EXCEPTION WHEN OTHERS THEN
            RETURN false;
        END $$""")
    run = database.execute("""
        SELECT name
        FROM (SELECT proname FROM pg_proc WHERE pronargs - pronargdefaults <= 1
              UNION SELECT typname FROM pg_type) names (name),
             unnest(ARRAY['t', 'cast_away', '(SELECT 1)']) source
        WHERE runs(source, name)""")
    assert {"to_json", "of_any", "a_row"} <= {name for (name,) in run} <= known
    assert not known & {"name", "text"}


def test_an_immutable_cast_to_an_array_leaves_other_arrays_alone(cluster):
    """As pgvector has one. Every constant array would otherwise be guarded, and lose its index."""
    database = cluster.create_database("""
        CREATE FUNCTION items(point) RETURNS real[] IMMUTABLE RETURN '{}'::real[];
        CREATE CAST (point AS real[]) WITH FUNCTION items AS IMPLICIT""")
    assert snapshot.read_parts(database, {"tables": [], "functions": []})[0]["implicit_sources"] == [600]
