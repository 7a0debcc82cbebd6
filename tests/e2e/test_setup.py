"""init drafts a policy from somebody's own schema, and doctor says what is wrong with a set-up."""

import re
import stat

import pytest
from support import postgres, real_model

SCHEMA = """
CREATE TABLE orgs (id text PRIMARY KEY, name text, api_key text);
CREATE TABLE users (id int PRIMARY KEY, org_id text REFERENCES orgs, email text, "passwordHash" text,
                    password_changed_at date, token_count int, deleted_at timestamptz);
CREATE TABLE tickets (id int PRIMARY KEY, org_id text REFERENCES orgs, access_group text, account_id int);
CREATE TABLE comments (id int PRIMARY KEY, author_id int NOT NULL REFERENCES users,
                       ticket_id int NOT NULL REFERENCES tickets, reply_to int REFERENCES comments,
                       is_deleted bool);
CREATE TABLE attachments (id int, uploader_id int NOT NULL REFERENCES users,
                          comment_id int NOT NULL REFERENCES comments);
CREATE TABLE ratings (id int, org_id text, ticket_id int NOT NULL REFERENCES tickets);
CREATE TABLE api_keys (id int, org_id text, value text);
CREATE TABLE countries (id int, updated_by int REFERENCES users);
CREATE TABLE events (id int, org_id text) PARTITION BY RANGE (id);
CREATE TABLE events_all PARTITION OF events DEFAULT;
CREATE VIEW ticket_ids AS SELECT id, org_id FROM tickets;
CREATE SCHEMA "Odd: one";
CREATE TABLE "Odd: one"."it's #1" (id int, "OrgID" text, "null" int, "a, b" int, "é
x" int, "Deleted At" date);
CREATE TABLE "unscoped
    public.countries: {shared: true} #" (id int);

INSERT INTO orgs VALUES ('acme'), ('zen');
INSERT INTO users (id, org_id, deleted_at) VALUES (1, 'acme', NULL), (2, 'acme', now()), (3, 'zen', NULL);
INSERT INTO tickets VALUES (1, 'acme', 'sales'), (2, 'acme', 'hr'), (3, 'zen', 'sales');
INSERT INTO comments VALUES (1, 1, 1, NULL, NULL), (2, 1, 2, NULL, false),
                            (3, 3, 3, NULL, false), (4, 1, 1, NULL, true);
INSERT INTO attachments VALUES (1, 1, 1), (2, 1, 2), (3, 3, 3), (4, 1, 4);
INSERT INTO ratings VALUES (1, 'acme', 1), (2, 'acme', 2), (3, 'zen', 3);
INSERT INTO events VALUES (1, 'acme'), (3, 'zen');
INSERT INTO "Odd: one"."it's #1" (id, "OrgID", "Deleted At")
    VALUES (1, 'acme', NULL), (2, 'acme', now()), (3, 'zen', NULL);
"""
ODD = '"Odd: one"."it\'s #1"'


@pytest.fixture
def run(querygate):
    return lambda sql: querygate("run", "--tenant", "acme", "--groups", "sales", "--format", "json", sql).json


def findings(outcome):
    return {finding["check"]: finding for finding in outcome.json["checks"]}


def remedy_sql(finding):
    return [line for line in finding["remedy"].splitlines() if line.endswith(";")]


def test_the_draft_shows_each_caller_only_their_rows(database, querygate, run):
    assert "8 scoped, 4 commented out" in querygate("init", database.url).stdout
    assert run("SELECT id FROM orgs")["rows"] == [["acme"]]
    for table in ("users", "tickets", "comments", "attachments", "ratings", "events", ODD):
        assert run(f"SELECT id FROM {table}")["rows"] == [[1]], table


def test_what_cannot_be_scoped_stays_out(database, querygate, run, tmp_path):
    querygate("init", database.url)
    for table in ("countries", "api_keys", "ticket_ids", "events_all"):
        assert run(f"SELECT id FROM {table}")["code"] == "unknown_table"
    assert "# public.countries:" in (tmp_path / "querygate.yaml").read_text()


