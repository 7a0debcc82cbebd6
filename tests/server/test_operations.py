"""Starting, signals, logs, metrics and the OpenAPI document."""

import contextlib
import json
import re
import signal
import socket

import jsonschema
import openapi_spec_validator
import pytest
from support import command, server, tenants
from support.tenants import FIRST_TICKET, HANG
from support.trials import STREAM

ANN = tenants.token()
SQL = {"sql": FIRST_TICKET}
SECRET = {"QUERYGATE_JWT_SECRET": server.SECRET}


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({"auth": {}}, 2, "auth"),
        ({"server": {"lisen": "x"}}, 2, "listen"),
        ({"server": {"listen": "8080"}}, 2, "HOST:PORT"),
        ({"server": {"listen": "127.0.0.1:0", "cors_origins": ["*"]}}, 2, "is not an origin"),
        ({"policy": {"tables": {"public.tikets": {"shared": True}}}}, 2, "tickets"),
        ({"model": {"nme": "x"}}, 2, "name"),
        ({"search": {"documnts": {}}}, 2, "documents"),
        ({"rewrite": {"max_queries": 9}}, 2, "max_queries"),
        ({"auth": {**server.AUTH, "membership": {"sql": "SELECT x FROM nope WHERE a = $2"}}}, 2, "nope"),
        ({"ask": {"glosary": []}}, 2, "glossary"),
        ({"database": {"url": "postgresql:///none?host=/nonexistent"}}, 3, "database"),
        ({"audit": {"path": "querygate.yaml/audit.db"}}, 3, "audit"),
    ],
)
def test_it_does_not_start_half_working(database, tmp_path, changes, status, words):
    sections = {**tenants.sections(database.url, None), "server": {"listen": "127.0.0.1:0"}, **changes}
    command.write_config(tmp_path / "querygate.yaml", **sections)
    outcome = command.run("serve", cwd=tmp_path, env=SECRET)
    assert (outcome.status, words in outcome.stderr) == (status, True), outcome.stderr


def test_a_port_in_use(service, configure):
    outcome = command.run(
        "serve", "--config", configure(), "--listen", f"127.0.0.1:{service.port}", env=SECRET
    )
    assert (outcome.status, "already in use" in outcome.stderr) == (2, True)


def is_listening(service):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", service.port)) == 0


def test_sigterm_finishes_the_requests_in_hand(start, model):
    service = start()
    with contextlib.closing(service.send("GET", "/healthz")) as idle:
        server.receive(idle)
        with contextlib.closing(service.send("POST", "/v1/ask", {"question": HANG}, ANN)) as busy:
            assert model.holding.wait(server.PATIENCE_S)
            service.process.terminate()
            server.eventually(lambda: not is_listening(service))
            assert idle.sock.recv(1) == b""
            model.release.set()
            response = server.receive(busy)
    assert (response.json["status"], response.headers["Connection"]) == ("answered", "close")
    assert service.process.wait(server.PATIENCE_S) == 0
    assert service.log("stopped")


def test_draining_has_an_end(start):
    service = start(server={"drain_ms": 100, "max_generations": 1})
    connections = [service.send("POST", "/v1/ask", {"question": HANG}, ANN, STREAM) for _ in range(2)]
    responses = [connection.getresponse() for connection in connections]
    service.process.terminate()
    for response in responses:
        assert re.search(rb'event: error\n.*"shutting_down"', response.read())
    assert service.process.wait(server.PATIENCE_S) == 0


