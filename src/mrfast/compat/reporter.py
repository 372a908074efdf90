"""A task's stderr, where `reporter:` lines update its counters."""

import re
import sys
from collections import deque

KEPT_LINES = 20
LONGEST_LINE = 1 << 20


class Reporter:
    """A binary stream. Counters are named `[label]group,name`."""

    def __init__(
        self, counters: dict[str, int], label: str = "", prefix: str = "reporter:"
    ) -> None:
        self._counters = counters
        self._label = label
        self._prefix = prefix
        self._partial = b""
        self._log = sys.stderr
        self._recent: deque[str] = deque(maxlen=KEPT_LINES)

    def count(self, group: str, name: str, amount: int) -> None:
        name = f"{self._label}{group},{name}"
        self._counters[name] = self._counters.get(name, 0) + amount

    def write(self, data: bytes, *, shown: bool = False) -> int:
        *lines, self._partial = (self._partial + data).split(b"\n")
        if len(self._partial) > LONGEST_LINE:
            lines.append(self._partial)
            self._partial = b""
        for line in lines:
            self._take(line.decode("utf-8", "replace").rstrip("\r"), shown)
        return len(data)

    def flush(self) -> None:
        pass

    def finish(self, *, shown: bool = False) -> None:
        if self._partial:
            self.write(b"\n", shown=shown)

    def keep(self, line: str) -> None:
        self._recent.append(line)

    def tail(self) -> str:
        """The last lines that were not shown, to end an error message with."""
        self.finish()
        return "".join(f"\n  {line}" for line in self._recent)

    def _take(self, line: str, shown: bool) -> None:
        if line.startswith(self._prefix):
            report = line.removeprefix(self._prefix)
            if counter := re.fullmatch(r"counter:\s*([^,]*),([^,]*),([-+]?\d{1,99}),*\s*", report):
                return self.count(counter[1], counter[2], int(counter[3]))
            if report.startswith("status:"):
                return None
        if shown:
            print(line, file=self._log)
        else:
            self.keep(line)
        return None
