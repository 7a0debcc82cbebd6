"""The one object that callers use."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import fields
from decimal import Decimal
from typing import Any

from querygate import _native
from querygate.answers import Answer, Column, Rewrite, Scoped, SearchAnswer
from querygate.caller import Caller
from querygate.errors import Invalid, Refused

OnEvent = Callable[[str, Any], object]


def _encode(text: str) -> bytes:
    """A NUL would cut the text short in C. As bytes that are not UTF-8, it is refused like any bad text."""
    return str.encode(text, "utf-8", "surrogatepass").replace(b"\0", b"\xff")


def _decode(text: str) -> Any:
    try:
        return json.loads(text, parse_float=Decimal)
    except ValueError:  # int() takes at most 4,300 digits, and a numeric can have more
        return json.loads(text, parse_float=Decimal, parse_int=Decimal)


def _table(reply: dict[str, Any]) -> Answer:
    return Answer(
        reply["id"],
        reply["sql"],
        reply["scoped_sql"],
        reply["attempts"],
        [Column(column["name"], column["type"]) for column in reply["columns"]],
        reply["rows"],
        reply["truncated"],
        reply.get("no_access", False),
    )


class Engine:
    """A configuration in use. Threads may share it.

    The file is `config`, else $QUERYGATE_CONFIG, else ./querygate.yaml. The database, the model and the
    audit store open when a call first needs them.
    """

    def __init__(self, config: str | os.PathLike[str] | None = None) -> None:
        self._open_handle: _native.Handle | None = _native.open(
            None if config is None else os.fsencode(config)
        )

    def check(self, sql: str, caller: Caller) -> Scoped:
        """Judges and scopes SQL without running it."""
        return Scoped(
            *_native.check(
                self._handle(), _encode(sql), caller.tenant, caller.user, caller.groups, caller.time_zone
            )
        )

    def run(self, sql: str, caller: Caller) -> Answer:
        """Checks, executes and audits SQL."""
        return _table(self._call(_native.run, sql, caller, None, None))

    def ask(
        self, question: str, caller: Caller, *, follows: str | None = None, on_event: OnEvent | None = None
    ) -> Answer:
        """Has the model write SQL, and runs that. `follows` is the id of this caller's earlier answer."""
        return _table(self._call(_native.ask, question, caller, follows, on_event))

    def rewrite(
        self, question: str, caller: Caller | None = None, *, on_event: OnEvent | None = None
    ) -> Rewrite:
        """Turns a question into search queries. Tenants never share cached rewrites."""
        reply = self._call(_native.rewrite, question, caller or Caller(), None, on_event)
        return Rewrite(reply["intent"], reply["queries"], reply["fallback"])

    def search(self, question: str, caller: Caller, *, on_event: OnEvent | None = None) -> SearchAnswer:
        """Retrieves what the caller may read, and has the model answer from it with citations."""
        reply = self._call(_native.search, question, caller, None, on_event)
        return SearchAnswer(*(reply[field.name] for field in fields(SearchAnswer)))

    def reload(self) -> None:
        """Reads the policy and the catalog again. If that raises, the old ones stay in force."""
        _native.reload(self._handle())

    def close(self) -> None:
        """Frees the connections and the model, once calls in other threads have finished."""
        self._open_handle = None

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _handle(self) -> _native.Handle:
        handle = self._open_handle
        if handle is None:
            raise Invalid("closed", "the engine is closed")
        return handle

    def _call(
        self,
        pipeline: _native.Pipeline,
        text: str,
        caller: Caller,
        follows: str | None,
        on_event: OnEvent | None,
    ) -> Any:
        forward = (lambda event, data: on_event(event, _decode(data))) if on_event else None
        who = caller.tenant, caller.user, caller.groups, caller.time_zone
        reply = _decode(pipeline(self._handle(), _encode(text), *who, follows, forward))
        if reply.get("status") == "blocked":
            raise Refused(*map(reply.get, ("code", "message", "hint", "position", "id", "sql")))
        return reply
