"""Decides from a reducer's bytecode whether it returns pairs or the key's value.

Bytecode, because lambdas from a REPL have no source. The walk follows every branch with a stack of
the few kinds of thing that matter here; an instruction that it does not know replaces the top of
the stack with something else. Variables keep every kind that was ever stored in them.
"""

import contextlib
import dis
from enum import Enum, auto
from types import CodeType, FunctionType


class Kind(Enum):
    OTHER = auto()
    KEY = auto()
    SET_ASIDE = auto()  # the key, while a comprehension's variable has its name
    PAIR = auto()  # (key, anything)
    PAIRS = auto()  # a list that holds such a pair
    COMPREHENSION = auto()  # code that makes such a list when it is called
    APPEND = auto()  # a variable's append method


# The kind, and the variable that it was loaded from.
Slot = tuple[Kind, str | None]
UNKNOWN: Slot = (Kind.OTHER, None)

_COMPREHENSIONS = ("<listcomp>", "<genexpr>")
_ENDS = ("RETURN_VALUE", "RETURN_CONST", "RAISE_", "RERAISE")
_ALWAYS_JUMPS = ("JUMP_FORWARD", "JUMP_BACKWARD")
_PUSHES_NOTHING = (
    *("POP_", "JUMP_", "STORE_", "DELETE_", "END_FOR", "NOP", "NOT_TAKEN", "EXTENDED_ARG"),
    *("KW_NAMES", "RESUME", "MAKE_CELL", "COPY_FREE_VARS", "SET_ADD", "MAP_ADD"),
    *("LIST_EXTEND", "PRECALL"),
)


def returns_pairs(function: object, key: str, callers: tuple[object, ...] = ()) -> bool:
    if not isinstance(function, FunctionType) or function in callers:
        return False
    visible = {"list": list, "sorted": sorted} | function.__globals__
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not assigned yet
            visible[name] = cell.cell_contents
    return _gives_pairs(_Walk(function.__code__, key, visible, (*callers, function)))


def _gives_pairs(walk: "_Walk") -> bool:
    while True:
        known = dict(walk.variables)
        found = walk.finds_returned_pair()
        if walk.variables == known:
            return found


