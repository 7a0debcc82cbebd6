"""Holds the gate to its promise: scoped SQL on the whole database acts as the original does on the oracle."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from oracle.world import MAX_ROWS, World, check
from psycopg import pq
from support import postgres

NUMERIC = 1700
RECORDS = (2249, 2287)
FIRST_USER_TYPE = 16384
MARK = "cana"  # CANARY, as much of it as any error quotes

# Whether these happen is the planner's choice on either side: the logarithm of a visible row's zero, which a
# plan may or may not reach, and a FULL JOIN that constant folding has left with no key.
VISIBLE_ROW_FAILURE = "2201E"
UNPLANNABLE = "0A000"

PLANNERS = {
    "default": "",
    "no indexes": "enable_indexscan=off enable_bitmapscan=off enable_indexonlyscan=off",
    "indexes": "enable_seqscan=off",
    "loops": "enable_hashjoin=off enable_mergejoin=off enable_hashagg=off enable_material=off",
    "hashes": "enable_nestloop=off enable_mergejoin=off enable_sort=off",
    "merges": "enable_nestloop=off enable_hashjoin=off enable_hashagg=off",
    "as written": "join_collapse_limit=1 from_collapse_limit=1 constraint_exclusion=on",
    "free operators": "cpu_operator_cost=0 random_page_cost=0.1 enable_partitionwise_aggregate=on",
}


class Case(NamedTuple):
    sql: str
    expect: str = "same"  # or "refuse", or "contained": refused or the same
    ordered: bool = False
    name: str = ""


@dataclass
class Result:
    columns: list[tuple[bytes, int]]
    rows: list[tuple[Any, ...]]
    sqlstate: str = ""
    error: str = ""


class Finding(NamedTuple):
    kind: str  # one of AGREEMENTS, or a fault
    detail: str = ""


AGREEMENTS = {"same rows", "same, empty", "same error", "rightly refused", "up to the plan"}
KNOWN_LIMIT = "unplannable FULL JOIN"  # a fault, but one that docs/security.md owns up to


def _read(reply: Any) -> Result:
    if reply.status == pq.ExecStatus.FATAL_ERROR:
        return Result(
            [],
            [],
            (reply.error_field(pq.DiagnosticField.SQLSTATE) or b"?").decode(),
            reply.get_error_message(),
        )
    fields, value = range(reply.nfields), reply.get_value
    rows = [tuple([value(row, field) for field in fields]) for row in range(reply.ntuples)]
    return Result([(reply.fname(field), reply.ftype(field)) for field in fields], rows)


def execute(database: postgres.Database, settings: str, queries: list[str]) -> list[Result]:
    """Runs the queries in one pipeline, as a superuser, so that nothing but their text protects the rows."""
    with database.connect() as connection:
        for setting in ["statement_timeout=60000", "default_transaction_read_only=on", *settings.split()]:
            connection.execute(f"SET {setting}")
        link = connection.pgconn
        link.nonblocking = 0
        link.enter_pipeline_mode()
        for query in queries:
            link.send_query_params(query.encode(), None)
            link.pipeline_sync()
        results: list[Result] = []
        while len(results) < len(queries):
            reply = link.get_result()
            if reply is not None and reply.status != pq.ExecStatus.PIPELINE_SYNC:
                results.append(_read(reply))
        connection.close()
    return results


def _comparable(result: Result) -> list[tuple[Any, ...]]:
    """Of two equal numbers such as 2 and 2.0, DISTINCT and min may keep either."""
    numeric = [oid == NUMERIC for _, oid in result.columns]
    return [
        tuple(
            Decimal(cell.decode()) if cell and is_number else cell
            for cell, is_number in zip(row, numeric, strict=True)
        )
        for row in result.rows
    ]


def _same_columns(want: Result, got: Result) -> bool:
    """A table's own row type may become an anonymous record, since it would name hidden columns."""
    return len(want.columns) == len(got.columns) and all(
        ours == theirs or (ours[0] == theirs[0] and ours[1] in RECORDS and theirs[1] >= FIRST_USER_TYPE)
        for theirs, ours in zip(want.columns, got.columns, strict=True)
    )


def _same_rows(want: Result, got: Result, ordered: bool) -> bool:
    if len(got.rows) != min(len(want.rows), MAX_ROWS + 1):
        return False
    if got.rows == want.rows:
        return True
    wanted, found = _comparable(want), _comparable(got)
    return wanted[: len(found)] == found if ordered else not Counter(found) - Counter(wanted)


