"""What happens between the gate and the answer: verification, the transaction, limits and outages."""

import json
import os
import signal
import subprocess
from decimal import Decimal

import pytest
from support import command, postgres, server
from support.pgbouncer import pgbouncer

SCHEMA = """
CREATE TYPE mood AS ENUM ('calm', 'NULL', 'a "b"');
CREATE DOMAIN price AS numeric;
CREATE TABLE items (id int PRIMARY KEY, tenant_id int, name text, mood mood, prices price[]);
INSERT INTO items VALUES (1, 1, 'ROW-DATA', 'calm', '{1.50,NULL}'), (2, 1, 'two', 'NULL', '{}'),
                         (3, 1, 'three', 'a "b"', NULL), (4, 2, 'other', 'calm', NULL);
CREATE TABLE log (note text);
CREATE FUNCTION setting(text) RETURNS text LANGUAGE sql AS 'SELECT current_setting($1, true)';
CREATE FUNCTION change(text, text) RETURNS text LANGUAGE sql AS 'SELECT set_config($1, $2, false)';
CREATE FUNCTION write() RETURNS int LANGUAGE sql AS $$INSERT INTO log VALUES ('x') RETURNING 1$$;
CREATE FUNCTION nap(int) RETURNS text LANGUAGE sql AS 'SELECT pg_sleep($1)::text';
CREATE FUNCTION backend() RETURNS int LANGUAGE sql AS 'SELECT pg_backend_pid()';
CREATE FUNCTION chatter() RETURNS int LANGUAGE plpgsql AS $$BEGIN RAISE WARNING 'psst'; RETURN 1; END$$;
"""
POLICY = {
    "functions": [f"public.{name}" for name in ("setting", "change", "write", "nap", "backend", "chatter")],
    "tables": {"public.items": {"tenant_column": "tenant_id"}},
}
COUNT = "SELECT count(*) FROM items"


@pytest.fixture
def configure(database, write_config):
    def configure(policy=None, **section):
        section = {"url": database.url, "timeout_ms": 100_000, **section}
        return write_config(database=section, policy=POLICY | (policy or {}))

    configure()
    return configure


@pytest.fixture
def run(querygate, configure):
    return lambda sql, *options: querygate("run", "--tenant", 1, "--format", "json", *options, sql)


@pytest.fixture
def converse(tmp_path, configure):
    return lambda *options: command.Conversation("run", "--tenant", 1, *options, cwd=tmp_path)


@pytest.fixture
def execute(configure, querygate):
    """Hands SQL straight to the executor, as it is or as `check` scoped it for a tenant."""

    def execute(sql, *options, scoped_for=None, **section):
        if scoped_for:
            sql = querygate("check", "--tenant", scoped_for, "--format", "json", sql).json["sql"]
        words = [command.BUILD / "executor-driver", configure(**section), "1", sql, *options]
        output = subprocess.run(words, capture_output=True, check=False).stdout
        return [json.loads(line) for line in output.splitlines()] if options else json.loads(output)

    return execute


def wait_for_naps(database, count):
    query = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = %s"
    server.eventually(lambda: database.execute(query, [database.name]) == [(count,)])


def test_the_executor_runs_only_what_is_scoped_to_this_caller(execute):
    assert execute(COUNT, scoped_for=1) == {"rows": [[3]]}
    for refused in (
        execute("SELECT name FROM public.items LIMIT 10"),
        execute(COUNT, scoped_for=2),
        execute("SELECT 1 LIMIT 1; END; DELETE FROM items"),
    ):
        assert "rows" not in refused
        assert refused["code"] not in ("query_failed", "database_unavailable")


@pytest.mark.parametrize(
    "expression", ["name::int", "name::date", "now() AT TIME ZONE name", "(name || ' &')::tsquery"]
)
def test_an_error_for_the_model_quotes_no_row(execute, expression):
    failure = execute(f"SELECT {expression} FROM items WHERE id = 1", scoped_for=1)
    assert "ROW-DATA" in failure["message"].upper()
    assert failure["for_model"]["code"] == "query_failed"
    assert "ROW-DATA" not in json.dumps(failure["for_model"]).upper()


