"""Google's MapReduce for Python, at native speed."""

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from mrfast._native.sink import count, emit
    from mrfast.api.job import Job, run
    from mrfast.api.result import Result
    from mrfast.apps import reducers
    from mrfast.apps.reducers import top
    from mrfast.formats.csvinput import csv
    from mrfast.formats.items import items
    from mrfast.formats.jsoninput import jsonl
    from mrfast.formats.pairsinput import pairs
    from mrfast.formats.records import records
    from mrfast.formats.source import batch
    from mrfast.formats.tableinput import parquet
    from mrfast.formats.text import files, text
    from mrfast.model.errors import Error, InputError, JobError, UsageError
    from mrfast.model.fold import fold
    from mrfast.model.step import Step

__version__ = "0.1.0"
__all__ = [
    "Error",
    "InputError",
    "Job",
    "JobError",
    "Result",
    "Step",
    "UsageError",
    "batch",
    "count",
    "csv",
    "emit",
    "files",
    "fold",
    "items",
    "jsonl",
    "pairs",
    "parquet",
    "records",
    "reducers",
    "run",
    "text",
    "top",
]

# Names load on first use, so that a job can start its workers before it imports the rest.
_HOMES = {
    "_native.sink": ("count", "emit"),
    "api.job": ("Job", "run"),
    "api.result": ("Result",),
    "apps": ("reducers",),
    "apps.reducers": ("top",),
    "formats.csvinput": ("csv",),
    "formats.jsoninput": ("jsonl",),
    "formats.pairsinput": ("pairs",),
    "formats.source": ("batch",),
    "formats.tableinput": ("parquet",),
    "formats.items": ("items",),
    "formats.records": ("records",),
    "formats.text": ("files", "text"),
    "model.errors": ("Error", "InputError", "JobError", "UsageError"),
    "model.fold": ("fold",),
    "model.step": ("Step",),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            value = globals()[name] = getattr(__import__(f"mrfast.{home}", fromlist=names), name)
            return value
    raise AttributeError(f"module 'mrfast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
