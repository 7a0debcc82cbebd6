"""Trials of the service under load and failure. The tests run them small, and bench/service.py at full size.

Each raises AssertionError at the first broken promise, and returns what it counted.
"""

from __future__ import annotations

import contextlib
import http.client
import random
import re
import resource
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from support import command, postgres, server, tenants
from support.tenants import FIRST_TICKET, HANG, MARK, NAMES

RUNNING_GENERATIONS = 'querygate_lane_requests{lane="model",state="running"}'
WAITING_GENERATIONS = 'querygate_lane_requests{lane="model",state="waiting"}'
STREAM = {"Accept": "text/event-stream"}


def hold_streams(service: server.Service, model: tenants.Model, count: int) -> float:
    """Holds streams open on a stalled model, then lets them finish. Returns the resident MB while held."""
    model.release.clear()
    with contextlib.ExitStack() as stack:
        streams = []
        for number in range(count):
            tenant = NAMES[number % len(NAMES)]
            sent = service.send("POST", "/v1/ask", {"question": HANG}, tenants.token(tenant), STREAM)
            streams.append((tenant, stack.enter_context(contextlib.closing(sent))))
        responses = [(tenant, connection.getresponse()) for tenant, connection in streams]
        assert service.metric(RUNNING_GENERATIONS) + service.metric(WAITING_GENERATIONS) == count
        for _, response in responses:
            assert b": heartbeat\n" in iter(response.readline, b"")
        assert service.post("/v1/run", {"sql": FIRST_TICKET}, tenants.token()).json["status"] == "answered"
        resident_mb = service.resident_mb()

        model.release.set()
        for tenant, response in responses:
            name, answer = server.Response(
                response.status, response.headers, response.read().decode()
            ).events[-1]
            assert (name, MARK.findall(answer["rows"][0][0])) == ("done", [tenant]), answer
    return resident_mb


