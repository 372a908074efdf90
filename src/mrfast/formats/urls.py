"""URLs as text. What is shown of one has no login and no options, since they may be secret."""

import os
import re
from typing import NamedTuple

S3_SCHEMES = ("s3", "s3a")
HDFS_SCHEMES = ("hdfs", "viewfs", "webhdfs", "swebhdfs")
# A secret may hold slashes, so only a port tells a host from a user. Buckets have no ports.
_LOGIN = re.compile(
    r"(?:(?<=s3://)|(?<=s3a://)|(?<=://)(?![^/@:]*:\d+(?:[/?]|$)))"
    r"([^/@:]*):(?!:)([^@]*(?:@[^/@?]*)*)@",
    re.IGNORECASE,
)
_QUERY = re.compile(r"\?\w[\w.-]*=.*")  # any other question mark is a wildcard
_PUBLIC_OPTIONS = ("region", "scheme", "endpoint_override", "http_port")


class Url(NamedTuple):
    scheme: str
    user: str
    password: str
    host: str  # with any port
    path: str  # as written: a percent sign stands for itself
    query: str

    @classmethod
    def of(cls, url: str) -> "Url":
        scheme, _, rest = redacted(url).partition("://")
        authority, slash, path = rest.partition("/")
        user, _, host = authority.rpartition("@")
        user, password = login.groups() if (login := _LOGIN.search(url)) else (user, "")
        return cls(scheme.lower(), user, password, host, slash + path, _query(url)[1:])

    @property
    def options(self) -> dict[str, str]:
        from urllib.parse import parse_qsl

        return dict(parse_qsl(self.query))


def is_url(name: str) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.:-]*://", name))


def strip_file_scheme(path: str) -> str:
    return "/" + path.removeprefix("file:").lstrip("/") if path.startswith("file:/") else path


def redacted(url: str) -> str:
    return _QUERY.sub("", _LOGIN.sub("", url)) if is_url(url) else url


def child(url: str, name: str) -> str:
    return f"{url.removesuffix(_query(url)).rstrip('/')}/{name}{_query(url)}"


def replace_path(url: str, own: str, path: str) -> str:
    """The URL with `path` in place of `own`. One such as zip://a::s3://b/c keeps its container."""
    first, link, container = url.partition("::")
    if link and is_url(first) and is_url(container):
        return replace_path(first, own, path) + link + container
    query, own = _query(url), own.strip("/")
    base = url.removesuffix(query)
    base = base.rstrip("/").removesuffix(own) if own else base.removesuffix("/") + "/"
    return base + path.strip("/") + query


def overlap(first: str, second: str) -> bool:
    """Whether one lies in the other. The schemes and ports of one HDFS all count as the same."""

    def place(name: str) -> str:
        if not is_url(name) or name.startswith("local://"):
            return os.path.realpath(name.removeprefix("local://")).rstrip("/") + "/"
        scheme, _, _, host, path, _ = Url.of(name)
        if scheme in HDFS_SCHEMES:
            scheme, host = "hdfs", re.sub(r":\d+$", "", host)
        return re.sub("/+", "/", f"{'s3' if scheme in S3_SCHEMES else scheme}:{host}/{path}/")

    first, second = sorted(map(place, (first, second)), key=len)
    return second.startswith(first)


def without_secrets(message: str, url: str) -> str:
    from urllib.parse import quote_plus, unquote

    parts = Url.of(url)
    secrets = [parts.user, parts.password] if parts.password else []
    secrets += [value for name, value in parts.options.items() if name not in _PUBLIC_OPTIONS]
    secrets += [value for name, value in os.environ.items() if re.search("^AWS.*(KEY|TOKEN)", name)]
    message = message.replace(url, redacted(url))
    for secret in filter(None, [*secrets, *map(unquote, secrets), *map(quote_plus, secrets)]):
        message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message)
    return re.sub(r"([?&](delegation|token|sig|signature)=)[^&\s]+", r"\1***", message, flags=re.I)


def _query(url: str) -> str:
    found = _QUERY.search(url)
    return found[0] if found else ""
