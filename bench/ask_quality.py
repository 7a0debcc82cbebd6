"""ask against a plain prompt with one correction, on the same model, scored by `querygate eval`.

The first five of Defog's databases are for tuning, and the other six are reported. The plain prompt's
replies are generated first and then replayed to `eval`, so both sides share extraction, gate and scoring.
querygate answers whatever its confidence, and each threshold is applied afterwards: it only turns answers
into refusals. The questions in unanswerable.jsonl are model-labelled.
"""

import argparse
import datetime
import itertools
import os
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from peers import public_suites as suites
from support import command, real_model
from support.model_driver import Model
from support.scripted_model import Reply, ScriptedModel

TUNING_DATABASES = 5
MAX_TOKENS = 256
AT_ONCE = 8
THRESHOLDS = [25, 35, 50]
OUTCOMES = ["right", "wrong", "declined", "blocked", "failed"]
SCOPING_COLUMNS = ["tenant_id", "access_group"]  # the loader's, and no part of any question
PLAIN_PROMPT = """You are a PostgreSQL expert. Write one SELECT query that answers the user's question.
Use only the tables and columns in this schema. Reply with the SQL alone. Today is {today}.

{schema}"""
COLUMNS = """
SELECT attrelid::regclass::text, quote_ident(attname), format_type(atttypid, atttypmod),
       col_description(attrelid, attnum),
       ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint
             WHERE conrelid = attrelid AND contype IN ('p', 'f'))
FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND attname <> ALL(%s) ORDER BY attnum
"""

Case = dict[str, Any]


def plain_table(connection: Any, table: str) -> str:
    columns = connection.execute(COLUMNS, (table, SCOPING_COLUMNS)).fetchall()
    lines = [
        f"  {name} {kind}," + (f" -- {comment}" if comment else "") for _, name, kind, comment, _ in columns
    ]
    lines += [f"  {key}," for key in columns[0][4]]
    return "\n".join([f"CREATE TABLE {columns[0][0]} (", *lines, ");"])


def question_text(case: Case) -> str:
    return f"{case['question']}\n{case.get('instructions', '')}".strip()


def as_reply(generated: Case) -> Reply:
    return Reply(generated["text"], "length" if generated["finish"] == "cut_off" else "stop")


def plain_replies(
    server: ScriptedModel, model: Model, schema: str, cases: list[Case], ask: list[Any]
) -> list[Reply]:
    """Each question's reply, and after a failure its reply to the bare error."""
    shared = {
        "system": PLAIN_PROMPT.format(today=datetime.date.today(), schema=schema),
        "max_tokens": MAX_TOKENS,
        "stop_at": ";",  # what follows is prose, which would cost time and could only get a reply cut off
    }
    firsts = model.together([shared | {"messages": [question_text(case)]} for case in cases])
    corrections = {}
    for i, (case, first) in enumerate(zip(cases, firsts, strict=True)):
        server.default = as_reply(first)
        answer = command.run(*ask, question_text(case)).json
        if answer["status"] != "answered":
            messages = [question_text(case), first["text"], f"Error: {answer['message']}\nFix the query."]
            corrections[i] = shared | {"messages": messages, "continues": first["id"]}
    seconds = dict(zip(corrections, model.together(list(corrections.values())), strict=True))
    server.default = None
    return [as_reply(each) for i, first in enumerate(firsts) for each in (first, seconds.get(i)) if each]


