"""What `cmake --install` and the .deb deliver, used from outside the checkout."""

import os
import re
import shlex
import subprocess

import pytest
from support import command, real_model

pytestmark = pytest.mark.slow

SCHEMA = "CREATE TABLE tickets (id int, tenant_id int); INSERT INTO tickets VALUES (1, 1), (2, 1), (3, 2);"
POLICY = {"tables": {"public.tickets": {"tenant_column": "tenant_id"}}}


def call(*arguments, status=0, **options):
    done = subprocess.run(arguments, capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "a prefix"
    call("cmake", "--install", command.BUILD, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def examples(prefix):
    build = prefix.parent / "examples"
    flags = "-DCMAKE_C_FLAGS=-std=c11 -Wall -Wextra -Wpedantic -Werror"
    call(
        "cmake",
        "-S",
        prefix / "share/doc/querygate/examples",
        "-B",
        build,
        f"-DCMAKE_PREFIX_PATH={prefix}",
        flags,
    )
    call("cmake", "--build", build)
    return build


@pytest.mark.parametrize(("library", "headers"), [("querygate", "*.h"), ("querygate-gate", "gate.h")])
def test_a_library_exports_its_headers_and_nothing_else(prefix, library, headers):
    text = "".join(path.read_text() for path in (prefix / "include/querygate").glob(headers))
    declared = set(re.findall(r"^QG_API [^(]*\b(qg_\w+)\(", text, re.MULTILINE))
    exported = call("nm", "-D", "--defined-only", "--just-symbols", prefix / f"lib/lib{library}.so")
    assert "qg_gate_check" in declared
    assert set(exported.split()) == declared


def test_each_header_stands_alone_in_c_and_cpp(prefix):
    headers = list((prefix / "include/querygate").glob("*.h"))
    for language in "c", "c++":
        for header in headers:
            call(
                "cc",
                "-x",
                language,
                "-fsyntax-only",
                "-Wall",
                "-Werror",
                "-I",
                prefix / "include",
                "-include",
                header,
                "-",
                input="",
            )


def test_the_gate_alone_builds_with_pkg_config(prefix, config, database, tmp_path):
    environment = os.environ | {
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "LD_LIBRARY_PATH": f"{prefix}/lib",
    }
    flags = shlex.split(call("pkg-config", "--cflags", "--libs", "querygate-gate", env=environment))
    program = tmp_path / "check"
    call("cc", command.ROOT / "examples/check.c", *flags, "-o", program)

    assert database.execute(call(program, config, "2", "SELECT id FROM tickets", env=environment)) == [(3,)]
    assert "unknown_table" in call(program, config, "2", "SELECT * FROM pg_authid", env=environment, status=1)
    assert not re.search(
        "sqlite|curl|llama|cjose|http|libquerygate.so", call("ldd", program, env=environment)
    )
    assert not re.search("qg_(model|http|store|engine)_", call("nm", prefix / "lib/libquerygate-gate.so"))


def test_the_ask_example(examples, config, model):
    model.say("SELECT count(*) AS n FROM tickets")
    assert call(examples / "ask", config, "1", "How many tickets?") == "n=2\n"


def refund(order, cents):
    return f'{{"tool": "refund", "order": {order}, "cents": {cents}}}'


def test_the_refund_example_corrects_once_and_then_blocks(examples, model):
    arguments = [examples / "refund", model.url, "Refund me a million.", "m"]
    model.say(refund(1001, 100000000), f"Of course:\n```json\n{refund(1001, 4999)}\n```")
    assert call(*arguments) == "Refund 4999 cents of order 1001.\n"
    assert "from 1 to 4999" in model.prompt(1)

    model.say("Refunded!", refund(1002, -5))
    assert "bad_amount" in call(*arguments, status=1)
    model.say(refund(666, 1))
    assert "unknown_order" in call(*arguments, status=1)
    assert len(model.requests) == 5


@pytest.mark.real_model
def test_the_refund_example_on_a_local_model(examples):
    arguments = [examples / "refund", real_model.small_model_config()["path"], "Order 1002 arrived broken."]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    # So small a model may well be blocked, but only by the checker.
    verdict = r"Refund \d{1,4} cents of order 100[12]\.|No refund\. (bad_amount|unknown_order)"
    assert re.match(verdict, done.stdout + done.stderr)


@pytest.mark.real_model
def test_a_llama_cpp_for_another_processor_is_refused(tmp_path):
    call("cmake", "--install", command.BUILD, "--prefix", tmp_path)
    needs = tmp_path / "lib/querygate/llama-needs"
    if not needs.exists():
        pytest.skip("the system's libllama is in use, and it chooses its own instructions")
    config = command.write_config(tmp_path / "querygate.yaml", model=real_model.small_model_config())
    rewrite = [tmp_path / "bin/querygate", "rewrite", "--config", config, "tomatoes"]
    assert "lacks" not in subprocess.run(rewrite, capture_output=True, text=True, check=True).stderr

    needs.write_text(needs.read_text() + " avx1024")
    done = subprocess.run(rewrite, capture_output=True, text=True, check=False)
    assert "needs avx1024, which this processor lacks" in done.stderr


def test_the_man_page_describes_every_command(prefix):
    page = prefix / "share/man/man1/querygate.1"
    rendered = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", page], capture_output=True, text=True, check=True
    )
    assert rendered.stderr == ""
    names = re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", command.run("--help").stdout, re.MULTILINE)
    assert {"ask", "audit prune"} <= set(names)
    assert [name for name in names if f"\n   querygate {name}" not in rendered.stdout] == []
    assert "--older-than" in rendered.stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("au", "audit"),
        ("audit e", "erase export"),
        ("audit prune --ol", "--older-than"),
        ("run --format j", "json"),
    ],
)
def test_completion(prefix, typed, offered):
    script = """source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2))
                _querygate querygate "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
    file = prefix / "share/bash-completion/completions/querygate"
    assert (
        call("bash", "-c", script, "bash", file, prefix / "bin/querygate", *typed.split()).strip() == offered
    )


def test_the_deb_runs_the_main_job(config, model, tmp_path):
    """Unpacks it rather than change the machine; apt says whether it could be installed."""
    call("cpack", "--config", command.BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("querygate_*.deb")
    assert "libpq5" in call("dpkg-deb", "--field", package, "Depends")
    call("apt-get", "install", "--simulate", "--reinstall", package)
    call("dpkg-deb", "--extract", package, tmp_path / "root")

    model.say("SELECT count(*) AS n FROM tickets")
    program = tmp_path / "root/usr/bin/querygate"
    assert call(program, "ask", "--tenant", "1", "--format", "csv", "How many?", cwd=tmp_path).split() == [
        "n",
        "2",
    ]
    libraries = call("ldd", tmp_path / "root/usr/lib/querygate/libquerygate-llama.so")
    assert "not found" not in libraries
    assert ".cache" not in libraries
