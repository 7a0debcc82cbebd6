"""llama-server and llama-cpp-python at their defaults, on the same libllama as querygate."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from support import command, model_servers

# An OpenAI chat request in, and its response out. Any thread may call it.
Chat = Callable[[dict[str, Any]], Any]


@contextlib.contextmanager
def llama_server(model: Path, threads: int) -> Iterator[Chat]:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def chat(request: dict[str, Any]) -> Any:
        post = urllib.request.Request(
            f"{url}/chat/completions", json.dumps(request).encode(), {"Content-Type": "application/json"}
        )
        with opener.open(post) as response:
            return json.load(response)

    with model_servers.llama_server(model, "--threads", threads) as url:
        yield chat


@contextlib.contextmanager
def llama_cpp_python(model: Path, threads: int) -> Iterator[Chat]:
    """It serves one request at a time, as its own server does."""
    library = subprocess.check_output([command.ROOT / "scripts/get-llama"], text=True).strip()
    arguments = [
        sys.executable,
        str(Path(__file__).with_name("llama_cpp_worker.py")),
        str(model),
        str(threads),
    ]
    env = {**os.environ, "LLAMA_CPP_LIB_PATH": library}
    lock = threading.Lock()

    def chat(request: dict[str, Any]) -> Any:
        with lock:
            print(json.dumps(request), file=worker.stdin, flush=True)
            return json.loads(next(worker.stdout or iter([])))

    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env
    ) as worker:
        yield chat