def test_an_error_found_before_any_row_reaches_the_model_whole(execute):
    failure = execute("SELECT id FROM items WHERE id = 'seven'", scoped_for=1)
    assert '"seven"' in failure["for_model"]["message"]


@pytest.mark.parametrize(
    ("expression", "kind", "value"),
    [
        ("9223372036854775807", "bigint", 9223372036854775807),
        (
            "12345678901234567890.123456789012345678901",
            "numeric",
            Decimal("12345678901234567890.123456789012345678901"),
        ),
        ("0.1::float8 + 0.2::float8", "double precision", Decimal("0.30000000000000004")),
        ("'NaN'::numeric", "numeric", "NaN"),
        ("'-Infinity'::float4", "real", "-Infinity"),
        ("1 > 2", "boolean", False),
        ("NULL::text", "text", None),
        ("''::text", "text", ""),
        ("DATE '2024-02-01'", "date", "2024-02-01"),
        ("""E'{\\n"a": [1.10, "x\\\\n"]}'::json""", "json", {"a": [Decimal("1.10"), "x\n"]}),
        ("ARRAY[[1, NULL], [-3, 4]]", "integer[]", [[1, None], [-3, 4]]),
        ("'[0:1]={t,f}'::bool[]", "boolean[]", [True, False]),
        (r"""ARRAY['NULL', NULL, '', 'a,"\{é}']""", "text[]", ["NULL", None, "", 'a,"\\{é}']),
        ("""ARRAY['{"a": 1}'::jsonb, 'null']""", "jsonb[]", [{"a": 1}, None]),
        ("(SELECT array_agg(mood ORDER BY id) FROM items)", "mood[]", ["calm", "NULL", 'a "b"']),
        ("(SELECT prices FROM items WHERE id = 1)", "price[]", [Decimal("1.50"), None]),
        ("(SELECT prices FROM items WHERE id = 2)", "price[]", []),
    ],
)
def test_values_in_json(run, expression, kind, value):
    output = run(f"SELECT {expression} AS v").stdout
    answer = json.loads(output, parse_float=Decimal)
    assert (answer["columns"], answer["rows"]) == ([{"name": "v", "type": kind}], [[value]])
    assert output.count("\n") == 1


@pytest.mark.parametrize(("max_rows", "truncated"), [(3, False), (2, True)])
def test_truncation_is_reported_only_when_a_row_is_missing(run, configure, max_rows, truncated):
    configure({"max_rows": max_rows})
    answer = run("SELECT id FROM items ORDER BY id").json
    assert (answer["rows"], answer["truncated"]) == ([[1], [2], [3]][:max_rows], truncated)


def test_the_transaction_is_read_only(run, database):
    outcome = run("SELECT write()")
    assert (outcome.status, outcome.json["status"]) == (1, "blocked")
    assert "read-only" in outcome.json["message"]
    assert database.execute("SELECT count(*) FROM log") == [(0,)]


def test_notices_are_not_printed(run):
    outcome = run("SELECT chatter()")
    assert (outcome.json["rows"], outcome.stderr) == ([[1]], "")


def test_time_zones(run, configure):
    moment = "SELECT (TIMESTAMPTZ '2024-01-01 20:00 UTC')::date"
    assert run(moment).json["rows"] == [["2024-01-01"]]
    configure(time_zone="Asia/Tokyo")
    assert run(moment).json["rows"] == [["2024-01-02"]]
    assert run(moment, "--time-zone", "America/Lima").json["rows"] == [["2024-01-01"]]
    for zone in ("Mars/Olympus", "UTC+2", "+02:00"):
        outcome = run(moment, "--time-zone", zone)
        assert (outcome.status, outcome.stdout) == (2, "")
        assert zone in outcome.stderr
        assert "Europe/Berlin" in outcome.stderr


