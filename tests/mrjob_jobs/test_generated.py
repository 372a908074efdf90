"""Seeded jobs over protocols, hooks, combiners, steps and awkward data, against mrjob."""

import random

import pytest
from mrjob_jobs.harness import agree
from support import write

# No two keys are equal, since mrjob's groups would then depend on where its tasks end.
JSON_KEYS = [
    *(None, 2, 10, -3, 2.5, 1e-7, 1e22, 2**70, "", "a", "a b", "A", "é", "語", "😀", "\x7f"),
    *('"', "\\", "a\tb", "a\nb", "\ud800", (), (1, "x"), ((2,), None), {"k": [1]}, {3: 4}),
]
PYTHON_KEYS = [*JSON_KEYS, b"\xff\t", (b"", (3,))]
TEXT_KEYS = ["", "a", "a b", "A", "é", "語", "10", "9", "a\rb", " "]
KEYS = {
    "JSONProtocol": JSON_KEYS,
    "ReprProtocol": PYTHON_KEYS,
    "PickleProtocol": [key for key in PYTHON_KEYS if not isinstance(key, (tuple, dict))],
    "TextProtocol": TEXT_KEYS,
    "BytesProtocol": [key.encode() for key in TEXT_KEYS] + [b"\xff\xfe"],
    "Custom": JSON_KEYS,
}
INPUT = [b"a", b"", b" b ", b"c\r", b"d\r\r", b"e\rf", b"g\th", b"\xff\xc3\xa9", b"\0", b"\xc2\x85"]

TEMPLATE = """
import json, zlib

KEYS = {keys!a}

class Custom:
    def read(self, line):
        return tuple(json.loads(bytes.fromhex(part.decode())) for part in line.split(b"\\t"))

    def write(self, key, value):
        return b"\\t".join(json.dumps(part).encode().hex().encode() for part in (key, value))

def pick(*seen):
    return KEYS[zlib.crc32(ascii(seen).encode()) % len(KEYS)]

class Job(MRJob):
    INTERNAL_PROTOCOL = {internal}
    OUTPUT_PROTOCOL = {output}
    SORT_VALUES = {sort_values}

    def scatter(self, key, value):
        self.increment_counter("calls", "scatter")
        for n in range(len(ascii(value)) % 4):
            yield pick(key, value, n), pick(value, n)

    def swap(self, key, value):
        return [[value, key]]

    def digest(self, key, values):
        yield key, pick(key, list(values))

    def rekey(self, key, values):
        self.increment_counter("calls", "rekey")
        for n, value in enumerate(values):
            yield pick(key, n), value

    def first(self, key, values):
        return [(key, next(values))]

    def mark(self):
        yield pick(jobconf_from_env("map.input.start")), pick(jobconf_from_env("map.input.length"))

    def steps(self):
        return [{steps}]
"""


def random_step(rng, is_first):
    """Only the first step's map tasks are cut as mrjob's are, so only they look at their ends."""
    hooks = {}
    if is_first or rng.random() < 0.6:
        hooks["mapper"] = "scatter" if is_first else rng.choice(["scatter", "swap"])
    if is_first:
        for name in ("mapper_init", "mapper_final", "combiner_init", "combiner_final"):
            if rng.random() < 0.2:
                hooks[name] = "mark"
        if rng.random() < 0.4:
            hooks["combiner"] = rng.choice(["digest", "rekey", "first"])
    if not hooks or rng.random() < 0.8:
        hooks["reducer"] = rng.choice(["digest", "rekey", "rekey", "first"])
    return f"MRStep({', '.join(f'{name}=self.{hook}' for name, hook in hooks.items())})"


@pytest.mark.parametrize("seed", range(100))
def test_generated_job(seed):
    rng = random.Random(seed)
    internal = rng.choice([*KEYS, *["JSONProtocol"] * 4])
    source = TEMPLATE.format(
        keys=KEYS[internal],
        internal=internal,
        output=rng.choice([internal, "ReprProtocol"]),
        sort_values=rng.random() < 0.3,
        steps=", ".join(random_step(rng, number == 0) for number in range(rng.randint(1, 3))),
    )
    paths = []
    for number in range(rng.randint(1, 3)):
        count = rng.choice([0, 3, 40, 200])
        records = [b"".join(rng.choices(INPUT, k=rng.randrange(4))) for _ in range(count)]
        paths.append(write(f"{number}.txt", b"\n".join(records)))
    settings = rng.choice([{}, {}, {}, {"memory": "64K"}, {"workers": 2}])
    agree(source, *paths, f"--num-cores={rng.randint(1, 3)}", **settings)
