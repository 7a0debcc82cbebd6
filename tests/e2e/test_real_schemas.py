"""Policies over schemas as applications have them, through `run`, with the right rows written out."""

import json
import subprocess

import pytest
from support import command

UUID_A = "00000000-0000-4000-8000-00000000000a"
UUID_B = "00000000-0000-4000-8000-00000000000b"
BY_TENANT = {"tenant_column": "org"}


@pytest.fixture
def app(make_database, write_config, querygate):
    """app(script, tables, ...) sets a database and its policy up, and gives an App."""

    class App:
        def __init__(self, script, tables, user="postgres", database_keys=None, **policy):
            self.database = make_database(script)
            self.config = write_config(
                database={"url": self.database.url_as(user), **(database_keys or {})},
                policy={"tables": tables, **policy},
            )

        def answer(self, sql, tenant="1", user=None, groups=()):
            caller = [f"--tenant={tenant}"] if tenant else []
            caller += [f"--user={user}"] if user else []
            return querygate(
                "run", "--format=json", *caller, *(f"--group={name}" for name in groups), sql
            ).json

        def rows(self, sql, **caller):
            answer = self.answer(sql, **caller)
            assert answer["status"] == "answered", answer
            return answer["rows"]

        def ids(self, table, **caller):
            return [row[0] for row in self.rows(f"SELECT id FROM {table} ORDER BY id", **caller)]

        def code(self, sql, **caller):
            answer = self.answer(sql, **caller)
            assert answer["status"] == "blocked", answer
            return answer["code"]

    return App


@pytest.mark.parametrize(
    ("kind", "ours", "theirs"),
    [
        ("text", "1", "01"),
        ("varchar(40)", UUID_A, UUID_A.upper()),
        ("uuid", UUID_A, UUID_B),
        ("smallint", "1", "2"),
        ("int", "-1", "1"),
        ("bigint", "4294967297", "1"),
    ],
)
def test_tenant_and_group_columns_of_each_type(app, kind, ours, theirs):
    shop = app(
        f"""CREATE TABLE t (id int, org {kind}, team {kind}, teams {kind}[]);
        INSERT INTO t VALUES (1, '{ours}', '{ours}', '{{{theirs}}}'),
            (2, '{ours}', '{theirs}', '{{{theirs},{ours}}}'),
            (3, '{theirs}', '{ours}', '{{{ours}}}'), (4, NULL, '{ours}', '{{{ours}}}'),
            (5, '{ours}', NULL, '{{NULL}}');
        CREATE TABLE by_array AS TABLE t; CREATE TABLE no_groups AS TABLE t""",
        {
            "t": {**BY_TENANT, "group_column": "team"},
            "by_array": {**BY_TENANT, "group_column": "teams"},
            "no_groups": BY_TENANT,
        },
    )
    assert shop.ids("t", tenant=ours, groups=[ours]) == [1]
    assert shop.ids("t", tenant=ours, groups=[ours, theirs]) == [1, 2]
    assert shop.ids("by_array", tenant=ours, groups=[ours]) == [2]
    assert shop.ids("no_groups", tenant=ours) == [1, 2, 5]


def test_an_id_that_the_column_cannot_hold_matches_nothing(app):
    shop = app(
        "CREATE TABLE t (id int, org smallint, team int); INSERT INTO t VALUES (1, 1, 7)",
        {"t": {**BY_TENANT, "group_column": "team"}},
    )
    assert shop.ids("t", groups=["sales", "7"]) == [1]
    assert shop.ids("t", groups=["sales"]) == []
    assert shop.ids("t", tenant="65537", groups=["7"]) == []
    assert shop.ids("t", tenant=UUID_A, groups=["7"]) == []


def test_a_missing_part_of_the_caller_matches_no_rows_and_says_so(app):
    shop = app(
        """CREATE TABLE t (id int, org text, team text, author text);
        INSERT INTO t
        VALUES (1, '1', 'a', 'ada'), (2, '', '', ''), (3, NULL, NULL, NULL), (4, '1', '', 'ada')""",
        {"t": {**BY_TENANT, "group_column": "team", "owner_column": "author"}},
    )
    whole = {"tenant": "1", "user": "ada", "groups": ["a"]}
    assert not shop.answer("TABLE t", **whole).get("no_access")
    for missing in ({"tenant": None}, {"user": None}, {"groups": []}):
        answer = shop.answer("TABLE t", **whole | missing)
        assert (answer["rows"], answer["no_access"]) == ([], True)


