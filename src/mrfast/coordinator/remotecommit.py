"""Publishes a job's parts in a store that may have no atomic rename.

Attempts upload beside the target. The commit marks the target as unfinished, moves the parts in,
writes _SUCCESS and takes the mark away. Our readers refuse a marked folder.
"""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mrfast.coordinator.commit import Listing
from mrfast.formats import storage
from mrfast.model.errors import JobError, OutputExists, UsageError
from mrfast.model.folders import UNFINISHED, random_name
from mrfast.model.settings import Settings

LARGEST_COPY = 5 << 30  # that S3 makes by itself
MOVES_AT_ONCE = 8


class RemoteOutput:
    def __init__(self, url: str, settings: Settings) -> None:
        self._url = url
        self._name = storage.redacted(url).rstrip("/")
        self._overwrite = settings.overwrite
        self._target = self._ask(lambda _, path: path).rstrip("/")
        self._parent, _, own_name = self._target.rpartition("/")
        if not own_name or self._name.count("/") < 3 - url.startswith("memory:"):
            raise UsageError(f"the output {self._name} must be a folder inside a bucket or a root")
        if url.startswith("memory:") and settings.workers:
            raise UsageError("only this process can see memory://, so it needs workers=0")
        self._staging_prefix = f"{self._parent}/{UNFINISHED}{own_name}-"
        self._staging = random_name(self._staging_prefix)
        self._check_target()

    def check_input(self, name: str) -> None:
        source, target = storage.redacted(name).rstrip("/") + "/", self._name + "/"
        if source.startswith(target) or target.startswith(source):
            raise UsageError(f"the output {self._name} overlaps the input {source[:-1]}")

    @contextlib.contextmanager
    def staging(self) -> Iterator[str]:
        """Its URL. Making it also shows, before any task runs, that we may write there."""
        self._is_needed = False
        self._ask(lambda store, _: _make_folder(store, self._staging))
        try:
            yield storage.beside(self._url, self._staging)
        finally:
            if not self._is_needed:
                with contextlib.suppress(JobError):
                    self._ask(lambda store, _: _remove(store, self._staging))

    def publish(self, listing: Listing, side_folders: Sequence[str]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        moves = {name: (storage.locate(p.path)[1], p.size) for name, p in listing.parts.items()}
        for folder in side_folders:
            for entry in os.scandir(folder):
                staged = f"{self._staging}/side-{entry.name}"
                self._ask(lambda store, _: store.put_file(entry.path, staged))  # noqa: B023
                moves[entry.name] = staged, entry.stat().st_size
        replaces, mark = self._check_target(), f"{self._target}/{storage.PUBLISHING}"
        self._ask(lambda store, _: _make_folder(store, self._target))
        self._ask(lambda store, _: store.pipe_file(mark, self._staging.encode()))
        if self._ask(lambda store, _: store.cat_file(mark)) != self._staging.encode():
            raise OutputExists(f"another job is publishing {self._name}")
        # Once the old parts are gone, the staged ones are all that there is.
        self._is_needed = replaces
        try:
            self._ask(lambda store, _: _empty(store, self._target, spared=mark))
            with ThreadPoolExecutor(MOVES_AT_ONCE) as threads:
                list(threads.map(self._move, moves, *zip(*moves.values(), strict=True)))
            self._ask(
                lambda store, _: store.pipe_file(f"{self._target}/_SUCCESS", listing.manifest)
            )
            self._ask(lambda store, _: _remove(store, mark))
        except JobError as error:
            if replaces:
                raise JobError(f"{error}. The new parts are there and in {self._staging}") from None
            with contextlib.suppress(JobError):
                self._ask(lambda store, _: _remove(store, self._target))
            raise
        self._is_needed = False
        with contextlib.suppress(JobError):
            self._ask(self._sweep)

    def _move(self, name: str, source: str, size: int) -> None:
        target = f"{self._target}/{name}"

        def request(store: Any, _: str) -> None:
            store.invalidate_cache()
            if store.exists(source):  # or else an earlier try has moved it
                if size < LARGEST_COPY or "hdfs" in self._name.partition(":")[0]:
                    store.mv(source, target)
                else:
                    with store.open(source, "rb") as staged, store.open(target, "wb") as copy:
                        shutil.copyfileobj(staged, copy, 16 << 20)
            if (found := store.size(target)) != size:
                raise OSError(f"{name} has {found} bytes instead of {size}")

        self._ask(request)

    def _sweep(self, store: Any, _: str) -> None:
        """What killed jobs staged for this same output."""
        for path in store.ls(self._parent or "/", detail=False):
            if path.startswith(self._staging_prefix) and len(path) == len(self._staging):
                _remove(store, path)

    def _check_target(self) -> bool:
        """Whether it exists."""
        exists = self._ask(lambda store, path: store.invalidate_cache() or store.exists(path))
        if exists and not (self._overwrite and self._ask(lambda store, path: store.isdir(path))):
            raise OutputExists(
                f"the output {self._name} already exists; choose another, or set overwrite"
            )
        return bool(exists)

    def _ask(self, request: Callable[[Any, str], Any]) -> Any:
        try:
            return storage.ask(self._url, request)
        except OSError as error:
            raise JobError(f"cannot write to {self._name}: {error.strerror or error}") from None


def _make_folder(store: Any, path: str) -> None:
    store.makedirs(path, exist_ok=True)


def _remove(store: Any, path: str) -> None:
    store.invalidate_cache()
    if store.exists(path):
        store.rm(path, recursive=store.isdir(path))


def _empty(store: Any, folder: str, spared: str) -> None:
    for path in sorted(store.ls(folder, detail=False), key=lambda path: "_SUCCESS" not in path):
        if path.rstrip("/") not in (spared, folder):
            _remove(store, path)
