"""What a call returns."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Scoped:
    """A query that passed the gate. `sql` is runnable as it stands."""

    sql: str
    no_access: bool


@dataclass(slots=True)
class Column:
    name: str
    type: str


@dataclass(slots=True)
class Answer:
    """Rows hold JSON's types, with Decimal for fractions, so that no digit is lost."""

    id: str
    sql: str
    scoped_sql: str
    attempts: int
    columns: list[Column]
    rows: list[list[Any]]
    truncated: bool
    no_access: bool


@dataclass(slots=True)
class Rewrite:
    """With `fallback`, the model gave nothing usable, and the only query is the question."""

    intent: str
    queries: list[str]
    fallback: bool


@dataclass(slots=True)
class SearchAnswer:
    """In `answer`, [1] cites the first of `sources`."""

    id: str
    answer: str | None
    citations: list[int]
    sources: list[dict[str, Any]]
    queries: list[str]
    partial: bool
    no_access: bool
    warnings: list[dict[str, str]]