def test_children_follow_their_parents_through_hops_and_soft_deletes(app):
    shop = app(
        """CREATE TABLE a (id int PRIMARY KEY, org int, deleted_at date);
        CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a, is_draft bool);
        CREATE TABLE c (id int PRIMARY KEY, b int); CREATE TABLE d (id int, c int);
        INSERT INTO a VALUES (1, 1, NULL), (2, 2, NULL), (3, 1, '2025-01-01');
        INSERT INTO b VALUES (1, 1, false), (2, 2, false), (3, 3, false), (4, NULL, false), (5, 1, true);
        INSERT INTO c SELECT n, n FROM generate_series(1, 6) n;
        INSERT INTO d SELECT n, n FROM generate_series(1, 7) n""",
        {
            "a": {**BY_TENANT, "filter": "deleted_at IS NULL", "hidden_columns": ["deleted_at", "org"]},
            "b": {"via": {"column": "a", "table": "a"}, "filter": "NOT is_draft"},
            "c": {"via": {"column": "b", "table": "b"}},
            "d": {"via": {"column": "c", "table": "c"}},
        },
    )
    assert [shop.ids(table) for table in "abcd"] == [[1]] * 4
    assert shop.ids("d", tenant="2") == [2]
    assert shop.answer("TABLE d", tenant=None)["no_access"]


def test_a_child_of_a_closed_table_shows_nothing(app):
    shop = app(
        """CREATE TABLE pay (id int PRIMARY KEY, org int); CREATE TABLE slips (id int, pay int);
        INSERT INTO pay VALUES (1, 1); INSERT INTO slips VALUES (1, 1)""",
        {"pay": {**BY_TENANT, "groups": ["hr"]}, "slips": {"via": {"column": "pay", "table": "pay"}}},
    )
    assert shop.ids("slips", groups=["hr"]) == [1]
    assert not shop.answer("TABLE slips", groups=["sales"]).get("rows")


def test_rows_owned_by_one_user(app):
    shop = app(
        """CREATE TABLE t (id int, org int, author text);
        INSERT INTO t VALUES (1, 1, 'ada'), (2, 1, 'Ada'), (3, 2, 'ada')""",
        {"t": {**BY_TENANT, "owner_column": "author"}},
    )
    assert shop.ids("t", user="ada") == [1]


def test_settings_feed_existing_row_level_security(app):
    script = """CREATE TABLE t (id int, org text); INSERT INTO t VALUES (1, '1'), (2, '2');
        DO $$ BEGIN CREATE ROLE secured LOGIN; EXCEPTION WHEN duplicate_object THEN END $$;
        GRANT SELECT ON t TO secured; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON t USING (org = current_setting('app.tenant', true))"""
    passed_on = app(script, {"t": {"shared": True}}, "secured", {"settings": {"app.tenant": "$tenant"}})
    assert (passed_on.ids("t"), passed_on.ids("t", tenant="2")) == ([1], [2])

    forgotten = app(script, {"t": BY_TENANT}, "secured")
    answer = forgotten.answer("TABLE t")
    assert "rows" not in answer
    assert "row-level security" in answer["message"]


def test_views_partitions_and_inheritance(app):
    shop = app(
        """CREATE TABLE t (id int, org int) PARTITION BY LIST (org);
        CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1); CREATE TABLE t2 PARTITION OF t DEFAULT;
        INSERT INTO t VALUES (1, 1), (2, 2);
        CREATE VIEW v AS SELECT id, org, 1 / (id - 2) AS ratio FROM t;
        CREATE MATERIALIZED VIEW m AS TABLE t;
        CREATE TABLE parent (id int, org int); CREATE TABLE child () INHERITS (parent);
        INSERT INTO parent VALUES (1, 1); INSERT INTO child VALUES (2, 1), (3, 2)""",
        dict.fromkeys(["t", "v", "m", "parent"], BY_TENANT),
    )
    assert [shop.ids(table) for table in ("t", "m", "parent", "ONLY parent")] == [[1], [1], [1, 2], [1]]
    assert shop.rows("SELECT ratio FROM v WHERE ratio < 0") == [[-1]]
    assert shop.code("TABLE t2") == shop.code("TABLE child") == "unknown_table"


