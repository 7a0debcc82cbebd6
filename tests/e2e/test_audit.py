"""The audit's commands, on SQLite and on PostgreSQL."""

import contextlib
import csv
import hashlib
import io
import shutil
import sqlite3
import stat
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import command, postgres

SCHEMA = """
CREATE TABLE orders (id int PRIMARY KEY, tenant_id text, amount numeric, note text);
INSERT INTO orders VALUES (1, '1', 1000.10, 'first'), (2, '1', 2999.90, 'second'), (3, '2', 7, 'theirs');
"""
POLICY = {"tables": {"public.orders": {"tenant_column": "tenant_id"}}}
FIXTURE = command.ROOT / "tests/fixtures/audit-format-1.db"


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, make_database):
    """The `audit` section."""
    return {"url": make_database().url} if request.param == "postgresql" else {}


@pytest.fixture
def configure(write_config, database):
    def write(audit, policy=POLICY, url=database.url):
        write_config(database={"url": url}, policy=policy, audit=audit)

    return write


@pytest.fixture
def run(querygate):
    def run_as(sql, tenant="1", user="ann"):
        caller = ["--tenant", tenant, "--user", user, "--groups", "sales,hr"]
        return querygate("run", *caller, "--format", "json", stdin=sql).json["id"]

    return run_as


@pytest.fixture
def audit(querygate):
    return lambda *arguments: querygate("audit", *arguments, "--format", "json")


def ids(listing):
    return [record["id"] for record in listing.json["records"]]


def test_show_explains_a_number(configure, store, run, audit, querygate):
    configure(store)
    answer = run("SELECT sum(amount) AS revenue FROM orders")

    shown = audit("show", answer)
    record = shown.json
    assert '"rows":[[4000.00]]' in shown.stdout
    assert (record["kind"], record["status"], record["row_count"]) == ("run", "answered", 1)
    assert (record["tenant_id"], record["user"], record["groups"]) == ("1", "ann", ["hr", "sales"])
    assert record["columns"] == [{"name": "revenue", "type": "numeric"}]
    assert record["total_us"] >= record["database_us"] > 0
    assert "tenant_id" in record["scoped_sql"]

    text = querygate("audit", "show", answer.upper()).stdout
    assert all(part in text for part in (record["scoped_sql"], "ann", "revenue", "4000.00"))


def test_list_filters_and_pages(configure, store, run, audit):
    configure(store)
    first, second = run("SELECT 1"), run("SELECT 2", user="bob")
    blocked = run("DROP TABLE orders", tenant="2")

    assert ids(audit("list")) == [blocked, second, first]
    assert ids(audit("list", "--tenant", "1")) == [second, first]
    assert ids(audit("list", "--user", "ann")) == [blocked, first]
    assert ids(audit("list", "--status", "blocked")) == [blocked]
    assert ids(audit("list", "--kind", "ask")) == ids(audit("list", "--groups", "hr")) == []
    moment = audit("show", second).json["time"]
    assert ids(audit("list", "--since", moment)) == [blocked, second]
    assert ids(audit("list", "--until", moment, "--since", "1d")) == [first]

    assert audit("list", "--limit", 2).json["next"] == second
    last_page = audit("list", "--limit", 2, "--before", second)
    assert (ids(last_page), last_page.json["next"]) == ([first], None)


def test_export_gives_every_record_in_order(configure, store, querygate):
    configure(store)
    lines = "".join(f'{{"sql": "SELECT {n}"}}\n' for n in range(260))
    answers = querygate("run", "--batch", "--tenant", "1", stdin=lines).lines

    for selection in [], ["--tenant", "1"]:
        records = querygate("audit", "export", *selection).lines
        assert [(r["id"], r["rows"]) for r in records] == [(a["id"], a["rows"]) for a in answers]


def test_hostile_text_stays_text(configure, store, run, querygate):
    configure(store)
    answer = run(b"=cmd|'/c calc'!A1 \x1b[2J\xff,\n\"x\"", user="@ann\nstatus      answered")

    (record,) = csv.DictReader(io.StringIO(querygate("audit", "export", "--format", "csv").stdout))
    assert (record["id"], record["status"], record["truncated"]) == (answer, "blocked", "false")
    assert record["sql"].startswith("'=cmd")
    assert record["sql"].endswith('\ufffd,\n"x"')
    assert record["user"].startswith("'@ann")
    for arguments in ["list"], ["list", "--format", "csv"], ["show", answer], ["export"]:
        assert "\x1b" not in querygate("audit", *arguments).stdout
    assert "\nstatus      answered" not in querygate("audit", "show", answer).stdout


def test_replay_shows_what_data_and_policy_changed(configure, store, make_database, run, audit, querygate):
    database = make_database(SCHEMA)
    configure(store, url=database.url)
    answer = run("SELECT id, note FROM orders")
    assert audit("replay", answer).json.items() >= {"same": True, "removed": [], "added": []}.items()

    database.execute("UPDATE orders SET note = 'edited' WHERE id = 2")
    replay = audit("replay", answer).json
    assert (replay["same"], replay["policy_changed"]) == (False, False)
    assert (replay["removed"], replay["added"]) == ([[2, "second"]], [[2, "edited"]])
    assert audit("show", replay["after"]["id"]).json["request_id"] == f"replay:{answer}"
    then, now = querygate("audit", "replay", answer).stdout.split("Only now:")
    assert "second" in then
    assert "edited" in now

    hiding = {"tables": {"public.orders": {"tenant_column": "tenant_id", "hidden_columns": ["note"]}}}
    configure(store, hiding, database.url)
    refused = audit("replay", answer)
    assert (refused.status, refused.json["policy_changed"]) == (1, True)
    assert refused.json["after"]["code"] == "unknown_column"


