"""Checks the last stage's outputs, which no later task reads."""

import os

from mrfast._native.checksum import Checksum
from mrfast._native.mapping import Mapping
from mrfast._native.runfile import Run
from mrfast.formats.storage import stat
from mrfast.formats.urls import is_url, redacted
from mrfast.model.errors import CorruptRun
from mrfast.model.tasks import PartInfo, TaskOutput

# Parts in scratch stay mapped from their check until they are copied out, so that what is copied
# is what was checked. The kernel limits a process's mappings.
Held = dict[str, memoryview]
MOST_HELD = 10_000


def find_damage(output: TaskOutput, held: Held) -> CorruptRun | None:
    try:
        if output.part:
            _check_part(output.part, held)
        if output.pairs:
            Run(output.pairs.run).verify()
    except CorruptRun as damage:
        return damage
    return None


def contents_of(part: PartInfo) -> memoryview:
    with open(part.path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        return memoryview(Mapping(file.fileno(), size) if size else b"")


def _check_part(part: PartInfo, held: Held) -> None:
    name = redacted(part.path)
    try:
        size = stat(part.path).size if is_url(part.path) else os.path.getsize(part.path)
        if size != part.size:
            raise CorruptRun(name, f"it has {size} bytes instead of {part.size}")
        if part.checksum is not None:
            if Checksum(contents := contents_of(part)).value != part.checksum:
                raise CorruptRun(name, "it fails its checksum")
            if len(held) < MOST_HELD:
                held[part.path] = contents
    except OSError as error:
        raise CorruptRun(name, error.strerror or "it cannot be read") from None
