"""Small improvements to a finished program."""

from itertools import pairwise

from mrfast._native.vm import Op
from mrfast.compiler.program import Instruction, Label, Program


def tidied(program: Program) -> Program:
    for before, end in program.loops:
        _emit_in_one_go(program, before, end)
    return _without_idle_instructions(program)


def _emit_in_one_go(program: Program, before: Instruction, end: Label) -> None:
    """Where a loop does nothing but emit each item with one value."""
    code = program.code
    turn = code[end.position - 1]
    assert turn.target
    match code[turn.target.position : end.position - 1]:
        case [Instruction(Op.EMIT, _, [key, value])] if key == turn.result != value:
            is_read_later = sum(instruction.operands.count(key) for instruction in code) > 1
            start = next(later for earlier, later in pairwise(code) if earlier is before)
            if not is_read_later:
                before.op, before.target = Op.EMIT_EACH, end
                before.operands = [start.operands[0], value]


def _without_idle_instructions(program: Program) -> Program:
    kept: list[Instruction] = []
    positions = []
    for position, instruction in enumerate(program.code):
        positions.append(len(kept))
        goes_on = instruction.op == Op.JUMP and instruction.target.position == position + 1  # type: ignore[union-attr]
        if not (goes_on or (instruction.op == Op.CLEAR and not instruction.operands)):
            kept.append(instruction)
    labels = {label for i in kept for label in (i.target, *(h[1] for h in i.handlers)) if label}
    for label in labels:
        label.position = positions[label.position]
    program.code = kept
    return program
