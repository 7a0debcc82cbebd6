"""Requests a second of POST /v1/run, beside a FastAPI service doing the same work and beside pgbench.

Every request has a JWT and is audited durably in SQLite. Keys and tenants vary, so no cache of SQL can help.
The contenders take turns, round after round, and each figure is the median of its rounds.
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import json
import os
import random
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from support import command, postgres, server

PEERS = Path(__file__).parent / "peers"
ORDERS, TENANTS, CLIENTS = 200_000, 10, 64
SCHEMA = f"""
CREATE TABLE orders AS
SELECT n AS id, (ARRAY['open', 'paid', 'shipped'])[1 + n % 3] AS status,
       (n % 9973 / 10.0)::numeric(8, 2) AS total,
       timestamptz '2025-01-01' + n * interval '1 minute' AS placed_at, n % {TENANTS} AS tenant_id,
       (ARRAY['sales', 'support'])[1 + n / {TENANTS} % 2] AS team
FROM generate_series(0, {ORDERS}) n;
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (tenant_id, id);
"""
POLICY = {"tables": {"public.orders": {"tenant_column": "tenant_id", "group_column": "team"}}}
GROUPS = ["sales", "support"]
QUERIES = {
    "Key lookup": "SELECT id, status, total FROM orders WHERE id = {key}",
    "Latest 20 rows": "SELECT id, status, total, placed_at FROM orders "
    "WHERE id <= {key} ORDER BY id DESC LIMIT 20",
    "Totals of 500 rows": "SELECT status, count(*), sum(total) FROM orders "
    "WHERE id BETWEEN {key} - 5000 AND {key} GROUP BY status ORDER BY status",
}
AUDIT_TABLE = """
PRAGMA journal_mode = WAL;
CREATE TABLE audit (id TEXT PRIMARY KEY, time, tenant, user, groups, sql, scoped_sql, answer);
CREATE INDEX audit_caller ON audit (tenant, user, time);
"""


def output(*arguments: object) -> str:
    return subprocess.run([*map(str, arguments)], check=True, capture_output=True, text=True).stdout


@contextlib.contextmanager
def python_service(url: str, folder: Path, lean: bool) -> Iterator[server.Client]:
    folder.mkdir()
    with contextlib.closing(sqlite3.connect(folder / "peer.db")) as audit:
        audit.executescript(AUDIT_TABLE)
    port, workers, log = postgres.free_port(), os.cpu_count() or 1, folder / "peer.log"
    settings = {
        "DATABASE_URL": url,
        "AUDIT_PATH": str(folder / "peer.db"),
        "QUERYGATE_JWT_SECRET": server.SECRET,
        "LEAN": str(int(lean)),
    }
    options = (
        f"--host 127.0.0.1 --port {port} --workers {workers} --loop uvloop --http httptools --no-access-log"
    )
    uvicorn = [sys.executable, "-m", "uvicorn", "fastapi_service:app", *options.split()]
    with (
        log.open("w") as file,
        subprocess.Popen(uvicorn, cwd=PEERS, env=os.environ | settings, stderr=file) as peer,
    ):
        try:
            server.eventually(lambda: log.read_text().count("startup complete") == workers)
            yield server.Client(port)
        finally:
            peer.terminate()


def write_requests(path: Path, query: str) -> Path:
    tokens = [server.mint(str(tenant), "ann", GROUPS) for tenant in range(TENANTS)]
    keys = random.Random(1).sample(range(1000, ORDERS), 20_000)
    path.write_text(
        "".join(f"{tokens[k % TENANTS]} {json.dumps({'sql': query.format(key=k)})}\n" for k in keys)
    )
    return path


def write_pgbench_script(path: Path, service: server.Service, query: str) -> Path:
    """The very SQL that querygate runs, with pgbench's variables for the key and the tenant."""
    token = server.mint("7", "ann", GROUPS, scope=server.INSPECT)
    scoped = service.post("/v1/check", {"sql": query.format(key=123456)}, token).json["sql"]
    script, replaced = re.subn(r"'7'|\b7\b", ":tenant", scoped.replace("123456", ":key"))
    assert replaced == 1, scoped
    path.write_text(f"\\set key random(1000, {ORDERS})\n\\set tenant :key % {TENANTS}\n{script};\n")
    return path


def wrk(client: server.Client, requests: Path, seconds: int) -> float:
    options = ["-t1", f"-c{CLIENTS}", f"-d{seconds}", "--timeout", "30", "-s", PEERS / "wrk_requests.lua"]
    report = output("wrk", *options, f"{client.url}/v1/run", "--", requests)
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return float(re.findall(r"Requests/sec:\s+(\S+)", report)[0])


def pgbench(url: str, script: Path, seconds: int) -> float:
    report = output(postgres.program("pgbench"), "-n", "-c16", "-j2", f"-T{seconds}", "-f", script, url)
    return float(re.findall(r"tps = (\S+)", report)[0])


def assert_same_rows(clients: list[server.Client], query: str) -> None:
    body, token = {"sql": query.format(key=5003)}, server.mint("3", "ann", GROUPS)
    found = [[row[:2] for row in client.post("/v1/run", body, token).json["rows"]] for client in clients]
    assert found[0] and all(rows == found[0] for rows in found), found


def medians(contenders: Sequence[Callable[[int], float]], rounds: int, seconds: int) -> list[float]:
    for warm_up in contenders:
        warm_up(1)
    rates = [[measure(seconds) for measure in contenders] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*rates, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=2)
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        # Under the build folder, since /tmp may be in memory and make every commit free.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=command.BUILD)))
        database = stack.enter_context(postgres.temporary_cluster()).create_database(SCHEMA)
        database.execute("VACUUM ANALYZE")
        config = command.write_config(
            folder / "q.yaml", database={"url": database.url}, policy=POLICY, auth=server.AUTH
        )
        ours = stack.enter_context(server.serve(config))
        peers = [
            stack.enter_context(python_service(database.url, folder / f"{lean}", lean))
            for lean in (False, True)
        ]

        print("| Query | querygate | FastAPI | Lean | pgbench | Times FastAPI | Times lean | Of pgbench |")
        print("|---" + "|--:" * 7 + "|")
        for name, query in QUERIES.items():
            assert_same_rows([ours, *peers], query)
            requests = write_requests(folder / "requests", query)
            script = write_pgbench_script(folder / "script", ours, query)
            contenders = [functools.partial(wrk, client, requests) for client in (ours, *peers)]
            contenders.append(functools.partial(pgbench, database.url, script))
            rates = medians(contenders, options.rounds, options.seconds)
            cells = [f"{rate:,.0f}" for rate in rates] + [f"{rates[0] / rate:.2f}" for rate in rates[1:]]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
        assert ours.metric('querygate_blocked_total{route="/v1/run"}') == 0


if __name__ == "__main__":
    main()
