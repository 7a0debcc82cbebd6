"""Time from a question to validated output with a local model, against llama-server and llama-cpp-python.

A peer's SQL is validated and run by querygate's /v1/run, and gets one correction, as ask's does. Its rewrites
only have to parse. No engine sees a question twice. querygate refuses nothing for being unsure, which would
save it some corrections.
"""

import argparse
import contextlib
import datetime
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import ask_quality
from peers import local_models
from peers import public_suites as suites
from support import command, real_model, server
from support.scripted_model import ScriptedModel

MAX_TOKENS = {"ask": 256, "rewrite": 200}
TEMPERATURE = {"ask": 0, "rewrite": 0.1}
PLAIN_REWRITE_PROMPT = (
    "Rewrite the user's question as 2 to 3 search queries of 4 to 8 words. For a comparison, write one query "
    "for each option and one that compares them. Reply with a JSON array of strings and nothing else."
)
PEERS = {"llama-server": local_models.llama_server, "llama-cpp-python": local_models.llama_cpp_python}

Task = tuple[str, str]  # "ask" or "rewrite", and the question
Answer = Callable[[Task], bool]  # says whether the output was valid
Prompts = dict[str, list[dict[str, str]]]  # for each kind of task, the messages before the question


@dataclass
class Situation:
    name: str
    tasks: list[Task]
    warm_up: Sequence[Task] = ()
    clients: int = 1
    is_cold: bool = False  # a new process for each question


@dataclass
class Engine:
    start: Callable[[], contextlib.AbstractContextManager[Answer]]  # and stay running
    once: Answer  # in a process of its own
    situations: list[Situation]


@dataclass
class Result:
    seconds: float = 0
    waits: list[float] = field(default_factory=list)
    valid: int = 0

    def measure(self, answer: Answer, tasks: list[Task], client_count: int) -> None:
        def timed(task: Task) -> tuple[bool, float]:
            asked = time.perf_counter()
            return answer(task), time.perf_counter() - asked

        started = time.perf_counter()
        with ThreadPoolExecutor(client_count) as clients:
            valid, waits = zip(*clients.map(timed, tasks), strict=True)
        self.seconds += time.perf_counter() - started
        self.waits += waits
        self.valid += sum(valid)

    def __str__(self) -> str:
        mean = self.seconds / len(self.waits)
        return f"{mean:.1f} s ({statistics.median(self.waits):.1f}), {self.valid} valid"