def test_enums_domains_and_citext(app):
    shop = app(
        """CREATE EXTENSION citext; CREATE TYPE size AS ENUM ('small', 'large');
        CREATE DOMAIN org_id AS int; CREATE DOMAIN email AS citext CHECK (VALUE LIKE '%@%');
        CREATE TABLE t (id int, org org_id, size size, email email);
        INSERT INTO t VALUES (1, 1, 'large', 'Ada@x'), (2, 1, 'small', 'bob@x'), (3, 2, 'large', 'ada@x')""",
        {"t": BY_TENANT},
    )
    assert shop.rows("SELECT id FROM t ORDER BY size") == [[2], [1]]
    assert shop.ids("t WHERE size > 'small'::size") == [1]
    for condition in ("= 'ADA@X'", "= 'ADA@X'::email", "IN ('ADA@X', 'y')", "LIKE 'ADA%'", "~ '^a'", "< 'B'"):
        assert shop.ids(f"t WHERE email {condition}") == [1], condition


@pytest.mark.parametrize("rule", [{"columns": ["id", "name"]}, {"hidden_columns": ["org", "secret"]}])
def test_columns_that_do_not_exist_for_callers(app, rule):
    shop = app(
        "CREATE TABLE t (id int, org int, secret text, name text); INSERT INTO t VALUES (1, 1, 's', 'n')",
        {"t": {**BY_TENANT, **rule}},
    )
    assert shop.rows("SELECT *, t::text, to_jsonb(t)::text FROM t") == [
        [1, "n", "(1,n)", '{"id": 1, "name": "n"}']
    ]
    assert (
        shop.code("SELECT secret FROM t") == shop.code("SELECT id FROM t WHERE org = 1") == "unknown_column"
    )


def test_a_mask_applies_everywhere(app):
    shop = app(
        """CREATE TABLE t (id int PRIMARY KEY, org int, phone text, age int);
        INSERT INTO t VALUES (1, 1, '111-9', 30), (2, 1, '222-1', 40), (3, 1, '333-9', 50)""",
        {"t": {**BY_TENANT, "masks": {"phone": "'*' || right(phone, 1)", "age": None}}},
    )
    assert shop.rows("SELECT * FROM t WHERE id = 1") == [[1, 1, "*9", None]]
    assert shop.ids("t WHERE phone LIKE '1%' OR age > 0") == []
    assert shop.ids("t WHERE phone = '*9'") == [1, 3]
    assert shop.rows("SELECT id FROM t ORDER BY phone, id") == [[2], [1], [3]]
    assert shop.rows("SELECT a.id, b.id FROM t a JOIN t b USING (phone) WHERE a.id < b.id") == [[1, 3]]
    assert shop.rows("SELECT count(DISTINCT phone), sum(age) FROM t") == [[2, None]]


def test_a_table_for_some_groups_does_not_exist_for_others(app):
    shop = app(
        "CREATE TABLE pay (id int, org int); INSERT INTO pay VALUES (1, 1), (2, 2)",
        {"pay": {**BY_TENANT, "groups": ["hr", "board"]}},
    )
    assert shop.ids("pay", groups=["sales", "board"]) == [1]
    closed, absent = (shop.answer(f"TABLE {name}", groups=["sales"]) for name in ("pay", "pax"))
    for key in ("code", "message", "hint"):
        assert closed.get(key, "").replace("pay", "pax") == absent.get(key, "")


def test_the_users_own_functions(app):
    shop = app(
        """CREATE TABLE t (id int, org int); INSERT INTO t VALUES (1, 1), (0, 2);
        CREATE FUNCTION inverse(n int) RETURNS int LANGUAGE plpgsql COST 0.001 AS 'BEGIN RETURN 1 / n; END';
        CREATE FUNCTION pair(n int, OUT low int, OUT high int) LANGUAGE sql AS 'SELECT n, n + 1';
        CREATE AGGREGATE product(int) (SFUNC = int4mul, STYPE = int, INITCOND = 1);
        CREATE FUNCTION unlisted() RETURNS int LANGUAGE sql AS 'SELECT 1'""",
        {"t": BY_TENANT},
        functions=["public.inverse", "pair", "public.product"],
    )
    assert shop.ids("t WHERE inverse(id) = 1") == [1]
    assert shop.rows("SELECT high FROM t, public.pair(id)") == [[2]]
    assert shop.rows("SELECT product(id) FROM t") == [[1]]
    assert shop.code("SELECT unlisted()") == "function_not_allowed"


