"""How often a prompt for a 500-table policy keeps every table of the gold query. It needs no model.

The policy holds the tables of every public suite, and made-up business tables to reach 500. They stand either
in a schema for each database, or all in one, where no schema says which belong together.
"""

import itertools
import random
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlglot
from peers import public_suites as suites
from psycopg import sql
from support import command
from support.scripted_model import ScriptedModel

TABLE_COUNT = 500
MODULES = "billing crm hr warehouse marketing support legal fleet payroll procurement store clinic events"
ENTITIES = """account address approval asset budget campaign category comment contact contract customer
    document employee invoice item location message order payment product project region report review
    schedule"""
FIELDS = """name title description status type code amount total price quantity rating score year month city
    country email phone start_date end_date created_at updated_at owner notes priority currency"""
COLUMNS = """
SELECT relname, array_agg(ARRAY[attname::text,
    CASE WHEN atttypid < 16384 THEN format_type(atttypid, atttypmod) ELSE 'text' END,
    col_description(attrelid, attnum)] ORDER BY attnum)
FROM pg_stat_user_tables JOIN pg_attribute ON attrelid = relid
WHERE attnum > 0 AND attname NOT IN ('tenant_id', 'access_group') AND NOT attisdropped GROUP BY 1 ORDER BY 1
"""
FOREIGN_KEYS = """
SELECT c.relname, a.attname, fc.relname, fa.attname FROM pg_constraint
JOIN pg_class c ON c.oid = conrelid JOIN pg_attribute a ON (a.attrelid, a.attnum) = (conrelid, conkey[1])
JOIN pg_class fc ON fc.oid = confrelid
JOIN pg_attribute fa ON (fa.attrelid, fa.attnum) = (confrelid, confkey[1])
WHERE contype = 'f' AND cardinality(conkey) = 1
"""


@dataclass
class Source:
    name: str
    tables: dict[str, list[Any]]  # each column is [name, type, comment]
    foreign_keys: list[Any] = field(default_factory=list)
    folder: Path | None = None


def read_source(cluster: Any, folder: Path) -> Source:
    name = f"{folder.parent.name}_{folder.name}"
    suites.loader().load_suite(cluster, folder, name)
    with cluster.connect(name) as db:
        return Source(name, dict(db.execute(COLUMNS).fetchall()), db.execute(FOREIGN_KEYS).fetchall(), folder)


def invent_sources(count: int) -> list[Source]:
    chance = random.Random(1)
    modules, entities, fields = MODULES.split(), ENTITIES.split(), FIELDS.split()
    sources = {module: Source(module, {}) for module in modules}
    for entity, module in itertools.islice(itertools.product(entities, modules), count):
        names = ["id", *(f"{other}_id" for other in chance.sample(entities, 2)), *chance.sample(fields, 7)]
        columns = [[name, "text", f"The {name.replace('_', ' ')} of the {entity}"] for name in names]
        sources[module].tables[f"{module}_{entity}"] = columns
    return list(sources.values())


def create_tables(db: Any, sources: list[Source], is_flat: bool) -> dict[tuple[str, str], str]:
    """Returns what a prompt calls each source's tables."""
    spellings = {}
    taken: Counter[str] = Counter()
    for source in sources:
        schema = "public" if is_flat else source.name
        db.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        for table, columns in source.tables.items():
            taken[table] += is_flat
            name = sql.Identifier(schema, table if taken[table] < 2 else f"{table}_{taken[table]}").as_string(
                db
            )
            quoted = [(sql.Identifier(column).as_string(db), kind, note) for column, kind, note in columns]
            db.execute(f"CREATE TABLE {name} ({', '.join(f'{column} {kind}' for column, kind, _ in quoted)})")
            for column, _, note in quoted:
                db.execute(f"COMMENT ON COLUMN {name}.{column} IS {sql.Literal(note).as_string(db)}")
            spellings[source.name, table.lower()] = db.execute(
                "SELECT %s::regclass::text", [name]
            ).fetchone()[0]
        for table, column, target, key in source.foreign_keys:
            child, parent = (spellings[source.name, each.lower()] for each in (table, target))
            db.execute(f'ALTER TABLE {parent} ADD UNIQUE ("{key}")')
            db.execute(f'ALTER TABLE {child} ADD FOREIGN KEY ("{column}") REFERENCES {parent} ("{key}")')
    return spellings


def questions_of(sources: list[Source], spellings: dict[tuple[str, str], str]) -> list[tuple[str, set[str]]]:
    """Each distinct question, with the tables that its first query reads."""
    questions: dict[str, set[str]] = {}
    for source in sources:
        assert source.folder
        cases = [case for case in suites.read_lines(source.folder / "queries.jsonl") if case.get("question")]
        for case in cases:
            text = f"{case['question']}\n{case.get('instructions', '')}"
            if text not in questions:
                tables = sqlglot.parse_one(case["sql"], "postgres").find_all(sqlglot.exp.Table)
                keys = {(source.name, table.name.lower()) for table in tables}
                questions[text] = {spellings[key] for key in keys if key in spellings}
    return list(questions.items())


def measure(config: Path, model: ScriptedModel, questions: list[tuple[str, set[str]]]) -> str:
    model.requests.clear()
    lines = suites.as_lines([{"question": text} for text, _ in questions])
    outcome = command.run("ask", "--batch", "--config", config, stdin=lines, timeout=600)
    assert len(model.requests) == len(questions), outcome.stderr
    shown = [set(re.findall(r"CREATE TABLE (.+?) \(", model.prompt(i))) for i in range(len(questions))]
    kept = sum(gold <= tables for (_, gold), tables in zip(questions, shown, strict=True))
    mean_tables = sum(map(len, shown)) // len(shown)
    return f"{kept / len(questions):.1%} ({mean_tables} tables)"


def main() -> None:
    rows: list[list[object]] = []
    with suites.loader().temporary_cluster() as cluster, ScriptedModel(default="CANNOT_ANSWER") as model:
        defog, bird = (
            [read_source(cluster, each) for each in suites.databases(name)] for name in ("defog", "bird")
        )
        invented = invent_sources(TABLE_COUNT - sum(len(source.tables) for source in defog + bird))
        sets = {"Defog": defog, "BIRD": bird}
        for layout, is_flat in (("schemas", False), ("flat", True)):
            with cluster.connect("postgres") as admin:
                admin.execute(f"CREATE DATABASE {layout}")
            with cluster.connect(layout) as db:
                spellings = create_tables(db, invented + defog + bird, is_flat)
            assert len(spellings) == TABLE_COUNT
            tables = {"public." * is_flat + name: {"shared": True} for name in spellings.values()}
            sections = {
                "database": {"url": cluster.url(layout)},
                "model": model.config | {"context_length": 8192},
                "policy": {"tables": tables},
            }
            roomy = command.write_config(cluster.folder / "roomy.yaml", **sections)
            tight = command.write_config(
                cluster.folder / "tight.yaml", **sections, ask={"schema_tokens": 2000}
            )
            for label, sources in sets.items():
                questions = questions_of(sources, spellings)
                recalls = [measure(config, model, questions) for config in (roomy, tight)]
                rows.append([layout, label, len(questions), *recalls])
    suites.print_table(["Layout", "Questions", "Asked", "8,192-token context", "schema_tokens: 2000"], rows)


if __name__ == "__main__":
    main()