def test_sighup_reloads_and_keeps_the_old_policy_if_the_new_is_bad(configure, database):
    database.execute("CREATE TABLE notes AS SELECT 1 AS id")
    config = configure(policy={"tables": {"public.notes": {"shared": True}}, "max_rows": 5}, search={})
    sections = json.loads(config.read_text())
    del sections["search"]
    command.write_config(config, **sections)
    with server.serve(config) as service:

        def columns():
            return [
                column["name"]
                for column in service.post("/v1/run", {"sql": "TABLE notes"}, ANN).json["columns"]
            ]

        database.execute("ALTER TABLE notes ADD added int")
        assert columns() == ["id"]
        service.process.send_signal(signal.SIGHUP)
        server.eventually(lambda: service.log("reloaded"))
        assert columns() == ["id", "added"]

        config.write_text(config.read_text().replace("public.notes", "public.nots"))
        service.process.send_signal(signal.SIGHUP)
        assert "nots" in server.eventually(lambda: service.log("reload_failed"))[0]["message"]
        assert columns() == ["id", "added"]
        assert service.metric("querygate_failed_reloads_total") == 1


def reload_with(service, config, sections):
    """Reloads, and gives the sections that the log says need a restart."""
    earlier = {event: len(service.log(event)) for event in ("reloaded", "restart_needed")}
    command.write_config(config, **sections)
    service.process.send_signal(signal.SIGHUP)
    server.eventually(lambda: len(service.log("reloaded")) > earlier["reloaded"])
    return [line["sections"] for line in service.log("restart_needed")[earlier["restart_needed"] :]]


def test_a_reload_names_the_changes_that_it_leaves_out(configure):
    config = configure(server={"cors_origins": ["https://a.example", "https://b.example"]})
    usual = json.loads(config.read_text())
    changes = {
        "database": {"settings": {"app.tenant": "$tenant"}},
        "model": {"name": "another"},
        "ask": {"min_confidence": 90},
        "rewrite": {"max_queries": 2},
        "search": {"documents": {**tenants.DOCUMENTS, "text_column": "id"}},
        "auth": {"jwt": {**server.AUTH["jwt"], "audience": "another"}},
        "audit": {"rows": "digest"},
        "server": {"cors_origins": ["https://a.example"]},
    }
    with server.serve(config) as service:
        for name, change in changes.items():
            assert reload_with(service, config, {**usual, name: usual.get(name, {}) | change}) == [name]
        assert reload_with(service, config, {"policy": usual["policy"], "server": usual["server"]}) == [
            "database, model, rewrite, search, auth"
        ]
        reordered = {name: dict(reversed(section.items())) for name, section in usual.items()}
        assert reload_with(service, config, {**reordered, "policy": {**usual["policy"], "max_rows": 1}}) == []


def test_a_first_policy_needs_a_restart(database, model, tmp_path):
    sections = {"database": {"url": database.url}, "model": model.config, "auth": server.AUTH}
    config = command.write_config(tmp_path / "querygate.yaml", **sections)
    with server.serve(config) as service:
        assert reload_with(service, config, {**sections, "policy": tenants.POLICY}) == ["policy"]


def test_the_log_and_the_metrics(start):
    service = start()
    answer = service.post("/v1/run", SQL, ANN, headers={"X-Request-Id": "from-proxy.1"}).json
    renamed = service.post("/v1/run", {"sql": "DROP TABLE tickets"}, ANN, headers={"X-Request-Id": 'a" b'})
    service.post("/v1/run", SQL)
    server.eventually(lambda: len(service.log("request")) == 3)
    lines = {line["request_id"]: line for line in service.log("request")}
    expected = {
        "route": "/v1/run",
        "status": 200,
        "tenant_id": "tenant01",
        "user": "ann",
        "answer_id": answer["id"],
    }
    assert expected.items() <= lines["from-proxy.1"].items()
    assert lines[renamed.headers["X-Request-Id"]]["code"] == renamed.json["code"]
    assert 'a" b' not in lines

    assert service.metric('querygate_requests_total{route="/v1/run",status="200"}') == 2
    assert service.metric('querygate_requests_total{route="/v1/run",status="401"}') == 1
    assert service.metric('querygate_blocked_total{route="/v1/run"}') == 1
    assert service.metric('querygate_request_duration_seconds_bucket{route="/v1/run",le="+Inf"}') == 3
    for line in service.get("/metrics").text.splitlines():
        assert re.fullmatch(r'# (HELP|TYPE) \w+ .+|\w+(\{\w+="[^"]*"(,\w+="[^"]*")*\})? [\d.]+', line)
        assert "tenant01" not in line


