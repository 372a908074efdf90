"""What native mappers and reducers, of the built-in jobs and the front ends, have in common."""

from typing import ClassVar


class NativeFunction:
    """Stands in a Step where a function would, and holds the options for its driver."""

    native_driver: ClassVar[type]

    def __call__(self, record: object) -> None:
        raise TypeError(f"{type(self).__name__} works only on the input that its job gives it")
