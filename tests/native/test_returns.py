"""The bytecode differs between Pythons, so CI runs this wherever it runs the kernels' tests."""

import pytest

from mrfast.model.returns import returns_pairs

PAIRS = [
    "return key, sum(values)",
    "return key, (1 if values else 2)",
    "return [(key, len(values))]",
    "return (key, 1) if values else None",
    "return None if values else (key, 1)",
    "total = sum(values)\nreturn (key, total)",
    "pair = key, max(values)\nreturn pair",
    "return [(key, value) for value in values if value]",
    "out = []\nfor value in values:\n    out.append((key, value))\nreturn out",
    "out = []\nfor value in values:\n    out += [(key, value)]\nreturn out",
    "key = key.lower()\nreturn key, 1",
    "return key, [key + value for value in values]",
    "try:\n    return 1 / 0\nexcept ZeroDivisionError:\n    return key, 0",
    "with open(key) as file:\n    return key, file.read()",
    "for value in values:\n    if value:\n        return key, value",
    "return values and (key, 1)",
    "word = key\nreturn word, 1",
    "return sorted([(key, value) for value in values])",
    "return list((key, value) for value in values)",
    "return pair_up(key, values)",
]
VALUES = [
    "return sum(values)",
    "return min(values), max(values)",
    "return sum(values), key",
    "return key, 1, 2",
    "return key.lower(), 1",
    "return key[0], 1",
    "return key + 1, 1",
    "return -key, 1",
    "return f'{key}', 1",
    "return len(key), 1",
    "return [key, 1]",
    "return key",
    "best = key\nfor value in values:\n    best = max(best, value)\nreturn best, 1",
    "return pair_up(values, key)",
    "return pair_up(key, values)[1]",
    "return wrap(key, values)",
    "return dict((key, value) for value in values)",
    "return str((key, 1))",
    "return (key, 1)[1]",
    "return table[key, 1]",
    "return (key, 1) in values",
    "return len([(key, value) for value in values])",
    "return [(value, key) for value in values]",
    "return [(key, 1) for key in values]",
    "first, second = key\nreturn first, second",
    "log((key, 1))\nreturn 1, 2",
    "pair = key, 1\nreturn pair[1]",
    "out = []\nout.append((key, 1))\nreturn len(out)",
    "out = []\nout.append(wrap((key, 1)))\nreturn out",
]


@pytest.mark.parametrize("body", PAIRS + VALUES)
def test_pairs_are_told_from_values(body):
    names = {"pair_up": lambda name, values: (name, 1), "wrap": lambda item, *_: [1, item]}
    exec("def reducer(key, values):\n    " + body.replace("\n", "\n    "), names)
    assert returns_pairs(names["reducer"], "key") == (body in PAIRS)
