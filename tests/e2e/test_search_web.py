"""Searching the web: a real searx with an offline engine, and a scripted one for faults."""

import json
import threading
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from support import searx
from support.scripted_model import ScriptedModel


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        [query] = parse_qs(urlsplit(self.path).query)["q"]
        self.server.seen[query] += 1
        status, body = self.server.respond(query)
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Retry-After", self.server.retry_after)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def web():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen = Counter()
        server.retry_after = "0"
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def search(querygate, write_config):
    def run(url, question="question", rewrites=("first rewrite", "second rewrite"), timeout_ms=60000):
        with ScriptedModel(json.dumps(rewrites), "So it is [1].") as model:
            write_config(model=model.config, search={"web": {"url": url, "timeout_ms": timeout_ms}})
            return querygate("search", "--format", "json", question)

    return run


def results(*urls):
    return 200, {"results": [{"url": url, "title": "A page", "content": "Some text"} for url in urls]}


def urls(done):
    return [source["url"] for source in done.json["sources"]]


def test_a_real_searx(search, querygate, tmp_path):
    pages = [
        ("https://a.example/sqlite", "SQLite", "A small embedded database"),
        ("https://b.example/maria", "MariaDB", "A database server for a café"),
        ("https://c.example/bread", "Sourdough", "Flour and water"),
    ]
    with searx.serve(tmp_path, pages) as url:
        done = search(url, "café", ["embedded sqlite", "mariadb server"])
    assert urls(done) == ["https://b.example/maria", "https://a.example/sqlite"]
    assert done.json["sources"][1]["text"] == "A small embedded database"
    assert (done.json["answer"], done.json["partial"]) == ("So it is [1].", False)
    assert (
        "https://a.example/sqlite" in querygate("audit", "show", "--format", "json", done.json["id"]).stdout
    )


def test_the_question_and_its_rewrites_run_at_once_and_once_each(search, web):
    together = threading.Barrier(3, timeout=30)
    web.respond = lambda _: (together.wait(), results("https://a.example/"))[1]
    done = search(web.url, rewrites=["QUESTION", "first rewrite", "second rewrite"])
    assert not done.json["partial"]
    assert web.seen == {"question": 1, "first rewrite": 1, "second rewrite": 1}


def test_one_page_is_one_source_and_agreement_wins(search, web):
    web.respond = {
        "question": results("https://a.example/x", "https://b.example/p?id=1", "javascript:alert(1)"),
        "first rewrite": results("https://b.example/p?id=2", "http://www.B.example/p/?utm_source=z&id=1#top"),
        "second rewrite": results("https://c.example", "https://c.example/", "https://c.example/#again"),
    }.get
    assert urls(search(web.url)) == [
        "https://b.example/p?id=1",
        "https://a.example/x",
        "https://b.example/p?id=2",
        "https://c.example",
    ]


def test_a_query_cannot_command_the_server(search, web):
    web.respond = lambda _: results()
    search(web.url, "!!g c++ & :fr <1 a!b #1", [])
    assert list(web.seen) == ["g c++ & fr 1 a!b #1"]


def test_backs_off_after_429(search, web):
    web.respond = lambda query: (429, {}) if web.seen[query] < 2 else results("https://a.example/")
    done = search(web.url)
    assert (urls(done), done.json["partial"], web.seen.total()) == (["https://a.example/"], False, 6)


def test_does_not_come_back_before_it_is_told_to(search, web):
    web.retry_after = "3600"
    web.respond = lambda _: (429, {})
    done = search(web.url)
    assert (done.status, web.seen.total()) == (3, 3)
    assert "429" in done.stderr


def test_slow_and_broken_queries_leave_partial_results(search, web):
    over = threading.Event()

    def respond(query):
        if query == "question":
            over.wait()
        return results("https://a.example/") if query == "first rewrite" else (200, "<html>")

    web.respond = respond
    try:
        done = search(web.url, timeout_ms=3000)
    finally:
        over.set()
    assert (urls(done), done.json["partial"]) == (["https://a.example/"], True)
    assert done.json["warnings"] == [{"code": "partial_results", "message": "2 of 3 web searches failed"}]


def test_a_server_without_json_is_explained(search, web):
    web.respond = lambda _: (403, {})
    done = search(web.url)
    assert done.status == 3
    assert "search.formats" in done.stderr
