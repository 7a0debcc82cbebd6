"""Real models, downloaded on first use."""

import subprocess
from functools import cache
from pathlib import Path

SCRIPTS = Path(__file__).parents[2] / "scripts"


def _run(script: str, *arguments: str) -> Path:
    return Path(subprocess.check_output([SCRIPTS / script, *arguments], text=True).strip())


@cache
def small_model() -> Path:
    """Quick, and too weak for a test to rely on what it says."""
    return _run("get-model", "smollm2-135m")


@cache
def strongest_model() -> Path:
    return _run("get-model")


def small_model_config() -> dict:
    """A configuration's `model` section. Two threads would spin against each other on a busy machine."""
    return {"path": str(small_model()), "threads": 1, "save_prefixes": False}
