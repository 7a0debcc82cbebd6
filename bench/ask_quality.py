"""ask against a plain prompt with one correction, on the same model, scored by `querygate eval`.

The first five of Defog's databases are for tuning, and the other six are reported. The plain prompt is served
from behind an OpenAI-compatible port, so that both sides share the extraction, the gate and the scoring.
"""

import argparse
import contextlib
import datetime
import itertools
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from peers import public_suites as suites
from support import command, real_model
from support.model_driver import Model
from support.scripted_model import Reply, ScriptedModel

TUNING_DATABASES = 5
MAX_TOKENS = 256
OUTCOMES = ["right", "wrong", "declined", "blocked", "failed"]
SCOPING_COLUMNS = ["tenant_id", "access_group"]  # the loader's, and no part of any question
PLAIN_PROMPT = """You are a PostgreSQL expert. Write one SELECT query that answers the user's question.
Use only the tables and columns in this schema. Reply with the SQL alone. Today is {today}.

{schema}"""
COLUMNS = """
SELECT attrelid::regclass::text, quote_ident(attname), format_type(atttypid, atttypmod),
       col_description(attrelid, attnum),
       ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = attrelid AND contype IN ('p', 'f'))
FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND attname <> ALL(%s) ORDER BY attnum
"""

Case = dict[str, Any]


def plain_table(connection: Any, table: str) -> str:
    columns = connection.execute(COLUMNS, (table, SCOPING_COLUMNS)).fetchall()
    lines = [f"  {name} {kind}," + (f" -- {comment}" if comment else "") for _, name, kind, comment, _ in columns]
    lines += [f"  {key}," for key in columns[0][4]]
    return "\n".join([f"CREATE TABLE {columns[0][0]} (", *lines, ");"])


@contextlib.contextmanager
def plain_server(folder: Path, section: Case, schema: str) -> Iterator[Case]:
    """Swaps ask's prompt for the plain one, keeping only the question, the failed query and its error."""
    system = PLAIN_PROMPT.format(today=datetime.date.today(), schema=schema)
    last_reply = 0

    def answer(request: Case) -> Reply:
        nonlocal last_reply
        texts = [message["content"] for message in request["messages"]]
        is_correction = texts[-1].startswith(("Error: ", "That was refused: "))
        messages = [*texts[-3:-1], texts[-1].split("\n")[0] + "\nFix the query."] if is_correction else texts[-1:]
        continues = last_reply if is_correction else 0
        reply = model.generate(*messages, system=system, max_tokens=MAX_TOKENS, continues=continues)
        last_reply = reply["id"]
        return Reply(reply["text"], "length" if reply["finish"] == "cut_off" else "stop")

    with Model(folder, section) as model, ScriptedModel(default=answer) as server:
        yield server.config | {"timeout_ms": section["timeout_ms"], "context_length": 100_000}


def choose_cases(database: Path, count: int, unanswerable: int) -> list[Case]:
    """Takes questions at even steps through the file, whose order goes by kind and difficulty."""
    every = suites.read_lines(database / "queries.jsonl")
    count = min(count, len(every))
    cases = [every[(2 * i + 1) * len(every) // (2 * count)] for i in range(count)]
    ours = suites.read_lines(Path(__file__).with_name("unanswerable.jsonl"))
    return cases + [case for case in ours if case["database"] == database.name][:unanswerable]


def run_cases(cluster: Any, database: Path, arm: str, cases: list[Case], options: argparse.Namespace) -> None:
    loader = suites.loader()
    name = f"{database.name}_{arm}"
    policy = loader.load_suite(cluster, database, name)
    policy["tables"] = {table: rule | {"hidden_columns": SCOPING_COLUMNS} for table, rule in policy["tables"].items()}
    model = {"path": str(options.model), "threads": options.threads, "timeout_ms": 1_800_000}
    ask = {"max_tokens": MAX_TOKENS} | ({} if arm in ("plain", "querygate") else {"constrain": arm})

    with contextlib.ExitStack() as stack:
        if arm == "plain":
            with cluster.connect(name) as connection:
                schema = "\n".join(plain_table(connection, table) for table in policy["tables"])
            model = stack.enter_context(plain_server(options.keep, model, schema))
        sections = {"database": {"url": cluster.url(name)}, "policy": policy, "model": model, "ask": ask}
        config = command.write_config(cluster.folder / "querygate.yaml", **sections)
        caller = ["--tenant", loader.TENANT, "--groups", ",".join(loader.GROUPS)]
        details = options.keep / f"{arm}-{database.name}.jsonl"
        for case in itertools.takewhile(lambda _: time.monotonic() < options.deadline, cases):
            outcome = command.run(
                *("eval", "-", "--config", config, "--details", details, *caller),
                stdin=suites.as_lines([case]),
                env={"QUERYGATE_CACHE": str(options.keep)},
                timeout=3600,
            )
            if outcome.status:
                raise SystemExit(outcome.stderr)


def summarise(label: str, scores: list[Case]) -> list[object]:
    counts = Counter(score["outcome"] for score in scores)
    corrected = sum(score["corrected"] for score in scores)
    seconds = statistics.median(score["seconds"] for score in scores)
    return [label, len(scores), *(counts[outcome] for outcome in OUTCOMES), corrected, f"{seconds:.1f}"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="a GGUF file (default: the strongest that downloads)")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--questions", type=int, default=2, help="from each database")
    parser.add_argument("--unanswerable", type=int, default=1, help="from each database")
    parser.add_argument("--databases", nargs="+", help="default: the six that are reported")
    parser.add_argument("--arms", nargs="+", default=["plain", "querygate"], help="also: form, names, off")
    parser.add_argument("--keep", type=Path, help="keep results in this folder, and resume from them")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no question after this long")
    options = parser.parse_args()
    options.deadline = time.monotonic() + options.seconds
    options.model = options.model or real_model.strongest_model()
    return options


def main() -> None:
    loader = suites.loader()
    options = parse_options()
    every = suites.databases("defog")
    names = options.databases or [database.name for database in every[TUNING_DATABASES:]]
    scores: dict[str, list[Case]] = {}
    missing = 0

    with loader.temporary_cluster() as cluster, tempfile.TemporaryDirectory() as scratch:
        options.keep = (options.keep or Path(scratch)).resolve()
        options.keep.mkdir(parents=True, exist_ok=True)
        for database, arm in itertools.product([each for each in every if each.name in names], options.arms):
            cases = {case["id"]: case for case in choose_cases(database, options.questions, options.unanswerable)}
            details = options.keep / f"{arm}-{database.name}.jsonl"
            done = {score["id"] for score in suites.read_lines(details)}
            left = [case for case in cases.values() if case["id"] not in done]
            if left and time.monotonic() < options.deadline:
                run_cases(cluster, database, arm, left, options)
            scored = [score for score in suites.read_lines(details) if score["id"] in cases]
            missing += len(cases) - len(scored)
            for score in scored:
                kind = "answerable" if cases[score["id"]]["sql"] else "unanswerable"
                scores.setdefault(f"{kind}, {arm}", []).append(score)

    print(f"{options.model.name} on {', '.join(names)}" + (f"; {missing} STILL TO ASK" if missing else "") + "\n")
    header = ["Questions, prompt", "Asked", *map(str.capitalize, OUTCOMES), "Corrected", "Median s"]
    suites.print_table(header, [summarise(label, scores[label]) for label in sorted(scores)])


if __name__ == "__main__":
    main()
