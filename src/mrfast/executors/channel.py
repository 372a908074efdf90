"""Pickled messages over a private socket pair."""

import pickle
import socket
from typing import Any

_HEADER = 8
_NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)


class Channel:
    """With a non-blocking socket no call waits, so a stuck peer cannot stall this side."""

    def __init__(self, connection: socket.socket, *, blocking: bool) -> None:
        connection.setblocking(blocking)
        self.socket = connection
        self.ended = False
        self.unsent = bytearray()
        self._received = bytearray()

    def fileno(self) -> int:
        return self.socket.fileno()

    def send(self, message: object) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        self.unsent += len(data).to_bytes(_HEADER) + data
        self.flush()

    def flush(self) -> None:
        try:
            while self.unsent:
                del self.unsent[: self.socket.send(self.unsent, _NO_SIGPIPE)]
        except BlockingIOError:
            pass
        except ConnectionError:
            self.unsent.clear()

    def receive(self) -> list[Any]:
        """The messages that one read completes. Half a message from a dead peer is dropped."""
        try:
            data = self.socket.recv(1 << 18)
        except BlockingIOError:
            return []
        except ConnectionError:
            data = b""
        self.ended = not data
        self._received += data
        messages = []
        while len(self._received) >= (end := _HEADER + int.from_bytes(self._received[:_HEADER])):
            messages.append(pickle.loads(self._received[_HEADER:end]))
            del self._received[:end]
        return messages
