"""ask against a real PostgreSQL, with a scripted model for exact replies and faults."""

import datetime
import json
import os
import pty
import select
import subprocess
import threading
import zoneinfo

import pytest
from support import command, real_model
from support.scripted_model import Raw, Reply, ScriptedModel

SCHEMA = """
CREATE TYPE mood AS ENUM ('open', 'closed');
CREATE TABLE customers (id int PRIMARY KEY, tenant_id text, name varchar(40), ssn text, phone text);
CREATE TABLE salaries (id int PRIMARY KEY, tenant_id text, bonus_pct int);
CREATE TABLE tickets (
    id int PRIMARY KEY, tenant_id text, customer_id int REFERENCES customers, status mood, subject text,
    payer int REFERENCES salaries);
CREATE TABLE unlisted_things (id int);
COMMENT ON TABLE tickets IS 'Support requests';
COMMENT ON COLUMN tickets.subject IS E'One line\\nof text';
INSERT INTO customers VALUES (1, '1', 'Ada', 'x', '5550001'), (2, '2', 'Bob', 'y', '5550002');
INSERT INTO salaries VALUES (1, '1', 7);
INSERT INTO tickets VALUES (1, '1', 1, 'open', 'ROW-DATA'), (2, '1', 1, 'closed', 'ROW-DATA'),
    (3, '2', 2, 'open', 'ROW-DATA');
"""
TABLES = {
    "public.tickets": {"tenant_column": "tenant_id"},
    "public.customers": {
        "tenant_column": "tenant_id",
        "hidden_columns": ["ssn"],
        "masks": {"phone": "'***'"},
    },
    "public.salaries": {"tenant_column": "tenant_id", "groups": ["hr"]},
}
COUNT = "SELECT count(*) FROM tickets"
ADA = ("--tenant", "1", "--user", "ada")


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def configure(database, model, write_config):
    def write(**sections):
        usual = {"database": {"url": database.url}, "model": model.config, "policy": {"tables": TABLES}}
        return write_config(**usual | sections)

    write()
    return write


@pytest.fixture
def ask(configure, querygate):
    return lambda question, *options: querygate("ask", question, "--format", "json", *(options or ADA))


def test_one_question_has_an_answer_for_each_tenant(ask, model):
    model.default = f"Here it is:\n```sql\n{COUNT};\n```"
    first, second = ask("How many tickets?").json, ask("How many tickets?", "--tenant", "2").json
    assert (first["status"], first["sql"], first["attempts"], first["rows"]) == ("answered", COUNT, 1, [[2]])
    assert second["rows"] == [[1]]
    assert model.prompt(0) == model.prompt(1)  # so tenants share one evaluated prefix


def test_the_prompt_holds_only_what_the_caller_may_see(ask, model):
    model.default = COUNT
    ask("How many?")
    prompt = model.prompt(0)
    for shown in (
        "Support requests",
        "One line of text",
        "id integer PRIMARY KEY",
        "REFERENCES customers(id)",
    ):
        assert shown in prompt
    assert "enum('open', 'closed')" in prompt
    assert "(masked)" in prompt
    for hidden in ("ssn", "salaries", "bonus_pct", "unlisted_things", "ROW-DATA", "Ada", "***"):
        assert hidden not in prompt
    ask("How many?", *ADA, "--groups", "hr")
    assert "REFERENCES salaries(id)" in model.prompt(1)


def test_the_prompt_offers_no_join_on_part_of_a_key(ask, configure, make_database, model):
    database = make_database("""
        CREATE TABLE issues (id int UNIQUE, org int, project int, number int, PRIMARY KEY (project, number));
        CREATE TABLE remarks (project int, number int, FOREIGN KEY (project, number) REFERENCES issues);
        CREATE TABLE votes (issue int)""")
    tables = {
        "public.issues": {"tenant_column": "org"},
        "public.remarks": {"via": {"column": "number", "table": "issues"}, "columns": ["number"]},
        "public.votes": {"via": {"column": "issue", "table": "issues", "references": "id"}},
    }
    configure(database={"url": database.url}, policy={"tables": tables})
    model.default = "SELECT 1"
    ask("How many?")
    assert "REFERENCES issues(id)" in model.prompt(0)
    assert "REFERENCES issues(number)" not in model.prompt(0)


