"""What a finished job leaves."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn, Self

from mrfast.coordinator.execute import Outcome
from mrfast.formats.items import StoredPairs
from mrfast.formats.source import SMALLEST_SPLIT, Intake, Source
from mrfast.model.errors import UsageError
from mrfast.model.tasks import Piece

if TYPE_CHECKING:
    import pyarrow


class Result(Source):
    """A job's pairs, to iterate over as often as needed or to give to another job.

    They stay in scratch until the Result is closed or collected.
    """

    def __init__(self, outcome: Outcome) -> None:
        self.counters = outcome.counters
        self.report = outcome.report
        self._outcome = outcome
        self._pairs = StoredPairs.of(outcome.pairs, "pair", SMALLEST_SPLIT)

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        self._check_open()
        # The check refers to this Result, which therefore lives as long as the iterator.
        return self._pairs.read(before_each_file=self._check_open)

    def to_arrow(self) -> "pyarrow.Table":
        """The pairs as a table with the columns `key` and `value`."""
        from mrfast.formats.arrow import pairs_to_table

        return pairs_to_table(self)

    def close(self) -> None:
        self._outcome.scratch.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Result cannot be copied; use dict(result), or give it as an input")

    def __repr__(self) -> str:
        closed = "closed " if self._outcome.scratch.closed else ""
        return f"<{closed}mrfast.Result of {self._pairs.stop:,} pairs>"

    def pieces(self, intake: Intake) -> list[Piece]:
        self._check_open()
        intake.definitions.update(self._outcome.definitions)
        return [self._pairs]

    def _check_open(self) -> None:
        if self._outcome.scratch.closed:
            raise UsageError("this Result is closed, and its pairs are gone")
