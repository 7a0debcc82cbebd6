"""The public query suites, where ../shared holds them. They are not part of this repository."""

import importlib
import json
import sys
from pathlib import Path
from typing import Any

CONFORMANCE = Path(__file__).resolve().parents[3] / "shared/conformance"
SUITES = CONFORMANCE / "suites"


def loader() -> Any:
    """The suites' own module for starting a cluster and loading them. Ends the benchmark if it is missing."""
    if not CONFORMANCE.is_dir():
        print(f"NOT RUN: this benchmark needs the suites in {SUITES}")
        sys.exit(0)
    sys.path.append(str(CONFORMANCE))
    return importlib.import_module("cluster")


def databases(family: str) -> list[Path]:
    return sorted(path.parent for path in SUITES.glob(f"{family}/*/schema.sql"))


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().split("\n") if line] if path.exists() else []


def as_lines(items: list[dict[str, Any]]) -> str:
    return "".join(json.dumps(item) + "\n" for item in items)


def print_table(header: list[str], rows: list[list[object]]) -> None:

    lines: list[list[object]] = [[*header], ["---"] * len(header), *rows]
    for row in lines:
        print("| " + " | ".join(map(str, row)) + " |")
