"""Checks the order of fixed-width records, and sums their checksums."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from isal.isal_zlib import crc32

from mrfast._native.drivers import Mapper
from mrfast._native.gensort import summarize
from mrfast.apps.builtin import NativeFunction


class _Summarizer(Mapper):
    def feed_records(
        self, path: str, block: bytes, size: int, key_start: int, key_stop: int
    ) -> None:
        keys = block[key_start:key_stop], block[-size:][key_start:key_stop]
        figures = summarize(block, size, key_start, key_stop, crc32)
        self.out.put_all([((path, self.block_offset), (len(block) // size, *keys, *figures))])


class SummarizeBlocks(NativeFunction):
    """The mapper of a map-only job, whose pairs `Validation.of` adds up."""

    native_driver = _Summarizer


@dataclass
class Validation:
    records: int = 0
    checksum: int = 0
    duplicates: int = 0
    unordered: int = 0
    first_unordered: str | None = None

    @classmethod
    def of(cls, blocks: Iterable[tuple[Any, Any]], record_size: int) -> "Validation":
        total = cls()
        previous = None
        for (path, offset), (count, first, last, checksum, duplicates, unordered, index) in blocks:
            if previous is not None and first < previous:
                unordered, index = unordered + 1, 0
            if unordered and not total.unordered:
                place = f"{path}, offset {offset + index * record_size}"
                total.first_unordered = f"record {total.records + index} ({place})"
            total.records += count
            total.checksum = (total.checksum + checksum) % 2**128
            total.duplicates += duplicates + (first == previous)
            total.unordered += unordered
            previous = last
        return total