def test_secrets_and_later_columns_stay_out(make_database, querygate, run):
    database = make_database(SCHEMA)
    querygate("init", database.url)
    database.execute("ALTER TABLE orgs ADD salary int")

    def columns(table):
        return [column["name"] for column in run(f"SELECT * FROM {table}")["columns"]]

    assert columns("orgs") == ["id", "name"]
    assert columns("users") == ["id", "org_id", "email", "password_changed_at", "token_count", "deleted_at"]
    assert columns(ODD) == ["id", "OrgID", "null", "a, b", "é\nx", "Deleted At"]


PRISMA = """
CREATE TABLE "Org" (id int PRIMARY KEY, "orgId" int REFERENCES "Org", "stripeKey" text, "s3Key" text,
                    secretkey text, "pushTokens" text[], "inputTokens" int, "sortKey" text, "dateKey" int);
CREATE TABLE "User" (id int PRIMARY KEY, "activeOrgId" int NOT NULL REFERENCES "Org");
CREATE TABLE "Notice" (id int, "userId" int NOT NULL REFERENCES "User");
CREATE TABLE "Session" (id text, "orgId" int REFERENCES "Org");
CREATE TABLE "ApiToken" (id text, "orgId" int REFERENCES "Org");
CREATE TABLE "Project" ("orgId" int REFERENCES "Org", id int, "accessGroup" text, PRIMARY KEY ("orgId", id));
CREATE TABLE "Task" ("orgId" int, id int, "projectId" int NOT NULL,
                     FOREIGN KEY ("orgId", "projectId") REFERENCES "Project");
CREATE VIEW "Ranking" AS SELECT o.id AS "orgId", p.id, "accessGroup" FROM "Org" o, "Project" p;
CREATE TABLE "Asset" (id int PRIMARY KEY, "orgId" int REFERENCES "Org");
CREATE TABLE "OldAsset" () INHERITS ("Asset");
CREATE TABLE "AssetTag" (id int, "assetId" int NOT NULL REFERENCES "Asset");
CREATE SCHEMA crm;
CREATE TABLE crm.orgs (id int PRIMARY KEY, owner_id int NOT NULL REFERENCES "Org");
CREATE TABLE crm.contacts (id int, org_id int NOT NULL REFERENCES crm.orgs);
CREATE TABLE crm.imports (id int, org_id int);

INSERT INTO "Org" VALUES (1, NULL), (2, 1);
INSERT INTO "Project" VALUES (1, 1, 'sales'), (1, 2, 'hr'), (2, 2, 'sales');
INSERT INTO "Task" VALUES (1, 1, 1), (1, 2, 2), (2, 3, 2);
INSERT INTO crm.orgs VALUES (1, 2), (2, 1);
INSERT INTO crm.contacts VALUES (1, 2), (2, 1);
"""


def test_a_likely_name_is_not_enough_to_expose_a_row(make_database, querygate):
    assert "takes orgId for the tenant" in querygate("init", make_database(PRISMA).url).stdout

    def run(sql):
        return querygate("run", "--tenant", 1, "--groups", "sales", "--format", "json", sql).json

    for table, only_id in ('"Org"', 1), ('"Task"', 1), ("crm.orgs", 2), ("crm.contacts", 1):
        assert run(f"SELECT id FROM {table}")["rows"] == [[only_id]], table
    for table in '"User"', '"Notice"', '"Session"', '"ApiToken"', '"Ranking"', '"AssetTag"', "crm.imports":
        assert run(f"SELECT id FROM {table}")["code"] == "unknown_table", table
    shown = [column["name"] for column in run('TABLE "Org"')["columns"]]
    assert shown == ["id", "orgId", "inputTokens", "sortKey", "dateKey"]


@pytest.mark.parametrize("link", ["", "REFERENCES tenants"])
def test_init_asks_which_of_two_nested_tenants_is_meant(make_database, querygate, tmp_path, link):
    database = make_database(f"""
        CREATE TABLE tenants (id int PRIMARY KEY, company_id int); INSERT INTO tenants VALUES (1, 2), (2, 1);
        CREATE TABLE leases (id int, tenant_id int {link})""")
    outcome = querygate("init", database.url)
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])
    assert "--tenant-column company_id" in outcome.stderr
    assert querygate("init", database.url, "--tenant-column", "company_id").status == 0
    assert querygate("run", "--tenant", 1, "--format", "csv", "SELECT id FROM tenants").stdout == "id\n2\n"


