"""A seeded stretch of the compiler's fuzzer."""

import fuzz_compiler
import pytest


@pytest.mark.parametrize("first", [0, 40, 80])
def test_random_functions_give_the_same_result_compiled(first):
    tally = fuzz_compiler.fuzz(range(first, first + 40))
    assert tally["compiled"] > 0.5 * tally["functions"]
    assert tally["native records"] > 0.8 * tally["records"]
