"""Stores schema.sql's policy and catalog, for the C tests and fuzzers, which run with no server.

PYTHONPATH=tests python -m oracle.snapshot
"""

import hashlib
import json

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


def main() -> None:
    names = {
        key: [name.replace('"', "").split(".") for name in POLICY[key]] for key in ("tables", "functions")
    }
    with postgres.temporary_cluster() as cluster, cluster.create_database(SCHEMA).connect() as connection:
        [(text,)] = psycopg.RawCursor(connection).execute(QUERY, [json.dumps(names)])
    (FOLDER / "snapshot.json").write_text(one_item_a_line({"sources": digest(), **json.loads(text)}))
    command.write_config(FOLDER / "policy.json", policy=POLICY)


if __name__ == "__main__":
    main()
