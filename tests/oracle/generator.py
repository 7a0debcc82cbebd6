"""Seeded random queries over schema.sql. Each has one right answer, whatever the plan."""

from __future__ import annotations

import functools
import random
import string
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from oracle import vocabulary as words
from oracle.judge import Case

OUTPUT_KINDS = ["int", "int", "int", "text", "bool", "number", "float", "day", "moment"]
JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]
SET_OPERATIONS = ["UNION ALL", "UNION ALL", "UNION", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"]
SHARED_NAMES = {"key": "id", "int": "id", "number": "total", "float": "total", "day": "at", "moment": "at"}
# Names that the gate may want for itself, or that mean something else already.
TRICKY_ALIASES = ["accounts", "orders", "tickets", "secrets", '"T 1"', "qg_1", "qg_via1", "qg_visible"]


class Column(NamedTuple):
    sql: str
    kind: str
    name: str = ""  # where the name alone may mean this column


@dataclass
class Source:
    """An item in FROM."""

    sql: str
    columns: list[Column]  # reached through an alias
    star: list[Column]  # what * gives, and so what bare names mean
    keys: list[tuple[list[Column], list[Column]]] = field(default_factory=list)  # and what each determines


@dataclass
class Scope:
    columns: list[Column]
    outer: list[Column]
    grouped_rows: Scope | None = None  # what aggregates range over, where they are allowed


class Query(NamedTuple):
    sql: str
    kinds: list[str]
    ordered: bool = False


@functools.cache
def _split(form: str) -> list[tuple[str, str | None]]:
    return [(text, kind) for text, kind, _, _ in string.Formatter().parse(form)]


def _wider(kind: str) -> str:
    return words.WIDER.get(kind, kind)


def _fitting(columns: list[Column], kind: str) -> list[Column]:
    return [column for column in columns if column.kind == kind or words.WIDER.get(column.kind) == kind]


def _common_kind(left: str, right: str) -> str | None:
    if left == right:
        return left
    if _wider(left) == _wider(right):
        return _wider(left)
    return (
        left if words.CONVERTED.get(right) == left else right if words.CONVERTED.get(left) == right else None
    )


def _qualified(columns: list[Column]) -> list[Column]:
    """The columns as a subquery sees them, where its own might take their bare names."""
    return [Column(column.sql, column.kind) for column in columns if "." in column.sql]


class Generator:
    """Writes one query. `budget` counts down the tables that it may still read."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.budget = self.pick([1, 2, 2, 3, 3, 4, 5])
        self.aliases: set[str] = set()
        self.ctes: list[tuple[str, list[str]]] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def alias(self, wanted: str = "") -> str:
        name = wanted or (self.pick(TRICKY_ALIASES) if self.chance(0.1) else "")
        if not name or name in self.aliases:
            name = f"t{len(self.aliases)}"
        self.aliases.add(name)
        return name

    # Expressions

    def fill(self, form: str, scope: Scope, depth: int) -> str:
        return "".join(
            [text + self.expression(kind, scope, depth) if kind else text for text, kind in _split(form)]
        )

    def form(self, forms: list[str], scope: Scope) -> str:
        """Prefers a form whose operands the scope has columns for."""
        kinds = {column.kind for column in scope.columns} | {"bool", "int", None}
        for _ in range(5):
            form = self.pick(forms)
            if all(kind in kinds or kind == "text" for _, kind in _split(form)):
                break
        return form

    def leaf(self, kind: str, scope: Scope) -> str:
        if scope.grouped_rows and kind in words.AGGREGATES and self.chance(0.5):
            return self.fill(self.form(words.AGGREGATES[kind], scope.grouped_rows), scope.grouped_rows, 1)
        near, far = _fitting(scope.columns, kind), _fitting(scope.outer, kind)
        columns = far if far and (not near or self.chance(0.25)) else near
        if not columns or self.chance(0.05):
            return self.pick(words.CONSTANTS[kind])
        column = self.pick(columns)
        return column.name if column.name and self.chance(0.3) else column.sql

    def expression(self, kind: str, scope: Scope, depth: int) -> str:
        if kind in ("int", "bool") and self.budget > 0 and self.chance(0.12):
            return self.sublink(kind, scope)
        if kind == "bool" and depth >= 0 and not (_fitting(scope.columns, kind) and self.chance(0.4)):
            return self.fill(self.form(words.FORMS[kind], scope), scope, depth - 1)
        if (
            depth > 0
            and kind in words.FORMS
            and self.chance(0.6 if kind in ("int", "text", "float") else 0.15)
        ):
            form = self.form(words.FORMS[kind], scope)
            if "SELECT" in form:
                scope = Scope(_qualified(scope.columns), scope.outer)
                form = form.replace("{divisor}", self.leaf("divisor", scope))
            return self.fill(form, scope, depth - 1)
        return self.leaf(kind, scope)

    def condition(self, scope: Scope) -> str:
        parts = [self.expression("bool", scope, 2) for _ in range(self.pick([1, 1, 1, 2]))]
        if self.chance(0.03):
            # Beside a test that only a hidden row passes, failing would tell of that row.
            form = self.pick(["{}", "{{key}} = 4 AND {}", "{{key}} = 4 AND {}", "({{key}} <> 4 OR {})"])
            parts.append(self.fill(form.format(self.pick(words.FAILING_CONDITIONS)), scope, 0))
        return " AND ".join(parts)

    def sublink(self, kind: str, scope: Scope) -> str:
        outer = _qualified(scope.columns) + scope.outer
        if kind == "int":
            form = self.pick(
                ["({} ORDER BY 1 LIMIT 1)", "(SELECT max(x) FROM ({}) x(x))", "cardinality(ARRAY({}))"]
            )
            # The planner turns max into a condition, which it pushes into the arms of a UNION ALL.
            write = self.set_operation if "max" in form and self.budget > 1 else self.select
            return form.format(write(outer, ["int"]).sql)
        if self.chance(0.4):
            return f"{self.pick(['', 'NOT '])}EXISTS ({self.query(outer).sql})"
        kinds = self.pick([["int"], ["int"], ["int"], ["text"], ["int", "text"], ["number"], ["float"]])
        left = ", ".join(self.expression(kind, scope, 1) for kind in kinds)
        operator = self.pick(["IN", "IN", "IN", "NOT IN", "< ANY", ">= ALL"])
        right = self.query(outer if self.chance(0.4) else [], self.convertible(kinds))
        return f"(({left}) {operator} ({right.sql}))"

    def window(self, scope: Scope) -> str:
        partition = f"PARTITION BY {self.expression('int', scope, 1)} + 0 " if self.chance(0.2) else ""
        if not partition and self.chance(0.6):
            partition = f"PARTITION BY {self.leaf(self.pick(['int', 'text', 'divisor']), scope)} "
        function = self.fill(self.pick(words.WINDOW_FUNCTIONS), scope, 1)
        key = self.expression("int", scope, 1)
        return f"{function} OVER ({partition}ORDER BY {key}{self.pick(words.FRAMES)})"

    def convertible(self, kinds: list[str]) -> list[str]:
        """The same kinds, or narrower ones that PostgreSQL converts to them unasked."""
        narrower = {wide: narrow for narrow, wide in words.CONVERTED.items()}
        return [narrower.get(kind, kind) if self.chance(0.7) else kind for kind in kinds]

    # FROM

    def named(self, sql: str, alias: str, pairs: list[tuple[str, str]]) -> Source:
        columns = [Column(f"{alias}.{name}", kind, name) for name, kind in pairs]
        return Source(sql, columns, columns)

    def renamed(self, sql: str, kinds: list[str]) -> Source:
        """Gives the columns names that other tables have too, so that USING can join them."""
        alias = self.alias()
        names = [f"c{number}" for number in range(len(kinds))]
        names[0] = SHARED_NAMES.get(kinds[0], "c0")
        return self.named(f"{sql} {alias}({', '.join(names)})", alias, list(zip(names, kinds, strict=True)))

    def table(self) -> Source:
        name, key, text = self.pick(words.TABLES)
        pairs = [(column, kind) for column, kind in (pair.split(":") for pair in text.split())]
        key_places = [place for place, (column, _) in enumerate(pairs) if column in key.split()]
        own_name = name.removeprefix("billing.")
        alias = self.alias(own_name if self.chance(0.25) and own_name != "countries" else "")
        full_name = name if "." in name else f"public.{name}"
        sql = full_name if self.chance(0.1) or any(name == cte for cte, _ in self.ctes) else name
        if alias != own_name:
            sql += f" {alias}"
            if self.chance(0.06):
                new_names = ["access_group", "tenant_id"] if "tenant_id" not in text else ["org_id", "ssn"]
                pairs[:2] = [(new, kind) for new, (_, kind) in zip(new_names, pairs, strict=False)]
                sql += f"({', '.join(new_names)})"
        prefix = full_name if alias == own_name and self.chance(0.3) else alias
        source = self.named(("ONLY " if self.chance(0.02) else "") + sql, prefix, pairs)
        if (
            self.chance(0.1) and "(" not in sql
        ):  # the gate refuses the whole row of a table with renamed columns
            whole_row = self.pick(
                [f"({alias}.*)::text", f"to_jsonb({alias}.*)::text", f"ROW({alias}.*)::text"]
            )
            source.columns = [*source.columns, Column(whole_row, "text")]
        if key_places:
            source.keys = [([source.columns[place] for place in key_places], source.columns)]
        return source

    def source(self, outer: list[Column], left: list[Column]) -> Source:
        """`left` holds the columns that it may use as a LATERAL item."""
        if left and self.chance(0.15):
            scope = Scope(_qualified(left), outer)
            form, kinds = self.pick(words.ROW_SOURCES)
            return self.renamed(self.fill(form, scope, 1), kinds)
        if self.ctes and self.chance(0.6):
            self.budget -= 1
            return self.renamed(*self.pick(self.ctes))
        if self.budget > 0 and self.chance(0.3):
            lateral = bool(left) and self.chance(0.5)
            query = self.query(outer + _qualified(left) if lateral else outer)
            return self.renamed(f"{'LATERAL ' if lateral else ''}({query.sql})", query.kinds)
        self.budget -= 1
        return self.table()

    def scope(self, source: Source, outer: list[Column]) -> Scope:
        names = [column.name for column in source.star]
        bare = {column.sql for column in source.star if names.count(column.name) == 1}
        columns = [
            column if column.sql in bare else Column(column.sql, column.kind) for column in source.columns
        ]
        return Scope(columns + [column for column in source.star if column.sql == column.name in bare], outer)

    def join_using(self, left: Source, kind: str, right: Source, both: Source) -> Source | None:
        def unique(source: Source) -> dict[str, str]:
            names = [column.name for column in source.star]
            return {column.name: column.kind for column in source.star if names.count(column.name) == 1}

        ours, theirs = unique(left), unique(right)
        merged = [
            Column(name, common, name)
            for name in ours
            if name in theirs and (common := _common_kind(ours[name], theirs[name])) and common != "other"
        ]
        if not merged:
            return None
        column = self.pick(merged)
        shared = {each.name for each in left.star} & {each.name for each in right.star}
        natural = shared == {column.name} and self.chance(0.5)
        tail = f"NATURAL {kind} {right.sql}" if natural else f"{kind} {right.sql} USING ({column.name})"
        star = [column, *(each for each in both.star if each.name != column.name)]
        return replace(both, sql=f"{left.sql} {tail}", star=star)

    def join_key(self, source: Source, kind: str) -> str | None:
        """An expression that depends on this side alone."""
        columns = _fitting(_qualified(source.columns), kind)
        if not columns:
            return None
        budget, self.budget = self.budget, 0
        key = self.expression(kind, Scope(_qualified(source.columns), []), 1) if self.chance(0.35) else ""
        self.budget = budget
        return key if any(column.sql in key for column in source.columns) else self.pick(columns).sql

    def join(self, left: Source, outer: list[Column]) -> Source:
        kind = self.pick(JOINS)
        right = self.source(outer, left.columns if kind in ("JOIN", "LEFT JOIN") else [])
        if self.budget > 0 and self.chance(0.2):
            right = self.join(right, outer)
            right.sql = f"({right.sql})"
        both = Source("", left.columns + right.columns, left.star + right.star, left.keys + right.keys)
        if self.chance(0.25) and (joined := self.join_using(left, kind, right, both)):
            return joined
        kinds = self.pick([("int", "int")] * 6 + [("text", "text"), ("number", "float"), ("day", "moment")])
        keys = [self.join_key(left, kinds[0]), self.join_key(right, kinds[1])]
        if None in keys:
            keys = [self.join_key(left, "int"), self.join_key(right, "int")]
        if None in keys:
            return replace(both, sql=f"{left.sql} CROSS JOIN {right.sql}")
        conditions = [f"{keys[0]} = {keys[1]}"]
        if self.chance(0.4):
            conditions.append(self.condition(self.scope(both, outer)))
            if kind != "FULL JOIN" and self.chance(0.2):
                del conditions[0]
        return replace(both, sql=f"{left.sql} {kind} {right.sql} ON {' AND '.join(conditions)}")

    def aliased_join(self, source: Source) -> Source:
        """Hides a join's tables behind one alias."""
        return self.renamed(f"({source.sql})", [column.kind for column in source.star])

    def from_clause(self, outer: list[Column]) -> Source:
        source = self.source(outer, [])
        for _ in range(2):
            if not self.chance(0.55 if self.budget > 0 else 0.06):
                break
            source = self.join(source, outer)
            if self.chance(0.05):
                source = self.aliased_join(source)
        if self.chance(0.12 if self.budget > 0 else 0.03):
            last = self.source(outer, source.columns)
            sql = f"{source.sql}, {last.sql}"
            return Source(
                sql, source.columns + last.columns, source.star + last.star, source.keys + last.keys
            )
        return source

    # SELECT

    def group_by(self, source: Source, rows: Scope) -> tuple[str, Scope]:
        """The clause, and the scope of what follows it."""
        plain = [
            column
            for column in _qualified(source.columns)
            if column.kind != "other" and "*" not in column.sql
        ]
        aggregated = Scope(rows.columns, [])
        if source.keys and self.chance(0.4):
            key, determined = self.pick(source.keys)
            clause = ", ".join(column.sql for column in key)
            return f" GROUP BY {clause}", Scope(_qualified(determined), rows.outer, aggregated)
        columns = self.random.sample(plain, min(len(plain), self.pick([0, 1, 1, 2])))
        form = self.pick(["{}", "{}", "{}", "ROLLUP ({})", "GROUPING SETS (({}), ())"]) if columns else "()"
        clause = form.format(", ".join(column.sql for column in columns))
        return f" GROUP BY {clause}", Scope(columns, rows.outer, aggregated)

    def output_kinds(self, scope: Scope) -> list[str]:
        kinds = [column.kind for column in scope.columns if column.kind != "other"] or OUTPUT_KINDS
        return [
            self.pick(kinds if self.chance(0.5) else OUTPUT_KINDS) for _ in range(self.pick([1, 2, 2, 3]))
        ]

    def output(self, kind: str, scope: Scope) -> str:
        sql = self.window(scope) if kind == "int" and self.chance(0.1) else self.expression(kind, scope, 1)
        return f"{sql} AS {self.pick(['id', 'name', 'x'])}" if self.chance(0.1) else sql

    def where(self, scope: Scope) -> str:
        conditions = [self.condition(scope)] if self.chance(0.65) else []
        near, far = _fitting(scope.columns, "int"), _fitting(scope.outer, "int")
        if near and far and self.chance(0.6):
            conditions.append(f"{self.expression('int', Scope(near, []), 0)} = {self.pick(far).sql}")
        return f" WHERE {' AND '.join(conditions)}" if conditions else ""

    def select(self, outer: list[Column], kinds: list[str] | None = None) -> Query:
        source = self.from_clause(outer)
        scope = self.scope(source, outer)
        tail = f"FROM {source.sql}{self.where(scope)}"
        if self.chance(0.22):
            clause, scope = self.group_by(source, scope)
            tail += clause + (f" HAVING {self.condition(scope)}" if self.chance(0.4) else "")
        elif not kinds and self.chance(0.15):
            return Query(f"SELECT * {tail}", [column.kind for column in source.star])
        kinds = kinds or self.output_kinds(scope)
        outputs = ", ".join(self.output(kind, scope) for kind in kinds)
        return Query(f"SELECT {'DISTINCT ' if self.chance(0.08) else ''}{outputs} {tail}", kinds)

    def set_operation(self, outer: list[Column], kinds: list[str] | None) -> Query:
        kinds = kinds or [
            self.pick([*OUTPUT_KINDS, "divisor", "digits", "key"]) for _ in range(self.pick([1, 2]))
        ]
        arms = [self.query(outer, kinds), self.query(outer, self.convertible(kinds))]
        self.random.shuffle(arms)
        return Query(f"({arms[0].sql}) {self.pick(SET_OPERATIONS)} ({arms[1].sql})", kinds)

    def recursion(self, name: str, outer: list[Column]) -> Query:
        start = self.select(outer, ["int"]).sql
        previous = self.named(name, name, [("c0", "int")])
        self.budget -= 1
        step = self.table()
        scope = Scope(_qualified(step.columns), [])
        budget, self.budget = self.budget, 0
        value, link = (self.expression("int", scope, 1) for _ in range(2))
        sql = (
            f"SELECT x::bigint AS c0 FROM ({start}) x(x) UNION SELECT {value}::bigint FROM {previous.sql} "
            f"JOIN {step.sql} ON {link} = {name}.c0{self.where(scope)}"
        )
        self.budget = budget
        return Query(sql, ["int"])

    def with_clause(self, outer: list[Column], kinds: list[str] | None) -> Query:
        recursive = self.chance(0.15)
        shadows = not recursive and self.chance(0.3) and not self.ctes
        name = (
            self.pick(["accounts", "orders", "tickets"]) if shadows else self.alias(f"w{len(self.aliases)}")
        )
        inner = self.recursion(name, outer) if recursive else self.query(outer)
        hint = "" if recursive else self.pick(["", "", "MATERIALIZED ", "NOT MATERIALIZED "])
        self.ctes.append((name, inner.kinds))
        body = self.select(outer, kinds)
        self.ctes.pop()
        return Query(
            f"WITH {'RECURSIVE ' if recursive else ''}{name} AS {hint}({inner.sql}) {body.sql}", body.kinds
        )

    def ordered(self, query: Query) -> Query:
        """Sorts by every column, so that a LIMIT has one right answer."""
        directions = ["", "", " DESC", " NULLS FIRST"]
        order = ", ".join(f"{place + 1}{self.pick(directions)}" for place in range(len(query.kinds)))
        limit = self.pick(["", " LIMIT 3", " LIMIT 5 OFFSET 1", " OFFSET 0", " FETCH FIRST 2 ROWS WITH TIES"])
        sql = query.sql
        if "GROUP BY ()" in sql:  # PostgreSQL's own plan for a lone min or max fails under WITH TIES
            limit = limit.replace("WITH TIES", "ONLY")
        if sql.startswith("SELECT ") and not sql.startswith("SELECT DISTINCT") and self.chance(0.25):
            sql = "SELECT DISTINCT ON (1)" + sql.removeprefix("SELECT")
        return Query(f"{sql} ORDER BY {order}{limit}", query.kinds, ordered=True)

    def query(self, outer: list[Column], kinds: list[str] | None = None) -> Query:
        if self.budget > 1 and self.chance(0.14):
            query = self.set_operation(outer, kinds)
        elif self.budget > 1 and self.chance(0.16):
            query = self.with_clause(outer, kinds)
        else:
            query = self.select(outer, kinds)
        return self.ordered(query) if self.chance(0.13) else query


def generate(seed: int) -> Case:
    query = Generator(seed).query([])
    return Case(query.sql, ordered=query.ordered, name=f"seed {seed}")