def test_the_tenant_column_can_be_named(make_database, querygate, tmp_path):
    database = make_database("CREATE TABLE sales (id int, shop int); INSERT INTO sales VALUES (1, 7), (2, 8)")
    assert "--tenant-column" in querygate("init", database.url).stdout
    (tmp_path / "querygate.yaml").unlink()
    assert querygate("init", database.url, "--tenant-column", "store").status == 2
    assert querygate("init", database.url, "--tenant-column", "shop").status == 0
    assert querygate("run", "--tenant", 7, "--format", "csv", "SELECT id FROM sales").stdout == "id\n1\n"


def test_init_replaces_nothing_and_leaves_nothing_after_a_failure(database, querygate, tmp_path):
    assert querygate("init", database.cluster.url("absent")).status == 3
    assert "is empty" in querygate("init", "", env={"PGHOST": str(tmp_path)}).stderr
    assert not list(tmp_path.iterdir())
    draft = tmp_path / "querygate.yaml"
    draft.write_text("mine")
    assert querygate("init", database.url).status == 2
    assert draft.read_text() == "mine"


def test_a_password_stays_out_of_the_draft_and_still_works(querygate, tmp_path):
    with postgres.temporary_cluster() as cluster:
        database = cluster.create_database(r"""
            CREATE TABLE t (tenant_id int); CREATE ROLE app LOGIN PASSWORD 'hunter2:\';
            GRANT SELECT ON t TO app
        """)
        (cluster.folder / "data/pg_hba.conf").write_text("local all all scram-sha-256\n")
        cluster.restart()
        assert querygate("init", database.url_as("app") + "&password=hunter2%3A%5C").status == 0
        assert querygate("run", "--tenant", 1, "SELECT * FROM t").status == 0
    assert "hunter2" not in (tmp_path / "querygate.yaml").read_text()
    assert stat.S_IMODE((tmp_path / "querygate.pgpass").stat().st_mode) == 0o600


def test_doctors_remedies_cure_what_it_finds(make_database, querygate, tmp_path):
    database = make_database(SCHEMA)
    querygate("init", database.url)
    outcome = querygate("doctor", "--format", "json")
    before = findings(outcome)
    assert outcome.status == 0
    assert {name: finding["status"] for name, finding in before.items()} == {
        "database": "ok",
        "policy": "ok",
        "privileges": "warning",
        "indexes": "warning",
        "filters and masks": "ok",
        "model": "warning",
        "audit": "ok",
    }
    for statement in remedy_sql(before["privileges"]) + remedy_sql(before["indexes"]):
        database.execute(statement)
    config = tmp_path / "querygate.yaml"
    config.write_text(config.read_text().replace("user=postgres", "user=querygate_reader"))
    after = findings(querygate("doctor", "--format", "json"))
    assert (after["privileges"]["status"], after["indexes"]["status"]) == ("ok", "ok")

    database.execute("REVOKE SELECT ON tickets FROM querygate_reader")
    assert "permission_denied" in querygate("run", "--tenant", "acme", "SELECT id FROM tickets").stderr
    outcome = querygate("doctor", "--format", "json")
    assert outcome.status == 2
    database.execute("".join(remedy_sql(findings(outcome)["privileges"])))
    assert querygate("doctor").status == 0


CARDS = """
CREATE DOMAIN points AS int CHECK (VALUE >= 0);
CREATE TABLE cards (tenant_id int, number bigint, holder varchar(40), score points, code text, tags json,
                    closed_on date);
INSERT INTO cards VALUES (1, 4111222233334444, 'Ann', 7, '12', '[]', NULL),
                         (1, 5, 'Bob', 0, 'x', '[]', now());
"""


@pytest.fixture(scope="module")
def cards(make_database):
    return make_database(CARDS)


