"""Loads a collection in BEIR's layout into a private PostgreSQL, and scores search on it."""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from support import command, postgres

TABLE = """
CREATE TABLE documents (
  id text PRIMARY KEY, title text, body text,
  words tsvector GENERATED ALWAYS AS (
    setweight(to_tsvector('english', title), 'A') || to_tsvector('english', body)) STORED)
"""
COLUMNS = {"id_column": "id", "title_column": "title", "text_column": "body", "vector_column": "words"}


def load(database: postgres.Database, folder: Path) -> None:
    packed = folder / "corpus.jsonl.gz"
    corpus = gzip.open(packed) if packed.exists() else (folder / "corpus.jsonl").open("rb")  # noqa: SIM115
    with corpus, database.connect() as connection:
        with connection.cursor().copy("COPY documents (id, title, body) FROM STDIN") as copy:
            for document in map(json.loads, filter(bytes.strip, corpus)):
                copy.write_row((document["_id"], document.get("title") or "", document["text"]))
        connection.execute("CREATE INDEX ON documents USING gin (words)")
        connection.execute("VACUUM ANALYZE documents")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options go to `querygate eval retrieval`."
    )
    parser.add_argument("--collection", type=Path, default=command.ROOT.parent / "shared/retrieval/scifact")
    parser.add_argument("--model", type=Path, help="a GGUF file; without it only the question is searched")
    parser.add_argument("--passage", action="store_true", help="also search with a generated passage")
    options, passed_on = parser.parse_known_args()
    if not options.collection.is_dir():
        print(f"NOT RUN: there is no collection at {options.collection}; give --collection.", file=sys.stderr)
        return

    with postgres.temporary_cluster() as cluster, tempfile.TemporaryDirectory() as scratch:
        database = cluster.create_database(TABLE)
        load(database, options.collection)
        model: dict[str, Any] = {"model": {"path": options.model.resolve()}} if options.model else {}
        config = command.write_config(
            Path(scratch) / "querygate.yaml",
            database={"url": database.url},
            policy={"tables": {"documents": {"shared": True}}},
            search={"documents": {"table": "documents", **COLUMNS}, "passage": options.passage},
            **model,
        )
        arguments = [
            "eval",
            "retrieval",
            options.collection,
            "--config",
            config,
            "--format",
            "json",
            *passed_on,
        ]
        scores = json.loads(subprocess.check_output([command.BINARY, *arguments]))

    print(f"{options.collection.name}, {scores['questions']} questions, {scores['model'] or 'no model'}\n")
    print("| Searched | nDCG@10 | Recall@10 | Time |\n|---|--:|--:|--:|")
    for way in filter(scores.get, ("question", "rewrites", "fused")):
        print("| {} | {ndcg_at_10:.3f} | {recall_at_10:.3f} | {ms:.0f} ms |".format(way, **scores[way]))


if __name__ == "__main__":
    main()
