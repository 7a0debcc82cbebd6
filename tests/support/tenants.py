"""A service with 50 tenants whose every row names its tenant, so that a row out of place shows."""

from __future__ import annotations

import contextlib
import itertools
import json
import re
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import command, server
from support.scripted_model import Reply, ScriptedModel

NAMES = [f"tenant{number:02}" for number in range(50)]
MARK = re.compile(r"tenant\d\d")
SCHEMA = """
CREATE TABLE tickets (id int PRIMARY KEY, owning_org text, team text, subject text, ssn text);
INSERT INTO tickets
SELECT n, org, (ARRAY['support', 'billing'])[1 + n / 50 % 2], 'Ticket ' || n || ' of ' || org, 'ssn-' || n
FROM generate_series(0, 999) n, concat('tenant', to_char(n % 50, 'FM00')) org;
CREATE TABLE salaries AS SELECT DISTINCT owning_org, 100 AS amount FROM tickets;
CREATE TABLE articles AS
SELECT id, owning_org, 'Refunds at ' || owning_org || ' take ' || id || ' days.' AS body
FROM tickets LIMIT 100;
ALTER TABLE articles ADD PRIMARY KEY (id),
  ADD words tsvector GENERATED ALWAYS AS (to_tsvector('english', body)) STORED;
CREATE INDEX ON articles USING gin (words);
CREATE TABLE members (login text, tenant_id text, groups text[]);
INSERT INTO members VALUES ('ann', 'tenant01', '{support}'), ('ann', 'tenant02', '{support,billing}');
ANALYZE;
"""
# Callers cannot see this column, so a response that names it has given away scoped SQL.
RULE_COLUMN = "owning_org"
RULE = {"tenant_column": RULE_COLUMN, "hidden_columns": [RULE_COLUMN]}
POLICY: dict[str, Any] = {
    "tenant_id_pattern": r"tenant\d\d",
    "tables": {
        "public.tickets": {**RULE, "group_column": "team", "hidden_columns": [RULE_COLUMN, "ssn"]},
        "public.salaries": {**RULE, "groups": ["hr"]},
        "public.articles": RULE,
    },
}
DOCUMENTS = {"table": "public.articles", "id_column": "id", "text_column": "body", "vector_column": "words"}
FIRST_TICKET = "SELECT subject FROM tickets ORDER BY id LIMIT 1"
ENDLESS = (
    "WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless) SELECT count(*) FROM endless"
)
HANG = "please hang"


def token(tenant: str = NAMES[1], user: str = "ann", *groups: str, **claims: Any) -> str:
    return server.mint(tenant, user, ["support", *groups], **claims)


class Model(ScriptedModel):
    """Gives each pipeline a fitting reply, and holds a question that says HANG until `release` is set."""

    def __init__(self) -> None:
        super().__init__(default=self._reply)
        self.release = threading.Event()
        self._serials = itertools.count()

    def _reply(self, request: dict[str, Any]) -> Reply:
        system, last = request["messages"][0]["content"], request["messages"][-1]["content"]
        if "PostgreSQL" in system:
            text = FIRST_TICKET
        elif "response_format" in request:
            # No two generations agree, so a cache entry that crosses tenants shows.
            queries = [f"refunds policy serial {next(self._serials)}", "how long refunds take"]
            text = json.dumps({"intent": "factual", "queries": queries})
        else:
            text = f"Refunds are slow at {' '.join(sorted(set(MARK.findall(last))))} [1]."
        return Reply(text, piece=32, hold=self.release if HANG in last else None)


def sections(url: str, model: ScriptedModel | None) -> dict[str, Any]:
    patient = {"timeout_ms": server.PATIENCE_S * 1000}
    usual: dict[str, Any] = {"database": {"url": url, **patient}, "policy": POLICY, "auth": server.AUTH}
    if model:
        usual |= {"model": model.config, "rewrite": patient, "search": {"documents": DOCUMENTS}}
    return usual


@contextlib.contextmanager
def configured(url: str, scripted: ScriptedModel | None = None, **changes: Any) -> Iterator[Path]:
    """Writes a configuration in a folder of its own. Each of `changes` is merged into its section."""
    usual = sections(url, scripted)
    merged = {name: {**usual.get(name, {}), **changes.get(name, {})} for name in {*usual, *changes}}
    with tempfile.TemporaryDirectory(prefix="querygate-") as folder:
        yield command.write_config(Path(folder) / "querygate.yaml", **merged)
