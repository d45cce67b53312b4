import asyncio

import pytest

from streams.model.local import files


@pytest.fixture(scope="session")
def model_folder():
    """The real base, from the user's cache or else the hub."""
    try:
        asyncio.run(files.fetch(files.cache_folder(), deadline_s=200))
    except files.FetchFailed as reason:
        pytest.skip(str(reason))
    return files.cache_folder()
