"""fsspec's WebHDFS, with timeouts, and with transfers that get past a dead DataNode."""

from collections.abc import Iterable
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

import requests
from fsspec.implementations.webhdfs import WebHDFS

from mrfast.formats.urls import Url

HTTP_PORT, HTTPS_PORT = 9870, 9871


class WebHdfs(WebHDFS):  # type: ignore[misc]
    cachable = False

    def __init__(self, root: Url, timeout: float) -> None:
        address, is_secure = urlsplit(f"//{root.host}"), root.scheme == "swebhdfs"
        super().__init__(
            address.hostname,
            address.port or (HTTPS_PORT if is_secure else HTTP_PORT),
            user=unquote(root.user) or None,
            password=unquote(root.password) or None,
            use_https=is_secure,
        )
        self.pars.update(root.options)
        self.session.request = partial(self.session.request, timeout=timeout)

    def blocks(self, path: str, **span: int) -> list[dict[str, Any]]:
        found = self._call("GETFILEBLOCKLOCATIONS", path=path, **span).json()
        return list(found["BlockLocations"]["BlockLocation"])

    def hosts(self, path: str) -> tuple[tuple[str, ...], ...]:
        """The names and addresses of those that hold each block."""
        return tuple(
            tuple(dict.fromkeys([*block["hosts"], *(n.rpartition(":")[0] for n in block["names"])]))
            for block in self.blocks(path)
        )

    def read_range(self, path: str, start: int, size: int) -> bytes:
        """The NameNode goes on offering a dead DataNode, so each replica gets a turn."""
        read = partial(self._call, "OPEN", path=path, offset=start, length=size)
        try:
            return bytes(read().content)
        except requests.RequestException as error:
            failure = error
        replicas = [
            n for block in self.blocks(path, offset=start, length=1) for n in block["names"]
        ]
        for replica in replicas:
            try:
                return bytes(read(excludedatanodes=",".join(set(replicas) - {replica})).content)
            except requests.RequestException as error:
                failure = error
        raise failure

    def write_chunks(self, path: str, chunks: Iterable[bytes]) -> None:
        """In one request, since an append fails when a replica's DataNode is down."""
        found = self._call("CREATE", "put", path, redirect=False, overwrite="true")
        headers = {"content-type": "application/octet-stream"}
        answer = self.session.put(found.headers["Location"], data=chunks, headers=headers)
        if answer.status_code == 403 and "AccessControlException" in answer.text:
            raise PermissionError(answer.json()["RemoteException"]["message"])
        answer.raise_for_status()
