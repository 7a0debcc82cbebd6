"""The time of one request to each route and MCP tool, on small and large inputs.

Each figure is the median of a single client's requests, its own time included. The model is a scripted server
that replies at once. Large means 5,000 tables, 100,000 rows, 5,000 values in a list or 2,000 characters.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from support import command, postgres, server, tenants

TABLES, ROWS = 5000, 100_000
LARGE_SCHEMA = f"""
CREATE TABLE events AS
SELECT n AS id, 'tenant01' AS owning_org, md5(n::text) AS note, now() AS at FROM generate_series(1, {ROWS}) n;
DO $$ BEGIN FOR n IN 1..{TABLES} LOOP
  EXECUTE format('CREATE TABLE extra%s (id int, owning_org varchar(8), amount int)', n);
END LOOP; END $$;
"""
LARGE_POLICY = {
    "max_rows": ROWS,
    "tables": tenants.POLICY["tables"]
    | {f"public.{name}": tenants.RULE for name in ["events", *(f"extra{n + 1}" for n in range(TABLES))]},
}
TOKEN = tenants.token()
Timings = dict[str, float]


def median_ms(action: Callable[[], object]) -> float:
    action()
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 0.2 and len(times) < 500):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def tool_call(name: str, arguments: dict[str, str]) -> dict[str, Any]:
    return {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }


class Inputs:
    def __init__(self, large: bool) -> None:
        values = ", ".join(map(str, range(5000 if large else 1)))
        self.check = {"sql": f"SELECT subject FROM tickets WHERE id IN ({values})"}
        self.run = {"sql": "TABLE events" if large else tenants.FIRST_TICKET}
        self.page = 1000 if large else 1
        self._words = "How long do refunds of tickets take? " * (53 if large else 1)
        self._serials = itertools.count()

    def question(self) -> dict[str, str]:
        """Never the same twice, so that no cache answers it."""
        return {"question": f"{self._words}{next(self._serials)}"}

    def tools(self) -> dict[str, Callable[[], dict[str, str]]]:
        return {
            "describe_schema": dict,
            "run_sql": lambda: self.run,
            "ask": self.question,
            "search": self.question,
        }


def time_http(service: server.Service, inputs: Inputs) -> Timings:
    connection = service.connect()

    def send(path: str, body: Any = None) -> server.Response:
        service.send("POST" if body else "GET", path, body, TOKEN, connection=connection)
        response = server.receive(connection)
        start = response.text[:200]
        assert response.status == 200 and not any(
            s in start for s in ('"ok":false', '"isError":true', '"id":null')
        )
        return response

    record = send("/v1/run", inputs.run).json["id"]
    for _ in range(inputs.page):
        send("/v1/run", {"sql": tenants.FIRST_TICKET})
    actions: dict[str, Callable[[], object]] = {
        "`POST /v1/check`": lambda: send("/v1/check", inputs.check),
        "`POST /v1/run`": lambda: send("/v1/run", inputs.run),
        "`POST /v1/ask`": lambda: send("/v1/ask", inputs.question()),
        "`POST /v1/rewrite`": lambda: send("/v1/rewrite", inputs.question()),
        "`POST /v1/search`": lambda: send("/v1/search", inputs.question()),
        "`GET /v1/schema`": lambda: send("/v1/schema"),
        "`GET /v1/audit`": lambda: send(f"/v1/audit?limit={inputs.page}"),
        "`GET /v1/audit/ID`": lambda: send(f"/v1/audit/{record}"),
        "`GET /healthz`": lambda: send("/healthz"),
        "`GET /readyz`": lambda: send("/readyz"),
        "`GET /metrics`": lambda: send("/metrics"),
    }
    timings = {name: median_ms(action) for name, action in actions.items()}
    timings |= time_tools("`/mcp`", inputs, lambda message: send("/mcp", message))
    connection.close()
    assert service.metric('querygate_blocked_total{route="/v1/run"}') == 0
    assert service.metric('querygate_blocked_total{route="/v1/ask"}') == 0
    return timings


def time_tools(transport: str, inputs: Inputs, send: Callable[[dict[str, Any]], object]) -> Timings:
    def timed(name: str, arguments: Callable[[], dict[str, str]]) -> float:
        return median_ms(lambda: send(tool_call(name, arguments())))

    return {f"{transport} `{name}`": timed(name, arguments) for name, arguments in inputs.tools().items()}


@contextlib.contextmanager
def over_stdio(config: Path) -> Iterator[Callable[[dict[str, Any]], None]]:
    arguments = [
        str(command.BINARY),
        "mcp",
        "--config",
        str(config),
        "--tenant",
        "tenant01",
        "--groups",
        "support",
    ]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def send(message: dict[str, Any]) -> None:
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps(message).encode() + b"\n")
            process.stdin.flush()
            assert b'"isError":false' in process.stdout.readline()[:100]

        yield send


def measure(database: postgres.Database, large: bool) -> Timings:
    inputs = Inputs(large)
    policy = LARGE_POLICY if large else {}
    with tenants.Model() as model, tenants.configured(database.url, model, policy=policy) as config:
        with server.serve(config) as service:
            timings = time_http(service, inputs)
        with over_stdio(config) as send:
            return timings | time_tools("stdio", inputs, send)


def main() -> None:
    with postgres.temporary_cluster(max_locks_per_transaction=256) as cluster:
        database = cluster.create_database(tenants.SCHEMA + LARGE_SCHEMA)
        small, large = measure(database, False), measure(database, True)
    print("| Request | Small, ms | Large, ms |\n|---|--:|--:|")
    for name in small:
        print(f"| {name} | {small[name]:.2f} | {large[name]:.2f} |")


if __name__ == "__main__":
    main()
