"""A mistake in the policy stops every command with its line and cause, and never widens access."""

import pytest

SCHEMA = """
CREATE TABLE accounts (id int PRIMARY KEY, tenant_id int, phone text, code text, opened date);
CREATE TABLE orders (id int PRIMARY KEY, account_id int REFERENCES accounts, account_code text);
CREATE TABLE countries (id int PRIMARY KEY);
CREATE TABLE secrets (id int);
"""
ACCOUNTS = "accounts: {tenant_column: tenant_id}"


@pytest.fixture
def check_with(database, tmp_path, querygate):
    def check(lines):
        text = f"database: {{url: '{database.url}'}}\npolicy:\n" + "".join(f"  {line}\n" for line in lines)
        (tmp_path / "querygate.yaml").write_text(text)
        return querygate("check", "--tenant=1", "SELECT 1")

    return check


def assert_rejected(outcome, line, words):
    assert (outcome.status, outcome.stdout) == (2, ""), outcome
    assert f"querygate.yaml:{line}:" in outcome.stderr
    assert words in outcome.stderr


def accounts_with(keys):
    return [f"accounts: {{tenant_column: tenant_id, {keys}}}"]


def orders_via(keys):
    return [ACCOUNTS, "countries: {shared: true}", f"orders: {{via: {{{keys}}}}}"]


# The mistake is always in the last rule.
TABLE_MISTAKES = [
    (["acounts: {shared: true}"], "did you mean public.accounts"),
    (["a.b.c.d: {shared: true}"], "not a name"),
    ([ACCOUNTS, ACCOUNTS], "accounts"),
    ([ACCOUNTS, "public.ACCOUNTS: {shared: true}"], "has a rule already"),
    (["accounts:"], "no rule"),
    (["accounts: {}"], "no rule"),
    (["accounts: {shared: false}"], "no rule"),
    (["accounts: {shared: ture}"], "shared"),
    (["accounts: {filter: id > 0}"], "no rule"),
    (["accounts: {tenant_colum: tenant_id}"], "tenant_column"),
    (["accounts: {tenant_column: tenant}"], 'did you mean "tenant_id"'),
    (["accounts: {tenant_column: opened}"], "has type date"),
    (["accounts: {tenant_column: }"], "tenant_column"),
    (accounts_with("shared: true"), "both shared and scoped"),
    (accounts_with("hidden_columns: [phnoe]"), 'did you mean "phone"'),
    (accounts_with("hidden_columns: phone"), "hidden_columns"),
    (accounts_with("columns: [id, cod]"), 'did you mean "code"'),
    (accounts_with("groups: []"), "groups is empty"),
    (accounts_with("masks: {phon: \"'x'\"}"), 'did you mean "phone"'),
    (accounts_with("masks: [phone]"), "masks must map"),
    (accounts_with('masks: {phone: "right(phnoe, 4)"}'), "phnoe"),
    (accounts_with('masks: {phone: "phone, code"}'), "mask"),
    (accounts_with('masks: {phone: "phone FROM secrets"}'), "mask"),
    (accounts_with('masks: {phone: "max(phone)"}'), "mask"),
    (accounts_with("filter: opend IS NULL"), "opend"),
    (accounts_with("filter: opened IS"), "filter"),
    (accounts_with('filter: "true) OR (true"'), "filter"),
    (accounts_with('filter: "true UNION SELECT"'), "filter"),
    (accounts_with('filter: "true; SELECT 1"'), "filter"),
    (accounts_with('filter: "true ORDER BY 1"'), "filter"),
    (accounts_with('filter: ""'), "filter"),
    (orders_via("column: account_id"), "both column and table"),
    (orders_via("column: acount_id, table: accounts"), 'did you mean "account_id"'),
    (orders_via("column: account_id, table: secrets"), "not in the policy"),
    (orders_via("column: account_id, table: orders"), "circle"),
    (orders_via("column: account_id, table: countries"), "shared table"),
    (orders_via("column: account_code, table: accounts, references: code"), "not unique"),
]


@pytest.mark.parametrize(("rules", "words"), TABLE_MISTAKES, ids=[rules[-1] for rules, _ in TABLE_MISTAKES])
def test_a_mistake_in_a_rule(check_with, rules, words):
    assert_rejected(check_with(["tables:", *(f"  {rule}" for rule in rules)]), 3 + len(rules), words)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("max_row: 5", "max_rows"),
        ("max_rows: 0", "max_rows"),
        ("max_rows: 1e3", "max_rows"),
        ("missing_limit: allow", "refuse"),
        ("tenant_id_pattern: 'a)|(b'", "tenant_id_pattern"),
        ("functions: [public.nothing]", "no function public.nothing"),
    ],
)
def test_a_mistake_in_a_setting(check_with, setting, words):
    assert_rejected(check_with([f"tables: {{{ACCOUNTS}}}", setting]), 4, words)


def test_the_same_policy_without_mistakes_works(check_with):
    rules = orders_via("column: account_id, table: accounts")
    assert check_with(["tables:", *(f"  {rule}" for rule in rules)]).status == 0


def test_the_tenant_pattern_must_match_the_whole_tenant(check_with, querygate):
    assert check_with([f"tables: {{{ACCOUNTS}}}", "tenant_id_pattern: '1|2'"]).status == 0
    for tenant in ("12", "1\n", "x2"):
        outcome = querygate("check", f"--tenant={tenant}", "SELECT 1")
        assert outcome.status == 2
        assert "tenant_id_pattern" in outcome.stderr
