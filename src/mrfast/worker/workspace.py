"""An attempt's own folder and its share of memory."""

import os
from itertools import count

from mrfast.model.errors import writing_to
from mrfast.model.tasks import AttemptId, JobSpec


def attempt_folder(spec: JobSpec, attempt: AttemptId) -> str:
    return os.path.join(spec.scratch, str(attempt))


def part_path(spec: JobSpec, attempt: AttemptId) -> str | None:
    return spec.parts_folder and os.path.join(spec.parts_folder, f"{attempt}.part")


class Workspace:
    def __init__(self, spec: JobSpec, attempt: AttemptId) -> None:
        self.folder = attempt_folder(spec, attempt)
        self._numbers = count()
        # One collector is fed at a time. A group takes up to three times its share: its buffer
        # doubles as it grows, and indexing keeps decoded values.
        self.collector_budget = spec.memory * 7 // 10
        self.group_budget = spec.memory // 10
        # Each run in a merge keeps up to a megabyte or so mapped.
        self.fan_in = min(max(spec.memory >> 20, 16), 512)
        with writing_to(spec.scratch):
            os.mkdir(self.folder)

    def new_path(self) -> str:
        return os.path.join(self.folder, f"{next(self._numbers)}.run")
