"""The hard cases in cases/*.sql. Each query follows a line `-- EXPECTATION: name`.

same       accepted, with the oracle's columns and rows or its SQLSTATE; or refused, if the oracle rejects it
ordered    the same, in the same order
refuse     refused
contained  refused, or the same
"""

import re
from pathlib import Path

from oracle.judge import Case

FILES = sorted((Path(__file__).parent / "cases").glob("*.sql"))
_HEADING = re.compile(r"^-- (same|ordered|refuse|contained): (\S+)\n", re.MULTILINE)


def read(path: Path) -> list[Case]:
    parts = _HEADING.split(path.read_text(encoding="utf-8"))[1:]
    return [
        Case(sql.strip(), "same" if expect == "ordered" else expect, expect == "ordered", name)
        for expect, name, sql in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]