@pytest.mark.parametrize(
    ("rule", "status", "words"),
    [
        ({"filter": "closed_on"}, "failed", "filter of public.cards cannot run"),
        ({"filter": "holder = 0"}, "failed", "operator does not exist"),
        ({"filter": "closed_on > 'soon'"}, "failed", '"soon"'),
        (
            {"filter": "holder::int > 0", "masks": {"code": "'x'"}},
            "failed",
            "filter of public.cards fails on",
        ),
        ({"masks": {"number": "right(number, 4)"}}, "failed", "mask of public.cards.number cannot run"),
        ({"masks": {"closed_on": "0"}}, "failed", "cannot cast type integer to date"),
        ({"masks": {"number": "'***' || right(number::text, 4)"}}, "failed", "fails on stored rows"),
        ({"masks": {"number": "'hidden'::text"}}, "warning", "from bigint to text"),
        ({"masks": {"score": "-1", "holder": "left(holder, 1)::text", "tags": "NULL"}}, "ok", "3 tried"),
        ({"filter": "closed_on IS NULL", "masks": {"code": "code::int + 1"}}, "ok", "2 tried"),
    ],
)
def test_doctor_tries_filters_and_masks(cards, write_config, querygate, rule, status, words):
    write_config(
        database={"url": cards.url}, policy={"tables": {"cards": {"tenant_column": "tenant_id", **rule}}}
    )
    outcome = querygate("doctor", "--format", "json")
    (finding,) = (found for found in outcome.json["checks"] if found["check"] == "filters and masks")
    assert (finding["status"], bool(finding["remedy"])) == (status, status != "ok")
    assert words in finding["detail"]
    assert not re.search("4444|Ann", outcome.stdout)

    query = querygate("run", "--tenant", 1, "SELECT * FROM cards")
    assert (outcome.status, query.status) == ((2, 1) if status == "failed" else (0, 0))


def test_doctor_does_not_blame_a_mask_for_its_filter(make_database, write_config, querygate):
    database = make_database("CREATE TABLE t AS SELECT n, 'x' AS name FROM generate_series(1, 200) n")
    rule = {"shared": True, "filter": "1 / (150 - n) > 0", "masks": {"name": "'***'"}}
    write_config(database={"url": database.url}, policy={"tables": {"t": rule}})
    assert findings(querygate("doctor", "--format", "json"))["filters and masks"]["status"] == "ok"


def test_doctor_checks_types_where_it_can_read_no_row(make_database, write_config, querygate):
    database = make_database(
        CARDS + "ALTER TABLE cards ENABLE ROW LEVEL SECURITY; CREATE ROLE outsider LOGIN"
    )
    for condition, status in ("number", "failed"), ("number > current_setting('app.least')::int", "ok"):
        write_config(
            database={"url": database.url_as("outsider"), "settings": {"app.least": "$tenant"}},
            policy={"tables": {"cards": {"tenant_column": "tenant_id", "filter": condition}}},
        )
        assert findings(querygate("doctor", "--format", "json"))["filters and masks"]["status"] == status


def test_doctor_reports_every_failure_with_a_remedy(database, write_config, querygate, tmp_path):
    (tmp_path / "file").write_text("not a model")
    write_config(
        database={"url": database.cluster.url("absent")}, model={"path": "file"}, audit={"path": "file/a.db"}
    )
    outcome = querygate("doctor", "--format", "json")
    failed = {
        name
        for name, finding in findings(outcome).items()
        if finding["status"] == "failed" and finding["remedy"]
    }
    assert (outcome.status, failed) == (3, {"database", "model", "audit"})


@pytest.mark.real_model
def test_doctor_loads_the_model_and_names_its_vector_instructions(database, write_config, querygate):
    policy = {"tables": {"orgs": {"tenant_column": "id"}}}
    write_config(database={"url": database.url}, policy=policy, model=real_model.small_model_config())
    outcome = querygate("doctor", "--format", "json")
    found = findings(outcome)
    assert (outcome.status, found["model"]["status"]) == (0, "ok")
    assert re.search("SSE|AVX|NEON", found["vector instructions"]["detail"])


def test_what_is_generated_from_a_secret_stays_out(make_database, querygate, run):
    database = make_database("""
        CREATE TABLE people (org_id text, name text, ssn text,
                             search text GENERATED ALWAYS AS (name || ssn) STORED,
                             slug text GENERATED ALWAYS AS (lower(name)) STORED)""")
    querygate("init", database.url)
    assert [column["name"] for column in run("TABLE people")["columns"]] == ["org_id", "name", "slug"]


