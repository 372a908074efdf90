"""How a mapper is called, and what it may give."""

import collections
import functools
import operator
import types

import pytest

import mrfast

Pair = collections.namedtuple("Pair", "key value")
LINES = ["a b", "c"]
WORDS = [("a", 1), ("b", 1), ("c", 1)]


def mapped(mapper, items=LINES, workers=0):
    return list(mrfast.run(mrfast.items(items), mapper, workers=workers))


def yields(index, line):
    for word in line.split():
        yield word, 1


def takes_only_the_value(line):
    yield from yields(None, line)


def emits(index, line):
    for word in line.split():
        mrfast.emit(word, 1)


def has_a_default(line, weight=1):
    return [(word, weight) for word in line.split()]


def has_keywords(index, line, /, *, weight=1, **rest):
    return [(word, weight) for word in line.split()]


def needs_a_weight(weight, index, line):
    return [(word, weight) for word in line.split()]


@functools.wraps(yields)
def decorated(*arguments):
    return yields(*arguments)


class Splitter:
    def __init__(self, weight):
        self.weight = weight

    def split(self, index, line):
        return [(word, self.weight) for word in line.split()]

    def __call__(self, line):
        return self.split(None, line)

    @classmethod
    def of_class(cls, line):
        return cls(1)(line)


def closure(weight):
    return lambda line: [(word, weight) for word in line.split()]


CALLABLES = {
    "generator": yields,
    "one parameter": takes_only_the_value,
    "emit": emits,
    "default parameter": has_a_default,
    "keyword parameters": has_keywords,
    "partial": functools.partial(needs_a_weight, 1),
    "decorated": decorated,
    "bound method": Splitter(1).split,
    "class method": Splitter.of_class,
    "callable object": Splitter(1),
    "closure": closure(1),
}
RETURNS = {
    "list": lambda line: [(word, 1) for word in line.split()],
    "generator": lambda line: ((word, 1) for word in line.split()),
    "zip": lambda line: zip(line.split(), [1, 1], strict=False),
    "dict": lambda line: dict.fromkeys(line.split(), 1),
    "dict items": lambda line: dict.fromkeys(line.split(), 1).items(),
    "Counter": lambda line: collections.Counter(line.split()),
    "other mapping": lambda line: types.MappingProxyType(dict.fromkeys(line.split(), 1)),
    "named tuples": lambda line: [Pair(word, 1) for word in line.split()],
}


@pytest.mark.parametrize("kind", CALLABLES)
def test_any_callable_is_a_mapper(kind, workers):
    assert mapped(CALLABLES[kind], workers=workers) == WORDS


@pytest.mark.parametrize("kind", RETURNS)
def test_returned_collection_is_pairs(kind):
    assert mapped(RETURNS[kind]) == WORDS


def test_returned_tuple_is_one_pair():
    assert mapped(lambda index, line: (line, index)) == [("a b", 0), ("c", 1)]
    assert mapped(lambda index, line: Pair(line, index)) == [("a b", 0), ("c", 1)]


def test_returned_tuple_of_two_pairs_is_still_one_pair():
    assert mapped(lambda line: (("a", 1), ("b", 2)), ["x"]) == [(("a", 1), ("b", 2))]


def test_returned_none_emits_nothing():
    assert mapped(lambda line: (line, 1) if line == "c" else None) == [("c", 1)]


def test_function_with_no_signature_gets_the_value():
    assert mapped(dict, [[("a", 1), ("b", 2)]]) == [("a", 1), ("b", 2)]
    assert mapped(operator.itemgetter(2, 0), ["abc"]) == [("c", "a")]


def test_no_mapper_is_the_identity(workers):
    assert mapped(None, workers=workers) == [(0, "a b"), (1, "c")]


def test_emitted_and_yielded_pairs_keep_their_order():
    def mapper(line):
        mrfast.emit("z", 1)
        yield "y", 2
        mrfast.emit("x", 3)

    assert mapped(mapper, ["one"]) == [("z", 1), ("y", 2), ("x", 3)]


def test_emit_outside_a_task_is_refused():
    assert mapped(emits) == WORDS
    with pytest.raises(mrfast.Error, match="emit"):
        mrfast.emit("key", 1)


@pytest.mark.parametrize(
    "mapper", [lambda: None, lambda a, b, c: None, lambda line, *, needed: None, "upper"]
)
def test_mapper_that_cannot_be_called_is_refused(mapper):
    with pytest.raises(mrfast.UsageError, match="mapper"):
        mapped(mapper)


def test_error_about_a_signature_shows_an_adapter():
    with pytest.raises(mrfast.UsageError) as caught:
        mapped(needs_a_weight)
    assert "needs_a_weight" in str(caught.value)
    assert "lambda" in str(caught.value)


def test_error_about_a_result_says_how_the_mapper_was_called_and_shows_an_adapter():
    def length(line):
        return len(line) * 1111

    with pytest.raises(mrfast.JobError) as caught:
        mapped(length)
    assert "3333" in str(caught.value)
    assert "length(" in str(caught.value)
    assert "lambda" in str(caught.value)
