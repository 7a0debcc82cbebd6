"""The service's trials at full size: open streams, mixed traffic from 50 tenants, kills and outages.

The model is a scripted server, since these measure what lies around it. A broken promise ends the run.
"""

from __future__ import annotations

import argparse
import contextlib
import resource
from collections.abc import Callable, Iterator
from typing import Any

from support import postgres, server, tenants, trials

STREAMS, MIXED_REQUESTS, MIXED_STAGES, KILLS = 1000, 100_000, 5, 20


@contextlib.contextmanager
def serving(database: postgres.Database, **changes: Any) -> Iterator[tuple[server.Service, tenants.Model]]:
    with (
        tenants.Model() as scripted,
        tenants.configured(database.url, scripted, **changes) as config,
        server.serve(config) as service,
    ):
        yield service, scripted


def streams(database: postgres.Database) -> str:
    with serving(database, server={"heartbeat_ms": 1000}) as (service, model):
        idle_mb = service.resident_mb()
        held_mb = trials.hold_streams(service, model, STREAMS)
    return f"{STREAMS:,} held in {held_mb:.0f} MB ({idle_mb:.0f} MB idle); each then got its own rows"


def mixed(database: postgres.Database) -> str:
    with serving(database) as (service, model):
        traffic = trials.MixedTraffic(service, model)
        sizes = []
        for _ in range(MIXED_STAGES):
            traffic.run(MIXED_REQUESTS // MIXED_STAGES)
            sizes.append(f"{service.resident_mb():.0f}")
    prompts = traffic.counts.pop("prompts")
    return (
        f"Nothing crossed callers in {traffic.counts.total():,} responses and {prompts:,} prompts. "
        f"Memory after each fifth: {', '.join(sizes)} MB"
    )


def kills(database: postgres.Database) -> str:
    with tenants.configured(database.url) as config:
        return (
            f"{KILLS} kills; all {trials.kill_under_load(config, KILLS):,} answers received are in the audit"
        )


def outages(database: postgres.Database) -> str:
    with serving(database, model={"timeout_ms": 2000}) as (service, model):
        trials.restart_database(service, database.cluster)
        trials.hang_model(service, model)
        trials.fill_disk(service)
    return "PostgreSQL stopped, the model hung, the audit unwritable: each gave a 503, then answers again"


def main() -> None:
    every: dict[str, Callable[[postgres.Database], str]] = {
        t.__name__: t for t in (streams, mixed, kills, outages)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=every)
    only = parser.parse_args().only
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))
    with postgres.temporary_cluster() as cluster:
        database = cluster.create_database(tenants.SCHEMA)
        print("| Trial | Outcome |\n|---|---|")
        for name in [only] if only else every:
            print(f"| {name.capitalize()} | {every[name](database)} |", flush=True)


if __name__ == "__main__":
    main()
