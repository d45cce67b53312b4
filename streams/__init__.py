"""How work moves and lasts: topics, delivery, tables, the outbox and metrics."""
