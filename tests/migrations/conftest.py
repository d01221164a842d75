import pytest

from tests.support.fixtures import postgres, small_world  # noqa: F401


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """None stands for the embedded database."""
    return request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
