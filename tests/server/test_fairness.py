"""Who gets the next free database connection."""

import functools
from concurrent.futures import ThreadPoolExecutor, wait

from support import server, tenants

RUNNING = "FROM pg_stat_activity WHERE state = 'active' AND query ~ 'endles[s]'"
BACKLOG = 12


def test_a_freed_connection_goes_to_the_tenant_that_holds_fewest(start, database, endless_queries):
    service = start(database={"max_connections": 4, "timeout_ms": 600_000})
    run = functools.partial(service.post, "/v1/run")

    def cancel_one_and_wait_for(futures, seconds):
        database.execute(f"SELECT pg_cancel_backend(pid) FROM (SELECT pid {RUNNING} LIMIT 1) one")
        return not wait(futures, timeout=seconds).not_done

    with ThreadPoolExecutor(BACKLOG + 1) as threads:
        busy = [
            threads.submit(run, {"sql": tenants.ENDLESS}, tenants.token(tenants.NAMES[number % 2]))
            for number in range(BACKLOG)
        ]
        server.eventually(lambda: endless_queries() == 4)
        quick = threads.submit(run, {"sql": "SELECT 1"}, tenants.token(tenants.NAMES[2]))
        server.eventually(lambda: cancel_one_and_wait_for([quick], 2))
        overtaken = sum(not future.done() for future in busy)
        server.eventually(lambda: cancel_one_and_wait_for(busy, 0.05))

    assert quick.result().json["rows"] == [[1]]
    assert overtaken > 4  # first come, first served would leave at most the four that run
