import pytest
from hypothesis import settings

import vecmath
from vecmath.kernels import KERNELS

pytest.register_assert_rewrite("tests.support", "tests.recurrence.support")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=sorted(KERNELS))
def function(request):
    """The ufunc of each kernel."""
    return getattr(vecmath, request.param)


@pytest.fixture
def set_threads():
    before = vecmath.get_num_threads()
    yield vecmath.set_num_threads
    vecmath.set_num_threads(before)
