"""Sorts lines or fixed-width records, byte for byte, with ties in input order."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from mrfast._native.mapping import Mapping
from mrfast._native.rawsort import MAX_PLACED_INPUT, LineSortMapper, RecordCopier, RecordSortMapper
from mrfast.apps.builtin import NativeFunction
from mrfast.apps.keyfields import WHOLE_LINE, KeyField
from mrfast.formats.compression import is_compressed
from mrfast.formats.paths import FileSource, InputFile, Paths
from mrfast.formats.records import RecordLayout, RecordSource
from mrfast.formats.source import Intake, Source
from mrfast.formats.text import raw_lines
from mrfast.model.step import Step
from mrfast.model.tasks import Piece

# Each reduce task checks them all.
MAX_HELD_FILES = 1024


class Order(NamedTuple):
    lines: bool
    key_leads: bool  # the record begins with its key, so the key need not be stored twice
    unique: bool = False
    fields: tuple[KeyField, ...] = ()
    separator: int | None = None


class HeldInput:
    """Input files that reducers copy records from. Empty if records go through the shuffle."""

    def __init__(self) -> None:
        self.bases: dict[str, int] = {}
        self._files: list[InputFile] = []
        self._mappings: list[Mapping] = []

    def hold_if_they_fit(self, files: Sequence[InputFile], memory: int) -> None:
        files = [file for file in files if file.size]
        sizes = [file.size for file in files]
        if (
            len(files) <= MAX_HELD_FILES
            and sum(sizes) <= min(memory // 2, MAX_PLACED_INPUT)
            and not any(is_compressed(file.name) or file.is_remote for file in files)
            and not any(file.checksum is not None for file in files)  # in this run's own scratch
        ):
            self._files = files
            names = [file.name for file in files]
            self.bases = dict(zip(names, accumulate(sizes, initial=0), strict=False))

    def mappings(self) -> list[Mapping]:
        """Kept for the worker's later tasks, since filling the page tables takes time."""
        self.check_unchanged()
        for file in self._files[len(self._mappings) :]:
            with file.open() as opened:
                self._mappings.append(Mapping(opened.fileno(), file.size, populate=True))
        return self._mappings

    def check_unchanged(self) -> None:
        for file in self._files:
            with file.open():
                pass


class _SortFunction(NativeFunction):
    def __init__(self, order: Order, held_input: HeldInput) -> None:
        self.order = order
        self.held_input = held_input


class KeyRecords(_SortFunction):
    native_driver = RecordSortMapper


class KeyLines(_SortFunction):
    native_driver = LineSortMapper


class CopyRecords(_SortFunction):
    native_driver = RecordCopier


class _HoldingSource(Source):
    def __init__(self, source: FileSource, held_input: HeldInput) -> None:
        self._source = source
        self._held_input = held_input

    def pieces(self, intake: Intake) -> list[Piece]:
        pieces = self._source.pieces(intake)
        self._held_input.hold_if_they_fit(self._source.files, intake.settings.memory)
        return pieces


def sort_records(paths: Paths, layout: RecordLayout) -> tuple[Step, Source]:
    order, held = Order(lines=False, key_leads=layout.key_start == 0), HeldInput()
    step = Step(KeyRecords(order, held), CopyRecords(order, held))
    return step, _HoldingSource(RecordSource([paths], layout), held)


def sort_lines(
    paths: Paths, fields: Sequence[KeyField], separator: int | None, unique: bool
) -> tuple[Step, Source]:
    key_leads = list(fields) == [WHOLE_LINE]
    order, held = Order(True, key_leads, unique, tuple(fields), separator), HeldInput()
    step = Step(KeyLines(order, held), CopyRecords(order, held))
    # A line that is its own key is in the run anyway.
    return step, raw_lines(paths) if key_leads else _HoldingSource(raw_lines(paths), held)
