"""Turns an exception in a task into the error that the user reads."""

import contextlib
import os
from collections.abc import Sequence
from itertools import islice

from mrfast.model.errors import BadPair, JobError, UserFault
from mrfast.model.pickling import dump_value
from mrfast.model.shapes import brief

_OUR_FILES = (
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
    "src/mrfast/",
    "mrfast/",
    "<frozen ",
)
SHOWN_VALUES = 5


def explain(error: BaseException) -> JobError:
    if isinstance(error, JobError):
        return error
    if not isinstance(error, UserFault):
        explained = JobError(f"a task could not run:\n{format_traceback(error, users_only=False)}")
        explained.__cause__ = error
        return explained
    cause = error.__cause__
    assert cause
    lines = [f"{error.call.title} failed" + (f" at {error.place}" if error.place else "")]
    if error.call.role == "mapper":
        lines += [f"  key: {brief(error.key)}", f"  value: {brief(error.value)}"]
    elif isinstance(error.value, Sequence):
        lines += [f"  key: {brief(error.key)}", f"  values: {_first_values(error.value)}"]
    elif error.key is not None:
        lines.append(f"  key: {brief(error.key)}")
    lines += [f"  {note}" for note in getattr(error, "__notes__", ())]
    if isinstance(cause, TypeError) and error.call.arity == 2 and "Values" in str(cause):
        lines.append(f"  called as {error.call.spelled}; mrfast.fold adapts a binary function")
    explained = JobError("\n".join([*lines, format_traceback(cause)]))
    with contextlib.suppress(Exception):
        explained.pickled_cause = dump_value(cause)
    explained.__cause__ = cause  # reaches the caller only with workers=0, for a post-mortem
    return explained


def _first_values(values: Sequence[object]) -> str:
    try:
        shown = ", ".join(map(brief, islice(values, SHOWN_VALUES)))
    except Exception:  # the failure may be that they cannot be unpickled
        shown = "?"
    return (
        f"[{shown}, ...] ({len(values):,} in all)" if len(values) > SHOWN_VALUES else f"[{shown}]"
    )


def format_traceback(error: BaseException, *, users_only: bool = True) -> str:
    import traceback

    whole = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = whole
    while link and users_only:
        link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(_OUR_FILES)]
        link = link.__cause__ or link.__context__
    text = "".join(whole.format()).rstrip()
    return text.replace(f"{BadPair.__module__}.{BadPair.__name__}: ", "")
