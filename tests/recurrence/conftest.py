import pytest


@pytest.fixture(params=["network", "filter"])
def name(request):
    """The name of each program in `support.PROGRAMS`."""
    return request.param
