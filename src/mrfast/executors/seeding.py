"""Gives each task its own stream from every random generator, and the same one on a retry."""

import os
import pickle
import sys
from collections.abc import Sequence
from typing import Any

from mrfast._native.checksum import Checksum
from mrfast.model.tasks import AttemptId

# Functions such as random.random are methods of these.
GLOBAL_GENERATORS = {"random": "_inst", "numpy.random.mtrand": "_rand"}


def is_generator(item: object) -> bool:
    kind = type(item)
    return kind.__name__ in ("Random", "RandomState", "Generator") and (
        kind.__module__ == "random" or kind.__module__.startswith("numpy.random")
    )


def global_seeds(wanted: Sequence[str]) -> dict[str, int]:
    """By module. They follow from the caller's state, so that seeding a script still counts."""
    return {
        name: seed_of(getattr(sys.modules[name], GLOBAL_GENERATORS[name]))
        if name in sys.modules
        else int.from_bytes(os.urandom(8))
        for name in wanted
    }


def seed_of(generator: object) -> int:
    return Checksum(pickle.dumps(generator)).value


def reseed(generators: Sequence[tuple[Any, int]], attempt: AttemptId) -> None:
    for generator, seed in generators:
        if type(generator).__name__ == "Random":
            generator.seed(f"{seed} {attempt.stage} {attempt.task}")
        else:
            bits = getattr(generator, "bit_generator", None) or generator._bit_generator
            state = type(bits)([seed, attempt.stage, attempt.task]).state
            if hasattr(generator, "set_state"):  # which also forgets a cached normal
                generator.set_state(state)
            else:
                bits.state = state
