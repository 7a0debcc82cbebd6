"""MCP through the official SDK, in both handshakes and on both transports, and then on the wire."""

import asyncio
import contextlib
import json

import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client
from support import command, server, tenants
from support.tenants import ENDLESS, FIRST_TICKET, HANG

import mcp

ANN = tenants.token()
CALLER = ["--tenant", "tenant01", "--user", "ann", "--groups", "support"]
REVISION = "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
META = {VERSION_KEY: REVISION, "io.modelcontextprotocol/clientCapabilities": {}}
ROWS = [["Ticket 1 of tenant01"]]


@pytest.fixture(params=["stdio", "http"])
def connect(request, configure, start):
    """`async with connect(mode) as client` gives the SDK's client, as ann."""

    @contextlib.asynccontextmanager
    async def over_http(mode):
        async with (
            httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {ANN}"}, trust_env=False, timeout=60
            ) as http,
            mcp.Client(streamable_http_client(f"{start().url}/mcp", http_client=http), mode=mode) as client,
        ):
            yield client

    def over_stdio(mode):
        arguments = ["mcp", "--config", str(configure()), *CALLER]
        return mcp.Client(mcp.StdioServerParameters(command=str(command.BINARY), args=arguments), mode=mode)

    return over_http if request.param == "http" else over_stdio


@pytest.mark.parametrize(
    ("mode", "version"), [("auto", REVISION), (REVISION, REVISION), ("legacy", "2025-11-25")]
)
def test_an_agents_session(connect, model, mode, version):
    steps = []

    async def note(_progress, _total, message):
        steps.append(message)

    async def session():
        async with connect(mode) as client:
            assert client.protocol_version == version
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["describe_schema", "run_sql", "ask", "search"]
            assert all(tool.annotations.read_only_hint for tool in tools)

            schema = (await client.call_tool("describe_schema")).content[0].text
            assert ("subject" in schema, "ssn" in schema, "salaries" in schema) == (True, False, False)

            refused = await client.call_tool("run_sql", {"sql": "SELECT subjct FROM tickets"})
            assert refused.is_error
            assert "subject" in json.loads(refused.content[0].text)["hint"]
            ran = await client.call_tool("run_sql", {"sql": FIRST_TICKET})
            assert (ran.is_error, ran.structured_content["rows"]) == (False, ROWS)
            assert json.loads(ran.content[0].text) == ran.structured_content
            assert "scoped_sql" not in ran.structured_content

            smuggled = await client.call_tool("run_sql", {"sql": "TABLE salaries", "groups": ["hr"]})
            assert (smuggled.is_error, smuggled.structured_content["code"]) == (True, "unknown_field")
            with pytest.raises(mcp.MCPError, match="no tool"):
                await client.call_tool("drop_table")

            asked = await client.call_tool("ask", {"question": "First ticket?"}, progress_callback=note)
            assert asked.structured_content["rows"] == ROWS
            found = await client.call_tool("search", {"question": "refunds"})
            assert found.structured_content["answer"] == "Refunds are slow at tenant01 [1]."

            model.default = None
            failed = await client.call_tool("ask", {"question": "And now?"})
            assert (failed.is_error, failed.structured_content["status"]) == (True, "failed")
            assert model.url not in failed.content[0].text

    asyncio.run(session())
    assert steps == ["generating", "executing"]


def test_a_slow_call_holds_up_no_other_and_can_be_cancelled(connect, model):
    async def session():
        async with connect("auto") as client:
            slow = asyncio.create_task(client.call_tool("ask", {"question": HANG}))
            assert await asyncio.to_thread(model.holding.wait, server.PATIENCE_S)
            assert (await client.call_tool("run_sql", {"sql": FIRST_TICKET})).structured_content[
                "rows"
            ] == ROWS
            slow.cancel()
            assert await asyncio.to_thread(model.client_left.wait, server.PATIENCE_S)

    asyncio.run(session())


