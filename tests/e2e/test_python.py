"""The Python binding, as pip installs it: built from a git URL, and imported from outside the checkout."""

import importlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from support import command, real_model
from support.scripted_model import Reply

pytestmark = pytest.mark.slow

SCHEMA = """
CREATE TABLE tickets (id int PRIMARY KEY, tenant_id int, team text, cost numeric, title text);
INSERT INTO tickets VALUES
    (1, 1, 'support', 0.10, 'café'), (2, 1, 'billing', 5, NULL), (3, 2, 'support', 7, 'x');
"""
POLICY = {"tables": {"public.tickets": {"tenant_column": "tenant_id", "group_column": "team"}}}


def call(*arguments, **options):
    done = subprocess.run(arguments, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder into which the wheel is installed."""
    work = tmp_path_factory.mktemp("python")
    repository = work / "repository"
    for folder in "cmake", "include", "python", "scripts", "src", "web":
        ignored = shutil.ignore_patterns("node_modules", "__pycache__")
        shutil.copytree(command.ROOT / folder, repository / folder, ignore=ignored)
    for file in "CMakeLists.txt", "LICENSE", "pyproject.toml":
        shutil.copy(command.ROOT / file, repository)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in ["init"], ["add", "."], [*author, "commit", "-m", "test"]:
        call("git", *step, cwd=repository)

    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    # Unoptimised, since that compiles several times faster.
    settings = ["--config-settings=cmake.build-type=Debug", "--config-settings=cmake.define.QG_WERROR=ON"]
    call(
        *pip,
        "wheel",
        "--no-cache-dir",
        "--no-build-isolation",
        *settings,
        f"git+file://{repository}",
        cwd=work,
    )
    call(*pip, "install", "--no-index", "--target", work / "site", *work.glob("querygate-*-abi3-*.whl"))
    shutil.rmtree(repository)
    return work / "site"


@pytest.fixture(scope="module")
def qg(site):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        return importlib.import_module("querygate")


@pytest.fixture
def engine(qg, config):
    with qg.Engine(config) as opened:
        yield opened


@pytest.fixture
def ann(qg):
    return qg.Caller(tenant=1, user="ann", groups={"support"})


def test_check_gives_sql_that_runs_as_it_stands(qg, engine, ann, database):
    assert database.execute(engine.check("SELECT id FROM tickets", ann).sql) == [(1,)]
    assert engine.check("SELECT id FROM tickets", qg.Caller(tenant=1)).no_access


def test_run_keeps_every_digit(qg, engine, ann, querygate):
    answer = engine.run("SELECT id, cost, title, NULL::int AS gap FROM tickets", ann)
    assert answer.rows == [[1, Decimal("0.10"), "café", None]]
    assert answer.columns[1] == qg.Column("cost", "numeric")
    assert querygate("audit", "show", answer.id, "--format", "json").json["scoped_sql"] == answer.scoped_sql
    assert engine.run("SELECT 1e5000", ann).rows == [[Decimal("1e5000")]]


@pytest.mark.parametrize("method", ["check", "run"])
def test_a_refusal_is_an_exception(qg, engine, ann, method):
    with pytest.raises(qg.Refused, match="title") as raised:
        getattr(engine, method)("SELECT titel FROM tickets", ann)
    refusal = pickle.loads(pickle.dumps(raised.value))
    assert (refusal.code, refusal.position) == ("unknown_column", 7)
    assert (refusal.id is not None) == (method == "run")

    for text in "SELECT 1\0 WHERE false", "SELECT '\ud800'":
        with pytest.raises(qg.Refused):
            getattr(engine, method)(text, ann)


def test_bad_arguments_are_not_guessed_at(qg, engine, ann, write_config, tmp_path):
    for arguments in {"groups": "support"}, {"tenant": True}, {"groups": [None]}:
        with pytest.raises(TypeError):
            qg.Caller(**arguments)
    with pytest.raises(ValueError, match="null"):
        engine.check("SELECT 1", qg.Caller(tenant=1, groups=["support\0not"]))
    with pytest.raises(qg.Invalid, match="tenant"):
        engine.check("SELECT 1", qg.Caller(tenant="not a tenant"))
    with pytest.raises(qg.Invalid, match="absent"):
        qg.Engine(tmp_path / "absent.yaml")
    engine.close()
    with pytest.raises(qg.Invalid, match="closed"):
        engine.check("SELECT 1", ann)
    unreachable = write_config(database={"url": "host=/nonexistent"}, policy=POLICY)
    with pytest.raises(qg.Unavailable):
        qg.Engine(unreachable).run("SELECT 1", ann)


def test_reload_takes_a_new_policy(qg, engine, ann, write_config, database):
    assert engine.run("SELECT count(*) FROM tickets", ann).rows == [[1]]
    write_config(database={"url": database.url}, policy={"tables": {"public.tickets": {"shared": True}}})
    engine.reload()
    assert engine.run("SELECT count(*) FROM tickets", ann).rows == [[3]]


def test_ask_reports_its_steps_and_can_be_followed(engine, ann, model):
    model.say("SELECT titel FROM tickets", "SELECT title FROM tickets", "SELECT cost FROM tickets")
    steps = []
    answer = engine.ask("Which tickets?", ann, on_event=lambda _, data: steps.append(data["step"]))
    assert (answer.rows, answer.attempts) == ([["café"]], 2)
    assert steps == ["generating", "correcting", "executing"]
    engine.ask("And their cost?", ann, follows=answer.id)
    assert "Which tickets?" in model.prompt(2)


def test_rewrite(engine, model):
    queries = ["postgres backup with pg_dump steps", "postgres base backup restore guide"]
    model.say(f'{{"intent": "how-to", "queries": ["{queries[0]}", "{queries[1]}"]}}')
    rewrite = engine.rewrite("how do I back up postgres")
    assert (rewrite.intent, rewrite.queries, rewrite.fallback) == ("how-to", queries, False)


def test_threads_run_at_once_and_outlast_close(engine, ann, model):
    everyone = threading.Barrier(3, action=engine.close, timeout=60)

    def reply_together(*_):
        everyone.wait()
        return "SELECT id FROM tickets"

    model.default = reply_together
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda text: engine.ask(text, ann).rows, "abc")) == [[[1]]] * 3


def test_ctrl_c_or_a_failing_callback_cancels(engine, ann, model):
    def interrupt(*_):
        os.kill(os.getpid(), signal.SIGINT)
        return Reply("SELECT 1", hold=threading.Event())

    model.default = interrupt
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        engine.ask("Anything?", ann)
    signal.signal(signal.SIGINT, previous)

    model.default = "SELECT 1"
    with pytest.raises(ZeroDivisionError):
        engine.ask("Anything?", ann, on_event=lambda *_: 1 / 0)


def test_a_forked_child_keeps_its_records_when_the_parent_closes(site, config, model, querygate):
    script = """if True:
        import os, sys, querygate
        engine, caller = querygate.Engine(sys.argv[1]), querygate.Caller(1)
        engine.ask("Anything?", caller)
        (child_ran, tell_parent), (parent_closed, tell_child) = os.pipe(), os.pipe()
        if os.fork() == 0:
            engine.run("SELECT 2", caller)
            os.write(tell_parent, b".")
            os.read(parent_closed, 1)
            engine.run("SELECT 4", caller)
            try:
                engine.ask("Anything else?", caller)
            except querygate.Invalid as error:
                print(error.code, flush=True)
            os._exit(0)
        os.close(tell_parent)
        os.read(child_ran, 1)
        engine.run("SELECT 3", caller)
        engine.close()
        os.write(tell_child, b".")
        os.wait()
    """
    model.say("SELECT 1")
    assert call(sys.executable, "-c", script, config, cwd=site) == "forked\n"
    assert [record["rows"] for record in querygate("audit", "export").lines] == [[[1]], [[2]], [[3]], [[4]]]


def test_search(qg, write_config, database, ann):
    documents = {"table": "public.tickets", "id_column": "id", "text_column": "title"}
    config = write_config(database={"url": database.url}, policy=POLICY, search={"documents": documents})
    found = qg.Engine(config).search("café", ann)
    assert (len(found.sources), found.answer, found.partial) == (1, None, False)


def test_the_example_runs_and_type_checks(site, config, model, tmp_path):
    example = shutil.copy(command.ROOT / "examples/ask.py", tmp_path)
    options = {"env": os.environ | {"PYTHONPATH": str(site)}, "cwd": tmp_path}
    model.say("SELECT count(*) FROM tickets")
    caller = ["--tenant", "1", "--group", "support"]
    assert call(sys.executable, example, config, "How many?", *caller, **options).endswith("[[1]]\n")
    call(sys.executable, "-m", "mypy", "--strict", example, **options)


@pytest.mark.real_model
def test_the_wheel_runs_a_local_model(qg, write_config):
    rewrite = qg.Engine(write_config(model=real_model.small_model_config())).rewrite("postgres or mysql")
    assert not rewrite.fallback
