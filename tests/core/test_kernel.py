import pytest

from mavscout.core.kernel import kernel


def test_a_kernel_that_cannot_be_cached_still_runs():
    with pytest.warns(UserWarning, match="NUMBA_CACHE_DIR"):
        doubled = kernel(eval("lambda x: 2 * x"))  # it has no file, and so no place for a cache
    assert doubled(21) == 42
