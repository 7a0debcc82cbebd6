"""What one caller, or a few, can take from the rest."""

import contextlib

import pytest
from support import server, tenants, trials

QUICK, *SLOW = tenants.NAMES[:9]
RUNNING_READS = 'querygate_lane_requests{lane="history",state="running"}'
WAITING_READS = 'querygate_lane_requests{lane="history",state="waiting"}'


def test_two_tenants_leave_a_connection_for_a_third(endless_queries, start, cleanup):
    service = start(database={"max_connections": 4, "timeout_ms": 600_000})

    def send_endless(tenant, count):
        for _ in range(count):
            cleanup.callback(
                service.send("POST", "/v1/run", {"sql": tenants.ENDLESS}, tenants.token(tenant)).close
            )

    send_endless(tenants.NAMES[0], 2)
    server.eventually(lambda: endless_queries() == 2)
    send_endless(tenants.NAMES[1], 6)
    running = 'querygate_lane_requests{lane="query",state="running"}'
    server.eventually(lambda: service.metric(running) == 8 and endless_queries() >= 3)

    assert endless_queries() == 3
    assert service.post("/v1/run", {"sql": "SELECT 1"}, tenants.token(tenants.NAMES[2])).json["rows"] == [[1]]


def test_two_tenants_leave_a_place_for_a_third(start, model, cleanup):
    service = start(server={"max_generations": 16})
    model.release.clear()
    cleanup.callback(model.release.set)
    for tenant in tenants.NAMES[:2]:
        for _ in range(16):
            sent = service.send("POST", "/v1/ask", {"question": tenants.HANG}, tenants.token(tenant))
            cleanup.enter_context(contextlib.closing(sent))
    states = trials.RUNNING_GENERATIONS, trials.WAITING_GENERATIONS
    server.eventually(lambda: sum(map(service.metric, states)) == 32)

    assert service.metric(trials.RUNNING_GENERATIONS) < 16
    answer = service.post("/v1/ask", {"question": "First ticket?"}, tenants.token(tenants.NAMES[2]))
    assert answer.json["status"] == "answered"


def test_long_records_make_short_pages(start):
    service = start()
    long_sql = {"sql": "SELECT 1 -- " + "\x01" * 40_000}
    ids = [service.post("/v1/run", long_sql, tenants.token()).json["id"] for _ in range(30)]

    listed, before = [], ""
    while before is not None:
        page = service.get(f"/v1/audit?limit=1000{before}", tenants.token())
        assert len(page.text) < 2 << 20
        listed += [record["id"] for record in page.json["records"]]
        before = page.json["next"] and f"&before={page.json['next']}"
    assert listed == sorted(ids, reverse=True)


@pytest.fixture
def slow_history(start, database, cleanup):
    """A service whose audit is slow to read for all but QUICK, and a count of the reads that it holds up."""
    audit = database.cluster.create_database()
    service = start(audit={"url": audit.url})
    for tenant in [*SLOW, QUICK]:
        service.post("/v1/run", {"sql": "SELECT 1"}, tenants.token(tenant))
    audit.execute(f"""
        ALTER TABLE querygate_audit RENAME TO stored;
        CREATE FUNCTION dawdle(tenant text) RETURNS bool STABLE COST 1e6 LANGUAGE plpgsql
            AS 'BEGIN IF tenant <> ''{QUICK}'' THEN PERFORM pg_sleep(600); END IF; RETURN true; END';
        CREATE VIEW querygate_audit AS SELECT * FROM stored WHERE dawdle(tenant_id)""")
    cleanup.callback(service.process.kill)
    sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = %s"
    return service, lambda: audit.execute(sleepers, [audit.name])[0][0]


def test_one_tenants_slow_history_leaves_readers_for_the_rest(slow_history, cleanup):
    service, sleepers = slow_history
    for _ in range(40):
        cleanup.callback(service.send("GET", "/v1/audit", token=tenants.token(SLOW[0])).close)
    server.eventually(lambda: service.metric(WAITING_READS) and sleepers() == service.metric(RUNNING_READS))

    assert len(service.get("/v1/audit", tenants.token(QUICK)).json["records"]) == 1


def test_a_full_history_lane_holds_up_no_follow_up(slow_history, cleanup):
    service, sleepers = slow_history
    token = tenants.token(QUICK)
    (earlier,) = service.get("/v1/audit", token).json["records"]
    for tenant in SLOW * 8:
        cleanup.callback(service.send("GET", "/v1/audit", token=tenants.token(tenant)).close)
    server.eventually(
        lambda: service.metric(WAITING_READS) and sleepers() == service.metric(RUNNING_READS) >= 7
    )

    answer = service.post("/v1/ask", {"question": "Again?", "follows": earlier["id"]}, token)
    assert answer.json["status"] == "answered"
