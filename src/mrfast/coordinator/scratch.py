"""A job's private folders, and the removal of those that dead jobs left."""

import contextlib
import fcntl
import os
import re
import shutil
import weakref
from itertools import count
from typing import Self

from mrfast.model.errors import writing_to


def random_name(prefix: str) -> str:
    return prefix + os.urandom(6).hex()


def remove_tree(path: str) -> None:
    shutil.rmtree(path, ignore_errors=True)


class PrivateFolder:
    """Removed when it is closed, when it is collected, or when the interpreter exits.

    Its owner holds a lock on it, which the kernel drops however the owner ends. So a folder that
    can be locked is abandoned, and the next job that makes one beside it removes it.
    """

    def __init__(self, parent: str, prefix: str) -> None:
        self._numbers = count()
        with writing_to(parent):
            os.makedirs(parent, exist_ok=True)
            _remove_abandoned(parent, prefix)
            lock = None
            while lock is None:  # another job may take it for abandoned before it is locked
                self.path = os.path.join(parent, random_name(prefix))
                os.mkdir(self.path, 0o700)
                lock = _lock(self.path, required=False)
        self._finalizer = weakref.finalize(self, _remove_own, self.path, lock, os.getpid())

    def new_path(self) -> str:
        return os.path.join(self.path, f"input-{next(self._numbers)}")

    def keep_only(self, paths: set[str]) -> None:
        for entry in os.scandir(self.path):
            if entry.path not in paths:
                (remove_tree if entry.is_dir() else os.unlink)(entry.path)

    def close(self) -> None:
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def closed(self) -> bool:
        return not self._finalizer.alive


def _remove_own(path: str, lock: int, owner: int) -> None:
    if os.getpid() == owner:  # not in a fork of the caller
        remove_tree(path)
        os.close(lock)


def _remove_abandoned(parent: str, prefix: str) -> None:
    is_ours = re.compile(re.escape(prefix) + "[0-9a-f]{12}").fullmatch
    with contextlib.suppress(PermissionError):
        for name in filter(is_ours, os.listdir(parent)):
            path = os.path.join(parent, name)
            with contextlib.suppress(OSError):
                if (lock := _lock(path, required=True)) is not None:
                    if os.fstat(lock).st_uid == os.getuid():
                        remove_tree(path)
                    os.close(lock)


def _lock(path: str, *, required: bool) -> int | None:
    """A descriptor that holds the folder, or None if it is someone else's or gone."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except FileNotFoundError:
        return None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        held = True
    except OSError as error:
        # Some network filesystems have no locks, and then no folder counts as abandoned.
        held = not required and not isinstance(error, BlockingIOError)
    if held and os.path.isdir(path):
        return descriptor
    os.close(descriptor)
    return None
