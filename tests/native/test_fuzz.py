"""A little of what ci/fuzz does at length."""

import random

import fuzz
import pytest


@pytest.mark.parametrize("target", fuzz.TARGETS, ids=lambda target: target.__name__)
def test_damaged_data_raises_and_does_no_harm(target):
    with fuzz.without_unpickling():
        for seed in range(40 if target in (fuzz.fuzz_runs, fuzz.fuzz_pair_files) else 400):
            target(random.Random(seed))
