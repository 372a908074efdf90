"""Whether a host can use a job's remote stores: it may lack a JVM, a library or credentials."""

import json
import subprocess
import sys
from collections.abc import Iterable

from mrfast.executors.launch import PACKAGE_PARENT
from mrfast.formats import storage
from mrfast.formats.urls import redacted

# Less than the lease. A slower store gets the benefit of the doubt.
PATIENCE_SECONDS = 7.0
_BOOT = f"import sys; sys.path.append({PACKAGE_PARENT!r}); from {__name__} import main; main()"


def one_of_each(urls: Iterable[str]) -> list[str]:
    return list({tuple(redacted(url).split("/")[:3]): url for url in urls}.values())


def find_problem(inputs: list[str], output: str | None) -> str | None:
    """Another process asks, so that no JVM starts inside the Dask worker."""
    if not inputs and not output:
        return None
    try:
        return subprocess.run(
            [sys.executable, "-P", "-c", _BOOT],
            input=json.dumps([inputs, output]),  # URLs may hold secrets, and arguments are public
            stdout=subprocess.PIPE,
            text=True,
            timeout=PATIENCE_SECONDS,
        ).stdout.partition("\0")[2]
    except subprocess.TimeoutExpired:
        return None


def main() -> None:
    inputs, output = json.load(sys.stdin)
    for url in filter(None, [*inputs, output]):
        role = "output" if url == output else "input"
        try:
            if storage.ask(url, storage.exists) or url == output:  # S3 has no empty folders
                continue
            reason = "it does not exist"
        except OSError as error:
            reason = str(error)
        # The mark sets it apart from what libraries print.
        print(f"\0cannot see the {role} {redacted(url)}: {reason}", end="")
        return
