"""Whether a function runs natively, and if not, why."""

from collections.abc import Sequence
from typing import NamedTuple

from mrfast._native.table import Fold
from mrfast._native.vm import Machine
from mrfast._native.vmdriver import Compiled
from mrfast._native.vmvalue import Bail
from mrfast.compiler.program import Program, Refusal
from mrfast.compiler.translate import exact_fold, translate
from mrfast.model.shapes import Call

__all__ = ["Compiled", "Verdict", "fold_between", "judge"]

CRASHED = "the compiler failed"


class Verdict(NamedTuple):
    program: Program | None
    reason: str = ""


def judge(call: Call, neighbours: Sequence[Call] = (), *, is_mrjob: bool = False) -> Verdict:
    """`neighbours` are the functions that may run between this one's records."""
    try:
        program = translate(call, is_mrjob)
        Machine(program, 0)
    except Refusal as refusal:
        return Verdict(None, f"{refusal.place}: {refusal}" if refusal.place else str(refusal))
    except Bail:
        return Verdict(None, "it reads a constant that holds NaN, or other than plain data")
    except Exception as error:  # a fault of ours must cost the job nothing but speed
        return Verdict(None, f"{CRASHED}: {error!r}")
    # A function that compiles changes nothing outside itself.
    for other in neighbours if program.reads_outside else ():
        if other.is_users and not judge(other).program:
            return Verdict(None, f"it reads data that {other.title} could change")
    return Verdict(program)


def fold_between(mapper: Program, reducer: Call, *, is_mrjob: bool) -> Fold:
    """Only ints fold exactly in any grouping, so the mapper must emit nothing else."""
    folding = judge(reducer, is_mrjob=is_mrjob).program if mapper.emits_only_ints else None
    return exact_fold(folding) if folding and not folding.reads_outside else Fold.NO_FOLD
