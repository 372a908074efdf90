"""Reaches a Dask scheduler, and checks what its workers run."""

import sys
import threading
from concurrent.futures import Future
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
    # Given no address, Dask would start a cluster of its own.
    if not (isinstance(cluster, str) and cluster) and not hasattr(cluster, "scheduler_address"):
        raise UsageError(f"cluster must be a scheduler's address or a Client, not {cluster!r}")
    opening: Future[Any] = Future()

    def open_client() -> None:
        try:
            client = distributed.Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
            opening.set_result(client)
        except Exception as error:
            opening.set_exception(error)

    # Dask's timeout does not cover a peer that accepts the connection and then says nothing.
    threading.Thread(target=open_client, name="mrfast-connect", daemon=True).start()
    try:
        return opening.result(CONNECT_SECONDS + 2), True
    except Exception as error:
        reason = str(error) or "it does not answer"
        raise JobError(f"cannot reach the Dask scheduler at {cluster}: {reason}") from None


def compare_versions(client: Any, address: str) -> str | None:
    """Why the worker cannot take part. Nothing is pickled: that may be the reason.

    `Client.get_versions` would wait for every worker, even one that hangs.
    """
    question = {"op": "versions", "packages": ["mrfast"]}
    answers = client.sync(client.scheduler.broadcast, msg=question, workers=[address])
    packages, python = answers[address]["packages"], "{}.{}".format(*sys.version_info)
    if not packages["python"].startswith(python + "."):
        return f"runs Python {packages['python']}, and this is {python}"
    if not packages.get("mrfast"):
        return "lacks mrfast; install it there"
    if packages["mrfast"] != mrfast.__version__:
        return f"has mrfast {packages['mrfast']}, and this is {mrfast.__version__}"
    return None
