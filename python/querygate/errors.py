"""What a call raises."""

from dataclasses import dataclass


@dataclass(eq=False)
class Error(Exception):
    """`code` is stable. `position` is in characters of the SQL, from 0."""

    code: str
    message: str
    hint: str | None = None
    position: int | None = None

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}" if self.hint else self.message


@dataclass(eq=False)
class Refused(Error):
    """The query or the model's reply breaks a rule. `id` names the audit record, if there is one."""

    id: str | None = None
    sql: str | None = None


class Invalid(Error):
    """A bad argument or configuration."""


class Unavailable(Error):
    """The database, the model or the audit store failed. A later call tries again."""


def from_status(status: int, code: str, message: str, hint: str, position: int) -> Error:
    """The exception for a qg_error."""
    kinds: dict[int, type[Error]] = {1: Refused, 2: Invalid, 3: Unavailable}
    return kinds.get(status, Error)(code, message, hint or None, position if position >= 0 else None)
