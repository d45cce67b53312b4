import pytest

from tests.support.servers import Aftercall


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """An embedded `serve`, shared by a file's tests, so each uses call ids of its own."""
    settings = {"api_token": "a-token", "analysis_wait_s": 2, "log_level": "debug"}
    with Aftercall(tmp_path_factory.mktemp("served"), **settings) as running:
        yield running
