"""Makes our modules importable under mrjob's names."""

import importlib
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_MODULES = {name: name for name in ("compat", "job", "protocol", "step", "util")}
_MODULES |= dict.fromkeys(("inline", "local", "runner"), "runner")
_MODULES |= dict.fromkeys(("conf", "parse", "py2"), "util")
_MODULES |= dict.fromkeys(("dataproc", "emr", "hadoop"), "clusters")
OTHER_RUNNERS = (
    "mrfast runs jobs on this machine: use -r inline, -r local or neither. "
    "For Hadoop, EMR, Dataproc or Spark, use mrjob itself"
)


class _Finder:
    def __init__(self, package: str) -> None:
        self._package = package

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, module = name.rpartition(".")
        if package != self._package:
            return None
        if module not in _MODULES:
            raise ModuleNotFoundError(
                f"mrfast has no {name}; it has {', '.join(sorted(_MODULES))}. {OTHER_RUNNERS}",
                name=name,
            )
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        ours = _MODULES[module.__name__.rpartition(".")[2]]
        sys.modules[module.__name__] = importlib.import_module(f"{__package__}.{ours}")


def answer_to(package: str) -> None:
    sys.meta_path.insert(0, _Finder(package))
    for name in ("compat", "conf", "job", "parse", "protocol", "py2", "step", "util"):
        importlib.import_module(f"{package}.{name}")


def answer_to_mrjob() -> None:
    """Through the search path, which workers and child processes inherit."""
    folder = os.path.join(os.path.dirname(__file__), "alias")
    sys.path.insert(1, folder)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, os.getenv("PYTHONPATH")]))
