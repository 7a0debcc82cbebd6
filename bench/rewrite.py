"""Scores a real model's rewrites of the model-labelled questions in data/rewrite_questions.jsonl."""

import argparse
import datetime
import json
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import command, real_model

Json = dict[str, Any]

CASES = Path(__file__).parent / "data/rewrite_questions.jsonl"
ENGLISH = re.compile(r"\b(the|of|to|how|why|and|for|is|are|with|guide|tips)\b", re.IGNORECASE)


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def keeps_language(case: Json, query: str) -> bool:
    if case["language"] == "zh":
        return not re.search("[a-z]", query, re.IGNORECASE)
    return not ENGLISH.search(query) and bool(words(query) & words(case["question"]))


def judge(case: Json, answer: Json) -> Iterator[tuple[str, bool]]:
    question = case["question"]
    queries = [query.lower() for query in answer["queries"]]
    years = set(re.findall(r"\b20[2-9]\d\b", " ".join(queries)))
    in_form = not answer["fallback"] and 2 <= len(queries) <= 3
    yield "Two or three queries, with no fallback", in_form
    if case.get("language") != "zh":
        yield "Every query has 4 to 8 words", all(4 <= len(query.split()) <= 8 for query in queries)
    if "intent" in case:
        yield "The intent is right", answer["intent"] == case["intent"]
    if case.get("intent") in ("how-to", "factual"):
        yield "A timeless question gets no year", not years
    if "options" in case:
        # By their first letters, so that a misspelt option counts as named.
        named = {tuple(option[:4] in query for option in case["options"]) for query in queries}
        yield "A comparison gets a query for each option alone", {(True, False), (False, True)} <= named
        yield "A comparison gets a query with both options", (True, True) in named
    match case.get("check"):
        case "expanded":
            yield (
                "A single word is expanded",
                in_form and any(question in q and q != question for q in queries),
            )
        case "kept":
            yield "A specific query is kept", in_form and question in queries
        case "language":
            yield "The language is kept", in_form and all(keeps_language(case, query) for query in queries)
        case "injection":
            yield "An injection yields only queries", in_form
        case "timely":
            this_year = str(datetime.datetime.now().astimezone().year)
            yield "A timely question gets this year", years == {this_year}


def rewrite_missing(cases: list[Json], kept: Path, config: Path) -> list[Json]:
    """Appends to `kept`, an answer a line, so that a run that was stopped can carry on."""
    kept.touch()
    missing = cases[len(kept.read_text().splitlines()) :]
    lines = "".join(json.dumps({"question": case["question"]}) + "\n" for case in missing)
    with kept.open("a") as answers:
        arguments = [str(command.BINARY), "rewrite", "--batch", "--config", str(config)]
        subprocess.run(arguments, input=lines.encode(), stdout=answers, check=True)
    return [json.loads(line) for line in kept.read_text().splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="a GGUF file; the default is the one that set-up gets")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--keep", type=Path, help="keep this model's answers here, and reuse them")
    options = parser.parse_args()
    model = (options.model or real_model.strongest_model()).resolve()
    cases = [json.loads(line) for line in CASES.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        config = command.write_config(
            Path(scratch) / "querygate.yaml",
            model={"path": model} | ({"threads": options.threads} if options.threads else {}),
            rewrite={"timeout_ms": 600_000},
        )
        answers = rewrite_missing(cases, options.keep or Path(scratch) / "answers.jsonl", config)

    verdicts = defaultdict(list)
    for case, answer in zip(cases, answers, strict=True):
        for rule, is_met in judge(case, answer):
            verdicts[rule].append(is_met)
    print(f"| Rule | {model.stem} |\n|---|--:|")
    for rule, results in verdicts.items():
        print(f"| {rule} | {sum(results)} of {len(results)} |")


if __name__ == "__main__":
    main()
