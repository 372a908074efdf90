"""Files at URLs, through pyarrow.fs or fsspec. No message shows a URL's credentials."""

import io
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, BinaryIO, NamedTuple, TypeVar

from mrfast._native.pulse import show_life
from mrfast.formats.urls import child, is_url, redacted, replace_path, without_secrets
from mrfast.model.errors import StorageError
from mrfast.model.tasks import PartInfo

Answer = TypeVar("Answer")

PAUSES = (0.1, 0.3, 1.0, 3.0)  # between tries
FIRST_READ = 256 << 10
LARGEST_READ = 16 << 20
PUBLISHING = "_UNFINISHED"
HIDDEN = ("_", ".")
REQUESTS_AT_ONCE = 8
_HOPELESS = (
    r"ACCESS_DENIED|AccessDenied|AccessControl|INVALID_ACCESS_KEY|InvalidAccessKey|SIGNATURE_DOES|"
    r"SignatureDoesNot|NO_SUCH_BUCKET|NoSuchBucket|libhdfs|libjvm|"
    r"status 40[13]|40[13] Client Error|40[13], message"
)


class RemoteError(OSError):
    """Its message is fit to show."""


def locate(url: str) -> tuple[Any, str]:
    """An fsspec filesystem, and the path in it."""
    from mrfast.formats import stores

    return stores.locate(url)


def beside(url: str, path: str) -> str:
    """The URL of another path, as `locate` gives them, in the same store."""
    return path if is_url(path) else replace_path(url, locate(url)[1], path)  # HTTP's are URLs


def ask(url: str, request: Callable[[Any, str], Answer]) -> Answer:
    """Call `request` with the filesystem and the path, again if the failure may pass."""
    for pause in (*PAUSES, None):
        try:
            return request(*locate(url))
        except (FileNotFoundError, IsADirectoryError) as error:
            raise type(error)(2, "it does not exist, or is not a file") from None
        except Exception as error:  # each library has its own
            is_ours = isinstance(
                error, (PermissionError, ImportError, ValueError, TypeError, NotImplementedError)
            )
            if pause is None or is_ours or re.search(_HOPELESS, str(error)):
                raise RemoteError(without_secrets(str(error) or repr(error), url)) from None
        show_life()
        time.sleep(pause)
    raise AssertionError


