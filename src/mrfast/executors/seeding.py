"""Gives each task its own stream from every random generator, and the same one on a retry."""

import os
import pickle
import sys
from collections.abc import Sequence
from types import BuiltinMethodType, MethodType, ModuleType
from typing import Any

from mrfast._native.checksum import Checksum
from mrfast.executors.modules import Global
from mrfast.model.tasks import AttemptId

# Functions such as random.random are methods of these.
PYTHONS_GENERATOR = Global("random", "_inst")
NUMPYS_GENERATOR = Global("numpy.random.mtrand", "_rand")


def is_generator(item: object) -> bool:
    kind = type(item)
    return kind.__name__ in ("Random", "RandomState", "Generator") and (
        kind.__module__ == "random" or kind.__module__.startswith("numpy.random")
    )


def leads_to_generator(item: Any) -> bool:
    """Whether it is one, a method of one, or a module of such methods."""
    if type(item) is ModuleType:
        return item.__name__ in ("random", "numpy.random")
    return is_generator(item.__self__ if type(item) in (MethodType, BuiltinMethodType) else item)


def seed_at(place: Global) -> int:
    """It follows from the caller's state, so that seeding a script still counts."""
    return seed_of(place.get()) if place.module in sys.modules else int.from_bytes(os.urandom(8))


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
