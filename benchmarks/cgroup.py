"""Hold a command to a real memory limit, page cache included (Linux, cgroup v1)."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# What a contender may use beyond its own memory option: its code, and the page cache.
ALLOWANCE_MIB = 512

_MOUNT = "/sys/fs/cgroup/memory"


def _create(limit_mib: int) -> Path | None:
    own = re.search(r"^\d+:memory:(.*)$", Path("/proc/self/cgroup").read_text(), re.MULTILINE)
    if own is None:
        return None
    # Inside this process's own group, so that whatever limits that one still applies.
    group = Path(_MOUNT + own[1], f"mrfast-benchmark-{os.getpid()}")
    try:
        group.mkdir()
        (group / "memory.limit_in_bytes").write_text(str(limit_mib << 20))
        (group / "memory.swappiness").write_text("0")
    except OSError:
        with suppress(OSError):
            group.rmdir()
        return None
    return group


def _remove(group: Path) -> None:
    # After an interrupt, the command's workers take a moment to exit.
    deadline = time.monotonic() + 10
    while (group / "cgroup.procs").read_text() and time.monotonic() < deadline:
        time.sleep(0.05)
    group.rmdir()


@contextmanager
def confinement(memory_mib: int | None) -> Iterator[list[str]]:
    """The words to put before a command; none without a limit, or if no group may be made."""
    group = _create(memory_mib + ALLOWANCE_MIB) if memory_mib else None
    if group is None:
        yield []
        return
    try:
        yield ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(group / "cgroup.procs")]
    finally:
        _remove(group)