def test_the_systemd_unit_runs_this_command():
    unit = (command.ROOT / "packaging/querygate.service.in").read_text()
    name, *options = re.search(r"^ExecStart=\S+ (.*)", unit, re.MULTILINE)[1].split()
    usage = command.run(name, "--help").stdout
    assert all(option in usage for option in options if option.startswith("--"))


class TestOpenApi:
    @pytest.fixture
    def document(self, service):
        return service.get("/openapi.json").json

    @staticmethod
    def assert_described(document, template, response):
        (operation,) = document["paths"][template].values()
        described = operation["responses"][str(response.status)]
        if "$ref" in described:
            described = document["components"]["responses"][described["$ref"].rpartition("/")[2]]
        assert all(name in response.headers for name in described.get("headers", []))
        media = described["content"][response.headers.get_content_type()]
        if response.headers.get_content_type().endswith("json"):
            jsonschema.validate(response.json, {**media["schema"], "components": document["components"]})

    def test_it_is_valid_and_has_every_route(self, document):
        openapi_spec_validator.validate(document)
        table = (command.ROOT / "src/server/routes.c").read_text()
        routes = {(path, method.lower()) for method, path in re.findall(r'\{HTTP_(\w+), +"(.+?)"', table)}
        assert routes == {(path, method) for path, methods in document["paths"].items() for method in methods}

    def test_it_lists_the_fields_that_each_route_takes(self, document, service):
        for path, methods in document["paths"].items():
            if not path.startswith("/v1/"):
                continue
            if "post" in methods:
                name = methods["post"]["requestBody"]["content"]["application/json"]["schema"]["$ref"]
                fields = set(document["components"]["schemas"][name.rpartition("/")[2]]["properties"])
                refusal = service.post(path, {"unknown": ""}, ANN)
            else:
                fields = {
                    p.get("name", "tenant_id") for p in methods["get"]["parameters"] if p.get("in") != "path"
                }
                refusal = service.get(f"{path}?unknown".replace("{id}", "x"), ANN)
            assert fields == set(re.findall(r"\w+", refusal.json["hint"].partition(":")[2])), path

    def test_it_describes_the_responses(self, document, service):
        token = tenants.token("tenant07", scope=server.INSPECT)
        bodies = {"sql": [SQL, {"sql": "SELECT subjct FROM tickets"}], "question": [{"question": "refunds?"}]}
        for path in ("/v1/check", "/v1/run", "/v1/ask", "/v1/rewrite", "/v1/search"):
            good = bodies["sql" if path in ("/v1/check", "/v1/run") else "question"]
            bad = [b"x", {**good[0], "tenant_id": "tenant02"}, b" " * 300000, {}]
            responses = [service.post(path, body, token) for body in good + bad]
            responses += [service.post(path, good[0]), service.stream(path, good[0], token)]
            assert {response.status for response in responses} == {200, 400, 401, 403, 413, 422}
            for response in responses:
                self.assert_described(document, path, response)

        for path in ("/v1/schema", "/v1/audit", "/healthz", "/readyz", "/metrics", "/openapi.json", "/"):
            self.assert_described(document, path, service.get(path, token))
            self.assert_described(document, path, service.get(path))
        for record in [*service.get("/v1/audit", token).json["records"], {"id": "none"}]:
            self.assert_described(document, "/v1/audit/{id}", service.get(f"/v1/audit/{record['id']}", token))
        for name in ("app.js", "style.css", "icon.svg", "none"):
            self.assert_described(document, "/assets/{name}", service.get(f"/assets/{name}"))

    def test_it_describes_the_limits_and_failures(self, document, start, model):
        service = start(server={"per_tenant": {"questions_per_minute": 1}})
        model.default = None
        responses = [service.post("/v1/ask", {"question": "why"}, ANN) for _ in range(2)]
        assert [response.status for response in responses] == [503, 429]
        for response in responses:
            self.assert_described(document, "/v1/ask", response)