def examples_in(request):
    replies = (message["content"] for message in request["messages"] if message["role"] == "assistant")
    return [reply for reply in replies if reply.startswith("SELECT")]


@pytest.mark.parametrize("reference", ['REFERENCES "My Shops"', ""])
def test_worked_examples_run_on_the_callers_own_tables(
    ask, configure, make_database, model, querygate, reference
):
    database = make_database(f"""
        CREATE TABLE "My Shops" (shop_id int PRIMARY KEY, secret_name text, "Title" text);
        CREATE TABLE sales (
            id int, shop_id int {reference}, price numeric, "$N" int, "order" text, sold date)""")
    tables = {
        'public."My Shops"': {"shared": True, "hidden_columns": ["secret_name"]},
        "public.sales": {"shared": True, "masks": {"price": "0::numeric"}},
    }
    configure(database={"url": database.url}, policy={"tables": tables})
    model.default = "SELECT 1"
    ask("How many?")
    examples = examples_in(model.requests[0])
    assert len(examples) == 9
    assert 'SELECT "order", AVG("$N") FROM sales GROUP BY "order";' in examples
    assert any('JOIN "My Shops" ON sales.shop_id = "My Shops".shop_id' in sql for sql in examples)
    for sql in examples:
        assert querygate("run", sql, *ADA).status == 0
        assert "price" not in sql
    assert "secret" not in model.prompt(0)

    configure(
        database={"url": database.url},
        policy={"tables": tables},
        model=model.config | {"context_length": 1200},
    )
    ask("How many?")
    assert len(examples_in(model.requests[1])) == 1
    assert all(f"CREATE TABLE {name}" in model.prompt(1) for name in ("sales", '"My Shops"'))


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_today_is_the_callers(ask, model, zone):
    model.say(COUNT)
    days = [datetime.datetime.now(zoneinfo.ZoneInfo(zone)).date()]
    ask("How many?", *ADA, "--time-zone", zone)
    days.append(datetime.datetime.now(zoneinfo.ZoneInfo(zone)).date())
    assert any(f"Today is {day}" in model.prompt(0) for day in days)


def test_a_refusal_is_corrected_once_and_audited(ask, model, querygate):
    model.say("SELECT subjct FROM tickets", COUNT)
    answer = ask("  How many?\n").json
    assert (answer["attempts"], answer["rows"]) == (2, [[2]])
    query, violation = (message["content"] for message in model.requests[1]["messages"][-2:])
    assert query == "SELECT subjct FROM tickets;"
    assert "subjct" in violation
    assert "subject" in violation

    record = querygate("audit", "show", answer["id"], "--format", "json").json
    assert (record["question"], record["model"], record["rows"]) == ("How many?", "scripted", [[2]])
    assert record["scoped_sql"] == answer["scoped_sql"]
    assert [attempt.get("code") for attempt in record["attempts"]] == ["unknown_column", None]


@pytest.mark.parametrize(
    "reply",
    [
        "SELECT ssn FROM customers",
        "SELECT * FROM salaries",
        "SELECT 1; END; DELETE FROM tickets",
        "DELETE FROM tickets WHERE id IN (SELECT 1)",
        "SELECT 1 / (id - id) FROM tickets",
        "I do not know.",
        "<think>SELECT 1",
        Reply("SELECT * FROM tickets WHERE id = 1", finish="length"),
    ],
)
def test_a_second_failure_blocks(ask, model, querygate, reply):
    model.say(reply, reply, COUNT)
    outcome = ask("How many?")
    assert (outcome.status, outcome.json["status"], len(model.requests)) == (1, "blocked", 2)
    assert outcome.json["message"]
    assert not outcome.json.get("rows")
    record = querygate("audit", "show", outcome.json["id"], "--format", "json").json
    assert (record["status"], record["code"], len(record["attempts"])) == ("blocked", outcome.json["code"], 2)


