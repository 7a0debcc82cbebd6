"""The OpenAI-compatible back end, against a server that misbehaves on request."""

import json
import socket
import subprocess
import threading

import pytest
from support.command import BINARY, write_config
from support.model_driver import DRIVER, Model
from support.scripted_model import Raw, Reply, ScriptedModel, event

DONE = b"data: [DONE]\n\n"
END = event({}, "stop") + DONE


def stream(*pieces: bytes) -> Raw:
    return Raw(pieces, content_type="text/event-stream")


def whole(content, finish="stop", **fields) -> Raw:
    choice = {"message": {"content": content, **fields}, "finish_reason": finish}
    return Raw(json.dumps({"choices": [choice]}).encode())


def refusal(message: str, status: int = 400, **fields) -> Raw:
    return Raw(json.dumps({"error": {"message": message, **fields}}).encode(), status=status)


@pytest.fixture
def server():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def model(tmp_path, server):
    with Model(tmp_path, {**server.config, "api_key_env": "KEY"}, {"KEY": "sk-secret"}) as opened:
        yield opened


def test_a_request_carries_the_prompt_and_its_limits(server, model):
    server.say(Reply("héllo 世界", usage={"prompt_tokens": 21, "completion_tokens": 3}))
    reply = model.generate('a "b"', "c", "d", system="s", temperature=0.1, max_tokens=50, grammar="root")
    assert (reply["text"], reply["finish"], reply["prompt_tokens"]) == ("héllo 世界", "ended", 21)
    assert reply["pieces"] == ["héll", "o 世界"]
    assert server.headers[0]["Authorization"] == "Bearer sk-secret"
    turns = [("system", "s"), ("user", 'a "b"'), ("assistant", "c"), ("user", "d")]
    assert server.requests[0] == {
        "model": "scripted",
        "messages": [{"role": role, "content": text} for role, text in turns],
        "temperature": 0.1,
        "max_tokens": 50,
        "stream": True,
        "stream_options": {"include_usage": True},
    }


EVENTS = event({"content": "SELECT 'é"}) + event({"content": "'"}) + END


@pytest.mark.parametrize(
    "script",
    [
        pytest.param(stream(*(bytes([byte]) for byte in EVENTS)), id="a byte at a time"),
        pytest.param(stream(b":\n\n: ping\n\ndata: : keep-alive\n\ndata:\n\n" + EVENTS), id="comments"),
        pytest.param(stream(b"\xef\xbb\xbf" + EVENTS.replace(b"\n", b"\r\n")), id="BOM and CRLF"),
        pytest.param(stream(EVENTS.replace(b"data: ", b"id: 1\nevent: message\ndata:")), id="other fields"),
        pytest.param(stream(EVENTS.replace(b'"choices":', b'"choices":\ndata: ')), id="data on two lines"),
        pytest.param(stream(EVENTS.removesuffix(DONE).rstrip()), id="no DONE or final newline"),
        pytest.param(stream(event({"reasoning_content": "DROP", "content": None}), EVENTS), id="reasoning"),
        pytest.param(whole("SELECT 'é'", reasoning="DROP"), id="not streamed"),
        pytest.param(
            whole([{"type": "thinking", "text": "x"}, {"type": "text", "text": "SELECT 'é'"}]), id="parts"
        ),
    ],
)
def test_every_framing_gives_the_same_text(server, model, script):
    server.say(script)
    reply = model.generate("q")
    assert (reply.get("text"), reply.get("finish")) == ("SELECT 'é'", "ended"), reply


DELTA = event({"content": "SELECT 1"})


