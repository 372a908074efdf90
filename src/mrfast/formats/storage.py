"""Files at URLs, through pyarrow.fs or fsspec. No message shows a URL's credentials."""

import io
import os
import re
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any, BinaryIO, NamedTuple, TypeVar

from mrfast._native.pulse import show_life
from mrfast.model.errors import StorageError
from mrfast.model.tasks import PartInfo

Answer = TypeVar("Answer")

PAUSES = (0.1, 0.3, 1.0, 3.0)  # between tries
FIRST_READ = 256 << 10
LARGEST_READ = 16 << 20
PUBLISHING = "_UNFINISHED"
_ARROW_SCHEMES = ("s3", "gs", "gcs", "hdfs", "viewfs")
_LOGIN = r"([^/@:]*):(?!\d+/)([^@]*)@"  # a secret may hold a slash
_QUERY = r"\?\w[\w.-]*=.*"
_PUBLIC_OPTIONS = ("region", "scheme", "endpoint_override")
_HOPELESS = (
    r"ACCESS_DENIED|AccessDenied|AccessControl|INVALID_ACCESS_KEY|InvalidAccessKey|SIGNATURE_DOES|"
    r"SignatureDoesNot|NO_SUCH_BUCKET|NoSuchBucket|\b40[13]\b|libhdfs|libjvm"
)


class RemoteError(OSError):
    """Its message is fit to show."""


def is_url(name: str) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.:-]*://", name))


def strip_file_scheme(path: str) -> str:
    return "/" + path.removeprefix("file:").lstrip("/") if path.startswith("file:/") else path


def redacted(url: str) -> str:
    return re.sub(rf"(?<=://){_LOGIN}|{_QUERY}", "", url) if is_url(url) else url


def beside(url: str, path: str) -> str:
    """The URL of another path, as `locate` gives them, in the same store."""
    if is_url(path):  # as with HTTP
        return path
    query, own = _query(url), locate(url)[1].strip("/")
    base = url.removesuffix(query).rstrip("/")
    return (base.removesuffix(own) if own else base + "/") + path.strip("/") + query


def child(url: str, name: str) -> str:
    return f"{url.removesuffix(_query(url)).rstrip('/')}/{name}{_query(url)}"


def _query(url: str) -> str:
    found = re.search(_QUERY, url)
    return found[0] if found else ""


def locate(url: str) -> tuple[Any, str]:
    """An fsspec filesystem, and the path in it."""
    from importlib.util import find_spec
    from urllib.parse import quote, unquote

    scheme = url.partition("://")[0].lower()
    if scheme not in _ARROW_SCHEMES or (scheme == "hdfs" and find_spec("hdfs_native")):
        import fsspec

        if scheme == "hdfs":
            fsspec.register_implementation("hdfs", "hdfs_native.fsspec.HdfsFileSystem", True)
        filesystem, path = fsspec.core.url_to_fs(url)
        return filesystem, path
    query, rest = _query(url), redacted(url).partition("://")[2].rstrip("/")
    host, slash, path = rest.partition("/")
    login = re.match(_LOGIN, url.partition("://")[2])
    keys = f"{login[1]}:{quote(unquote(login[2]), safe='')}@" if login else ""
    root = f"{scheme}://{keys}{host}{query}"
    return _arrow_filesystem(root), slash + path if scheme in ("hdfs", "viewfs") else rest


@cache
def _arrow_filesystem(root: str) -> Any:
    from urllib.parse import parse_qsl, urlsplit

    import pyarrow.fs
    from fsspec.implementations.arrow import ArrowFSWrapper

    options = dict(parse_qsl(urlsplit(root).query))
    region = os.getenv("AWS_REGION") or os.getenv("AWS_DEFAULT_REGION")
    has_endpoint = os.getenv("AWS_ENDPOINT_URL") or os.getenv("AWS_ENDPOINT_URL_S3")
    # Or pyarrow would ask Amazon for the bucket's region.
    if root.startswith("s3:") and "region" not in options and (region or has_endpoint):
        root += f"{'&' if options else '?'}region={region or 'us-east-1'}"
    return ArrowFSWrapper(pyarrow.fs.FileSystem.from_uri(root)[0], skip_instance_cache=True)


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
                raise RemoteError(_without_secrets(str(error) or repr(error), url)) from None
        show_life()
        time.sleep(pause)
    raise AssertionError


