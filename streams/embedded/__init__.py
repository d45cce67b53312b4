"""The pipeline with no broker: one process, on an embedded Valkey."""