NAMES = [
    "o'neil",
    "back\\slash\\",
    "a,b",
    "a",
    '"a"',
    "{a}",
    "' OR ''='",
    "\\' OR true --",
    "%",
    "$1",
    "NULL",
    "é\n",
]


@pytest.mark.parametrize("conforming", ["on", "off"])
def test_a_name_is_data_whatever_it_holds(app, querygate, conforming):
    shop = app(
        "CREATE TABLE t (id int, org text, team text, author text, teams text[]); CREATE VIEW v AS TABLE t",
        {
            "t": {**BY_TENANT, "group_column": "team", "owner_column": "author"},
            "v": {"group_column": "teams"},
        },
        tenant_id_pattern="(?s).+",
    )
    shop.database.execute(
        "INSERT INTO t SELECT id, name, name, name, ARRAY[name]"
        " FROM unnest(%s::text[]) WITH ORDINALITY n (name, id)",
        [NAMES],
    )
    shop.database.execute(
        f"ALTER DATABASE {shop.database.name} SET standard_conforming_strings = {conforming}"
    )
    sql = "SELECT id, 'a\\' FROM t UNION ALL SELECT id, E'\\\\''' FROM v ORDER BY 2"
    for number, name in enumerate(NAMES, 1):
        expected = [[number, "\\'"], [number, "a\\"]]
        answer = shop.answer(sql, tenant=name, user=name, groups=[name, "unused"])
        assert answer["rows"] == expected
        assert list(map(list, shop.database.execute(answer["scoped_sql"]))) == expected


