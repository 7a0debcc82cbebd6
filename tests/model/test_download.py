"""scripts/get-model, against a stand-in for the model hub."""

import hashlib
import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support.real_model import SCRIPTS

WEIGHTS = bytes(range(256)) * 64
DEFAULT = "qwen2.5-coder-1.5b.gguf"


class Hub(BaseHTTPRequestHandler):
    """Serves `server.content` as the default model, and stops after `server.limit` bytes."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        content = self.server.content
        if content is None or not self.path.startswith("/Qwen/"):
            self.send_error(403)
            return
        start = int(re.findall(r"\d+", self.headers.get("Range", "0"))[0])
        self.server.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start : self.server.limit])


@pytest.fixture
def hub():
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.limit, server.starts = WEIGHTS, None, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def get_model(tmp_path, hub):
    """A copy of the script that expects WEIGHTS as its default model."""
    script = shutil.copytree(SCRIPTS, tmp_path / "scripts") / "get-model"
    pinned = re.findall(r"q4_k_m\.gguf \\\s+(\w{64})", script.read_text())[0]
    script.write_text(script.read_text().replace(pinned, hashlib.sha256(WEIGHTS).hexdigest()))
    env = {
        **os.environ,
        "QUERYGATE_CACHE": str(tmp_path),
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "no_proxy": "127.0.0.1",
    }
    return lambda *names: subprocess.run(
        [script, *names], env=env, capture_output=True, text=True, check=False
    )


def test_a_download_resumes_and_is_then_cached(tmp_path, hub, get_model):
    hub.limit = 1000
    assert get_model().returncode == 1
    hub.limit = None
    for _ in range(2):
        assert get_model().stdout == f"{tmp_path}/models/{DEFAULT}\n"
    assert hub.starts == [0, 1000]
    assert (tmp_path / "models" / DEFAULT).read_bytes() == WEIGHTS


def test_a_wrong_checksum_leaves_nothing_behind(tmp_path, hub, get_model):
    hub.content = WEIGHTS[::-1]
    done = get_model("qwen2.5-coder-1.5b")
    assert (done.returncode, done.stdout) == (1, "")
    assert "checksum" in done.stderr
    assert not list((tmp_path / "models").glob("*.gguf*"))


def test_it_says_so_when_it_goes_down_the_list(tmp_path, hub, get_model):
    hub.content = None
    cached = tmp_path / "models/smollm2-360m.gguf"
    cached.parent.mkdir()
    cached.touch()
    done = get_model()
    assert done.stdout == f"{cached}\n"
    assert "Could not get qwen2.5-coder-1.5b. Continuing with smollm2-1.7b." in done.stderr


def test_an_unknown_name_gets_the_choices(get_model):
    assert "choose from qwen2.5-coder-1.5b" in get_model("gpt").stderr
