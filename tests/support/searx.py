"""Debian's searx on loopback. Its only engine is an offline one, which reads a SQLite file."""

import contextlib
import json
import os
import socket
import sqlite3
import subprocess
from collections.abc import Iterator
from pathlib import Path

from support.postgres import free_port
from support.server import eventually

ASSETS = "/usr/share/python3-searx"
QUERY = "SELECT url, title, content FROM pages WHERE pages MATCH replace(:query, ' ', ' OR ') ORDER BY rank"


def _settings(port: int, database: Path) -> dict:
    return {
        "general": {"debug": False, "instance_name": "test"},
        "brand": {},
        "search": {"safe_search": 0, "autocomplete": "", "default_lang": ""}
        | {"ban_time_on_fail": 0, "max_ban_time_on_fail": 0},
        "server": {"port": port, "bind_address": "127.0.0.1", "secret_key": "for tests", "base_url": False}
        | {"image_proxy": False, "http_protocol_version": "1.0"},
        "ui": {"static_path": f"{ASSETS}/static", "templates_path": f"{ASSETS}/templates"}
        | {"default_theme": "oscar", "default_locale": ""},
        "outgoing": {"request_timeout": 60.0},
        "engines": [
            {"name": "pages", "engine": "sqlite", "shortcut": "p", "categories": "general"}
            | {"database": str(database), "query_str": QUERY, "result_template": "default.html"}
        ],
        "locales": {"en": "English"},
        "doi_resolvers": {"none": "http://127.0.0.1/"},
        "default_doi_resolver": "none",
    }


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def serve(folder: Path, pages: list[tuple[str, str, str]]) -> Iterator[str]:
    """Searches `pages`, each a URL, a title and a text. Gives the server's URL."""
    with contextlib.closing(sqlite3.connect(folder / "pages.db")) as database, database:
        database.execute("CREATE VIRTUAL TABLE pages USING fts5(url UNINDEXED, title, content)")
        database.executemany("INSERT INTO pages VALUES (?, ?, ?)", pages)
    port = free_port()
    settings = folder / "settings.yml"
    settings.write_text(json.dumps(_settings(port, folder / "pages.db")))
    environment = os.environ | {"SEARX_SETTINGS_PATH": str(settings)}
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(["searx-run"], env=environment, cwd=folder, stdout=log, stderr=log)
    try:
        eventually(lambda: _is_listening(port) or process.poll() is not None)
        assert process.poll() is None, (folder / "log").read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()
