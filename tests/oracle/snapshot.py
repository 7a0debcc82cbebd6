"""Stores schema.sql's policy and catalog, for the C tests and fuzzers, which run with no server.

PYTHONPATH=tests python -m oracle.snapshot
"""

import hashlib
import json
from typing import Any

import psycopg
from oracle import world
from support import command, postgres

FOLDER = command.ROOT / "tests/unit/gate"
QUERY = (command.ROOT / "src/policy/snapshot.sql").read_text()
IDENTITIES = world.Identities("text", "text", ("acme", "globex"), ["sales", "support", "hr"])
SCHEMA = world.schema(IDENTITIES)
POLICY = world.policy(IDENTITIES)


def digest() -> str:
    """Of all that the snapshot is made from, except the server's version."""
    return hashlib.sha256(json.dumps([QUERY, SCHEMA, POLICY]).encode()).hexdigest()


def stored_digest() -> str:
    return str(json.loads((FOLDER / "snapshot.json").read_text())["sources"])


def one_item_a_line(document: dict[str, object]) -> str:
    def spell(value: object) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n" + ",\n".join(map(json.dumps, value)) + "]"
        return json.dumps(value)

    return "{" + ",\n".join(f'"{key}": {spell(value)}' for key, value in document.items()) + "}\n"


def read_parts(database: postgres.Database, policy: dict[str, Any]) -> tuple[Any, bool, Any]:
    """The first statement's object, whether it calls for the second statement, and the second's object."""
    names = {
        key: [name.replace('"', "").split(".") for name in policy[key]] for key in ("tables", "functions")
    }
    first, second = QUERY.split(";\n")
    with database.connect() as connection:
        [(tables, has_routines)] = psycopg.RawCursor(connection).execute(first, [json.dumps(names)])
        [(routines,)] = psycopg.RawCursor(connection).execute(second, [json.dumps(names)])
    return json.loads(tables), has_routines, json.loads(routines)


def main() -> None:
    with postgres.temporary_cluster() as cluster:
        tables, _, routines = read_parts(cluster.create_database(SCHEMA), POLICY)
    (FOLDER / "snapshot.json").write_text(one_item_a_line({"sources": digest(), **tables, **routines}))
    command.write_config(FOLDER / "policy.json", policy=POLICY)


if __name__ == "__main__":
    main()
