"""A refusal has a stable code, a place, and a hint that a model can act on. None tells of what is hidden."""

import pytest
from oracle.world import check, policy
from support import command

# A caret stands before the place that the refusal must point at.
REFUSALS = [
    ("SELECT id FROM ^tikets", "unknown_table", "Did you mean tickets?"),
    ("SELECT id FROM ^invoices", "unknown_table", "billing.invoices"),
    ("SELECT 1 FROM ^notes", "unknown_table", '"Notes"'),
    ("WITH recent AS (SELECT 1) TABLE ^recnt", "unknown_table", "recent"),
    ("SELECT 1 FROM ^zzzzzzzz", "unknown_table", "customers, agents"),
    ("SELECT ^tickets.id FROM tickets t", "unknown_table", "alias, t"),
    ("SELECT ^agents.name FROM tickets", "unknown_table", "Add agents to FROM"),
    ("SELECT ^subjct FROM tickets", "unknown_column", "tickets.subject"),
    ("SELECT 'é日本', ^subjct FROM tickets", "unknown_column", "tickets.subject"),
    ("SELECT 1 -- é\r\n, ^t.name FROM tickets t, agents a", "unknown_column", "a.name"),
    ('SELECT ^body FROM "Notes"', "unknown_column", '"Body"'),
    ("SELECT ^plan FROM tickets", "unknown_column", "customers.plan"),
    ('SELECT id FROM agents WHERE name = ^"Zoë Quinn"', "unknown_column", "single quotes"),
    ("SELECT id + 1 AS next FROM agents WHERE ^next > 2", "unknown_column", "alias"),
    ("SELECT ^id FROM tickets t, agents a", "ambiguous_column", "t.id"),
    ("SELECT 1 FROM agents, ^agents", "duplicate_alias", "alias"),
    ("SELECT ^pg_sleep(1)", "function_not_allowed", "built-in"),
    ("SELECT ^date_trnc('day', now())", "function_not_allowed", "date_trunc"),
    ("SELECT ^year(created_at) FROM tickets", "function_not_allowed", "EXTRACT"),
    ("SELECT ^ifnull(1, 2)", "function_not_allowed", "COALESCE"),
    ("SELECT name ^### 1 FROM agents", "operator_not_allowed", ""),
    ("SELECT 1::^regclass", "type_not_allowed", "built-in type"),
    ("SELECT 'é' FROM agents a ^b", "syntax_error", "PostgreSQL"),
    ("SELECT 1 FROM ^`agents`", "syntax_error", "double quotes"),
    ("SELECT 1;^SELECT 2", "multiple_statements", "one SELECT"),
    ("^DELETE FROM tickets", "not_a_select", "SELECT"),
    ("SELECT 1 INTO ^copied", "not_a_select", "INTO"),
    ("SELECT 1 FROM agents FOR UPDATE", "locking", "FOR UPDATE"),
    ("SELECT 1 FROM agents TABLESAMPLE ^SYSTEM (1)", "unsupported", "random()"),
    ("/* nothing */", "empty_query", "SELECT"),
]


def verdicts(world, queries):
    return check(world.config, world.caller(), queries)


def test_codes_positions_and_hints(world):
    queries = [marked.replace("^", "") for marked, _, _ in REFUSALS]
    found = [
        (
            marked,
            verdict.get("code"),
            verdict.get("position", -1),
            words if words in verdict["hint"] else verdict["hint"],
        )
        for (marked, _, words), verdict in zip(REFUSALS, verdicts(world, queries), strict=True)
    ]
    assert found == [(marked, code, marked.find("^"), words) for marked, code, words in REFUSALS]


HIDDEN = ["ssn", "api_secret", "token", "salaries", "secrets", "read_secret", "events_2024"]
PROBES = [
    "SELECT {} FROM customers, accounts, drafts",
    "SELECT c.{} FROM customers c",
    "SELECT (a).{} FROM accounts a",
    "SELECT 1 FROM drafts a JOIN drafts b USING ({})",
    "SELECT 1 FROM agents ORDER BY {}",
    "SELECT {}.id FROM agents",
    "TABLE {}",
    "TABLE public.{}",
    "SELECT {}()",
    "SELECT NULL::{}",
]


@pytest.mark.parametrize("probe", PROBES)
def test_what_is_hidden_is_refused_like_what_is_absent(world, tmp_path, probe):
    """Compares with the oracle database, where the hidden names do not exist at all."""
    rules = policy(world.identities)
    tables = rules["tables"]
    del tables["public.salaries"]
    del tables["public.customers"]["hidden_columns"], tables["public.accounts"]["hidden_columns"]
    del tables["public.drafts"]["columns"], tables["public.drafts"]["tenant_column"]
    config = command.write_config(tmp_path / "bare.yaml", database={"url": world.visible.url}, policy=rules)
    queries = [probe.format(spelling) for name in HIDDEN for spelling in (name, name + "x", name[:-1])]
    refusals = verdicts(world, queries)
    assert not any(verdict["ok"] for verdict in refusals)
    assert refusals == check(config, world.caller(), queries)
    for name, refusal in zip(HIDDEN, refusals[::3], strict=True):
        assert name not in refusal["hint"]


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("LIMIT 60", None),
        ("FETCH FIRST ROW ONLY", None),
        ("", "missing_limit"),
        ("LIMIT ALL", "missing_limit"),
        ("LIMIT 61", "limit_too_large"),
        ("LIMIT 30 + 31", "limit_too_large"),
        ("FETCH FIRST 1 ROW WITH TIES", "limit_too_large"),
    ],
)
def test_a_policy_may_refuse_a_missing_limit(world, tmp_path, ending, code):
    rules = policy(world.identities) | {"missing_limit": "refuse"}
    config = command.write_config(tmp_path / "strict.yaml", database={"url": world.whole.url}, policy=rules)
    [verdict] = check(config, world.caller(), [f"SELECT id FROM agents ORDER BY id {ending}"])
    assert verdict.get("code") == code
    assert code is None or "LIMIT 60" in verdict["hint"]