class _Walk:
    def __init__(
        self, code: CodeType, key: str, visible: dict[str, object], callers: tuple[object, ...]
    ) -> None:
        self.visible = visible
        self.callers = callers
        self.is_generator_expression = code.co_name == "<genexpr>"
        self.bytecode = dis.Bytecode(code)
        self.key = key
        self.variables: dict[str, Kind] = {}

    def finds_returned_pair(self) -> bool:
        instructions = list(self.bytecode)
        positions = {instruction.offset: i for i, instruction in enumerate(instructions)}
        pending: list[tuple[int, tuple[Slot, ...]]] = [(0, ())]
        for handler in self.bytecode.exception_entries:  # type: ignore[attr-defined]
            depth = handler.depth + handler.lasti + 1
            pending.append((positions[handler.target], (UNKNOWN,) * depth))
        seen = set()
        found = False
        while pending:
            position, stack = state = pending.pop()
            if state in seen or position == len(instructions) or len(stack) > 200:
                continue
            seen.add(state)
            instruction = instructions[position]
            name = instruction.opname
            if name == "RETURN_VALUE" and stack and stack[-1][0] in (Kind.PAIR, Kind.PAIRS):
                found = True
            if name == "YIELD_VALUE" and self.is_generator_expression:
                return bool(stack) and stack[-1][0] is Kind.PAIR
            if instruction.opcode in dis.hasjrel:
                pending.append((positions[instruction.argval], self.step(instruction, stack, True)))
            if not name.startswith(_ENDS + _ALWAYS_JUMPS):
                pending.append((position + 1, self.step(instruction, stack, False)))
        return found

    def step(
        self, instruction: dis.Instruction, before: tuple[Slot, ...], jump: bool
    ) -> tuple[Slot, ...]:
        name, count = instruction.opname, instruction.arg or 0
        effect = dis.stack_effect(instruction.opcode, instruction.arg, jump=jump)
        if name in ("PRECALL", "CALL"):
            # Python 3.11 counts the arguments as gone one instruction early.
            effect = 0 if name == "PRECALL" else -1 - count
        depth = max(len(before) + effect, 0)
        stack = [*before[:depth], *[UNKNOWN] * (depth - len(before))]
        if "_FAST" in name or name.endswith("_DEREF"):
            return self.access_variables(instruction, before, stack)
        if name == "SWAP":
            stack[-1], stack[-count] = stack[-count], stack[-1]
        elif name == "COPY":
            stack[-1] = before[-count]
        elif name == "LIST_APPEND":
            if before[-1][0] is Kind.PAIR:
                stack[-count] = (Kind.PAIRS, None)
        elif name == "SET_FUNCTION_ATTRIBUTE":
            stack[-1] = before[-1]
        elif name == "LOAD_GLOBAL":
            stack[len(before)] = (Kind.OTHER, instruction.argval)
        elif name in ("LOAD_METHOD", "LOAD_ATTR") and instruction.argval == "append":
            stack[len(before) - 1] = (Kind.APPEND, before[-1][1])
        elif name in ("LOAD_METHOD", "LOAD_ATTR"):
            stack[len(before) - 1] = UNKNOWN
        elif stack and not jump and not name.startswith(_PUSHES_NOTHING):
            if name.startswith("UNPACK_"):
                stack[len(before) - 1 :] = [UNKNOWN] * (depth - len(before) + 1)
            else:
                stack[-1] = (self.result(instruction, before[depth - 1 :]), None)
        return tuple(stack)

    def result(self, instruction: dis.Instruction, operands: tuple[Slot, ...]) -> Kind:
        name = instruction.opname
        kinds = [kind for kind, _ in operands]
        if name == "BUILD_TUPLE" and len(kinds) == 2 and kinds[0] is Kind.KEY:
            return Kind.PAIR
        if name == "BUILD_LIST" and Kind.PAIR in kinds:
            return Kind.PAIRS
        if name == "BINARY_OP" and instruction.argrepr in ("+", "+=") and Kind.PAIRS in kinds:
            return Kind.PAIRS
        if name == "LOAD_CONST" and getattr(instruction.argval, "co_name", "") in _COMPREHENSIONS:
            inner = instruction.argval
            if self.key in inner.co_freevars and _gives_pairs(
                _Walk(inner, self.key, self.visible, self.callers)
            ):
                return Kind.COMPREHENSION
        if kinds[:1] == [Kind.APPEND] and kinds[-1] is Kind.PAIR and (variable := operands[0][1]):
            self.variables.setdefault(variable, Kind.PAIRS)
        if name in ("CALL", "CALL_KW") and len(operands) > 2 and Kind.APPEND not in kinds:
            return self.call(self.visible.get(operands[0][1] or operands[1][1] or ""), kinds[2:])
        if Kind.COMPREHENSION in kinds:
            return Kind.PAIRS if name == "CALL" else Kind.COMPREHENSION
        return Kind.OTHER

    def call(self, callee: object, arguments: list[Kind]) -> Kind:
        if (callee is list or callee is sorted) and arguments[0] is Kind.PAIRS:
            return Kind.PAIRS
        if isinstance(callee, FunctionType) and arguments[0] is Kind.KEY:
            parameters = callee.__code__.co_varnames[: callee.__code__.co_argcount]
            if parameters and returns_pairs(callee, parameters[0], self.callers):
                return Kind.PAIR
        return Kind.OTHER

    def access_variables(
        self, instruction: dis.Instruction, before: tuple[Slot, ...], after: list[Slot]
    ) -> tuple[Slot, ...]:
        """Newer Pythons fuse two loads or stores into one instruction."""
        names = instruction.argval if type(instruction.argval) is tuple else (instruction.argval,)
        actions = [word for word in instruction.opname.split("_") if word in ("LOAD", "STORE")]
        stack = list(before)
        for action, variable in zip(actions, names, strict=False):
            if action == "LOAD":
                kind = self.variables.get(variable, Kind.OTHER)
                if variable == self.key and (Kind.SET_ASIDE, variable) not in stack:
                    kind = Kind.SET_ASIDE if instruction.opname.endswith("CLEAR") else Kind.KEY
                stack.append((kind, variable))
            elif stack and (stored := stack.pop()[0]) in (Kind.KEY, Kind.PAIR, Kind.PAIRS):
                self.variables.setdefault(variable, stored)
            elif self.variables.get(variable) is Kind.KEY:
                self.variables[variable] = Kind.OTHER  # it is not always the key
        return tuple(stack if len(stack) == len(after) else after)
