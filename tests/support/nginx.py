"""A throwaway nginx on loopback, balancing over replicas."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from support import postgres, server

TEMPORARY_PATHS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextlib.contextmanager
def balancer(ports: Sequence[int]) -> Iterator[server.Client]:
    """Its `upstream` and `location` are those of docs/deployment.md."""
    program = shutil.which("nginx", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    if not program:
        raise RuntimeError("nginx was not found: install it, or run `make test`")
    port = postgres.free_port()
    with tempfile.TemporaryDirectory(prefix="querygate-") as folder:
        settings = Path(folder, "nginx.conf")
        settings.write_text(f"""
            daemon off; master_process off; pid pid;
            events {{}}
            http {{
                access_log off;
                {" ".join(f"{name}_temp_path {name};" for name in TEMPORARY_PATHS)}
                upstream querygate {{
                    {" ".join(f"server 127.0.0.1:{replica};" for replica in ports)}
                    keepalive 64;
                }}
                server {{
                    listen 127.0.0.1:{port};
                    location / {{
                        proxy_pass http://querygate;
                        proxy_http_version 1.1;
                        proxy_set_header Connection "";
                        proxy_set_header X-Request-Id $request_id;
                        proxy_next_upstream error non_idempotent;
                    }}
                }}
            }}""")
        with subprocess.Popen([program, "-p", folder, "-c", settings, "-e", "log"]) as process:
            try:
                server.eventually(lambda: Path(folder, "pid").exists() or process.poll() is not None)
                if process.poll() is not None:
                    raise RuntimeError(f"nginx did not start: {Path(folder, 'log').read_text()}")
                yield server.Client(port)
            finally:
                process.kill()
