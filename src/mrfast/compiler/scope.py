"""What the names in a function mean."""

import ast
import builtins
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from mrfast.compiler.program import Label, Operand, Refusal

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass
class Scope:
    """A function's, or within it a lambda's or a comprehension's."""

    function: FunctionType | None
    parent: "Scope | None" = None
    names: dict[str, Operand] = field(default_factory=dict)
    assigned: set[str] = field(default_factory=set)  # for certain, at this point
    unsure: set[int] = field(default_factory=set)  # registers that may be read while unset
    stores: dict[str, list[ast.AST]] = field(default_factory=dict)
    tree: ast.AST | None = None
    loops: list[tuple[Label, Label]] = field(default_factory=list)  # to continue and to break
    on_yield: Callable[[ast.expr], None] | None = None
    on_return: Callable[[ast.expr | None], None] | None = None

    def holder_of(self, name: str) -> "Scope | None":
        scope: Scope | None = self
        while scope and name not in scope.names:
            scope = scope.parent
        return scope

    def outside(self, name: str) -> Any:
        """A name from a closure, the globals or the builtins, as it is now."""
        assert self.function
        code = self.function.__code__
        try:
            if name in code.co_freevars:
                return (self.function.__closure__ or ())[code.co_freevars.index(name)].cell_contents
            if name in self.function.__globals__:
                return self.function.__globals__[name]
            return getattr(self.function, "__builtins__", vars(builtins))[name]
        except (KeyError, ValueError):
            raise Refusal(f"{name} is not defined") from None


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Those below it, without going into inner scopes."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, Comprehension | ast.Lambda | ast.FunctionDef):
            yield from own_nodes(child)


def find_stores(function: ast.AST) -> dict[str, list[ast.AST]]:
    """For each local variable: the nodes that bind it."""
    stores: dict[str, list[ast.AST]] = {}
    for node in own_nodes(function):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            stores.setdefault(node.id, []).append(node)
        elif isinstance(node, ast.alias):
            stores.setdefault((node.asname or node.name).partition(".")[0], []).append(node)
        elif isinstance(node, ast.ExceptHandler | ast.FunctionDef | ast.ClassDef) and node.name:
            stores.setdefault(node.name, []).append(node)
    return stores
