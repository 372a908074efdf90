"""Checks the last stage's outputs, which no later task reads."""

from mrfast._native.checksum import Checksum
from mrfast._native.runfile import Run
from mrfast.model.errors import CorruptRun
from mrfast.model.tasks import PartInfo, TaskOutput


def find_damage(output: TaskOutput) -> CorruptRun | None:
    try:
        if output.part:
            _check_part(output.part)
        if output.pairs:
            Run(output.pairs.run).verify()
    except CorruptRun as damage:
        return damage
    return None


def _check_part(part: PartInfo) -> None:
    try:
        with open(part.path, "rb", buffering=0) as file:
            if (size := file.seek(0, 2)) != part.size:
                raise CorruptRun(part.path, f"it has {size} bytes instead of {part.size}")
            if part.checksum is not None:
                file.seek(0)
                checksum = Checksum()
                while data := file.read(256 << 10):
                    checksum.add(data)
                if checksum.value != part.checksum:
                    raise CorruptRun(part.path, "it fails its checksum")
    except OSError as error:
        raise CorruptRun(part.path, error.strerror or "it cannot be read") from None
