import pytest

from tests.learning.floor import open_floor


@pytest.fixture
async def floor(tmp_path):
    async with open_floor(tmp_path) as floor:
        yield floor
