"""Times durable appends against a commit for each record, then the audit's commands on a large audit."""

import argparse
import contextlib
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from support import command, postgres

PEER_RECORDS = 2000
BATCH = 10_000


def append(config: Path, threads: int, records: int) -> float:
    """Records a second."""
    program = command.BUILD / "bench_append"
    return records / float(subprocess.check_output([program, config, str(threads), str(records)]))


def append_one_by_one(connect: Callable[[], Any], mark: str, threads: int, shared: bool) -> float:
    """The usual way, into the same table: each thread inserts and commits its own record."""
    with contextlib.ExitStack() as stack:
        links = [stack.enter_context(contextlib.closing(connect())) for _ in range(1 if shared else threads)]
        locks = [threading.Lock() for _ in links]
        _, *model = links[0].execute("SELECT * FROM querygate_audit LIMIT 1").fetchall()[0]
        insert = f"INSERT INTO querygate_audit VALUES ({', '.join([mark] * (len(model) + 1))})"

        def write(thread: int) -> None:
            for _ in range(PEER_RECORDS // threads):
                with locks[thread % len(links)]:
                    links[thread % len(links)].execute(insert, [str(uuid.uuid4()), *model])

        start = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(write, range(threads)))
        return PEER_RECORDS // threads * threads / (time.perf_counter() - start)


def compare_appends(folder: Path, cluster: postgres.Cluster) -> None:
    def connect_sqlite() -> sqlite3.Connection:
        link = sqlite3.connect(folder / "appends.db", isolation_level=None, check_same_thread=False)
        link.execute("PRAGMA synchronous = FULL")
        return link

    database = cluster.create_database()
    print("| Store | Threads | Records a second | Python, a commit each | Ratio |\n|---|--:|--:|--:|--:|")
    for name, section, connect, mark in (
        ("SQLite", {"path": "appends.db"}, connect_sqlite, "?"),
        ("PostgreSQL", {"url": database.url}, database.connect, "%s"),
    ):
        config = command.write_config(folder / "appends.yaml", audit=section)
        for threads, records in (1, 2000), (64, 30000):
            ours = append(config, threads, records)
            theirs = append_one_by_one(connect, mark, threads, shared=name == "SQLite")
            print(f"| {name} | {threads} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.1f} |", flush=True)


def fill(config: Path, link: Any, records: int) -> str:
    """Appends one batch, and copies it into the past. Gives the id of a record a tenth of the way in."""
    append(config, 256, BATCH)
    ((first,),) = link.execute("SELECT min(id) FROM querygate_audit").fetchall()
    _, *columns = (column[0] for column in link.execute("SELECT * FROM querygate_audit LIMIT 1").description)
    for age in range(records // BATCH - 1, 0, -1):
        # An id's first eight digits count spans of 65 seconds.
        older = f"'{int(first[:8], 16) - age:08x}' || substr(id, 9)"
        link.execute(
            f"INSERT INTO querygate_audit SELECT {older}, {', '.join(columns)} FROM querygate_audit "
            f"WHERE id >= '{first}'"
        )
    return str(
        link.execute(f"SELECT id FROM querygate_audit ORDER BY id LIMIT 1 OFFSET {records // 10}").fetchall()[
            0
        ][0]
    )


def time_commands(config: Path, old_id: str) -> dict[str, float]:
    """The seconds that each takes, as a whole process."""

    def once(arguments: str) -> float:
        start = time.perf_counter()
        words = [str(command.BINARY), "audit", *arguments.split(), "--config", str(config)]
        subprocess.run(words, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    moment = datetime.fromtimestamp((uuid.UUID(old_id).int >> 80) / 1000, timezone.utc).isoformat()
    reads = [
        "list",
        "list --tenant 7 --user user7",
        "list --tenant 7",
        "list --user nobody",
        "list --status blocked",
    ]
    commands = {read: read for read in reads} | {
        "list --until TIME": f"list --until {moment}",
        "show ID": f"show {old_id}",
    }
    timings = {name: statistics.median(once(words) for _ in range(3)) for name, words in commands.items()}
    timings["export"] = once("export")
    timings["erase --tenant 7"] = once("erase --tenant 7")
    timings["prune --older-than TIME"] = once(f"prune --older-than {moment}")
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    records = parser.parse_args().records
    subprocess.run(
        ["cmake", "--build", command.BUILD, "--target", "bench_append"], stdout=sys.stderr, check=True
    )
    # In the build folder, because /tmp may be in memory.
    with (
        tempfile.TemporaryDirectory(dir=command.BUILD) as name,
        postgres.temporary_cluster(fsync="on") as cluster,
    ):
        folder = Path(name)
        compare_appends(folder, cluster)
        database = cluster.create_database()
        config = command.write_config(folder / "server.yaml", audit={"url": database.url})
        with database.connect() as link:
            old_id = fill(config, link, records)
            link.execute("VACUUM ANALYZE")
        in_server = time_commands(config, old_id)

        config = command.write_config(folder / "file.yaml", audit={})
        with contextlib.closing(sqlite3.connect(folder / "audit.db", isolation_level=None)) as file:
            old_id = fill(config, file, records)
        in_file = time_commands(config, old_id)
        print(f"\n| `audit …` on {records:,} records | SQLite, ms | PostgreSQL, ms |\n|---|--:|--:|")
        for label, seconds in in_file.items():
            print(f"| `{label}` | {seconds * 1e3:,.0f} | {in_server[label] * 1e3:,.0f} |")
        print(f"\nThe SQLite file takes {(folder / 'audit.db').stat().st_size / records:.0f} bytes a record.")


if __name__ == "__main__":
    main()