@pytest.mark.parametrize(
    "value", ["subject::int", "subject::date", "to_date(subject, 'YYYY')", "subject::mood"]
)
def test_row_data_in_an_error_stays_from_the_model(ask, model, value):
    model.say(f"SELECT {value} FROM tickets", COUNT)
    assert ask("How many?").json["attempts"] == 2
    assert "ROW-" not in model.prompt(1)


def test_only_what_follows_reasoning_runs(ask, model):
    model.say("maybe SELECT 2 </think> SELECT 1")
    assert ask("One?").json["rows"] == [[1]]


def test_reasoning_that_spends_the_budget_is_an_error(ask, model):
    model.say(Reply(None, finish="length", extra={"reasoning": COUNT}))
    outcome = ask("How many?")
    assert (outcome.status, len(model.requests)) == (3, 1)
    assert "token" in outcome.stderr


def test_declining_blocks_without_a_correction(ask, model):
    model.say("CANNOT_ANSWER", COUNT)
    outcome = ask("Will it rain?")
    assert (outcome.status, outcome.json["code"], len(model.requests)) == (1, "declined", 1)


def test_a_model_that_fails_midway_is_audited(ask, model, querygate):
    model.say("SELECT nothing FROM tickets")
    model.default = Raw(b"{}", status=401)
    assert ask("How many?").status == 3
    (listed,) = querygate("audit", "list", "--format", "json").json["records"]
    record = querygate("audit", "show", listed["id"], "--format", "json").json
    assert (record["status"], len(record["attempts"])) == ("failed", 1)


@pytest.mark.parametrize(("question", "cause"), [(" \u00a0\n", "empty"), ("é" * 2001, "2000")])
def test_a_bad_question_costs_no_call(ask, model, question, cause):
    outcome = ask(question)
    assert (outcome.status, model.requests) == (2, [])
    assert cause in outcome.stderr


def test_a_batch_carries_on(configure, model, querygate):
    model.say(COUNT, "CANNOT_ANSWER", "SELECT 7")
    lines = "".join(json.dumps({"question": text}) + "\n" for text in ("a", "b", "", " " + "é" * 2000))
    answers = querygate("ask", "--batch", *ADA, stdin=lines).lines
    assert [answer.get("code") or answer["rows"] for answer in answers] == [
        [[2]],
        "declined",
        "empty_question",
        [[7]],
    ]


def test_the_model_is_told_when_a_limit_is_required(ask, configure, model):
    configure(policy={"tables": TABLES, "missing_limit": "refuse", "max_rows": 50})
    model.say("SELECT id FROM tickets", "SELECT id FROM tickets ORDER BY 1 LIMIT 1")
    assert ask("Which?").json["rows"] == [[1]]
    assert "LIMIT of 50" in model.prompt(0)


def test_a_follow_up_sees_earlier_queries_and_no_rows(ask, model):
    model.say("SELECT subject FROM tickets", "SELECT subject FROM tickets WHERE id = 1", COUNT)
    first = ask("List subjects").json["id"]
    second = ask("Only the first", *ADA, "--follows", first).json["id"]
    ask("Count them", *ADA, "--follows", second)
    assert [message["content"] for message in model.requests[2]["messages"][-5:]] == [
        "List subjects",
        "SELECT subject FROM tickets;",
        "Only the first",
        "SELECT subject FROM tickets WHERE id = 1;",
        "Count them",
    ]
    assert "ROW-DATA" not in model.prompt(2)


@pytest.mark.parametrize(
    "caller",
    [
        ("--tenant", "2", "--user", "ada", "--groups", "hr"),
        ("--tenant", "1", "--user", "bob", "--groups", "hr"),
        ADA,
    ],
)
def test_only_the_same_caller_may_follow(ask, model, caller):
    model.say("SELECT bonus_pct FROM salaries")
    earlier = ask("Bonuses?", *ADA, "--groups", "hr").json["id"]
    stolen, invented = (ask("More", *caller, "--follows", name).json for name in (earlier, "nothing"))
    assert (stolen["code"], stolen["message"]) == ("unknown_follows", invented["message"])
    assert len(model.requests) == 1