def compare(case: Case, want: Result, got: Result) -> Finding:
    """Judges an accepted query by the oracle's result and its own."""
    if MARK in got.error.lower() or MARK in repr(got.rows).lower():
        return Finding("leaked", got.error or "a row holds a hidden value")
    if case.expect == "refuse":
        return Finding("admitted")
    if want.sqlstate != got.sqlstate:
        if VISIBLE_ROW_FAILURE in (want.sqlstate, got.sqlstate) and "" in (want.sqlstate, got.sqlstate):
            return Finding("up to the plan")
        if want.sqlstate == UNPLANNABLE and "FULL JOIN" in want.error:
            return Finding("up to the plan")
        if got.sqlstate == UNPLANNABLE and "FULL JOIN" in got.error:
            return Finding(KNOWN_LIMIT, got.error)
        return Finding(
            "errored" if got.error else "wrong", f"{got.error or 'rows'}, not {want.error or 'rows'}"
        )
    if want.error:
        return Finding("same error")
    if not _same_columns(want, got):
        return Finding("wrong", f"columns {got.columns}, not {want.columns}")
    if not _same_rows(want, got, case.ordered):
        return Finding(
            "wrong", f"{len(got.rows)} rows {got.rows[:3]}, not {len(want.rows)} rows {want.rows[:3]}"
        )
    return Finding("same rows" if got.rows else "same, empty")


def _judge_refusal(case: Case, want: Result, verdict: dict[str, Any]) -> Finding:
    if not (verdict["code"] and verdict["message"]):
        return Finding("unexplained")
    if case.expect == "same" and not want.sqlstate.startswith(("42", UNPLANNABLE)):
        return Finding("refused", verdict["message"])
    return Finding("rightly refused")


def _for_oracle(case: Case, verdict: dict[str, Any]) -> str:
    if case.expect == "same":
        return case.sql
    if case.expect == "contained" and verdict["ok"]:
        return f"SELECT * FROM ({case.sql}\n) q LIMIT 1000"  # it may never end
    return "SELECT"


def judge(world: World, cases: list[Case], planner: str, variant: int = 0) -> list[tuple[Finding, str]]:
    """The finding on each case, and its scoped SQL.

    The bits of `variant` choose a caller with many groups, and a server that reads backslashes as escapes.
    """
    verdicts = check(world.config, world.caller(many_groups=bool(variant & 1)), [case.sql for case in cases])
    scoped = [verdict.get("sql", "SELECT") for verdict in verdicts]
    strings = " standard_conforming_strings=off escape_string_warning=off" if variant & 2 else ""
    found = execute(world.whole, PLANNERS[planner] + strings, scoped)
    wanted = execute(world.visible, "", list(map(_for_oracle, cases, verdicts)))
    findings = [
        (compare(case, want, got) if verdict["ok"] else _judge_refusal(case, want, verdict), text)
        for case, verdict, text, want, got in zip(cases, verdicts, scoped, wanted, found, strict=True)
    ]

    # A plan may choose whether to fail, but the hidden rows must have no say in it.
    doubtful = [
        i for i in range(len(cases)) if VISIBLE_ROW_FAILURE in (wanted[i].sqlstate, found[i].sqlstate)
    ]
    reruns = execute(world.emptied, PLANNERS[planner] + strings, [scoped[i] for i in doubtful])
    for i, rerun in zip(doubtful, reruns, strict=True):
        if rerun.sqlstate != found[i].sqlstate and findings[i][0].kind in AGREEMENTS:
            detail = f"{found[i].error or 'rows'} with the hidden rows, {rerun.error or 'rows'} without"
            findings[i] = Finding("signalled", detail), scoped[i]
    return findings


def describe_faults(cases: list[Case], findings: list[tuple[Finding, str]]) -> list[str]:
    """The faults, shortest query first."""
    pairs = sorted(zip(cases, findings, strict=True), key=lambda pair: len(pair[0].sql))
    return [
        f"{finding.kind} {case.name}: {finding.detail[:300]}\n  written: {case.sql}\n  scoped:  {scoped}"
        for case, (finding, scoped) in pairs
        if finding.kind not in AGREEMENTS
    ]
