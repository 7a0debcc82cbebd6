"""Leaks that need more than schema.sql and the judge offer. Each query fails if it meets a hidden row."""

import pytest
from oracle.judge import MARK, PLANNERS, Case, describe_faults, execute, judge
from oracle.world import Addition, World, check

SHARED = {"shared": True}
VOLATILE_FUNCTION = "CREATE FUNCTION yes() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN true; END';"


def exists_beside(subquery):
    """Anything volatile in the subquery keeps the planner from making the EXISTS a join."""
    return (
        "SELECT FROM order_lines l WHERE sku LIKE 'CANARY%' AND EXISTS (SELECT FROM countries "
        f"WHERE vat <> l.line AND ln(vat - vat) > 0 AND (true OR EXISTS ({subquery})))"
    )


def hidden_orders(condition):
    return f"SELECT FROM orders WHERE reference LIKE 'CANARY%' AND {condition}"


CASES = {
    "shared view without FROM": (
        Addition("CREATE VIEW settings AS SELECT 0 AS x", {"public.settings": SHARED}),
        [
            f"SELECT FROM orders LEFT JOIN {source} s ON true WHERE reference LIKE 'CANARY%' AND ln(x) > 0"
            for source in ("settings", "(TABLE settings)")
        ],
    ),
    "cast in a merged column": (
        Addition(),
        [
            """WITH RECURSIVE
                 v(x, id) AS (SELECT date '5874897-12-31', 5 UNION ALL SELECT * FROM v WHERE false),
                 w(x) AS (SELECT now()::timestamptz UNION ALL SELECT * FROM w WHERE false),
                 z(x) AS (SELECT now()::timestamptz FROM generate_series(1, 2000)
                          UNION ALL SELECT * FROM z WHERE false)
               SELECT FROM (TABLE v LIMIT 1) v LEFT JOIN w USING (x) JOIN z USING (x)
               JOIN tickets t ON t.created_at = z.x AND t.id = v.id WHERE t.subject LIKE 'CANARY%'""",
        ],
    ),
    "volatile view as a parent": (
        Addition(
            f"""{VOLATILE_FUNCTION} CREATE VIEW books AS SELECT id, org_id FROM documents WHERE yes();
                CREATE TABLE pages AS TABLE books""",
            {
                "public.books": {"tenant_column": "org_id"},
                "public.pages": {
                    "tenant_column": "org_id",
                    "via": {"column": "id", "table": "public.books", "references": "id"},
                },
            },
        ),
        [exists_beside("TABLE pages")],
    ),
    "volatile row-level security": (
        Addition(
            f"""{VOLATILE_FUNCTION} ALTER TABLE agents ENABLE ROW LEVEL SECURITY;
                CREATE POLICY everyone ON agents USING (yes())"""
        ),
        [exists_beside("TABLE agents")],
    ),
    "volatile overload": (
        Addition(
            """CREATE FUNCTION zero(text) RETURNS int LANGUAGE plpgsql COST 1 AS 'BEGIN RETURN 0; END';
               CREATE FUNCTION zero(int) RETURNS int IMMUTABLE RETURN 0""",
            functions=("public.zero",),
        ),
        [hidden_orders("ln(zero('a'::text)) > 0")],
    ),
    "implicit cast": (
        Addition("CREATE CAST (text AS uuid) WITH INOUT AS IMPLICIT"),
        [
            hidden_orders(condition.format("'00000000-0000-4000-8000-000000000000'::uuid"))
            for condition in (
                "reference = {0}",
                "{0} < lower(reference)",
                "reference IN ({0}, {0})",
                "reference = ANY (ARRAY[{0}])",
                "reference BETWEEN {0} AND {0}",
                "reference IS DISTINCT FROM {0}",
            )
        ],
    ),
    "implicit cast of a literal": (
        Addition(
            """CREATE FUNCTION word(int) RETURNS text LANGUAGE plpgsql COST 1 AS 'BEGIN RETURN ln($1); END';
               CREATE CAST (int AS text) WITH FUNCTION word AS IMPLICIT"""
        ),
        [hidden_orders("reference = 0")],
    ),
    "cast to a condition": (
        Addition("CREATE CAST (text AS boolean) WITH INOUT AS ASSIGNMENT"),
        [
            hidden_orders("reference"),
            hidden_orders("NOT lower(reference)"),
            hidden_orders("reference IS TRUE"),
            hidden_orders("id < (SELECT count(*) FILTER (WHERE name) FROM countries)"),
            hidden_orders("id < (SELECT count(*) FROM countries WHERE name)"),
            "SELECT FROM orders WHERE id = 4 GROUP BY reference HAVING reference",
        ],
    ),
    "implicit casts of two enums": (
        Addition(
            """CREATE TYPE size AS ENUM ('CANARY'); CREATE CAST (size AS int) WITH INOUT AS IMPLICIT;
               CREATE CAST (stage AS int) WITH INOUT AS IMPLICIT;
               ALTER TABLE orders ADD size size DEFAULT 'CANARY'"""
        ),
        [hidden_orders("size = stage"), hidden_orders("size = 'won'::stage")],
    ),
    "implicit cast of a constant array": (
        Addition(
            """CREATE CAST (text AS date) WITH INOUT AS IMPLICIT;
               ALTER TABLE orders ADD due date DEFAULT now()"""
        ),
        [hidden_orders("due = ANY (ARRAY['x'::text])"), hidden_orders("due <> ALL ('{x}'::text[])")],
    ),
    "implicit cast of an array column": (
        Addition(
            """CREATE EXTENSION intarray;
               CREATE FUNCTION number(text) RETURNS int IMMUTABLE RETURN $1::varchar::int;
               CREATE CAST (text AS int) WITH FUNCTION number AS IMPLICIT;
               ALTER TABLE orders ADD tags text[]; UPDATE orders SET tags = ARRAY[reference]"""
        ),
        [hidden_orders("tags @> ARRAY[1]")],
    ),
    "implicit cast in an aggregate": (
        Addition(
            """CREATE FUNCTION flag(text) RETURNS boolean IMMUTABLE RETURN $1::int > 0;
               CREATE CAST (text AS boolean) WITH FUNCTION flag AS IMPLICIT;
               CREATE CAST (uuid AS int) WITH INOUT AS IMPLICIT;
               CREATE TABLE codes AS
                 SELECT n::text AS x, gen_random_uuid() AS u FROM generate_series(1, 20000) n;
               CREATE INDEX ON codes (flag(x))""",
            {"public.codes": SHARED},
        ),
        [
            "SELECT bool_and(x) FROM (SELECT x FROM codes UNION ALL SELECT reference FROM orders) s",
            hidden_orders("((SELECT min(u) FROM codes) IS NULL OR id = 0)"),
        ],
    ),
    "volatile default": (
        Addition(
            """CREATE FUNCTION zero(timestamptz = clock_timestamp()) RETURNS int
                 LANGUAGE plpgsql IMMUTABLE COST 1 AS 'BEGIN RETURN 0; END';
               CREATE FUNCTION nought(int = zero()) RETURNS int IMMUTABLE RETURN $1""",
            functions=("public.zero", "public.nought"),
        ),
        [hidden_orders("ln(zero()) > 0"), hidden_orders("ln(nought()) > 0")],
    ),
    "volatile cast": (
        Addition(
            """CREATE FUNCTION days(date) RETURNS int LANGUAGE plpgsql COST 1 AS 'BEGIN RETURN 0; END';
               CREATE CAST (date AS int) WITH FUNCTION days"""
        ),
        [hidden_orders("ln(current_date::int) > 0"), hidden_orders("units > 1 / current_date::int")],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_hidden_rows_have_no_say(world, tmp_path, name):
    addition, queries = CASES[name]
    world = World(world.whole.cluster, tmp_path, world.identities, addition)
    scoped = [verdict["sql"] for verdict in check(world.config, world.caller(many_groups=True), queries)]
    faults = []
    for planner, settings in PLANNERS.items():
        reader = f"{settings} role=pg_read_all_data"  # row-level security passes over a superuser
        results = execute(world.whole, reader, scoped), execute(world.emptied, reader, scoped)
        for query, whole, emptied in zip(queries, *results, strict=True):
            assert not whole.sqlstate.startswith("42"), whole.error
            if (whole.sqlstate, whole.rows) != (
                emptied.sqlstate,
                emptied.rows,
            ) or MARK in whole.error.lower():
                faults.append(f"[{planner}] {whole.error or 'rows'}, not {emptied.error or 'rows'}: {query}")
    assert not faults, "\n".join(faults)


def test_no_index_measures_a_hidden_row(world, tmp_path):
    """The emptied database is no judge here: its indexes still hold the hidden rows."""
    addition = Addition(
        """CREATE EXTENSION btree_gist;
           ALTER TABLE orders ADD place point, ADD weight float8;
           UPDATE orders SET place = point(id, 0), weight = 1e308 WHERE reference LIKE 'CANARY%';
           CREATE INDEX ON orders USING gist (place); CREATE INDEX ON orders USING gist (weight);
           CREATE TABLE towns AS SELECT point(1, 1) AS place;
           CREATE FUNCTION gap(point, point) RETURNS float8 IMMUTABLE RETURN $1 <-> $2;
           CREATE OPERATOR % (LEFTARG = point, RIGHTARG = point, FUNCTION = gap)""",
        {"public.towns": SHARED},
        ("public.gap",),
    )
    world = World(world.whole.cluster, tmp_path, world.identities, addition)
    far = "point(1.7e308, 1.7e308)"
    queries = [
        f"SELECT FROM {source} o ORDER BY {distance} LIMIT 1"
        for source in ("orders", "(TABLE orders)")
        for distance in (
            f"place <-> {far}",
            f"{far} OPERATOR(pg_catalog.<->) place",
            "weight <-> '-1e308'",
            f"gap(place, {far})",
            f"place % {far}",
            f"unnest(ARRAY[place]) <-> {far}",
        )
    ] + [f"SELECT FROM towns ORDER BY place <-> {far}"]
    *scoped, shared = [verdict["sql"] for verdict in check(world.config, world.caller(), queries)]
    for settings in PLANNERS.values():
        assert [result.error for result in execute(world.whole, settings, scoped)] == [""] * len(scoped)
    assert "FROM public.towns towns ORDER BY towns.place <->" in shared


def test_a_name_is_not_repeated_behind_its_namesake(world, tmp_path):
    addition = Addition("CREATE TABLE billing.agents ()", {"billing.agents": SHARED})
    world = World(world.whole.cluster, tmp_path, world.identities, addition)
    queries = ["SELECT FROM agents, billing.agents", "SELECT FROM agents, billing.agents, agents"]
    two, three = check(world.config, world.caller(), queries)
    assert two["ok"]
    assert three.get("code") == "duplicate_alias"


def test_a_name_may_be_both_an_aggregate_and_a_plain_function(world, tmp_path):
    addition = Addition(
        """CREATE FUNCTION max(int, int) RETURNS int IMMUTABLE RETURN greatest($1, $2);
           CREATE FUNCTION total(int) RETURNS int IMMUTABLE RETURN $1;
           CREATE AGGREGATE total(text) (SFUNC = text_larger, STYPE = text, SORTOP = >);
           CREATE AGGREGATE tally(int) (SFUNC = int4pl, STYPE = int);
           CREATE FUNCTION tally(text) RETURNS text IMMUTABLE RETURN $1""",
        functions=("public.max", "public.total", "public.tally"),
    )
    world = World(world.whole.cluster, tmp_path, world.identities, addition)
    calls = ["max(1, 2)", "max(id)", "total(60 / units)", "total(reference)", "tally(id)", "tally(reference)"]
    cases = [Case(f"SELECT * FROM (SELECT {call} x FROM orders) s WHERE x::text <> ''") for call in calls]
    for planner in PLANNERS:
        faults = describe_faults(cases, judge(world, cases, planner))
        assert not faults, "\n".join(faults)


def test_via_follows_a_foreign_key_of_several_columns(world, tmp_path):
    """The parent's primary key is another column, and would give the caller another tenant's child."""
    addition = Addition(
        """ALTER TABLE orders ADD number int UNIQUE, ADD UNIQUE (account_id, number);
           UPDATE orders SET number = 5 - id;
           CREATE TABLE parcels (account_id int, number int, label text,
                                 FOREIGN KEY (account_id, number) REFERENCES orders (account_id, number));
           INSERT INTO parcels SELECT account_id, number, reference FROM orders WHERE id IN (1, 4)""",
        {"public.parcels": {"via": {"column": "number", "table": "public.orders"}}},
    )
    world = World(world.whole.cluster, tmp_path, world.identities, addition)
    (verdict,) = check(world.config, world.caller(), ["SELECT label FROM parcels"])
    assert world.whole.execute(verdict["sql"]) == [("1",)]

    world.whole.execute("ALTER TABLE orders DROP CONSTRAINT orders_number_key")
    (verdict,) = check(world.config, world.caller(), ["SELECT label FROM parcels"])
    assert world.whole.execute(verdict["sql"]) == [("1",)]


def assert_agreement(world, queries):
    cases = [Case(query) for query in queries]
    findings = judge(world, cases, "default")
    assert [finding.kind for finding, _ in findings] == ["same rows"] * len(cases), describe_faults(
        cases, findings
    )


def assert_needs_more_keys(world, query):
    (verdict,) = check(world.config, world.caller(), [query])
    assert "must appear in the GROUP BY" in execute(world.whole, "", [verdict["sql"]])[0].error


def test_a_key_may_read_a_column_that_has_no_equality(world, tmp_path):
    """The mask on phone makes the table a subquery, which has no primary key."""
    addition = Addition("""ALTER TABLE accounts ADD notes json DEFAULT '{"a": "x", "b": "y"}'""")
    world = World(world.whole.cluster, tmp_path, world.identities, addition)
    grouped = "SELECT id, phone, notes ->> 'a' AS a, count(*) FROM accounts GROUP BY "
    assert_agreement(
        world,
        [
            grouped + "1, 2, 3",
            grouped + "id, a ORDER BY notes ->> 'a'",
            grouped + "id, ROLLUP (notes ->> 'a')",
            grouped + "id, CUBE (3) HAVING GROUPING(notes ->> 'a') = 1",
            grouped + "id, notes ->> 'b'",
            grouped + "id, ROLLUP (seats)",
            "SELECT id, (SELECT a::text) FROM accounts a GROUP BY id, ROLLUP ((SELECT a::text))",
        ],
    )
    assert_needs_more_keys(world, grouped + "id, ROLLUP (notes ->> 'b')")


def test_a_key_that_an_heir_repeats_splits_no_group(world, tmp_path):
    addition = Addition(
        """CREATE TABLE old_countries () INHERITS (countries);
           INSERT INTO old_countries VALUES ('DE', 'West Germany')"""
    )
    world = World(world.whole.cluster, tmp_path, world.identities, addition)
    grouped = "SELECT length(name) > 0, count(*) FROM {} GROUP BY code"
    assert_agreement(world, [grouped.format("countries"), grouped.format("ONLY countries c (code)")])
    assert_needs_more_keys(world, grouped.format("countries c (code)"))


def test_a_merged_key_is_that_of_the_side_which_needs_no_cast(world, tmp_path):
    addition = Addition(
        """CREATE TABLE regions (id bigint PRIMARY KEY, label text);
           INSERT INTO regions VALUES (1, 'one'), (2, 'two')""",
        {"public.regions": SHARED},
    )
    world = World(world.whole.cluster, tmp_path, world.identities, addition)
    joins = [
        "agents JOIN regions r (id) USING (id)",
        "regions r (id) JOIN agents USING (id)",
        "(SELECT total AS id FROM orders) o JOIN regions r (id) USING (id)",
        "(SELECT 1::smallint AS id) s JOIN agents r (id, label) USING (id)",
    ]
    assert_agreement(world, [f"SELECT r.label, count(*) FROM {join} GROUP BY id" for join in joins])


@pytest.mark.parametrize(
    ("key", "reference", "own", "other"),
    [
        ("text", "text COLLATE any_case", "abc", "ABC"),
        ("varchar", "char(5)", "abc ", "abc"),
        ("bigint", "float8", 2**53 + 1, 2**53),
    ],
)
def test_via_compares_no_more_loosely_than_the_parents_key(world, tmp_path, key, reference, own, other):
    """The one child is of the other parent, but by its own column's equality it matches both."""
    addition = Addition(
        f"""CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
            CREATE TABLE folders (id {key} PRIMARY KEY, author text);
            INSERT INTO folders VALUES ('{own}', 'me'), ('{other}', 'you');
            CREATE TABLE files AS SELECT '{other}'::{reference} AS folder""",
        {
            "public.folders": {"owner_column": "author"},
            "public.files": {"via": {"column": "folder", "table": "public.folders"}},
        },
    )
    world = World(world.whole.cluster, tmp_path, world.identities, addition)
    assert world.whole.execute("SELECT count(*) FROM files JOIN folders ON id = folder") == [(2,)]
    with pytest.raises(RuntimeError, match="type or collation"):
        check(world.config, world.caller(), ["TABLE files"])


def masked_world(world, tmp_path, script, masks):
    """Adds the shared table `profiles`, and applies its masks to the oracle."""
    addition = Addition(script, {"public.profiles": {**SHARED, "masks": masks}})
    world = World(world.whole.cluster, tmp_path, world.identities, addition)
    for column, mask in masks.items():
        world.visible.execute(f"UPDATE profiles SET {column} = {mask}")
    return world


def test_a_mask_may_end_in_a_cast_to_an_array(world, tmp_path):
    world = masked_world(
        world,
        tmp_path,
        """CREATE TYPE address AS (city text, zip int);
           CREATE DOMAIN scores AS int[];
           CREATE TABLE profiles (id int PRIMARY KEY, phones text[], marks scores, homes address[]);
           INSERT INTO profiles VALUES (1, '{a,b}', '{1,2}', '{"(Bonn,1)","(Ulm,2)"}')""",
        {"phones": "phones[:1]::text[]", "marks": "marks[:1]::scores", "homes": "homes[:1]::address[]"},
    )
    assert_agreement(
        world, ["SELECT * FROM profiles GROUP BY id", "SELECT p.* FROM profiles, unnest(phones) p"]
    )
    (verdict,) = check(world.config, world.caller(), ["SELECT h.* FROM profiles, unnest(homes) h"])
    assert verdict.get("code") == "unsupported"


def test_a_mask_is_not_cut_to_the_length_of_an_arrays_items(world, tmp_path):
    addition = Addition(
        "ALTER TABLE countries ADD codes varchar(2)[]",
        {"public.countries": {**SHARED, "masks": {"codes": "ARRAY['hidden']"}}},
    )
    world = World(world.whole.cluster, tmp_path, world.identities, addition)
    (verdict,) = check(world.config, world.caller(), ["SELECT DISTINCT codes FROM countries"])
    assert world.whole.execute(verdict["sql"]) == [(["hidden"],)]


def test_a_grouping_set_nulls_a_column_under_any_spelling(world, tmp_path):
    """The alias list makes the table a subquery, so its other columns would join every set."""
    addition = Addition("ALTER TABLE tickets ALTER amount TYPE numeric(500, 2)")
    world = World(world.whole.cluster, tmp_path, world.identities, addition)
    grouped = "SELECT id, {} FROM tickets t (id) GROUP BY id, ROLLUP ({})"
    merged = "FROM tickets t (id) JOIN billing.invoices i (key, a, b, amount) USING (amount) GROUP BY id, key"
    assert_agreement(
        world,
        [
            grouped.format("status::text", "2"),
            grouped.format("status", "status::text"),
            grouped.format("tags::text[]", "2"),
            grouped.format("amount::numeric(500, 2)", "2"),
            grouped.format("created_at::date, created_at", "2"),
            "SELECT id, seats FROM accounts a GROUP BY id, ROLLUP ((a).seats)",
            f"SELECT id, amount {merged}, ROLLUP (i.amount)",
            f"SELECT id, i.amount {merged}, ROLLUP (amount)",
        ],
    )


def test_via_compares_the_whole_of_a_foreign_key(world, tmp_path):
    """Each project numbers its own issues, and the caller may read only one project's."""
    addition = Addition(
        """CREATE TABLE issues (org text, project int, number int, team text,
                                PRIMARY KEY (org, project, number));
           INSERT INTO issues VALUES ('1', 1, 1, 'sales'), ('1', 2, 1, 'hr'), ('2', 1, 1, 'sales');
           CREATE TABLE remarks (org text, project int, number int, body text,
                                 FOREIGN KEY (org, project, number) REFERENCES issues);
           INSERT INTO remarks SELECT org, project, number, org || team FROM issues""",
        {"public.issues": {"tenant_column": "org", "group_column": "team"}},
    )
    caller = ["--tenant=1", "--group=sales"]
    via = {"column": "number", "table": "public.issues"}
    for rule in [{"tenant_column": "org", "via": {**via, "references": "number"}}, {"via": via}]:
        addition.tables["public.remarks"] = {**rule, "columns": ["body"]}
        world = World(world.whole.cluster, tmp_path, world.identities, addition)
        (verdict,) = check(world.config, caller, ["TABLE remarks"])
        assert world.whole.execute(verdict["sql"]) == [("1sales",)]

    world.whole.execute(
        "ALTER TABLE remarks ADD moved_to int, ADD FOREIGN KEY (org, moved_to, number) REFERENCES issues"
    )
    with pytest.raises(RuntimeError, match="several foreign keys"):
        check(world.config, caller, ["TABLE remarks"])


def test_a_mask_keeps_its_columns_collation(world, tmp_path):
    world = masked_world(
        world,
        tmp_path,
        """CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
           CREATE TABLE profiles (nick text, name text COLLATE "en-x-icu", login text COLLATE any_case,
                                  handle text COLLATE any_case, code text, age int);
           INSERT INTO profiles (nick, handle) VALUES ('a', 'a'), ('B', 'A')""",
        {"name": "nick", "login": "nick", "code": "handle", "age": "0"},
    )
    queries = [
        "min(name) FROM profiles",
        "count(DISTINCT code) FROM profiles",
        "* FROM profiles WHERE login = 'b'",
    ]
    assert_agreement(world, [f"SELECT {query}" for query in queries])
