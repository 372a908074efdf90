"""A job's functions as workers get them, with the surroundings that they count on."""

import io
import linecache
import marshal
import os
import pickle
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mrfast._native import keys
from mrfast.executors.launch import WORKER_DEFAULTS
from mrfast.executors.modules import Global, load_module, restore
from mrfast.model.errors import BadPair
from mrfast.model.pickling import Definitions, define
from mrfast.model.stage import Stage


class Unpacked(NamedTuple):
    stages: list[Stage]
    definitions: Definitions
    generators: list[tuple[Any, int]]  # with their seeds


class Shipment(NamedTuple):
    pickled: bytes
    search_path: list[str]
    argv: list[str]
    environment: dict[str, str]
    folder: str
    # These three are apart from the pickle, since they may differ between runs of the same code.
    codes: Sequence[bytes] = ()  # marshalled
    tokens: Sequence[str] = ()  # of the definitions
    seeds: Mapping[Global, int] = {}  # of the random generators in modules that workers import
    class_tokens: Sequence[str] = ()  # by which stored values name their types
    class_ids: Sequence[str] = ()  # which cloudpickle makes up anew in each process
    helper_files: Sequence[str] = ()
    libraries: Sequence[str] = ()  # the installed packages that it names
    sources: Mapping[str, Any] = {}  # linecache entries of notebook cells, for tracebacks
    module_files: Mapping[str, str] = {}  # of modules that the search path may not lead to
    helper_state: Mapping[Global, bytes | Global] = {}

    @classmethod
    def of(cls, pickled: bytes) -> "Shipment":
        search_path = [os.path.abspath(folder) for folder in sys.path]
        return cls(pickled, search_path, list(sys.argv), dict(os.environ), os.getcwd())

    def move_in(self) -> None:
        sys.path[:] = self.search_path
        sys.argv[:] = self.argv
        os.environ.clear()
        os.environ.update(WORKER_DEFAULTS | self.environment)
        os.chdir(self.folder)
        linecache.cache.update(self.sources)

    def unpack(self) -> Unpacked:
        """A fresh copy of the functions."""
        for name, path in self.module_files.items():
            load_module(name, path)
        restore(self.helper_state)
        stages, defined, generators = Unpickler(self.pickled, self.codes).load()
        definitions = dict(zip(self.tokens, defined, strict=False))
        define(definitions)
        for definition in definitions.values():
            if definition.__module__ == "__main__":  # so that the job's own pickles find it
                setattr(sys.modules["__main__"], definition.__qualname__, definition)
        generators += [(place.get(), seed) for place, seed in self.seeds.items()]
        return Unpacked(stages, definitions, generators)


class SortedSet(NamedTuple):
    """The order of insertion decides how a set iterates, and ours follows a random hash seed."""

    kind: type
    members: list[object]

    @classmethod
    def of(cls, members: Any) -> "SortedSet | None":
        try:
            return cls(type(members), sorted(members, key=keys.encode))
        except BadPair:
            return None


class Code(NamedTuple):
    number: int


class Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, codes: Sequence[bytes], kept: Sequence[object] = ()) -> None:
        super().__init__(io.BytesIO(pickled))
        self._codes = codes
        self._kept = kept
        self._sets: dict[int, object] = {}

    def persistent_load(self, reference: Global | SortedSet | Code | int) -> object:
        if isinstance(reference, Code):
            return marshal.loads(self._codes[reference.number])
        if isinstance(reference, SortedSet):
            if id(reference) not in self._sets:
                self._sets[id(reference)] = reference.kind(reference.members)
            return self._sets[id(reference)]
        return reference.get() if isinstance(reference, Global) else self._kept[reference]


def pack(stages: list[Stage], definitions: Definitions, draws_seeds: bool = False) -> Shipment:
    """What is shipped joins `definitions`.

    Drawing moves on the random generators that the job uses, so that the next job gets new streams.
    """
    if definitions or any(stage.runs_users_code for stage in stages):
        from mrfast.executors.shipping import ship  # cloudpickle is slow to import

        return ship(stages, definitions, draws_seeds)
    return Shipment.of(pickle.dumps((stages, [], [])))
