"""The ground of the translation: registers, names, constants and jumps."""

import ast
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from mrfast._native.vm import Op
from mrfast._native.vmvalue import PLAIN_TYPES
from mrfast.compiler.program import Handlers, Instruction, Label, Operand, Program, Refusal, Static
from mrfast.compiler.scope import Scope

SCALARS = (type(None), bool, int, float, str)
Body = Callable[[Operand], None]


# What earlier passes found that a variable is not: (what, its function's code, its name).
Doubts = set[tuple[str, object, str]]


class Builder:
    def __init__(self, doubts: Doubts) -> None:
        self.doubts = doubts
        self.may_change_in_place = False  # a list from outside, by an augmented assignment
        self.program = Program()
        self.scope = Scope(None)
        self.handlers: Handlers = ()
        self.is_in_try = False  # even where `handlers` leaves errors to Python
        self.is_conditional = False
        self.stream: int | None = None  # the register of a reducer's values
        self.ints: set[int] = set()  # registers that hold an int, whatever the input
        self.fresh: set[int] = set()  # registers that hold nothing that outside code can reach
        self._last_label = -1
        self._temporaries: set[Operand] = set()

    def register(self, operand: Operand) -> int:
        if isinstance(operand, int):
            return operand
        value = operand.value
        if type(value) not in SCALARS and type(value) not in PLAIN_TYPES:
            raise Refusal(f"it uses a {type(value).__name__} as a value")
        register = self.program.new_register()
        self.program.constants[register] = value
        return register

    def compute(
        self, op: Op, operands: Sequence[Operand], function: Any = None, **details: Any
    ) -> int:
        """Add an instruction, and return the new register that holds its result."""
        if op == Op.CALL:
            self.require_objects(operands)
        result = self.program.new_register()
        self._temporaries.add(result)
        details.setdefault("arity", len(operands))
        registers = list(map(self.register, operands))
        self.program.add(
            op, registers, result, function=function, handlers=self.handlers, **details
        )
        return result

    def perform(self, op: Op, *operands: Operand, **details: Any) -> None:
        self.program.add(op, list(map(self.register, operands)), **details)

    def move(self, source: Operand, target: int, *, is_last_use: bool = False) -> None:
        if is_last_use and self.is_just_made(source):
            self.program.code[-1].result = target
        else:
            self.perform(Op.MOVE, source, result=target)

    def is_just_made(self, operand: Operand) -> bool:
        """By the last instruction, on every path, and with no name."""
        code = self.program.code
        is_last = operand in self._temporaries and code[-1].result == operand
        return is_last and self._last_label < len(code)

    def give_name(self, operand: Operand) -> Operand:
        """It may now be read many times."""
        self._temporaries.discard(operand)
        return operand

    def require_fresh(self, operand: Operand, complaint: str) -> None:
        if operand not in self.fresh:
            raise Refusal(complaint)

    def makers(self, operand: Operand) -> list[Instruction]:
        """Those so far. They tell what a register may hold, never what it must."""
        return [made for made in self.program.code if made.result == operand]

    def refuse_set_order(self, operand: Operand) -> None:
        """The VM would notice too, but then for every record."""
        if any(made.op == Op.TO_SET for made in self.makers(operand)):
            raise Refusal("it could depend on the order of a set")

    def require_objects(self, operands: Sequence[Operand]) -> None:
        """The VM's own sets, and a reducer's values, have no Python object to hand on."""
        for operand in operands:
            self.refuse_set_order(operand)
            if operand == self.stream:
                raise Refusal("it passes its values on, rather than a list of them")

    def copy(self, operand: Operand) -> Operand:
        """One that a later assignment to a variable cannot change."""
        if isinstance(operand, Static) or operand in self._temporaries:
            return operand
        copied = self.compute(Op.MOVE, [operand])
        if operand in self.fresh:
            self.fresh.add(copied)
        if self.is_int(operand):
            self.ints.add(copied)
        return copied

    def is_int(self, operand: Operand) -> bool:
        return type(operand.value) is int if isinstance(operand, Static) else operand in self.ints

    def place(self, label: Label) -> None:
        self.program.place(label)
        self._last_label = label.position

    def jump(self, label: Label) -> None:
        self.perform(Op.JUMP, target=label)

    @contextmanager
    def setting(self, **attributes: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in attributes}
        vars(self).update(attributes)
        try:
            yield
        finally:
            vars(self).update(before)

    @contextmanager
    def maybe(self) -> Iterator[None]:
        """Code that may not run, so what it assigns may stay unset."""
        scope, before = self.scope, set(self.scope.assigned)
        yield
        scope.assigned = before

    def load_name(self, name: str) -> Operand:
        if name.startswith("__") and not name.endswith("__"):
            raise Refusal(f"it uses the private name {name}")
        holder = self.scope.holder_of(name)
        if holder is None:
            return self.load_outside(name)
        operand = holder.names[name]
        if name not in holder.assigned:
            if isinstance(operand, Static):
                assert holder.function
                self.doubts.add(("constant", holder.function.__code__, name))
                raise Refusal(f"{name} may be unset")
            holder.unsure.add(operand)
            self.perform(Op.CHECK_SET, operand)
        return operand

    def load_outside(self, name: str) -> Static:
        value = self.scope.outside(name)
        self.program.reads_outside |= isinstance(value, FunctionType)  # the name may be rebound
        return self.from_outside(value)

    def from_outside(self, value: Any) -> Static:
        self.program.reads_outside |= not (callable(value) or isinstance(value, ModuleType))
        return Static(value)

    def static_attribute(self, owner: Any, name: str) -> Static:
        """Only where reading it runs no code, so that once is as good as each time."""
        if owner is sys.modules["mrfast"]:
            getattr(owner, name, None)  # its names load on first use
        found = inspect.getattr_static(owner, name, self)
        if found is self or (name.startswith("__") and not name.endswith("__")):
            raise Refusal(f"it reads .{name}, which is not there before the first record")
        is_method = isinstance(found, (FunctionType, classmethod, staticmethod))
        is_builtin = inspect.ismethoddescriptor(found) or isinstance(found, MemberDescriptorType)
        is_builtin &= type(found).__module__ == "builtins"
        if isinstance(inspect.getattr_static(type(owner), "__getattribute__"), FunctionType) or (
            hasattr(type(found), "__get__") and not (is_method or is_builtin)
        ):
            raise Refusal(f"reading .{name} runs code")
        try:
            return self.from_outside(getattr(owner, name))
        except AttributeError:
            raise Refusal(f"it reads .{name}, which is not set") from None

    # Each layer above supplies some of these.

    def value(self, node: ast.expr) -> Operand:
        raise NotImplementedError

    def call(self, node: ast.Call) -> Operand:
        raise NotImplementedError

    def apply(self, function: ast.expr, arguments: list[Operand]) -> Operand:
        raise NotImplementedError

    def assign(self, target: ast.expr, operand: Operand, *, is_last_use: bool = False) -> None:
        raise NotImplementedError

    def inline(
        self, function: Any, arguments: list[Operand], named: dict[str, Operand], body: Body | None
    ) -> Operand:
        """With `body`, it is run for each item that the function yields."""
        raise NotImplementedError


def unsupported(node: ast.AST) -> Refusal:
    text = ast.unparse(node).partition("\n")[0]
    return Refusal(f"the compiler does not know `{text[:60]}{'...' * (len(text) > 60)}`")
