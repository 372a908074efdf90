"""Finds a function's syntax tree, and proves that it is the code that would run."""

import __future__

import ast
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

Definition = ast.FunctionDef | ast.Lambda

_FUTURE_FLAGS = __future__.annotations.compiler_flag


def definition_of(code: CodeType) -> Definition | None:
    """None if there is no source, or if it no longer compiles to this very code."""
    return _find(code, code.co_filename)


def codes_within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_within(constant)


@lru_cache(1024)
def _find(code: CodeType, path: str) -> Definition | None:
    linecache.checkcache(path)
    try:
        with warnings.catch_warnings(action="ignore"):  # the user has seen them once
            module = _parse("".join(linecache.getlines(path)))
            line = code.co_firstlineno
            holders = [s for s in module.body if _first_line(s) <= line <= (s.end_lineno or 0)]
            imports = [s for s in module.body if isinstance(s, (ast.Import, ast.ImportFrom))]
            # Imports change the bytecode of calls, and notebooks compile statement by statement.
            candidates = ([*imports, *holders], holders, module.body)
            if not any(_compiles_to(statements, code) for statements in candidates):
                return None
    except (SyntaxError, ValueError, RecursionError):
        return None
    found = [
        node
        for holder in holders
        for node in ast.walk(holder)
        if isinstance(node, Definition)
        and getattr(node, "name", "<lambda>") == code.co_name
        and _first_line(node) == line
    ]
    if len(found) > 1:
        found = [node for node in found if _is_lambda_of(node, code)]
    return found[0] if len(found) == 1 else None


@lru_cache(8)
def _parse(source: str) -> ast.Module:
    return ast.parse(source)


def _first_line(node: ast.stmt | ast.expr) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _compiles_to(statements: list[ast.stmt], code: CodeType) -> bool:
    flags = code.co_flags & _FUTURE_FLAGS
    try:
        compiled = compile(ast.Module(statements, []), "", "exec", flags, dont_inherit=True)
    except SyntaxError:
        return False
    return code in codes_within(compiled)


def _is_lambda_of(node: Definition, code: CodeType) -> bool:
    body = node.body
    return isinstance(body, ast.expr) and (
        (body.lineno, body.end_lineno, body.col_offset, body.end_col_offset) in code.co_positions()
    )