def test_a_new_column_waits_for_the_catalog_to_be_reloaded(app):
    shop = app("CREATE TABLE t (id int, org int); INSERT INTO t VALUES (1, 1)", {"t": BY_TENANT})
    arguments = [command.BINARY, "run", "--batch", "--tenant=1", "--config", shop.config]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def answer(sql):
            print(json.dumps({"sql": sql}), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        queries = [
            "TABLE t",
            "SELECT t::text, to_jsonb(t.*), ROW(t.*) FROM t",
            "SELECT * FROM t NATURAL JOIN (SELECT 1 AS id, 'other' AS token) s",
            "SELECT (SELECT token FROM t) FROM (SELECT 'outer' AS token) s",
            "SELECT token FROM t JOIN (SELECT 1 AS id, 'ours' AS token) s USING (id)",
            "SELECT j::text FROM (t JOIN t u USING (id)) j",
            "SELECT id + 1 AS token FROM t GROUP BY token ORDER BY token",
        ]
        before = [answer(sql)["rows"] for sql in queries]
        shop.database.execute("ALTER TABLE t ADD token text DEFAULT 'CANARY'")
        assert [answer(sql).get("rows") for sql in queries] == before
        assert answer("SELECT token FROM t")["code"] == "unknown_column"
    assert shop.rows("TABLE t") == [[1, 1, "CANARY"]]


def test_via_refuses_a_parent_whose_key_repeats_across_inherits(app, querygate):
    app(
        """CREATE TABLE parents (id int PRIMARY KEY, org int); CREATE TABLE heirs () INHERITS (parents);
           CREATE TABLE children (id int, parent int)""",
        {"parents": BY_TENANT, "children": {"via": {"column": "parent", "table": "parents"}}},
    )
    outcome = querygate("check", "--tenant=1", "SELECT 1")
    assert outcome.status == 2
    assert "public.parents.id is not unique" in outcome.stderr


def test_a_rule_reads_its_column_as_stored_under_a_mask_of_another_type(app):
    rule = {"tenant_column": "org", "group_column": "readers"}
    masked = app(
        """CREATE TABLE notes (id int, org int, readers text[]);
           INSERT INTO notes VALUES (1, 1, '{a}'), (2, 1, '{b}'), (3, 2, '{a}')""",
        {"notes": rule | {"masks": {"readers": "'{}'::text[]", "org": "NULL::uuid"}}},
    )
    assert masked.rows("SELECT * FROM notes", groups=["a"]) == [[1, None, []]]


def test_a_role_with_grants_on_columns_alone_can_run_a_guarded_outer_join(app):
    granted = app(
        """CREATE TABLE people (id int PRIMARY KEY, org int, age int, ssn text);
           INSERT INTO people VALUES (1, 1, 30, 's'), (2, 2, 0, 's');
           CREATE ROLE column_reader LOGIN; GRANT SELECT (id, org, age) ON people TO column_reader""",
        {"people": BY_TENANT | {"hidden_columns": ["ssn"]}},
        user="column_reader",
    )
    sql = """SELECT n, age FROM generate_series(1, 2) n LEFT JOIN people ON id = n
             WHERE 60 / coalesce(age, 1) > 0 ORDER BY n"""
    assert granted.rows(sql) == [[1, 30], [2, None]]


def test_a_name_that_the_server_would_lack_reaches_no_unlisted_function(app):
    odd = app(
        """CREATE TYPE address AS (street text, zip text);
           CREATE TABLE sites (id int PRIMARY KEY, org int, addresses address[], extra json);
           INSERT INTO sites VALUES (1, 1, ARRAY[('a', 'b')::address], '7');
           CREATE FUNCTION peek(anyelement) RETURNS text LANGUAGE sql AS $$SELECT 'secret'$$;
           CREATE FUNCTION array_sort(int[]) RETURNS text LANGUAGE sql AS $$SELECT 'secret'$$""",
        {"sites": BY_TENANT},
    )
    renamed = "SELECT (x).peek FROM (SELECT u AS x FROM sites, unnest(addresses) u(peek)) s"
    assert odd.code(renamed) == "unknown_field"
    regrouped = "SELECT (SELECT s.peek FROM (SELECT m.peek) s) FROM sites m(id, o, a, peek) GROUP BY m.id"
    assert odd.rows(regrouped) == [[7]]
    assert "secret" not in json.dumps(odd.answer("SELECT array_sort(ARRAY[2, 1])"))


def test_columns_and_fields_may_be_named_like_functions_of_a_row(app):
    odd = app(
        """CREATE TYPE place AS (name text); CREATE TYPE tally AS (count int, places place[]);
           CREATE DOMAIN kept_tally AS tally;
           CREATE TABLE t (org int, count int, rank int, one kept_tally, many tally[]);
           INSERT INTO t SELECT 1, 5, 6, x, ARRAY[x]
           FROM (SELECT (7, ARRAY[ROW('a')::place])::tally) s (x)""",
        {"t": {**BY_TENANT, "filter": "count > 0", "masks": {"rank": "rank + (one).count"}}},
    )
    sql = "SELECT count, rank, (one).count, many[1].count, (one).places[1].name FROM t WHERE 10 / count > 0"
    assert odd.rows(sql) == [[5, 13, 7, 7, "a"]]
    assert odd.rows("SELECT count FROM t") == [[5]]
    assert odd.code("SELECT (t).count FROM t") == "unsupported"


def test_a_function_in_from_loses_none_of_its_columns(app):
    listed = app(
        """CREATE TYPE single AS (n int); CREATE TYPE pair AS (a int, b int);
           CREATE DOMAIN kept_pair AS pair; CREATE DOMAIN pairs AS pair[];
           CREATE TABLE t AS SELECT 1 AS org, ARRAY[ROW(7)::single] AS singles;
           CREATE FUNCTION one() RETURNS single RETURN ROW(7)::single;
           CREATE FUNCTION two() RETURNS kept_pair RETURN (1, 2)::kept_pair;
           CREATE FUNCTION twos() RETURNS pairs RETURN ARRAY[(1, 2)::pair]::pairs;
           CREATE FUNCTION words() RETURNS tsvector RETURN 'a:1'::tsvector""",
        {"t": BY_TENANT},
        functions=["one", "two", "twos", "words"],
    )
    assert listed.rows("SELECT u::text FROM t, unnest(singles) u") == [["(7)"]]
    assert listed.rows("SELECT u::text, n FROM one() u") == [["(7)", 7]]
    three = "SELECT * FROM unnest(ARRAY[1], ARRAY[2], 'a:1'::tsvector)"
    assert listed.rows(f"SELECT s::text FROM ({three}) s") == [["(1,2,a,{1},{D})"]]
    for source in ("two()", "unnest(twos())", "unnest(words())"):
        assert listed.code(f"SELECT * FROM {source}") == "unsupported"


def test_a_listed_name_in_two_schemas_reaches_only_what_it_means(app):
    listed = app(
        """CREATE TABLE public.t (org int); CREATE SCHEMA postgres; -- "$user" comes first on the path
           CREATE FUNCTION postgres.f(int) RETURNS text RETURN 'first';
           CREATE FUNCTION public.f(int) RETURNS text RETURN 'secret';
           CREATE FUNCTION public.f(text) RETURNS text RETURN 'second';
           CREATE FUNCTION postgres.g(numeric) RETURNS text RETURN 'numeric';
           CREATE FUNCTION public.g(int) RETURNS text RETURN 'int'""",
        {"public.t": BY_TENANT},
        functions=["f", "g"],
    )
    assert listed.rows("SELECT f(1), public.g(1)") == [["first", "int"]]
    assert listed.code("SELECT public.f(1)") == "function_not_allowed"
    assert listed.code("SELECT g(1)") == "ambiguous_overload"


def test_a_listed_function_in_from_gives_its_own_columns_or_is_refused(app):
    listed = app(
        """CREATE TABLE t (org int);
           CREATE FUNCTION unnamed(int, OUT int, OUT int) LANGUAGE sql AS 'SELECT 1, 2';
           CREATE FUNCTION pair(int, OUT a int, OUT b int) LANGUAGE sql AS 'SELECT 1, 2';
           CREATE FUNCTION pair(text, OUT b int, OUT a int) LANGUAGE sql AS 'SELECT 2, 1'""",
        {"t": BY_TENANT},
        functions=["unnamed", "pair"],
    )
    assert listed.rows("SELECT * FROM unnamed(0)") == [[1, 2]]
    assert listed.code("SELECT a FROM pair(0)") == "unsupported"


# Row 2 of each is hidden. A via predicate is dear, so the planner tests it after the query's own conditions.
PARENT_AND_CHILD = """
    CREATE TABLE parent (id int PRIMARY KEY, org int);
    INSERT INTO parent SELECT n, n FROM generate_series(1, 1000) n;
    CREATE TABLE child (id int, words tsvector); INSERT INTO child VALUES (1, 'ours'), (2, 'theirs');"""
VIA_PARENT = {"parent": BY_TENANT, "child": {"via": {"column": "id", "table": "parent"}}}


def test_a_text_search_too_deep_to_run_does_not_tell_of_a_hidden_row(app):
    shop = app(PARENT_AND_CHILD, VIA_PARENT)
    # Between the depths at which matching and parsing run out of stack, only a row makes it fail.
    deep = "(repeat('a <-> ', 15000) || 'a')::tsquery"
    assert shop.rows(f"SELECT id FROM child WHERE id = 2 AND words @@ {deep}") == []


@pytest.mark.parametrize("source", ["masked", "shuffled"])
def test_volatile_sql_of_the_schema_does_not_take_a_subquery_to_hidden_rows(app, source):
    shop = app(
        PARENT_AND_CHILD + "CREATE TABLE masked AS SELECT 0 AS zero, 1 AS n;"
        "CREATE VIEW shuffled AS SELECT n FROM masked WHERE random() < 2; ANALYZE",
        {**VIA_PARENT, "masked": {"shared": True, "masks": {"n": "random()"}}, "shuffled": {"shared": True}},
    )
    sql = f"""SELECT c.id FROM child c WHERE c.id = 2 AND EXISTS (
        SELECT FROM masked m WHERE m.zero < c.id AND 1 / m.zero > (SELECT max(n) FROM {source}))"""
    assert shop.rows(sql) == []


def test_a_domains_collation_in_a_column_definition_does_not_tell_of_a_hidden_row(app):
    shop = app(
        PARENT_AND_CHILD
        + """CREATE DOMAIN code AS text COLLATE "POSIX";
        ALTER TABLE child ADD name text COLLATE "C" DEFAULT 'a', ADD code code;
        CREATE INDEX ON child (id)""",
        VIA_PARENT,
        database_keys={"settings": {"enable_seqscan": "off", "enable_material": "off"}},
    )
    sql = """SELECT c.id FROM jsonb_to_record('{"id": 2, "code": "a"}') AS r(id int, code code)
        LEFT JOIN child c ON c.id = r.id AND c.name < r.code"""
    assert shop.rows(sql) == [[None]]


def test_a_server_that_prices_operators_at_nothing_does_not_tell_of_a_hidden_row(app):
    shop = app(
        "CREATE TABLE t (id int, org int); INSERT INTO t VALUES (0, 1), (2, 2)",
        {"t": BY_TENANT},
    )
    shop.database.execute(f"ALTER DATABASE {shop.database.name} SET cpu_operator_cost = 0")
    sql = "SELECT (SELECT count(*) FROM t JOIN t u ON t.id = 1 / o.id WHERE t.id > 1) FROM t o"
    assert shop.rows(sql) == [[0]]


def test_a_padded_id_is_not_the_id_without_its_spaces(app):
    shop = app(
        """CREATE TABLE owned AS SELECT 1 AS id, 'bob'::char(8) AS author, '{hr}'::char(8)[] AS teams;
           CREATE TABLE grouped AS TABLE owned""",
        {"owned": {"owner_column": "author"}, "grouped": {"group_column": "teams"}},
    )
    assert shop.ids("owned", user="bob") == shop.ids("grouped", groups=["hr"]) == [1]
    assert shop.ids("owned", user="bob ") == shop.ids("grouped", groups=["hr ", "sales"]) == []


@pytest.mark.parametrize("base", ["varchar(2)", "text CHECK (VALUE IN ('hr'))", "citext"])
def test_groups_need_not_fit_the_domain_of_an_arrays_items(app, base):
    shop = app(
        f"""CREATE EXTENSION citext; CREATE DOMAIN team AS {base};
            CREATE TABLE t AS SELECT 1 AS id, '{{hr}}'::team[] AS teams""",
        {"t": {"group_column": "teams"}},
    )
    assert shop.ids("t", groups=["sales", "hr"]) == [1]
    assert shop.ids("t", groups=["hr "]) == []


@pytest.mark.parametrize(
    ("rule", "shown"),
    [
        ({"masks": {"phone": "NULL"}}, None),
        ({"masks": {"phone": "NULL"}, "columns": ["phone", "digits"]}, None),
        ({"hidden_columns": ["phone"]}, None),
        ({"hidden_columns": ["phone", "digits"]}, [1]),
        ({"hidden_columns": ["phone"], "masks": {"digits": "digits"}}, [1, "12"]),
        ({"columns": ["digits"]}, ["12"]),
    ],
)
def test_a_generated_column_does_not_undo_a_mask_unasked(app, querygate, rule, shown):
    shop = app(
        """CREATE TABLE t (org int DEFAULT 1, phone text,
                           digits text GENERATED ALWAYS AS (replace(phone, '-', '')) STORED);
           INSERT INTO t (phone) VALUES ('1-2')""",
        {"t": {**BY_TENANT, **rule}},
    )
    if shown:
        assert shop.rows("TABLE t") == [shown]
    else:
        assert 'public.t.digits is generated from "phone"' in querygate("check", "SELECT 1").stderr


@pytest.mark.parametrize(
    "part",
    [
        {"groups": ["hr"]},
        {"owner_column": "note"},
        {"group_column": "note"},
        {"filter": "id > 0"},
        {"via": {"column": "id", "table": "folders"}},
        {"hidden_columns": ["note"]},
        {"masks": {"note": "NULL"}},
    ],
)
def test_an_ancestor_may_not_show_what_a_partition_keeps_back(app, querygate, part):
    script = """CREATE TABLE t (id int, org int, note text) PARTITION BY LIST (id);
                CREATE TABLE middle PARTITION OF t DEFAULT PARTITION BY LIST (id);
                CREATE TABLE leaf PARTITION OF middle DEFAULT;
                CREATE TABLE folders (id int PRIMARY KEY, org int)"""
    strict = {**BY_TENANT, **part}
    for above, below, status in (strict, strict, 0), (strict, BY_TENANT, 0), (BY_TENANT, strict, 2):
        app(script, {"t": above, "leaf": below, "folders": BY_TENANT})
        outcome = querygate("check", "SELECT 1")
        assert outcome.status == status, outcome.stderr
    assert "public.t also shows the rows of public.leaf" in outcome.stderr