def test_a_digest_stands_in_for_the_rows(configure, make_database, run, audit, tmp_path):
    database = make_database(SCHEMA)
    configure({"rows": "digest"}, url=database.url)
    answer = run("SELECT note FROM orders ORDER BY id DESC")

    record = audit("show", answer).json
    assert (record["rows"], record["row_count"]) == (None, 2)
    assert record["rows_digest"] == hashlib.sha256(b'["first"]\n["second"]\n').hexdigest()
    assert audit("replay", answer).json["same"]
    database.execute("UPDATE orders SET note = 'edited' WHERE id = 2")
    replay = audit("replay", answer).json
    assert (replay["same"], replay["added"], replay["after"]["rows"]) == (
        False,
        None,
        [["edited"], ["first"]],
    )
    assert b"first" not in (tmp_path / "audit.db").read_bytes()


def test_prune_and_erase_delete_only_what_is_named(configure, store, run, audit):
    configure(store)
    _, anns, bobs, _ = run("SELECT 1"), run("SELECT 2"), run("SELECT 3", user="bob"), run("SELECT 4", "2")

    assert audit("prune", "--older-than", "1d").json == {"deleted": 0}
    assert audit("prune", "--older-than", audit("show", anns).json["time"]).json == {"deleted": 1}
    assert audit("erase", "--tenant", "1", "--user", "ann").json == {"deleted": 1}
    assert audit("erase", "--tenant", "2").json == {"deleted": 1}
    assert ids(audit("list")) == [bobs]
    assert audit("erase", "--user", "bob").json == {"deleted": 1}


def test_erased_text_leaves_the_files_though_they_are_open(configure, run, audit, tmp_path):
    configure({})
    run("SELECT 1", "2")
    with contextlib.closing(sqlite3.connect(tmp_path / "audit.db")) as holder:
        holder.execute("SELECT count(*) FROM querygate_audit").fetchall()
        run("SELECT note FROM orders", user="forget-me")
        assert b"forget-me" in (tmp_path / "audit.db-wal").read_bytes()
        audit("erase", "--user", "forget-me")
        stored = b"".join(path.read_bytes() for path in tmp_path.glob("audit.db*"))
    assert b"forget-me" not in stored
    assert b"second" not in stored


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["erase"], "--tenant"),
        (["erase", "--tenant", "", "--user", "ann"], "empty"),
        (["prune"], "--older-than"),
        (["prune", "--older-than", "90"], "90d"),
        (["prune", "--older-than", "2999-01-01"], "future"),
        (["list", "--status", "refused"], "blocked"),
        (["list", "--before", "yesterday"], "id of a record"),
        (["show", str(uuid.UUID(int=0))], "no record"),
        (["replay", "nonsense"], "no record"),
    ],
)
def test_bad_usage_names_its_cause(configure, audit, arguments, cause):
    configure({})
    outcome = audit(*arguments)
    assert outcome.status == 2
    assert cause in outcome.stderr + outcome.stdout


def test_many_processes_may_be_the_first(configure, store, run, audit):
    configure(store)
    with ThreadPoolExecutor(8) as pool:
        answers = set(pool.map(run, ["SELECT 1"] * 8))
    assert set(ids(audit("list"))) == answers


def test_the_file_is_its_owners_alone(configure, run, tmp_path):
    configure({})
    path = tmp_path / "audit.db"
    run("SELECT 1")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.chmod(0o644)
    run("SELECT 1")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ({"path": "missing/audit.db"}, "No such file"),
        ({"path": "."}, "not a regular file"),
        ({"path": "querygate.yaml"}, "not a database"),
        ({"url": "postgresql://ann:hunter2@/audit?host=/nonexistent"}, "/nonexistent"),
    ],
)
def test_no_record_no_answer(configure, querygate, section, cause):
    configure(section)
    outcome = querygate("run", "--tenant", "1", "SELECT note FROM orders")
    assert (outcome.status, outcome.stdout) == (3, "")
    assert "audit store" in outcome.stderr
    assert cause in outcome.stderr
    assert "hunter2" not in outcome.stderr


def test_a_record_outlives_a_crash_even_without_synchronous_commit(configure, run, audit):
    with postgres.temporary_cluster(synchronous_commit="off", wal_writer_delay="10s") as cluster:
        configure({"url": cluster.url()})
        answer = run("SELECT 1")
        cluster.stop("immediate")
        cluster.start()
        assert ids(audit("list")) == [answer]


def test_a_newer_format_is_refused(configure, run, audit, tmp_path):
    configure({})
    run("SELECT 1")
    with contextlib.closing(sqlite3.connect(tmp_path / "audit.db", isolation_level=None)) as file:
        file.execute("UPDATE querygate_format SET version = 99")
    outcome = audit("list")
    assert outcome.status == 3
    assert "format 99" in outcome.stderr + outcome.stdout


def test_the_first_format_still_opens(configure, run, audit, querygate, tmp_path):
    """The fixture was written by release 0.1. Never write it again."""
    shutil.copy(FIXTURE, tmp_path / "audit.db")
    configure({})

    answered, blocked, asked = querygate("audit", "export").lines
    assert (answered["tenant_id"], answered["user"], answered["groups"]) == ("1", "zoë", ["hr", "sales"])
    assert answered["rows"] == [[1, "first"], [2, "second"]]
    assert (blocked["status"], blocked["code"]) == ("blocked", "unknown_column")
    assert [attempt["code"] for attempt in asked["attempts"]] == ["unknown_column", None]
    assert audit("replay", answered["id"]).json["same"]
    keys = querygate("key", "list", "--format", "json").json
    assert [(key["name"], key["revoked"] is None) for key in keys] == [("live", True), ("retired", False)]
    assert run("SELECT 1") in ids(audit("list"))
