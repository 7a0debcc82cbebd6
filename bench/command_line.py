"""The command line: start-up, a 100,000-row result, and a policy of 5,000 tables."""

from __future__ import annotations

import functools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import command, postgres

ORDERS = """
CREATE TABLE customers (id int PRIMARY KEY, tenant_id int, name text);
CREATE TABLE orders (id bigint PRIMARY KEY, tenant_id int, customer_id int REFERENCES customers,
                     placed_at timestamptz, total numeric(10, 2), is_paid bool, note text);
INSERT INTO customers SELECT n, 1, 'customer ' || n FROM generate_series(0, 99) n;
INSERT INTO orders SELECT n, 1, n % 100, '2024-01-01'::timestamptz + n * interval '1 min', n % 9973 / 7.0,
                          n % 3 = 0, 'order, ' || md5(n::text) FROM generate_series(1, 100000) n;
ANALYZE;
"""
JOIN = "SELECT c.name, sum(o.total) FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1"
ROWS = "SELECT * FROM orders"
TABLES = 5000

Task = Callable[[], object]


def task(*words: object, folder: Path) -> Task:
    return functools.partial(
        subprocess.run, [str(word) for word in words], cwd=folder, stdout=subprocess.DEVNULL, check=True
    )


def race(rounds: int, *tasks: Task) -> list[float]:
    """Median milliseconds for each task. They take turns, after one round that is not counted."""
    times: list[list[float]] = [[] for _ in tasks]
    for _ in range(rounds + 1):
        for run, taken in zip(tasks, times, strict=True):
            start = time.perf_counter()
            run()
            taken.append(1000 * (time.perf_counter() - start))
    return [statistics.median(taken[1:]) for taken in times]


def print_row(what: str, ours: float, peer: str, theirs: float) -> None:
    print(f"| {what} | {ours:,.1f} ms | {peer} | {theirs:,.1f} ms | {ours / theirs:.2f} |", flush=True)


def measure_orders(cluster: postgres.Cluster, folder: Path) -> None:
    database = cluster.create_database(ORDERS)
    rule = {"tenant_column": "tenant_id"}
    policy = {"max_rows": 100_000, "tables": {"public.orders": rule, "public.customers": rule}}
    command.write_config(folder / "querygate.yaml", database={"url": database.url}, policy=policy)
    ours = functools.partial(task, command.BINARY, folder=folder)
    psql = functools.partial(task, postgres.program("psql"), "-X", database.url, folder=folder)

    check, python, connect = race(
        30,
        ours("check", "--tenant", 1, JOIN),
        task(sys.executable, "-c", "import sqlglot", folder=folder),
        psql("-c", "SELECT 1"),
    )
    print_row("`check`, two tables", check, "`python -c 'import sqlglot'`", python)
    print_row("The same", check, "`psql -c 'SELECT 1'`", connect)

    as_json = f"SELECT json_agg(o) FROM ({ROWS}) o"
    peers = {
        "table": ("`psql`", psql("-c", ROWS)),
        "csv": ("`psql --csv`", psql("--csv", "-c", ROWS)),
        "json": ("`psql` with `json_agg`", psql("-At", "-c", as_json)),
    }
    for form, (name, peer) in peers.items():
        audited, plain = race(5, ours("run", "--tenant", 1, "--format", form, ROWS), peer)
        print_row(f"`run`, 100,000 rows as {form}, audited", audited, name, plain)


def measure_many_tables(cluster: postgres.Cluster, folder: Path) -> None:
    database = cluster.create_database()
    columns = "id int PRIMARY KEY, tenant_id int, a int, b bigint, c date, d bool, e uuid, f float8"
    for first in range(0, TABLES, 500):
        database.execute("".join(f"CREATE TABLE t{n} ({columns});" for n in range(first, first + 500)))
    database.execute("ANALYZE pg_class, pg_attribute, pg_constraint, pg_type, pg_index, pg_depend")
    ours = functools.partial(task, command.BINARY, folder=folder)

    def init() -> None:
        (folder / "querygate.yaml").unlink(missing_ok=True)
        ours("init", database.url)()

    listing = "SELECT * FROM information_schema.columns WHERE table_schema = 'public'"
    peer = task(postgres.program("psql"), "-XAt", database.url, "-c", listing, folder=folder)
    *times, theirs = race(3, init, ours("check", "--tenant", 1, "SELECT * FROM t7"), ours("doctor"), peer)
    for name, taken in zip(("init", "check", "doctor"), times, strict=True):
        print_row(
            f"`{name}`, {TABLES:,} tables", taken, "`psql` listing `information_schema.columns`", theirs
        )


def main() -> None:
    print("| Task | querygate | Peer | Its time | Ours / theirs |\n|---|---:|---|---:|---:|")
    with postgres.temporary_cluster() as cluster:
        for measure in (measure_orders, measure_many_tables):
            with tempfile.TemporaryDirectory() as folder:
                measure(cluster, Path(folder))


if __name__ == "__main__":
    main()
