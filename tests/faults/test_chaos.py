"""A few seeds of tests/chaos.py."""

import pytest
from chaos import run_seed


@pytest.mark.parametrize("seed", range(6))
def test_mischief_changes_nothing_but_the_time(seed, scratch):
    assert run_seed(seed, scratch)
