"""A throwaway PgBouncer, in transaction mode, on a private Unix socket."""

from __future__ import annotations

import contextlib
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from support import postgres


def _is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


@contextlib.contextmanager
def pgbouncer(cluster: postgres.Cluster, pool_size: int = 2) -> Iterator[postgres.Cluster]:
    """Gives a stand-in for `cluster` whose url() goes through the pooler, as the superuser."""
    program = shutil.which("pgbouncer", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    if not program:
        raise RuntimeError("pgbouncer was not found: install it, or run `make test`")
    with postgres.server_folder() as folder:
        pooled = postgres.Cluster(folder)
        settings = folder / "pgbouncer.ini"
        settings.write_text(
            f"[databases]\n* = host={cluster.folder} port={cluster.port} user=postgres\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = {pooled.port}\nauth_type = any\n"
            f"pool_mode = transaction\ndefault_pool_size = {pool_size}\nmax_client_conn = 500\n"
            f"logfile = {folder}/log\n"
        )
        settings.chmod(0o644)
        with subprocess.Popen([program, "-q", settings], user=postgres.SERVER_USER, cwd=folder) as process:
            try:
                while not _is_listening(folder / f".s.PGSQL.{pooled.port}"):
                    if process.poll() is not None:
                        raise RuntimeError("pgbouncer did not start")
                    time.sleep(0.01)
                yield pooled
            finally:
                process.kill()