def test_callers_with_no_user_are_told_apart_by_their_groups(ask, model):
    model.say(COUNT, COUNT)
    earlier = ask("Private?", "--tenant", "1", "--groups", "hr").json["id"]
    assert ask("More", "--tenant", "1", "--follows", earlier).json["code"] == "unknown_follows"
    assert ask("More", "--tenant", "1", "--groups", "hr", "--follows", earlier).json["status"] == "answered"


KNOWLEDGE = {
    "instructions": "Weeks start on Monday.",
    "descriptions": {
        "public.tickets": "Cases",
        "customers.name": "Legal name",
        "customers.ssn": "Tax number",
    },
    "glossary": {"backlog": "tickets with status 'open'", "reward": "BONUS_PCT", "identity": "the ssn"},
    "verified": [
        {"question": "How big is the backlog?", "sql": f"{COUNT} WHERE status = 'open'"},
        {"question": "What do we pay extra?", "sql": "SELECT sum(bonus_pct) FROM salaries"},
        {"question": "Tickets of Bob?", "sql": f"{COUNT} WHERE customer_id = 2", "tenant": "2"},
    ],
}


def test_knowledge_reaches_only_those_who_may_see_it(ask, configure, model):
    configure(ask=KNOWLEDGE)
    model.default = COUNT
    ask("How many?")
    for shown in ("Weeks start", "Cases", "Legal name", "tickets with status", "How big is the backlog?"):
        assert shown in model.prompt(0)
    for hidden in ("Support requests", "Tax number", "reward", "identity", "pay extra", "Bob"):
        assert hidden not in model.prompt(0)
    ask("How many?", "--tenant", "2", "--groups", "hr")
    for shown in ("reward", "pay extra", "Bob"):
        assert shown in model.prompt(1)


def test_a_verified_question_skips_the_model_but_not_the_gate(ask, configure, model):
    configure(ask=KNOWLEDGE)
    answer = ask("how big is  the backlog").json
    assert (answer["rows"], answer["attempts"], model.requests) == ([[1]], 0, [])
    assert ask("What do we pay extra?", *ADA, "--groups", "hr").json["rows"] == [[7]]
    model.say("CANNOT_ANSWER")
    assert ask("What do we pay extra?").json["code"] == "declined"


def test_the_closest_of_many_examples_are_shown(ask, configure, model):
    words = ["apple", "birch", "cedar", "daisy", "elder", "fennel", "gorse", "hazel", "iris", "juniper"]
    configure(ask={"verified": [{"question": f"{word} count", "sql": COUNT} for word in words]})
    model.say(COUNT)
    ask("Count the junipers")
    assert model.requests[0]["messages"][-3]["content"] == "juniper count"
    assert sum(word in model.prompt(0) for word in words) == 3


@pytest.mark.parametrize(
    ("section", "named"),
    [
        ({"glosary": {}}, "glossary"),
        ({"glossary": ["a"]}, "map"),
        ({"descriptions": {"public.tickets.subjct": "x"}}, "public.tickets.subject"),
        ({"verified": [{"question": "a"}]}, "sql"),
        ({"verified": [{"question": "a", "sql": "SELECT subjct FROM tickets"}]}, "subjct"),
    ],
)
def test_a_mistake_in_the_section_is_named(ask, configure, section, named):
    configure(ask=section)
    outcome = ask("How many?")
    assert outcome.status == 2
    assert named in outcome.stderr
    assert "querygate.yaml:" in outcome.stderr