def for_each(function: Callable[..., Answer], *arguments: Iterable[Any]) -> list[Answer]:
    """Like `map`, with several requests under way. The first failure cancels the rest."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        return list(threads.map(function, *arguments))


class Entry(NamedTuple):
    size: int
    version: str
    block_size: int

    @classmethod
    def of(cls, info: dict[str, Any]) -> "Entry":
        names = ("ETag", "etag", "mtime", "LastModified", "modificationTime", "modification_time")
        version: Any = next((info[name] for name in names if info.get(name)), "")
        return cls(info.get("size") or 0, str(version), info.get("blockSize") or 0)


def _arrow(filesystem: Any) -> Any:
    """The pyarrow filesystem that it wraps, if any."""
    inner = getattr(filesystem, "fs", None)
    return inner if hasattr(inner, "open_input_file") else None


def stat(url: str) -> Entry:
    def request(filesystem: Any, path: str) -> Entry:
        if arrow := _arrow(filesystem):  # S3's times are in seconds, and only this gives the ETag
            with arrow.open_input_file(path) as file:
                if tag := file.metadata().get("ETag"):
                    return Entry(file.size(), tag.decode(), 0)
        filesystem.invalidate_cache(path)
        return Entry.of(filesystem.info(path))

    return ask(url, request)


def list_files(url: str) -> list[str]:
    """The paths that a file, folder or glob holds. Hidden names count only if it spells them out.

    fsspec's own walk and glob leave out, in silence, a folder that they fail to list.
    """

    def request(filesystem: Any, path: str) -> list[str]:
        filesystem.invalidate_cache()
        pattern: list[str] = []
        if (wildcard := re.search(r"[^/]*[*?[].*", path)) and not exists(filesystem, path):
            root = path[: wildcard.start()]
            path, pattern = root[:-1] or root, wildcard[0].split("/")
        found = set(_walk(filesystem, filesystem.info(path), pattern))
        return sorted(found, key=lambda path: path.split("/"))

    return ask(url, request)


def _walk(filesystem: Any, info: dict[str, Any], pattern: list[str]) -> Iterator[str]:
    if info["type"] != "directory":
        if set(pattern) <= {"**"}:
            yield info["name"]
        return
    for inner in filesystem.ls(info["name"], detail=True):
        if (path := inner["name"].rstrip("/")) != info["name"].rstrip("/"):
            for rest in _after(pattern or ["**"], path.rpartition("/")[2]):
                yield from _walk(filesystem, inner, rest)


def _after(pattern: list[str], name: str) -> Iterator[list[str]]:
    """What is left of the pattern, for each way in which it can begin with the name."""
    from fnmatch import fnmatchcase

    first, *rest = pattern
    if first == "**" and rest:
        yield from _after(rest, name)
    is_seen = not name.startswith(HIDDEN) or first.startswith(HIDDEN) or name == PUBLISHING
    if is_seen and fnmatchcase(name, first):
        yield pattern if first == "**" else rest


def is_being_published(url: str, paths: list[str]) -> bool:
    """Whether any of the files is, or lies beside, the mark of a commit that has not ended."""
    ours = [path for path in paths if re.search(rf"/(part-[^/]*|{PUBLISHING})$", path)]
    marks = {f"{path.rpartition('/')[0]}/{PUBLISHING}" for path in ours}

    def request(filesystem: Any, _: str) -> bool:
        return any(exists(filesystem, mark) for mark in marks)

    return ask(url, request)


def exists(filesystem: Any, path: str) -> bool:
    """fsspec's own takes any failure for a no."""
    filesystem.invalidate_cache()
    try:
        filesystem.info(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def block_hosts(url: str) -> tuple[tuple[str, ...], ...]:
    """For each of a file's blocks, where WebHDFS can tell."""
    from mrfast.formats.stores import webhdfs_of

    def request(_: Any, path: str) -> tuple[tuple[str, ...], ...]:
        try:
            return tuple(web.hosts(path)) if (web := webhdfs_of(url)) else ()
        except ValueError:  # an older Hadoop, or a gateway
            return ()

    return ask(url, request)


def open_file(path: str, size: int) -> BinaryIO:
    return io.BufferedReader(_Ranges(path, size), FIRST_READ) if is_url(path) else open(path, "rb")


class _Ranges(io.RawIOBase):
    """Reads ahead further for as long as it is read in order."""

    def __init__(self, url: str, size: int) -> None:
        self._url = url
        self._size = size
        self._position = self._start = 0
        self._held = b""

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        if not 0 <= self._position - self._start < len(self._held):
            goes_on = self._position == self._start + len(self._held)
            size = max(min(2 * len(self._held) * goes_on, LARGEST_READ), len(buffer), FIRST_READ)
            self._start = self._position
            self._held = ask(self._url, partial(self._read, min(size, self._size - self._start)))
        data = memoryview(self._held)[self._position - self._start :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _read(self, size: int, filesystem: Any, path: str) -> bytes:
        if hasattr(filesystem, "read_range"):
            data: bytes = filesystem.read_range(path, self._start, size)
        elif arrow := _arrow(filesystem):
            with arrow.open_input_file(path) as file:
                data = file.read_at(size, self._start)
        else:
            with filesystem.open(path, "rb", cache_type="none") as file:
                file.seek(self._start)
                data = file.read(size)
        if len(data) != size:
            raise OSError(f"it gave {len(data)} bytes instead of {size}")
        return data


def write(filesystem: Any, path: str, source: BinaryIO, size: int) -> None:
    """A write that fails may leave a short file, so one that seems to succeed is measured."""

    def chunks() -> Iterator[bytes]:
        while data := source.read(8 << 20):
            yield data
            show_life()

    if hasattr(filesystem, "write_chunks"):
        filesystem.write_chunks(path, chunks())
    else:
        with filesystem.open(path, "wb") as target:
            for data in chunks():
                target.write(data)
    check_size(filesystem, path, size)


def check_size(filesystem: Any, path: str, size: int) -> None:
    filesystem.invalidate_cache(path)
    if (found := filesystem.size(path)) != size:
        raise OSError(f"{path.rpartition('/')[2]} has {found} bytes instead of {size}")


def upload(part: PartInfo, folder: str) -> PartInfo:
    """Move a local part into a remote folder."""
    url = child(folder, os.path.basename(part.path))

    def request(filesystem: Any, path: str) -> None:
        with open(part.path, "rb") as source:
            write(filesystem, path, source, part.size)

    try:
        ask(url, request)
    except OSError as error:
        raise StorageError(f"cannot write {redacted(url)}: {error}") from None
    os.unlink(part.path)
    return part._replace(path=url, checksum=None)
