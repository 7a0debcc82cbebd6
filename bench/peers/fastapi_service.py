"""POST /v1/run as a careful Python team would write it: FastAPI, Pydantic, sqlglot and psycopg.

It does querygate's work: checks a JWT, holds the body to a contract, binds every name, allowlists tables and
functions, scopes and bounds the query, parses the final text to check it again, runs it read-only with a
timeout, commits an audit record before it answers, and logs a line. It gets the same economies too: verified
tokens are remembered, audit commits are grouped, session settings are made once, and a query is one round
trip. Neither side remembers verdicts.

With LEAN=1 it does less than querygate: it binds no names, so it could hide no column, and checks only once.
"""

from __future__ import annotations

import asyncio
import contextlib
import functools
import json
import os
import sqlite3
import sys
import time
import uuid
from collections.abc import AsyncIterator
from typing import Annotated, Any

import jwt
import sqlglot
from fastapi import FastAPI, HTTPException, Request, Response
from psycopg import AsyncConnection
from psycopg_pool import AsyncConnectionPool
from pydantic import BaseModel, ConfigDict, StringConstraints
from sqlglot import exp
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema

MAX_ROWS = 1000
LEAN = os.environ.get("LEAN") == "1"
TABLES = {"orders": {"id": "int", "status": "text", "total": "numeric", "placed_at": "timestamptz"}}
SCHEMA = MappingSchema(dict(TABLES), dialect="postgres")
FUNCTIONS = (exp.Count, exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Cast, exp.Coalesce, exp.And, exp.Or)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    sql: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=65536)]
    tenant_id: str | None = None


@functools.lru_cache(maxsize=4096)
def verify(token: str) -> dict[str, Any]:
    secret = os.environ["QUERYGATE_JWT_SECRET"]
    return jwt.decode(token, secret, ["HS256"], options={"require": ["exp"]}, audience="querygate")


def identify(request: Request, tenant: str | None) -> dict[str, Any]:
    try:
        claims = verify(request.headers.get("Authorization", "").removeprefix("Bearer "))
    except jwt.PyJWTError as error:
        raise HTTPException(401) from error
    if claims["exp"] < time.time():
        raise HTTPException(401)
    if tenant not in (None, claims["tenant_id"]):
        raise HTTPException(403)
    return claims


def parse_read(sql: str) -> tuple[exp.Select, list[exp.Table]]:
    (query,) = sqlglot.parse(sql, read="postgres")
    if not isinstance(query, exp.Select):
        raise ValueError("only a SELECT may run")
    tables = []
    for node in query.walk():
        if isinstance(node, exp.Func) and not isinstance(node, FUNCTIONS):
            raise ValueError("function not allowed")
        if isinstance(node, exp.Table):
            if node.name not in TABLES:
                raise ValueError("unknown table")
            tables.append(node)
    return query, tables


def rule(tenant: str, groups: list[str]) -> exp.Where:
    is_tenants = exp.EQ(this=exp.column("tenant_id"), expression=exp.Literal.string(tenant))
    is_teams = exp.In(this=exp.column("team"), expressions=[exp.Literal.string(group) for group in groups])
    return exp.Where(this=exp.And(this=is_tenants, expression=is_teams))


def scope(sql: str, tenant: str, groups: list[str]) -> str:
    """Builds from nodes and never copies the tree, which is the fast way to use sqlglot."""
    query, tables = parse_read(sql)
    if not LEAN:
        qualify(query, dialect="postgres", schema=SCHEMA, quote_identifiers=False)
    for table in tables:
        source = exp.From(this=exp.Table(this=exp.to_identifier(table.name)))
        rows = exp.Select(expressions=[exp.Star()], from_=source, where=rule(tenant, groups))
        table.replace(
            exp.Subquery(this=rows, alias=exp.TableAlias(this=exp.to_identifier(table.alias_or_name)))
        )
    if not query.args.get("limit"):
        query.set("limit", exp.Limit(expression=exp.Literal.number(MAX_ROWS + 1)))
    return query.sql(dialect="postgres", copy=False)


def check_again(scoped: str, tenant: str, groups: list[str]) -> None:
    for table in parse_read(scoped)[1]:
        if not table.parent_select or table.parent_select.args.get("where") != rule(tenant, groups):
            raise ValueError("a table is not scoped")


class Audit:
    """Records that arrive during one commit share the next."""

    def __init__(self, path: str) -> None:
        self.database = sqlite3.connect(path, timeout=30, check_same_thread=False)
        self.database.execute("PRAGMA synchronous = FULL")
        self.waiting: asyncio.Queue[tuple[tuple[Any, ...], asyncio.Future[None]]] = asyncio.Queue()

    async def append(self, *record: Any) -> None:
        durable = asyncio.get_running_loop().create_future()
        self.waiting.put_nowait((record, durable))
        await durable

    def commit(self, records: list[tuple[Any, ...]]) -> None:
        with self.database:
            self.database.executemany("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?)", records)

    async def write(self) -> None:
        while True:
            batch = [await self.waiting.get()]
            batch += [self.waiting.get_nowait() for _ in range(self.waiting.qsize())]
            await asyncio.to_thread(self.commit, [record for record, _ in batch])
            for _, durable in batch:
                durable.set_result(None)


async def prepare_session(connection: AsyncConnection[Any]) -> None:
    await connection.execute("SET default_transaction_read_only = on; SET statement_timeout = 10000")


@contextlib.asynccontextmanager
async def lifespan(service: FastAPI) -> AsyncIterator[None]:
    service.state.audit = Audit(os.environ["AUDIT_PATH"])
    writer = asyncio.create_task(service.state.audit.write())
    options = {"autocommit": True, "prepare_threshold": None}
    async with AsyncConnectionPool(
        os.environ["DATABASE_URL"], min_size=8, kwargs=options, configure=prepare_session, open=False
    ) as service.state.pool:
        yield
    writer.cancel()


app = FastAPI(lifespan=lifespan)


@app.post("/v1/run")
async def run(body: Body, request: Request) -> Response:
    claims = identify(request, body.tenant_id)
    answer: dict[str, Any] = {"id": str(uuid.uuid4()), "sql": body.sql}
    scoped = None
    try:
        scoped = scope(body.sql, claims["tenant_id"], claims["groups"])
        if not LEAN:
            check_again(scoped, claims["tenant_id"], claims["groups"])
    except (ValueError, sqlglot.errors.SqlglotError) as error:
        answer |= {"status": "blocked", "message": str(error)}
    else:
        async with app.state.pool.connection() as connection:
            cursor = await connection.execute(scoped)
            rows = await cursor.fetchall()
        columns = [column.name for column in cursor.description]
        answer |= {"status": "answered", "columns": columns, "rows": rows[:MAX_ROWS]}
        answer["truncated"] = len(rows) > MAX_ROWS
    text = json.dumps(answer, default=str)
    caller = (claims["tenant_id"], claims["sub"], json.dumps(claims["groups"]))
    await app.state.audit.append(answer["id"], time.time(), *caller, body.sql, scoped, text)
    print(json.dumps({"time": time.time(), "id": answer["id"], "caller": caller}), file=sys.stderr)
    return Response(text, media_type="application/json")
