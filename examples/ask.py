"""A question, and then any follow-ups, for one caller.

python ask.py querygate.yaml 'How many tickets are open?' 'And closed?' --tenant TENANT --group support
"""

import argparse
import sys

import querygate


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("config")
    parser.add_argument("questions", nargs="+")
    parser.add_argument("--tenant", required=True)
    parser.add_argument("--group", action="append", default=[])
    options = parser.parse_args()

    caller = querygate.Caller(tenant=options.tenant, groups=options.group)
    previous = None
    with querygate.Engine(options.config) as engine:
        for question in options.questions:
            try:
                answer = engine.ask(question, caller, follows=previous)
            except querygate.Refused as refusal:
                sys.exit(f"Blocked ({refusal.code}): {refusal}")
            print(answer.sql, answer.rows, sep="\n")
            previous = answer.id


if __name__ == "__main__":
    main()
