"""Times one Python parser on parsing and printing alone. Reads a JSON list of queries, and writes JSON.

The result lists each query's seconds, with null where the parser failed.
"""

from __future__ import annotations

import json
import logging
import sys
import time
from collections.abc import Callable


def load(peer: str) -> Callable[[str], object]:
    if peer == "pglast":
        from pglast import parser

        # Its fastest route: libpg_query's own deparser, with no Python tree in between.
        return lambda sql: parser.deparse_protobuf(parser.parse_sql_protobuf(sql))
    if peer == "polyglot-sql":
        import polyglot_sql

        return lambda sql: polyglot_sql.transpile(sql, read="postgres", write="postgres")
    import sqlglot

    return lambda sql: sqlglot.parse_one(sql, read="postgres").sql("postgres", copy=False)


def seconds(round_trip: Callable[[str], object], sql: str) -> float | None:
    start = time.perf_counter()
    try:
        round_trip(sql)
    except Exception:
        return None
    return time.perf_counter() - start


def main() -> None:
    logging.disable()
    round_trip = load(sys.argv[1])
    queries = json.load(sys.stdin)
    for sql in queries[:200]:
        seconds(round_trip, sql)
    json.dump([seconds(round_trip, sql) for sql in queries], sys.stdout)


if __name__ == "__main__":
    main()
