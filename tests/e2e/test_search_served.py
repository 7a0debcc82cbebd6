"""What only a long-running process shows: who shares a cached rewrite, and the order of a stream."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import server
from support.scripted_model import Reply, ScriptedModel

SCHEMA = """
CREATE TABLE notes (id int PRIMARY KEY, tenant int, body text);
INSERT INTO notes VALUES (1, 1, 'Refunds are paid within five days.'), (2, 2, 'Refunds are never paid.');
"""
REWRITES = json.dumps({"intent": "factual", "queries": ["refund payment time", "refund policy"]})
QUESTION = {"question": "when are refunds paid"}


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def service(make_database, write_config, model):
    config = write_config(
        database={"url": make_database(SCHEMA).url},
        policy={"tables": {"notes": {"tenant_column": "tenant"}}},
        search={"documents": {"table": "notes", "id_column": "id", "text_column": "body"}},
        rewrite={"timeout_ms": 60000},
        model=model.config,
        auth=server.AUTH,
    )
    with server.serve(config) as running:
        yield running


def test_tenants_do_not_share_rewrites(service, model):
    model.say('["for the first"]', '["for the second"]')
    answers = [service.post("/v1/rewrite", QUESTION, server.mint(tenant)).json for tenant in "1212"]
    assert [answer["queries"] for answer in answers] == [["for the first"], ["for the second"]] * 2


def test_requests_in_flight_share_one_generation(service, model):
    release = threading.Event()
    model.say(Reply(REWRITES, hold=release))
    with ThreadPoolExecutor() as clients:
        replies = [clients.submit(service.post, "/v1/rewrite", QUESTION, server.mint("1")) for _ in range(2)]
        server.eventually(
            lambda: service.metric('querygate_lane_requests{lane="model",state="running"}') == 2
        )
        release.set()
    assert [reply.result().json["fallback"] for reply in replies] == [False, False]
    assert len(model.requests) == 1


def test_a_stream_never_holds_a_false_citation(service, model):
    model.say(REWRITES, Reply("In five days [1], or never [2].\n", piece=1))
    events = service.stream("/v1/search", QUESTION, server.mint("1")).events
    steps = [data["step"] for name, data in events if name == "status"]
    assert steps == ["rewriting_query", "queries_ready", "searching"]
    assert events[1][1]["queries"] == json.loads(REWRITES)["queries"]
    (first, sources), *tokens, (last, done) = events[len(steps) :]
    assert (first, {name for name, _ in tokens}, last) == ("sources", {"token"}, "done")
    assert [source["id"] for source in sources["sources"]] == ["1"]
    assert "".join(token["text"] for _, token in tokens) == done["answer"] == "In five days [1], or never."


def test_streamed_sources_are_on_record_before_the_answer(service, model, querygate):
    release = threading.Event()
    model.say(REWRITES, Reply("In five days [1].", hold=release))
    token = server.mint("1")
    with ThreadPoolExecutor() as clients:
        stream = clients.submit(service.stream, "/v1/search", QUESTION, token)
        assert model.holding.wait(server.PATIENCE_S)
        early = querygate("audit", "list", "--format", "json").json["records"]
        release.set()
    assert [record["status"] for record in early] == ["streaming"]
    _, done = stream.result().events[-1]
    assert [record["id"] for record in service.get("/v1/audit", token).json["records"]] == [done["id"]]
    final = service.get(f"/v1/audit/{done['id']}", token).json
    assert (final["follows"], final["result"]["answer"]) == (early[0]["id"], "In five days [1].")


def test_a_client_that_leaves_ends_the_answer(service, model):
    model.say(REWRITES, Reply("A long answer", hold=threading.Event()))
    connection = service.send("POST", "/v1/search", QUESTION, server.mint("1"))
    assert model.holding.wait(server.PATIENCE_S)
    connection.close()
    assert model.client_left.wait(server.PATIENCE_S)


def test_a_misspelt_table_stops_the_server_from_starting(make_database, write_config, querygate):
    write_config(
        database={"url": make_database(SCHEMA).url},
        policy={"tables": {"notes": {"tenant_column": "tenant"}}},
        search={"documents": {"table": "note", "id_column": "id", "text_column": "body"}},
        auth=server.AUTH,
    )
    done = querygate("serve", "--listen", "127.0.0.1:0", env={"QUERYGATE_JWT_SECRET": server.SECRET})
    assert done.status == 2
    assert "no table named note" in done.stderr
