"""Times scoped SQL beside the same query under native row-level security, planning included."""

from __future__ import annotations

import argparse
import re
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import psycopg
from support import command, postgres

from gate import server

HERE = Path(__file__).parent / "gate"
CALLER = ["--tenant", "0", "--groups", "sales,support"]
POLICY = {
    "tables": {
        "public.customers": {"tenant_column": "tenant_id", "filter": "deleted_at IS NULL"},
        "public.orders": {"tenant_column": "tenant_id", "group_column": "team"},
        "public.addresses": {"via": {"column": "customer_id", "table": "public.customers"}},
    }
}
SECONDS_FOR_EACH = 0.5
FEWEST_RUNS = 5


def read_queries() -> dict[str, str]:
    return dict(re.findall(r"^-- (.+)\n([^;]+);", (HERE / "shop_queries.sql").read_text(), re.MULTILINE))


def scope(database: postgres.Database, query: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "querygate.yaml"
        command.write_config(config, database={"url": database.url_as("gated")}, policy=POLICY)
        verdict = command.run("check", "--config", config, "--format", "json", *CALLER, query).json
    if not verdict["ok"]:
        raise SystemExit(f"refused: {query}: {verdict['message']}")
    return str(verdict["sql"])


def elapsed(connection: psycopg.Connection[Any], query: bytes) -> float:
    start = time.perf_counter()
    reply = connection.pgconn.exec_params(query, None)
    seconds = time.perf_counter() - start
    if reply.error_message:
        raise SystemExit(f"{query.decode()}: {reply.error_message.decode()}")
    return seconds


def medians(connection: psycopg.Connection[Any], sides: dict[str, str]) -> list[float]:
    """Takes turns in one backend, so that neither side gets a better core or a warmer cache."""
    samples: dict[str, list[float]] = {role: [] for role in sides}
    deadline = time.monotonic() + SECONDS_FOR_EACH
    while time.monotonic() < deadline or len(samples["gated"]) < FEWEST_RUNS:
        for role, query in sides.items():
            connection.execute(f"SET ROLE {role}")
            samples[role].append(elapsed(connection, query.encode()))
    return [statistics.median(times) for times in samples.values()]


def check_same_rows(connection: psycopg.Connection[Any], sides: dict[str, str]) -> None:
    answers = []
    for role, query in sides.items():
        connection.execute(f"SET ROLE {role}")
        answers.append(sorted(map(repr, connection.execute(query))))
    if answers[0] != answers[1] or not answers[0]:
        raise SystemExit(f"the rows differ, or there are none: {sides}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    server.add_option(parser)
    parser.add_argument("--only", default="", metavar="TEXT", help="the queries whose name holds this")
    parser.add_argument("--show-sql", action="store_true")
    args = parser.parse_args()

    ratios = []
    with server.connect(args.server) as cluster:
        database = server.load_once(cluster, "shop", (HERE / "shop.sql").read_text(), "VACUUM ANALYZE")
        print("| Query | Native, ms | Scoped, ms | Ratio |\n|---|--:|--:|--:|")
        for name, query in read_queries().items():
            if args.only not in name:
                continue
            sides = {"reader": query, "gated": scope(database, query)}
            with database.connect() as connection:
                connection.execute("SET statement_timeout = '10s'")
                check_same_rows(connection, sides)
                native, scoped = medians(connection, sides)
            ratios.append(scoped / native)
            print(f"| {name} | {native * 1e3:.3f} | {scoped * 1e3:.3f} | {ratios[-1]:.2f} |", flush=True)
            if args.show_sql:
                print(sides["gated"])
    mean, without_wins = (
        statistics.geometric_mean(max(ratio, floor) for ratio in ratios) for floor in (0, 1)
    )
    print(
        f"\nGeometric mean {mean:.2f}, or {without_wins:.2f} with each win as a tie. Worst {max(ratios):.2f}."
    )


if __name__ == "__main__":
    main()
