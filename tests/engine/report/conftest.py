import pytest

from tests.support.browser import running_browser


@pytest.fixture(scope="module")
def tab():
    with running_browser() as browser:
        yield browser.new_page()
