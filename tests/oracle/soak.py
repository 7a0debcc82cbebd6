"""Judges many generated queries. It may be stopped at any time, and carries on from its state file.

PYTHONPATH=tests python -m oracle.soak --queries 1000000 --state soak.json
"""

from __future__ import annotations

import argparse
import json
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from oracle.generator import generate
from oracle.judge import AGREEMENTS, KNOWN_LIMIT, PLANNERS, describe_faults, judge
from oracle.world import IDENTITIES, SERVER_SETTINGS, World
from support import postgres

BATCH = 500


def judge_batch(worlds: list[World], number: int) -> tuple[Counter[str], list[str]]:
    """Every 96 batches go through each world, planner and variant together once."""
    cases = [generate(seed) for seed in range(number * BATCH, (number + 1) * BATCH)]
    planner = list(PLANNERS)[number % len(PLANNERS)]
    findings = judge(worlds[number % len(worlds)], cases, planner, variant=number + number // len(PLANNERS))
    faults = [f"[{planner}] {fault}" for fault in describe_faults(cases, findings)]
    return Counter(finding.kind for finding, _ in findings), faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--queries", type=int, default=1_000_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--state", type=Path, required=True, help="holds the counts so far")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="pause after this long")
    args = parser.parse_args()

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped too
    deadline = time.monotonic() + args.seconds
    tally: Counter[str] = Counter(json.loads(args.state.read_text()) if args.state.exists() else {})
    with tempfile.TemporaryDirectory() as folder, postgres.temporary_cluster(**SERVER_SETTINGS) as cluster:
        worlds = [World(cluster, Path(folder), identities) for identities in IDENTITIES.values()]
        while tally.total() < args.queries and time.monotonic() < deadline:
            counts, faults = judge_batch(worlds, (args.first_seed + tally.total()) // BATCH)
            sys.stdout.writelines(f"{fault}\n" for fault in faults)
            sys.stdout.flush()
            tally += counts
            pending = args.state.with_suffix(".new")
            pending.write_text(json.dumps(tally))
            pending.replace(args.state)
    print(f"{tally.total()} queries:", ", ".join(f"{count} {kind}" for kind, count in tally.most_common()))
    return 0 if set(tally) <= AGREEMENTS | {KNOWN_LIMIT} else 1


if __name__ == "__main__":
    sys.exit(main())
