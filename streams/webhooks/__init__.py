"""Outgoing webhooks: the outbox, delivered to HTTP endpoints. The same code serves both modes."""
