"""Which of the user's modules travel with a job, and how.

The modules that define the job's functions go by value, as a script does, so workers see their
globals as they are now. The helper modules that they use are imported by each worker, and then
given the values that their data globals have now.
"""

import contextlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from mrfast.model.pickling import dump_value, is_installed, load_value
from mrfast.model.shapes import underlying
from mrfast.model.stage import Stage

_IMMUTABLE = (type(None), bool, int, float, str, bytes, tuple, frozenset)


def load_module(name: str, path: str) -> ModuleType:
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Compiled here, because the loader would leave a __pycache__ beside the user's file.
    exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    return module


def home_of(item: object) -> str | None:
    """The user's module that a module, class or function is or belongs to."""
    name = None
    if isinstance(item, ModuleType):
        name = item.__name__
    elif isinstance(item, (type, FunctionType)):
        name = item.__module__
    return name if name in sys.modules and name != "__main__" and not is_installed(name) else None


def defining_modules(stages: Iterable[Stage]) -> set[str]:
    functions = [call.function for stage in stages for call in stage.calls()]
    functions += [getattr(function, "func", None) for function in functions]
    return set(filter(None, (home_of(underlying(function)) for function in functions)))


class Global(NamedTuple):
    module: str
    name: str

    def get(self) -> Any:
        return getattr(importlib.import_module(self.module), self.name, None)


class Helpers:
    """Modules that lie beside a script, or in the same package as the job's functions."""

    def __init__(self, defining: set[str], by_value: set[str]) -> None:
        packages = {name.partition(".")[0] for name in defining}
        self._names = {
            name
            for name, module in list(sys.modules.items())
            if name not in by_value
            and isinstance(module, ModuleType)
            and home_of(module) == name
            and (name.partition(".")[0] in packages or not vars(module).get("__package__"))
        }
        self._owners: dict[int, Global] = {}
        for name in sorted(self._names):
            for place, value in _data_globals(name):
                if not isinstance(value, _IMMUTABLE):
                    self._owners.setdefault(id(value), place)

    def owner(self, value: object) -> Global | None:
        """Where a worker finds the same object, so that both names still mean one thing."""
        return self._owners.get(id(value))

    def reach(self, names: set[str]) -> set[str]:
        """These modules, and all that the helpers among them use."""
        reached, pending = set(names), list(names)
        while pending:
            if (name := pending.pop()) in self._names:
                for value in list(vars(sys.modules[name]).values()):
                    owner = self.owner(value)
                    home = owner.module if owner else home_of(value)
                    if home and home not in reached:
                        reached.add(home)
                        pending.append(home)
        return reached

    def snapshot(self, names: set[str]) -> dict[Global, bytes | Global]:
        state: dict[Global, bytes | Global] = {}
        for name in sorted(names & self._names):
            for place, value in _data_globals(name):
                if (owner := self.owner(value)) and owner != place:
                    state[place] = owner
                elif (pickled := _pickled(value)) is not None:
                    state[place] = pickled
        return state


def restore(state: Mapping[Global, bytes | Global]) -> None:
    """What importing already gave is left alone, so that sentinels stay themselves."""
    for place, value in state.items():
        if isinstance(value, bytes) and _pickled(place.get()) != value:
            setattr(sys.modules[place.module], place.name, load_value(value))
    for place, value in state.items():
        if isinstance(value, Global) and place.get() is not value.get():
            setattr(sys.modules[place.module], place.name, value.get())


def _data_globals(module: str) -> Iterator[tuple[Global, object]]:
    for name, value in list(vars(sys.modules[module]).items()):
        if not (name.startswith("__") or callable(value) or isinstance(value, ModuleType)):
            yield Global(module, name), value


def _pickled(value: object) -> bytes | None:
    """None for such things as locks and open files, which the import makes anew."""
    with contextlib.suppress(Exception):
        return dump_value(value)
    return None
