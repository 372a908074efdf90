"""Pickles the user's functions."""

import functools
import io
import linecache
import marshal
import os
import sys
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from mrfast.executors.modules import (
    Global,
    Helpers,
    defining_modules,
    home_of,
)
from mrfast.executors.shipment import Shipment, SortedSet, Unpickler
from mrfast.model.errors import Unshippable
from mrfast.model.pickling import Definitions, is_installed, token_for
from mrfast.model.stage import Stage

# Functions such as random.random are methods of these, and each worker must use its own.
_GLOBAL_GENERATORS = {
    "Random": Global("random", "_inst"),
    "RandomState": Global("numpy.random.mtrand", "_rand"),
}
_CachedFunction = type(functools.cache(len))


def ship(stages: list[Stage], definitions: Definitions) -> Shipment:
    homes = filter(None, map(home_of, definitions.values()))
    defining = defining_modules(stages) | set(filter(needs_path, homes))
    by_value = defining
    try:
        pickler = _dump(stages, definitions, defining, by_value)
        # A module that a helper imports must be imported, or its classes would exist twice.
        if imported_too := pickler.imports() & by_value:
            by_value = by_value - imported_too
            pickler = _dump(stages, definitions, defining, by_value)
    except Exception:
        by_value = set()  # importing makes anew what cannot be pickled
        try:
            pickler = _dump(stages, definitions, defining, by_value)
        except Exception as error:
            raise Unshippable(
                f"cannot send the job's functions to the workers: {error}. Create files, locks "
                "and connections in map_init or reduce_init, or set workers=0"
            ) from error
    definitions.update(pickler.definitions)
    imported = filter(needs_path, defining - by_value)
    return Shipment.of(pickler.file.getvalue())._replace(
        sources=pickler.sources,
        module_files={name: sys.modules[name].__file__ or "" for name in imported},
        helper_state=pickler.helpers.snapshot(pickler.imports()),
    )


def copier(stages: list[Stage]) -> Callable[[], list[Stage]] | None:
    """Makes copies of the functions as they are now, for this process. None if it cannot."""
    try:
        pickler = _dump(stages, {}, set(), defining_modules(stages), local=True)
    except Exception:
        return None
    return lambda: Unpickler(pickler.file.getvalue(), pickler.kept).load()[0]


def needs_path(module: str) -> bool:
    """Whether importing the module by name would fail, or find another file."""
    path = (
        (vars(sys.modules[module]).get("__file__") or "")
        .removesuffix(".py")
        .removesuffix("/__init__")
    )
    name = module.replace(".", os.sep)
    return all(os.path.abspath(os.path.join(folder, name)) != path for folder in sys.path)


def _dump(
    stages: list[Stage],
    definitions: Definitions,
    defining: set[str],
    by_value: set[str],
    local: bool = False,
) -> "_Pickler":
    modules = [sys.modules[name] for name in by_value - cloudpickle.list_registry_pickle_by_value()]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        pickler = _Pickler(Helpers(defining, by_value), by_value, local)
        # The definitions come second, since pickling the stages adds to them.
        pickler.definitions.update(definitions)
        pickler.dump((stages, _Later(pickler.definitions)))
        return pickler
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


class _Later:
    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions

    def __reduce__(self) -> tuple[type, tuple[Definitions]]:
        return dict, (self._definitions.copy(),)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, helpers: Helpers, by_value: set[str], local: bool) -> None:
        self.file = io.BytesIO()
        self.helpers = helpers
        self.definitions: Definitions = {}
        self.sources: dict[str, Any] = {}
        self.kept: list[object] = []
        self._by_value = by_value
        self._local = local
        self._homes: set[str] = set()
        self._sets: dict[int, tuple[object, SortedSet | None]] = {}
        super().__init__(self.file)

    def imports(self) -> set[str]:
        return self.helpers.reach(self._homes - self._by_value)

    def persistent_id(self, item: Any) -> Any:
        if owner := self.helpers.owner(item):
            self._homes.add(owner.module)
            return owner
        # Unpickling a class in the process that defined it would replace its methods.
        if self._local and isinstance(item, (type, ModuleType)):
            self.kept.append(item)
            return len(self.kept) - 1
        if type(item) in (set, frozenset):
            if id(item) not in self._sets:
                self._sets[id(item)] = item, SortedSet.of(item)
            return self._sets[id(item)][1]
        generator = _GLOBAL_GENERATORS.get(type(item).__name__)
        if generator and generator.module in sys.modules and item is generator.get():
            return generator
        return None

    def reducer_override(self, item: Any) -> Any:
        if home := home_of(item):
            self._homes.add(home)
        if isinstance(item, CodeType):
            if item.co_filename in linecache.cache and not os.path.exists(item.co_filename):
                lines = linecache.getlines(item.co_filename)
                self.sources[item.co_filename] = (0, None, lines, item.co_filename)
            return marshal.loads, (marshal.dumps(item),)  # cloudpickle drops the file's name
        if isinstance(item, _CachedFunction) and not is_installed(item.__module__):
            return _cached, (item.__wrapped__, item.cache_parameters())
        if isinstance(item, (type, FunctionType)) and not is_installed(item.__module__):
            self.definitions[token_for(item)] = item
        return super().reducer_override(item)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
