"""The request contract, identity, and what each route gives."""

import json
import time

import pytest
from support import command, server, tenants
from support.scripted_model import Raw
from support.tenants import FIRST_TICKET, RULE_COLUMN

ANN = tenants.token()
SQL = {"sql": FIRST_TICKET}
QUESTION = {"question": "How long do refunds take?"}
LONG_NAME = 'a "long" name that the parser does not quote'
BODIES = {
    "/v1/check": SQL,
    "/v1/run": SQL,
    "/v1/ask": QUESTION,
    "/v1/rewrite": QUESTION,
    "/v1/search": QUESTION,
}


def problem(response):
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.json["status"] == response.status
    assert response.json["request_id"] == response.headers["X-Request-Id"]
    return response.status, response.json["code"]


@pytest.mark.parametrize("path", ["/v1/run", "/v1/ask"])
def test_each_tenant_gets_their_own_rows(service, path):
    for number in (1, 2):
        answer = service.post(path, BODIES[path], tenants.token(f"tenant0{number}")).json
        assert answer["rows"] == [[f"Ticket {number} of tenant0{number}"]]


@pytest.mark.parametrize("path", ["/v1/check", "/v1/run"])
def test_a_refusal_is_a_200(service, path):
    response = service.post(path, {"sql": "SELECT ssn FROM tickets"}, ANN)
    assert (response.status, response.json["code"], response.json["position"]) == (200, "unknown_column", 7)
    too_long = service.post(path, {"sql": "SELECT " + "1," * 40000 + "1"}, ANN)
    assert too_long.status == 200
    assert "64 KiB" in too_long.json["message"] or "65536" in too_long.json["message"]


@pytest.mark.parametrize("path", BODIES)
@pytest.mark.parametrize("name", ["groups", "access_groups", "user", "Question", ""])
def test_an_unknown_field_is_named(service, path, name):
    response = service.post(path, {**BODIES[path], name: ["hr"]}, ANN)
    assert problem(response) == (422, "unknown_field")
    assert f'"{name}"' in response.json["detail"]


