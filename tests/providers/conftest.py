import json
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "providers"


@pytest.fixture
def example():
    """A fresh copy of a provider's example body, to change at will."""
    return lambda provider: json.loads((EXAMPLES / f"{provider}.json").read_text())
