"""Check, scope, run and audit the SQL that a language model writes."""

from querygate import _native
from querygate.answers import Answer, Column, Rewrite, Scoped, SearchAnswer
from querygate.caller import Caller
from querygate.engine import Engine
from querygate.errors import Error, Invalid, Refused, Unavailable

__version__ = _native.version()
__all__ = [
    "Answer",
    "Caller",
    "Column",
    "Engine",
    "Error",
    "Invalid",
    "Refused",
    "Rewrite",
    "Scoped",
    "SearchAnswer",
    "Unavailable",
]
