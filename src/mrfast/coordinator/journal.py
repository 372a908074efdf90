"""A record of what a job has finished, for a later run to resume from.

Entries are appended and never synced: a torn one ends the journal, and the outputs that it names
are checked before they are used.
"""

import contextlib
import os
import pickle
import stat
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import starmap
from typing import NamedTuple

from mrfast._native.checksum import Checksum
from mrfast.coordinator.fingerprint import Fingerprint
from mrfast.model.errors import writing_to
from mrfast.model.folders import LINK, SCRATCH_PREFIX, PrivateFolder, take_linked
from mrfast.model.report import warn
from mrfast.model.tasks import AttemptId, ReduceWork, Succeeded

NAME = "journal"
_FRAME = struct.Struct("<QQ")  # an entry's size and checksum


class Header(NamedTuple):
    fingerprint: Fingerprint
    boot: str


class LaterMaps(NamedTuple):
    """How many tasks followed the probes."""

    tasks: int


class Ranges(NamedTuple):
    """How a later stage was cut."""

    stage: int
    work: list[ReduceWork]


class Revoked(NamedTuple):
    attempt: AttemptId


Entry = Header | LaterMaps | Ranges | Succeeded | Revoked


class Journal:
    def __init__(self, scratch: PrivateFolder, fingerprint: Fingerprint, past: "Past") -> None:
        self._errors = writing_to(scratch.path)
        path = os.path.join(scratch.path, NAME)
        # Written anew, since the one that it resumes may end in a torn entry.
        with self._errors:
            descriptor = os.open(path + ".new", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            self._file = os.fdopen(descriptor, "wb", buffering=0)
            for entry in (Header(fingerprint, _boot()), *past.entries()):
                self.add(entry)
            os.rename(path + ".new", path)

    def add(self, entry: Entry) -> None:
        data = pickle.dumps(entry)
        with self._errors:
            self._file.write(_FRAME.pack(len(data), Checksum(data).value) + data)

    def close(self) -> None:
        self._file.close()


@dataclass
class Past:
    """What an interrupted run left."""

    later_maps: int | None = None
    ranges: dict[int, list[ReduceWork]] = field(default_factory=dict)  # by stage
    finished: dict[int, dict[int, Succeeded]] = field(default_factory=dict)  # by stage and task
    first_number: int = 0  # above those of its attempts
    scratch: PrivateFolder | None = None
    staging: PrivateFolder | None = None

    def entries(self) -> Iterator[Entry]:
        if self.later_maps:
            yield LaterMaps(self.later_maps)
        yield from starmap(Ranges, self.ranges.items())
        for tasks in self.finished.values():
            yield from tasks.values()


def find_past(parent: str, fingerprint: Fingerprint) -> Past:
    """Take over the same job's abandoned scratch, or say why there is none."""
    past, reason = None, f"{parent} holds no interrupted job"
    for folder in PrivateFolder.abandoned(parent, SCRATCH_PREFIX):
        entries = _read(folder)
        if not _is_private(folder):
            reason = f"another user could have written to {folder.path}"
        elif isinstance(header := next(entries, None), Header):
            changed = fingerprint.differences(header.fingerprint)
            if not (changed or past):
                past = _restore(folder, header, entries)
                continue
            reason = f"the {' and the '.join(changed)} changed since the interrupted run"
            if fingerprint.code is None:
                reason = "the job's functions cannot be pickled, and so cannot be compared"
            if {"inputs", "code"} <= set(changed):
                folder.abandon()  # another job's, which a later call in the program may resume
        folder.close()
    if not past:
        warn(f"starting afresh, with nothing to resume: {reason}")
    return past or Past()


def _restore(folder: PrivateFolder, header: Header, entries: Iterator[Entry]) -> Past:
    past = Past(scratch=folder, staging=take_linked(folder.path))
    for entry in entries:
        match entry:
            case LaterMaps(tasks):
                past.later_maps = tasks
            case Ranges(stage, work):
                past.ranges[stage], past.finished[stage] = work, {}
            # After a restart of the machine, a part may have its size but not its contents.
            case Succeeded(attempt, output) if not output.part or header.boot == _boot():
                past.finished.setdefault(attempt.stage, {})[attempt.task] = entry
            case Revoked(attempt):
                past.finished.get(attempt.stage, {}).pop(attempt.task, None)
    wanted = {entry.attempt for entry in past.entries() if isinstance(entry, Succeeded)}
    past.first_number = max((attempt.number + 1 for attempt in wanted), default=0)
    for place in filter(None, (past.scratch, past.staging)):
        attempts = {name: AttemptId.of_file(name) for name in os.listdir(place.path)}
        numbers = [attempt.number + 1 for attempt in attempts.values() if attempt]
        past.first_number = max([past.first_number, *numbers])
        kept = [name for name in attempts if attempts[name] in wanted or name in (NAME, LINK)]
        place.keep_only({os.path.join(place.path, name) for name in kept})
    return past


def _is_private(folder: PrivateFolder) -> bool:
    """Whether this user alone could have written the journal, which is to be unpickled."""
    statuses = [os.fstat(folder.descriptor)]
    with contextlib.suppress(OSError):
        statuses.append(os.lstat(NAME, dir_fd=folder.descriptor))
    shared = stat.S_IWGRP | stat.S_IWOTH
    return all(status.st_uid == os.geteuid() and not status.st_mode & shared for status in statuses)


def _read(folder: PrivateFolder) -> Iterator[Entry]:
    with contextlib.suppress(OSError):
        descriptor = os.open(NAME, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder.descriptor)
        with open(descriptor, "rb") as file:
            longest = os.fstat(descriptor).st_size
            while len(frame := file.read(_FRAME.size)) == _FRAME.size:
                size, checksum = _FRAME.unpack(frame)
                if size > longest or Checksum(data := file.read(size)).value != checksum:
                    return
                try:
                    yield pickle.loads(data)
                except (AttributeError, ImportError, TypeError):  # another version wrote it
                    return


def _boot() -> str:
    try:
        with open("/proc/sys/kernel/random/boot_id") as file:
            return file.read()
    except OSError:
        import psutil

        return str(psutil.boot_time())
