"""What can go wrong."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mrfast.model.shapes import Call


class Error(Exception):
    """The base of every error that mrfast raises."""

    __module__ = "mrfast"


class UsageError(Error, ValueError):
    """The job cannot start as it was asked for."""

    __module__ = "mrfast"


class OutputExists(UsageError):
    pass


class Unshippable(UsageError):
    """The job's functions cannot be sent to another process."""


class JobError(Error):
    """The job failed, and left no output."""

    __module__ = "mrfast"
    pickled_cause: bytes | None = None  # the exception in user code, if it could be pickled


class InputError(JobError):
    """An input is missing, unreadable or malformed. Another attempt would not help."""

    __module__ = "mrfast"


class StorageError(JobError):
    """The engine cannot write, or read back, its own files."""


class CorruptRun(StorageError):
    def __init__(self, path: str, problem: str) -> None:
        super().__init__(path, problem)
        self.path = path
        self.missing: list[str] = []  # any others that were found to be

    def __str__(self) -> str:
        return "the scratch file {} is damaged: {}".format(*self.args)


class BadRow(ValueError):
    """Its reader adds the place."""


class BadRecords(JobError):
    """An attempt found records to skip, so its own output is of no use."""

    def __init__(self, errors: dict[int, str]) -> None:
        self.errors = errors
        super().__init__(errors)


class BadPair(TypeError):
    """A function gave something that cannot be a pair, a key or a value."""


class UserFault(Error):
    """Carries an exception from user code, its `__cause__`, out to where the record was read."""

    def __init__(self, call: Call, key: object, value: object) -> None:
        self.call = call
        self.key = key
        self.value = value
        self.place: str | None = None


class writing_to:
    """A reusable context that turns an OSError into an error that names the folder."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, OSError):
            raise StorageError(
                f"cannot write to {self.folder}: {error.strerror or error}"
            ) from error