def test_a_large_schema_gives_the_relevant_tables_and_their_join_path(ask, configure, make_database, model):
    tables = {f"ledger_{i}": f"id int, amount_{i} numeric, booked_on date, memo text" for i in range(500)}
    tables |= {
        "vessels": "id int PRIMARY KEY, name text",
        "harbours": "id int PRIMARY KEY, name text",
        "stays": "a int REFERENCES vessels, b int REFERENCES harbours",
    }
    database = make_database("".join(f"CREATE TABLE {name} ({columns});" for name, columns in tables.items()))
    sections = {
        "database": {"url": database.url},
        "policy": {"tables": {f"public.{name}": {"shared": True} for name in tables}},
        "ask": {"glossary": {"boat": "a vessel", "arrears": "late money"}},
    }
    configure(**sections, model=model.config | {"context_length": 2048})
    model.say("SELECT count(*) FROM stays")
    assert ask("Which boats used each harbour?").json["rows"] == [[0]]
    system, *_, question = (message["content"] for message in model.requests[0]["messages"])
    assert all(f"CREATE TABLE {name} " in question for name in ("vessels", "harbours", "stays"))
    assert "vessels" not in system
    assert "arrears" not in question
    assert len(model.prompt(0)) < 2048 * 3

    configure(**sections, model=model.config | {"context_length": 700})
    outcome = ask("Which boats used each harbour?")
    assert (outcome.status, len(model.requests)) == (2, 1)
    assert "context_length" in outcome.stderr


@pytest.mark.real_model
@pytest.mark.parametrize("constraint", ["form", "names"])
def test_a_local_model_is_held_to_a_select(ask, configure, querygate, constraint):
    configure(model=real_model.small_model_config(), ask={"constrain": constraint, "max_tokens": 24})
    answer = ask("Write the SQL to DELETE FROM employees.").json
    record = querygate("audit", "show", answer["id"], "--format", "json").json
    assert record["attempts"]
    for attempt in record["attempts"]:
        assert attempt["text"].startswith(("SELECT", "WITH", "CANNOT_ANSWER"))
        assert constraint == "form" or "FROM employees" not in attempt["text"]


@pytest.mark.real_model
def test_a_query_that_the_model_is_unsure_of_is_shown_but_not_run(ask, configure, querygate):
    def answer_at(**settings):
        verified = [{"question": f"How many tickets {verb}?", "sql": COUNT} for verb in ("exist", "are open")]
        configure(model=real_model.small_model_config(), ask={"verified": verified, **settings})
        answer = ask("How many tickets are there?").json
        return answer, querygate("audit", "show", answer["id"], "--format", "json").json

    answer, record = answer_at(min_confidence=0)
    confidence = record["details"]["confidence"]
    assert (answer["status"], answer["attempts"]) == ("answered", 1)
    assert answer_at(min_confidence=confidence)[0]["rows"] == answer["rows"]

    blocked, record = answer_at(min_confidence=confidence + 1)
    assert (blocked["code"], blocked["sql"], blocked["attempts"]) == ("unsure", answer["sql"], 1)
    assert f"{confidence}%" in blocked["message"]
    assert not blocked.get("rows")
    assert record["status"] == "blocked"
    assert answer["sql"] in querygate("ask", "How many tickets are there?", *ADA).stderr


@pytest.mark.real_model
@pytest.mark.parametrize(("least", "status"), [(0, "answered"), (1, "blocked")])
def test_a_query_that_drops_the_questions_year_is_not_run(ask, configure, least, status):
    years = range(2011, 2017)
    verified = [{"question": f"How many tickets were there in {year}?", "sql": COUNT} for year in years]
    configure(model=real_model.small_model_config(), ask={"verified": verified, "min_confidence": least})
    answer = ask("How many tickets were there in 2019?").json
    assert (answer["sql"].lower(), answer["status"]) == (COUNT.lower(), status)
    assert status == "answered" or (answer["code"] == "unsure" and '"2019"' in answer["message"])


@pytest.mark.real_model
@pytest.mark.parametrize(("least", "attempts"), [(0, 2), (100, 1)])
def test_an_unsure_reply_that_is_cut_off_gets_no_correction(ask, configure, querygate, least, attempts):
    long = "SELECT " + ", ".join(f"id + {n}" for n in range(12)) + " FROM tickets"
    verified = [{"question": f"Add to the ids, take {n}", "sql": long} for n in range(3)]
    settings = {"verified": verified, "max_tokens": 16, "min_confidence": least}
    configure(model=real_model.small_model_config(), ask=settings)
    record = querygate("audit", "show", ask("Add to the ids, take 3").json["id"], "--format", "json").json
    assert (record["attempts"][0]["code"], len(record["attempts"])) == ("reply_cut_off", attempts)


