"""Reaches a Dask scheduler, and checks what its workers run."""

import sys
from typing import Any

import mrfast
from mrfast.model.errors import JobError, UsageError

CONNECT_SECONDS = 5


def connect(cluster: Any) -> tuple[Any, bool]:
    """A client, and whether it is ours to close."""
    import distributed

    if isinstance(cluster, distributed.Client):
        if cluster.asynchronous or cluster.status != "running":
            raise UsageError("the cluster's Client must be open, and not asynchronous")
        return cluster, False
    if not isinstance(cluster, str) and not hasattr(cluster, "scheduler_address"):
        raise UsageError(f"cluster must be a scheduler's address or a Client, not {cluster!r}")
    try:
        return distributed.Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False), True
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise JobError(f"cannot reach the Dask scheduler at {cluster}: {error}") from None


def check_versions(client: Any) -> dict[str, str | None]:
    """For each worker, why it cannot take part. Nothing is pickled: that may be the reason."""
    python = "{}.{}".format(*sys.version_info)
    problems: dict[str, str | None] = {}
    for address, found in client.get_versions(packages=["mrfast"])["workers"].items():
        packages = found["packages"]
        problems[address] = None
        if not packages["python"].startswith(python + "."):
            problems[address] = f"runs Python {packages['python']}, and this is {python}"
        elif not packages.get("mrfast"):
            problems[address] = "lacks mrfast; install it there"
        elif packages["mrfast"] != mrfast.__version__:
            problems[address] = f"has mrfast {packages['mrfast']}, and this is {mrfast.__version__}"
    return problems
