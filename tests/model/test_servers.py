"""The OpenAI-compatible back end, against a real llama-server and a real LiteLLM proxy."""

import json

import pytest
from support.model_driver import Model
from support.model_servers import find_llama_server, litellm, llama_server
from support.real_model import small_model, small_model_config
from support.scripted_model import Raw, Reply, ScriptedModel, event

pytestmark = pytest.mark.slow

KEY = "sk-for-tests-only-0123456789abcdef"
QUESTION = "What is the capital of France?"
CITY = {
    "type": "object",
    "properties": {"city": {"enum": ["Paris", "Rome"]}},
    "required": ["city"],
    "additionalProperties": False,
}


@pytest.fixture(scope="module")
def llama_url():
    if find_llama_server():
        with llama_server(small_model(), "--threads", 1, "--ctx-size", 1024, "--parallel", 1) as url:
            yield url
    else:
        yield None


@pytest.fixture(scope="module")
def upstream():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def litellm_url(upstream, llama_url):
    with litellm({"scripted": upstream.url} | ({"small": llama_url} if llama_url else {}), KEY) as url:
        yield url


def connect(folder, url, name, key=KEY):
    return Model(folder, {"url": url, "name": name, "api_key_env": "KEY"}, {"KEY": key})


@pytest.fixture(params=["llama_url", "litellm_url"])
def real(request, tmp_path, llama_url):
    """A real model, straight from llama-server or through LiteLLM."""
    if not llama_url:
        pytest.skip("NOT TESTED against llama-server: build it with `scripts/get-llama server`")
    with connect(tmp_path, request.getfixturevalue(request.param), "small") as model:
        yield model


@pytest.fixture
def proxied(tmp_path, litellm_url):
    with connect(tmp_path, litellm_url, "scripted") as model:
        yield model


def test_a_server_and_this_process_see_the_same_prompt(tmp_path, real):
    call = {"system": "Answer in one sentence.", "max_tokens": 40}
    remote = real.generate(QUESTION, **call)
    with Model(tmp_path, small_model_config()) as model:
        local = model.generate(QUESTION, **call)
    assert "Paris" in remote["text"]
    assert len(remote["pieces"]) > 1
    assert [remote[key] for key in ("text", "finish", "prompt_tokens")] == [
        local["text"],
        "ended",
        local["prompt_tokens"],
    ]


def test_a_server_obeys_the_limit_and_the_schema(real):
    assert real.generate("Count to fifty.", max_tokens=3)["finish"] == "cut_off"
    assert json.loads(real.generate(QUESTION, json_schema=json.dumps(CITY))["text"]).keys() == {"city"}


def test_a_prompt_past_the_servers_context_is_refused(real):
    assert real.generate("word " * 2000)["code"] == "prompt_too_long"


@pytest.mark.parametrize(
    "text",
    [
        "CREATE TABLE ticket_notes (id bigint PRIMARY KEY, created_at timestamptz, body text); -- 2024-01-31",
        "How many of our customers opened more than one ticket in the last week of the year?",
    ],
)
def test_estimates_bound_a_servers_own_count(real, text):
    reply = real.generate(text * 8, system="", max_tokens=1)
    assert 128 < reply["prompt_tokens"] <= real.measure(text * 8)["tokens"] + 3 * 8


def test_litellm_passes_text_and_limits_through(upstream, proxied):
    upstream.say(Reply("SELECT 'é'", extra={"reasoning_content": "DROP"}), Reply("SELECT 1", "length"))
    assert proxied.generate("q", max_tokens=9)["text"] == "SELECT 'é'"
    assert upstream.requests[-1]["max_tokens"] == 9
    assert proxied.generate("q")["finish"] == "cut_off"
    assert proxied.measure("q")["name"] == "scripted"


def test_litellm_passes_a_refused_field_back(upstream, proxied):
    upstream.say(Raw(b'{"error": {"message": "temperature is not supported"}}', status=400), "fine")
    assert proxied.generate("q")["text"] == "fine"
    assert "temperature" not in upstream.requests[-1]


def test_litellm_passes_an_error_in_a_stream_back(upstream, proxied):
    events = [event({"content": "SELECT 1"}), b'data: {"error": {"message": "overloaded"}}\n\n']
    upstream.say(Raw(events, content_type="text/event-stream"))
    assert proxied.generate("q")["code"] == "model_error"


@pytest.mark.parametrize(("name", "key"), [("scripted", "sk-wrong"), ("missing", KEY)])
def test_litellm_refuses_a_wrong_key_or_name(tmp_path, litellm_url, name, key):
    with connect(tmp_path, litellm_url, name, key) as model:
        reply = model.generate("q")
    assert reply["code"] == "model_error"
    assert "HTTP 40" in reply["message"]
    assert key not in reply["message"]