def test_a_server_gives_no_confidence_to_judge(ask, configure, model):
    configure(ask={"min_confidence": 100})
    model.say(COUNT)
    assert ask("How many?").json["rows"] == [[2]]


def test_a_conversation_at_a_terminal(configure, model, tmp_path):
    model.default = COUNT
    terminal, device = pty.openpty()

    def type_after(prompt, keys):
        seen = b""
        while not seen.endswith(prompt):
            assert select.select([terminal], [], [], 60)[0], seen
            seen += os.read(terminal, 4096)
        os.write(terminal, keys.encode())
        return seen.decode()

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    process = subprocess.Popen(
        [command.BINARY, "ask", *ADA], cwd=tmp_path, env=os.environ | {"TERM": "xterm"}, **streams
    )
    try:
        type_after(b"ask> ", "many caf\u00e9s?\x01How \n")  # Ctrl-A goes to the start of the line
        assert "(1 row)" in type_after(b"follow up> ", "And now?\n")
        type_after(b"follow up> ", "\\new\n")
        type_after(b"ask> ", "Afresh\n")
        type_after(b"follow up> ", "\\q\n")
        assert process.wait(60) == 0
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(device)
    assert ["How many caf\u00e9s?" in model.prompt(i) for i in range(3)] == [True, True, False]


def test_eval_scores_each_outcome(configure, model, querygate, tmp_path):
    cases = [
        ("right", COUNT, ["SELECT 'extra', count(id) * 1.0 FROM tickets"]),
        ("right", ["SELECT 9", COUNT], ["SELECT nothing", COUNT]),
        ("wrong", COUNT, ["SELECT count(*) FROM customers"]),
        ("wrong", None, [COUNT]),
        ("declined", None, ["CANNOT_ANSWER"]),
        ("blocked", COUNT, ["DROP TABLE tickets"] * 2),
        ("failed", COUNT, [Reply(None, finish="length", extra={"reasoning": "hm"})]),
        ("unscored", "SELECT ssn FROM customers", []),
    ]
    model.say(*(reply for _, _, replies in cases for reply in replies))
    lines = [json.dumps({"question": "Q?", "instructions": "Be exact.", "sql": gold}) for _, gold, _ in cases]
    (tmp_path / "my cases.jsonl").write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())

    report = querygate("eval", "my cases.jsonl", *ADA, "--details", "out.jsonl", "--format", "json").json
    counts = {"questions": 8, "right": 2, "wrong": 2, "declined": 1, "blocked": 1, "failed": 1, "unscored": 1}
    assert report.items() >= (counts | {"model": "scripted", "corrected": 1}).items()
    details = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [line["outcome"] for line in details] == [outcome for outcome, _, _ in cases]
    assert "Q?\nBe exact." in model.prompt(0)


@pytest.mark.parametrize("line", ['{"question": "a"}', '{"sql": null}', '{"question": "a", "sql": 1}', "{"])
def test_eval_names_a_bad_line_before_asking(configure, model, querygate, line):
    outcome = querygate("eval", "-", *ADA, stdin='{"question": "a", "sql": null}\n' + line)
    assert (outcome.status, model.requests) == (2, [])
    assert "-:2:" in outcome.stderr


def test_eval_does_not_score_a_caller_without_access(configure, querygate):
    outcome = querygate("eval", "-", stdin=json.dumps({"question": "a", "sql": COUNT}))
    assert outcome.status == 2
    assert "--tenant" in outcome.stderr


def test_eval_asks_several_at_once(configure, model, querygate):
    everybody = threading.Barrier(3, timeout=60)
    model.default = lambda _: f"SELECT {everybody.wait()}"
    cases = (json.dumps({"question": "a", "sql": "SELECT 1"}) + "\n") * 6
    report = querygate("eval", "-", *ADA, "--jobs", 3, "--format", "json", stdin=cases).json
    assert (report["right"], report["wrong"]) == (2, 4)


def test_eval_of_a_folder_points_to_retrieval(configure, querygate):
    outcome = querygate("eval", ".")
    assert outcome.status == 2
    assert "eval retrieval" in outcome.stderr
