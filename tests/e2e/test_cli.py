"""The command line: options, input as people save it, --batch, and output that is safe to look at."""

import csv
import io
import json
import subprocess

import pytest
from support import command

SCHEMA = """
CREATE TABLE notes (id int PRIMARY KEY, tenant_id int, team text, body text);
INSERT INTO notes VALUES (1, 1, 'sales', 'café'), (20, 1, 'a,b', '日本'),
                         (300, 1, 'hr', NULL), (4, 2, 'sales', 'x');
"""
POLICY = {"tables": {"public.notes": {"tenant_column": "tenant_id", "group_column": "team"}}}
CALLER = ("--tenant", 1, "--groups", "sales, hr", "--group", "a,b")
IDS = "SELECT id FROM notes ORDER BY id"
BOM = "\ufeff"


@pytest.fixture(autouse=True)
def config(database, write_config):
    return write_config(database={"url": database.url}, policy=POLICY)


def test_help_and_version(querygate):
    listing = querygate("--help")
    assert listing.status == 0
    assert all(f"\n  {name} " in listing.stdout for name in ("check", "run", "audit list", "init", "doctor"))
    assert "--tenant" in querygate("run", "--help").stdout
    assert querygate("help", "audit", "list").stdout == querygate("audit", "list", "-h").stdout
    assert querygate("--version").stdout.startswith("querygate 0.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "Usage"),
        (("audit",), "audit list"),
        (("chekc",), '"check"'),
        (("audit", "lst"), '"audit list"'),
        (("check", "--tennant", 1), "--tennant"),
        (("check", "--tenant"), "--tenant"),
        (("check", "--tenant", 1, "--tenant", 2, IDS), "more than once"),
        (("check", "--tenant", "not an id", IDS), "tenant_id_pattern"),
        (("check", "--format", "xml", IDS), "table, json or csv"),
        (("check", "SELECT", "1"), "quotes"),
        (("check", "--batch", IDS), "standard input"),
        (("run", "--batch", "--format", "csv"), "JSON Lines"),
        (("check", "--config", "absent.yaml", IDS), "absent.yaml"),
        (("init",), "URL"),
    ],
)
def test_misuse_names_its_cause(querygate, arguments, cause):
    outcome = querygate(*arguments)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert cause in outcome.stderr


def test_where_the_configuration_is_found(querygate, config, tmp_path):
    folder = tmp_path / "my café"
    folder.mkdir()
    moved = config.rename(folder / "a b.yaml")
    assert querygate("check", IDS).status == 2
    assert querygate("check", IDS, env={"QUERYGATE_CONFIG": str(moved)}).status == 0
    assert querygate("--config", moved, "run", IDS, env={"QUERYGATE_CONFIG": "absent"}).status == 0
    assert (folder / "audit.db").exists()


def test_check_prints_sql_that_runs_as_it_stands(querygate, database):
    assert database.execute(querygate("check", *CALLER, IDS).stdout) == [(1,), (20,), (300,)]
    assert database.execute(querygate("check", "--tenant", 1, "--group", "a,b", IDS).stdout) == [(20,)]


def test_a_refusal_points_at_its_place(querygate):
    outcome = querygate("check", *CALLER, "SELECT id,\n  '日本', bdy FROM notes")
    assert (outcome.status, outcome.stdout) == (1, "")
    assert "unknown_column" in outcome.stderr
    assert "\n    '日本', bdy FROM notes\n            ^\n" in outcome.stderr


def test_a_blocked_answer_has_no_rows(querygate):
    outcome = querygate("run", *CALLER, "--format", "json", "DELETE FROM notes")
    assert (outcome.status, outcome.json["status"]) == (1, "blocked")
    assert {"id", "code", "message"} <= outcome.json.keys()
    assert "rows" not in outcome.json


def test_a_missing_part_of_the_caller_is_said(querygate):
    assert "no access" in querygate("run", "--tenant", 1, IDS).stderr
    assert querygate("run", "--tenant", 1, "--format", "json", IDS).json["no_access"] is True


def test_sql_may_open_with_a_comment(querygate):
    assert querygate("run", "-- ids\n" + IDS, *CALLER, "--format", "csv").stdout == "id\n1\n20\n300\n"


def test_sql_files_as_people_save_them(querygate):
    clean = "SELECT 'é\n', id\nFROM notes;\n"
    expected = querygate("check", *CALLER, clean)
    assert expected.status == 0
    for text in (clean, BOM + clean, clean.replace("\n", "\r\n"), f"\n\n{clean}\n", clean.rstrip()):
        assert querygate("check", *CALLER, stdin=text) == expected


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (IDS.encode("utf-16"), "UTF-16"),
        (b"SELECT 1\0, 2", "NUL"),
        (b"SELECT '\xe9'", "UTF-8"),
        (b" " * 3_000_000, "64 KiB"),
    ],
    ids=["utf-16", "nul", "latin-1", "huge"],
)
def test_sql_that_cannot_be_read_names_its_cause(querygate, saved, cause):
    for name in ("check", "run"):
        outcome = querygate(name, stdin=saved)
        assert outcome.status in (1, 2)
        assert cause in outcome.stderr


