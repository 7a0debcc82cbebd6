"""The gate's promise, with PostgreSQL as the judge. soak.py runs the generator for longer."""

from collections import Counter

import pytest
from oracle import hard_cases
from oracle.generator import generate
from oracle.judge import PLANNERS, Case, compare, describe_faults, execute, judge
from oracle.soak import judge_batch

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


def test_the_judge_catches_queries_that_are_not_scoped(world):
    cases = [generate(seed) for seed in range(300)]
    queries = [case.sql for case in cases]
    findings = map(compare, cases, execute(world.visible, "", queries), execute(world.whole, "", queries))
    tally = Counter(finding.kind for finding in findings)
    assert min(tally["leaked"], tally["errored"], tally["wrong"]) > 10
