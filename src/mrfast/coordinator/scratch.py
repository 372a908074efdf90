"""A job's private folder for runs and spooled input."""

import os
import shutil
import weakref
from itertools import count

from mrfast.model.errors import writing_to


def random_name(prefix: str) -> str:
    return prefix + os.urandom(6).hex()


def remove_tree(path: str) -> None:
    shutil.rmtree(path, ignore_errors=True)


class Scratch:
    """Removed when it is closed, when it is collected, or when the interpreter exits."""

    def __init__(self, parent: str) -> None:
        self.path = os.path.join(parent, random_name("mrfast-"))
        self._numbers = count()
        self._finalizer = weakref.finalize(self, _remove_own, self.path, os.getpid())
        with writing_to(parent):
            os.makedirs(parent, exist_ok=True)
            os.mkdir(self.path, 0o700)

    def new_path(self) -> str:
        return os.path.join(self.path, f"input-{next(self._numbers)}")

    def keep_only(self, paths: set[str]) -> None:
        for entry in os.scandir(self.path):
            if entry.path not in paths:
                (remove_tree if entry.is_dir() else os.unlink)(entry.path)

    def close(self) -> None:
        self._finalizer()

    @property
    def closed(self) -> bool:
        return not self._finalizer.alive


def _remove_own(path: str, owner: int) -> None:
    if os.getpid() == owner:  # not in a fork of the caller
        remove_tree(path)
