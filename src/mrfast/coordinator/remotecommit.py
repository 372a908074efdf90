"""Publishes a job's parts in a store that may have no atomic rename.

Attempts upload beside the target. The commit marks the target as unfinished, moves the parts in,
writes _SUCCESS and takes the mark away. Our readers refuse a marked folder.
"""

import contextlib
import io
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mrfast.coordinator.commit import Listing
from mrfast.formats import storage, urls
from mrfast.model.errors import JobError, OutputExists, UsageError
from mrfast.model.folders import UNFINISHED, random_name
from mrfast.model.settings import Settings

LARGEST_COPY = 5 << 30  # that S3 makes by itself


class RemoteOutput:
    def __init__(self, url: str, settings: Settings) -> None:
        self._url = url
        self._name = urls.redacted(url).rstrip("/")
        self._overwrite = settings.overwrite
        self._target = self._ask(lambda _, path: path).rstrip("/")
        self._parent, _, own_name = self._target.rpartition("/")
        if not own_name or self._name.count("/") < 3 - url.startswith("memory:"):
            raise UsageError(f"the output {self._name} must be a folder inside a bucket or a root")
        if url.startswith("memory:") and settings.workers:
            raise UsageError("only this process can see memory://, so it needs workers=0")
        self._staging_prefix = f"{self._parent}/{UNFINISHED}{own_name}-"
        self._staging = random_name(self._staging_prefix)
        self._mark = f"{self._target}/{storage.PUBLISHING}"
        self._check_target()

    def check_input(self, name: str) -> None:
        if urls.overlap(name, self._url):
            raise UsageError(f"the output {self._name} overlaps the input {urls.redacted(name)}")

    @contextlib.contextmanager
    def staging(self) -> Iterator[str]:
        """Its URL. Making it also shows, before any task runs, that we may write there."""
        self._is_needed = False
        self._ask(lambda store, _: store.makedirs(self._staging, exist_ok=True))
        try:
            yield storage.beside(self._url, self._staging)
        finally:
            if not self._is_needed:
                with contextlib.suppress(JobError):
                    self._ask(lambda store, _: _remove(store, self._staging))

    def publish(self, listing: Listing, side_folders: Sequence[str]) -> None:
        moves = {name: (storage.locate(p.path)[1], p.size) for name, p in listing.parts.items()}
        for entry in (entry for folder in side_folders for entry in os.scandir(folder)):
            moves[entry.name] = self._stage(entry)
        staged = self._ask(lambda store, _: _names(store, self._staging))
        if any(path.rpartition("/")[2] not in staged for path, _ in moves.values()):
            raise JobError(f"the parts staged for {self._name} are gone; did another job write it?")
        replaces = self._check_target()
        try:
            self._write(self._mark, self._staging.encode())
            self._check_mark()
            # Once the old parts are gone, the staged ones are all that there is.
            self._is_needed = replaces
            self._ask(self._empty)
            storage.for_each(lambda name: self._move(name, *moves[name]), moves)
            self._check_mark()
            self._write(f"{self._target}/_SUCCESS", listing.manifest)
            self._ask(lambda store, _: _remove(store, self._mark))
        except JobError as error:
            if self._is_needed:
                raise JobError(f"{error}. The new parts are there and in {self._staging}") from None
            with contextlib.suppress(JobError, OutputExists):
                self._check_mark()
                if not replaces:
                    self._ask(self._empty)  # first, so that no part is ever there without the mark
                    self._ask(lambda store, _: _remove(store, self._target))
            raise
        self._is_needed = False
        with contextlib.suppress(JobError):
            self._ask(self._sweep)

    def _stage(self, entry: os.DirEntry[str]) -> tuple[str, int]:
        path, size = f"{self._staging}/side-{entry.name}", entry.stat().st_size

        def request(store: Any, _: str) -> None:
            with open(entry, "rb") as source:
                storage.write(store, path, source, size)

        self._ask(request)
        return path, size

    def _write(self, path: str, data: bytes) -> None:
        def request(store: Any, _: str) -> None:
            # An empty folder would read as an empty output, so it is made only where it must be.
            try:
                storage.write(store, path, io.BytesIO(data), len(data))
            except FileNotFoundError:
                store.makedirs(self._target, exist_ok=True)
                storage.write(store, path, io.BytesIO(data), len(data))

        self._ask(request)

    def _check_mark(self) -> None:
        def request(store: Any, _: str) -> bool:
            return storage.exists(store, self._mark) and store.cat_file(self._mark) == ours

        ours = self._staging.encode()
        if not self._ask(request):
            raise OutputExists(f"another job is publishing {self._name}")

    def _empty(self, store: Any, _: str) -> None:
        names = _names(store, self._target) - {storage.PUBLISHING}
        for name in sorted(names, key=lambda name: name != "_SUCCESS"):
            _remove(store, f"{self._target}/{name}")

    def _move(self, name: str, source: str, size: int) -> None:
        target = f"{self._target}/{name}"

        def request(store: Any, _: str) -> None:
            if not storage.exists(store, source):
                pass  # an earlier try has moved it
            elif size < LARGEST_COPY or urls.Url.of(self._url).scheme not in urls.S3_SCHEMES:
                store.mv(source, target)
            else:
                with storage.open_file(storage.beside(self._url, source), size) as staged:
                    storage.write(store, target, staged, size)
            storage.check_size(store, target, size)

        self._ask(request)

    def _sweep(self, store: Any, _: str) -> None:
        """What killed jobs staged for this same output."""
        for path in (f"{self._parent}/{name}" for name in _names(store, self._parent or "/")):
            if path.startswith(self._staging_prefix) and len(path) == len(self._staging):
                _remove(store, path)

    def _check_target(self) -> bool:
        """Whether it exists."""
        exists = self._ask(storage.exists)
        if exists and not (self._overwrite and self._ask(_is_folder)):
            raise OutputExists(
                f"the output {self._name} already exists; choose another, or set overwrite"
            )
        return bool(exists)

    def _ask(self, request: Callable[[Any, str], Any]) -> Any:
        try:
            return storage.ask(self._url, request)
        except OSError as error:
            raise JobError(f"cannot write to {self._name}: {error.strerror or error}") from None


def _is_folder(store: Any, path: str) -> bool:
    return bool(store.info(path)["type"] == "directory")


def _names(store: Any, folder: str) -> set[str]:
    paths = store.ls(folder, detail=False) if storage.exists(store, folder) else []
    return {path.rstrip("/").rpartition("/")[2] for path in paths if path.rstrip("/") != folder}


def _remove(store: Any, path: str) -> None:
    if storage.exists(store, path):
        store.rm(path, recursive=_is_folder(store, path))
