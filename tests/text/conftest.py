import pytest

from tests.text.languages import processor


@pytest.fixture(scope="session")
def with_slots():
    return processor()


@pytest.fixture(scope="session")
def without_slots():
    return processor(with_slots=False)


@pytest.fixture(params=["with_slots", "without_slots"], scope="session")
def either(request):
    return request.getfixturevalue(request.param)