def test_the_servers_own_defaults_do_not_change_an_answer(cluster, write_config, querygate):
    latin = cluster.create_database(SCHEMA, "ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    for setting in ("DateStyle = German", "extra_float_digits = -10", "TimeZone = 'Asia/Tokyo'"):
        latin.execute(f"ALTER DATABASE {latin.name} SET {setting}")
    write_config(database={"url": latin.url + "&client_encoding=LATIN1"}, policy=POLICY)
    sql = "SELECT 'é', length('é'), 1::float8 / 3, TIMESTAMPTZ '2024-02-01 00:00 UTC'"
    rows = querygate("run", "--format", "json", sql).json["rows"]
    assert rows == [["é", 1, 1 / 3, "2024-02-01 00:00:00+00"]]


def test_a_connection_is_reused_and_nothing_carries_over(converse, configure):
    configure(timeout_ms=54321)
    state = "SELECT backend(), setting('statement_timeout'),"
    state += " setting('transaction_read_only'), setting('row_security')"
    with converse() as talk:
        first = talk.say(sql=state)["rows"]
        assert first[0][1:] == ["54321ms", "on", "off"]
        for _ in range(4):
            assert talk.say(sql="SELECT change('statement_timeout', '0')")["status"] == "answered"
            assert talk.say(sql="SELECT 1 / (id - 1) FROM items")["code"] == "query_failed"
            assert talk.say(sql=state)["rows"] == first


def test_a_forked_process_neither_uses_nor_ends_its_parents_connection(execute):
    before, child, after = (line["rows"] for line in execute("SELECT backend()", "--fork", scoped_for=1))
    assert before == after != child


def test_a_tenants_threads_queue_for_three_quarters_of_the_pool(execute):
    sql = "SELECT backend(), count(*) FROM generate_series(1, 20000)"
    lines = execute(sql, "--crowd", scoped_for=1, max_connections=4)
    assert [line["rows"][0][1] for line in lines] == [20000] * 33
    assert len({line["rows"][0][0] for line in lines}) <= 3


@pytest.mark.parametrize(
    ("size", "story"),
    [
        pytest.param(
            8, [("+aaaaaaa", "aaaaaa"), ("+bbb", "aaaaaab"), ("+c", "aaaaaabc")], id="shares shrink"
        ),
        pytest.param(4, [("+aba", "aab"), ("+b", "aab"), ("+c", "aabc")], id="two tenants leave a place"),
        pytest.param(
            4, [("+abcdab", "abcd"), ("-c", "abd"), ("-d", "aab"), ("-a", "abb")], id="a share grows again"
        ),
        pytest.param(8, [("+aabcdefab", "aabcdef"), ("-c", "aabbdef")], id="fewest first"),
        pytest.param(4, [("+aabcadd", "aabc"), ("-a", "abcd")], id="a newcomer overtakes"),
        pytest.param(1, [("+abc", "a"), ("-a", "b"), ("-b", "c")], id="equals go in order"),
        pytest.param(4, [("+.....", "...."), ("-.", "....")], id="our own work has no share"),
        pytest.param(4, [("+aabcabc..", "aabc"), ("-a", ".abc"), ("-.", ".abc")], id="nor does it starve"),
    ],
)
def test_who_holds_the_pools_connections(configure, size, story):
    """Each step of a story is one of pool-driver's, with the holders after it."""
    steps, expected = zip(*story, strict=True)
    words = [command.BUILD / "pool-driver", configure(max_connections=size), *steps]
    output = subprocess.run(words, capture_output=True, text=True, check=True, timeout=120).stdout
    assert tuple("".join(sorted(holders)) for holders in output.splitlines()) == expected


def test_a_slow_query_is_stopped(run, configure):
    configure(timeout_ms=500)
    outcome = run("SELECT nap(100)")
    assert (outcome.status, outcome.json["code"]) == (1, "timeout")
    assert "500 ms" in outcome.json["message"]


def test_ctrl_c_cancels_the_query_and_is_audited(database, configure, tmp_path, querygate):
    configure(timeout_ms=600_000)
    with subprocess.Popen([command.BINARY, "run", "SELECT nap(600)"], cwd=tmp_path) as process:
        wait_for_naps(database, 1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    wait_for_naps(database, 0)
    assert "cancelled" in querygate("audit", "list").stdout


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT repeat('x', 120000000)",
        "SELECT (repeat('x', 120000000) || name)::int FROM items WHERE id = 1",
        "SELECT repeat('x', 1000000) FROM generate_series(1, 500)",
        "SELECT repeat(chr(1), 15000000)",
    ],
)
def test_a_huge_reply_is_refused_in_bounded_memory(converse, sql):
    with converse() as talk:
        refusal = talk.say(sql=sql)
        assert refusal["code"] == "result_too_large"
        assert "16 MiB" in refusal["message"]
        assert command.SANITIZED or talk.peak_megabytes() < 100
        assert talk.say(sql=COUNT)["rows"] == [[3]]


