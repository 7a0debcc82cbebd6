"""Times a search of 100,000 documents against its own ranking query, unscoped. No model takes part."""

import argparse
import contextlib
import json
import random
import tempfile
import time
from pathlib import Path
from typing import Any

import psycopg
from support import command, postgres

DOCUMENTS = 100_000
VOCABULARY = 50_000
QUESTIONS = 40

# Words follow Zipf's law, less the commonest, which would be stop words.
LOAD = f"""
SELECT setseed(0);
CREATE TABLE documents AS
  SELECT id, 1 AS everyone, id % 10 AS one_in_ten, 'team' || id % 3 AS team, body,
         to_tsvector('simple', body) AS words
  FROM generate_series(1, {DOCUMENTS}) id, LATERAL (
    SELECT string_agg('w' || (20 * ({VOCABULARY} / 20.0)::float8 ^ random())::int, ' ') AS body
    FROM generate_series(1, 60 + id % 120)) written;
ALTER TABLE documents ADD PRIMARY KEY (id);
CREATE INDEX ON documents (one_in_ten);
CREATE INDEX documents_words ON documents USING gin (words);
"""
CALLER = ("--tenant", "1", "--groups", "team0,team1,team2")


def make_questions(length: int, commonest: int) -> list[str]:
    chance = random.Random(1)
    ranks = [commonest * (VOCABULARY / commonest) ** chance.random() for _ in range(length * QUESTIONS)]
    words = [f"w{round(rank)}" for rank in ranks]
    return [" ".join(words[i::QUESTIONS]) for i in range(QUESTIONS)]


def time_sql(connection: psycopg.Connection[Any], sql: str) -> float:
    started = time.perf_counter()
    connection.execute(sql).fetchall()
    return time.perf_counter() - started


def measure(
    connection: psycopg.Connection[Any], url: str, tenant_column: str, questions: list[str], folder: Path
) -> str:
    table = {"table": "documents", "id_column": "id", "text_column": "body", "vector_column": "words"}
    command.write_config(
        folder / "querygate.yaml",
        database={"url": url},
        policy={"tables": {"documents": {"tenant_column": tenant_column, "group_column": "team"}}},
        search={"documents": table | {"language": "simple"}},
    )
    lines = "".join(json.dumps({"question": question}) + "\n" for question in questions)
    answers = command.run("search", "--batch", *CALLER, stdin=lines, cwd=folder).lines
    records = [command.run("audit", "show", "--format", "json", a["id"], cwd=folder).json for a in answers]
    plans = [str(connection.execute("EXPLAIN " + record["scoped_sql"]).fetchall()) for record in records]
    indexed = sum(plan.count("Bitmap Index Scan on documents_words") for plan in plans)
    lookups = sum(record["sql"].count("@@") for record in records)

    unscoped = scoped = 0.0
    for record in records:
        unscoped += time_sql(connection, record["sql"])
        scoped += time_sql(connection, record["scoped_sql"])
    started = time.perf_counter()
    command.run("search", "--batch", *CALLER, stdin=lines, cwd=folder)
    whole = time.perf_counter() - started
    times = " | ".join(f"{1000 * total / QUESTIONS:.1f} ms" for total in (unscoped, scoped, whole))
    return f"{times} | {whole / unscoped:.2f} | {indexed} of {lookups}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", help="a scratch database in which to keep the documents between runs")
    url = parser.parse_args().url
    with contextlib.ExitStack() as stack:
        url = url or stack.enter_context(postgres.temporary_cluster()).create_database().url
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        connection = stack.enter_context(psycopg.connect(url, autocommit=True, prepare_threshold=None))
        connection.execute("SET jit = off")
        if connection.execute("SELECT to_regclass('documents')").fetchone() == (None,):
            connection.execute(LOAD)
            connection.execute("VACUUM ANALYZE documents")
        print("| Words | Visible | Unscoped SQL | Scoped SQL | Whole search | Whole / unscoped | By index |")
        print("|---|---|--:|--:|--:|--:|--:|")
        for words, questions in ("8 of any kind", make_questions(8, 20)), ("3 rare", make_questions(3, 5000)):
            for visible, column in ("All", "everyone"), ("One in ten", "one_in_ten"):
                print(f"| {words} | {visible} | {measure(connection, url, column, questions, folder)} |")


if __name__ == "__main__":
    main()