def message(method, number=1, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def call(sql, number=1, **params):
    return message("tools/call", number, name="run_sql", arguments={"sql": sql}, **params)


def routing(method="tools/call", name="run_sql", version=REVISION):
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": method, "Mcp-Name": name}
    return {key: value for key, value in headers.items() if value}


@pytest.mark.parametrize(
    ("body", "headers", "status", "code"),
    [
        (call("SELECT 1", _meta=META), routing(), 200, None),
        (call("SELECT 1", _meta=META), routing(name="=?base64?cnVuX3NxbA==?="), 200, None),
        (call("SELECT 1", _meta=META), routing(name="ask"), 400, -32020),
        (call("SELECT 1", _meta=META), routing(method=None), 400, -32020),
        (call("SELECT 1", _meta=META), routing(version=None), 400, -32020),
        (
            call("SELECT 1", _meta={**META, VERSION_KEY: "2099-01-01"}),
            routing(version="2099-01-01"),
            400,
            -32022,
        ),
        (call("SELECT 1", _meta={VERSION_KEY: REVISION}), routing(), 400, -32602),
        (call("SELECT 1"), routing(), 400, -32602),
        (message("ping", _meta=META), routing("ping"), 404, -32601),
        (message("ping"), {}, 200, None),
        (message("prompts/list"), {"MCP-Protocol-Version": "2025-06-18"}, 200, -32601),
        (message("ping", None), {}, 400, -32600),
        ([message("ping")], {}, 400, -32600),
        (b"{", {}, 400, -32700),
    ],
)
def test_the_wire_over_http(service, body, headers, status, code):
    response = service.post("/mcp", body, ANN, headers=headers)
    assert (response.status, response.json.get("error", {}).get("code")) == (status, code)


def test_there_is_no_session_and_no_standing_stream(service):
    for wanted, agreed in (("2025-03-26", "2025-03-26"), ("1999-01-01", "2025-11-25")):
        response = service.post("/mcp", message("initialize", protocolVersion=wanted), ANN)
        assert (response.json["result"]["protocolVersion"], response.headers["Mcp-Session-Id"]) == (
            agreed,
            None,
        )
    assert service.post("/mcp", {"jsonrpc": "2.0", "method": "notifications/initialized"}, ANN).status == 202
    assert service.get("/mcp", ANN).status == 405


@pytest.mark.usefixtures("endless_queries")
def test_stdio_carries_on_after_bad_lines(database):
    lines = [
        "\ufeff" + json.dumps(call("SELECT 12345678901234567890.10", "big")),
        "",
        "not JSON",
        json.dumps(call("x" * 300000)),
        '{"jsonrpc": "2.0", "id": "twice", "method": "ping", "method": "ping"}',
        json.dumps(call(ENDLESS, "cancelled")),
        json.dumps(
            {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "cancelled"}}
        ),
        json.dumps(message("tools/list", "last")),
    ]
    with tenants.configured(database.url, database={"timeout_ms": 600000}) as config:
        outcome = command.run("mcp", "--config", config, "--inspect", *CALLER, stdin="\r\n".join(lines))
    responses = {line["id"]: line for line in outcome.lines}
    assert (outcome.status, set(responses)) == (0, {"big", None, "twice", "last"})
    assert [line["error"]["code"] for line in outcome.lines if "error" in line] == [-32700, -32600, -32600]
    assert "[[12345678901234567890.10]]" in responses["big"]["result"]["content"][0]["text"]
    assert "scoped_sql" in responses["big"]["result"]["structuredContent"]
    assert [tool["name"] for tool in responses["last"]["result"]["tools"]] == ["describe_schema", "run_sql"]


def test_stdio_reports_a_bad_caller_at_once(configure):
    outcome = command.run("mcp", "--config", configure(), "--tenant", "nonsense")
    assert (outcome.status, outcome.stdout, "tenant_id_pattern" in outcome.stderr) == (2, "", True)


@pytest.mark.slow
def test_a_result_near_a_raised_limit_arrives_whole(start):
    service = start(database={"max_result_bytes": 100 << 20, "timeout_ms": 600_000}, audit={"rows": "digest"})
    count = 46_000_000  # each takes six bytes in the response
    call = {"name": "run_sql", "arguments": {"sql": f"""SELECT repeat('"', {count})"""}}
    response = service.post("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}, ANN)
    assert len(response.json["result"]["structuredContent"]["rows"][0][0]) == count