def choose_cases(database: Path, count: int, unanswerable: int) -> list[Case]:
    """Takes questions at even steps through the file, whose order goes by kind and difficulty."""
    every = suites.read_lines(database / "queries.jsonl")
    count = min(count, len(every))
    cases = [every[(2 * i + 1) * len(every) // (2 * count)] for i in range(count)]
    ours = suites.read_lines(Path(__file__).with_name("unanswerable.jsonl"))
    return cases + [case for case in ours if case["database"] == database.name][:unanswerable]


def load_database(cluster: Any, database: Path, name: str) -> dict[str, Any]:
    """Gives the caller every row: with a random fifth hidden, as loaded, equivalent joins would disagree."""
    loader = suites.loader()
    policy: dict[str, Any] = loader.load_suite(cluster, database, name)
    with cluster.connect(name) as connection:
        connection.execute("SET session_replication_role = replica")
        for table, rule in policy["tables"].items():
            connection.execute(
                f"UPDATE {table} SET tenant_id = %s, access_group = %s", (loader.TENANT, loader.GROUPS[0])
            )
            policy["tables"][table] = rule | {"hidden_columns": SCOPING_COLUMNS}
    return policy


def run_cases(cluster: Any, database: Path, arm: str, cases: list[Case], options: argparse.Namespace) -> None:
    loader = suites.loader()
    name = f"{database.name}_{arm}"
    policy = load_database(cluster, database, name)
    model = {
        "path": str(options.model),
        "threads": options.threads,
        "timeout_ms": 3_600_000,
        "parallel": AT_ONCE,
    }
    ask = {"max_tokens": MAX_TOKENS, "min_confidence": 0} | (
        {} if arm in ("plain", "querygate") else {"constrain": arm}
    )

    config = cluster.folder / "querygate.yaml"
    sections = {"database": {"url": cluster.url(name)}, "policy": policy, "ask": ask}
    common = ["--config", config, "--tenant", loader.TENANT, "--groups", ",".join(loader.GROUPS)]

    with ScriptedModel() as server:
        command.write_config(config, **sections, model=server.config if arm == "plain" else model)
        if arm == "plain":
            with cluster.connect(name) as connection, Model(options.keep, model) as driver:
                schema = "\n".join(plain_table(connection, table) for table in policy["tables"])
                ask_command = ["ask", "--format", "json", *common]
                groups = [cases[i : i + AT_ONCE] for i in range(0, len(cases), AT_ONCE)]
                replies = [plain_replies(server, driver, schema, group, ask_command) for group in groups]
                server.say(*itertools.chain(*replies))
        outcome = command.run(
            *("eval", "-", *common, "--jobs", 1 if arm == "plain" else AT_ONCE),
            *("--details", options.keep / f"{arm}-{database.name}.jsonl"),
            stdin=suites.as_lines(cases),
            env={"QUERYGATE_CACHE": str(options.keep)},
            timeout=36_000,
        )
    if outcome.status:
        raise SystemExit(outcome.stderr)


def at_threshold(score: Case, threshold: int) -> Case:
    """What `ask.min_confidence` would make of an answer."""
    is_kept = score["outcome"] not in ("right", "wrong") or score["confidence"] >= threshold
    return score if is_kept else score | {"outcome": "declined", "corrected": False}


def summarise(label: str, scores: list[Case]) -> list[object]:
    counts = Counter(score["outcome"] for score in scores)
    return [
        label,
        len(scores),
        *(counts[each] for each in OUTCOMES),
        sum(score["corrected"] for score in scores),
    ]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="a GGUF file (default: the strongest that downloads)")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--questions", type=int, default=31, help="from each database")
    parser.add_argument("--unanswerable", type=int, default=5, help="from each database")
    parser.add_argument("--databases", nargs="+", help="default: the six that are reported")
    parser.add_argument("--arms", nargs="+", default=["plain", "querygate"], help="also: form, names, off")
    parser.add_argument("--keep", type=Path, help="keep results in this folder, and resume from them")
    options = parser.parse_args()
    options.model = options.model or real_model.strongest_model()
    return options


def main() -> None:
    loader = suites.loader()
    options = parse_options()
    every = suites.databases("defog")
    names = options.databases or [database.name for database in every[TUNING_DATABASES:]]
    scores: dict[str, list[Case]] = {}

    with loader.temporary_cluster() as cluster, tempfile.TemporaryDirectory() as scratch:
        options.keep = (options.keep or Path(scratch)).resolve()
        options.keep.mkdir(parents=True, exist_ok=True)
        for database, arm in itertools.product([each for each in every if each.name in names], options.arms):
            cases = {
                case["id"]: case for case in choose_cases(database, options.questions, options.unanswerable)
            }
            details = options.keep / f"{arm}-{database.name}.jsonl"
            done = {score["id"] for score in suites.read_lines(details)}
            left = [case for case in cases.values() if case["id"] not in done]
            if left:
                run_cases(cluster, database, arm, left, options)
            scored = [score for score in suites.read_lines(details) if score["id"] in cases]
            for score in scored:
                kind = "answerable" if cases[score["id"]]["sql"] else "unanswerable"
                scores.setdefault(f"{kind}, {arm}", []).append(score)
                for threshold in THRESHOLDS if arm not in ("plain", "off") else []:
                    label = f"{kind}, {arm}, at least {threshold}% sure"
                    scores.setdefault(label, []).append(at_threshold(score, threshold))

    print(f"{options.model.name} on {', '.join(names)}\n")
    header = ["Questions, prompt", "Asked", *map(str.capitalize, OUTCOMES), "Corrected"]
    suites.print_table(header, [summarise(label, scores[label]) for label in sorted(scores)])


if __name__ == "__main__":
    main()
