"""The PostgreSQL server that the gate's benchmarks load."""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Iterator
from pathlib import Path

from support import postgres


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--server",
        type=Path,
        metavar="FOLDER",
        help="the socket folder of a running scratch server, where the data stays loaded between runs",
    )


@contextlib.contextmanager
def connect(folder: Path | None) -> Iterator[postgres.Cluster]:
    if folder:
        yield postgres.Cluster(folder)
    else:
        with postgres.temporary_cluster(shared_buffers="512MB") as cluster:
            yield cluster


def has_database(cluster: postgres.Cluster, name: str) -> bool:
    return bool(
        postgres.Database(cluster, "postgres").execute("SELECT 1 FROM pg_database WHERE datname = %s", [name])
    )


def load_once(cluster: postgres.Cluster, name: str, *scripts: str) -> postgres.Database:
    database = postgres.Database(cluster, name)
    if not has_database(cluster, name):
        postgres.Database(cluster, "postgres").execute(f"CREATE DATABASE {name}")
        for script in scripts:
            database.execute(script)
    return database