def test_endless_recursion_ends(run, configure):
    configure(timeout_ms=500)
    endless = "WITH RECURSIVE r (n) AS (SELECT 1::bigint UNION ALL SELECT n + 1 FROM r) "
    assert run(endless + "SELECT count(*) FROM r").json["code"] == "timeout"


def test_large_replies_below_the_limit_arrive_whole(converse):
    with converse() as talk:
        for size in (20_000, 1_000_000, 15_000_000, 10):
            assert talk.say(sql=f"SELECT repeat('x', {size})")["rows"] == [["x" * size]]


@pytest.fixture(scope="module")
def guarded(make_database):
    """A table with row-level security of its own, and the URL of a role that it applies to."""
    return make_database("""
        CREATE TABLE notes (tenant_id int, team text);
        INSERT INTO notes VALUES (1, 'a,"b"'), (1, 'a'), (2, 'a');
        ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON notes USING (tenant_id::text = current_setting('app.tenant', true)
                                          AND team = ANY (current_setting('app.groups', true)::text[]));
        CREATE ROLE note_reader LOGIN;
        GRANT SELECT ON notes TO note_reader;
    """).url_as("note_reader")


def test_row_security_never_empties_an_answer_silently(guarded, write_config, querygate):
    policy = {"tables": {"notes": {"tenant_column": "tenant_id"}}}
    run = ("run", "--format", "json", "--tenant", 1, "SELECT team FROM notes")
    write_config(database={"url": guarded}, policy=policy)
    assert querygate(*run).json["code"] == "row_security"
    assert "failed   row security" in querygate("doctor").stdout

    settings = {"app.tenant": "$tenant", "app.groups": "$groups"}
    write_config(database={"url": guarded, "settings": settings}, policy=policy)
    assert querygate(*run, "--group", 'a,"b"').json["rows"] == [['a,"b"']]
    without_groups = querygate(*run).json
    assert (without_groups["rows"], without_groups["no_access"]) == ([], True)
    assert querygate("doctor").status == 0


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ({"timeout": 5}, "timeout_ms"),
        ({"timeout_ms": 0}, "timeout_ms"),
        ({"time_zone": "Mars/Olympus"}, "Mars/Olympus"),
        ({"url_env": "ANY"}, "not both"),
        ({"settings": {"Statement_Timeout": "0"}}, "cannot be changed"),
        ({"settings": {"app.tenant": "$tennant"}}, "$tenant"),
        ({"settings": {"no_such_setting": "1"}}, "no_such_setting"),
    ],
)
def test_a_bad_database_section_names_its_cause(run, configure, section, cause):
    configure(**section)
    outcome = run(COUNT)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert cause in outcome.stderr


def test_the_url_may_come_from_the_environment(database, write_config, querygate):
    write_config(database={"url_env": "APP_URL"}, policy=POLICY)
    assert querygate("check", COUNT, env={"APP_URL": database.url}).status == 0
    assert "APP_URL is not set" in querygate("check", COUNT).stderr


