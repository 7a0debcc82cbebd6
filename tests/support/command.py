"""Running the built command."""

from __future__ import annotations

import json
import os
import select
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("QUERYGATE_BUILD", "build")
BINARY = BUILD / "querygate"
SANITIZED = os.environ.get("QUERYGATE_SANITIZE") == "1"


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self) -> Any:
        assert self.stdout, self.stderr
        return json.loads(self.stdout)

    @property
    def lines(self) -> list[Any]:
        """Standard output as JSON Lines."""
        return [json.loads(line) for line in self.stdout.split("\n")[:-1]]


def write_config(path: Path, **sections: Any) -> Path:
    """Writes a configuration file as JSON, which is YAML too."""
    path.write_text(json.dumps(sections, indent=2, ensure_ascii=False, default=str), encoding="utf-8")
    return path


def run(
    *arguments: object,
    stdin: str | bytes = b"",
    cwd: Path | None = None,
    env: dict[str, str] | None = None,
    timeout: float = 120,
) -> Outcome:
    """Runs querygate, with `env` added to the environment. A crash fails the test."""
    inherited = {name: value for name, value in os.environ.items() if name != "QUERYGATE_CONFIG"}
    done = subprocess.run(
        [BINARY, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        cwd=cwd,
        env=inherited | (env or {}),
        timeout=timeout,
        capture_output=True,
        check=False,
    )
    outcome = Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())
    crashed = outcome.status < 0 or "Sanitizer" in outcome.stderr or "runtime error:" in outcome.stderr
    assert not crashed, outcome
    return outcome


class Conversation:
    """A --batch command that is sent one line at a time, and must answer each before it gets the next."""

    def __init__(self, *arguments: object, cwd: Path) -> None:
        words = [BINARY, *map(str, arguments), "--batch"]
        self.process = subprocess.Popen(words, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self) -> Conversation:
        return self

    def __exit__(self, *_: object) -> None:
        with self.process:
            self.process.kill()

    def send(self, **line: object) -> None:
        self.process.stdin.write(json.dumps(line).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self) -> Any:
        assert select.select([self.process.stdout], [], [], 120)[0], "no answer came"
        return json.loads(self.process.stdout.readline())

    def say(self, **line: object) -> Any:
        self.send(**line)
        return self.receive()

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024
