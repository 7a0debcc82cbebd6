"""How the gate's refusals help with BIRD's model-written queries that PostgreSQL rejects.

A name is close if, ignoring case and punctuation, difflib rates it at least 0.8 like the one that PostgreSQL
could not find. With --misses, prints each query that the gate passed or gave no such name for.
"""

import difflib
import re
import sys
from collections import Counter, defaultdict
from typing import Any

from peers import public_suites as suites
from support import command

KINDS = {
    "42703": "unknown column",
    "42P01": "unknown table or alias",
    "42702": "ambiguous column",
    "42883": "unknown function or operator",
    "42601": "syntax",
    "42803": "grouping",
}
NAMES = """SELECT table_name, column_name FROM information_schema.columns
           WHERE table_schema = 'public' AND column_name NOT IN ('tenant_id', 'access_group')"""
MISSING = re.compile(r'column "?(?:\w+\.)?(.+?)"? does not exist|relation "(.+?)" does not exist')


def fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def count_candidates(counts: Counter[str], error: str, verdict: Any, names: list[Any]) -> bool:
    """Returns False if a close name exists and the hint gives neither it nor the table that has it."""
    missing = MISSING.search(error)
    # The gate stops at the first fault that it meets, which may be another than PostgreSQL's.
    if not missing or f'{missing[1] or missing[2]}"' not in verdict.get("message", ""):
        return True
    hint = verdict.get("hint", "")
    wanted = fold(missing[1] or missing[2])
    pairs = [(table, column if missing[1] else table) for table, column in names]
    close = [pair for pair in pairs if difflib.SequenceMatcher(None, wanted, fold(pair[1])).ratio() >= 0.8]
    is_named = any(name in hint or (fold(name) == wanted and table in hint) for table, name in close)
    counts.update(close=bool(close), named=is_named)
    return is_named or not close


def main() -> None:
    loader = suites.loader()
    caller = ["--tenant", loader.TENANT, "--groups", ",".join(loader.GROUPS)]
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    with loader.temporary_cluster() as cluster:
        for folder in suites.databases("bird"):
            config = loader.write_config(
                cluster, folder.name, loader.load_suite(cluster, folder, folder.name)
            )
            with cluster.connect(folder.name) as db:
                names = db.execute(NAMES).fetchall()
            cases = suites.read_lines(folder / "failing.jsonl")
            lines = suites.as_lines([{"sql": case["sql"]} for case in cases])
            verdicts = command.run("check", "--batch", "--config", config, *caller, stdin=lines).lines
            for case, verdict in zip(cases, verdicts, strict=True):
                counts = tally[KINDS.get(case["sqlstate"], "other")]
                counts.update(queries=1, refused=not verdict["ok"], hinted=bool(verdict.get("hint")))
                is_helpful = count_candidates(counts, case["error"], verdict, names)
                if "--misses" in sys.argv and (verdict["ok"] or not is_helpful or not verdict.get("hint")):
                    said = [verdict.get(key, "") for key in ("code", "message", "hint")]
                    print(folder.name, case["id"], case["sqlstate"], case["error"], *said, sep="\t")

    columns = ["queries", "refused", "hinted", "close", "named"]
    header = [
        "PostgreSQL's error",
        "Queries",
        "Refused by the gate",
        "With a hint",
        "A close name exists",
        "Named",
    ]
    suites.print_table(
        header, [[kind, *(tally[kind][each] for each in columns)] for kind in [*KINDS.values(), "other"]]
    )


if __name__ == "__main__":
    main()