def test_an_heirs_rows_do_not_show_through_its_parent(make_database, querygate, run):
    database = make_database("""
        CREATE TABLE files (id int PRIMARY KEY, org_id text, access_group text);
        CREATE TABLE old_files (deleted_at date) INHERITS (files);
        CREATE TABLE stars (org_id text, file_id int NOT NULL REFERENCES files)""")
    querygate("init", database.url)
    assert run("TABLE old_files")["status"] == "answered"
    assert run("TABLE files")["code"] == run("TABLE stars")["code"] == "unknown_table"


def test_an_id_column_of_another_type_is_neither_drafted_nor_overlooked(make_database, querygate, run):
    database = make_database("""
        CREATE TYPE team AS ENUM ('sales'); CREATE DOMAIN one_team AS team; CREATE DOMAIN teams AS text[];
        CREATE TABLE orgs (id numeric PRIMARY KEY);
        CREATE TABLE plans (org_id int REFERENCES orgs);
        CREATE TABLE logins (org_id name);
        CREATE TABLE memos (org_id text, access_group one_team);
        CREATE TABLE files (id int PRIMARY KEY, org_id text, allowed_groups jsonb);
        CREATE TABLE pages (org_id text, file_id int NOT NULL REFERENCES files);
        CREATE TABLE notes (id int, org_id text, readers teams);
        INSERT INTO notes VALUES (1, 'acme', '{sales}'), (2, 'acme', '{hr}')""")
    querygate("init", database.url)
    assert run("SELECT id FROM notes")["rows"] == [[1]]
    for table in "orgs", "logins", "memos", "files", "pages":
        assert run(f"TABLE {table}")["code"] == "unknown_table", table


@pytest.mark.parametrize(
    ("key", "reference", "is_followed"),
    [
        ("varchar(9)", "char(9)", False),
        ("text", "text COLLATE own", False),
        ("float8", "int", False),
        ("text", "char(9)", True),
        ("char(9)", "varchar(9)", True),
        ("numeric", "int", True),
    ],
)
def test_the_draft_follows_no_key_that_the_policy_would_refuse(
    make_database, querygate, run, key, reference, is_followed
):
    database = make_database(f"""
        CREATE COLLATION own FROM "C"; CREATE TABLE folders (id {key} PRIMARY KEY, org_id text);
        CREATE TABLE files (folder_id {reference} REFERENCES folders)""")
    querygate("init", database.url)
    assert run("TABLE files")["status"] == ("answered" if is_followed else "blocked")


def test_the_draft_follows_a_parents_groups_by_a_key_of_any_length(make_database, querygate, run):
    database = make_database("""
        CREATE TABLE issues (org_id text, project int, number int, access_group text,
                             PRIMARY KEY (org_id, project, number));
        INSERT INTO issues VALUES ('acme', 1, 1, 'sales'), ('acme', 2, 1, 'hr');
        CREATE TABLE remarks (id int, org_id text, project int NOT NULL, number int NOT NULL, copy_of int,
                              FOREIGN KEY (org_id, project, copy_of) REFERENCES issues,
                              FOREIGN KEY (org_id, project, number) REFERENCES issues);
        INSERT INTO remarks VALUES (1, 'acme', 1, 1), (2, 'acme', 2, 1);
        CREATE TABLE todos (id int, org_id text, project int NOT NULL, number int,
                            FOREIGN KEY (org_id, project, number) REFERENCES issues);
        INSERT INTO todos VALUES (1, 'acme', 1, NULL);
        CREATE TABLE calls (id int, year int, org_id text, access_group text, PRIMARY KEY (id, year))
            PARTITION BY LIST (year);
        CREATE TABLE all_calls PARTITION OF calls DEFAULT;
        INSERT INTO calls VALUES (1, 2024, 'acme', 'sales'), (1, 2025, 'acme', 'hr');
        CREATE TABLE notes (id int, org_id text, call_id int NOT NULL, year int NOT NULL,
                            FOREIGN KEY (call_id, year) REFERENCES calls);
        INSERT INTO notes VALUES (1, 'acme', 1, 2024), (2, 'acme', 1, 2025);
        CREATE TABLE tags (id int, call_id int, year int, FOREIGN KEY (call_id, year) REFERENCES calls);
        INSERT INTO tags SELECT id, call_id, year FROM notes""")
    querygate("init", database.url)
    for table in "remarks", "todos", "notes", "tags":
        assert run(f"SELECT id FROM {table}")["rows"] == [[1]], table
