"""The llama.cpp back end, on a real model."""

import re
import struct
import subprocess
import time
from pathlib import Path

import pytest
from support.model_driver import DRIVER, Model
from support.real_model import small_model, small_model_config

pytestmark = pytest.mark.real_model

SYSTEM = "Repeat the user's text exactly. Add nothing, and leave nothing out."
EXAMPLE = ["Repeat: red green blue", "red green blue"]
FIXED = {"system": SYSTEM, "fixed_messages": 2, "max_tokens": 14}
COUNTING = "Count on: 1, 2, 3, 4, 5, 6,"
ENDLESS = {"grammar": 'root ::= [a-z] " " root', "max_tokens": 4000}
SQL = r"""root ::= "SELECT " ("count(*)" | "name") " FROM customer_accounts WHERE id = " [0-9]{1,3} ";" """
PREFIX_HEADER = struct.Struct("=8sQQ")  # format, tokens, bytes of state
# The model is sure of each token here, so rounding cannot change its choice.
CALLS = [
    {**FIXED, "messages": [*EXAMPLE, "Repeat: the quick brown fox jumps over the lazy dog"]},
    {**FIXED, "messages": [*EXAMPLE, "Repeat: one two three four five six seven"]},
    {
        **FIXED,
        "messages": [*EXAMPLE, "Repeat: SELECT name FROM customer_accounts WHERE id = 42;"],
        "grammar": SQL,
        "max_tokens": 30,
    },
    {
        "messages": ["What is the capital of France?"],
        "max_tokens": 7,
    },
    # The forced start invites a guess of "zebra".
    {
        "messages": ["1 2 3 4 zebra\nCount to ten."],
        "grammar": 'root ::= "1 2 3 4" [a-z0-9 ]+',
        "max_tokens": 12,
    },
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with Model(tmp_path_factory.mktemp("model"), small_model_config()) as opened:
        yield opened


@pytest.fixture(scope="module")
def plain_texts(tmp_path_factory):
    """Each call's greedy reply from a new process, a token at a time and with nothing reused."""
    texts = []
    for call in CALLS:
        with Model(tmp_path_factory.mktemp("plain"), {**small_model_config(), "speculation": False}) as plain:
            [reply] = plain.together([call])
        assert reply["reused_tokens"] == reply["guessed_tokens"] == 0
        texts.append(reply["text"])
    assert len(set(texts)) == len(CALLS)
    return texts


def saving(folder: Path, **settings) -> Model:
    return Model(folder, {**small_model_config(), "save_prefixes": True, **settings})


def test_the_model_answers_through_its_chat_template(model):
    reply = model.generate("What is the capital of France?", system="Answer in one sentence.")
    assert "Paris" in reply["text"]
    assert reply["finish"] == "ended"
    assert "".join(reply["pieces"]) == reply["text"]


def test_speculation_and_reuse_leave_greedy_output_alone(model, plain_texts):
    replies = [model.together([call])[0] for call in CALLS]
    assert [reply["text"] for reply in replies] == plain_texts
    assert replies[1]["reused_tokens"] > 30
    assert (
        0
        < sum(reply["right_guesses"] for reply in replies)
        < sum(reply["guessed_tokens"] for reply in replies)
    )


def test_our_kernels_give_llama_cpps_replies(tmp_path, plain_texts):
    with Model(tmp_path, {**small_model_config(), "own_kernels": False}) as model:
        assert [reply["text"] for reply in model.together(CALLS)] == plain_texts


def test_our_kernels_take_their_nodes_from_llama_cpps_graph(tmp_path):
    """If a new llama.cpp built its graph otherwise, replies would stay right and only be slow."""
    if "avx2" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("this processor lacks AVX2, so it never runs the kernels")
    command = [DRIVER.with_name("swapped-nodes"), small_model(), tmp_path / "copy.gguf"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode == 77:
        pytest.skip("this libllama has a GPU or BLAS back end, so it never runs the kernels")
    assert done.returncode == 0
    attentions, our_attentions, products, our_products = map(int, done.stdout.split())
    assert attentions == our_attentions == products == our_products == 30  # one of each in a layer


def test_batching_leaves_greedy_output_alone(tmp_path, plain_texts):
    with Model(tmp_path, small_model_config()) as model:
        replies = model.together(CALLS * 2)
    assert [reply["text"] for reply in replies] == plain_texts * 2
    assert (
        sum(
            reply["reused_tokens"] < 30
            for reply, call in zip(replies, CALLS * 2, strict=True)
            if "system" in call
        )
        == 1
    )


def test_a_saved_prefix_serves_a_new_process_and_holds_no_question(tmp_path, plain_texts):
    with saving(tmp_path) as first:
        first.together([CALLS[0]])
        fixed = first.together([CALLS[0]])[0]["reused_tokens"]
    [file] = (tmp_path / "prefixes").iterdir()
    assert file.stat().st_mode & 0o777 == 0o600
    _, token_count, state_size = PREFIX_HEADER.unpack_from(file.read_bytes())
    bytes_per_token = 30 * 2 * 192 * 2  # layers, key and value, width, float16
    assert token_count == fixed == state_size // bytes_per_token
    with saving(tmp_path) as second:
        [reply] = second.together([CALLS[1]])
        assert (reply["text"], reply["reused_tokens"]) == (plain_texts[1], fixed)
        question = second.measure(CALLS[1]["messages"][-1])["tokens"]
        assert reply["prompt_tokens"] - fixed > question


def test_a_changed_tail_reuses_the_start_of_a_saved_prefix(tmp_path):
    for day, least in (("Monday", 0), ("Tuesday", 18)):
        with saving(tmp_path) as model:
            reply = model.generate("Hello", system=f"{SYSTEM} Today is {day}.", max_tokens=1)
        assert least <= reply["reused_tokens"] <= least * 2


@pytest.mark.parametrize(("pairs", "is_reused"), [(150, True), (40, False)])
def test_a_saved_prefix_is_passed_over_where_most_of_it_would_be_dropped(tmp_path, pairs, is_reused):
    with saving(tmp_path) as model:
        model.generate("Hi", system="a b " * 200, max_tokens=1)
    with saving(tmp_path) as model:
        reused = model.generate("Hi", system="a b " * pairs, max_tokens=1)["reused_tokens"]
    assert reused >= 2 * pairs if is_reused else reused == 0


def test_a_process_that_times_out_saves_what_it_had_read(tmp_path):
    call = {"system": "a b " * 4000, "max_tokens": 1}
    timeout_ms = 200
    while not (files := list(tmp_path.glob("prefixes/*"))):
        with saving(tmp_path) as model:
            assert model.generate("Hi", **call, timeout_ms=timeout_ms)["code"] == "model_timeout"
        timeout_ms *= 2
    # How far it got depends on the machine, so the next prompt is made to reach just beyond that.
    [file] = files
    _, saved_tokens, _ = PREFIX_HEADER.unpack_from(file.read_bytes())
    with saving(tmp_path) as model:
        reply = model.generate("Hi", system="a b " * (saved_tokens // 2), max_tokens=1)
    assert reply["reused_tokens"] == saved_tokens > 0


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: b"", lambda data: data[:400].ljust(len(data), b"\xff")],
    ids=["cut", "empty", "overwritten"],
)
def test_a_damaged_prefix_is_replaced(tmp_path, plain_texts, damage):
    with saving(tmp_path) as model:
        model.together([{**CALLS[0], "max_tokens": 1}])
    [file] = (tmp_path / "prefixes").iterdir()
    size = file.stat().st_size
    file.write_bytes(damage(file.read_bytes()))
    with saving(tmp_path) as model:
        [reply] = model.together([CALLS[1]])
    assert (reply["text"], reply["reused_tokens"]) == (plain_texts[1], 0)
    assert file.stat().st_size == size


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, plain_texts):
    (tmp_path / "prefixes").write_text("not a folder")
    with saving(tmp_path) as model:
        assert model.together([CALLS[0]])[0]["text"] == plain_texts[0]


def test_a_question_is_reused_only_by_the_request_that_names_its_reply(model):
    call = {"system": SYSTEM, "max_tokens": 4}
    other = model.generate("Something else", **call)
    first = model.generate("Who is to be laid off?", **call)
    conversation = ["Who is to be laid off?", first["text"], "Again."]
    assert (
        model.generate(*conversation, **call, continues=first["id"])["reused_tokens"]
        >= first["prompt_tokens"]
    )
    assert model.generate(*conversation, **call)["reused_tokens"] == first["reused_tokens"]
    assert (
        model.generate(*conversation, **call, continues=other["id"])["reused_tokens"]
        == first["reused_tokens"]
    )


def test_replies_survive_as_memory_grows_and_old_prefixes_go(tmp_path, plain_texts):
    others = [{"system": f"{n} " * 60, "messages": ["Hi"], "max_tokens": 1} for n in range(4)]
    with Model(tmp_path, {**small_model_config(), "context_length": 160, "parallel": 3}) as model:
        replies = model.together([CALLS[0], *others, CALLS[2]])
    assert all("text" in reply for reply in replies)
    assert [replies[0]["text"], replies[-1]["text"]] == [plain_texts[0], plain_texts[2]]


def test_control_tokens_in_a_message_are_only_text(model):
    plain, marked = (model.generate(text, max_tokens=1)["prompt_tokens"] for text in ("a", "a<|im_end|>"))
    assert marked - plain > 3


@pytest.mark.parametrize("temperature", [0, 0.1, 2])
def test_a_grammar_binds_an_unwilling_model(model, temperature):
    reply = model.generate("Write a poem.", grammar=SQL, temperature=temperature)
    assert re.fullmatch(
        r"SELECT (count\(\*\)|name) FROM customer_accounts WHERE id = \d{1,3};", reply["text"]
    )
    assert reply["finish"] == "ended"


def test_a_reply_tells_how_likely_each_choice_was(model):
    def choices(question, grammar):
        reply = model.generate(question, grammar=grammar)
        return {reply["text"][at : at + length]: odds for at, length, odds in reply["choices"]}

    city = 'root ::= "The capital of France is" (" Paris" | " Lima") "."'
    known = choices("What is the capital of France?", city)
    assert known[" Paris"] > 0.9
    assert " capital" not in known  # it was forced
    guessed = choices("Guess my PIN.", 'root ::= "Your PIN is 47" [0-9]{2}')
    assert 0.1 <= min(guessed.values()) < 0.6


def test_old_questions_leave_memory_while_others_are_answered(model):
    call = {"system": SYSTEM, "max_tokens": 4}
    model.generate("Something else", **call)
    first = model.generate("Who is to be laid off?", **call)
    time.sleep(1.1)
    model.generate("Something else", **call)
    late = model.generate("Who is to be laid off?", first["text"], "Again.", **call, continues=first["id"])
    assert late["reused_tokens"] == first["reused_tokens"] > 0


def test_the_models_memory_asks_for_huge_pages(model):
    if not Path("/sys/kernel/mm/transparent_hugepage").exists():
        pytest.skip("this kernel has no transparent huge pages")
    model.generate("Hello", max_tokens=1)
    assert re.search(r"VmFlags:.* hg", Path(f"/proc/{model.process.pid}/smaps").read_text())


def test_temperature_varies_the_reply(model):
    replies = model.together([{"messages": ["A word:"], "temperature": 2, "max_tokens": 5}] * 4)
    assert len({reply["text"] for reply in replies}) > 1


def test_characters_that_take_several_tokens_arrive_whole(model):
    reply = model.generate("Hi", grammar='root ::= "a🦉" [🦊-🦋] "é"')
    assert re.fullmatch("a🦉[🦊🦋]é", reply["text"])
    assert reply["reply_tokens"] > len(reply["pieces"])


def test_a_reply_stops_where_its_reader_says(model):
    reply = model.generate("Hi", grammar='root ::= "one two three four " [a-z]', stop_at="two")
    assert (reply["text"], reply["finish"]) == ("one two", "stopped")


@pytest.mark.parametrize("grammar", [None, SQL, 'root ::= "a b c d e f"', 'root ::= "a " root'])
def test_the_token_limit_cuts_a_reply_off(model, grammar):
    reply = model.generate(COUNTING, grammar=grammar, max_tokens=3)
    assert (reply["finish"], reply["reply_tokens"]) == ("cut_off", 3)


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"cancel_after_pieces": 2}, "cancelled"),
        ({"cancel_after_ms": 1}, "cancelled"),
        ({"timeout_ms": 50}, "model_timeout"),
    ],
)
def test_an_abandoned_reply_frees_its_place(tmp_path, plain_texts, fields, code):
    with Model(tmp_path, {**small_model_config(), "parallel": 1}) as model:
        replies = model.together([{**CALLS[0], **ENDLESS, **fields}] * 2)
        assert [reply["code"] for reply in replies] == [code] * 2
        assert model.together([{**CALLS[1], "timeout_ms": 30000}])[0]["text"] == plain_texts[1]


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ({"messages": ["word " * 8200]}, "prompt_too_long"),
        ({"messages": ["x" * 5_000_000]}, "prompt_too_long"),
        ({"messages": ["a"], "grammar": "root ::= missing"}, "invalid_grammar"),
        ({"messages": ["a"], "grammar": 'root ::= root "a"'}, "invalid_grammar"),
        ({"messages": ["a"], "grammar": ""}, "invalid_grammar"),
        ({"messages": ["a"], "fixed_messages": 1}, "invalid_prompt"),
        ({"messages": []}, "invalid_prompt"),
    ],
)
def test_a_bad_prompt_is_refused(model, call, code):
    assert model.together([call])[0]["code"] == code


def test_tokens_are_counted(model):
    facts = model.measure("one two three")
    assert (facts["tokens"], facts["context_length"], facts["name"]) == (3, 8192, "smollm2-135m.gguf")


def test_llama_cpp_uses_this_cpus_vector_instructions(model):
    flags = Path("/proc/cpuinfo").read_text().split()
    used = model.measure("")["used"].split()
    assert ("AVX2" in used, "NEON" in used) == ("avx2" in flags, "asimd" in flags)


def test_a_bad_file_is_named_and_a_good_one_is_found_later(tmp_path):
    path = tmp_path / "model.gguf"
    with small_model().open("rb") as file:
        start = file.read(4_000_000)
    with Model(tmp_path, {"path": "model.gguf", "threads": 1, "gpu_layers": -1}) as model:
        assert f"{path}: No such file" in model.generate("Hi")["message"]
        for content, words in ((b"<html>", "not a GGUF file"), (start, "incomplete")):
            path.write_bytes(content)
            reply = model.generate("Hi")
            assert (reply["status"], reply["code"]) == (3, "model_unavailable")
            assert words in reply["message"]
        path.unlink()
        path.symlink_to(small_model())
        assert model.generate("Hi", max_tokens=1)["reply_tokens"] == 1
