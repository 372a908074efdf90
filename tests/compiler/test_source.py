"""The code that is compiled is the code that would run, and its names mean the same."""

import functools
import linecache
import re

import pytest
import support
from compiling import both_ways, define, reason, runs_natively

import mrfast
from mrfast.compiler import verdict


def test_a_global_shadows_a_builtin():
    job = define("""
        def len(text):
            return 7

        def range(count):
            return [count]

        def mapper(line):
            for number in range(3):
                yield len(line), number
    """)
    assert runs_natively(job["mapper"])


def test_a_local_shadows_a_builtin():
    def mapper(line, int=float):
        sum = len(line)
        yield sum, int(sum)

    assert runs_natively(mapper)


def test_a_patched_builtin_is_respected():
    job = define("""
        __builtins__ = dict(__builtins__, ord=lambda text: -1)

        def mapper(line):
            yield line, ord("a")
    """)
    assert runs_natively(job["mapper"])


def test_a_shadowed_sum_is_no_fold():
    sum = len

    def reducer(key, values):
        yield key, sum(values)

    assert runs_natively(lambda line: [("k", 2), ("k", 3)], reducer, role="reducer")


def test_closures_of_one_code_keep_their_own_values(workers):
    def cutter(size):
        return lambda line: (line[:size], size)

    assert runs_natively(cutter(1), workers=workers)
    assert runs_natively(cutter(3), workers=workers)


def test_defaults_are_the_functions_and_not_the_sources():
    def mapper(line, separator=" ", *, weight=1):
        for part in line.split(separator):
            yield part, weight

    mapper.__defaults__, mapper.__kwdefaults__ = (",",), {"weight": 2.5}
    assert runs_natively(mapper)
    assert runs_natively(functools.partial(mapper, weight=None))


def test_a_decorator_is_not_looked_through():
    @functools.wraps(support.words)
    def shouting(path, line):
        yield from support.words(path, line.upper())

    assert runs_natively(shouting)


@pytest.mark.parametrize("edit", ["yield line, 2", "yield line, 1.0", "yield (", ""])
def test_stale_source_is_not_believed(edit):
    name = f"job{len(edit)}{edit[-1:].isdigit()}.py"
    mapper = define("def mapper(line):\n    yield line, 1\n", name)["mapper"]
    support.write(name, f"def mapper(line):\n    {edit}\n")
    assert "missing or has changed" in reason(mapper)


def test_a_function_without_source_stays_in_python():
    assert "missing or has changed" in reason(eval("lambda line: (line, 1)"))


def test_lambdas_that_share_a_line():
    first, second, third = lambda x: (x, 1), lambda x: (x, 2), (lambda: lambda x: (x, 3))()
    assert all(map(runs_natively, (first, second, third)))


def test_a_notebooks_cell(workers, monkeypatch):
    cell = "import re\nweight = 2\ndef mapper(line):\n    yield re.sub('o', '', line), weight\n"
    monkeypatch.setitem(linecache.cache, "<cell 1>", (0, None, cell.splitlines(True), "<cell 1>"))
    names = {"__name__": "__main__"}
    exec(compile(cell, "<cell 1>", "exec"), names)
    assert runs_natively(names["mapper"], workers=workers)


def test_counting_compiles_before_anything_has_counted():
    def mapper(line):
        mrfast.count("lines")
        mrfast.emit(line, 1)

    # Workers have not yet loaded these two names.
    assert runs_natively(mapper, workers=1)


def test_a_bound_method_of_a_pattern():
    find = re.compile(r"\w+").findall
    assert runs_natively(lambda line: (line, find(line)))


def test_a_generator_that_never_yields_is_still_a_generator():
    def nothing(word):
        return
        yield

    assert reason(lambda line: [(line, bool(made)) for made in map(nothing, line)])


def test_a_function_that_may_be_unset():
    def mapper(line):
        if line:
            numbers = range
        try:
            for number in numbers(2):
                yield line, number
        except NameError:
            yield "unset", 0

    both_ways(mapper)


def test_a_crash_in_the_compiler_costs_only_speed(monkeypatch):
    monkeypatch.setattr(verdict, "translate", lambda *arguments: 1 / 0)
    assert reason(support.words, support.total).startswith("the compiler failed: ZeroDivision")
