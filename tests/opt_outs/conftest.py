from tests.tables.conftest import backend, clock, metrics, store  # noqa: F401
