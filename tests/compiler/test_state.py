"""A function that changes anything outside itself, or reads what may change, stays in Python."""

import textwrap

import pytest
import support
from compiling import define, reason, runs_natively

import mrfast

PRELUDE = """\
import collections, itertools, random
TOTAL, SEEN, NESTED, BAG = 0, [], {"k": []}, set()
TALLY, NUMBERS, DEBUG = collections.defaultdict(int), itertools.count(), False
random.seed(1)

class Holder:
    calls = 0

    @property
    def next(self):
        self.calls += 1
        return self.calls

holder = Holder()

def note(items, item):
    items.append(item)

def mapper(line, memory=[]):
"""


@pytest.mark.parametrize(
    "body",
    [
        "global TOTAL\nTOTAL += 1\nyield line, TOTAL",
        "if DEBUG:\n    global TOTAL\nyield line, TOTAL\nTOTAL = len(line)",
        "SEEN.append(line)\nyield line, len(SEEN)",
        "memory.append(line)\nyield line, len(memory)",
        "note(SEEN, line)\nyield line, len(SEEN)",
        "seen = SEEN if line else []\nseen += [line]\nyield line, len(SEEN)",
        "seen = SEEN\nseen += line\nyield line, len(SEEN)",
        "seen = NESTED['k']\nseen += line\nyield line, len(NESTED['k'])",
        "seen = [SEEN]\nseen[0] += line\nyield line, len(SEEN)",
        "[SEEN][0].append(line)\nyield line, len(SEEN)",
        "for seen in NESTED.values():\n    seen += line\nyield line, len(NESTED['k'])",
        "bag = BAG\nbag |= {line: 1}.keys()\nyield line, len(BAG)",
        "NESTED[line] = 1\nyield line, len(NESTED)",
        "yield TALLY[line], len(TALLY)",
        "yield line, next(NUMBERS)",
        "yield line, random.random()",
        "holder.calls += 1\nyield line, holder.calls",
        "yield line, holder.next",
        "if not line:\n    print(SEEN.append(1))\nyield line, len(SEEN)",
        "try:\n    int(line)\nexcept ValueError:\n    SEEN.append(1)\nyield line, len(SEEN)",
    ],
)
def test_state_keeps_a_mapper_in_python(body):
    source = PRELUDE + textwrap.indent(body, "    ")
    path = support.write("input.txt", "a\nb c\n\n7\na\n")
    results = []
    for compiling in (False, True):
        mapper = define(source)["mapper"]
        with mrfast.run(path, mapper, workers=0, compile=compiling) as result:
            results.append(list(result))
    assert results[0] == results[1]
    assert not result.report.functions[0].native
    assert "the compiler failed" not in result.report.functions[0].reason


def test_a_closures_variable():
    count = 0

    def reset():
        nonlocal count
        count = 0

    def mapper(line):
        nonlocal count
        count += 1
        yield line, count

    assert "it changes count" in reason(mapper, reset=reset)


def test_constants_are_read_after_the_init_hook():
    table = {}

    def load():
        table["to"] = 2

    def mapper(line):
        yield line, table.get(line[:2])

    assert runs_natively(mapper, map_init=load, reset=table.clear)


@pytest.mark.parametrize("change", ["LAST = word", "label = str.upper"])
def test_what_an_earlier_function_of_the_task_changes(change):
    job = define(f"""
        LAST = ""

        def label(word):
            return word

        def reducer(word, counts):
            global LAST, label
            {change}
            yield word, 0

        def mapper(word, _):
            yield {"LAST" if "LAST" in change else "label(word)"}, 1
    """)
    steps = [mrfast.Step(support.words, job["reducer"]), mrfast.Step(job["mapper"])]
    with mrfast.Job(steps).run(support.write("in", "a b\n"), workers=0) as result:
        assert [key.lower() for key, _ in result] == ["a", "b"]
    assert "the reducer of step 1 could change" in result.report.functions[-1].reason


@pytest.mark.parametrize(
    "mapper",
    [
        lambda line: [(word, 1) for word in set(line.split())],
        lambda line: (line, list({*line})),
        lambda line: (line, list(set(line))),
        lambda line: (line, " ".join(set(line))),
        lambda line: (line, str(set(line))),
        lambda line: (line, sorted(set(line), key=len)),
        lambda line: (line, max({line, "a", "b"}, key=len)),
        lambda line: (line, set(line)),
        lambda line: (line, len(set(line) & set("be"))),
    ],
)
def test_a_sets_order_is_never_exposed(mapper):
    assert reason(mapper)


def test_a_set_that_reaches_a_loop_unseen_is_left_to_python():
    def mapper(line):
        for letter in [set(line)][0]:
            yield line, letter

    assert not reason(mapper)


def test_a_set_whose_order_cannot_show():
    assert runs_natively(lambda line: (len(set(line)), (sorted(set(line)), "o" in set(line))))