def plan(database: Path, count: int) -> list[Situation]:
    questions = {
        "ask": [
            case["question"] for case in ask_quality.choose_cases(database, 1 + 3 * count + count // 2, 0)
        ],
        "rewrite": [
            case["question"]
            for case in suites.read_lines(Path(__file__).parent / "data/rewrite_questions.jsonl")
        ],
    }
    # Both files are in order of kind, which must not decide the situation.
    unused = {kind: iter(sorted(texts, key=lambda text: text[::-1])) for kind, texts in questions.items()}

    def take(kinds: list[str], times: int) -> list[Task]:
        return [(kind, next(unused[kind])) for kind in kinds * times]

    both = ["ask", "rewrite"]
    return [
        Situation("Warm `ask`", take(["ask"], 2 * count), take(["ask"], 1)),
        Situation("Warm `rewrite`", take(["rewrite"], count), take(["rewrite"], 1)),
        Situation("Alternating", take(both, count // 2)),
        Situation("4 clients, both kinds", take(both, count // 2), clients=4),
        Situation("New process, `ask`", take(["ask"], count // 2), is_cold=True),
        Situation("New process, `rewrite`", take(["rewrite"], count // 2), is_cold=True),
    ]


def take_turns(answers: dict[str, Answer], situation: Situation) -> dict[str, Result]:
    """The machine's speed drifts, so the engines take turns at each question, unless its clients overlap."""
    for answer, task in itertools.product(answers.values(), situation.warm_up):
        answer(task)
    results = {name: Result() for name in answers}
    turns = [situation.tasks] if situation.clients > 1 else [[task] for task in situation.tasks]
    for tasks, name in itertools.product(turns, answers):
        results[name].measure(answers[name], tasks, situation.clients)
    print(situation.name, {name: str(result) for name, result in results.items()}, file=sys.stderr)
    return results


def run(engines: dict[str, Engine], situations: list[Situation]) -> dict[str, dict[str, Result]]:
    """For each situation, each engine's result."""
    with contextlib.ExitStack() as stack:
        running = {name: stack.enter_context(engine.start()) for name, engine in engines.items()}
        return {
            situation.name: take_turns(
                {
                    name: engine.once if situation.is_cold else running[name]
                    for name, engine in engines.items()
                    if situation in engine.situations
                },
                situation,
            )
            for situation in situations
        }


def is_valid(output: dict[str, Any]) -> bool:
    return output.get("status") == "answered" or output.get("fallback") is False


def holds_queries(text: str, is_plain: bool) -> bool:
    if not is_plain:
        return len(text.strip().splitlines()) > 2
    with contextlib.suppress(ValueError):
        return len(json.loads(text[text.index("[") : text.rindex("]") + 1])) > 1
    return False


class Bench:
    def __init__(self, cluster: Any, options: argparse.Namespace) -> None:
        loader = suites.loader()
        self.options, self.folder = options, cluster.folder
        self.caller = ["--tenant", loader.TENANT, "--groups", ",".join(loader.GROUPS)]
        self.token = server.mint(loader.TENANT, groups=loader.GROUPS, exp=int(time.time()) + 86400)
        self.env = {"QUERYGATE_CACHE": str(self.folder)}
        policy = ask_quality.load_database(cluster, options.database, "bench")
        with cluster.connect("bench") as connection:
            self.schema = "\n".join(ask_quality.plain_table(connection, table) for table in policy["tables"])
        self.sections = {
            "database": {"url": cluster.url("bench")},
            "policy": policy,
            "auth": server.AUTH,
            "ask": {"max_tokens": MAX_TOKENS["ask"], "min_confidence": 0},
            "rewrite": {"cache_entries": 0},
        }

    def config(self, name: str, **sections: Any) -> Path:
        return command.write_config(self.folder / f"{name}.yaml", **self.sections, **sections)

    def plain_prompts(self) -> Prompts:
        ask = ask_quality.PLAIN_PROMPT.format(today=datetime.date.today(), schema=self.schema)
        return {
            "ask": [{"role": "system", "content": ask}],
            "rewrite": [{"role": "system", "content": PLAIN_REWRITE_PROMPT}],
        }

    def own_prompts(self) -> Prompts:
        with ScriptedModel("SELECT 1;") as model:
            command.run("ask", "none", "--config", self.config("scripted", model=model.config), *self.caller)
        subprocess.run(
            ["cmake", "--build", command.BUILD, "--target", "bench_rewrite_prompt"],
            stdout=sys.stderr,
            check=True,
        )
        rewrite = json.loads(subprocess.check_output([command.BUILD / "bench_rewrite_prompt"]))
        return {"ask": model.requests[0]["messages"][:-1], "rewrite": rewrite}

    def querygate(self, situations: list[Situation]) -> Engine:
        config = self.config("local", model={"path": self.options.model, "threads": self.options.threads})

        def post(service: server.Service, task: Task) -> bool:
            with contextlib.closing(service.connect()) as connection:
                connection.timeout = None
                return is_valid(
                    service.post(
                        f"/v1/{task[0]}", {"question": task[1]}, self.token, connection=connection
                    ).json
                )

        @contextlib.contextmanager
        def start() -> Iterator[Answer]:
            with server.serve(config, env=self.env) as service:
                yield partial(post, service)

        def once(task: Task) -> bool:
            caller = self.caller if task[0] == "ask" else []
            return is_valid(
                command.run(
                    *task, "--config", config, "--format", "json", *caller, env=self.env, timeout=600
                ).json
            )

        return Engine(start, once, situations)

    def peer_answer(
        self, chat: local_models.Chat, gate: server.Service, prompts: Prompts, task: Task
    ) -> bool:
        kind, question = task
        messages = [*prompts[kind], {"role": "user", "content": question}]
        for _attempt in range(2):
            request = {"messages": messages, "max_tokens": MAX_TOKENS[kind], "temperature": TEMPERATURE[kind]}
            message = chat(request)["choices"][0]["message"]
            text = message["content"]
            if kind == "rewrite":
                return holds_queries(text, is_plain=len(prompts[kind]) == 1)
            found = re.search(r"\b(SELECT|WITH)\b[^;`]*", text)
            if not found:
                return False
            outcome = gate.post("/v1/run", {"sql": found[0]}, self.token).json
            if is_valid(outcome):
                return True
            messages += [message, {"role": "user", "content": f"Error: {outcome['message']}\nFix the query."}]
        return False

    def peer(self, name: str, gate: server.Service, prompts: Prompts, situations: list[Situation]) -> Engine:
        @contextlib.contextmanager
        def start() -> Iterator[Answer]:
            with PEERS[name](self.options.model, self.options.threads) as chat:
                yield partial(self.peer_answer, chat, gate, prompts)

        def once(task: Task) -> bool:
            with start() as answer:
                return answer(task)

        return Engine(start, once, situations)


def report(situations: list[Situation], results: dict[str, dict[str, Result]], prompt: str) -> None:
    rows: list[list[object]] = []
    for situation in situations:
        own = results[situation.name]["querygate"]
        theirs = [results[situation.name][f"{name}, {prompt}"] for name in PEERS]
        cells = [f"{peer}: **{peer.seconds / own.seconds:.1f}x**" for peer in theirs]
        rows.append([situation.name, len(situation.tasks), own, *cells])
    print(f"\nPeers on {prompt}:\n")
    suites.print_table(["Situation", "Questions", "querygate", *PEERS], rows)


def main() -> None:
    loader = suites.loader()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="a GGUF file (default: the strongest that downloads)")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--questions", type=int, default=8, choices=[4, 8], help="in most situations")
    parser.add_argument("--database", type=lambda name: suites.SUITES / "defog" / name, default="yelp")
    options = parser.parse_args()
    options.model = (options.model or real_model.strongest_model()).resolve()
    situations = plan(options.database, options.questions)

    with loader.temporary_cluster() as cluster, contextlib.ExitStack() as stack:
        bench = Bench(cluster, options)
        arms = {
            "a plain prompt": (bench.plain_prompts(), situations),
            "querygate's prompt": (bench.own_prompts(), situations[:2]),
        }
        gate = stack.enter_context(server.serve(bench.config("gate")))
        engines = {"querygate": bench.querygate(situations)}
        for prompt, name in itertools.product(arms, PEERS):
            engines[f"{name}, {prompt}"] = bench.peer(name, gate, *arms[prompt])
        results = run(engines, situations)

    print(f"{options.model.name}, {options.threads} threads: mean time (median wait).")
    for prompt, (_, measured) in arms.items():
        report(measured, results, prompt)


if __name__ == "__main__":
    main()
