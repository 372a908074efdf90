"""Ships a job's functions, and the surroundings that they count on, to workers."""

import functools
import importlib.util
import io
import linecache
import os
import pickle
import sys
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from mrfast.executors.launch import WORKER_DEFAULTS
from mrfast.model.errors import UsageError
from mrfast.model.pickling import Definitions, define, is_installed, token_for
from mrfast.model.shapes import underlying
from mrfast.model.stage import Stage

_CachedFunction = type(functools.cache(len))


class Shipment(NamedTuple):
    pickled: bytes
    sources: dict[str, Any]  # linecache entries of notebook cells, for tracebacks
    module_files: dict[str, str]  # of modules that the search path may not lead to
    search_path: list[str]
    argv: list[str]
    environment: dict[str, str]
    folder: str

    def move_in(self) -> None:
        sys.path[:] = self.search_path
        sys.argv[:] = self.argv
        os.environ.clear()
        os.environ.update(WORKER_DEFAULTS | self.environment)
        os.chdir(self.folder)
        linecache.cache.update(self.sources)

    def unpack(self) -> tuple[list[Stage], Definitions]:
        """A fresh copy of the functions."""
        for name, path in self.module_files.items():
            load_module(name, path)
        unpickler = pickle.Unpickler(io.BytesIO(self.pickled))
        stages, definitions = unpickler.load(), unpickler.load()
        define(definitions)
        return stages, definitions


def load_module(name: str, path: str) -> ModuleType:
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Compiled here, because the loader would leave a __pycache__ beside the user's file.
    exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    return module


def ship(stages: list[Stage], definitions: Definitions) -> Shipment:
    """The modules that define the job's functions go by value, as a script's do, so that workers
    see their globals as they are now. If that fails, workers import those modules."""
    modules = _own_modules(stages)
    try:
        pickler = _dump(stages, definitions, modules)
        module_files = {}
    except Exception:
        try:
            pickler = _dump(stages, definitions, [])
        except Exception as error:
            raise UsageError(
                f"cannot send the job's functions to the workers: {error}. Create files, locks "
                "and connections in map_init or reduce_init, or set workers=0"
            ) from error
        module_files = {module.__name__: module.__file__ or "" for module in modules}
    definitions.update(pickler.definitions)
    return Shipment(
        pickler.file.getvalue(),
        pickler.sources,
        module_files,
        [os.path.abspath(folder) for folder in sys.path],
        list(sys.argv),
        dict(os.environ),
        os.getcwd(),
    )


def _own_modules(stages: list[Stage]) -> list[ModuleType]:
    functions = [call.function for stage in stages for call in stage.calls()]
    functions += [getattr(function, "func", None) for function in functions]
    names = {getattr(underlying(function), "__module__", None) for function in functions}
    return [
        sys.modules[name]
        for name in sorted(filter(None, names))
        if name != "__main__" and not is_installed(name) and name in sys.modules
    ]


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self) -> None:
        self.file = io.BytesIO()
        self.definitions: Definitions = {}
        self.sources: dict[str, Any] = {}
        super().__init__(self.file)

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, _CachedFunction) and not is_installed(item.__module__):
            return _cached, (item.__wrapped__, item.cache_parameters())
        if isinstance(item, (type, FunctionType)) and not is_installed(item.__module__):
            self.definitions[token_for(item)] = item
        if isinstance(item, FunctionType):
            filename = item.__code__.co_filename
            if filename in linecache.cache and not os.path.exists(filename):
                self.sources[filename] = (0, None, linecache.getlines(filename), filename)
        return super().reducer_override(item)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _dump(
    stages: list[Stage], definitions: Definitions, by_value: Iterable[ModuleType]
) -> _Pickler:
    already = cloudpickle.list_registry_pickle_by_value()
    registered = [module for module in by_value if module.__name__ not in already]
    for module in registered:
        cloudpickle.register_pickle_by_value(module)
    try:
        pickler = _Pickler()
        pickler.dump(stages)
        pickler.dump(definitions | pickler.definitions)
        return pickler
    finally:
        for module in registered:
            cloudpickle.unregister_pickle_by_value(module)
