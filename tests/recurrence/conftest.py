import pytest

pytest.register_assert_rewrite("tests.recurrence.support")


@pytest.fixture(params=["network", "filter"])
def name(request):
    """The name of each program in `support.PROGRAMS`."""
    return request.param
