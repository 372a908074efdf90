"""Moves ranges of runs between agents, over the Dask workers' own channels."""

import asyncio
import os
import pickle
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any, NamedTuple

from distributed.protocol import to_serialize

from mrfast._native.runfile import Run
from mrfast.executors.cluster.messages import CHUNK_SIZE, LEASE_SECONDS
from mrfast.model.errors import CorruptRun, writing_to
from mrfast.model.tasks import RunInfo

RUNS_PER_REQUEST = 256

Stretch = tuple[str, int, int]  # path, offset and size


class Excerpt(NamedTuple):
    """Some blocks of a run, and what to write after them to make a run of their own."""

    offset: int
    size: int
    ending: bytes
    checksum: int


def serve(request: bytes, is_ours: Callable[[str], bool]) -> Any:
    """Answer a peer's `describe` or `read`."""
    verb, items, *key_range = pickle.loads(request)
    try:
        for path, *_ in items:
            if not is_ours(path):
                raise CorruptRun(path, "its host no longer has it")
        if verb == "describe":
            return pickle.dumps([Excerpt(*Run(run).excerpt(*key_range)) for run in items])
        return {"data": to_serialize(read_stretches(items))}
    except CorruptRun as damage:
        return pickle.dumps(damage)


def read_stretches(stretches: Sequence[Stretch]) -> memoryview:
    data, filled = memoryview(bytearray(sum(size for _, _, size in stretches))), 0
    for path, offset, size in stretches:
        try:
            with open(path, "rb", buffering=0) as file:
                if os.preadv(file.fileno(), [data[filled : filled + size]], offset) != size:
                    raise CorruptRun(path, "it is too short")
        except OSError as error:
            raise CorruptRun(path, error.strerror or "it cannot be read") from None
        filled += size
    return data


class Fetcher:
    """Copies one key range of one peer's runs into a folder."""

    def __init__(
        self, ask: Callable[..., Awaitable[Any]], folder: str, show_life: Callable[[], None]
    ) -> None:
        self._ask = ask
        self._folder = folder
        self._show_life = show_life

    async def fetch(self, runs: list[RunInfo], start: bytes, stop: bytes | None) -> list[RunInfo]:
        copies = []
        for first in range(0, len(runs), RUNS_PER_REQUEST):
            some = runs[first : first + RUNS_PER_REQUEST]
            excerpts: list[Excerpt] = await self._request("describe", some, start, stop)
            paths = {run.path: self._copy_of(run.path) for run in some}
            for stretches in _chunks(some, excerpts):
                data = await self._request("read", stretches)
                await asyncio.to_thread(_append, paths, stretches, memoryview(data))
            for run, excerpt in zip(some, excerpts, strict=True):
                _append(paths, [(run.path, 0, len(excerpt.ending))], memoryview(excerpt.ending))
                size = excerpt.size + len(excerpt.ending)
                copies.append(
                    run._replace(path=paths[run.path], size=size, checksum=excerpt.checksum)
                )
        return copies

    def _copy_of(self, path: str) -> str:
        """In a folder named after the attempt that wrote it, which is blamed if it is damaged."""
        copy = os.path.join(self._folder, *path.split(os.sep)[-2:])
        with writing_to(self._folder):
            os.makedirs(os.path.dirname(copy), exist_ok=True)
        return copy

    async def _request(self, *request: Any) -> Any:
        try:
            answer = await asyncio.wait_for(self._ask(request=pickle.dumps(request)), LEASE_SECONDS)
        except (OSError, TimeoutError, KeyError, ValueError) as error:
            raise CorruptRun(request[1][0][0], f"its host does not answer: {error!r}") from None
        self._show_life()
        if isinstance(answer, dict):
            return answer["data"]
        if isinstance(answer := pickle.loads(answer), CorruptRun):
            raise answer
        return answer


def _chunks(runs: list[RunInfo], excerpts: list[Excerpt]) -> Iterator[list[Stretch]]:
    chunk: list[Stretch] = []
    room = CHUNK_SIZE
    for run, (offset, size, _, _) in zip(runs, excerpts, strict=True):
        while size:
            taken = min(size, room)
            chunk.append((run.path, offset, taken))
            offset, size, room = offset + taken, size - taken, room - taken
            if not room:
                yield chunk
                chunk, room = [], CHUNK_SIZE
    if chunk:
        yield chunk


def _append(copies: dict[str, str], stretches: list[Stretch], data: memoryview) -> None:
    for path, _, size in stretches:
        with writing_to(os.path.dirname(copies[path])), open(copies[path], "ab") as file:
            file.write(data[:size])
        data = data[size:]
