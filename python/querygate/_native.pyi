from collections.abc import Callable
from typing import TypeAlias, final

@final
class Handle: ...

# The handle, the text, the caller's four parts, `follows` and the event callback.
Pipeline: TypeAlias = Callable[
    [
        Handle,
        bytes,
        str | None,
        str | None,
        tuple[str, ...],
        str | None,
        str | None,
        Callable[[str, str], object] | None,
    ],
    str,
]

run: Pipeline
ask: Pipeline
rewrite: Pipeline
search: Pipeline

def check(
    handle: Handle,
    sql: bytes,
    tenant: str | None,
    user: str | None,
    groups: tuple[str, ...],
    time_zone: str | None,
    /,
) -> tuple[str, bool]: ...
def open(path: bytes | None, /) -> Handle: ...
def reload(handle: Handle, /) -> None: ...
def version() -> str: ...
