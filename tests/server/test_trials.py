"""Load, crashes, outages and replicas, at small sizes."""

from support import nginx, pgbouncer, postgres, server, tenants, trials


def test_open_streams(start, model):
    trials.hold_streams(start(server={"heartbeat_ms": 100}), model, 100)


def test_nothing_crosses_callers(start, model):
    traffic = trials.MixedTraffic(start(), model)
    traffic.run(1500)
    assert len(traffic.counts) == 9


def test_every_answer_received_survives_a_kill(configure):
    trials.kill_under_load(configure(), 3)


def test_the_database_restarts():
    with postgres.temporary_cluster() as cluster:
        database = cluster.create_database(tenants.SCHEMA)
        with tenants.configured(database.url) as config, server.serve(config) as service:
            assert trials.restart_database(service, cluster) == "the database is unavailable"


def test_the_model_hangs(start, model):
    assert "model" in trials.hang_model(start(model={"timeout_ms": 2000}), model)


def test_the_audits_disk_fills(start):
    assert "audit" in trials.fill_disk(start())


def test_two_replicas_read_a_standby_through_pgbouncer_and_one_is_killed(cleanup, model):
    primary = cleanup.enter_context(postgres.temporary_cluster())
    data, audit = primary.create_database(tenants.SCHEMA), primary.create_database()
    standby = cleanup.enter_context(postgres.hot_standby(primary))
    reading, writing = (
        cleanup.enter_context(pgbouncer.pgbouncer(cluster, 4)) for cluster in (standby, primary)
    )
    config = cleanup.enter_context(
        tenants.configured(reading.url(data.name), model, audit={"url": writing.url(audit.name)})
    )
    doomed, survivor = (cleanup.enter_context(server.serve(config)) for _ in range(2))
    front = cleanup.enter_context(nginx.balancer([doomed.port, survivor.port]))
    token = tenants.token()
    assert postgres.Database(reading, data.name).execute("SELECT pg_is_in_recovery()") == [(True,)]

    # An event gets through nginx while the model is still at work.
    stream = front.send("POST", "/v1/ask", {"question": tenants.HANG}, token, trials.STREAM).getresponse()
    assert stream.readline() == b"event: status\n"
    model.release.set()
    assert b"event: done" in stream.read()

    earlier = doomed.post("/v1/ask", {"question": "First ticket?"}, token).json
    with trials.load(front) as outcomes:
        trials.await_more(outcomes, 200)
        served = 'querygate_requests_total{route="/v1/run",status="200"}'
        assert doomed.metric(served) > 0 and survivor.metric(served) > 0
        doomed.process.kill()
        trials.await_more(outcomes, 200)
    assert {response and response.status for response in outcomes} == {200}
    trials.assert_audited(config, outcomes)
    assert front.get(f"/v1/audit/{earlier['id']}", token).json["rows"] == earlier["rows"]
    assert (
        front.post("/v1/ask", {"question": "Again?", "follows": earlier["id"]}, token).json["status"]
        == "answered"
    )