def _without_secrets(message: str, url: str) -> str:
    from urllib.parse import parse_qsl, unquote

    login = re.search(f"(?<=://){_LOGIN}", url)
    secrets = [*(login.groups() if login else ())]
    secrets += [value for name, value in parse_qsl(_query(url)[1:]) if name not in _PUBLIC_OPTIONS]
    secrets += [value for name, value in os.environ.items() if re.search("^AWS.*(KEY|TOKEN)", name)]
    message = message.replace(url, redacted(url))
    for secret in filter(None, [*secrets, *map(unquote, secrets)]):
        message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message)
    return re.sub(r"([?&](delegation|token|sig|signature)=)[^&\s]+", r"\1***", message, flags=re.I)


class Entry(NamedTuple):
    path: str
    size: int
    version: str
    block_size: int

    @classmethod
    def of(cls, info: dict[str, Any]) -> "Entry":
        names = ("ETag", "etag", "mtime", "LastModified", "modificationTime", "modification_time")
        version: Any = next((info[name] for name in names if info.get(name)), "")
        version = version.timestamp() if hasattr(version, "timestamp") else version
        # A listing may give a time more finely than a request for the one file does.
        version = str(int(version) if isinstance(version, float) else version)
        return cls(info["name"], info.get("size") or 0, version, info.get("blockSize") or 0)


def stat(url: str) -> Entry:
    def request(filesystem: Any, path: str) -> Entry:
        filesystem.invalidate_cache(path)
        return Entry.of(filesystem.info(path))

    return ask(url, request)


def list_files(url: str) -> list[tuple[Entry, tuple[str, ...]]]:
    """What a file, folder or glob holds, each with the names below what the URL spells out."""

    def request(filesystem: Any, path: str) -> list[tuple[Entry, tuple[str, ...]]]:
        filesystem.invalidate_cache()
        is_glob = re.search(r"[*?[]", path) and not filesystem.exists(path)
        roots = filesystem.glob(path, detail=True).values() if is_glob else [filesystem.info(path)]
        fixed = re.split(r"[*?[]", path)[0].rpartition("/")[0] if is_glob else path
        found = {}
        for root in roots:
            is_folder = root["type"] == "directory"
            for info in (
                filesystem.find(root["name"], detail=True).values() if is_folder else [root]
            ):
                below = info["name"].strip("/").removeprefix(fixed.strip("/")).strip("/")
                found[info["name"]] = Entry.of(info), tuple(filter(None, below.split("/")))
        return sorted(found.values(), key=lambda item: item[1])

    return ask(url, request)


def is_being_published(url: str, listed: list[tuple[Entry, tuple[str, ...]]]) -> bool:
    """Whether any of the files lies beside the marker of a commit that has not ended."""
    folders = {entry.path.rpartition("/")[0] for entry, _ in listed if "/part-" in entry.path}
    markers = [f"{folder}/{PUBLISHING}" for folder in folders]
    return ask(url, lambda filesystem, _: any(map(filesystem.exists, markers)))


def block_hosts(url: str) -> tuple[tuple[str, ...], ...]:
    """For each of a file's blocks, where WebHDFS can tell."""

    def request(filesystem: Any, path: str) -> tuple[tuple[str, ...], ...]:
        found = filesystem._call("GETFILEBLOCKLOCATIONS", path=path).json()["BlockLocations"]
        return tuple(
            tuple(
                dict.fromkeys(
                    [*block["hosts"], *(name.rpartition(":")[0] for name in block["names"])]
                )
            )
            for block in found["BlockLocation"]
        )

    return ask(url, request) if url.lower().startswith("webhdfs:") else ()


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
        if hasattr(filesystem, "fs") and hasattr(filesystem.fs, "open_input_file"):
            with filesystem.fs.open_input_file(path) as file:
                data: bytes = file.read_at(size, self._start)
        else:
            with filesystem.open(path, "rb", cache_type="none") as file:
                file.seek(self._start)
                data = file.read(size)
        if len(data) != size:
            raise OSError(f"it gave {len(data)} bytes instead of {size}")
        return data


def upload(part: PartInfo, folder: str) -> PartInfo:
    """Move a local part into a remote folder."""
    url = child(folder, os.path.basename(part.path))

    def request(filesystem: Any, path: str) -> None:
        with open(part.path, "rb") as source, filesystem.open(path, "wb") as target:
            while data := source.read(8 << 20):
                target.write(data)
                show_life()
        filesystem.invalidate_cache(path)
        if (size := filesystem.size(path)) != part.size:
            raise OSError(f"{size} bytes arrived instead of {part.size}")

    try:
        ask(url, request)
    except OSError as error:
        raise StorageError(f"cannot write {redacted(url)}: {error}") from None
    os.unlink(part.path)
    return part._replace(path=url, checksum=None)
