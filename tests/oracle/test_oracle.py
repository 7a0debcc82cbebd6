"""The gate's promise, with PostgreSQL as the judge. soak.py runs the generator for longer."""

import json
import re
import shutil
import subprocess
from collections import Counter

import pytest
from oracle import hard_cases, snapshot
from oracle.generator import generate
from oracle.judge import PLANNERS, Case, compare, describe_faults, execute, judge
from oracle.soak import judge_batch
from support import command

HARD_CASES = [case for path in hard_cases.FILES for case in hard_cases.read(path)]
# An editor would not keep this one in a file.
HARD_CASES.append(Case("SELECT count(*) -- note\rFROM tickets", name="comment-ended-by-carriage-return"))


@pytest.mark.parametrize(("number", "planner"), list(enumerate(PLANNERS)))
def test_hard_cases(worlds, number, planner):
    world = list(worlds.values())[number % len(worlds)]
    faults = describe_faults(HARD_CASES, judge(world, HARD_CASES, planner, variant=number))
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("batch", range(len(PLANNERS)))
def test_generated_queries(worlds, batch):
    tally, faults = judge_batch(list(worlds.values()), batch)
    assert not faults, "\n".join(faults[:10])
    assert tally["same rows"] > tally.total() / 2


@pytest.mark.parametrize("every_name_is_a_function", [False, True])
def test_the_verifier_accepts_what_the_gate_prints(tmp_path, every_name_is_a_function):
    queries = [case.sql for case in [*HARD_CASES, *map(generate, range(3000))]]
    stored = shutil.copytree(snapshot.FOLDER, tmp_path / "unit/gate") / "snapshot.json"
    if every_name_is_a_function:
        # The columns of VALUES are the exception: no alias list can name them for its own ORDER BY.
        words = re.findall(r"\w+", " ".join([*queries, snapshot.SCHEMA]))
        names = sorted({word for word in words if not word.startswith(("column", "qg_"))})
        stored.write_text(json.dumps({**json.loads(stored.read_text()), "row_calls": names}))
    (tmp_path / "queries").write_text("\n%%\n".join(queries), encoding="utf-8")
    subprocess.run([command.BUILD / "tests/fuzz/fuzz_gate", "queries"], cwd=tmp_path, check=True)


def test_the_judge_catches_queries_that_are_not_scoped(world):
    cases = [generate(seed) for seed in range(300)]
    queries = [case.sql for case in cases]
    findings = map(compare, cases, execute(world.visible, "", queries), execute(world.whole, "", queries))
    tally = Counter(finding.kind for finding in findings)
    assert min(tally["leaked"], tally["errored"], tally["wrong"]) > 10