@pytest.mark.parametrize(
    ("body", "code", "field"),
    [
        ({}, "missing_field", "question"),
        ({"question": " \t\n\u00a0\u3000"}, "empty_field", "question"),
        ({"question": 7}, "wrong_type", "question"),
        ({"question": None}, "wrong_type", "question"),
        ({"question": ["why"]}, "wrong_type", "question"),
        ({"question": "a\0b"}, "malformed_field", "question"),
        ({"question": "é" * 2001}, "field_too_long", "question"),
        ({"question": "why", "follows": 1}, "wrong_type", "follows"),
        ({"question": "why", "tenant_id": 1}, "wrong_type", "tenant_id"),
        ({"question": "why", "tenant_id": ""}, "empty_field", "tenant_id"),
        ({"question": "why", "tenant_id": "tenant01' OR 1=1"}, "malformed_field", "tenant_id"),
        (b'{"question": "a", "question": "b"}', "repeated_field", "question"),
        (b'{"question": "a", "\\u0071uestion": "b"}', "repeated_field", "question"),
        (f"{{{json.dumps(LONG_NAME)}: 1, {json.dumps(LONG_NAME)}: 2}}".encode(), "repeated_field", LONG_NAME),
        (b'{"question": 1e999}', "wrong_type", None),
        (b'{"question": "why", "tenant_id": 123456789012345678901234567890}', "wrong_type", "tenant_id"),
        (["why"], "wrong_type", None),
        ({"question": "\\", "junk": [{}] * 1000}, "too_many_values", None),
        ({"question": '",' * 1001}, "field_too_long", "question"),
        ({"question": "why", "follows": "x" * 65}, "field_too_long", "follows"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_field_is_named(service, body, code, field):
    response = service.post("/v1/ask", body, ANN)
    assert (*problem(response), response.json.get("field")) == (422, code, field)


@pytest.mark.parametrize(
    "body", [b"", b"sql=1", b'{"sql": "a"} x', b'{"sql": "\xff"}', b"[" * 100000], ids=len
)
def test_what_is_not_json(service, body):
    assert problem(service.post("/v1/run", body, ANN)) == (400, "not_json")


def test_strings_are_trimmed_and_counted_in_characters(service):
    assert service.post("/v1/ask", {"question": f"  {'😀' * 2000}\n"}, ANN).json["status"] == "answered"
    body = "\ufeff" + json.dumps({"sql": "\u2003SELECT 1\r\n", "tenant_id": " tenant01 "}) + "\r\n"
    assert service.post("/v1/run", body.encode(), ANN).json["sql"] == "SELECT 1"


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("user=bob", "user"),
        ("limit=0", "limit"),
        ("limit=1&limit=2", "limit"),
        ("before=x", "before"),
        ("kind=%ff", "kind"),
        ("kind=%zz", "kind"),
        ("status=fine", "status"),
    ],
)
def test_a_query_is_held_to_the_same_contract(service, query, field):
    response = service.get(f"/v1/audit?{query}", ANN)
    assert (response.status, response.json["field"]) == (422, field)


def test_a_post_never_ignores_a_tenant_in_its_url(service):
    assert problem(service.post("/v1/run?tenant_id=tenant02", SQL, ANN)) == (422, "unknown_field")


@pytest.mark.parametrize("path", [*BODIES, "/mcp", "/v1/schema", "/v1/audit", "/v1/audit/some-id"])
def test_every_callers_route_needs_a_credential(service, path):
    method = "POST" if path in {*BODIES, "/mcp"} else "GET"
    for token in (None, "", ANN[:-2], tenants.token(exp=int(time.time()) - 60), tenants.token(aud="other")):
        response = service.request(method, path, b"not even JSON", token)
        assert problem(response) == (401, "unauthenticated")
        assert response.headers["WWW-Authenticate"].startswith("Bearer")
    assert problem(service.request(method, f"{path}?groups=hr", {"groups": "hr"})) == (401, "unauthenticated")


def test_another_tenant_is_forbidden(service):
    assert problem(service.post("/v1/run", {**SQL, "tenant_id": "tenant02"}, ANN)) == (403, "forbidden")
    assert problem(service.get("/v1/schema?tenant_id=tenant02", ANN)) == (403, "forbidden")
    assert problem(service.post("/v1/run", SQL, tenants.token("off the pattern"))) == (403, "forbidden")


def test_membership_chooses_the_tenant_and_groups(start, database):
    database.execute("CREATE TABLE doomed AS TABLE members")
    service = start(auth={"membership": {"sql": "SELECT tenant_id, groups FROM doomed WHERE login = $2"}})

    def count(tenant):
        return service.post(
            "/v1/run", {"sql": "SELECT count(*) FROM tickets", "tenant_id": tenant}, server.mint(None)
        )

    assert [count(tenant).json["rows"] for tenant in ("tenant01", "tenant02")] == [[[10]], [[20]]]
    assert problem(count("tenant03")) == (403, "forbidden")
    assert problem(count("nonsense")) == (422, "malformed_field")
    database.execute("DROP TABLE doomed")
    assert problem(count("tenant01")) == (503, "membership_unavailable")
    assert "doomed" not in count("tenant01").text


def test_an_api_key_works_until_it_is_revoked(configure):
    config = configure(auth={"api_keys": True})
    caller = ("--tenant", "tenant03", "--user", "robot", "--groups", "support")
    key = command.run("key", "create", "--config", config, *caller).stdout.strip()
    (listed,) = command.run("key", "list", "--config", config, "--format", "json").json
    with server.serve(config) as service:
        assert service.post("/v1/run", SQL, key).json["rows"] == [["Ticket 3 of tenant03"]]
        assert command.run("key", "revoke", "--config", config, listed["id"]).status == 0
        server.eventually(lambda: service.post("/v1/run", SQL, key).status == 401)


def test_a_stuck_membership_lookup_holds_up_no_api_key(configure, database, cleanup):
    lookup = {"sql": "SELECT tenant_id, groups FROM members WHERE login = $2"}
    config = configure(auth={"api_keys": True, "membership": lookup}, database={"timeout_ms": 600000})
    key = command.run(
        "key", "create", "--config", config, "--tenant", "tenant03", "--user", "robot"
    ).stdout.strip()
    with server.serve(config) as service, database.connect() as locker:
        locker.execute("BEGIN; LOCK members")
        for _ in range(30):
            cleanup.callback(service.send("POST", "/v1/check", SQL, ANN).close)
        server.eventually(
            lambda: service.metric('querygate_lane_requests{lane="membership",state="waiting"}')
        )
        assert service.post("/v1/check", SQL, key).json["ok"]


def everything_shown_to(service, token):
    """By route, the responses to requests that succeed and to some that fail in PostgreSQL."""
    queries = [SQL, {"sql": "SELECT subject::int FROM tickets"}, {"sql": "SELECT id + subject FROM tickets"}]
    shown = {
        path: [service.post(path, body, token), service.stream(path, body, token)]
        for path, body in BODIES.items()
    }
    shown["/v1/run"] += [service.post("/v1/run", query, token) for query in queries]
    calls = [{"name": "run_sql", "arguments": query} for query in queries]
    calls += [{"name": "ask", "arguments": QUESTION}, {"name": "search", "arguments": QUESTION}]
    shown["/mcp"] = [
        service.post("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}, token)
        for call in [*calls, {"name": "describe_schema"}]
    ]
    shown["/v1/schema"] = [service.get("/v1/schema", token)]
    shown["/v1/audit"] = [service.get("/v1/audit", token)]
    records = shown["/v1/audit"][0].json["records"]
    shown["/v1/audit/ID"] = [service.get(f"/v1/audit/{record['id']}", token) for record in records]
    assert {response.status for responses in shown.values() for response in responses} == {200}
    return {path: "".join(response.text for response in responses) for path, responses in shown.items()}


def test_scoped_sql_needs_the_scope(service):
    def routes_that_show_it(token):
        return {path for path, text in everything_shown_to(service, token).items() if RULE_COLUMN in text}

    inspector = tenants.token("tenant04", scope=f"openid {server.INSPECT}")
    assert routes_that_show_it(inspector) == {"/v1/check", "/v1/run", "/v1/ask", "/mcp", "/v1/audit/ID"}
    assert routes_that_show_it(tenants.token("tenant04", scope=f"{server.INSPECT}or")) == set()


def test_no_secret_leaves(database, configure, model):
    secrets = [server.SECRET, ANN, ANN.rpartition(".")[2], "database-password", "model-key"]
    config = configure(
        database={"url": f"{database.url}&password=database-password"}, model={"api_key_env": "KEY"}
    )
    with server.serve(config, env={"KEY": "model-key"}) as service:
        seen = list(everything_shown_to(service, ANN).values())
        model.say(*[Raw(b'{"error": {"message": "model-key is a bad key"}}', status=401)] * 3)
        failed = service.post("/v1/ask", QUESTION, ANN)
        assert failed.status == 503
        (record,) = service.get("/v1/audit?status=failed", ANN).json["records"]
        for told in (failed.text, service.get(f"/v1/audit/{record['id']}", ANN).text):
            assert "127.0.0.1" not in told and "bad key" not in told
        seen += [failed.text, service.get(f"/{ANN}?access_token={ANN}", ANN[:-1]).text]
        seen += [service.post("/v1/run", SQL, ANN + "x").text, service.get("/metrics").text]
        server.eventually(lambda: any(line.get("route") == "/metrics" for line in service.log("request")))
        seen.append(service.log_path.read_text())
    seen.append(command.run("audit", "export", "--config", config).stdout)
    assert not [secret for secret in secrets if secret in "".join(seen)]


def test_a_caller_sees_only_their_own_records(service):
    mine = tenants.token("tenant05")
    ids = [service.post("/v1/run", SQL, mine, headers={"X-Request-Id": f"r{n}"}).json["id"] for n in range(3)]
    page = service.get("/v1/audit?limit=2&kind=run", mine).json
    rest = service.get(f"/v1/audit?before={page['next'].upper()}", mine).json
    assert [record["id"] for record in page["records"] + rest["records"]] == ids[::-1]

    path = f"/v1/audit/{ids[0]}"
    record = service.get(path, mine).json
    assert (record["rows"], record["request_id"]) == ([["Ticket 5 of tenant05"]], "r0")
    assert "rows" not in service.get(path, tenants.token("tenant05", "ann", "billing")).json
    for other in (tenants.token("tenant05", "bob"), tenants.token("tenant06")):
        assert problem(service.get(path, other)) == (404, "not_found")
        assert service.get("/v1/audit", other).json["records"] == []
        assert (
            service.post("/v1/ask", {**QUESTION, "follows": ids[0]}, other).json["code"] == "unknown_follows"
        )
    assert service.post("/v1/ask", {**QUESTION, "follows": ids[0]}, mine).json["status"] == "answered"


def test_the_schema_is_the_callers(service):
    schema = service.get("/v1/schema", ANN).json
    assert schema["caller"] == {"tenant": "tenant01", "user": "ann", "groups": ["support"]}
    assert {table["name"] for table in schema["tables"]} == {"tickets", "articles"}
    assert "salaries" in service.get("/v1/schema", tenants.token("tenant01", "hilda", "hr")).text


def test_a_part_that_is_not_configured_says_so(database):
    with tenants.configured(database.url) as config, server.serve(config) as service:
        assert service.get("/v1/schema", ANN).json["features"] == {"ask": False, "search": False}
        for path in ("/v1/ask", "/v1/search"):
            response = service.post(path, QUESTION, ANN)
            assert (response.status, response.json["detail"]) == (
                503,
                "this server is not configured for that request",
            )


def test_rewriting_needs_no_database(model, tmp_path):
    with server.serve(
        command.write_config(tmp_path / "q.yaml", model=model.config, auth=server.AUTH)
    ) as service:
        assert service.post("/v1/rewrite", QUESTION, ANN).json["intent"] == "factual"
        assert service.get("/v1/schema", ANN).json["tables"] == []
        assert service.post("/v1/run", SQL, ANN).status == 503
