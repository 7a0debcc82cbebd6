"""Real OpenAI-compatible servers on loopback. Each yields its URL."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from support.postgres import free_port
from support.scripted_model import ScriptedModel

CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("QUERYGATE_CACHE") or CACHE_HOME / "querygate")
LITELLM_VERSION = "1.108.22"
# What LiteLLM would otherwise download as it starts.
LITELLM_DOWNLOADS = (
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
)
PATIENCE_S = 300


def _answers(url: str) -> bool:
    with suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5):
        return True
    return False


@contextmanager
def _serving(command: list, health_path: str, env: dict | None = None) -> Iterator[str]:
    port = free_port()
    arguments = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(arguments, stdout=log, stderr=log, env={**os.environ, **(env or {})})
        try:
            deadline = time.monotonic() + PATIENCE_S
            while not _answers(f"http://127.0.0.1:{port}{health_path}"):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(
                        f"{command[0]} did not start: {log.read()[-4000:].decode(errors='replace')}"
                    )
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
            process.wait()


def find_llama_server() -> str | None:
    """The one that `scripts/get-llama server` built, or one on the PATH."""
    return next(map(str, CACHE.glob("llama.cpp-*/build/bin/llama-server")), None) or shutil.which(
        "llama-server"
    )


@contextmanager
def llama_server(model: Path, *options: object) -> Iterator[str]:
    with _serving([find_llama_server(), "--model", model, *options], "/health") as url:
        yield url


def _install_litellm() -> Path:
    """It pins a hundred packages, so it gets a virtual environment of its own."""
    venv = CACHE / f"litellm-{LITELLM_VERSION}"
    if not (venv / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run(
            [venv / "bin/pip", "install", "--quiet", "--no-compile", f"litellm[proxy]=={LITELLM_VERSION}"],
            check=True,
        )
        (venv / "installed").touch()
    return venv / "bin/litellm"


@contextmanager
def litellm(upstreams: dict[str, str], key: str) -> Iterator[str]:
    """Serves each name in `upstreams` from its URL, to clients that have `key`."""
    models = [
        {
            "model_name": name,
            "litellm_params": {"model": f"openai/{name}", "api_base": url, "api_key": "none"},
        }
        for name, url in upstreams.items()
    ]
    settings = {
        "model_list": models,
        "general_settings": {"master_key": key},
        "router_settings": {"num_retries": 0, "disable_cooldowns": True},
    }
    # Whatever else it sends beyond loopback ends at a stand-in for a proxy.
    with ScriptedModel() as dead_end, tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "litellm.yaml"
        config.write_text(json.dumps(settings))
        proxy = dead_end.url.removesuffix("/v1")
        env = {"http_proxy": proxy, "https_proxy": proxy, "all_proxy": proxy, "no_proxy": "127.0.0.1"}
        env |= {name.upper(): value for name, value in env.items()}
        env |= {f"LITELLM_LOCAL_{name}": "True" for name in LITELLM_DOWNLOADS}
        with _serving([_install_litellm(), "--config", config], "/health/liveliness", env) as url:
            yield url