def test_the_table(querygate):
    assert querygate("run", *CALLER, "SELECT body, id FROM notes ORDER BY id").stdout.splitlines() == [
        "body   id",
        "----  ---",
        "café    1",
        "日本   20",
        "NULL  300",
        "(3 rows)",
    ]


def test_truncation_is_said_in_every_format(querygate, database, write_config):
    write_config(database={"url": database.url}, policy=POLICY | {"max_rows": 2})
    assert "truncated" in querygate("run", *CALLER, IDS).stdout
    assert "truncated" in querygate("run", *CALLER, "--format", "csv", IDS).stderr


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_no_text_can_drive_a_terminal(querygate, form):
    hazards = "\x1b\x07\x7f\x9b\u202e\r"
    text = f"a long enough start{hazards}z"
    outcome = querygate("run", "--format", form, f"SELECT '{text}' AS \"\x1b[2J\"")
    assert outcome.status == 0
    assert not set(hazards) & set(outcome.stdout)
    assert form != "json" or outcome.json["rows"] == [[text]]
    failed = querygate("run", "--format", form, f"SELECT '{text}'::int")
    assert failed.status == 1
    assert not set(hazards) & set(failed.stdout + failed.stderr)


def test_csv_holds_no_formula_and_loses_nothing_else(querygate):
    texts = ["=1+1", "+1", "-1", "@a", "\t=1", " =1", 'a,"b"\r\nc', "a;=1", ""]
    sql = 'SELECT -1.50 AS "=n", NULL, ' + ", ".join(f"'{text}'" for text in texts)
    output = querygate("run", "--format", "csv", sql).stdout
    header, row = csv.reader(io.StringIO(output, newline=""))
    assert header[0] == "'=n"
    assert row == ["-1.50", "", "'=1+1", "'+1", "'-1", "'@a", "'\t=1", "' =1", 'a,"b"\r\nc', "a;=1", ""]
    assert output.endswith(',"a;=1",""\n')


def test_a_failed_write_is_a_failure(tmp_path):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [command.BINARY, "run", IDS], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert done.returncode == 3
    assert b"cannot write" in done.stderr


@pytest.mark.parametrize("name", ["check", "run"])
def test_a_batch_carries_on_after_each_kind_of_bad_line(querygate, name):
    good = json.dumps({"sql": IDS}).encode()
    bad = [
        b"SELECT 1",
        b"[]",
        b'{"sql": 1}',
        b'{"question": "SELECT 1"}',
        b'{"sql": "SELECT 1", "sql": "SELECT 2"}',
        b'{"sql": "SELECT 1"} x',
        b'{"sql": "SELECT 1"}\0',
        b'{"sql": "SELECT 1\\',
        b'{"sql": "SELECT 1\\u0000, 2"}',
        b'{"sql": "SELECT \'\xe9\'"}',
        b'{"sql": "SELECT 1", "tenant_id": 2}',
        b'{"sql": "' + b" " * 3_000_000 + b'SELECT 1"}',
        b'{"sql": "DELETE FROM notes"}',
    ]
    outcome = querygate(name, "--batch", *CALLER, stdin=b"".join(b"%s\n%s\n" % (line, good) for line in bad))
    assert outcome.status == 1
    assert ["code" in answer for answer in outcome.lines] == [True, False] * len(bad)
    assert "line 3" in outcome.lines[2]["message"]


def test_batch_files_as_people_save_them(querygate):
    queries = [IDS, "SELECT\t'é \\ \" /'\nAS x", "SELECT\t'\\ \"'\nAS x"]
    expected = [querygate("check", *CALLER, "--format", "json", sql).json for sql in queries]
    clean = "".join(json.dumps({"sql": sql}) + "\n" for sql in queries)
    annotated = "".join(json.dumps({"id": 10**30, "sql": sql}, ensure_ascii=False) + "\n" for sql in queries)
    for text in (clean, annotated, BOM + clean, clean.replace("\n", "\r\n \r\n"), clean.rstrip()):
        outcome = querygate("check", "--batch", *CALLER, stdin=text)
        assert (outcome.status, outcome.lines) == (0, expected)


def test_a_long_batch_keeps_its_order(querygate):
    lines = "".join(f'{{"sql": "SELECT {n} AS n{n}_"}}\n' for n in range(10_000))
    verdicts = querygate("check", "--batch", stdin=lines).lines
    assert len(verdicts) == 10_000
    assert all(f"n{n}_" in verdict["sql"] for n, verdict in enumerate(verdicts))


def test_a_batch_answers_each_line_before_it_gets_the_next(tmp_path):
    with command.Conversation("check", *CALLER, cwd=tmp_path) as talk:
        assert [talk.say(sql=sql)["ok"] for sql in (IDS, "DROP TABLE notes", IDS)] == [True, False, True]
