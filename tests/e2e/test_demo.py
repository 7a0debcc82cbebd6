"""The demo's scripts, with the smallest real model, whose SQL may well be wrong."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from support import command, postgres, real_model, server

DEMO = command.ROOT / "demo"

pytestmark = pytest.mark.slow


@pytest.fixture
def stage(tmp_path):
    return tmp_path / "the stage"


@pytest.fixture
def start(stage):
    """Starts a script on one core: the model's threads would spin against each other on a busy machine."""
    environment = os.environ | {
        "QUERYGATE_BUILD": str(command.BUILD),
        "QUERYGATE_DEMO_FOLDER": str(stage),
        "QUERYGATE_DEMO_MODEL": str(real_model.small_model()),
        "PGPORT": "1",  # the user's own settings must not matter
    }
    pinned = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    started = []

    def start_script(name):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(
            subprocess.Popen([*pinned, DEMO / name], env=environment, start_new_session=True, **output)
        )
        return started[-1]

    yield start_script
    for process in started:
        with process:
            process.terminate()


def assert_nothing_is_left(stage):
    cluster = re.search(r"host=(\S+)", (stage / "querygate.yaml").read_text())[1]
    assert not Path(cluster).exists()
    assert cluster not in subprocess.check_output(["ps", "-eww", "-o", "args"], text=True)


@pytest.mark.real_model
def test_the_tour(start, stage):
    tour = start("run")
    output = tour.communicate()[0]
    assert tour.returncode == 0, output
    assert len(re.findall("^(Checked:|WRONG:|The model was unsure)", output, re.MULTILINE)) == 2
    for expected in ("multiple_statements", '"tax_number" does not exist', "***01", "When a refund arrives"):
        assert expected in output
    assert "make demo-web" in output
    assert_nothing_is_left(stage)


def test_the_tour_tells_right_rows_from_wrong(make_database):
    database = make_database((DEMO / "schema.sql").read_text() + (DEMO / "rows.sql").read_text())
    right = database.execute(
        "SELECT category, count(*) FROM tickets"
        " WHERE tenant_id = 'alpine' AND category <> 'Billing' GROUP BY category"
    )
    for rows, verdict in [
        (right[::-1], "Checked"),
        (right[1:], "WRONG"),
        ([*right, ("Billing", 1)], "WRONG"),
    ]:
        record = json.dumps({"scoped_sql": "…", "rows": rows})
        variables = ["-v", "tenant=alpine", "-v", f"record={record}"]
        psql = [postgres.program("psql"), "-X", database.url, *variables, "-f", DEMO / "verify.sql"]
        assert verdict in subprocess.check_output(psql, text=True)


def test_the_link_signs_in_four_callers_until_ctrl_c(start, stage):
    serving = start("serve")
    link = next(line for line in serving.stdout if "#tokens=" in line)
    port, tokens = re.fullmatch(r"http://127.0.0.1:(\d+)/#tokens=(\S+)\n", link).groups()
    client = server.Client(int(port))
    count = {"sql": "SELECT count(*) FROM tickets"}
    assert len({client.post("/v1/run", count, token).json["rows"][0][0] for token in tokens.split(",")}) == 4
    assert "another demo is running" in start("run").communicate()[0]

    os.killpg(serving.pid, signal.SIGINT)
    assert serving.wait(server.PATIENCE_S) == 0
    with pytest.raises(ConnectionRefusedError):
        client.get("/healthz")
    assert_nothing_is_left(stage)
