"""schema.sql three times: whole, without one caller's hidden rows, and without the columns too."""

from __future__ import annotations

import json
import string
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from psycopg import sql
from support import command, postgres

MAX_ROWS = 60
USER = "auth0|o'neil\\1"
SERVER_SETTINGS = {"log_min_messages": "fatal", "autovacuum": "off"}


@dataclass(frozen=True)
class Identities:
    """The type of the tenant and group columns, and the values in them."""

    tenant_type: str
    group_type: str
    tenants: tuple[str, str]  # the caller's, then another
    groups: list[str]  # sales, support, hr, then those that no row carries


def _script(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


def _uuids(count: int) -> list[str]:
    return [f"00000000-0000-4000-8000-{number:012x}" for number in range(10, 10 + count)]


# A wrongly quoted or split name would match the other tenant, or hr.
_AWKWARD_GROUPS = ["sales' OR ''='", 'hr,sup\\"port}', "hr", "hr\\", "NULL", "%", "{hr}", "HR", "h_"]

IDENTITIES = {
    "text": Identities("text", "text", ("o'ne\\il,", "o'neil,"), _AWKWARD_GROUPS),
    "uuid": Identities("uuid", "int", (_uuids(2)[0], _uuids(2)[1]), [str(number) for number in range(1, 10)]),
    "integer": Identities("bigint", "uuid", ("5000000007", "705032711"), _uuids(9)),
}


def policy(identities: Identities) -> dict[str, Any]:
    sales, _, hr = identities.groups[:3]
    by_group = {"tenant_column": "tenant_id", "group_column": "access_group"}
    by_tenant = {"tenant_column": "org_id"}
    tables = {
        "public.countries": {"shared": True},
        "public.customers": {**by_group, "hidden_columns": ["ssn"]},
        "public.agents": by_group,
        "public.tickets": by_group,
        'public."Notes"': by_group,
        "public.events": by_group,
        "billing.invoices": by_group,
        "public.accounts": {
            **by_tenant,
            "filter": "deleted_at IS NULL",
            "hidden_columns": ["api_secret"],
            # The second mask fails on hidden rows.
            "masks": {"phone": "'***' || right(phone, 4)", "pin": "(pin::int % 10)::text"},
        },
        "public.orders": {"via": {"column": "account_id", "table": "public.accounts"}},
        "public.order_lines": {"via": {"column": "order_id", "table": "public.orders"}},
        "public.documents": {**by_tenant, "group_column": "readers"},
        "public.drafts": {
            **by_tenant,
            "owner_column": "author",
            "columns": ["id", "author", "body", "words"],
        },
        "public.salaries": {**by_tenant, "groups": [hr]},
        "public.quotas": {**by_tenant, "groups": [hr, sales], "filter": "id < 7 OR id > 11"},
        "public.won_orders": by_tenant,
        "public.ticket_scores": by_group,
    }
    return {"max_rows": MAX_ROWS, "tenant_id_pattern": ".+", "functions": ["public.spy"], "tables": tables}


def schema(identities: Identities) -> str:
    def literals(type_name: str, **values: str) -> dict[str, str]:
        return {name: f"{sql.quote(value)}::{type_name}" for name, value in values.items()}

    tenant, other_tenant = identities.tenants
    sales, support, hr = identities.groups[:3]
    return string.Template(_script("schema.sql")).substitute(
        tenant_type=identities.tenant_type,
        group_type=identities.group_type,
        **literals(identities.tenant_type, tenant=tenant, other_tenant=other_tenant),
        **literals(identities.group_type, sales=sales, support=support, hr=hr),
        **literals("text", user=USER),
    )


@dataclass(frozen=True)
class Addition:
    """Objects and rules for one test, which would change how the gate treats every other."""

    sql: str = ""
    tables: dict[str, Any] = field(default_factory=dict)
    functions: tuple[str, ...] = ()


class World:
    def __init__(
        self,
        cluster: postgres.Cluster,
        folder: Path,
        identities: Identities,
        addition: Addition | None = None,
    ) -> None:
        addition = addition or Addition()
        self.identities = identities
        self.whole = cluster.create_database(f"{schema(identities)}; {addition.sql}; ANALYZE")
        # It keeps the whole database's statistics, so a query gets the same plan in both.
        self.emptied = cluster.create_database(_script("hidden_rows.sql"), f"TEMPLATE {self.whole.name}")
        self.visible = cluster.create_database(
            _script("hidden_columns.sql") + "; ANALYZE", f"TEMPLATE {self.emptied.name}"
        )
        self.config = folder / f"{self.whole.name}.yaml"
        rules = policy(identities)
        rules["tables"] |= addition.tables
        rules["functions"] += addition.functions
        command.write_config(self.config, database={"url": self.whole.url}, policy=rules)

    def caller(self, many_groups: bool = False) -> list[str]:
        """The caller's options. More groups show no more rows, but the planner tests a long list later."""
        groups = self.identities.groups[:2] + (self.identities.groups[3:] if many_groups else [])
        return [
            "--tenant",
            self.identities.tenants[0],
            "--user",
            USER,
            *(f"--group={name}" for name in groups),
        ]


def check(config: Path, caller: list[str], queries: list[str]) -> list[dict[str, Any]]:
    """The gate's verdict on each query."""
    lines = "".join(json.dumps({"sql": query}) + "\n" for query in queries)
    arguments = [str(command.BINARY), "check", "--batch", f"--config={config}", *caller]
    done = subprocess.run(arguments, input=lines.encode(), capture_output=True, check=False)
    verdicts = [json.loads(line) for line in done.stdout.splitlines()]
    if len(verdicts) != len(queries) or done.returncode not in (0, 1):
        raise RuntimeError(
            f"check exited with {done.returncode} after {len(verdicts)} lines: {done.stderr!r}"
        )
    return verdicts
