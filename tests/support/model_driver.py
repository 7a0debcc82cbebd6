"""The C model interface, called through tests/model/driver.c."""

import json
import os
import subprocess
from pathlib import Path

from support.command import BINARY

DRIVER = BINARY.with_name("model-driver")


class Model:
    """One process. Its configuration and saved prefixes are in `folder`."""

    def __init__(self, folder: Path, section: dict, env: dict | None = None):
        config = folder / "model.yaml"
        config.write_text(json.dumps({"model": section}))
        self.process = subprocess.Popen(
            [DRIVER, config],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env={**os.environ, "QUERYGATE_CACHE": str(folder), **(env or {})},
        )
        self.together([])  # by now it has read the file

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()
        assert self.process.returncode == 0

    def together(self, calls: list[dict]) -> list[dict]:
        print(json.dumps(calls), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def generate(self, *messages: str, **fields) -> dict:
        return self.together([{"messages": messages, **fields}])[0]

    def measure(self, text: str) -> dict:
        return self.together([{"measure": text}])[0]
