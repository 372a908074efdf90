"""How a process ended, in words."""

import signal


def describe_exit(status: int) -> str:
    """The status is negative for a signal."""
    if status >= 0:
        return f"exited with status {status}"
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    hint = ", as the kernel does when memory runs out" if -status == signal.SIGKILL else ""
    return f"was killed by {name}{hint}"
