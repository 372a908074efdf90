"""From a mapper, combiner or reducer to a program."""

import ast
import functools
import inspect
from collections import Counter
from typing import Any

from mrfast._native.table import Fold
from mrfast._native.vm import Op
from mrfast.compiler import library
from mrfast.compiler.builder import Doubts, unsupported
from mrfast.compiler.calls import as_users_function
from mrfast.compiler.program import (
    KEY,
    VALUE,
    Label,
    Operand,
    Program,
    Refusal,
    Static,
)
from mrfast.compiler.statements import Statements
from mrfast.compiler.tidy import tidied
from mrfast.model.shapes import Call

MOST_PASSES = 20
_FOLDS = {Op.SUM: Fold.SUM, Op.MIN: Fold.MIN, Op.MAX: Fold.MAX}
_READS_MEMBERS = (Op.ITEM, Op.GET, Op.LEN, Op.SLICE, Op.ITERATE)
_MAKES_DICT = (dict, Counter, library.to_dict)


def translate(call: Call, is_mrjob: bool = False) -> Program:
    """Raises Refusal unless it understands all of the function."""
    # Each pass hopes the best of every variable, until one learns nothing against that.
    doubts = Doubts()
    for _ in range(MOST_PASSES):
        known, translator = len(doubts), _Translator(doubts, call, is_mrjob)
        try:
            translator.translate()
        except RecursionError:
            raise Refusal("it nests too deeply") from None
        except Refusal:
            if len(doubts) == known:
                raise
        if len(doubts) == known:
            return tidied(translator.program)
    raise Refusal("it has too many variables")


def exact_fold(program: Program) -> Fold:
    """If all that a reducer ever does with its values is to fold them, in one way."""
    uses = {(use.op, len(use.operands)) for use in program.code if VALUE in use.operands}
    op, operands = uses.pop() if len(uses) == 1 else (Op.END, 0)
    return _FOLDS.get(op, Fold.NO_FOLD) if operands == 1 else Fold.NO_FOLD


class _Translator(Statements):
    def __init__(self, doubts: Doubts, call: Call, is_mrjob: bool) -> None:
        super().__init__(doubts)
        self._call = call
        self._is_mrjob = is_mrjob
        self.stream = VALUE if call.role in ("reducer", "combiner") else None

    def translate(self) -> None:
        function: Any = self._call.function
        arguments: list[Operand] = [*(KEY, VALUE)[2 - self._call.arity :]]
        named: dict[str, Operand] = {}
        while isinstance(function, functools.partial):
            arguments = [*map(self.from_outside, function.args), *arguments]
            named = {k: self.from_outside(v) for k, v in function.keywords.items()} | named
            function = function.func
        if not (python := as_users_function(function)):
            self._give(self.call_object(function, arguments, named))
        elif inspect.isgeneratorfunction(python):
            self.run_function(python, arguments, named, self._evaluate, self._emit_node)
        else:
            self.run_function(python, arguments, named, self._give_node, None)
        self.perform(Op.END)
        if self.may_change_in_place and _exposes_mutable(self.program):
            raise Refusal("an augmented assignment may change something that outlives the record")

    def _evaluate(self, node: ast.expr | None) -> None:
        if node:
            self.value(node)

    def _emit_node(self, node: ast.expr) -> None:
        if isinstance(node, (ast.Tuple, ast.List)) and len(node.elts) == 2:
            self.emit(*map(self.value, node.elts))
        else:
            self._emit_pair(self.value(node))

    def _emit_pair(self, pair: Operand) -> None:
        code = self.program.code
        if (
            self.is_just_made(pair)
            and code[-1].op == Op.BUILD_TUPLE
            and len(code[-1].operands) == 2
        ):
            self.emit(*code.pop().operands)
            return
        key, value = self.program.new_register(), self.program.new_register()
        self.compute(Op.IS_TUPLE, [pair])  # which leaves anything but a tuple or a list to Python
        self.perform(Op.UNPACK, pair, key, value)
        self.emit(key, value)

    def _give_node(self, node: ast.expr | None) -> None:
        """What a function returns, as Driver.invoke takes it."""
        if node is None:
            return
        gives_value = self._call.returns_value
        if self.is_lazy(node):
            if gives_value and (self._call.arity == 1 or self.called(node) is range):
                raise unsupported(node)
            with self.setting(handlers=()):  # it runs after the function has returned
                self.each(node, self._emit_pair)
        elif isinstance(node, ast.Tuple) and not (gives_value or self._is_mrjob):
            self._emit_node(node)
        else:
            self._give(self.value(node))

    def _give(self, result: Operand) -> None:
        if isinstance(result, Static) and result.value is None:
            return
        end, many = Label(), Label()
        self.jump_on(self.compute(Op.IS, [result, Static(None)]), True, end)
        if self._call.returns_value:
            self.emit(KEY, result)
        elif not self._is_mrjob and any(m.function in _MAKES_DICT for m in self.makers(result)):
            self.each_in(self.compute(Op.CALL, [result], dict.items), self._emit_pair)
        else:
            is_tuple = self.compute(Op.IS_TUPLE, [result])
            if not self._is_mrjob:
                self.jump_on(is_tuple, False, many)
                self._emit_pair(self.copy(result))
                self.jump(end)
            self.place(many)
            self.each_in(result, self._emit_pair)
        self.place(end)


def _exposes_mutable(program: Program) -> bool:
    """Whether a variable could come to hold a constant, or a part of one, that can change."""
    for use in program.code:
        for place, register in enumerate(use.operands if use.op != Op.IN else ()):
            constant: Any = program.constants.get(register)
            if place == 0 and use.op in _READS_MEMBERS and isinstance(constant, (list, dict)):
                constant = tuple(constant.values() if isinstance(constant, dict) else constant)
            if _is_mutable(constant):
                return True
    return False


def _is_mutable(constant: object) -> bool:
    if type(constant) in (tuple, frozenset):
        return any(map(_is_mutable, constant))  # type: ignore[call-overload]
    return isinstance(constant, (list, dict, set))
