"""Times the gate's check against its peers, then against the size of the query and of the policy.

The queries are the public suites in ../shared/conformance. Without that folder they are the oracle test's
generated queries, and the Python gate that lives there is left out.
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oracle import generator, world
from support import command, postgres

from gate import server

CONFORMANCE = command.ROOT.parent / "shared/conformance"
PEER_SCRIPT = Path(__file__).parent / "peers/parse_and_print.py"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "querygate"
# It replaces sqlglot's modules once installed, and the Python gate is measured without it.
SQLGLOTC = Path(os.environ.get("QUERYGATE_CACHE", CACHE)) / "sqlglotc"
TENANT, GROUPS = "7", "1,2"
BATCH_REPEATS = 20
TABLE_RULE = {"tenant_column": "tenant_id", "group_column": "access_group"}

SHAPES: dict[str, tuple[int, Callable[[int], str]]] = {
    "IN list": (5000, lambda n: f"SELECT a FROM t0 WHERE id IN ({', '.join(map(str, range(n)))})"),
    "UNION arms": (
        300,
        lambda n: " UNION ".join(f"SELECT a FROM t{i % 10} WHERE id = {i}" for i in range(n)),
    ),
    "conditions": (
        3000,
        lambda n: "SELECT a FROM t0 WHERE " + " AND ".join(f"{i} / id > 1" for i in range(n)),
    ),
    "output columns": (1500, lambda n: f"SELECT {', '.join(f'id + {i} AS c{i}' for i in range(n))} FROM t0"),
    "joins": (
        300,
        lambda n: (
            "SELECT x0.a FROM t0 x0"
            + "".join(f" LEFT JOIN t1 x{i + 1} ON x{i + 1}.id = x{i}.id" for i in range(n))
        ),
    ),
    "chained CTEs": (
        1000,
        lambda n: (
            "WITH c0 AS (TABLE t0)"
            + "".join(f", c{i + 1} AS (SELECT * FROM c{i})" for i in range(n))
            + f" SELECT a FROM c{n} WHERE 1 / id > 0"
        ),
    ),
    "nested subqueries": (
        200,
        lambda n: "SELECT * FROM (" * n + "TABLE t0" + ") s WHERE 1 / id > 0" * n,
    ),
}


@dataclass
class Suite:
    config: Path
    queries: list[str]


@dataclass
class Timing:
    """Totals over one pass through the queries."""

    parse: float
    check: float
    refused: int
    peak_kib: int


def make_suite(folder: Path, database: postgres.Database, policy: Any, queries: list[str]) -> Suite:
    config = folder / f"{database.name}-{len(policy['tables'])}.yaml"
    return Suite(command.write_config(config, database={"url": database.url}, policy=policy), queries)


def public_suites(cluster: postgres.Cluster, folder: Path) -> list[Suite]:
    sys.path.insert(0, str(CONFORMANCE))
    loader = importlib.import_module("cluster")
    suites = []
    for path in sorted((CONFORMANCE / "suites").glob("*/*/queries.jsonl")):
        if not (path.parents[1] / "SOURCE.md").exists():
            continue
        database = postgres.Database(cluster, f"{path.parts[-3]}_{path.parts[-2]}")
        if not server.has_database(cluster, database.name):
            loader.load_suite(loader.Cluster(cluster.folder), path.parent, database.name)
        names = database.execute(
            "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables"
            " WHERE schemaname !~ '^(pg_|information_)'"
        )
        policy = {"max_rows": 100_000, "tables": {name: TABLE_RULE for (name,) in names}}
        queries = [json.loads(line)["sql"] for line in path.read_bytes().splitlines()]
        suites.append(make_suite(folder, database, policy, queries))
    return suites


def generated_suite(cluster: postgres.Cluster, folder: Path) -> Suite:
    identities = world.Identities("int", "int", (TENANT, "8"), ["1", "2", "3"])
    database = server.load_once(cluster, "generated", world.schema(identities))
    return make_suite(
        folder, database, world.policy(identities), [generator.generate(n).sql for n in range(3000)]
    )


def time_library(suite: Suite, seconds: float = 0.1) -> Timing:
    arguments = [
        str(command.BUILD / "bench_check"),
        str(suite.config),
        str(seconds),
        TENANT,
        *GROUPS.split(","),
    ]
    text = "".join(f"{query}\0" for query in suite.queries).encode()
    return Timing(
        **json.loads(subprocess.run(arguments, input=text, stdout=subprocess.PIPE, check=True).stdout)
    )


def time_batch(gate: list[Any], suite: Suite, repeats: int) -> float:
    """The whole life of one `check --batch` process."""
    arguments = [*gate, "check", "--batch", "--config", suite.config, "--tenant", TENANT, "--groups", GROUPS]
    with tempfile.TemporaryFile() as lines, tempfile.TemporaryFile() as verdicts:
        lines.write("".join(json.dumps({"sql": query}) + "\n" for query in suite.queries).encode() * repeats)
        lines.seek(0)
        start = time.perf_counter()
        subprocess.run(arguments, stdin=lines, stdout=verdicts, check=False)
        seconds = time.perf_counter() - start
        verdicts.seek(0)
        if len(verdicts.readlines()) != len(suite.queries) * repeats:
            raise SystemExit(f"{gate} did not answer every line")
    return seconds


def time_gate(gate: list[Any], suites: list[Suite], repeats: int) -> tuple[float, float]:
    """The seconds for one pass through the queries, and apart from those, for one start-up."""
    start_up = statistics.median(time_batch(gate, suite, 0) for suite in suites)
    total = sum(time_batch(gate, suite, repeats) - start_up for suite in suites)
    return total / repeats, start_up


def time_peer(peer: str, queries: list[str]) -> float:
    """The mean over the queries that it can parse."""
    environment = dict(os.environ)
    if peer == "sqlglotc":
        if not SQLGLOTC.exists():
            install = ["pip", "install", "--quiet", "--target", str(SQLGLOTC), "sqlglot[c]==30.35.0"]
            subprocess.run([sys.executable, "-m", *install], check=True)
        environment["PYTHONPATH"] = str(SQLGLOTC)
    arguments = [sys.executable, str(PEER_SCRIPT), peer]
    done = subprocess.run(
        arguments, input=json.dumps(queries).encode(), stdout=subprocess.PIPE, env=environment, check=True
    )
    return float(statistics.mean(seconds for seconds in json.loads(done.stdout) if seconds is not None))


def compare(suites: list[Suite], with_peers: bool) -> None:
    queries = [query for suite in suites for query in suite.queries]
    timings = [time_library(suite) for suite in suites]
    library = sum(timing.check for timing in timings) / len(queries)
    total, start_up = time_gate([command.BINARY], suites, BATCH_REPEATS)
    batch = total / len(queries)
    refused = sum(timing.refused for timing in timings)
    print(
        f"{len(queries)} queries of {statistics.mean(map(len, queries)):.0f} characters; {refused} refused.\n"
    )
    print(
        "| Program | Work | µs a query | Against the C API | Against `check --batch` |\n|---|---|--:|--:|--:|"
    )

    def row(name: str, work: str, seconds: float) -> None:
        print(
            f"| {name} | {work} | {seconds * 1e6:.1f} | {seconds / library:.2f} | {seconds / batch:.2f} |",
            flush=True,
        )

    row("libpg_query", "parse", sum(timing.parse for timing in timings) / len(queries))
    row("`qg_gate_check`", "check, scope, print", library)
    row("`querygate check --batch`", f"the same, as JSON Lines; starts in {start_up * 1e3:.0f} ms", batch)
    if not with_peers:
        return
    for peer in ("pglast", "polyglot-sql", "sqlglotc"):
        row(peer, "parse, print", time_peer(peer, queries))
    if CONFORMANCE.exists():
        total, start_up = time_gate([sys.executable, CONFORMANCE / "sqlglot_gate.py"], suites, 1)
        row("The sqlglot gate", f"`check --batch`; starts in {start_up * 1e3:.0f} ms", total / len(queries))


def scale(cluster: postgres.Cluster, folder: Path) -> None:
    columns = "id int, a text, tenant_id int, access_group int"
    scripts = [
        ";".join(f"CREATE TABLE t{n} ({columns})" for n in range(at, at + 500)) for at in range(0, 5000, 500)
    ]
    database = server.load_once(cluster, "wide", *scripts)

    def measure(tables: int, queries: list[str]) -> Timing:
        policy = {"tables": {f"public.t{n}": TABLE_RULE for n in range(tables)}}
        timing = time_library(make_suite(folder, database, policy, queries))
        if timing.refused:
            raise SystemExit(f"refused: {queries[0][:200]}")
        return timing

    print(
        "\n| Query | Size | µs | Peak KiB | A tenth of it, µs | Peak KiB | Time grows by |"
        "\n|---|--:|--:|--:|--:|--:|--:|"
    )
    for name, (size, write) in SHAPES.items():
        large, small = measure(10, [write(size)]), measure(10, [write(size // 10)])
        cells = " | ".join(f"{each.check * 1e6:.0f} | {each.peak_kib}" for each in (large, small))
        print(f"| {name} | {size} | {cells} | {large.check / small.check:.1f} |", flush=True)

    print("\n| Tables in the policy | µs a query | Peak KiB |\n|--:|--:|--:|")
    for tables in (10, 5000):
        picks = [(n * 7919 % tables, n * 104729 % tables) for n in range(1000)]
        queries = [
            f"SELECT x.a, count(*) FROM t{i} x JOIN t{j} y ON x.id = y.id GROUP BY 1" for i, j in picks
        ]
        timing = measure(tables, queries)
        print(f"| {tables} | {timing.check / len(queries) * 1e6:.2f} | {timing.peak_kib} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    server.add_option(parser)
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    subprocess.run(
        ["cmake", "--build", command.BUILD, "--target", "bench_check"], stdout=sys.stderr, check=True
    )
    with tempfile.TemporaryDirectory() as name, server.connect(args.server) as cluster:
        folder = Path(name)
        suites = (
            public_suites(cluster, folder) if CONFORMANCE.exists() else [generated_suite(cluster, folder)]
        )
        compare(suites, not args.no_peers)
        scale(cluster, folder)


if __name__ == "__main__":
    main()
