"""Runs a job with and without the compiler."""

import support

import mrfast

LINES = ["to be or not to be", "3 1 2", "", "Straße İ 7", "b,a,b"]


def both_ways(mapper, reducer=None, lines=LINES, *, reset=lambda: None, **options):
    """Checks that they agree, and returns the report of each function by its role."""
    path = support.write("input.txt", "".join(f"{line}\n" for line in lines))
    outcomes = []
    for compiling in (False, True):
        reset()
        with mrfast.run(
            path, mapper, reducer, compile=compiling, **{"workers": 0} | options
        ) as run:
            outcomes.append((support.exactly(run), run.counters))
    assert outcomes[1] == outcomes[0]
    return {function.function: function for function in run.report.functions}


def runs_natively(*functions, role="mapper", **options):
    report = both_ways(*functions, **options)[role]
    assert (report.reason, report.fell_back) == ("", 0)
    return report.records > 0


def reason(*functions, role="mapper", **options):
    """Why it stayed in Python."""
    return both_ways(*functions, **options)[role].reason


def define(source, name="job.py"):
    """The names that a new file defines."""
    path = support.script(source, name)
    names = {"__name__": "job"}
    with open(path, encoding="utf-8") as file:
        exec(compile(file.read(), path, "exec"), names)
    return names
