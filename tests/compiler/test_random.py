"""A seeded stretch of the compiler's fuzzer."""

import fuzz_compiler


def test_random_functions_give_the_same_result_compiled():
    tally = fuzz_compiler.fuzz(range(100))
    assert tally["compiled"] > 0.5 * tally["functions"]
    assert tally["native records"] > 0.6 * tally["records"]
