"""Times the Python binding: `check` beside the usual sqlglot gate in the same process, and `run`.

The queries are those of check.py. Without ../shared/conformance, the sqlglot gate is left out.
"""

import argparse
import contextlib
import importlib
import json
import logging
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import check
import sqlglot
from support import command, postgres

from gate import server

GROUPS = check.GROUPS.split(",")


def install(site: Path) -> Any:
    build = f"--config-settings=build-dir={command.BUILD / 'wheel'}"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-qq", build, "--target", site, command.ROOT], check=True
    )
    sys.path.insert(0, str(site))
    return importlib.import_module("querygate")


def time_calls(
    function: Callable[[str], object], queries: list[str], refusal: type[Exception], passes: int
) -> float:
    """The seconds for one pass. A refusal costs what its exception does."""
    start = time.perf_counter()
    for query in queries * passes:
        try:  # noqa: SIM105 (suppress would be a tenth of the time measured)
            function(query)
        except refusal:
            pass
    return (time.perf_counter() - start) / passes


def time_sqlglot(suite: check.Suite) -> float:
    peer = importlib.import_module("sqlglot_gate")
    policy = json.loads(suite.config.read_text())["policy"]
    tables = policy["tables"].items()
    rules = {peer.qualified(sqlglot.exp.to_table(name, dialect="postgres")): rule for name, rule in tables}
    scope = partial(peer.scope, rules=rules, max_rows=policy["max_rows"], tenant=check.TENANT, groups=GROUPS)
    return time_calls(scope, suite.queries, Exception, passes=1)


def compare_checks(querygate: Any, suites: list[check.Suite]) -> None:
    caller = querygate.Caller(check.TENANT, groups=GROUPS)
    ours = theirs = 0.0
    for suite in suites:
        with querygate.Engine(suite.config) as engine:
            engine.check("SELECT 1", caller)
            ours += time_calls(
                partial(engine.check, caller=caller), suite.queries, querygate.Refused, passes=20
            )
        theirs += time_sqlglot(suite) if check.CONFORMANCE.exists() else 0
    count = sum(len(suite.queries) for suite in suites)
    print(f"| {count:,} queries | µs a query | Ratio |\n|---|--:|--:|")
    print(f"| `Engine.check` | {ours / count * 1e6:.1f} | 1 |")
    if theirs:
        print(f"| The sqlglot gate | {theirs / count * 1e6:,.0f} | {theirs / ours:.0f} |")


def compare_runs(querygate: Any, database: postgres.Database, folder: Path) -> None:
    policy = {"max_rows": 100_000, "tables": {"public.items": {"tenant_column": "tenant_id"}}}
    config = command.write_config(folder / "run.yaml", database={"url": database.url}, policy=policy)
    caller = querygate.Caller(check.TENANT)
    print("\n| Rows | `Engine.run` with its audit, ms | psycopg alone on the scoped SQL, ms |\n|--:|--:|--:|")
    with querygate.Engine(config) as engine, contextlib.closing(database.connect()) as link:
        for rows, passes in (1, 500), (1000, 100), (100_000, 3):
            sql = f"SELECT id, name, price FROM items WHERE id <= {rows}"
            scoped = engine.run(sql, caller).scoped_sql
            ours = time_calls(partial(engine.run, caller=caller), [sql], querygate.Refused, passes)
            theirs = time_calls(
                lambda text: link.execute(text).fetchall(), [scoped], querygate.Refused, passes
            )
            print(f"| {rows:,} | {ours * 1e3:.2f} | {theirs * 1e3:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    server.add_option(parser)
    logging.disable()
    with (
        tempfile.TemporaryDirectory(dir=command.BUILD) as name,
        server.connect(parser.parse_args().server) as cluster,
    ):
        folder = Path(name)
        querygate = install(folder / "site")
        has_public = check.CONFORMANCE.exists()
        compare_checks(
            querygate,
            check.public_suites(cluster, folder) if has_public else [check.generated_suite(cluster, folder)],
        )
        items = f"""CREATE TABLE items (id int PRIMARY KEY, tenant_id int, name text, price numeric);
            INSERT INTO items SELECT n, {check.TENANT}, md5(n::text), n * 0.01
            FROM generate_series(1, 100000) n; ANALYZE"""
        compare_runs(querygate, server.load_once(cluster, "items", items), folder)


if __name__ == "__main__":
    main()
