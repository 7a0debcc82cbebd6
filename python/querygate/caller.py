"""Who is asking."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

Name = str | int | UUID


def _text(name: Name) -> str:
    if isinstance(name, bool) or not isinstance(name, Name):
        raise TypeError(f"a tenant, user or group is a str, an int or a UUID, not {type(name).__name__}")
    # str() of an enum that is also a str or an int gives the member's name.
    return name if isinstance(name, str) else str(int(name) if isinstance(name, int) else name)


@dataclass(frozen=True, slots=True, init=False)
class Caller:
    """A rule whose part of the caller is missing matches no rows."""

    tenant: str | None
    user: str | None
    groups: tuple[str, ...]
    time_zone: str | None

    def __init__(
        self,
        tenant: Name | None = None,
        user: Name | None = None,
        groups: Iterable[Name] = (),
        time_zone: str | None = None,
    ) -> None:
        if isinstance(groups, str | bytes):
            raise TypeError("groups is a list of names, not one string")
        object.__setattr__(self, "tenant", None if tenant is None else _text(tenant))
        object.__setattr__(self, "user", None if user is None else _text(user))
        object.__setattr__(self, "groups", tuple(map(_text, groups)))
        object.__setattr__(self, "time_zone", time_zone)
