"""A throwaway PostgreSQL cluster on a private Unix socket. PG_BIN chooses the server's version."""

from __future__ import annotations

import contextlib
import itertools
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

# PostgreSQL refuses to run as root.
SERVER_USER = "nobody" if os.geteuid() == 0 else None

_database_numbers = itertools.count(1)


def program(name: str) -> str:
    """Finds one of PostgreSQL's programs: in PG_BIN if that is set, else the newest installed."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: -float(path.parent.name))
    folders = os.environ.get("PG_BIN") or os.pathsep.join([*map(str, installed), os.environ["PATH"]])
    found = shutil.which(name, path=folders)
    if not found:
        raise RuntimeError(f"{name} was not found: install PostgreSQL, or set PG_BIN to its bin folder")
    return found


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def server_folder() -> Iterator[Path]:
    """A temporary folder that SERVER_USER owns, with a path short enough for a socket."""
    with tempfile.TemporaryDirectory(prefix="querygate-") as folder:
        if SERVER_USER:
            os.chown(folder, pwd.getpwnam(SERVER_USER).pw_uid, -1)
        yield Path(folder)


@dataclass
class Database:
    cluster: Cluster
    name: str

    @property
    def url(self) -> str:
        return self.cluster.url(self.name)

    def url_as(self, user: str) -> str:
        return self.cluster.url(self.name, user)

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(self.url, autocommit=True, prepare_threshold=None, client_encoding="utf8")

    def execute(self, sql: str, parameters: Any = None) -> list[tuple[Any, ...]]:
        """Runs a statement or a script as the superuser, and returns any rows."""
        with self.connect() as connection:
            cursor = connection.execute(sql, parameters)
            return cursor.fetchall() if cursor.description else []


@dataclass
class Cluster:
    folder: Path  # holds the socket, `data` and `log`
    port: int = 5432  # only names the socket, unless listen_addresses is set

    def url(self, database: str = "postgres", user: str = "postgres") -> str:
        return f"postgresql:///{database}?host={self.folder}&port={self.port}&user={user}"

    def create_database(self, script: str = "", options: str = "") -> Database:
        """Makes a database with a name of its own, and runs `script` in it."""
        database = Database(self, f"test_{next(_database_numbers)}")
        Database(self, "postgres").execute(f"CREATE DATABASE {database.name} {options}")
        if script:
            database.execute(script)
        return database

    def run(self, name: str, *arguments: str) -> None:
        command = [program(name), "-D", str(self.folder / "data"), *arguments]
        done = subprocess.run(
            command, user=SERVER_USER, cwd=self.folder, capture_output=True, text=True, check=False
        )
        if done.returncode:
            log = self.folder / "log"
            raise RuntimeError(f"{name} failed: {done.stderr}{log.read_text() if log.exists() else ''}")

    def start(self) -> None:
        options = f"-k {self.folder} -p {self.port}"
        self.run("pg_ctl", "-w", "-l", str(self.folder / "log"), "-o", options, "start")

    def stop(self, mode: str = "fast") -> None:
        if (self.folder / "data/postmaster.pid").exists():
            self.run("pg_ctl", "-w", "-m", mode, "stop")

    def restart(self) -> None:
        self.stop()
        self.start()


@contextlib.contextmanager
def _running(cluster: Cluster) -> Iterator[Cluster]:
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop("immediate")


@contextlib.contextmanager
def temporary_cluster(**settings: object) -> Iterator[Cluster]:
    """Starts a cluster that trusts every role. `settings` go in postgresql.conf."""
    settings = {"listen_addresses": "", "fsync": "off", "jit": "off", "timezone": "UTC", **settings}
    with server_folder() as folder:
        cluster = Cluster(folder, free_port() if settings["listen_addresses"] else 5432)
        cluster.run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        with (folder / "data/postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
        with _running(cluster):
            yield cluster


@contextlib.contextmanager
def hot_standby(primary: Cluster) -> Iterator[Cluster]:
    """Starts a streaming, read-only copy of `primary`."""
    with server_folder() as folder:
        standby = Cluster(folder, free_port())
        standby.run("pg_basebackup", "-d", primary.url(), "-R", "--checkpoint=fast", "--no-sync")
        with _running(standby):
            yield standby