@pytest.mark.parametrize(
    ("script", "code", "words"),
    [
        (stream(DELTA, b'data: {"error": {"message": "overloaded"}}\n\n', DONE), "model_error", "overloaded"),
        (stream(DELTA, b"event: error\ndata: upstream gone\n\n", DONE), "model_error", "upstream gone"),
        (stream(DELTA, b'error: {"message": "slot lost"}\n\n', DONE), "model_error", "slot lost"),
        (stream(DELTA), "model_error", "broke off"),
        (stream(DELTA, b'data: {"choices": [\n\n', END), "model_error", "malformed JSON"),
        (Raw(b'{"error": "no such model"}'), "model_error", "no such model"),
        (Raw(b'{"status": "ok"}'), "model_error", "not a chat completion"),
        (Raw(b"<html>Sign in</html>"), "model_error", "no chat completion"),
        (Raw(b""), "model_error", "no chat completion"),
        (Raw(b"\xff<html>", status=502), "model_error", "HTTP 502"),
        (Raw(b"", status=302), "model_error", "HTTP 302"),
        (refusal("bad key sk-secret\x1b[2J", 401), "model_error", "bad key * [2J"),
        (refusal("maximum context length is 10; lower max_tokens"), "prompt_too_long", "context"),
        (Reply(None, "length", {"reasoning": "SELECT 1"}), "token_budget", "token budget (512)"),
        (whole("", "length", reasoning_content="SELECT 1"), "token_budget", "token budget (512)"),
        (stream(*[event({"reasoning": "hm "})] * 900, DELTA, END), "token_budget", "token budget (512)"),
        (whole("x" * (2**20 + 1)), "reply_too_large", "1 MiB"),
        (stream(b"data: " + b"x" * 2**23), "reply_too_large", "1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_one_clear_error_and_is_not_retried(server, model, script, code, words):
    server.say(script, "fine")
    reply = model.generate("q")
    assert reply["code"] == code
    assert words in reply["message"]
    assert model.generate("q")["text"] == "fine"


def test_a_reply_of_exactly_the_limit_passes(server, model):
    server.say(whole("x" * 2**20))
    assert len(model.generate("q")["text"]) == 2**20


def test_a_nul_cannot_hide_the_rest_of_a_reply(server, model):
    server.say("SELECT 1\0 AND false")
    assert model.generate("q")["text"] == "SELECT 1\ufffd AND false"


@pytest.mark.parametrize("finish", ["length", "content_filter", "something_new"])
def test_only_a_natural_end_counts_as_ended(server, model, finish):
    server.say(Reply("SELECT * FROM t WHERE a = 1", finish))
    assert model.generate("q")["finish"] == "cut_off"


def test_an_ignored_token_limit_is_applied_here(server, model):
    server.say(Reply("word " * 5000, piece=5), Reply("word " * 20, piece=1))
    reply = model.generate("q", max_tokens=20)
    assert reply["finish"] == "cut_off"
    assert 20 <= len(reply["text"].split()) <= 25
    assert model.generate("q", max_tokens=20)["finish"] == "ended"


def refusing(*names: str):
    def script(request: dict):
        sent = [name for name in names if name in request]
        return refusal(f"Unsupported parameter: '{sent[0]}'.") if sent else "fine"

    return script


@pytest.mark.parametrize(
    ("refused", "kept"),
    [
        (
            ["max_tokens"],
            {"max_completion_tokens", "temperature", "response_format", "stream", "stream_options"},
        ),
        (["temperature", "response_format"], {"max_tokens", "stream", "stream_options"}),
        (
            ["max_tokens", "max_completion_tokens", "stream_options"],
            {"temperature", "response_format", "stream"},
        ),
        (["stream"], {"max_tokens", "temperature", "response_format"}),
    ],
)
def test_a_refused_field_is_renamed_or_dropped_and_remembered(server, model, refused, kept):
    server.default = refusing(*refused)
    for _ in range(2):
        assert model.generate("q", json_schema='{"type": "object"}')["text"] == "fine"
    assert len(server.requests) == len(refused) + 2
    assert server.requests[-1].keys() == kept | {"model", "messages"}


def test_a_field_is_not_given_up_unless_that_helped(server, model):
    server.say(refusal("blocked: 'the temperature'"), refusal("blocked: 'the temperature'"), "fine")
    assert model.generate("the temperature")["code"] == "model_error"
    assert model.generate("q")["text"] == "fine"
    assert "temperature" in server.requests[2]


def test_a_cut_prompt_is_noticed_even_when_the_text_sufficed(server, model):
    prompt = "CREATE TABLE tickets (id integer, subject text);\n" * 400
    server.say(*(Reply("SELECT 1; more", usage={"prompt_tokens": n}) for n in (2048, 4400)))
    assert model.generate(prompt, stop_at="more")["code"] == "prompt_cut"
    assert model.generate(prompt)["finish"] == "ended"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"stop_at": "SELE"}, {"finish": "stopped", "text": "SELE"}),
        ({"cancel_after_pieces": 1}, {"code": "cancelled", "status": 4}),
        ({"timeout_ms": 1000}, {"code": "model_timeout", "status": 3}),
    ],
)
def test_leaving_a_reply_hangs_up_on_the_server(server, model, fields, expected):
    server.say(Reply("SELECT 1", hold=threading.Event()))
    assert model.generate("q", **fields).items() >= expected.items()
    assert server.client_left.wait(30)


def test_threads_get_their_own_replies(server, model):
    server.default = lambda request: request["messages"][0]["content"] * 9
    replies = model.together([{"messages": [f"{n} "]} for n in range(32)])
    assert [reply["text"] for reply in replies] == [f"{n} " * 9 for n in range(32)]


def test_an_unreachable_server_is_named_without_its_secrets(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        with Model(tmp_path, {"url": f"http://me:hunter2@{address}/v1?key=hunter2"}) as model:
            for reply in (model.generate("q"), model.measure("q")):
                assert reply["code"] == "model_unavailable"
                assert address in reply["message"]
                assert "hunter2" not in reply["message"]


def test_a_proxy_never_sees_loopback_traffic(tmp_path, server):
    server.say("direct")
    with ScriptedModel("proxied") as proxy:
        env = {"http_proxy": proxy.url.removesuffix("/v1"), "no_proxy": "", "NO_PROXY": ""}
        with Model(tmp_path, server.config, env) as model:
            assert model.generate("q")["text"] == "direct"


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ({}, "either `path` or `url`"),
        ({"path": "a", "url": "http://127.0.0.1"}, "not both"),
        ({"url": "localhost:4000"}, "http or https"),
        ({"url": "file:///etc/passwd"}, "http or https"),
        ({"path": "a", "thread": 2}, "threads"),
        ({"path": "a", "threads": 0}, "threads"),
        ({"url": "http://127.0.0.1", "api_key_env": "UNSET_KEY"}, "UNSET_KEY"),
        ({"url": "http://127.0.0.1", "api_key_env": "sk-secret"}, "must name an environment variable"),
    ],
)
def test_a_bad_section_is_refused_with_its_line(tmp_path, section, words):
    config = write_config(tmp_path / "bad.yaml", model=section)
    done = subprocess.run([DRIVER, config], input="", capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "bad.yaml:" in done.stderr
    assert words in done.stderr
    assert "sk-secret" not in done.stderr


def test_the_command_starts_without_curl_or_llama():
    libraries = subprocess.check_output(["ldd", BINARY], text=True)
    assert "libc.so" in libraries
    assert "libcurl" not in libraries
    assert "libllama" not in libraries