def test_no_record_no_answer(database, write_config, querygate, tmp_path):
    (tmp_path / "file").touch()
    write_config(database={"url": database.url}, policy=POLICY, audit={"path": "file/audit.db"})
    outcome = querygate("run", "--tenant", 1, COUNT)
    assert (outcome.status, outcome.stdout) == (3, "")


def test_behind_pgbouncer_no_setting_reaches_another_client(cluster, database, converse, configure):
    with pgbouncer(cluster, pool_size=1) as pooled:
        configure(url=pooled.url(database.name), timeout_ms=54321, settings={"app.tenant": "$tenant"})
        neighbour = postgres.Database(pooled, database.name)
        state = "SELECT setting('statement_timeout'), setting('app.tenant')"
        with converse() as talk:
            for _ in range(6):
                assert talk.say(sql=state)["rows"] == [["54321ms", "1"]]
                assert talk.say(sql="SELECT 1 / (id - 1) FROM items")["code"] == "query_failed"
                assert neighbour.execute(state) == [("0", "")]


@pytest.fixture(scope="module")
def own_database():
    """In a cluster that tests may stop, and that also speaks TLS on loopback."""
    with postgres.server_folder() as folder:
        certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        certify += " -subj /CN=test -keyout key -out crt"
        subprocess.run(
            certify.split(), cwd=folder, user=postgres.SERVER_USER, capture_output=True, check=True
        )
        tls = {"ssl": "on", "ssl_cert_file": folder / "crt", "ssl_key_file": folder / "key"}
        with postgres.temporary_cluster(listen_addresses="127.0.0.1", **tls) as cluster:
            yield cluster.create_database(SCHEMA)


def test_the_byte_budget_holds_over_tls(own_database, converse, configure):
    port = own_database.cluster.port
    configure(url=f"postgresql://postgres@127.0.0.1:{port}/{own_database.name}?sslmode=require")
    with converse() as talk:
        for size in (100_000, 1_000_000, 10):
            assert talk.say(sql=f"SELECT repeat('x', {size})")["rows"] == [["x" * size]]
        assert talk.say(sql="SELECT repeat('x', 120000000)")["code"] == "result_too_large"
        assert command.SANITIZED or talk.peak_megabytes() < 100


def test_a_hot_standby_answers(own_database, run, configure):
    with postgres.hot_standby(own_database.cluster) as standby:
        configure(url=standby.url(own_database.name))
        assert run(COUNT).json["rows"] == [[3]]


def test_it_recovers_from_a_restart(own_database, converse, configure, run):
    configure(url=own_database.url)
    with converse() as talk:
        assert talk.say(sql=COUNT)["rows"] == [[3]]
        own_database.cluster.restart()
        assert talk.say(sql=COUNT)["rows"] == [[3]]

        talk.send(sql="SELECT nap(100)")
        wait_for_naps(own_database, 1)
        own_database.cluster.stop()
        assert talk.receive()["code"] == "database_unavailable"
        assert talk.say(sql=COUNT)["code"] == "database_unavailable"
        assert run(COUNT).status == 3
        own_database.cluster.start()
        assert talk.say(sql=COUNT)["rows"] == [[3]]


def say_in_time(talk, sql):
    """On a busy machine, any query may miss a short timeout."""
    return server.eventually(lambda: (answer := talk.say(sql=sql)).get("code") != "timeout" and answer)


def test_a_server_that_hangs_is_given_up_on(own_database, converse, configure):
    configure(url=own_database.url, timeout_ms=1000)
    with converse() as talk:
        [[backend]] = say_in_time(talk, "SELECT backend()")["rows"]
        os.kill(backend, signal.SIGSTOP)
        try:
            assert talk.say(sql=COUNT)["code"] == "database_unavailable"
        finally:
            os.kill(backend, signal.SIGCONT)
        assert say_in_time(talk, COUNT)["rows"] == [[3]]
