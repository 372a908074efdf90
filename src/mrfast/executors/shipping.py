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

from mrfast.executors.modules import Global, Helpers, defining_modules, home_of
from mrfast.executors.seeding import (
    NUMPYS_GENERATOR,
    PYTHONS_GENERATOR,
    is_generator,
    leads_to_generator,
    seed_at,
    seed_of,
)
from mrfast.executors.shipment import Code, Shipment, SortedSet, Unpickler
from mrfast.model.errors import Unshippable
from mrfast.model.pickling import Definitions, is_installed, token_for
from mrfast.model.stage import Stage

_CachedFunction = type(functools.cache(len))


def ship(stages: list[Stage], definitions: Definitions, draws_seeds: bool) -> Shipment:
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
    helper_state = pickler.helpers.snapshot(pickler.imports())
    places = pickler.global_generators() + [at for at in helper_state if is_generator(at.get())]
    seeds = {place: seed_at(place) for place in places}
    if draws_seeds and pickler.may_be_random():
        loaded = [place.get() for place in places if place.module in sys.modules]
        for generator in [*loaded, *(generator for generator, _ in pickler.generators.values())]:
            generator.random()
    return Shipment.of(pickler.file.getvalue())._replace(
        codes=pickler.codes,
        tokens=list(pickler.definitions),
        seeds=seeds,
        class_tokens=[token for token, it in pickler.definitions.items() if isinstance(it, type)],
        class_ids=pickler.class_ids,
        helper_files=pickler.helper_files(),
        libraries=sorted(pickler.libraries),
        sources=pickler.sources,
        module_files={name: sys.modules[name].__file__ or "" for name in imported},
        helper_state=helper_state,
    )


def copier(stages: list[Stage]) -> Callable[[], list[Stage]] | None:
    """Makes copies of the functions as they are now, for this process. None if it cannot."""
    try:
        pickler = _dump(stages, {}, set(), defining_modules(stages), local=True)
    except Exception:
        return None
    return lambda: Unpickler(pickler.file.getvalue(), pickler.codes, pickler.kept).load()[0]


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
        pickler.dump((stages, _Later(pickler.definitions), _Later(pickler.generators)))
        return pickler
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


class _Later:
    """Pickles as a list of the values that a dict has by then."""

    def __init__(self, growing: dict[Any, Any]) -> None:
        self._growing = growing

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return list, (list(self._growing.values()),)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, helpers: Helpers, by_value: set[str], local: bool) -> None:
        self.file = io.BytesIO()
        self.helpers = helpers
        self.definitions: Definitions = {}
        self.sources: dict[str, Any] = {}
        self.kept: list[object] = []
        self.codes: list[bytes] = []
        self.class_ids: list[str] = []
        self.libraries: set[str] = set()
        self.generators: dict[int, tuple[Any, int]] = {}
        self._names: set[str] = set()  # that the code uses
        self._meets_random = False
        self._by_value = by_value
        self._local = local
        self._homes: set[str] = set()
        self._sets: dict[int, tuple[object, SortedSet | None]] = {}
        super().__init__(self.file)

    def imports(self) -> set[str]:
        return self.helpers.reach(self._homes - self._by_value)

    def helper_files(self) -> list[str]:
        """Also of those that a function may import only when it runs."""
        paths = [getattr(sys.modules[name], "__file__", None) or "" for name in self.imports()]
        late = self._names - self._by_value - {"__main__"}
        paths += [os.path.join(sys.path[0], f"{name}.py") for name in late if sys.path]
        return sorted(filter(os.path.isfile, {*paths}))

    def global_generators(self) -> list[Global]:
        """numpy's is slow to import, so only if the job may use it."""
        mentions = "random" in self._names and ("numpy" in sys.modules or "numpy" in self._names)
        mentions |= "numpy.random" in sys.modules
        return [PYTHONS_GENERATOR] + [NUMPYS_GENERATOR] * mentions

    def may_be_random(self) -> bool:
        helpers = [sys.modules[name] for name in self.imports()]
        used = [value for module in helpers for value in list(vars(module).values())]
        return self._meets_random or "random" in self._names or any(map(leads_to_generator, used))

    def persistent_id(self, item: Any) -> Any:
        if isinstance(item, CodeType):
            return self._add_code(item)
        self._meets_random |= leads_to_generator(item)
        if is_generator(item):
            for place in (PYTHONS_GENERATOR, NUMPYS_GENERATOR):
                if place.module in sys.modules and item is place.get():
                    return place
            self.generators.setdefault(id(item), (item, seed_of(item)))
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
        return None

    def _add_code(self, code: CodeType) -> Code:
        """With marshal, since cloudpickle drops the file's name."""
        if code.co_filename in linecache.cache and not os.path.exists(code.co_filename):
            lines = linecache.getlines(code.co_filename)
            self.sources[code.co_filename] = (0, None, lines, code.co_filename)
        self._names.update(code.co_names)
        self.codes.append(marshal.dumps(code))
        return Code(len(self.codes) - 1)

    def reducer_override(self, item: Any) -> Any:
        if home := home_of(item):
            self._homes.add(home)
        elif isinstance(item, (type, FunctionType, ModuleType)):
            module = sys.modules.get(
                item.__name__ if isinstance(item, ModuleType) else item.__module__
            )
            if "-packages" in (getattr(module, "__file__", None) or ""):
                self.libraries.add(getattr(module, "__name__", "").partition(".")[0])
        if isinstance(item, _CachedFunction) and not is_installed(item.__module__):
            return _cached, (item.__wrapped__, item.cache_parameters())
        if isinstance(item, (type, FunctionType)) and not is_installed(item.__module__):
            self.definitions[token_for(item)] = item
        recipe = super().reducer_override(item)
        if isinstance(item, type) and recipe is not NotImplemented:
            self.class_ids += [word for word in recipe[1][-2:-1] if isinstance(word, str)]
        return recipe


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