class MixedTraffic:
    """Every tenant at once, each as two users, of whom one is in the group `hr`."""

    def __init__(self, service: server.Service, model: tenants.Model) -> None:
        self.service, self.model = service, model
        self.counts: Counter[str] = Counter()
        self._serial_owners: dict[str, str] = {}
        self._seeds = random.Random(1)

    def run(self, count: int) -> None:
        seeds = [self._seeds.random() for _ in NAMES]
        with ThreadPoolExecutor(len(NAMES)) as pool:
            for counts in pool.map(self._act_as, NAMES, seeds, [count // len(NAMES)] * len(NAMES)):
                self.counts += counts
        for index in range(len(self.model.requests)):
            prompt = self.model.prompt(index)
            assert len(set(MARK.findall(prompt))) <= 1, prompt
            assert "Ticket " not in prompt, prompt
            assert ("salaries" in prompt) == ("hilda" in prompt), prompt
            self.counts["prompts"] += 1
        self.model.requests.clear()
        self.model.headers.clear()

    def _act_as(self, tenant: str, seed: float, count: int) -> Counter[str]:
        chance = random.Random(seed)
        tokens = {"ann": tenants.token(tenant), "hilda": tenants.token(tenant, "hilda", "hr")}
        counts: Counter[str] = Counter()
        with contextlib.closing(self.service.connect()) as connection:
            for _ in range(count):
                user = chance.choice(list(tokens))
                path, body, headers, expected = self._choose(chance, tenant, user)
                self.service.send("POST" if body else "GET", path, body, tokens[user], headers, connection)
                self._judge(server.receive(connection), tenant, user, expected)
                counts[path.partition("?")[0]] += 1
        return counts

    @staticmethod
    def _choose(chance: random.Random, tenant: str, user: str) -> tuple[str, Any, dict[str, str], str]:
        """A request, and text that its response must hold."""
        mine = f"of {tenant}"
        question = {"question": f"First ticket for {user} at {tenant}?"}
        shared_question = {"question": f"refunds number {chance.randrange(5)}"}
        call = {"name": "run_sql", "arguments": {"sql": FIRST_TICKET}}
        weighted: list[tuple[int, tuple[str, Any, dict[str, str], str]]] = [
            (40, ("/v1/run", {"sql": "SELECT * FROM tickets"}, {}, mine)),
            (5, ("/v1/run", {"sql": "SELECT subject::int FROM tickets"}, {}, '"blocked"')),
            (5, ("/v1/run", {"sql": "TABLE salaries"}, {}, "[[100]]" if user == "hilda" else '"blocked"')),
            (15, ("/v1/check", {"sql": FIRST_TICKET, "tenant_id": tenant}, {}, '"ok":true')),
            (3, ("/v1/ask", question, {}, mine)),
            (2, ("/v1/ask", question, STREAM, mine)),
            (10, ("/v1/rewrite", shared_question, {}, "serial")),
            (3, ("/v1/search", shared_question, STREAM, f"slow at {tenant}")),
            (4, ("/v1/schema", None, {}, "salaries" if user == "hilda" else "tickets")),
            (5, ("/v1/audit?limit=5", None, {}, '"records"')),
            (8, ("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}, {}, mine)),
        ]
        return chance.choices([request for _, request in weighted], [weight for weight, _ in weighted])[0]

    def _judge(self, response: server.Response, tenant: str, user: str, expected: str) -> None:
        text = response.text
        assert response.status == 200 and expected in text, (expected, text)
        assert set(MARK.findall(text)) <= {tenant}, (tenant, text)
        assert set(re.findall(r'"user":"(\w+)"', text)) <= {user}, (user, text)
        assert tenants.RULE_COLUMN not in text and "ssn-" not in text, text
        for serial in re.findall(r"serial (\d+)", text):
            assert self._serial_owners.setdefault(serial, tenant) == tenant, (tenant, text)


@contextlib.contextmanager
def load(client: server.Client, clients: int = 8) -> Iterator[list[server.Response | None]]:
    """Runs queries until the block ends. The list grows by each response, or None for a lost connection."""
    outcomes: list[server.Response | None] = []
    stop = threading.Event()

    def work(tenant: str) -> None:
        token = tenants.token(tenant)
        with contextlib.closing(client.connect()) as connection:
            while not stop.is_set():
                try:
                    client.send("POST", "/v1/run", {"sql": FIRST_TICKET}, token, connection=connection)
                    response = server.receive(connection)
                except (OSError, http.client.HTTPException):
                    outcomes.append(None)
                    connection.close()
                    stop.wait(0.05)
                    continue
                assert response.status != 200 or MARK.findall(response.text) == [tenant], response.text
                outcomes.append(response)

    with ThreadPoolExecutor(clients) as pool:
        workers = [pool.submit(work, tenant) for tenant in NAMES[:clients]]
        try:
            yield outcomes
        finally:
            stop.set()
    for worker in workers:
        worker.result()


def await_more(outcomes: list[Any], count: int) -> None:
    goal = len(outcomes) + count
    server.eventually(lambda: len(outcomes) >= goal)


def assert_audited(config: Path, outcomes: list[server.Response | None]) -> int:
    """Every answer must be in the audit with its very rows. Returns how many there were."""
    recorded = {
        record["id"]: record["rows"] for record in command.run("audit", "export", "--config", config).lines
    }
    answers = [response.json for response in outcomes if response and response.status == 200]
    assert answers
    for answer in answers:
        assert recorded.get(answer["id"]) == answer["rows"], answer
    return len(answers)


def kill_under_load(config: Path, rounds: int) -> int:
    """Returns how many answers the clients received, all of which are in the audit."""
    chance = random.Random(1)
    received = []
    for _ in range(rounds):
        with server.serve(config) as service, load(service, 16) as outcomes:
            await_more(outcomes, chance.randrange(50, 500))
            service.process.kill()
        received += outcomes
    return assert_audited(config, received)


def assert_recovers(
    attempt: Callable[[], server.Response], outage: contextlib.AbstractContextManager[Any], code: str
) -> str:
    """During the outage a request must get a 503, and afterwards an answer. Returns the 503's words."""
    assert attempt().json["status"] == "answered"
    with outage:
        response = attempt()
    assert (response.status, response.json["code"]) == (503, code), response.text
    assert int(response.headers["Retry-After"]) > 0
    server.eventually(lambda: attempt().status == 200)
    assert attempt().json["status"] == "answered"
    return str(response.json["detail"])


def _run(service: server.Service) -> server.Response:
    return service.post("/v1/run", {"sql": FIRST_TICKET}, tenants.token())


def restart_database(service: server.Service, cluster: postgres.Cluster) -> str:
    @contextlib.contextmanager
    def stopped() -> Iterator[None]:
        cluster.stop("immediate")
        assert (service.get("/healthz").status, service.get("/readyz").status) == (200, 503)
        yield
        cluster.start()

    with load(service) as outcomes:
        await_more(outcomes, 50)
        words = assert_recovers(lambda: _run(service), stopped(), "database_unavailable")
    assert {response and response.status for response in outcomes} <= {200, 503}
    assert not any(response and '"blocked"' in response.text for response in outcomes)
    assert service.get("/readyz").status == 200
    return words


def hang_model(service: server.Service, model: tenants.Model) -> str:
    """The service needs a short model.timeout_ms."""

    @contextlib.contextmanager
    def hung() -> Iterator[None]:
        model.release.clear()
        yield
        model.release.set()

    def ask() -> server.Response | None:
        """On a busy machine, even a model that is not held may miss so short a timeout."""
        response = service.post("/v1/ask", {"question": HANG}, tenants.token())
        return None if model.release.is_set() and response.json.get("code") == "model_timeout" else response

    model.release.set()
    return assert_recovers(lambda: server.eventually(ask), hung(), "model_timeout")


def fill_disk(service: server.Service) -> str:
    """A file size limit of 0 fails the process's writes as a full disk does, and needs no privilege."""

    @contextlib.contextmanager
    def full() -> Iterator[None]:
        usual = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
        assert (service.get("/healthz").status, service.get("/readyz").status) == (200, 503)
        yield
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, usual)

    return assert_recovers(lambda: _run(service), full(), "audit_unavailable")
