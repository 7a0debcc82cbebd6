"""Printing and then parsing gives the same tree, as PostgreSQL analyses it, where nothing is scoped."""

import re

import pytest
from oracle import hard_cases
from oracle.generator import generate
from oracle.world import check, policy
from support import command

ANALYSE = """
CREATE FUNCTION pg_temp.analysed(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE tree text;
BEGIN
    EXECUTE 'CREATE TEMP VIEW probe AS ' || query;
    SELECT replace(ev_action, ':relid ' || ev_class, '') INTO tree
    FROM pg_rewrite WHERE ev_class = 'pg_temp.probe'::regclass;
    RAISE 'undo the view';
EXCEPTION WHEN OTHERS THEN
    RETURN tree;
END $$"""

_NAME = r"(?:\\.|[^\\{}])*"
# What records only how the query was spelled: places, aliases, and the choice between equal syntaxes.
SPELLING = re.compile(
    rf" :(?:alias|eref|join_using_alias) (?:<>|\{{ALIAS{_NAME}\}})"
    r"| :(?:\w*location|stmt_len|list_start|list_end|row_format|\w+format|isNatural|var\w+syn) \S*?(?=[ }])"
)


def shapes(connection, *queries):
    """None for a query that PostgreSQL rejects."""
    trees = connection.execute(
        "SELECT pg_temp.analysed(query) FROM unnest(%s::text[]) query", [list(queries)]
    )
    return [tree and SPELLING.sub("", tree) for (tree,) in trees]


@pytest.fixture
def connection(world):
    with world.visible.connect() as opened:
        opened.execute(ANALYSE)
        yield opened


def constructs(sql):
    return len(re.findall(r"(?i)\b(?:select|table|filter|case(?!\"))\b", sql))


def test_printing_then_parsing_gives_the_same_tree(world, connection, tmp_path):
    rules = policy(world.identities)
    rules["tables"] = {name: {"shared": True} for name in rules["tables"] if name != "public.salaries"}
    config = command.write_config(tmp_path / "shared.yaml", database={"url": world.visible.url}, policy=rules)
    cases = [case for path in hard_cases.FILES for case in hard_cases.read(path) if case.expect == "same"]
    queries = [
        f"SELECT FROM ({case.sql}\n) outermost LIMIT 1" for case in [*cases, *map(generate, range(400))]
    ]
    printed = [verdict.get("sql", "") for verdict in check(config, [], queries)]

    # Where the gate adds a subquery or a guard, the tree is meant to change. test_oracle.py judges those.
    pairs = [
        pair for pair in zip(queries, printed, strict=True) if constructs(pair[0]) == constructs(pair[1])
    ]
    assert len(pairs) > 0.7 * len(queries)
    trees = [shapes(connection, *pair) for pair in pairs]
    changed = ["\n".join(pair) for pair, (before, after) in zip(pairs, trees, strict=True) if before != after]
    assert not changed, "\n\n".join(sorted(changed, key=len)[:10])
    assert trees.count([None, None]) < 0.05 * len(pairs)


def test_trees_differ_by_meaning_and_not_by_spelling(connection):
    first, respelled, regrouped = shapes(
        connection,
        "SELECT id - manager_id - 1 AS n FROM agents",
        "SELECT (a.id - a.manager_id) - 1 n FROM public.agents a",
        "SELECT id - (manager_id - 1) AS n FROM agents",
    )
    assert first == respelled != regrouped
