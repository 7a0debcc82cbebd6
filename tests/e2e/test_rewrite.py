"""`rewrite` against exact replies and faults. test_search_real_model.py covers a real model."""

import datetime
import json
import threading

import pytest
from support.command import ROOT
from support.postgres import free_port
from support.scripted_model import Raw, Reply, ScriptedModel

QUERIES = ["sqlite limits small shop", "mariadb hosting cost", "sqlite vs mariadb"]
GOOD = json.dumps({"intent": "comparison", "queries": QUERIES})


@pytest.fixture
def model(write_config):
    with ScriptedModel() as scripted:
        write_config(model=scripted.config)
        yield scripted


def batch(querygate, *questions):
    lines = "".join(json.dumps({"question": question}) + "\n" for question in questions)
    return querygate("rewrite", "--batch", stdin=lines).lines


def test_asks_for_an_object_and_prints_it(model, querygate):
    model.say(GOOD)
    done = querygate("rewrite", "--format", "json", "  sqlite or mariadb?\n")
    assert done.json == {"intent": "comparison", "queries": QUERIES, "fallback": False}
    [request] = model.requests
    assert request["temperature"] == pytest.approx(0.1)
    assert request["messages"][-1]["content"] == "sqlite or mariadb?"
    assert request["response_format"]["json_schema"]["schema"]["type"] == "object"
    assert f"The year is {datetime.datetime.now().astimezone().year}" in model.prompt(0)


def test_every_recorded_reply_is_read_rightly(model, querygate, write_config):
    cases = list(map(json.loads, (ROOT / "tests/data/rewrite_replies.jsonl").read_text().splitlines()))
    write_config(model=model.config, rewrite={"max_queries": 4, "cache_entries": 0})
    model.say(*(Reply(case["reply"], "length" if case.get("cut_off") else "stop") for case in cases))
    answers = batch(querygate, *(case["question"] for case in cases))
    for case, answer in zip(cases, answers, strict=True):
        assert answer["queries"] == case["queries"], case["id"]
        assert answer["fallback"] == (case["queries"] == [case["question"]]), case["id"]
    assert len(model.requests) == len(cases)


def test_model_text_stays_text(model, querygate):
    model.default = json.dumps(["=cmd() run", "\x1b[2Jwipe \u202escreen"])
    assert querygate("rewrite", "q").stdout == "intent: unknown\n  =cmd() run\n  [2Jwipe \\u202escreen\n"
    assert "'=cmd() run" in querygate("rewrite", "--format", "csv", "q").stdout


def test_successes_are_cached_and_failures_are_not(model, querygate):
    model.say("I cannot help with that.", Raw(b"{}", status=400), GOOD, GOOD)
    answers = batch(querygate, "a", "a", "a", " a ", "b")
    assert [answer["fallback"] for answer in answers] == [True, True, False, False, False]
    assert len(model.requests) == 4


def test_a_slow_model_falls_back_at_the_deadline(model, querygate, write_config):
    write_config(model=model.config, rewrite={"timeout_ms": 200})
    model.say(Reply(GOOD, hold=threading.Event()))
    done = querygate("rewrite", "--format", "json", "slow one")
    assert (done.status, done.json["queries"], done.json["fallback"]) == (0, ["slow one"], True)
    assert done.json["warnings"][0]["code"] == "model_timeout"


def test_only_the_operator_learns_where_the_model_is_down(querygate, write_config):
    port = str(free_port())
    write_config(model={"url": f"http://127.0.0.1:{port}/v1", "name": "m"})
    done = querygate("rewrite", "--format", "json", "anyone there")
    assert (done.status, done.json["intent"], done.json["queries"]) == (0, "unknown", ["anyone there"])
    assert port in done.stderr
    assert port not in done.stdout


@pytest.mark.parametrize(
    ("section", "question", "message"),
    [
        ({}, " ", "empty"),
        ({}, "é" * 2001, "2000"),
        ({"max_queries": 5}, "q", "max_queries"),
        ({"max_querys": 3}, "q", "max_queries"),
    ],
    ids=["blank", "long", "range", "typo"],
)
def test_bad_input_is_named(model, querygate, write_config, section, question, message):
    write_config(model=model.config, rewrite=section)
    done = querygate("rewrite", question)
    assert done.status == 2
    assert message in done.stderr.replace(",", "")
    assert not model.requests
