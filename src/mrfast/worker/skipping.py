"""Skipping bad records.

A record that raises may already have emitted, counted or changed state. So the attempt that finds
one only reads on to find the others, and the next attempt passes over them all.
"""

from collections.abc import Callable

from mrfast.model.errors import BadRecords, UserFault
from mrfast.model.tasks import Skipped

LONGEST_ERROR = 300


class Skipper:
    """Records are numbered from 1 within their task."""

    locate: Callable[[int], str]

    def __init__(self, limit: int, known: dict[int, str]) -> None:
        self.known = known
        self.skipped: list[Skipped] = []
        self._limit = limit
        self._found: dict[int, str] = {}
        self._first_fault: UserFault | None = None

    def skip(self, number: int) -> None:
        self.skipped.append(Skipped(self.locate(number), self.known[number]))

    def skip_unreadable(self, number: int, error: BaseException) -> bool:
        if self._is_full():
            return False
        self.skipped.append(Skipped(self.locate(number), _summary(error)))
        return True

    def note_fault(self, number: int, fault: UserFault, is_second: bool) -> None:
        fault.place = self.locate(number)
        self._first_fault = self._first_fault or fault
        if is_second:
            if self._is_full():
                fault.add_note(f"this is one bad record more than skip_bad_records={self._limit}")
                raise fault
            self._found[number] = _summary(fault.__cause__)

    def check(self) -> None:
        """At the end of the input: fail an attempt that any record has tainted."""
        if self._found:
            raise BadRecords(self._found)
        if self._first_fault:
            raise self._first_fault

    def _is_full(self) -> bool:
        return len(self.skipped) + len(self._found) >= self._limit


def _summary(error: BaseException | None) -> str:
    return f"{type(error).__name__}: {error}"[:LONGEST_ERROR]
